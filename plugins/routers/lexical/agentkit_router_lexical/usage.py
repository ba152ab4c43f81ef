"""How a catalog uses a word."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from agentkit.sdk.routing import Index

from .words import is_common

# An uncommon word that this share of the Skills have comes from a template or a disclaimer. It
# counts only where it weighs more than is usual.
_BOILERPLATE, _FEW = 0.6, 20


class Usage(NamedTuple):
    """The Skills that have a stem, and how much they are about it."""

    postings: Mapping[int, float]
    users: float
    """The Skills that have it, where a passing mention is a fraction of one."""
    known: float
    """From 0 to 1. One mention in a description makes a word fully known."""


@lru_cache(1 << 12)
def usage(stem: str, index: Index) -> Usage:
    postings = index.postings(stem)
    if len(postings) > max(_FEW, _BOILERPLATE * index.size) and not is_common(stem):
        usual = sorted(postings.values())[len(postings) * 3 // 4]
        postings = {skill: about for skill, about in postings.items() if about > usual} or postings
    users = min(len(postings), 3 * sum(postings.values()))
    return Usage(postings, users, min(1.0, 2 * max(postings.values(), default=0.0)))
