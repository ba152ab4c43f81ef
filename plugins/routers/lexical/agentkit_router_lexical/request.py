"""A query as the scorer sees it: words and pairs, each with what finding it would be worth."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import NamedTuple

from agentkit.sdk.routing import Index

from .cjk import GRAMMAR, script_of
from .intent import Word
from .profile import letter
from .usage import familiarity, postings_of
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
_FOREIGN_STRAY = 0.1


class Term(NamedTuple):
    """One topical stem of the request."""

    spelling: str
    weight: float
    """1 for the user's own word; for an added one, its phrase's weight."""
    worth: float
    """About 1 for a rare word of the user's own."""
    postings: Mapping[int, float]


class Pair:
    """Two words of the request, and the `letters` that spell them in a profile's body."""

    def __init__(self, spelling: str, worth: float, letters: str) -> None:
        self.spelling, self.worth, self.letters = spelling, worth, letters


class Sought(NamedTuple):
    """What is looked for in each Skill."""

    terms: dict[str, Term]
    """By stem, in the order of their first use."""
    first: str
    """The first of them, which is usually the verb."""
    adjacent: dict[tuple[str, str], Pair]
    near: dict[str, dict[str, Pair]]
    """By topical stem, and then by one that comes later in the alphabet."""
    size: float
    """How much there is to match."""


def read_request(words: list[Word], index: Index) -> Sought:
    """Look each word up in the index."""
    scarcity = _scarcity(index)
    terms: dict[str, Term] = {}
    for stem, spelling, weight, _, meaning in words:
        if stem[0] != "." and (stem not in terms or terms[stem].weight < weight):
            postings, users = postings_of(stem, index)
            worth = weight * scarcity * _rarity(commonness(meaning or stem), users, index.size)
            terms[stem] = Term(spelling, weight, worth, postings)
    translated = any(word.meaning for word in words)
    size = _size(words, terms, translated, index)
    runs = [words]
    if translated:
        # The rest of the other language should not keep known words apart.
        terms = {stem: term for stem, term in terms.items() if term.postings}
        english = [word for word in words if word.stem in terms and not word.meaning]
        runs = [english, [word for word in words if word.meaning or not word.source]]
    adjacent = {stems: pair for run in runs for stems, pair in _adjacent(run, terms)}
    return Sought(terms, next(iter(terms), ""), adjacent, _near(runs[0], terms), size)


@lru_cache(4)
def _scarcity(index: Index) -> float:
    text = 0
    for skill in range(index.size):
        text += len(index.note(skill).partition(b"\0")[2])
        if text >= _THIN_CATALOG:
            return 1.0
    return 1 + _THIN_BONUS * (1 - text / _THIN_CATALOG)


def _rarity(prior: float, users: float, skills: int) -> float:
    """Inverse document frequency, from how common a word is in general and in the catalog."""
    share = (users + _PRIOR_SKILLS * prior) / (skills + _PRIOR_SKILLS)
    surprise = -(1 - _PRIOR_SHARE) * log(share) - _PRIOR_SHARE * log(prior)
    return float((surprise / 4) ** _RARITY_POWER)


def _size(words: list[Word], terms: Mapping[str, Term], translated: bool, index: Index) -> float:
    """The worth of the words that Skills are about, and a part of the others'.

    A word and its translations count as one: the best known of them.
    """
    known: dict[str, float] = {}
    stray: dict[str, float] = {}
    for word in {word.stem: word for word in words if word.stem in terms}.values():
        worth, share = terms[word.stem].worth, familiarity(word.stem, index)
        idea = word.source or word.stem
        known[idea] = max(known.get(idea, 0.0), worth * share)
        unknown = worth * (1 - share)
        if (
            word.stem.isascii()
            and not word.meaning
            and (word.source or word.weight > 1 or not translated)
        ):
            stray[idea] = min(stray.get(idea, worth), unknown)
        elif not word.meaning:  # most pairs of Chinese letters are no word, and tell nothing
            stray[idea] = 0.0 if script_of(word.stem[0]) else _FOREIGN_STRAY * unknown
        elif share:
            stray[idea] = min(stray.get(idea, worth), unknown)
    return 1 + sum(known.values()) + min(_MOST_STRAY, _STRAY_SHARE * sum(stray.values()))


def _pair(a: Word, b: Word, worth: float) -> Pair:
    worth *= min(a.weight, b.weight)
    return Pair(f"{a.spelling} {b.spelling}", worth, letter(a.stem) + letter(b.stem))


def _adjacent(
    words: list[Word], terms: Mapping[str, Term]
) -> Iterator[tuple[tuple[str, str], Pair]]:
    for a, b in pairwise(words):
        # Rare words have had their due one by one: common ones gain most by making a phrase.
        # Bare grammar, such as "how do", is no better than a pair with a rare word.
        apart = sum([terms[word.stem].worth for word in (a, b) if word.stem in terms]) or 1.0
        if GRAMMAR not in (a.spelling, b.spelling):
            yield (a.stem, b.stem), _pair(a, b, 1 / (1 + apart))


def _near(words: list[Word], terms: Mapping[str, Term]) -> dict[str, dict[str, Pair]]:
    pairs: dict[str, dict[str, Pair]] = {}
    words = [word for word in words if word.stem in terms]
    for at, a in enumerate(words, 1):
        for b in words[at : at + NEAR]:
            one, other = (a.stem, b.stem) if a.stem < b.stem else (b.stem, a.stem)
            if one != other and other not in (held := pairs.setdefault(one, {})):
                spelling, letters = f"{a.spelling} {b.spelling}", letter(one) + letter(other)
                held[other] = Pair(spelling, min(a.weight, b.weight), letters)
    return pairs
