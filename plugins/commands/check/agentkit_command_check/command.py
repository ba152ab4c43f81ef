"""The command, and a report in each format."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Literal
from urllib.parse import quote

import typer

from agentkit import __version__
from agentkit.sdk.errors import Exit, Notice
from agentkit.sdk.output import Heading, out, wrap
from agentkit.sdk.text import one_line, plural

from .check import check_skills
from .findings import ACCEPTED_FILE, Finding, Report

_SHOWN_OF_A_KIND = 10
_LEVELS = {"error": "error", "warning": "warning", "review": "note", "note": "note"}


def check(
    path: Annotated[str, typer.Argument(help="Check the Skills in or below this.")] = ".",
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Judge only the change since this commit.")
    ] = None,
    format: Annotated[
        Literal["text", "json", "sarif", "github"], typer.Option(help="How to print the report.")
    ] = "text",
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every finding, notes included.")
    ] = False,
    runtime: Annotated[
        str | None, typer.Option(metavar="HOST", help="The host whose rules apply.")
    ] = None,
) -> None:
    """Check every Skill and command in a repository, or only what a change does to them.

    Runs nothing from the repository, and ignores your home folder. Exits 1 on an error. With
    --base it exits 1 on a new error or warning, an added secret or instruction-like text, a
    widened permission, or a shipped case that no longer reaches its Skill.
    """
    out.json |= format == "json"
    report = check_skills(path, base=base, strict=strict, runtime=runtime)
    shown = [each for each in report.findings if everything or each.severity != "note"]
    out.warn(*(Notice(w.code, _inert(one_line(w.message))) for w in report.warnings))
    if format == "sarif":
        out.document(_sarif(shown))
    elif out.json:
        out.envelope("skills.check", _document(report))
    elif format == "github":
        out.lines([*map(_annotation, shown), *_summary(report, 0)])
    else:
        out.lines(map(_inert, _text(report, shown, everything)))
    if not report.passed:
        raise SystemExit(Exit.FAILURE)


def _inert(line: str) -> str:
    """A CI runner takes `##[` anywhere in a line for a command of its own."""
    return line.replace("##[", "## [") if "##[" in line else line


def _document(report: Report) -> dict[str, object]:
    return {
        "schema": "agentkit.skill-check/v1",
        "passed": report.passed,
        **{name: getattr(report, name) for name in ("skills", "base", "changed", "cases")},
        "findings": [finding._asdict() for finding in report.findings],
        "warnings": [warning.to_json() for warning in report.warnings],
    }


def _text(report: Report, findings: list[Finding], everything: bool) -> Iterator[str]:
    kinds: dict[str, list[Finding]] = {}
    for each in sorted(findings, key=lambda finding: bool(finding.accepted)):
        label = "accepted" if each.accepted else each.severity
        kinds.setdefault(f"{label}: {each.title}", []).append(each)
    left_out = len(report.findings)
    for heading, kind in kinds.items():
        shown = kind if everything or report.base is not None else kind[:_SHOWN_OF_A_KIND]
        left_out -= len(shown)
        yield Heading(f"{heading} ({f'{len(shown)} of ' * (shown != kind)}{len(kind):,})")
        for remedy, alike in groupby(shown, lambda each: each.accepted or each.remedy):
            for each in alike:
                # It opens with a dot, so that no runner takes a file's name for a command.
                path = os.path.join(".", os.path.relpath(f"{report.top}/{each.path}"))
                tag = f" [{each.id}]" * each.fails
                yield f"  {one_line(path)}:{each.line}: {one_line(each.message, 300)}{tag}"
            if remedy:
                yield f"  Reason: {remedy}" if shown[0].accepted else f"  Fix: {remedy}"
        yield ""
    yield from _summary(report, left_out)


def _summary(report: Report, left_out: int) -> Iterator[str]:
    counts = Counter("accepted" if each.accepted else each.severity for each in report.findings)
    found = [plural(counts[severity], severity) for severity in ("error", "warning")]
    others = {"review": "to review", "accepted": "accepted"}
    found += [f"{counts[key]:,} {words}" for key, words in others.items() if counts[key]]
    subject = plural(report.skills, "Skill")
    if report.base is not None:
        subject = f"{plural(report.changed, 'changed Skill')} of {report.skills:,}"
        subject += f" and {plural(report.cases, 'case')}" * bool(report.cases)
        subject += f" against {report.base[:10]}" * bool(report.base)
    yield f"{'Passed' if report.passed else 'Failed'}. Checked {subject}: {', '.join(found)}."
    if left_out:
        yield f"--all shows {left_out:,} more."
    if failing := next((each for each in report.findings if each.fails), None):
        yield from wrap(f"To accept a finding that is meant, add its id to {ACCEPTED_FILE}:")
        yield from ("  [[accept]]", f'  id = "{failing.id}"', '  reason = "..."')


def _said(finding: Finding) -> str:
    ending = f"Accepted: {finding.accepted}" if finding.accepted else finding.remedy
    return f"{one_line(finding.message, 1000)} {ending}".strip()


def _annotation(finding: Finding) -> str:
    """A workflow command of GitHub Actions, whose syntax no text of the repository can end."""

    def escaped(text: str, special: str = "%") -> str:
        return text.translate({ord(each): f"%{ord(each):02X}" for each in f"{special}\r\n"})

    level = "error" if finding.fails else "warning" if finding.severity == "warning" else "notice"
    place = f"file={escaped(finding.path, '%:,')},line={finding.line}"
    title = escaped(f"{finding.title} [{finding.id}]", "%:,")
    return f"::{level} {place},title={title}::{escaped(_said(finding))}"


def _sarif(findings: list[Finding]) -> dict[str, object]:
    rules = {finding.code: finding.title for finding in findings}
    driver = {
        "name": "ak skills check",
        "version": __version__,
        "rules": [{"id": code, "shortDescription": {"text": text}} for code, text in rules.items()],
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": [*map(_result, findings)]}],
    }


def _result(finding: Finding) -> dict[str, object]:
    file = {"uri": quote(os.fsencode(finding.path)), "uriBaseId": "%SRCROOT%"}
    place = {"artifactLocation": file, "region": {"startLine": finding.line}}
    accepted = [{"kind": "external", "justification": finding.accepted}]
    # SARIF reads brackets as a link, and braces as a placeholder.
    text = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", _said(finding)))
    return {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"akFinding/v1": finding.id},
        "suppressions": accepted if finding.accepted else [],
    }
