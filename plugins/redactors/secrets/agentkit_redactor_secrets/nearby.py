"""Words that look like a password, alone or a few words from a sign of one.

Sentences, tables and calls are too many to list. So here the value has to speak for itself, and the
less it does, the plainer the sign must be: `Kx9!vLm22` needs none, `heron482` needs a login, and
`8675309x` needs the word "password".
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import lru_cache

from agentkit.sdk import redaction
from agentkit.sdk.redaction import Span, may_hold
from agentkit_redactor_secrets.likeness import Likeness, likeness
from agentkit_redactor_secrets.lines import GUTTER
from agentkit_redactor_secrets.syntax import Labelled
from agentkit_redactor_secrets.values import is_key, stands_out
from agentkit_redactor_secrets.vocabulary import (
    KEY,
    LOGINS,
    PASSWORD,
    SECRET,
    SecretLabel,
    lowered,
    names,
)

# Counted in words, so that a marker, being one word, brings nothing new within reach.
_WORDS_AFTER_SIGN, _WORDS_BEFORE_SIGN = 12, 5
_FARTHEST = 400
# Scripts that are written without blanks, or with endings glued on, part words as blanks do.
_GAP = r"[^!#-&*+\--9?-\[\]-_a-{}~\xc0-\xff]+"
_EMAIL_BEFORE = r"@[\w.-]{1,64}\.[a-z]{2,12}[ \t\"',;:|/-]{1,8}(?:[^\W\d]{1,8} ){0,2}\Z"
_ENDS_IN_A_VALUE = r"//|\w[^/]*+(?:/[^/]++){1,2}+$"
# Groups, as in a licence or the seed of an authenticator.
_GROUPS = r"[a-z\d]{4,6}+(?P<gap>[ -])[a-z\d]{4,6}+(?:(?P=gap)[a-z\d]{4,6}+(?![\w])){1,12}+"
_GROUPED = SecretLabel(("otp", "2fa", "mfa", "authenticator", "serial", "licen", "secret", "key"))


def _stroke(character: str) -> str:
    """How a sketch draws a character: as a hex letter, a letter, a digit, a symbol or a joint."""
    if character in "abcdefT":
        return "h"
    if character.isalpha():
        return "a"
    if character in "0123456789":
        return "0"
    if character in "!#$%&*@^":
        return "!"
    return "-" if character in "_.+~/-" else " "


# Six characters or more, one a digit or a symbol, and none of these: a word after a star or two,
# a version, a long name or path, a date, a UUID, or a long run, which has rules of its own.
_ODD_WORD = (
    rb" (?=[^ ]{6})(?=[ah-]*+[0!])"
    rb"(?!!![ah-]++(?:!!)? |![ah-]++ |0++-[0-]++a? |(?:-?[ah0]++){5,}+-*+ )"
    rb"[ah-]*+[0!](?:-*+[ah0!]++){0,12}+"
    rb"(?<!-00-00h00)(?<!00-000a)(?<![h0]{4}-[h0]{12})(?<![ah0]{22})(?<![ah0-]{48})"
)
_STROKES = "".join(_stroke(chr(n)) for n in range(256)).encode()


def _odd_words(text: str) -> Iterator[Span]:
    """The words that hold a digit or a symbol. Sought in a sketch of the text, which is quicker."""
    plain = b" " + text.encode("latin-1", "replace")
    sketch = plain.replace(b"\\n", b"  ").replace(b"\\t", b"  ").translate(_STROKES)
    for word in re.finditer(_ODD_WORD, sketch):
        start, end = word.start(), word.end() - 1
        after = text[end : end + 1]
        if after == "=" and text[end + 1 : end + 2] not in ' ="\n':
            end = text.rfind("&", start, end)  # a field's name, or a value up to `&name=`
        elif after == "(" or (after == ":" and "@" in text[start:end]):
            continue  # a call, or `user@host:`
        if text.startswith(("-p", "-P"), start):
            start += 2
        if start < end:
            yield start, end


class _OddWord:
    name, category, certain = "password-like", redaction.SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        passwords = names(text, PASSWORD)
        secrets = sorted(names(text, SECRET) + names(text, KEY))
        for start, end in _odd_words(text):
            word = text[start:end]
            is_named = passwords and _is_beside(text, start, end, passwords) and stands_out(word)
            is_named = is_named or (is_key(word) and _is_beside(text, start, end, secrets))
            # Of `admin/heron482` or a link, the last part counts. A path stays whole.
            if not is_named and "/" in word and re.compile(_ENDS_IN_A_VALUE).match(word):
                start += word.rindex("/") + 1
            if is_named or _speaks_for_itself(text, start, end, (passwords, secrets)):
                yield start, end


def _speaks_for_itself(text: str, start: int, end: int, signs: Iterable[list[Span]]) -> bool:
    like = likeness(text[start:end])
    if like is Likeness.LIKELY:
        is_named = any(_is_beside(text, start, end, each) for each in signs)
        return is_named or _is_beside_login(text, start, end)
    return like is Likeness.UNMISTAKABLE


def _is_beside_login(text: str, start: int, end: int) -> bool:
    """Such words are common, so they are sought only around the few words that need one."""
    if re.compile(_EMAIL_BEFORE).search(text, max(0, start - 80), start):
        return True
    lower, first, logins = lowered(text), max(0, start - _FARTHEST), _logins_in(text)
    before, after = lower[first:start], lower[end : end + _FARTHEST].partition("\n")[0]
    places = [(first + before.rfind(cue), cue) for cue in logins if cue in before]
    places += [(end + after.find(cue), cue) for cue in logins if cue in after]
    return _is_beside(text, start, end, sorted((at, at + len(cue)) for at, cue in places))


@lru_cache(maxsize=1)
def _logins_in(text: str) -> list[str]:
    return [cue for cue in LOGINS if may_hold(text, cue)]


def _is_beside(text: str, start: int, end: int, signs: list[Span]) -> bool:
    """Whether the nearest sign before or after a word is within reach of it."""
    before = bisect(signs, (start, 0))
    if before and 0 <= start - signs[before - 1][1] < _FARTHEST:
        between = text[signs[before - 1][1] : start]
        if _is_short(between, _WORDS_AFTER_SIGN) or _is_next_line(between, text[end : end + 2]):
            return True
    after = bisect(signs, (end, 0), before)
    if after < len(signs) and signs[after][0] - end < _FARTHEST:
        return _is_short(text[end : signs[after][0]], _WORDS_BEFORE_SIGN)
    return False


def _is_short(between: str, words: int) -> bool:
    return "\n" not in between and len(re.compile(_GAP).split(between, words + 1)) <= words + 1


def _is_next_line(between: str, after: str) -> bool:
    """Whether a word stands alone on the line after its sign, or in a fence there."""
    if after.strip(" \"'`")[:1] not in "\r\n":
        return False
    return bool(re.fullmatch(rf"[^\n]{{0,80}}+\n(?:\s|```\w*+\s)*+{GUTTER}[ \t\"'`*]*+", between))


def _is_grouped_key(groups: str) -> bool:
    """Capitals and digits; or in lower case, four or more groups of base 32."""
    is_base32 = re.fullmatch(r"(?:[a-z2-7]{4} ){3,}[a-z2-7]{4}", groups)
    has_mixed_group = re.search(r"(?i)\d[a-z]|[a-z]\d", groups)
    is_long = groups.count("-") >= 3
    return bool((has_mixed_group or is_long) and (groups.isupper() or is_base32))


RULES = (
    _OddWord(),
    Labelled(
        "grouped-key",
        _GROUPED,
        r"[^\s\d]{0,8}+(?: [a-z:=]{1,12}+){0,5}?\s{1,4}+[\"'`]?"
        r"(?=[a-z -]{0,30}+\d|\w{4,6}+-)(?=\w{4,6}+[ -]\w{4,6}+[ -]\w{4})(?!secret|key|code|seed )",
        _is_grouped_key,
        f"({_GROUPS})",
    ),
)
