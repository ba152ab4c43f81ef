"""The signs that one Skill fits a request."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from .profile import Profile, letter
from .request import NEAR, Request
from .words import topical

Clue = tuple[str, str, str, float]
"""Its kind, the request's words, the Skill's field, and how much of it there is."""

_OPENING_WORDS = 10
_SHORTEST_BEGINNING = 4
# More distinct words than this in a name, description and triggers match by sheer number.
_LONG_HEAD = 100


def find_clues(request: Request, skill: int, profile: Profile) -> list[Clue]:
    """None unless a topical word matches: shared grammar alone is no sign."""
    words = list(_words(request, skill, profile))
    head = list(_beginnings(request, profile.fields))
    if not words and not head:
        return []
    head += [*_best_clause(request, profile), *_head_phrases(request, profile)]
    damping = _LONG_HEAD / max(_LONG_HEAD, len(profile.fields))
    return [
        *words,
        *((kind, term, field, amount * damping) for kind, term, field, amount in head),
        *_in_body(request, skill, profile.body),
    ]


def _words(request: Request, skill: int, profile: Profile) -> Iterator[Clue]:
    """Each shared word, and again where its place in the Skill or the request tells."""
    name = set(topical(profile.head[0][1]))
    described = [stem for field, stems in profile.head if field == "description" for stem in stems]
    opening = topical(described)[:_OPENING_WORDS]
    for place, (stem, term) in enumerate(request.terms.items()):
        if about := term.postings.get(skill):
            field = profile.fields.get(stem, "body")
            yield "word", term.spelling, field, term.worth * about
            if stem in name:
                yield "name", term.spelling, field, term.weight / len(name)
            if stem in opening:
                yield "opening", term.spelling, "description", term.worth
            if place == 0:
                yield "first word", term.spelling, field, term.weight * about


def _beginnings(request: Request, fields: dict[str, str]) -> Iterator[Clue]:
    """A word that begins another, as "auth" does "authentication"."""
    by_start: dict[str, list[str]] = {}
    for stem in fields:
        by_start.setdefault(stem[:_SHORTEST_BEGINNING], []).append(stem)
    for stem, term in request.terms.items():
        if stem not in fields:
            for other in by_start.get(stem[:_SHORTEST_BEGINNING], ()):
                if other.startswith(stem) or stem.startswith(other):
                    yield "beginning", term.spelling, fields[other], term.worth
                    break


def _best_clause(request: Request, profile: Profile) -> list[Clue]:
    """The one clause that the request comes nearest to repeating."""
    best: list[Clue] = []
    most = 0.0
    for field, stems in profile.head:
        if not request.terms.keys().isdisjoint(stems):
            clause = dict.fromkeys(topical(stems))
            shared = [request.terms[stem] for stem in clause if stem in request.terms]
            cover = len(shared) / (len(clause) + 1)
            if (amount := cover * sum(term.worth for term in shared)) > most:
                best = [("clause", term.spelling, field, term.worth * cover) for term in shared]
                most = amount
    return best


def _head_phrases(request: Request, profile: Profile) -> Iterator[Clue]:
    fields = {
        stems: field
        for field, clause in reversed(profile.head)
        for stems in pairwise(clause)
        if stems in request.adjacent
    }
    for stems, field in fields.items():
        pair = request.adjacent[stems]
        yield "phrase", pair.spelling, field, pair.worth


def _in_body(request: Request, skill: int, body: str) -> Iterator[Clue]:
    """Pairs of words that stand side by side in the body, or near each other."""
    present = {stem: letter(stem) for stem, term in request.terms.items() if skill in term.postings}
    absent = request.terms.keys() - present.keys()
    for (one, other), pair in request.adjacent.items():
        if one not in absent and other not in absent and letter(one) + letter(other) in body:
            yield "body phrase", pair.spelling, "body", pair.worth
    for one, word in present.items():
        if others := [other for other in request.near[one] if other in present]:
            around = _surroundings(word, body)
            for other in others:
                if present[other] in around:
                    pair = request.near[one][other]
                    yield "near", pair.spelling, "body", pair.worth


def _surroundings(word: str, body: str) -> str:
    """The words near each mention of one."""
    return "".join([a[-NEAR:] + b[:NEAR] for a, b in pairwise(body.split(word))])
