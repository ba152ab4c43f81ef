"""Text as a sequence of English stems."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import chain, groupby
from typing import TypeVar

from Stemmer import Stemmer

from agentkit.sdk.common_words import EVERYDAY, FAMILIAR
from agentkit.sdk.terms import ENGLISH_STOP_WORDS, STOP_WORDS, normalized

from . import cjk, vocabulary

# Cutting bytes at ASCII punctuation is several times faster than a regular expression, and
# leaves few distinct pieces for the slow, exact work in `_words_of`.
_PUNCTUATION_TO_SPACE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"#+" else 32 for byte in range(256)
).lower()
_LONGEST_WORD = 40
_VOWELS = frozenset("aeiouy")
_AMERICAN = {"is": "ize", "ys": "yze", "ysi": "yze", "our": "or"}
_ENDINGS = tuple(_AMERICAN)
_MOST_REMEMBERED = 1 << 16

K = TypeVar("K")
V = TypeVar("V")


def remembered(function: Callable[[K], V]) -> Callable[[K], V]:
    """As `lru_cache`, in half the time: indexing calls such a function for every word."""

    class Results(dict[K, V]):
        def __missing__(self, key: K) -> V:
            if len(self) >= _MOST_REMEMBERED:
                self.clear()
            self[key] = result = function(key)
            return result

    return Results().__getitem__


def _stem_all(words: list[str]) -> list[str]:
    # A stemmer is cheap to make, and may not be shared between threads.
    stems: list[str] = Stemmer("english", 0).stemWords(words)
    return [_americanised(stem) if stem.endswith(_ENDINGS) else stem for stem in stems]


def _americanised(stem: str) -> str:
    """The stemmer knows "optimize", "analyze" and "color" only as Americans spell them."""
    for ending, american in _AMERICAN.items():
        if len(stem) > 5 and stem.endswith(ending):
            return _stem_all([stem.removesuffix(ending) + american])[0]
    return stem


_SHARES = ((FAMILIAR, 0.15), (EVERYDAY, 0.4))
_RARE = 0.01


def stems(text: str) -> list[str]:
    """Every word's stem, in order. Those that name no topic start with a dot."""
    return list(chain.from_iterable(map(_stems_of, _pieces(text))))


def spellings(text: str) -> list[str]:
    """The words that `stems` gives the stems of, one for one."""
    return list(chain.from_iterable(map(_words_of, _pieces(text))))


def topical(sequence: list[str]) -> list[str]:
    """The stems that say something about a topic."""
    return [stem for stem in sequence if stem[0] != "."]


@lru_cache(1 << 14)
def commonness(stem: str) -> float:
    """The share of all texts in which one would expect this stem, knowing no catalog."""
    if stem >= "\u3040" and cjk.is_weak(stem):
        return _SHARES[-1][1]
    return _listed(stem[:2]).get(stem, _RARE)


@lru_cache(1 << 10)
def _listed(start: str) -> dict[str, float]:
    """The vocabulary's stems that start so. Stemming it all would slow every prompt."""
    shares: dict[str, float] = {}
    for text, share in _SHARES:
        pieces = text.replace("\n", " ").split(f" {start}")[1:]
        shares |= dict.fromkeys(
            _stem_all([start + each.partition(" ")[0] for each in pieces]), share
        )
    return shares


@lru_cache(1 << 14)
def is_common(stem: str) -> bool:
    """Whether this is a common word, whatever the catalog holds. Foreign grammar is none."""
    if stem[0] == ".":
        return stem[1:] in ENGLISH_STOP_WORDS or stem[1:].isdigit()
    return stem in _listed(stem[:2])


def _pieces(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).split()


@remembered
def _stems_of(piece: bytes) -> tuple[str, ...]:
    words = _words_of(piece)
    return tuple(map(_mended, words, _stem_all(words)))


def _mended(word: str, stem: str) -> str:
    if word in STOP_WORDS or word == cjk.GRAMMAR or word.isdigit():
        return f".{word}"
    # The stemmer leaves the plural of a word without vowels alone: PDFs, LLMs.
    return stem.removesuffix("s") if len(stem) > 3 and _VOWELS.isdisjoint(stem) else stem


@lru_cache(1 << 12)
def _words_of(piece: bytes) -> list[str]:
    text = piece.decode()
    if text in vocabulary.SHORT_FORMS:
        return vocabulary.SHORT_FORMS[text].split()
    if piece.isalnum():
        return [text] if len(text) <= _LONGEST_WORD else []

    words: list[str] = []
    for script, letters in groupby(normalized("NFKC", text).lower(), _script):
        run = "".join(letters)
        if script == "spaced" and len(run) <= _LONGEST_WORD:
            words += vocabulary.SHORT_FORMS.get(run, run).split()
        elif script not in ("spaced", "none"):
            words += cjk.terms_of(run, script)
    return words


def _script(character: str) -> str:
    return (cjk.script_of(character) or "spaced") if character.isalnum() else "none"
