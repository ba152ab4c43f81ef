"""The words of an intent: the user's own, and those that expanders added."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from agentkit.sdk.routing import Index, Phrase

from .cjk import script_of
from .usage import familiarity
from .words import is_common, spellings, stems, topical

# English seldom goes this many words without a common one, or one that a Skill is about.
_FOREIGN_RUN = 4
_KNOWN = 0.6
# An English word amid another language was chosen with care. A Chinese, Japanese or Korean one
# cannot match a Skill's name or lead the request, which English words gain by.
_EMPHASIS = 1.35
# Where the Skills know such words this well as they are, their translations count for half.
_AT_HOME = 0.9


class Word(NamedTuple):
    """One word of an intent, or of a phrase that was added to it."""

    stem: str
    spelling: str
    weight: float
    source: str = ""
    """The translated words that it is one of, or stands for."""
    meaning: str = ""
    """For a translated word of the user's, the first stem of its translation."""


def read_words(text: str, phrases: Sequence[Phrase], index: Index) -> list[Word]:
    """In order. Another language is left out, unless an expander has translated it."""
    words = _words(text, 1.0)
    words = _with_phrases(words, phrases) if phrases else _without_foreign(words, index)
    translated, marked = any(word.meaning for word in words), not text.isascii()
    if not (translated or marked):
        return words

    def is_emphatic(word: Word) -> bool:
        # Typed without its marks, a short word is likelier the language's own than a borrowed one.
        borrowed = word.stem.isascii() and not word.source and (marked or len(word.spelling) > 4)
        return (translated and borrowed) or bool(script_of(word.stem[0]))

    own = [familiarity(w.stem, index) for w in words if w.meaning and script_of(w.stem[0])]
    if own and sum(own) > _AT_HOME * len(own):
        added = {word for word in words if word.source and not word.meaning}
        words = [w._replace(weight=w.weight / 2) if w in added else w for w in words]
    return [word._replace(weight=_EMPHASIS) if is_emphatic(word) else word for word in words]


def _words(text: str, weight: float, source: str = "") -> list[Word]:
    return [Word(*word, weight, source) for word in zip(stems(text), spellings(text), strict=True)]


def _with_phrases(words: list[Word], phrases: Sequence[Phrase]) -> list[Word]:
    """Each added phrase goes before the words that it stands for, or else at the end."""
    spaced = "".join(f" {word.stem}" for word in words) + " "
    added: dict[int, list[Word]] = {}
    for text, weight, source in phrases:
        original = stems(source)
        found = spaced.find(f" {' '.join(original)} ")
        if found < 0 and original:  # it is a part of a word, as a verb's root is
            original, found = original[:1], spaced.find(f" {original[0]}")
        start = spaced.count(" ", 0, found) if found >= 0 else len(words)
        added.setdefault(start, []).extend(_words(text, weight, source or text))
        meaning = next(iter(topical(stems(text))), ".")
        for at in range(start, min(start + len(original), len(words))):
            words[at] = words[at]._replace(source=source, meaning=words[at].meaning or meaning)
    return [w for at in range(len(words) + 1) for w in (*added.get(at, ()), *words[at : at + 1])]


def _without_foreign(words: list[Word], index: Index) -> list[Word]:
    """Amid English, a stretch of another language says nothing but for words that a Skill has."""

    def is_understood(word: Word) -> bool:
        return _is_english(word) or familiarity(word.stem, index) >= _KNOWN

    if sum(not is_common(w.stem) for w in words) < _FOREIGN_RUN or not any(map(_is_english, words)):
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
