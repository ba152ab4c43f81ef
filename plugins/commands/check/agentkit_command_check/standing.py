"""Judging Skills as they stand, with no earlier version to compare them with."""

from __future__ import annotations

from collections.abc import Iterator

from agentkit import (
    File,
    SkillFile,
    Survey,
    is_script,
    permission_delta,
)
from agentkit.sdk.folder import Folder
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import one_line, plural

from .callers import unusable_preloads
from .contents import Contents, contents_by_skill
from .findings import CheckFinding, finding_of, relative
from .host_files import HostFiles


def find_mistakes(survey: Survey) -> Iterator[CheckFinding]:
    """The doctor's problems, and what each Skill and each host's file may do."""
    folder = survey.folder
    yield from (finding_of(problem, folder) for problem in survey.problems())
    skills = contents_by_skill(folder, survey.paths)
    host_files = HostFiles(survey, skills)
    for file in survey.files():
        yield from _abilities(folder, file, skills[file.skill.path])
    yield from unusable_preloads(folder, survey.files(), host_files)
    for path in host_files.hosts:
        place, (grants, _, bad_line) = relative(folder, path), host_files.read(path)
        if bad_line:
            yield CheckFinding.of("unloadable", "error", place, bad_line, "it cannot be parsed")
        elif grants:
            names = ", ".join(dict.fromkeys(setting.name for setting in grants))
            yield CheckFinding.of("may_do", "note", place, 1, f"sets {names}")


def _abilities(folder: Folder, file: SkillFile, contents: Contents) -> Iterator[CheckFinding]:
    skill, said = file.skill, []
    if skill.tools:
        said.append(f"may use {', '.join(skill.tools)}")
    if file.document.fields.get("hooks"):
        said.append("registers hooks")
    if "!`" in file.text or "```!" in file.text:
        grants = permission_delta(None, {SKILL_FILE: File(file.text.encode())})
        commands = [
            each for grant in grants if grant.field == "shell lines" for each in grant.added
        ]
        if commands:
            said.append(f"runs {one_line(', '.join(commands), 200)} as it loads")
    if scripts := sum(map(is_script, contents.paths)):
        said.append(f"ships {plural(scripts, 'script')}")
    if said:
        message = f"{skill.alias} {'; '.join(said)}"
        yield CheckFinding.of("may_do", "note", relative(folder, skill.path), 1, message)
