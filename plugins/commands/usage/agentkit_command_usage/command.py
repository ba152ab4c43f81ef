"""`ak skills usage`: its options."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import out, wrap
from agentkit.sdk.text import one_line
from agentkit_command_usage import terminal
from agentkit_command_usage.report import dismiss_advice, skill_usage


def usage(
    skill: Annotated[
        str | None, typer.Argument(metavar="[SKILL]", help="Show this Skill in detail.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Count only this registered project or folder."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Count from this date, or an age such as 30d or 4w."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the report as one page.")
    ] = None,
    dismiss: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Put a line of advice away until it has a new cause."),
    ] = None,
) -> None:
    """See which Skills earn their place, which need fixing, and whether a change helped.

    Reads the sessions of all your projects and hosts, and prints no one's words.
    """
    start = None if since is None else _start(since)
    if dismiss:
        if html:
            message = "--dismiss makes no report. Write the page with another command."
            raise AkError("validation_failed", message, Exit.USAGE)
        _dismiss(dismiss)
        return
    with out.progress("Reading sessions") as progress:
        report = skill_usage(project, start, progress, skill=skill)
    if html:
        from agentkit_command_usage.page import write_page  # jinja2 is slow to import

        write_page(report, html)
    lines = terminal.overview(report) if skill is None else terminal.detail(report)
    out.result("skills.usage", report.model_dump(mode="json"), lines)
    out.warn(*(Notice(**warning) for warning in report.warnings))
    if html:
        out.note(f"Wrote {html}.")


def _dismiss(ids: list[str]) -> None:
    with out.progress("Reading sessions") as progress:
        actions = dismiss_advice(*ids, progress=progress)
    data = {"dismissed": [action.model_dump(mode="json") for action in actions]}
    said = (f"Put away until it has a new cause: {one_line(each.summary)}" for each in actions)
    out.result("skills.usage.dismiss", data, (line for each in said for line in wrap(each)))


def _start(text: str) -> datetime:
    try:
        if age := re.fullmatch(r"(?i)(\d+) ?([dw])", text.strip()):
            return datetime.now(UTC) - timedelta(int(age[1]) * (7 if age[2] in "wW" else 1))
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        message = "--since takes a date such as 2026-11-30, or an age such as 30d or 4w."
        raise AkError("validation_failed", message, Exit.USAGE) from None
