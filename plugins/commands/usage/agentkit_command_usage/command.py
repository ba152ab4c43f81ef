"""`ak skills usage`: its options, and the report as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Heading, out, table, wrap
from agentkit.sdk.text import one_line
from agentkit_command_usage import wording
from agentkit_command_usage.model import SkillUsage, Usage
from agentkit_command_usage.report import skill_usage

_COLUMNS = ["SKILL", "YOU", "MODEL", "CORRECTED", "FAILED", "MISSED", "LAST USE", "LISTING"]


def usage(
    project: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this registered project or folder, such as `.`"),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A date, or an age such as 30d or 4w.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page with charts.")
    ] = None,
) -> None:
    """See which Skills earn their place, which need fixing, and whether a change helped.

    Reads the sessions of all your projects and hosts, and prints no one's words.
    """
    start = None if since is None else _start(since)
    with out.progress("Reading sessions") as progress:
        report = skill_usage(project, start, progress)
    if html:
        from agentkit_command_usage.page import write_page  # jinja2 is slow to import

        write_page(report, html)
    out.result("skills.usage", report.model_dump(mode="json"), _lines(report))
    out.warn(*(Notice(**warning) for warning in report.warnings))
    if html:
        out.note(f"Wrote {html}.")


def _start(text: str) -> datetime:
    try:
        if age := re.fullmatch(r"(?i)(\d+) ?([dw])", text.strip()):
            return datetime.now(UTC) - timedelta(int(age[1]) * (7 if age[2] in "wW" else 1))
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        message = "--since takes a date such as 2026-11-30, or an age such as 30d or 4w."
        raise AkError("validation_failed", message, Exit.USAGE) from None


def _lines(report: Usage) -> Iterator[str]:
    if report.actions:
        yield Heading("Worth doing")
        for number, action in enumerate(report.actions, 1):
            yield from wrap(one_line(action.summary), f"{number:>2}. ")
            yield f"    $ {one_line(action.command)}"
        yield ""
    named = list(zip(wording.labels(report.skills), report.skills, strict=True))
    if active := [(label, row) for label, row in named if row.installed and _has_counts(row)]:
        yield from table(_COLUMNS, (_cells(label, row) for label, row in active))
        yield ""
    if changed := [(label, row.change) for label, row in named if row.change]:
        yield Heading("Did it help?")
        for label, change in changed:
            yield from wrap(f"{one_line(label)}: {wording.outcome(change)}", "  ", "    ")
        yield ""
    quiet = [(label, row) for label, row in named if row.installed and not _has_counts(row)]
    groups = {
        "Not used": [label for label, row in quiet if row.unused],
        "Called by other Skills": [label for label, row in quiet if row.called_by],
        "Last used earlier": [label for label, row in quiet if row.last_use and not row.called_by],
        "Used, but not installed now": [
            f"{n} ({row.uses})" for n, row in named if row.uses and not row.installed
        ],
    }
    for title, names in groups.items():
        if names:
            text = f"{title} ({len(names):,}): {one_line(', '.join(names))}"
            yield from wrap(text, "", "  ")
    yield from filter(None, [wording.notes(report), wording.extent(report)])


def _has_counts(row: SkillUsage) -> bool:
    return bool(row.uses or row.troubles or row.misses)


def _cells(label: str, row: SkillUsage) -> list[str]:
    counts = row.by_user, row.by_model + row.by_skill, row.corrections, row.failures, row.misses
    size = f"{row.listing_characters:,}" if row.described else "name" * bool(row.listing_characters)
    return [
        one_line(label, 40),
        *(f"{count:,}" if count else "-" for count in counts),
        f"{row.last_use:%Y-%m-%d}" if row.last_use else "-",
        size or "-",
    ]
