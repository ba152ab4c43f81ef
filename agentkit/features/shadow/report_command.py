"""`ak eval report`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from agentkit.core.files import write_new
from agentkit.features.shadow.labels import DIGEST_ID, sheet_of
from agentkit.features.shadow.report import Pairing, QuestionReport, Report, build_report
from agentkit.features.shadow.statistics import Contrast
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import Heading, out, table, width, wrap
from agentkit.sdk.text import one_line, plural

_MOST_PAIRS = 10
_NAME_WIDTH = 64


def report(
    results: Annotated[
        str, typer.Argument(help="A batch's or a Shadow's output, or - for standard input.")
    ],
    second: Annotated[
        str | None, typer.Argument(help="Another run of the same requests, to set beside it.")
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="Your own answers by id: CSV or JSON lines.")
    ] = None,
    csv: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write the cases to label first to a new file, or -."),
    ] = None,
    top: Annotated[
        int,
        typer.Option(metavar="N", min=0, help="How many disagreements to list for each question."),
    ] = 5,
) -> None:
    """Summarise how often your rules and a model agreed, and which matched your labels.

    Agreement alone does not show which side is correct. Results that did not complete are
    counted apart.
    """
    if csv == "-" and out.json:
        raise AkError("validation_failed", "With --json, --csv needs a file.", Exit.USAGE)
    found = build_report(results, top, second=second, labels=labels, to_label=csv is not None)
    if csv not in (None, "-"):
        _write_sheet(str(csv), found)
    lines = sheet_of(found.to_label).split("\n")[:-1] if csv == "-" else _lines(found, bool(second))
    out.result("eval.report", found.model_dump(mode="json"), lines)
    out.warn(*found.warnings)


def _write_sheet(path: str, found: Report) -> None:
    try:
        write_new(path, sheet_of(found.to_label).encode(), 0o600)
    except FileExistsError:
        message = f"{path} exists, and may hold your labels."
        raise AkError("report.output_exists", message, Exit.CONFLICT, "Name a new file.") from None
    count = plural(len(found.to_label), "case")
    out.note(f"{path} has {count}. Fill in its `expected` column, and give it as --labels.")


def _lines(found: Report, two_runs: bool) -> Iterator[str]:
    yield f"{plural(found.results, 'result')}, of which {found.completed:,} completed."
    if found.dropped:
        yield f"{plural(found.dropped, 'more observation')} dropped, and in none of the figures."
    for pairing in found.side_by_side:
        yield from ("", *_pairing_lines(pairing))
    for each in found.experiments:
        consumer, version, provider, model = map(_name, each.experiment)
        title = f"{consumer} ({version})" if version else consumer
        title = f"Run {each.run}, {title}" if two_runs else title
        yield ""
        yield Heading(f"{title} with {provider} {model}: {plural(each.completed, 'comparison')}")
        for question in each.questions:
            yield from ("", Heading(f"  {_name(question.question)}"))
            yield from (line and f"    {line}" for line in _question_lines(question))
    if found.incomplete:
        yield ""
        yield Heading("Not completed, and in none of the figures")
        rows = [
            [f"  {_name(each.consumer)}", each.status, each.reason, f"{each.results:,}"]
            for each in found.incomplete
        ]
        yield from table(["  CONSUMER", "STATUS", "REASON", "RESULTS"], rows)
    yield ""
    yield from wrap(found.notice)


def _pairing_lines(pairing: Pairing) -> Iterator[str]:
    first, second, paired = pairing.first, pairing.second, pairing.against_rules.count
    yield Heading(f"{_name(first.consumer)}, {_name(pairing.question)}: two runs side by side")
    yield from wrap(f"Run 1 is {_name(first.model)}, and run 2 is {_name(second.model)}.", "  ")
    yield f"  They gave the same answer to {_share(pairing.same_answer, paired)}."
    for whose, found in [("labels", pairing.against_labels), ("rules", pairing.against_rules)]:
        if found:
            yield from (f"  {line}" for line in _contrast(found, "Run 1", "Run 2", whose))


def _contrast(found: Contrast, baseline: str, challenger: str, whose: str) -> Iterator[str]:
    low, high = (100 * bound for bound in found.interval)
    if low > 0 or high < 0:
        yield f"{challenger if low > 0 else baseline} matched your {whose} more often."
    else:
        yield f"Neither matched your {whose} clearly more often."
    yield f"  {baseline}: {_share(found.baseline, found.count)}"
    yield f"  {challenger}: {_share(found.challenger, found.count)}"
    interval = f"95% interval {low:+.1f} to {high:+.1f}"
    yield f"  Difference: {100 * found.difference:+.1f} points ({interval})"


def _question_lines(question: QuestionReport) -> Iterator[str]:
    if labelled := question.against_labels:
        yield from _contrast(labelled, "The rules", "The model", "labels")
        if left := question.unlabelled_disagreements:
            yield f"  Labels for {plural(left, 'more disagreement')} could change this."
        elif labelled.count < question.compared:
            lead = 100 * (labelled.challenger - labelled.baseline) / question.compared
            yield f"  Over all {question.compared:,} it is {lead:+.1f}, as they agreed on the rest."
        yield ""
    low, high = question.interval
    kappa = "undefined" if question.kappa is None else f"{question.kappa:.2f}"
    yield (
        f"Agreed on {question.agreed:,} of {question.compared:,}: {question.agreement:.1%} "
        f"(95% interval {low:.1%} to {high:.1%}), kappa {kappa}"
    )
    yield from ("", *(_matrix(question) or _pairs(question)))
    if question.by_confidence:
        yield from ("", *_bands(question))
    if question.disagreements:
        yield from ("", "Look first where the model differed most confidently:", *_cases(question))


def _bands(question: QuestionReport) -> Iterator[str]:
    header = ["CONFIDENCE", "COVERS", "AGREED", "LABELLED", "RULES MATCHED", "MODEL MATCHED"]
    rows = []
    for band in question.by_confidence:
        row = [f">= {band.at_least}", f"{band.coverage:.0%}", f"{band.agreed / band.answers:.0%}"]
        found = band.against_labels
        counts = (found.count, found.baseline, found.challenger) if found else (0, 0, 0)
        rows.append([*row, *(f"{count:,}" for count in counts)])
    shown = 6 if question.against_labels else 3
    return table(header[:shown], [row[:shown] for row in rows])


def _cases(question: QuestionReport) -> Iterator[str]:
    """By id where the requests have their own, and with only the columns that say something."""
    cases = question.disagreements
    named = any(case.id and not case.id.startswith(DIGEST_ID) for case in cases)
    columns: dict[str, list[object]] = {
        "ID" if named else "LINE": [case.id if named else case.line for case in cases],
        "QUESTION": [case.question != question.question and case.question for case in cases],
        "RULES": [case.legacy for case in cases],
        "MODEL": [case.model for case in cases],
        "MARGIN": [case.margin is not None and f"{case.margin:.2f}" for case in cases],
        "LABEL": [case.expected for case in cases],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    rows = zip(*shown.values(), strict=True)
    return table(list(shown), ([_name(str(cell or "-")) for cell in row] for row in rows))


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})"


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
