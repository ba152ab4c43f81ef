"""Find the Skills that share the request's words, then read the best few more closely."""

from __future__ import annotations

from heapq import nlargest
from itertools import pairwise
from math import sqrt

from agentkit.sdk.routing import MOST_MATCHES, Index, Match, Query, Reason

from .profile import Profile, pair_code
from .request import Request, read_request


def score(query: Query, index: Index) -> dict[int, Match]:
    """The best matches, the first one's score telling how sure the scorer is."""
    request = read_request(query, index)
    codes = {pair_code(*pair): pair for pair in request.pairs}
    clues = {
        skill: _clues(request, codes, skill, Profile.from_note(index.note(skill)))
        for skill in _shortlist(request)
    }
    fits = {skill: sum(clue.share for clue in found) for skill, found in clues.items()}
    if not fits:
        return {}
    ranked = sorted(fits.values(), reverse=True)
    lead = ranked[0] - 0.6 * sum(ranked[1:4]) / 3
    best = lead / (lead + 0.5)
    return {
        skill: Match(
            best * fit / ranked[0],
            sorted((c._replace(share=c.share / fit) for c in clues[skill]), key=lambda c: -c.share),
        )
        for skill, fit in fits.items()
    }


def _shortlist(request: Request) -> list[int]:
    totals: dict[int, float] = {}
    for _, worth, postings in request.terms.values():
        for skill, weight in postings.items():
            totals[skill] = totals.get(skill, 0.0) + worth * weight
    return nlargest(MOST_MATCHES, sorted(totals), key=totals.__getitem__)


def _clues(
    request: Request, codes: dict[int, tuple[str, str]], skill: int, profile: Profile
) -> list[Reason]:
    scale = 1 / sqrt(1 + sum(term.worth for term in request.terms.values() if term.postings))
    fields = {
        stem: field
        for field, clauses in (
            ("triggers", profile.triggers),
            ("description", profile.description),
            ("name", [profile.name]),
        )
        for clause in clauses
        for stem in clause
    }
    clues = []
    for place, (stem, term) in enumerate(request.terms.items()):
        if weight := term.postings.get(skill):
            amount = term.worth * weight * scale + (0.2 * weight if place == 0 else 0)
            if stem in profile.name:
                amount += 0.25 / len(profile.name)
            clues.append(Reason(term.word, fields.get(stem, "body"), amount))
    for field, clauses in ("description", profile.description), ("triggers", profile.triggers):
        for pair in sorted({p for c in clauses for p in pairwise(c)} & request.pairs.keys()):
            words, weight = request.pairs[pair]
            clues.append(Reason(words, field, 0.2 * weight * scale))
    for code in sorted(profile.body_pairs_among(set(codes))):
        words, weight = request.pairs[codes[code]]
        clues.append(Reason(words, "body", 0.1 * weight * scale))
    return clues
