"""A query as the scorer sees it: words and pairs, each with what finding it would be worth."""

from collections.abc import Mapping
from itertools import pairwise
from math import log
from typing import NamedTuple

from agentkit.sdk.routing import Index

from .intent import Word
from .words import commonness

NEAR = 3
"""Words at most this far apart are near each other."""

# General knowledge of a word counts as this many Skills, and keeps this share of the say in
# a catalog of any size: a word that one catalog happens to lack is not thereby a rare one.
_PRIOR_SKILLS, _PRIOR_SHARE = 30, 0.2
# Above 1, one rare word outweighs several middling ones.
_RARITY_POWER = 1.4
# A catalog with fewer bytes of notes than two or three ordinary Skills holds so few words that
# they seldom match by chance, and each is worth up to this much more.
_THIN_CATALOG, _THIN_BONUS = 6000, 0.5
# Words that no Skill is about hint that the request is about something else. They may as well
# be names or another language, so they count in part, and together as two rare words at most.
_STRAY_SHARE, _MOST_STRAY = 0.5, 2.0


class Term(NamedTuple):
    """One topical stem of the request."""

    spelling: str
    weight: float
    """1 for the user's own word; for an added one, its phrase's weight."""
    worth: float
    """About 1 for a rare word of the user's own."""
    postings: Mapping[int, float]


class Pair(NamedTuple):
    spelling: str
    worth: float


class Request(NamedTuple):
    terms: dict[str, Term]
    """By stem, in the order of their first use."""
    adjacent: dict[tuple[str, str], Pair]
    near: dict[str, dict[str, Pair]]
    """By topical stem, and then by one that comes later in the alphabet."""
    size: float
    """How much there is to match."""


def read_request(words: list[Word], index: Index) -> Request:
    """Look each word up in the index."""
    scarcity = _scarcity(index)
    terms: dict[str, Term] = {}
    for stem, spelling, weight, _ in words:
        if stem[0] != "." and (stem not in terms or terms[stem].weight < weight):
            postings = index.postings(stem)
            worth = weight * scarcity * _rarity(stem, postings, index.size)
            terms[stem] = Term(spelling, weight, worth, postings)
    if any(word.has_phrase for word in words):
        # The rest of the other language tells nothing, and should not keep known words apart.
        terms = {stem: term for stem, term in terms.items() if term.postings}
        words = [word for word in words if word.stem in terms and not word.has_phrase]
    return Request(terms, _adjacent(words, terms), _near(words, terms), _size(terms))


def _scarcity(index: Index) -> float:
    text = 0
    for skill in range(index.size):
        text += len(index.note(skill))
        if text >= _THIN_CATALOG:
            return 1.0
    return 1 + _THIN_BONUS * (1 - text / _THIN_CATALOG)


def _rarity(stem: str, postings: Mapping[int, float], skills: int) -> float:
    """Inverse document frequency, in which a passing mention is a fraction of a Skill."""
    prior = commonness(stem)
    users = min(len(postings), 3 * sum(postings.values()))
    share = (users + _PRIOR_SKILLS * prior) / (skills + _PRIOR_SKILLS)
    surprise = -(1 - _PRIOR_SHARE) * log(share) - _PRIOR_SHARE * log(prior)
    return float((surprise / 4) ** _RARITY_POWER)


def _size(terms: Mapping[str, Term]) -> float:
    known = stray = 0.0
    for stem, term in terms.items():
        # One mention in a description weighs about a half, and makes a word fully known.
        share = min(1.0, 2 * max(term.postings.values(), default=0.0))
        known += term.worth * share
        if stem.isascii():
            stray += term.worth * (1 - share)
    return 1 + known + min(_MOST_STRAY, _STRAY_SHARE * stray)


def _adjacent(words: list[Word], terms: Mapping[str, Term]) -> dict[tuple[str, str], Pair]:
    pairs: dict[tuple[str, str], Pair] = {}
    for a, b in pairwise(words):
        # Rare words have had their due one by one: common ones gain most by making a phrase.
        # Bare grammar, such as "how do", is no better than a pair with a rare word.
        apart = sum(terms[word.stem].worth for word in (a, b) if word.stem in terms) or 1.0
        pair = Pair(f"{a.spelling} {b.spelling}", min(a.weight, b.weight) / (1 + apart))
        pairs.setdefault((a.stem, b.stem), pair)
    return pairs


def _near(words: list[Word], terms: Mapping[str, Term]) -> dict[str, dict[str, Pair]]:
    pairs: dict[str, dict[str, Pair]] = {stem: {} for stem in terms}
    words = [word for word in words if word.stem in terms]
    for at, a in enumerate(words, 1):
        for b in words[at : at + NEAR]:
            if a.stem != b.stem:
                pair = Pair(f"{a.spelling} {b.spelling}", min(a.weight, b.weight))
                pairs[min(a.stem, b.stem)].setdefault(max(a.stem, b.stem), pair)
    return pairs
