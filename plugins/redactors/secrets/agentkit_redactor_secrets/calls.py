"""Credentials that only the call gives away: what `printenv DB_PASSWORD` or `cat .pgpass` prints.

Sentences stay, since a call that failed prints its error in place of the secret.
"""

import re
from collections.abc import Iterable, Iterator

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets import lines, vocabulary
from agentkit_redactor_secrets.values import is_filled_in, is_literal, stands_out

_LONGEST_CALL = 2000
_NAMES_A_SECRET = (
    rf"{vocabulary.PASSWORD}|(?<![a-z])(?:secrets?|tokens?|creds?|pass|psk|[th]?otp|pin|salt|seed)"
    r"(?![a-z])|credential|[_.]key\b|(?:api|access|private|master|list)-?_?keys?\b|\bkeys? list"
    r"|mnemonic|(?:recovery|backup).codes"
)
# Programs that keep or make secrets, and files that hold them, whatever the entry is called.
_KEEPS_SECRETS = (
    r"\b(?:op (?:read|item get)|bw get|lpass show|gopass|keyring get|keepassxc|vault (?:kv|read)"
    r"|keyvault|sops|pwgen|oathtool|(?:openssl|gpg|age) (?:rand|-d)|wg gen|base64 (?:-d|--decode))"
    r"|decrypt|urandom|\.env\b(?!\.(?:example|sample|template))|\.(?:envrc|netrc|pgpass|my\.cnf)"
    r"|\.(?:npmrc|pypirc|tfvars|dev\.vars)|htpasswd|/shadow\b"
)
# These print names, code and reports, whatever their arguments speak of.
_PRINTS_NO_VALUES = (
    r"(?:ls|find|tree|wc|cd|mkdir|rm|mv|cp|touch|test|which|go|cargo|make|pytest|git(?! c[ro][en])"
    r"|gh (?:pr|issue|run)|(?:p?npm|yarn|bun) (?:test|i|install|add)|(?:grep|rg) -\w*[lc]\w*)\b"
    r"|echo [^$%]*$|#"
)
_SOURCE_FILE = r"\S*\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|cs|c|h|cpp|s?css|html|mdx?|vue)\b"
_PAIR = r"[\s\"'{,|│-]*+(?:export )?([\w.-]{1,80}+)[\"']?(?:\s*+[=:|│]\s*+|\s{2,}+)(.+)"
_HOLDS_THE_VALUE = r"(?i)(?:secret_?)?(?:value|string|data|text)|plaintext|result|payload"
# A status, a count, a path, a rule, or a heading such as `data:` or `[default]`.
_NO_SECRET = (
    r"(?i)ok|pass(?:ed)?|fail(?:ed)?|done|error|success|yes|exists|missing|unset|empty|value"
    r"|\d{1,3}|[~.]{0,2}/[\w./-]*|[\w.-]*(?:/[a-z_.-]+)+|\w+://[^@]*|\W*|.*[:{\[(]|\[.*\]|#.*|-.*-"
)
_PADDING = " \t\"',;|│"


class _Asked:
    """The values in the output of a call that asked for a secret."""

    name, category, certain = "requested-secret", SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        """The same in a pasted terminal, where each call stands after a `$` prompt."""
        if "$ " not in text:
            return
        prompts = list(re.finditer(r"(?m)^(?:\S{1,80}+(?<=\$)|\S{1,80}+ \$) (.+)\n", text))
        ends = [prompt.start() for prompt in prompts[1:]] + [len(text)]
        for prompt, end in zip(prompts, ends, strict=False):
            output = text[prompt.end() : end].partition("\n\n")[0]
            for start, stop in self.find_in_output(prompt[1], output):
                yield prompt.end() + start, prompt.end() + stop

    def find_in_output(self, call: str, output: str) -> Iterable[Span]:
        if not _asks_for_secret(call):
            return
        for start, end in lines.contents(output):
            for value in _values(output[start:end]):
                if not re.fullmatch(_NO_SECRET, value) and value not in call:
                    place = output.rindex(value, start, end)
                    yield place, place + len(value)


def _asks_for_secret(call: str) -> bool:
    """Whether any of a call's commands names a secret, and could print it."""
    for command in re.split(r"&&|\|\||[;\n]", call[:_LONGEST_CALL].lower()):
        if re.match(_PRINTS_NO_VALUES, command.strip()) or re.search(_SOURCE_FILE, command):
            continue
        if re.search(_NAMES_A_SECRET, command) or re.search(_KEEPS_SECRETS, command):
            return True
    return False


def _values(line: str) -> Iterator[str]:
    """A word alone on its line, the value of a field called "value", and any odd word."""
    line = line.strip(_PADDING)
    if pair := re.fullmatch(_PAIR, line):
        line = pair[2].strip(_PADDING + "}")
        if re.fullmatch(_HOLDS_THE_VALUE, pair[1]) and is_literal(line):
            yield line
    elif " " not in line and is_filled_in(line):
        yield line
    yield from filter(stands_out, re.findall(r"[^\s\"',:|]{6,200}", line))


RULES = (_Asked(),)
