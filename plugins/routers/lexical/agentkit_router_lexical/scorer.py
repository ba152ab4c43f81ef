"""Find the Skills that share the request's words, read the best few closely, and judge."""

from collections.abc import Mapping
from itertools import compress
from math import sqrt

from agentkit.sdk.routing import CLOSE, CUT_OFF, MOST_MATCHES, Index, Match, Query, Reason
from agentkit.sdk.terms import normalized

from .clues import WEIGHTS, Clue, Reading, body_clues, phrase_clues, word_clues
from .intent import Word, read_words
from .profile import EXAMPLE, Profile, read_profile
from .request import Sought, read_request
from .spelling import respelt
from .usage import MOST_LEADERS, leaders
from .vocabulary import ACTIONS
from .wording import asked_about, typed_part, without_refusals
from .words import stems, topical

ENOUGH = 0.531
"""The fit from which a Skill is offered. Lower finds more, and offers more in vain."""
# The best of many Skills fits better by chance than the best of few.
_CHANCE_GROWTH = 0.1
# Phrases are slow to find, and add too little to lift a Skill whose single words give it less of
# the best fit than this. Those of a body are the slowest, and add the least.
_RIVAL, _CLOSE_RIVAL = 0.55, 0.72
# What is left of the fit of a Skill that does something else to the same thing; and when another
# Skill does what is asked.
_OTHER_ACTION, _OUTDONE = 0.7, 0.2
_ACTION_OF = {stem: clear for clear in ACTIONS for stem in stems(clear)}
_LEAD_INS = stems("help quickly carefully")
_EXPLAINED = 3
"""Reasons are given for this many Skills, and for any other that may be offered."""


def score(query: Query, index: Index) -> dict[int, Match]:
    """The best Skill's score tells how sure the scorer is. The others are in proportion."""
    reading, fits = max(
        ((reading, reading.fits()) for reading in readings(query, index)),
        key=lambda each: max(each[1].values(), default=0.0),
    )
    if not fits:
        return {}
    ranked = sorted(fits, key=lambda skill: (-fits[skill], skill))[:MOST_MATCHES]
    best, second, *_ = *map(fits.__getitem__, ranked), 0.0
    sureness = _sureness(best / ENOUGH, second / best)
    matches = {}
    for place, skill in enumerate(ranked):
        share = sureness * fits[skill] / best
        shown = place < _EXPLAINED or share >= CLOSE * CUT_OFF
        reasons = _reasons(reading.clues[skill]) if shown else []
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
    if (meant := respelt(words, [each.fields for each in profiles.values()], index)) != words:
        request = read_request(meant, index)
        shortlist = _shortlist(request, index)
    if taught := index.postings(EXAMPLE):
        from .examples import add_examples, against_examples, examples_of  # most have none

        like_examples = against_examples(words, request, index)
        shortlist += _shortlist(like_examples, examples_of(index))
    profiles = {
        skill: profiles.get(skill) or read_profile(index.note(skill)) for skill in shortlist
    }
    if subject:  # "What is autopilot?" asks about that Skill, and not for it.
        profiles = {skill: each for skill, each in profiles.items() if subject != each.name}

    unit = sqrt(request.size) * index.size**_CHANCE_GROWTH
    reading = Reading(
        {skill: word_clues(request, skill, each) for skill, each in profiles.items()},
        {skill: each / unit for skill, each in _for_action(request, profiles).items()},
    )
    fits = reading.fits()
    best = max(fits.values(), default=0.0)
    for skill, fit in fits.items():
        if fit >= _RIVAL * best:
            reading.clues[skill] += phrase_clues(request, profiles[skill])
        if fit >= _CLOSE_RIVAL * best:
            reading.clues[skill] += body_clues(request, skill, profiles[skill].body)
    if taught:
        add_examples(reading, words, request, like_examples, index)
    return reading


def _shortlist(request: Sought, index: Index) -> list[int]:
    """The Skills that share the most words, weighed by their worth."""
    if index.size <= MOST_MATCHES:
        return list(range(index.size))
    totals = [0.0] * index.size
    for stem, term in request.terms.items():
        worth, few = term.worth, len(term.postings) <= MOST_LEADERS
        for skill, about in term.postings.items() if few else leaders(stem, index):
            totals[skill] += worth * about
    sharing = compress(range(index.size), totals)
    return sorted(sharing, key=totals.__getitem__, reverse=True)[:MOST_MATCHES]


def _for_action(request: Sought, profiles: Mapping[int, Profile]) -> dict[int, float]:
    """A request to review a runbook is not for the Skill that says only that it writes them."""
    factors = dict.fromkeys(profiles, 1.0)
    verb = next((stem for stem in request.terms if stem not in _LEAD_INS), "")
    if asked := _ACTION_OF.get(verb):
        does = {skill: _ACTION_OF.get("".join(p.opening[:1])) for skill, p in profiles.items()}
        verbs = set(stems(f"{asked} {ACTIONS[asked]}"))
        for skill, profile in profiles.items():
            if does[skill] and verbs.isdisjoint(profile.fields):
                factors[skill] = _OUTDONE if asked in does.values() else _OTHER_ACTION
    return factors


def _sureness(strength: float, rivalry: float) -> float:
    """A strength of 1 reaches the cut-off. Beyond it, what counts is the lead over the rival."""
    if strength <= 1:
        return CUT_OFF * strength
    lead = (strength - 1) * (1 - 0.8 * rivalry)
    return CUT_OFF + (1 - CUT_OFF) * lead / (lead + 0.35)


def _reasons(clues: list[Clue]) -> list[Reason]:
    parts: dict[tuple[str, str], float] = {}
    for kind, term, field, amount in clues:
        parts[term, field] = parts.get((term, field), 0.0) + WEIGHTS[kind] * amount
    whole = sum(parts.values())
    return [Reason(term, field, part / whole) for (term, field), part in parts.items()]
