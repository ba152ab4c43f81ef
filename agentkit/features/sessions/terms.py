"""A rough measure of what two texts have in common. It ranks nothing: routers do that."""

from __future__ import annotations

from functools import lru_cache

from agentkit.sdk.terms import is_linking, stems_of, words_of

FEWEST_TERMS = 2
"""Fewer, as in "push" or "ship it", do not describe a task."""

# Words of any request, whatever it is for.
_FILLER = ("like", "skill", "skills")
# Words that answer the agent or point back at its work.
_REACTIONS = frozenset(
    "again but instead it no nope not still stop that this wait wrong you your".split()  # noqa: SIM905
)
# The opening of a message says what it is about; the rest of a long one is mostly a paste.
_OPENING = 1000


def words(text: str) -> list[str]:
    """The words in order, without case or punctuation."""
    return words_of(text[:_OPENING])


@lru_cache(maxsize=16)  # a message is asked about several times in a row
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(filter(None, map(_term, words(text))))


@lru_cache(maxsize=4096)
def _term(word: str) -> str:
    return "" if word in _FILLER or is_linking(word) else stems_of([word])[0]


def stands_alone(text: str) -> bool:
    """Whether the text would make sense as the first words of a session."""
    return len(terms(text)) >= FEWEST_TERMS and _REACTIONS.isdisjoint(words(text))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of the smaller set that is in the other."""
    return len(first & second) / min(len(first), len(second)) if first and second else 0.0
