"""Checking a repository's Skills: all of them, or what a change does to them."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from agentkit import diagnose_folder, find_host
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.folder import Folder

from .findings import ACCEPTED_FILE, SEVERITIES, Finding, Report, Severity, line_of
from .repository import base_commit, working_folder

if TYPE_CHECKING:
    from agentkit import Problem


def check_skills(
    path: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    strict: bool = False,
    runtime: str | None = None,
) -> Report:
    """Check the Skills and commands in or below `path`. Nothing is run or written.

    With `base`, report only what the files on disk change since the branch left that commit.
    Errors fail the check; warnings do with `base` or `strict`.
    """
    under = os.path.realpath(path)
    if not os.path.exists(under):
        raise AkError("check.no_skills", f"There is no {path}.", Exit.NOT_FOUND)
    host = find_host(runtime) if runtime else find_host()
    folder = working_folder(under)
    files, problems = diagnose_folder(folder, host, under)
    report = Report(folder.top, len(files), ())
    texts = {file.skill.path: file.text for file in files}
    if base is None:
        findings = [_finding(folder, texts, problem) for problem in problems]
    else:
        from .change import Change  # the review's imports take longer than most checks

        with base_commit(folder.top, base) as commit:
            old_files, old_problems = diagnose_folder(commit, host, under)
            change = Change(commit, old_files, folder, files)
            new = _new(problems, old_problems, change.new_names)
            report = change.judge(
                report, [_finding(folder, texts, each, change.edited) for each in new], under
            )
            findings = list(report.findings)
    if not (files or problems or report.changed):
        raise AkError("check.no_skills", f"There is no Skill in or below {path}.", Exit.NOT_FOUND)
    if f"{folder.top}/{ACCEPTED_FILE}" in folder.paths:
        from .accepted import with_acceptance  # pydantic is slow to import

        findings = with_acceptance(folder, findings)
    failing = SEVERITIES[: 2 if strict or base is not None else 1]
    judged = (f._replace(fails=f.severity in failing and not f.accepted) for f in findings)
    ordered = sorted(judged, key=lambda finding: SEVERITIES.index(finding.severity))
    return report._replace(findings=tuple(ordered))


def _new(
    problems: Sequence[Problem], old: Sequence[Problem], new_names: Mapping[str, str]
) -> Iterator[Problem]:
    """Those that the base did not have, though their Skill may have moved or been renamed."""

    def key(problem: Problem, names: Mapping[str, str]) -> tuple[object, ...]:
        skills = frozenset(names.get(name, name) for name in problem.skills)
        return problem.code, skills or problem.paths, problem.quote

    known = Counter(key(problem, new_names) for problem in old)
    for problem in problems:
        known[key(problem, {})] -= 1
        if known[key(problem, {})] < 0:
            yield problem


def _finding(
    folder: Folder, texts: Mapping[str, str], problem: Problem, edited: Container[str] = ()
) -> Finding:
    """Of the files of a problem between Skills, the one that was edited is pointed at."""
    path = next((each for each in problem.paths if each in edited), problem.paths[0])
    line, message = 1, problem.message
    if stated := re.search(r"(?:YAML|JSON) \(line (\d+)\)", message):
        line = int(stated[1])
    elif problem.quote:
        with suppress(OSError):
            text = texts.get(path) or folder.read(path).decode(errors="replace")
            line = line_of(text, problem.quote)
    if not problem.skills:  # the message then opens with the path
        message = message.partition(f"{os.path.basename(path)}: ")[2] or message
    place = path[len(folder.top) + 1 :]
    severity: Severity = "review" if problem.code == "not_checked" else problem.severity
    kind = problem.code, severity, problem.kind.title
    return Finding(*kind, place, line, message, problem.remedy).about(problem.skills, problem.quote)
