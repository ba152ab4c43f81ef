"""A rough measure of what two texts have in common. It ranks nothing: routers do that."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

FEWEST_TERMS = 2
"""Fewer, as in "push" or "ship it", do not describe a task."""

_WORD = re.compile(r"[^\W_]+")
_FILLER = frozenset(
    """
    a about actually again all also an and any are as at be been but by can could d did didn do does
    don for from had has have here how i if in instead into is it its just let like ll m me my need
    no not now of ok okay on one or our please re s should skill skills so some t than that the
    their them then there these they this those to up us use used using ve want was we were what
    when where which why will with would yes you your
    bạn cái cho có của dùng đi đó được giúp hãy không là mình này nhé tôi và với
    """.split()  # noqa: SIM905
)
# Words that answer the agent or point back at its work.
_REACTIONS = frozenset(
    "again but instead it no nope not still stop that this wait wrong you your".split()  # noqa: SIM905
)
# Crude, but enough to join "migrate", "migrating" and "migration" in any spaced language.
_STEM = 6
# The opening of a message says what it is about; the rest of a long one is mostly a paste.
_OPENING = 1000


def words(text: str) -> list[str]:
    """The words in order, without case or punctuation."""
    return _WORD.findall(unicodedata.normalize("NFC", text[:_OPENING]).casefold())


@lru_cache(maxsize=16)  # a message is asked about several times in a row
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset([word.removesuffix("s")[:_STEM] for word in set(words(text)) - _FILLER])


def stands_alone(text: str) -> bool:
    """Whether the text would make sense as the first words of a session."""
    return len(terms(text)) >= FEWEST_TERMS and _REACTIONS.isdisjoint(words(text))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of the smaller set that is in the other."""
    return len(first & second) / min(len(first), len(second)) if first and second else 0.0
