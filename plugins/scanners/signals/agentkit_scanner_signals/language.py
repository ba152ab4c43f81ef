"""What the scanner needs to know of a language, and how its phrases are matched."""

from __future__ import annotations

import re
import unicodedata
from functools import cached_property
from typing import NamedTuple

from .sentence import Sentence

_SHORTHAND = {
    "^": "(?<=[.,?!:;] )",
    "$": "(?= [.,?!:;])",
    " ~ ": r"(?: [^ .?!]+){0,4}? ",
    "THING": r"[^ .,?!:;]+(?: [^ .,?!:;]+){0,4}?",
}


class Phrases:
    """Regular expressions over whole words of a `Sentence`, one a line.

    `^` and `$` are the ends of a clause, `~` is a gap of up to four words, and `THING` is a few
    words. An accented letter also matches the bare one, unless the phrase starts with `=`.
    """

    def __init__(self, lines: str) -> None:
        self._lines = lines

    def search(self, sentence: Sentence) -> re.Match[str] | None:
        """The first phrase found."""
        return self._pattern.search(sentence.plain)

    def find_all(self, sentence: Sentence) -> list[re.Match[str]]:
        """Every phrase found, without overlaps."""
        return list(self._pattern.finditer(sentence.plain))

    def opens(self, sentence: Sentence) -> bool:
        """Whether the first words are one of the phrases."""
        return self._pattern.match(sentence.plain, 1) is not None

    def strike(self, plain: str) -> str:
        """What is left of a `Sentence.plain` without the phrases."""
        return self._pattern.sub("", plain)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # Compiled on first use: most sessions need only a few of the lists.
        phrases = [_expand(line.strip()) for line in self._lines.strip().splitlines()]
        return re.compile(f" (?:{'|'.join(phrases)})(?= )")


def _expand(phrase: str) -> str:
    if phrase.startswith("="):
        phrase = phrase[1:]
    elif not phrase.isascii():
        phrase = "".join(map(_with_or_without_accent, phrase))
    return re.sub(r"\^|\$| ~ |THING", lambda found: _SHORTHAND[found[0]], phrase)


def _with_or_without_accent(letter: str) -> str:
    bare = "d" if letter == "đ" else unicodedata.normalize("NFD", letter)[0]
    return letter if bare == letter else f"[{letter}{bare}]"


class Language(NamedTuple):
    """The phrases by which people steer an agent in one language."""

    objections: Phrases
    """Enough alone to make a correction: "that's wrong", "why did you"."""
    revisions: Phrases
    """Correct finished work, but are mere discussion in answer to a question: "instead of"."""
    doubts: Phrases
    """Common in corrections, but not only there: "but", "hmm", "still"."""
    reassurances: Phrases
    """Look like objections and are none: "no problem"."""
    assents: Phrases
    """Go-aheads, choices and courtesies, which state no task."""
    answers: Phrases
    """Open the answer to a question: a yes, a no or a choice."""
    inquiries: Phrases
    """Open a question about the work, or a pasted error. Neither states a new task."""
    confirmations: Phrases
    """The user saw it work."""
    hedges: Phrases
    """Turn a confirmation into a wish, a condition or its opposite."""
    concessions: Phrases
    """The agent admits that it was corrected."""
    favoured: Phrases
    """Their groups capture what the user asks for."""
    opposed: Phrases
    """Their groups capture what the user rules out."""
