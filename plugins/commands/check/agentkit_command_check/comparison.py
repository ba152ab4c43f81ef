"""Judging a change: only what it brings is reported."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from agentkit import Problem, Redactor, SkillFile, Survey, compare_triggers
from agentkit.sdk.skills import SKILL_FILE

from .callers import broken_callers, missed_files
from .cases import compare_cases
from .change import Change
from .contents import read_file
from .edits import FileEdits, host_file_findings, skill_findings
from .findings import ACCEPTED_FILE, CheckFinding, CheckReport, finding_of, relative
from .host_files import HostFiles
from .repository import base_commit

_MOST_SOUGHT = 20
"""With more deleted files than this, it is quicker to check every Skill than to seek each name."""


def judge_change(after: Survey, base: str, redactor: Redactor) -> CheckReport:
    """The report on what the files on disk change since the branch left `base`."""
    folder = after.folder
    with base_commit(folder, base) as commit:
        change = Change(commit, after)
        problems = list(_new_problems(change))
        findings, changed = list(problems), len(change.removed)
        for was, now in change.pairs:
            old_paths = change.old_contents[was.skill.path].paths if was else {}
            contents = change.new_contents[now.skill.path]
            edit = FileEdits(change, old_paths, contents.paths)
            if edit.old or edit.new:
                changed += 1
                findings += skill_findings(edit, was, now, contents, redactor, problems)
        old_host_files = HostFiles(change.before, change.old_contents)
        host_files = HostFiles(after, change.new_contents)
        findings += host_file_findings(change, old_host_files, host_files, redactor)
        findings += _for_the_reviewer(change)
        findings += broken_callers(change, host_files)
        told = {each.path for each in findings if each.code == "reference_missing"}
        findings += (each for each in missed_files(change, host_files) if each.path not in told)
        report = CheckReport(folder.top, len(after.paths), (*findings,), commit.name, changed)
        return _with_triggering(report, change)


def _with_triggering(report: CheckReport, change: Change) -> CheckReport:
    """A host's model chooses by names and descriptions, so only a change to those is judged."""

    def listed(file: SkillFile | None) -> object:
        if file is None or not file.skill.is_inferable(True):
            return None
        return file.document.words(file.skill.alias)._replace(body="")

    pairs = [*change.pairs, *((file, None) for file in change.removed)]
    if not (descriptions := sum(listed(was) != listed(now) for was, now in pairs)):
        return report
    problems, requests = compare_triggers(change.pairs, change.untouched)
    # Each names its own requests, so none repeats another.
    found = [finding_of(problem, change.folder)._replace(mistake="") for problem in problems]
    lost, cases, warnings = compare_cases(change)
    return report._replace(
        findings=(*report.findings, *found, *lost),
        descriptions=descriptions,
        requests=requests,
        cases=cases,
        warnings=warnings,
    )


def _new_problems(change: Change) -> Iterator[CheckFinding]:
    """The doctor's that the base did not have, even in a Skill that has moved or is renamed."""

    def key(problem: Problem, names: Mapping[str, str]) -> tuple[object, ...]:
        skills = frozenset(names.get(name, name) for name in problem.skills)
        return problem.code, skills or problem.paths, problem.quote

    concerned = change.touched | _naming_deleted_files(change) | _of_the_same_name(change)
    old = change.before.problems(concerned & change.old_contents.keys())
    known = Counter(key(problem, change.renamed) for problem in old)
    for problem in change.after.problems(concerned & change.new_contents.keys()):
        if known[key(problem, {})]:
            known[key(problem, {})] -= 1
        else:
            # Of the files of a problem between Skills, one that was touched is pointed at.
            path = next((each for each in problem.paths if each in change.touched), "")
            # Two Skills that the change has not touched were as alike before.
            if path or problem.code not in ("competing", "overlapping"):
                finding = finding_of(problem, change.folder, path)
                # Its author can still correct it, or say that it is meant.
                is_mild = problem.kind.name.startswith("MILD_")
                yield finding._replace(severity="warning") if is_mild else finding


def _naming_deleted_files(change: Change) -> set[str]:
    """The Skills whose Markdown may refer to a file that is gone."""
    folder = change.folder
    gone = (path for path in change.commit.changed if path not in folder.files)
    names = {posixpath.basename(path.removesuffix(f"/{SKILL_FILE}")) for path in gone}
    if not names or len(names) > _MOST_SOUGHT:
        return set(change.new_contents if names else ())
    found = set()
    for skill, contents in change.new_contents.items():
        for path in (each for each in contents.paths.values() if each.endswith(".md")):
            with suppress(OSError):
                text = folder.read(path).decode(errors="replace")
                if any(name in text for name in names):
                    found.add(skill)
    return found


def _of_the_same_name(change: Change) -> set[str]:
    """The Skills that have a name which a touched one takes."""
    claimed = {(file.skill.path, file.skill.name) for file in change.old}
    named = (skill for skill, _, _ in change.new if (skill.path, skill.name) not in claimed)
    if not (names := {skill.name or skill.alias for skill in named}):
        return set()
    return {skill.path for skill, _, _ in change.untouched if (skill.name or skill.alias) in names}


def _for_the_reviewer(change: Change) -> Iterator[CheckFinding]:
    folder = change.folder
    for skill, _, _ in change.removed:
        place, message = relative(folder, skill.path), f"{skill.alias} is removed"
        yield CheckFinding.of("skill_removed", "review", place, 1, message).about()
    for path in sorted(filter(change.after.is_own, change.commit.submodules)):
        message = "this submodule has changed, and what it holds is not read"
        yield CheckFinding.of("not_checked", "review", relative(folder, path), 1, message)
    path = f"{folder.top}/{ACCEPTED_FILE}"
    if not folder.lacks(path) and read_file(change.commit, path) != read_file(folder, path):
        message = "the findings that the team accepts have changed"
        yield CheckFinding.of("accepted_changed", "review", ACCEPTED_FILE, 1, message).about()
