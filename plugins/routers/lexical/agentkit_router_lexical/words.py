"""Text as a sequence of English stems."""

from __future__ import annotations

from functools import lru_cache
from itertools import chain

from Stemmer import Stemmer

from . import vocabulary

# Cutting bytes at ASCII punctuation is several times faster than any regular expression, and
# leaves few distinct pieces for the slow, exact work in `_words_of`.
_PUNCTUATION_TO_SPACE = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in range(256))
_LONGEST_WORD = 40
_CACHED_PIECES = 1 << 17


def _stem_all(words: list[str]) -> list[str]:
    # A stemmer is cheap to make, and may not be shared between threads.
    stems: list[str] = Stemmer("english", 0).stemWords(words)
    return stems


_EMPTY = frozenset(vocabulary.EMPTY.split())
_EVERYDAY = frozenset(_stem_all(vocabulary.EVERYDAY.split()))
_FAMILIAR = frozenset(_stem_all(vocabulary.FAMILIAR.split()))


def stems(text: str) -> list[str]:
    """Every word's stem, in order. Those that name no topic start with a dot."""
    return list(chain.from_iterable(map(_stems_of, _pieces(text))))


def spellings(text: str) -> list[str]:
    """The words that `stems` gives the stems of, one for one."""
    return list(chain.from_iterable(map(_words_of, _pieces(text))))


def topical(sequence: list[str]) -> list[str]:
    """The stems that say something about a topic."""
    return [stem for stem in sequence if stem[0] != "."]


def commonness(stem: str) -> float:
    """The share of all texts in which one would expect this stem, knowing no catalog."""
    return 0.4 if stem in _EVERYDAY else 0.15 if stem in _FAMILIAR else 0.01


def _pieces(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).split()


@lru_cache(_CACHED_PIECES)
def _stems_of(piece: bytes) -> tuple[str, ...]:
    words = _words_of(piece)
    return tuple(
        f".{word}" if word in _EMPTY or word.isdigit() else stem
        for word, stem in zip(words, _stem_all(words), strict=True)
    )


def _words_of(piece: bytes) -> list[str]:
    text = piece.decode()
    if not text.isascii():
        from unicodedata import normalize  # noqa: PLC0415 - most requests never need it

        text = "".join(c if c.isalnum() else " " for c in normalize("NFKC", text))
    return [word.lower() for word in text.split() if len(word) <= _LONGEST_WORD]
