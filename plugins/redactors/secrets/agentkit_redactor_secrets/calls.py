"""Credentials that only the call gives away: what `printenv DB_PASSWORD` or `cat .pgpass` prints.

Sentences stay, since a call that failed prints its error in place of the secret.
"""

import re
from collections.abc import Iterable, Iterator

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets import lines
from agentkit_redactor_secrets.likeness import Likeness, likeness
from agentkit_redactor_secrets.values import could_be_words, is_filled_in, is_key, is_setting
from agentkit_redactor_secrets.vocabulary import PASSWORD

_LONGEST_CALL = 2000
# Any program may print one secret. Only one that reads or lists prints many.
_FEW_LINES = 3
_NAMES_A_SECRET = (
    r"(?<![a-z])(?:secrets?|token|creds?|pass|psk|[th]?otp|pin|salt|seed|key|keys list)"
    r"(?![a-z])|credential|secret|[a-z]token\b|(?:api|access|private|master|list)keys?\b|mnemonic|_auth\b"
    r"|base64 (?:-d|--decode)|(?:auth|logins?)\.(?:txt|json)"
    r"|(?:recovery|backup).codes|connection.?string"
)
_READS = (
    r"(?<![a-z])(?:cat|head|tail|less|type|sed|awk|cut|[jy]q|printenv|echo|get|show|list|read|view"
    r"|select|output|find-\w+|create|generate|export|dump)|^\S+$"
)
# Programs that keep or make secrets, and files that hold them, whatever the entry is called.
_KEEPS_SECRETS = (
    r"\b(?:op (?:read|item get)|bw get|lpass show|gopass|keyring get|keepassxc|vault (?:kv|read"
    r"|view)"
    r"|keyvault|sops|pwgen|oathtool|(?:openssl|gpg|age) (?:rand|-d)|wg gen"
    r"|heroku config|terraform output -raw)|[ -]decrypt|urandom|\.env\b(?!\.(?:example|sample"
    r"|template))"
    r"|\.(?:envrc|netrc|pgpass|my\.cnf|npmrc|pypirc|tfvars|dev\.vars)|htpasswd|/shadow\b"
)
# These print names, code and reports, whatever their arguments speak of.
_PRINTS_NO_VALUES = (
    r"(?:ls|find|tree|wc|cd|pwd|mkdir|rm|mv|cp|touch|test|which|go|cargo|make|git(?! c(?:onf"
    r"|red)|.*\.env\b)"
    r"|gh (?:pr|issue|run)|(?:grep|rg) -\w*[lc]\w*)\b|echo [^$%|]*$|#|.*(?:\b(?:py|vi)?test"
    r"|jest)(?:[ :]|$)"
    r"|.*\.(?:[cm]?[jt]sx?|go|rs|java|kt|swift|cs|c|h|cpp|s?css|html|mdx?|vue)\b"
    r"|(?!python|ruby).*\.(?:py|rb)\b"
)
# What a command is handed rather than asked for: messages, variables, and files of keys.
_GIVEN = (
    r"""(?s)<<.*|(?:-m |body[= ])["'].*|\b\w+=(?:\$\([^()]*\)|[^\s"']*)(?= \w)"""
    r"|(?<!grep )(?:-i|--env-file) \S+|-h [\"'][^\"']*|process\.env\b|key=lambda"
)
_PAIR = (
    r"(?:export |- )?([\w.@/ -]{1,80}?)[\"']?(?:\s*+[=|│]\s*+|\s*+:(?:\s++|(?=\"))|\s{2,}+|\t)(.+)"
)
_CELL = r"[^\s|│]++(?: [^\s|│]++)*+"
_REPORT = (
    r"(?i)^\d|[:(]|[.!]$|ed\b|error|fail|usage|invalid|missing|unknown|empty|found|success"
    r"|complete"
)
_QUOTED_PAIR = r"\"([\w.-]{1,80}+)\\?\": ?\\?\"([^\"\\{]{1,200}+)"
# A status, a rule, or a heading such as `data:` or `[default]`.
_NO_VALUE = (
    r"(?i)ok|pass(?:ed)?|fail(?:ed)?|done|error|success|exists|missing|unset|empty|value|opaque"
    r"|<?nil>?|</?[\w-]+>|\W*|.*[:{\[(]|\[.*\]|#.*|-.*-|\d+ bytes"
)
_PADDING = " \t\"',|│"


