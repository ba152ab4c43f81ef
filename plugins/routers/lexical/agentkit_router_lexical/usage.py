"""How a catalog uses a word."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

from agentkit.sdk.routing import Index

from .words import is_common

# An uncommon word that this share of the Skills have comes from a template or a disclaimer. It
# counts only where it weighs more than is usual.
_BOILERPLATE, _FEW = 0.6, 20
MOST_LEADERS = 180
"""Adding up a word's passing mentions in more Skills is slow, and hardly changes a shortlist."""

T = TypeVar("T")


def _remembered(size: int) -> Callable[[Callable[[str, Index], T]], Callable[[str, Index], T]]:
    """An `lru_cache` for each of the last few indexes. One for all would keep them all alive."""

    def decorate(function: Callable[[str, Index], T]) -> Callable[[str, Index], T]:
        @lru_cache(4)
        def cached_for(index: Index) -> Callable[[str], T]:
            return lru_cache(size)(lambda stem: function(stem, index))

        return lambda stem, index: cached_for(index)(stem)

    return decorate


def postings_of(stem: str, index: Index) -> tuple[Mapping[int, float], float]:
    """The Skills that have a stem, and how many they are if a passing mention is a part of one."""
    usual, users, _ = _usage(stem, index)
    return _above(usual, index.postings(stem)), users


@_remembered(1 << 11)
def leaders(stem: str, index: Index) -> list[tuple[int, float]]:
    """The Skills that are most about a stem."""
    postings, _ = postings_of(stem, index)
    bar = sorted(postings.values())[-max(MOST_LEADERS, len(postings) // 5)]
    return [(skill, about) for skill, about in postings.items() if about >= bar]


def familiarity(stem: str, index: Index) -> float:
    """From 0 to 1. One mention in a description makes a word fully known."""
    return _usage(stem, index)[2]


@_remembered(1 << 14)
def _usage(stem: str, index: Index) -> tuple[float, float, float]:
    postings, usual = index.postings(stem), 0.0
    if len(postings) > max(_FEW, _BOILERPLATE * index.size) and not is_common(stem):
        usual = sorted(postings.values())[len(postings) * 3 // 4]
    weights = _above(usual, postings).values()
    return usual, min(len(weights), 3 * sum(weights)), min(1.0, 2 * max(weights, default=0.0))


def _above(usual: float, postings: Mapping[int, float]) -> Mapping[int, float]:
    above = {skill: about for skill, about in postings.items() if about > usual} if usual else {}
    return above or postings
