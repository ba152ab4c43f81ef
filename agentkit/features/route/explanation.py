"""Why a route came out as it did: `ak skills route --explain`."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from agentkit.core.routing.scoring import RankedSkill, Route
from agentkit.sdk.output import Heading, table, wrap
from agentkit.sdk.routing import CLOSE, CUT_OFF, Phrase
from agentkit.sdk.text import one_line

_MOST_SKILLS = 3
_MOST_DECIDING_TERMS = 3
_MOST_TERMS = 8


class Contribution(NamedTuple):
    term: str
    field: str
    points: float
    """Its part of the Skill's score."""


class Breakdown(NamedTuple):
    alias: str
    score: float
    contributions: tuple[Contribution, ...]


class Explanation(NamedTuple):
    summary: str
    phrases: tuple[Phrase, ...]
    skills: tuple[Breakdown, ...]

    def to_json(self) -> dict[str, object]:
        return {
            "summary": self.summary,
            "cutOff": CUT_OFF,
            "phrases": [phrase._asdict() for phrase in self.phrases],
            "skills": [
                skill._asdict() | {"contributions": [c._asdict() for c in skill.contributions]}
                for skill in self.skills
            ],
        }


def explain_route(route: Route) -> Explanation:
    """Each term's and field's part in the best scores, and what decided between them."""
    shown = route.ranking[: max(_MOST_SKILLS, len(route.candidates))]
    skills = () if route.explicit else tuple(map(_breakdown, shown))
    return Explanation(_summary(route, skills), route.phrases, skills)


def _breakdown(candidate: RankedSkill) -> Breakdown:
    contributions = (
        Contribution(term, field, round(share * candidate.score, 4))
        for term, field, share in candidate.reasons
    )
    return Breakdown(candidate.skill.alias, candidate.score, tuple(contributions))


def _summary(route: Route, skills: tuple[Breakdown, ...]) -> str:
    if route.explicit or route.errors:
        return "Nothing was scored."
    if not skills:
        return "No Skill that may be inferred matches any word of the intent."
    best = skills[0]
    if route.outcome == "NONE":
        return (
            f"Nothing passed the cut-off of {CUT_OFF:.2f}. The best, {best.alias}, scored "
            f"{best.score:.2f}: the words that it matches are too common, or too few."
        )
    if len(skills) == 1:
        return f"{best.alias} is the only Skill that matches."
    second = skills[1]
    reached = f"{second.alias} reached {second.score / best.score:.0%} of {best.alias}'s score"
    if route.outcome == "clarify":
        return f"{reached}, and from {CLOSE:.0%} on you are asked to choose."
    lead = (_by_term(best) - _by_term(second)).most_common(_MOST_DECIDING_TERMS)
    terms = ", ".join(f'"{term}" ({points:.2f})' for term, points in lead)
    return f"{reached}. It lost most on {terms}." if terms else f"{reached}."


def _by_term(skill: Breakdown) -> Counter[str]:
    points: Counter[str] = Counter()
    for each in skill.contributions:
        points.update({each.term: each.points})
    return points


def explanation_lines(explanation: Explanation) -> Iterator[str]:
    if explanation.phrases:
        added = (f"{each.source} = {each.text}".removeprefix(" = ") for each in explanation.phrases)
        yield ""
        yield from wrap(one_line("; ".join(added)), "Added to the intent: ", "  ")
    for skill in explanation.skills:
        yield ""
        yield Heading(f"{skill.alias} scored {skill.score:.2f}")
        yield from (f"  {line}" for line in _points(skill))
    yield ""
    yield from wrap(one_line(explanation.summary))


def _points(skill: Breakdown) -> Iterator[str]:
    """A row for each term and a column for each field."""
    cells: dict[str, dict[str, float]] = {}
    for term, field, points in skill.contributions:
        row = cells.setdefault(one_line(term, 30), {})
        row[field] = row.get(field, 0) + points
    terms = sorted(cells, key=lambda term: -sum(cells[term].values()))
    fields = list(dict.fromkeys(field for term in terms[:_MOST_TERMS] for field in cells[term]))
    rows = [
        [term, *(f"{cells[term][field]:.3f}" if field in cells[term] else "-" for field in fields)]
        for term in terms[:_MOST_TERMS]
    ]
    if rows:
        yield from table(["term", *(one_line(field, 16) for field in fields)], rows)
    if rest := terms[_MOST_TERMS:]:
        yield f"and {sum(sum(cells[term].values()) for term in rest):.3f} from {len(rest)} more"
