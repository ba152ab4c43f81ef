"""Find the Skills that share the request's words, read the best few closely, and judge."""

from collections.abc import Mapping
from heapq import nlargest
from itertools import compress
from math import sqrt
from typing import NamedTuple

from agentkit.sdk.routing import CLOSE, CUT_OFF, MOST_MATCHES, Index, Match, Query, Reason
from agentkit.sdk.terms import normalized

from .clues import Clue, body_clues, phrase_clues, word_clues
from .intent import Word, read_words
from .profile import EXAMPLE, Profile, examples_of, read_examples, read_profile
from .request import Request, read_request
from .spelling import respelt
from .vocabulary import ACTIONS
from .wording import asked_about, typed_part, without_refusals
from .words import stems, topical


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
# Words that this many Skills have are slow to add up. Worth less than this share of the request's
# rarest, they hardly change the shortlist.
_MANY, _SLIGHT = 200, 0.25
# Phrases are slow to find, and add too little to lift a Skill whose single words give it less of
# the best fit than this. Those of a body are the slowest, and add the least.
_RIVAL, _CLOSE_RIVAL = 0.55, 0.72
# What is left of the fit of a Skill that does something else to the same thing; and when another
# Skill does what is asked.
_OTHER_ACTION, _OUTDONE = 0.7, 0.2
_ACTION_OF = {
    stem: frozenset(stems(f"{clear} {loose}"))
    for clear, loose in ACTIONS.items()
    for stem in stems(clear)
}
# Examples count for this much, less the share of the Skill's own clues that they merely repeat.
_EXAMPLES, _REPEATED = 0.73, 0.44
# More words match more by chance, so examples leave a Skill this much of its fit. Those in another
# alphabet cannot, and cost a request in plain ASCII nothing.
_CAUTION = 0.945
# An example's own words have at least this fit, however common they are. It falls steeply until
# the request and the example have only this share of their words in common.
_VERBATIM, _NEARLY = 2.0, 0.6
_EXPLAINED = 3
"""Reasons are given for this many Skills, and for any other that may be offered."""


class Reading(NamedTuple):
    """The clues for the likeliest Skills, and what turns the sum of each one's into its fit."""

    clues: dict[int, list[Clue]]
    scales: dict[int, float]

    def fits(self, weights: Mapping[str, float]) -> dict[int, float]:
        return {
            skill: _sum(clues, weights) * self.scales[skill]
            for skill, clues in self.clues.items()
            if clues
        }


def score(query: Query, index: Index, constants: Constants = FITTED) -> dict[int, Match]:
    """The best Skill's score tells how sure the scorer is. The others are in proportion."""
    reading, fits = max(
        ((reading, reading.fits(constants.weights)) for reading in readings(query, index)),
        key=lambda each: max(each[1].values(), default=0.0),
    )
    if not fits:
        return {}
    ranked = sorted(fits, key=lambda skill: (-fits[skill], skill))[:MOST_MATCHES]
    best, second, *_ = *map(fits.__getitem__, ranked), 0.0
    sureness = _sureness(best / constants.enough, second / best)
    matches = {}
    for place, skill in enumerate(ranked):
        share = sureness * fits[skill] / best
        shown = place < _EXPLAINED or share >= CLOSE * CUT_OFF
        reasons = _reasons(reading.clues[skill], constants.weights) if shown else []
        matches[skill] = Match(share, reasons)
    return matches


def readings(query: Query, index: Index) -> list[Reading]:
    """The whole intent, and what was typed alone: a pasted log may be the point, or noise."""
    whole = normalized("NFC", query.text)
    wanted = without_refusals(whole)
    phrases = [each for each in query.phrases if wanted == whole or each.source in wanted.lower()]
    subject = set(topical(stems(asked_about(wanted)))) - {"skill"}
    texts = dict.fromkeys((wanted, typed_part(wanted)))
    return [_reading(read_words(text, phrases, index), index, subject) for text in texts]


