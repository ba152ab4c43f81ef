"""Checking a repository's Skills: all of them, or what a change does to them."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from agentkit import Redactor, Survey, find_host, load_redactor
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import with_slashes

from .findings import ACCEPTED_FILE, SEVERITIES, CheckFinding, CheckReport
from .repository import working_folder
from .scan import Scan
from .standing import find_mistakes

_MANY_SKILLS = 300
"""From so many, more processes save more than they take to start."""


def check_skills(
    path: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    strict: bool = False,
    runtime: str | None = None,
    tracked_only: bool = False,
    in_parallel: bool = False,
) -> CheckReport:
    """Check the Skills and commands in or below `path`. Nothing is run or written.

    With `base`, report only what the files on disk change since the branch left that commit.
    Errors fail the check; warnings do with `base` or `strict`. With `tracked_only`, files that git
    does not track are left out, and there need be no Skill. `in_parallel` is quicker for many
    Skills, but needs the guard on the program's main module that `multiprocessing` asks for.
    """
    survey = survey_of(path, runtime, tracked_only=tracked_only)
    folder, redactor = survey.folder, load_redactor("secret")
    if base is None:
        found = None
        if in_parallel and len(survey.paths) >= _MANY_SKILLS:
            from .parallel import check_in_parallel  # `multiprocessing` is slow to import

            found = check_in_parallel(survey, redactor)
        if found is None:
            found = [*find_mistakes(survey), *Scan(survey, redactor).findings()]
        report = CheckReport(folder.top, len(survey.paths), tuple(found))
    else:
        from .comparison import judge_change  # only a change needs git's objects and a router

        report = judge_change(survey, base, redactor)
    if not (report.skills or report.findings or tracked_only):
        raise AkError("check.no_skills", f'There is no Skill in or below "{path}".', Exit.NOT_FOUND)
    findings = _redacted(report.findings, redactor)
    if f"{folder.top}/{ACCEPTED_FILE}" in folder.paths:
        from .accepted import with_acceptance  # building its models takes a while

        is_everything = base is None and survey.under == folder.top
        findings = with_acceptance(folder, findings, is_everything=is_everything)
    failing = ("error", "warning") if strict or base is not None else ("error",)
    judged = (f._replace(fails=f.severity in failing and not f.accepted) for f in findings)
    ordered = sorted(judged, key=lambda finding: SEVERITIES.index(finding.severity))
    return report._replace(findings=tuple(ordered))


def _redacted(findings: Sequence[CheckFinding], redactor: Redactor) -> list[CheckFinding]:
    """A finding may quote a command or a prompt, and the report goes to a log.

    One scan of all the messages is much quicker than one of each.
    """
    text = "\n".join(finding.message for finding in findings)
    starts = list(accumulate((len(finding.message) + 1 for finding in findings), initial=0))
    safe = list(findings)
    for index in {bisect_right(starts, found.start) - 1 for found in redactor.find(text)}:
        safe[index] = safe[index]._replace(message=redactor.redact(safe[index].message).text)
    return safe


def survey_of(
    path: str | os.PathLike[str], runtime: str | None = None, *, tracked_only: bool = False
) -> Survey:
    """The Skills in or below a path, as a part of the repository around it."""
    under = with_slashes(os.path.realpath(path))
    if not os.path.exists(under):
        raise AkError("check.no_skills", f"There is no {path}.", Exit.NOT_FOUND)
    host = find_host(runtime) if runtime else find_host()
    return Survey(working_folder(under, tracked_only=tracked_only), host, under)
