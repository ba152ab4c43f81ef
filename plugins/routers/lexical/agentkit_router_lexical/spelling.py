"""Reading a word as the Skills spell it: "reveiw", "change log", "blogpost", "redeploy"."""

from collections.abc import Collection, Iterator, Sequence, Set
from itertools import pairwise, repeat
from operator import contains

from agentkit.sdk.routing import Index

from .intent import Word
from .words import is_common, stems

# A guess counts for less: the user may have meant the word as it stands.
_GUESS = 0.8
# Shorter words are one letter from too many others: "stock", "stack".
_SHORTEST_MISSPELT = 6
_SHORTEST_PART = 3


def respelt(words: list[Word], heads: Sequence[Collection[str]], index: Index) -> list[Word]:
    """`heads` hold the stems that may have been meant. A word that any Skill has is kept."""
    if any(word.meaning for word in words):
        return words  # The unknown ones are another language's, and not misspelt.
    read: list[Word] = []
    known: set[str] = set()
    for word in words:
        meant = []
        if not (word.stem[0] == "." or is_common(word.stem) or index.postings(word.stem)):
            known = known or known.union(*heads)
            meant = _corrected(word.spelling, known) or _split(word.spelling, known)
        read += [Word(stem, word.spelling, word.weight * _GUESS) for stem in meant] or [word]
    return [*read, *_joined(words, heads)]


def _corrected(word: str, known: Set[str]) -> list[str]:
    if len(word) > _SHORTEST_PART and word.isalpha():
        # The first letter is seldom the wrong one, and one slip leaves the second or third nearby.
        near = set(word[1:4])
        for stem in sorted([s for s in known if s[0] == word[0] and near.intersection(s[1:3])]):
            for mended in _mendings(word, stem):
                # A stem's last letter may not be the word's: "queri".
                if mended.startswith(stem[:-1]) and stems(mended) == [stem]:
                    return [stem]
    return []


def _mendings(word: str, stem: str) -> Iterator[str]:
    """Where the word leaves the stem: two letters swapped, or one added, dropped or replaced."""
    at = next((n for n, letter in enumerate(word) if letter != stem[n : n + 1]), len(word))
    start, due, rest = word[:at], stem[at : at + 1], word[at:]
    if due:
        yield start + rest[1::-1] + rest[2:]
        for mended in start + due + rest, start + rest[1:], start + due + rest[1:]:
            if len(mended) >= _SHORTEST_MISSPELT:
                yield mended


def _split(word: str, known: Set[str]) -> list[str]:
    for at in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
        if known >= set(parts := stems(f"{word[:at]} {word[at:]}")):
            return parts
    again = stems(word.removeprefix("re"))
    return again if len(word) >= _SHORTEST_MISSPELT and known >= set(again) else []


def _joined(words: list[Word], heads: Sequence[Collection[str]]) -> Iterator[Word]:
    for one, other in pairwise(words):
        if one.stem[0] != "." and len(one.spelling) > 1 and len(other.spelling) > 1:
            for stem in stems(one.spelling + other.spelling):
                # The second word must be more than an ending that the stemmer takes off.
                if len(stem) > len(one.spelling) + 1 and any(map(contains, heads, repeat(stem))):
                    weight = _GUESS * min(one.weight, other.weight)
                    yield Word(stem, f"{one.spelling} {other.spelling}", weight)
