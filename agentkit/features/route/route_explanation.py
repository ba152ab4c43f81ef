"""`ak skills route --explain`, as text."""

from __future__ import annotations

from collections.abc import Iterator

from agentkit.features.route.explanation import Breakdown, Explanation
from agentkit.sdk.output import Heading, table, wrap
from agentkit.sdk.text import one_line

_MOST_TERMS = 8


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
