"""The signs that one Skill fits a request."""

from collections.abc import Iterator
from itertools import pairwise

from .profile import SHORTEST_BEGINNING, Profile
from .request import NEAR, Sought
from .words import topical

Clue = tuple[str, str, str, float]
"""Its kind, the request's words, the Skill's field, and how much of it there is."""

WEIGHTS = {
    "word": 1.0,
    "name": 0.65,
    "opening": 0.22,
    "first word": 0.36,
    "beginning": 0.43,
    "clause": 0.66,
    "phrase": 0.32,
    "body phrase": 0.17,
    "near": 0.1,
}
"""What each kind of clue counts for, as `tests/benchmarks/constants.py` fits it."""

# More distinct words than this in a name, description and triggers match by sheer number.
_LONG_HEAD = 100


class Reading:
    """The clues for the likeliest Skills, and what turns the sum of each one's into its fit."""

    def __init__(self, clues: dict[int, list[Clue]], scales: dict[int, float]) -> None:
        self.clues, self.scales = clues, scales

    def fits(self) -> dict[int, float]:
        return {n: weighed(clues) * self.scales[n] for n, clues in self.clues.items() if clues}


def weighed(clues: list[Clue]) -> float:
    return sum([WEIGHTS[clue[0]] * clue[3] for clue in clues])


def word_clues(request: Sought, skill: int, profile: Profile) -> list[Clue]:
    """Each shared topical word, and again where its place in the Skill or the request tells."""
    clues: list[Clue] = []
    name, opening, fields, starts = profile.name, profile.opening, profile.fields, profile.starts
    for stem, (spelling, weight, worth, postings) in request.terms.items():
        field = fields.get(stem)
        if about := postings.get(skill):
            clues.append(("word", spelling, field or "body", worth * about))
            if stem == request.first:
                clues.append(("first word", spelling, field or "body", weight * about))
            if field and stem in name:
                clues.append(("name", spelling, field, weight / len(name)))
            if field and stem in opening:
                clues.append(("opening", spelling, "description", worth))
        if not field and (start := stem[:SHORTEST_BEGINNING]) in starts:
            for other in fields:
                # One begins the other, as "auth" does "authentication".
                if other.startswith(stem) or (stem.startswith(other) and other.startswith(start)):
                    clues.append(("beginning", spelling, fields[other], worth * _damping(profile)))
                    break
    return clues


def phrase_clues(request: Sought, profile: Profile) -> list[Clue]:
    """The words that stand together in both. Alone these are no sign, as grammar makes phrases."""
    clues = _best_clause(request, profile)
    for stems in sorted(request.adjacent.keys() & profile.pairs.keys()):
        pair = request.adjacent[stems]
        clues.append(("phrase", pair.spelling, profile.pairs[stems], pair.worth))
    if (damping := _damping(profile)) < 1:
        clues = [(kind, term, field, amount * damping) for kind, term, field, amount in clues]
    return clues


def _damping(profile: Profile) -> float:
    return _LONG_HEAD / max(_LONG_HEAD, len(profile.fields))


def _best_clause(request: Sought, profile: Profile) -> list[Clue]:
    """The one clause that the request comes nearest to repeating."""
    terms = request.terms
    worths = {stem: term.worth for stem, term in terms.items() if stem in profile.fields}
    most, best = 0.0, None
    for field, stems in profile.clauses if worths else ():
        if not worths.keys().isdisjoint(stems):
            clause = dict.fromkeys(topical(stems))
            shared = [*filter(worths.__contains__, clause)]
            cover = len(shared) / (len(clause) + 1)
            if (amount := cover * sum(map(worths.__getitem__, shared))) > most:
                most, best = amount, (field, shared, cover)
    field, shared, cover = best or ("", [], 0.0)
    return [("clause", terms[stem].spelling, field, worths[stem] * cover) for stem in shared]


def body_clues(request: Sought, skill: int, body: str) -> Iterator[Clue]:
    """Pairs of words that stand side by side in the body, or near each other."""
    absent = {stem for stem, term in request.terms.items() if skill not in term.postings}
    for stems, pair in request.adjacent.items():
        if absent.isdisjoint(stems) and pair.letters in body:
            yield "body phrase", pair.spelling, "body", pair.worth
    for one, others in request.near.items():
        if one not in absent and (pairs := [others[each] for each in others if each not in absent]):
            around = _surroundings(pairs[0].letters[0], body)
            for pair in pairs:
                if pair.letters[1] in around:
                    yield "near", pair.spelling, "body", pair.worth


def _surroundings(word: str, body: str) -> str:
    """The words near each mention of one."""
    between = pairwise(body.split(word))
    return "".join([f"{before[-NEAR:]}{word}{after[:NEAR]}" for before, after in between])
