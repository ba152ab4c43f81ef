"""`ak eval report`."""

import os
from typing import Annotated

import typer

from agentkit.features.shadow.figures import Report
from agentkit.features.shadow.report import build_report
from agentkit.features.shadow.report_text import report_lines
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import write_whole
from agentkit.sdk.output import out
from agentkit.sdk.text import plural


def report(
    results: Annotated[
        str, typer.Argument(help="A batch's or a Shadow's output, or - for standard input.")
    ],
    second: Annotated[
        str | None, typer.Argument(help="Another run of the same requests, to set beside it.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Your own answers by id: CSV or JSON lines. Repeatable."),
    ] = None,
    csv: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write the cases to label to a new file, or -."),
    ] = None,
    requests: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The batch's requests, so that --csv shows each case."),
    ] = None,
    agreements: Annotated[
        int,
        typer.Option(metavar="N", min=0, help="Add N agreements to --csv, to learn accuracies."),
    ] = 0,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="Try only this confidence, from 0 to 1, for the model."),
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
    if agreements and csv is None:
        raise AkError("validation_failed", "--agreements needs --csv.", Exit.USAGE)
    found = build_report(
        results,
        top,
        second=second,
        labels=labels,
        to_label=csv is not None,
        agreements=agreements,
        requests=requests,
        threshold=threshold,
    )
    if csv is not None and csv != "-":
        _write_sheet(csv, found)
    lines = found.sheet.split("\n")[:-1] if csv == "-" else report_lines(found, bool(second))
    out.result("eval.report", found.model_dump(mode="json"), lines)
    out.warn(*found.warnings)


def _write_sheet(path: str, found: Report) -> None:
    if os.path.lexists(path):
        message = f"{path} exists, and may hold your labels."
        raise AkError("report.output_exists", message, Exit.CONFLICT, "Name a new file.")
    # Without a byte order mark, Excel reads UTF-8 as another encoding. ASCII needs none.
    write_whole(path, found.sheet.encode("ascii" if found.sheet.isascii() else "utf-8-sig"), 0o600)
    out.note(
        f"{path} has {plural(len(found.to_label), 'case')} in a random order. Fill in its "
        "`expected` column from the top, stop whenever you like, and give it as --labels."
    )
