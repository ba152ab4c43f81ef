"""Finds phrases among words, at a cost that does not grow with the number of phrases."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import compress, count, takewhile
from typing import NamedTuple

from .sentence import BREAKS

_ANY = "*"
_LONGEST_OPENING = 3


class Found(NamedTuple):
    """A phrase at `words[start:end]`."""

    points: int
    start: int
    end: int


class Phrases:
    """Phrases of whole words, each on a line or between ` / `.

    `a|b` is either word, `[a|b]` may be left out, `*` is any word, and a name in capitals stands
    for a class of words. `$` is a break, and `^` follows one or a word of the class `OPENER`. A
    number before a line gives its phrases points, and `#` opens a comment.
    """

    def __init__(self, lines: str, classes: Mapping[str, str]) -> None:
        self._lines, self._classes = lines, classes

    def find(self, words: Sequence[str]) -> list[Found]:
        """Every phrase among the words, overlapping ones too."""
        anywhere, opening, openers = self._roots
        found: list[Found] = []
        if opening.rests.keys().isdisjoint(words):
            return found
        for start in compress(count(), map(opening.rests.__contains__, words)):
            node = opening if start == 0 or words[start - 1] in openers else anywhere
            end = start
            while end < len(words):  # most walks end within two words, and a range costs as much
                if (word := words[end]) in node.rests:
                    node = node[word]
                elif _ANY in node.rests and word not in BREAKS:
                    node = node[_ANY]
                else:
                    break
                end += 1
                if node.points is not None:
                    found.append(Found(node.points, start, end))
        return found

    def open(self, words: Sequence[str]) -> bool:
        """Whether a phrase comes first, after nothing but openers."""
        lead = len(list(takewhile(self._roots[2].__contains__, words)))
        return any(found.start <= lead for found in self.find(words[: lead + _LONGEST_OPENING]))

    @cached_property
    def _roots(self) -> tuple[_Node, _Node, frozenset[str]]:
        @cache
        def slot(written: str) -> _Slot:
            return _Slot(self._members(written.strip("[]")), optional=written[0] == "[")

        free: list[_Rest] = []
        anchored: list[_Rest] = []
        for points, phrase in _read(self._lines):
            slots = tuple(map(slot, phrase.removeprefix("^").split()))
            (anchored if phrase[0] == "^" else free).append((slots, points))
        return _Node(free), _Node(free + anchored), BREAKS | self._members("OPENER")

    def _members(self, choice: str) -> frozenset[str]:
        return BREAKS if choice == "$" else vocabulary(choice.replace("|", " "), self._classes)


def vocabulary(written: str, classes: Mapping[str, str]) -> frozenset[str]:
    """The words named. An accented one is also known without accents, unless it follows `=`."""
    words: set[str] = set()
    for word in written.split():
        if word.isupper():
            words |= vocabulary(classes[word], classes)
        elif word.isascii() or word[0] == "=":
            words.add(word.removeprefix("="))
        else:
            bare = unicodedata.normalize("NFD", word.replace("đ", "d")).encode("ascii", "ignore")
            words |= {word, bare.decode()}
    return frozenset(words)


def _read(lines: str) -> Iterator[tuple[int, str]]:
    for line in lines.splitlines():
        if phrases := line.partition("#")[0].strip():
            points = 0
            if phrases[0] in "+-":
                number, phrases = phrases.split(maxsplit=1)
                points = int(number)
            for phrase in phrases.split(" / "):
                yield points, phrase


class _Slot(NamedTuple):
    words: frozenset[str]
    optional: bool


_Rest = tuple[tuple[_Slot, ...], int]
"""The slots of a phrase that are still to be matched, and its points."""


class _Node(dict[str, "_Node"]):
    """A tree of phrases by their next word. Each branch is built when a text first takes it."""

    __slots__ = ("points", "rests")

    def __init__(self, rests: Iterable[_Rest]) -> None:
        self.rests: dict[str, list[_Rest]] = {}
        complete = []
        for slots, points in rests:
            for position, slot in enumerate(slots, 1):
                rest = (slots[position:], points)
                for word in slot.words:
                    self.rests.setdefault(word, []).append(rest)
                if not slot.optional:
                    break
            else:
                complete.append(points)
        self.points = max(complete, default=None)

    def __missing__(self, word: str) -> _Node:
        wild = [] if word in BREAKS or word == _ANY else self.rests.get(_ANY, [])
        self[word] = node = _Node(self.rests[word] + wild)
        return node
