"""A report for a person to read, in which a repeated mistake stands once."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from agentkit.sdk.output import Heading, wrap
from agentkit.sdk.text import one_line, plural

from .findings import ACCEPTED_FILE, CheckFinding, CheckReport

_SHOWN_OF_A_KIND = 10
_HAZARDS = ("secret_added", "invisible_text", "instruction_text")
_FOR_VETTING = ("may_do", *_HAZARDS)
"""The notes that tell whoever vets a download what it may do."""

Repeats = Sequence[CheckFinding]
"""The findings of one mistake. The first stands for all."""


def by_mistake(findings: Iterable[CheckFinding]) -> list[Repeats]:
    """Each goes with those of the same mistake or, if they are more, of its kind in its file."""
    findings = list(findings)
    sizes = Counter((each.severity, each.mistake) for each in findings)
    in_file = Counter((each.severity, each.code, each.path) for each in findings)
    groups: dict[tuple[object, ...], list[CheckFinding]] = {}
    for number, each in enumerate(findings):
        key: tuple[object, ...] = (number,)
        alike = sizes[each.severity, each.mistake]
        beside = in_file[each.severity, each.code, each.path]
        if each.mistake and alike >= max(2, beside):
            key = each.severity, each.mistake
        elif each.mistake and beside >= 2:
            key = each.severity, each.code, each.path
        groups.setdefault(key, []).append(each)
    return list(groups.values())


def said_once(repeats: Repeats) -> str:
    """The first one's message, and how many more there are."""
    message = one_line(repeats[0].message, 400)
    if len(repeats) == 1:
        return message
    files = len({each.path for each in repeats})
    where = "this file" if files == 1 else f"{files:,} files"
    return f"{message} ({len(repeats):,} like it, in {where})"


def text_lines(report: CheckReport, *, everything: bool, abilities: bool) -> Iterator[str]:
    """`everything` lists each finding by itself. `abilities` adds what each Skill may do."""

    def is_shown(finding: CheckFinding) -> bool:
        # A change or a download can accept its own findings, and so must not hide these.
        if finding.accepted:
            return report.base is not None or finding.code in _HAZARDS
        return finding.severity != "note" or (abilities and finding.code in _FOR_VETTING)

    kinds: dict[str, list[CheckFinding]] = {}
    for each in sorted(report.findings, key=lambda finding: bool(finding.accepted)):
        if everything or is_shown(each):
            label = "accepted" if each.accepted else each.severity
            kinds.setdefault(f"{label}: {each.title}", []).append(each)
    left_out = len(report.findings)
    for heading, findings in kinds.items():
        mistakes = [[each] for each in findings] if everything else by_mistake(findings)
        is_whole = everything or report.base is not None or findings[0].code == "may_do"
        shown = mistakes if is_whole else mistakes[:_SHOWN_OF_A_KIND]
        left_out -= len(shown)
        part = f"{len(shown)} of " if len(shown) < len(mistakes) else ""
        yield Heading(f"{heading} ({part}{len(mistakes):,})")
        yield from _entries(report.top, shown)
        yield ""
    yield from summary(report, left_out)


def _entries(top: str, mistakes: Iterable[Repeats]) -> Iterator[str]:
    for ending, alike in groupby(mistakes, lambda repeats: _ending(repeats[0])):
        for repeats in alike:
            first = repeats[0]
            path = _from_here(f"{top}/{first.path}")
            tag = f" [{first.id}]" if first.fails else ""
            yield f"  {one_line(path)}:{first.line}: {said_once(repeats)}{tag}"
        if ending:
            yield f"  {ending}"


def _from_here(path: str) -> str:
    """It opens with a dot or a drive, so that no runner takes a file's name for a command."""
    try:
        return os.path.join(".", os.path.relpath(path))
    except ValueError:  # it is on another drive
        return path


def _ending(finding: CheckFinding) -> str:
    if finding.accepted:
        return f"Reason: {finding.accepted}"
    return f"Fix: {finding.remedy}" if finding.remedy else ""


def summary(report: CheckReport, left_out: int = 0) -> Iterator[str]:
    open_ones = [each for each in report.findings if not each.accepted]
    counts = Counter(repeats[0].severity for repeats in by_mistake(open_ones))
    found = [plural(counts["error"], "error"), plural(counts["warning"], "warning")]
    if counts["review"]:
        found.append(f"{counts['review']:,} to review")
    if accepted := len(report.findings) - len(open_ones):
        found.append(f"{accepted:,} accepted")
    subject = plural(report.skills, "Skill")
    if report.base is not None:
        subject = f"{plural(report.changed, 'changed Skill')} of {report.skills:,}"
    if report.base:
        subject += f" against {report.base[:10]}"
    yield f"{'Passed' if report.passed else 'Failed'}. Checked {subject}: {', '.join(found)}."
    yield from wrap(f"Triggering: {_how_far_triggering_was_checked(report)}.")
    if left_out:
        yield f"--all shows {left_out:,} more."
    if fixable := sum(each.fixable for each in open_ones):
        yield f"--fix corrects {plural(fixable, 'finding')}."
    if failing := next((each for each in report.findings if each.fails), None):
        yield from wrap(f"To accept a finding that is meant, add its id to {ACCEPTED_FILE}:")
        yield from ("  [[accept]]", f'  id = "{failing.id}"', '  reason = "..."')


def _how_far_triggering_was_checked(report: CheckReport) -> str:
    if report.base is None:
        return "only checked for copied descriptions. --base checks what a change does to it"
    if not report.descriptions:
        return "no name or description has changed"
    cases = plural(report.cases, "shipped case") if report.cases else "no shipped case"
    requests = plural(report.requests, "request")
    changed = plural(report.descriptions, "changed description")
    return f"checked {changed} by word matching, with {requests} from descriptions and {cases}"
