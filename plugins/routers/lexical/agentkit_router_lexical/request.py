"""A query as the scorer sees it: its stems, each with what finding it would be worth."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from math import log
from typing import NamedTuple

from agentkit.sdk.routing import Index, Phrase, Query

from .words import commonness, spellings, stems, topical

# General knowledge of a word counts as this many Skills, and keeps this share of the say in
# a catalog of any size: a word that one catalog happens to lack is not thereby a rare one.
_PRIOR_SKILLS = 30
_PRIOR_SHARE = 0.2


class Term(NamedTuple):
    """One stem of the request."""

    word: str
    worth: float
    """About 1 for a rare word that the user typed."""
    postings: Mapping[int, float]


class Request(NamedTuple):
    """The terms of a query, in the order of their first use, and its neighbouring words."""

    terms: dict[str, Term]
    pairs: dict[tuple[str, str], tuple[str, float]]


def read_request(query: Query, index: Index) -> Request:
    """Look each word of the query up in the index."""
    terms: dict[str, Term] = {}
    pairs: dict[tuple[str, str], tuple[str, float]] = {}
    for text, weight, _ in (Phrase(query.text), *query.phrases):
        sequence, words = stems(text), spellings(text)
        spelt = dict(zip(sequence, words, strict=True))
        for stem in topical(sequence):
            if stem not in terms:
                postings = index.postings(stem)
                worth = weight * _rarity(stem, postings, index.size)
                terms[stem] = Term(spelt[stem], worth, postings)
        for pair, two in zip(pairwise(sequence), pairwise(words), strict=True):
            pairs.setdefault(pair, (" ".join(two), weight))
    return Request(terms, pairs)


def _rarity(stem: str, postings: Mapping[int, float], skills: int) -> float:
    prior = commonness(stem)
    users = min(len(postings), 3 * sum(postings.values()))
    share = (users + _PRIOR_SKILLS * prior) / (skills + _PRIOR_SKILLS)
    return float((-((1 - _PRIOR_SHARE) * log(share) + _PRIOR_SHARE * log(prior)) / 4) ** 1.2)
