"""What a redactor plugin declares: rules that find text which must not be shown or sent.

A rule only points at spans. The core replaces each with a marker such as
`[redacted-email]`, scans the result again, and stops if a rule still finds anything.
Rules see text that strangers wrote, so they must run in linear time. Cues are sought with
`rfind`, which CPython runs nearly twice as fast as `find` or `in` for a short word.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple, Protocol

SECRET = "secret"
"""Keys, tokens, passwords, and long runs of hex or base64 that may be one."""
NUMBER = "number"
"""A person's numbers: cards, bank accounts, national ids, phones, one-time codes and PINs."""
EMAIL = "email"
PATH = "path"
"""Absolute file paths."""
ADDRESS = "address"
"""Network addresses."""
URL = "url"
CODE = "code"
CATEGORIES = (SECRET, EMAIL, NUMBER, PATH, ADDRESS, URL, CODE)
"""Every category. Where findings overlap, the earlier one here names the marker."""
PRIVATE = (SECRET, EMAIL, NUMBER)
"""The categories to remove from a text whose commands, paths and errors must stay readable."""

_LONG_TEXT = 4000
# Turns ASCII letters into small ones, and the rest of ASCII into blanks.
_LETTERS = bytes(n if n > 127 or chr(n).isalpha() else ord(" ") for n in range(256)).lower()

Span = tuple[int, int]
"""A start and an end, as in `text[start:end]`."""


class RedactionRule(Protocol):
    """Finds one kind of sensitive text. The same text must give the same spans."""

    @property
    def name(self) -> str:
        """Unique among the installed rules. Messages give it in place of the text."""

    @property
    def category(self) -> str:
        """One of `CATEGORIES`. Each use of redaction runs only the ones that it needs."""

    @property
    def certain(self) -> bool:
        """Whether a finding is a leak, and not merely something that could be one.

        Both are redacted, but only a certain finding makes `ak` refuse a Skill: a home
        directory does, `/usr/bin/env` and a commit hash do not.
        """

    def find(self, text: str) -> Iterable[Span]:
        """The spans to remove, in any order. They may overlap."""


class OutputRule(RedactionRule, Protocol):
    """A rule that also knows what some calls print, as `printenv DB_PASSWORD` prints a secret."""

    def find_in_output(self, call: str, output: str) -> Iterable[Span]:
        """More spans to remove from `output`. `call` is a command, or the path of a file read."""


def may_hold(text: str, cue: str) -> bool:
    """False only if the text does not hold the cue in any letter case.

    A long text's distinct words are listed once, which rules most cues out without a search.
    """
    if len(text) < _LONG_TEXT:
        return True
    plain, others = _distinct_words(text)
    return all(
        (plain if word.isascii() else others).rfind(word) >= 0 for word in _words_of_cue(cue)
    )


def _words(text: str) -> str:
    distinct = set(text.encode(errors="ignore").translate(_LETTERS).split())
    # Turkish İ would otherwise become an i and a dot.
    return b" ".join(distinct).decode().replace("İ", "i").lower()


@lru_cache(maxsize=1)
def _distinct_words(text: str) -> tuple[str, str]:
    """All of a text's words, and those that are not plain ASCII."""
    words = _words(text)
    return words, "" if words.isascii() else " ".join(filterfalse(str.isascii, words.split()))


@lru_cache(maxsize=1024)
def _words_of_cue(cue: str) -> list[str]:
    return sorted(_words(cue).split(), key=len, reverse=True)


def lines_with(text: str, cues: Iterable[str]) -> list[Span]:
    """The lines that hold a cue. Finding them is many times quicker than any pattern."""
    lines = set()
    for cue in (cue for cue in cues if may_hold(text, cue)):
        start = len(text)
        while (place := text.rfind(cue, 0, start)) >= 0:
            start = text.rfind("\n", 0, place) + 1
            lines.add((start, text.find("\n", place) + 1 or len(text)))
    return sorted(lines)


class PatternRule(NamedTuple):
    """A rule made of one regular expression, which is compiled when first needed."""

    name: str
    category: str
    pattern: str
    """If a group took part in the match, only the last one to close is removed."""
    cues: tuple[str, ...] = ()
    """Every match holds one of these, so text without any is passed over at no cost."""
    accept: Callable[[str], bool] | None = None
    """A second opinion on the text that would be removed."""
    certain: bool = True
    by_line: bool = False
    """No match spans lines, so in a long text only the lines with a cue are searched."""

    def find(self, text: str) -> Iterable[Span]:
        """The spans that match and are accepted."""
        if self.cues and not any(may_hold(text, cue) and text.rfind(cue) >= 0 for cue in self.cues):
            return ()
        pattern = re.compile(self.pattern)
        parts = lines_with(text, self.cues) if self.by_line and self.cues else [(0, len(text))]
        return [
            match.span(match.lastindex or 0)
            for part in parts
            for match in pattern.finditer(text, *part)
            if self.accept is None or self.accept(match[match.lastindex or 0])
        ]