def _reading(words: list[Word], index: Index, subject: set[str]) -> Reading:
    request = read_request(words, index)
    shortlist = _shortlist(request, index)
    profiles = {skill: read_profile(index.note(skill)) for skill in shortlist}
    known = set().union(*[profile.fields for profile in profiles.values()])
    if (meant := respelt(words, known, index)) != words:
        request = read_request(meant, index)
        shortlist = _shortlist(request, index)
    like_examples = _against_examples(words, request, index) if index.postings(EXAMPLE) else None
    if like_examples:
        shortlist += _shortlist(like_examples, index)
    profiles = {
        skill: profiles.get(skill) or read_profile(index.note(skill)) for skill in shortlist
    }
    if subject:  # "What is autopilot?" asks about that Skill, and not for it.
        profiles = {skill: each for skill, each in profiles.items() if subject != each.name}

    unit = sqrt(request.size) * index.size**_CHANCE_GROWTH
    reading = Reading(
        {skill: word_clues(request, skill, each) for skill, each in profiles.items()},
        {skill: each / unit for skill, each in _for_action(request.first, profiles).items()},
    )
    fits = reading.fits(FITTED.weights)
    best = max(fits.values(), default=0.0)
    for skill, fit in fits.items():
        if fit >= _RIVAL * best:
            reading.clues[skill] += phrase_clues(request, profiles[skill])
        if fit >= _CLOSE_RIVAL * best:
            reading.clues[skill] += body_clues(request, skill, profiles[skill].body)
    if like_examples:
        own = {word.stem for word in words if word.meaning or not word.source}
        _add_examples(reading, like_examples, request, set(topical([*own])), index)
    return reading


def _shortlist(request: Request, index: Index) -> list[int]:
    """The Skills that share the most words, weighed by their worth."""
    if index.size <= MOST_MATCHES:
        return list(range(index.size))
    totals = [0.0] * index.size
    slight = _SLIGHT * max((t.worth for t in request.terms.values() if t.postings), default=0.0)
    for _, _, worth, postings in request.terms.values():
        if worth >= slight or len(postings) < _MANY:
            for skill, about in postings.items():
                totals[skill] += worth * about
    return nlargest(MOST_MATCHES, compress(range(index.size), totals), key=totals.__getitem__)


def _for_action(verb: str, profiles: Mapping[int, Profile]) -> dict[int, float]:
    """A request to review a runbook is not for the Skill that says only that it writes them."""
    factors = dict.fromkeys(profiles, 1.0)
    if asked := _ACTION_OF.get(verb):
        does = {skill: _ACTION_OF.get("".join(p.opening[:1])) for skill, p in profiles.items()}
        for skill, profile in profiles.items():
            if does[skill] and asked.isdisjoint(profile.fields):
                factors[skill] = _OUTDONE if asked in does.values() else _OTHER_ACTION
    return factors


def _against_examples(words: list[Word], request: Request, index: Index) -> Request:
    """The request as the examples know it. A word is no rarer there than in the Skills."""
    found = read_request(words, examples_of(index))
    for stem in found.terms.keys() & request.terms.keys():
        worth = min(found.terms[stem].worth, request.terms[stem].worth)
        found.terms[stem] = found.terms[stem]._replace(worth=worth)
    return found._replace(size=max(found.size, request.size))


def _add_examples(
    reading: Reading, like: Request, request: Request, typed: set[str], index: Index
) -> None:
    """Add what each Skill's examples say beyond its own words, and raise its bar in return.

    `typed` are the topical stems of the user's own words.
    """
    is_plain = all(map(str.isascii, like.terms))
    for skill in reading.clues.keys() & index.postings(EXAMPLE).keys():
        examples = read_examples(index.note(skill))
        clues = word_clues(like, skill, examples)
        clues += phrase_clues(like, examples) if clues else []
        amount, own = _sum(clues, FITTED.weights), _sum(reading.clues[skill], FITTED.weights)
        beyond = _EXAMPLES * amount * sqrt(request.size / like.size) - _REPEATED * own
        if not is_plain or all(map(str.isascii, examples.fields)):
            reading.scales[skill] *= _CAUTION
        shares = (
            len(typed & {*each}) / len(typed | {*each}) for _, each in examples.clauses if each
        )
        if (overlap := max(shares, default=0.0)) >= _NEARLY:
            beyond = max(beyond, _VERBATIM * overlap**4 / reading.scales[skill])
        if beyond > 0 and amount:
            reading.clues[skill] += [(*each[:3], each[3] * beyond / amount) for each in clues]


def _sum(clues: list[Clue], weights: Mapping[str, float]) -> float:
    return sum([weights[clue[0]] * clue[3] for clue in clues])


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
    return [Reason(term, field, part / whole) for (term, field), part in parts.items()]
