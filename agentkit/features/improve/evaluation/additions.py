"""The words that a candidate adds to what a router reads."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from agentkit.sdk.routing import SkillText

_RUN = 3


class Word(NamedTuple):
    text: str
    """In lower case."""
    written: str
    """With the spaces and punctuation that follow it."""

    @property
    def ends_phrase(self) -> bool:
        return bool(re.search(r"[,;:()|\n—]|\.\s", self.written))


def added_words(base: SkillText, candidate: SkillText) -> list[list[Word]]:
    """What the description, the triggers and the body each say that they did not."""
    return [
        _new_words(base.description, candidate.description),
        _new_words("\n".join(base.triggers), "\n".join(candidate.triggers)),
        _new_words(base.body, candidate.body),
    ]


def _new_words(old_text: str, new_text: str) -> list[Word]:
    """The words outside every short run that the old text has. Repeating it adds nothing."""
    if old_text == new_text:
        return []
    words = _words(new_text)
    old, new = [word.text for word in _words(old_text)], [word.text for word in words]
    run = min(_RUN, len(old)) or 1
    known = {tuple(old[start : start + run]) for start in range(len(old) - run + 1)}
    starts = (start for start in range(len(new)) if tuple(new[start : start + run]) in known)
    kept = {place for start in starts for place in range(start, start + run)}
    return [word for place, word in enumerate(words) if place not in kept]


def _words(text: str) -> list[Word]:
    pieces = re.findall(r"([^\W_]+)([\W_]*)", unicodedata.normalize("NFKC", text) + "\n")
    return [Word(word.casefold(), word + rest) for word, rest in pieces]
