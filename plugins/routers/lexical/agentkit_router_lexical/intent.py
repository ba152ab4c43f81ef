"""The words of an intent: the user's own, and those that expanders added."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from agentkit.sdk.routing import Index, Phrase

from .words import is_common, spellings, stems

# English seldom goes this many words without a common one, or one that a Skill is about.
_FOREIGN_RUN = 4
_ABOUT = 0.3


class Word(NamedTuple):
    stem: str
    spelling: str
    weight: float
    has_phrase: bool = False
    """Whether an expander added a phrase that stands for it."""


def read_words(text: str, phrases: Sequence[Phrase], index: Index) -> list[Word]:
    """In order. Another language is left out, unless an expander has translated it."""
    words = _words(text, 1.0)
    return _with_phrases(words, phrases) if phrases else _without_foreign(words, index)


def _words(text: str, weight: float) -> list[Word]:
    return [Word(*word, weight) for word in zip(stems(text), spellings(text), strict=True)]


def _with_phrases(words: list[Word], phrases: Sequence[Phrase]) -> list[Word]:
    """Each added phrase goes before the words that it stands for, or else at the end."""
    spaced = "".join(f" {word.stem}" for word in words) + " "
    added: dict[int, list[Word]] = {}
    for text, weight, source in phrases:
        original = stems(source)
        found = spaced.find(f" {' '.join(original)} ")
        start = spaced.count(" ", 0, found) if found >= 0 else len(words)
        added.setdefault(start, []).extend(_words(text, weight))
        span = slice(start, start + len(original))
        words[span] = [word._replace(has_phrase=True) for word in words[span]]
    return [w for at in range(len(words) + 1) for w in (*added.get(at, ()), *words[at : at + 1])]


def _without_foreign(words: list[Word], index: Index) -> list[Word]:
    """Amid English, a stretch of another language says nothing but for words that a Skill has."""

    def is_understood(word: Word) -> bool:
        return _is_english(word) or max(index.postings(word.stem).values(), default=0) >= _ABOUT

    if not any(map(_is_english, words)):
        return words
    kept: list[Word] = []
    for understood, group in groupby(words, is_understood):
        run = list(group)
        foreign = not understood and sum(not is_common(word.stem) for word in run) >= _FOREIGN_RUN
        kept += [word for word in run if index.postings(word.stem)] if foreign else run
    return kept


def _is_english(word: Word) -> bool:
    # The shortest words are shared by many languages: "a", "me", "no".
    return len(word.spelling) > 2 and is_common(word.stem)
