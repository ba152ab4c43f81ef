"""`ak eval report`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import typer

from agentkit.features.shadow.report import NOTICE, QuestionReport, Report, build_report
from agentkit.sdk.output import Heading, out, table, width, wrap
from agentkit.sdk.text import one_line, plural

_MOST_PAIRS = 10
_NAME_WIDTH = 64


def report(
    results: Annotated[
        str,
        typer.Argument(help="The output of `ak eval decision --batch`, or - for standard input."),
    ],
    top: Annotated[
        int,
        typer.Option(metavar="N", min=0, help="How many disagreements to list for each question."),
    ] = 5,
) -> None:
    """Summarise how often your rules and a model agreed, for each consumer and question.

    Agreement does not show which side is correct. Results that did not complete are counted
    apart.
    """
    found = build_report(results, top)
    out.result("eval.report", found.model_dump(mode="json"), _lines(found))
    out.warn(*found.warnings)


def _lines(found: Report) -> Iterator[str]:
    yield f"{plural(found.results, 'result')}, of which {found.completed:,} completed."
    for each in found.experiments:
        consumer, version, provider, model = map(_name, each.experiment)
        title = f"{consumer} ({version})" if version else consumer
        yield ""
        yield Heading(f"{title} with {provider} {model}: {plural(each.completed, 'comparison')}")
        for question in each.questions:
            yield ""
            yield from _question_lines(question)
    if found.incomplete:
        yield ""
        yield Heading("Not completed, and in none of the figures")
        rows = [
            [f"  {_name(each.consumer)}", each.status, each.reason, f"{each.results:,}"]
            for each in found.incomplete
        ]
        yield from table(["  CONSUMER", "STATUS", "REASON", "RESULTS"], rows)
    yield ""
    yield from wrap(NOTICE)


def _question_lines(question: QuestionReport) -> Iterator[str]:
    low, high = question.interval
    kappa = "undefined" if question.kappa is None else f"{question.kappa:.2f}"
    yield Heading(f"  {_name(question.question)}")
    yield from wrap(
        f"Agreed on {question.agreed:,} of {question.compared:,}: {question.agreement:.1%} "
        f"(95% interval {low:.1%} to {high:.1%}), kappa {kappa}",
        "    ",
    )
    yield ""
    yield from (f"    {line}" for line in _matrix(question) or _pairs(question))
    if question.disagreements:
        rows = [
            [str(line), *map(_name, names), "-" if margin is None else f"{margin:.2f}"]
            for line, *names, margin in question.disagreements
        ]
        yield ""
        yield "    Look first where the model differed most confidently:"
        header = ["LINE", "QUESTION", "RULES", "MODEL", "MARGIN"]
        yield from (f"    {line}" for line in table(header, rows))


def _matrix(question: QuestionReport) -> list[str]:
    """The confusion table, or nothing if it is too wide."""
    labels = question.labels
    if len(labels) > width() // 4:
        return []
    rows = [
        [_name(legacy), *(f"{question.confusion.get((legacy, model), 0):,}" for model in labels)]
        for legacy in labels
    ]
    lines = list(table(["rules \\ model", *map(_name, labels)], rows))
    return lines if max(map(len, lines)) + 4 <= width() else []


def _pairs(question: QuestionReport) -> Iterator[str]:
    pairs = sorted(question.confusion.items(), key=lambda cell: (-cell[1], cell[0]))
    differing = [[_name(a), _name(b), f"{count:,}"] for (a, b), count in pairs if a != b]
    if differing:
        yield from table(["RULES", "MODEL", "TIMES"], differing[:_MOST_PAIRS])
    yield "The whole table is too wide to show here; --json has it."


def _name(text: str) -> str:
    return one_line(text, _NAME_WIDTH)
