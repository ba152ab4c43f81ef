"""`ak skills check`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from agentkit import load_redactor
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import out
from agentkit.sdk.text import one_line, plural

from . import pre_commit
from .check import check_skills
from .findings import ACCEPTED_FILE, CheckReport
from .fixes import Fix, fix_skills
from .github import annotations as github_annotations
from .github import sarif
from .text_report import summary, text_lines

Format = Literal["text", "json", "sarif", "github"]


def check(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]", help="Check the Skills in or below this."),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Judge only the change since this commit.")
    ] = None,
    format: Annotated[Format, typer.Option(help="How to print the report.")] = "text",
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every finding, notes and repeats included.")
    ] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="First correct what has one right answer.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --fix: show the diff, and write nothing.")
    ] = False,
    accept: Annotated[
        bool, typer.Option("--accept-all", help=f"Add today's findings to {ACCEPTED_FILE}.")
    ] = False,
    runtime: Annotated[
        str | None, typer.Option(metavar="HOST", help="The host whose rules apply.")
    ] = None,
) -> None:
    """Check every Skill in a repository or a download, or only what a change does to them.

    Runs nothing from the folder, and ignores your home folder. Exits 1 on an error, such as a
    secret or invisible text. With --base it exits 1 on a new error or warning, a widened
    permission, a broken call, or requests that no longer reach their Skill.
    """
    out.json |= format == "json"
    is_hook, named = pre_commit.is_running(), paths or []
    path = named[0] if named else "."
    if is_hook:
        path, base, is_strict = pre_commit.hook_run(named, base)
        strict |= is_strict
    elif named[1:]:
        raise AkError("validation_failed", "Name one path to check.", Exit.USAGE)
    if dry_run and (accept or not fix):
        raise AkError("validation_failed", "--dry-run goes with --fix alone.", Exit.USAGE)
    fixes = fix_skills(path, dry_run=dry_run, runtime=runtime) if fix else []
    if dry_run:
        _print_diffs(fixes)
        return
    for each in fixes:
        out.note(_inert(f"Corrected ./{one_line(each.path)}"))

    def run() -> CheckReport:
        return check_skills(
            path,
            base=base,
            strict=strict,
            runtime=runtime,
            tracked_only=is_hook,
            in_parallel=True,
        )

    report = run()
    if accept:
        from .accepted import accept_all

        out.note(f"Added {plural(accept_all(report), 'finding')} to {ACCEPTED_FILE}.")
        report = run()
    # Whoever names a folder is vetting it, and wants to know what its Skills may do.
    _print(report, format, everything=everything, abilities=bool(named) and not is_hook)
    if not report.passed:
        raise SystemExit(Exit.FAILURE)


def _print(report: CheckReport, format: Format, *, everything: bool, abilities: bool) -> None:
    out.warn(*(Notice(w.code, _inert(one_line(w.message))) for w in report.warnings))
    open_ones = (each for each in report.findings if not each.accepted)
    shown = [each for each in open_ones if everything or each.severity != "note"]
    if format == "sarif":
        out.document(sarif(report, shown))
    elif out.json:
        out.envelope("skills.check", _document(report))
    elif format == "github":
        out.lines([*github_annotations(report.top, shown), *summary(report)])
    else:
        out.lines(map(_inert, text_lines(report, everything=everything, abilities=abilities)))


def _print_diffs(fixes: Sequence[Fix]) -> None:
    """A line beside a correction may hold a secret, and the output may go to a log."""
    redactor = load_redactor("secret")
    diffs = {fix.path: redactor.redact("\n".join(fix.diff())).text for fix in fixes}
    document = {"fixes": [{"path": path, "diff": diff} for path, diff in diffs.items()]}
    lines = [line for diff in diffs.values() for line in diff.split("\n")]
    lines.append(f"--fix would correct {plural(len(fixes), 'file')}.")
    out.result("skills.check.fixes", document, map(_inert, lines))


def _inert(line: str) -> str:
    """A CI runner takes `##[` anywhere in a line for a command of its own."""
    return line.replace("##[", "## [") if "##[" in line else line


def _document(report: CheckReport) -> dict[str, object]:
    counts = ("skills", "base", "changed", "descriptions", "requests", "cases")
    return {
        "schema": "agentkit.skill-check/v1",
        "passed": report.passed,
        **{name: getattr(report, name) for name in counts},
        "findings": [finding._asdict() for finding in report.findings],
        "warnings": [warning.to_json() for warning in report.warnings],
    }