class _Asked:
    """The values in the output of a call that asked for a secret."""

    name, category, certain = "requested-secret", SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        """The same in a pasted terminal, where each call stands after a `$` prompt."""
        prompts = [
            prompt
            for prompt in (re.finditer(r"\$ ([^\n]{1,300}+)\n", text) if "$ " in text else ())
            if " " not in text[max(0, prompt.start() - 80) : prompt.start()].rpartition("\n")[2]
        ]
        ends = [prompt.start() for prompt in prompts[1:]] + [len(text)]
        for prompt, end in zip(prompts, ends, strict=False):
            output = text[prompt.end() : end].partition("\n\n")[0]
            for start, stop in self.find_in_output(prompt[1], output):
                yield prompt.end() + start, prompt.end() + stop

    def find_in_output(self, call: str, output: str) -> Iterable[Span]:
        if not _asks_for_secret(call, is_short=output.strip().count("\n") < _FEW_LINES):
            return
        asked_words = set(re.findall(r"[\w.-]+", call.lower()))
        is_alone = "\n" not in output.strip()
        for start, end in lines.contents(output):
            for first, last in _values(output[start:end], is_alone=is_alone):
                value = output[start + first : start + last]
                is_value = is_filled_in(value) and not re.fullmatch(_NO_VALUE, value)
                if is_value and value.lower() not in asked_words and not _is_sentence(value):
                    yield start + first, start + last


def _is_sentence(value: str) -> bool:
    return " " in value.strip() and not could_be_words(value)


def _asks_for_secret(call: str, *, is_short: bool) -> bool:
    """Whether any of a call's commands names a secret, and could print it."""
    asked = re.sub(_GIVEN, "", call[:_LONGEST_CALL].lower())
    for command in map(str.strip, re.split(r"&&|\|\||[;\n]", asked)):
        names_one = re.search(_NAMES_A_SECRET, command) or re.search(PASSWORD.pattern, command)
        is_asking = names_one and (is_short or re.search(_READS, command.partition("|")[0]))
        is_asking = is_asking or re.search(_KEEPS_SECRETS, command)
        if is_asking and not re.match(_PRINTS_NO_VALUES, command):
            return True
    return False


def _values(line: str, *, is_alone: bool) -> Iterator[Span]:
    """What a line holds, unless that is an ordinary setting; and any word like a password."""
    start = len(line) - len(line.lstrip(_PADDING))
    end = len(line.rstrip(_PADDING))
    if pairs := list(re.finditer(_QUOTED_PAIR, line)):
        yield from (pair.span(2) for pair in pairs if not is_setting(pair[1], pair[2]))
    elif re.compile(r"[\w+/-]{6,}+={1,2}").fullmatch(line, start, end):
        yield start, end
    elif len(cells := list(re.compile(_CELL).finditer(line, start, end))) > 2:
        yield from (cell.span() for cell in cells[1:] if not is_setting(cells[0][0], cell[0]))
    elif pair := re.compile(_PAIR).fullmatch(line, start, end):
        value = pair[2].lstrip(_PADDING)
        if (" " not in value or value != pair[2]) and not is_setting(pair[1], value):
            yield end - len(value), end
    elif not is_setting("", value := line[start:end]):
        is_phrase = is_alone and value and could_be_words(value) and not re.search(_REPORT, value)
        if is_phrase or " " not in value:
            yield start, end
    for word in re.finditer(r"[^\s\"',:=|()]{6,200}", line):
        if likeness(word[0]) is not Likeness.NONE or is_key(word[0]):
            yield word.span()


RULES = (_Asked(),)
