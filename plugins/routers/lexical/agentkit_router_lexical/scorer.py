"""Find the Skills that share the request's words, read the best few closely, and judge."""

from collections.abc import Callable, Mapping
from functools import cache
from heapq import nlargest
from math import sqrt
from typing import NamedTuple

from agentkit.sdk.routing import CUT_OFF, MOST_MATCHES, Index, Match, Query, Reason

from .clues import Clue, find_clues
from .intent import Word, read_words
from .pasted import typed_part
from .profile import Profile
from .request import Request, read_request
from .spelling import respelt


class Constants(NamedTuple):
    """What is fitted to labelled requests, by `tests/benchmarks/constants.py`."""

    weights: Mapping[str, float]
    """What each kind of clue counts for."""
    enough: float
    """The fit from which a Skill is offered. Lower finds more, and offers more in vain."""


FITTED = Constants(
    {
        "word": 1.0,
        "name": 0.65,
        "opening": 0.22,
        "first word": 0.36,
        "beginning": 0.43,
        "clause": 0.66,
        "phrase": 0.32,
        "body phrase": 0.17,
        "near": 0.1,
    },
    enough=0.531,
)

# The best of many Skills fits better by chance than the best of few.
_CHANCE_GROWTH = 0.1


class Reading(NamedTuple):
    """The clues for the likeliest Skills, and the amount of them that makes a fit of 1."""

    clues: dict[int, list[Clue]]
    unit: float

    def fits(self, weights: Mapping[str, float]) -> dict[int, float]:
        return {
            skill: sum([weights[kind] * amount for kind, _, _, amount in clues]) / self.unit
            for skill, clues in self.clues.items()
        }


def score(query: Query, index: Index, constants: Constants = FITTED) -> dict[int, Match]:
    """The best Skill's score tells how sure the scorer is. The others are in proportion."""
    reading, fits = max(
        ((reading, reading.fits(constants.weights)) for reading in readings(query, index)),
        key=lambda each: max(each[1].values(), default=0.0),
    )
    if not fits:
        return {}
    best, second, *_ = *sorted(fits.values(), reverse=True), 0.0
    sureness = _sureness(best / constants.enough, second / best)
    return {
        skill: Match(sureness * fit / best, _reasons(reading.clues[skill], constants.weights))
        for skill, fit in fits.items()
    }


def readings(query: Query, index: Index) -> list[Reading]:
    """The whole intent, and what was typed alone: a pasted log may be the point, or noise."""
    texts = dict.fromkeys((query.text, typed_part(query.text)))
    profile = cache(lambda skill: Profile.from_note(index.note(skill)))
    return [_reading(read_words(text, query.phrases, index), index, profile) for text in texts]


def _reading(words: list[Word], index: Index, profile: Callable[[int], Profile]) -> Reading:
    request = read_request(words, index)
    shortlist = _shortlist(request, index.size)
    known = {stem for skill in shortlist for stem in profile(skill).fields}
    if (meant := respelt(words, known, index)) != words:
        request = read_request(meant, index)
        shortlist = _shortlist(request, index.size)
    clues = {
        skill: clues for skill in shortlist if (clues := find_clues(request, skill, profile(skill)))
    }
    return Reading(clues, sqrt(request.size) * index.size**_CHANCE_GROWTH)


def _shortlist(request: Request, skills: int) -> list[int]:
    if skills <= MOST_MATCHES:
        return list(range(skills))
    totals = [0.0] * skills
    for _, _, worth, postings in request.terms.values():
        for skill, about in postings.items():
            totals[skill] += worth * about
    best = nlargest(MOST_MATCHES, range(skills), key=totals.__getitem__)
    return [skill for skill in best if totals[skill]]


def _sureness(strength: float, rivalry: float) -> float:
    """A strength of 1 reaches the cut-off. Beyond it, what counts is the lead over the rival."""
    if strength <= 1:
        return CUT_OFF * strength
    lead = (strength - 1) * (1 - 0.8 * rivalry)
    return CUT_OFF + (1 - CUT_OFF) * lead / (lead + 0.35)


def _reasons(clues: list[Clue], weights: Mapping[str, float]) -> list[Reason]:
    parts: dict[tuple[str, str], float] = {}
    for kind, term, field, amount in clues:
        parts[term, field] = parts.get((term, field), 0.0) + weights[kind] * amount
    whole = sum(parts.values())
    largest_first = sorted(parts.items(), key=lambda part: -part[1])
    return [Reason(term, field, part / whole) for (term, field), part in largest_first]
