"""Judging Skills as they stand, with no earlier version to compare them with."""

from __future__ import annotations

from collections.abc import Iterator

from agentkit import (
    File,
    Redactor,
    SkillFile,
    Survey,
    find_hazards,
    is_script,
    permission_delta,
    readable,
)
from agentkit.sdk.folder import Folder
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import one_line, plural

from .callers import unusable_preloads
from .contents import Contents, contents_by_skill, hazard_finding, read_file, unread_finding
from .findings import CheckFinding, finding_of, relative
from .host_files import HostFiles


def judge_as_they_stand(survey: Survey, redactor: Redactor) -> Iterator[CheckFinding]:
    """The doctor's problems, the hazards in every file, and what each Skill may do."""
    folder = survey.folder
    yield from (finding_of(problem, folder) for problem in survey.problems())
    skills = contents_by_skill(folder, survey.paths)
    texts = {file.skill.path: file.text for file in survey.files()}
    scanned = set[str]()
    for skill, contents in skills.items():
        for name, path in contents.paths.items():
            if (real := folder.resolve(path)) not in scanned:
                scanned.add(real)
                yield from _hazards(folder, path, redactor, contents, name, texts.get(skill, ""))
    for file in survey.files():
        yield from _abilities(folder, file, skills[file.skill.path])
    host_files = HostFiles(survey, skills)
    for path in sorted(set(map(folder.resolve, host_files.texts)) & folder.files - scanned):
        yield from _hazards(folder, path, redactor, Contents({}, False), path, path)
    yield from unusable_preloads(folder, survey.files(), host_files)
    for path in host_files.hosts:
        place, (grants, _, bad_line) = relative(folder, path), host_files.read(path)
        if bad_line:
            yield CheckFinding.of("unloadable", "error", place, bad_line, "it cannot be parsed")
        elif grants:
            names = ", ".join(dict.fromkeys(setting.name for setting in grants))
            yield CheckFinding.of("may_do", "note", place, 1, f"sets {names}")


def _hazards(
    folder: Folder, path: str, redactor: Redactor, contents: Contents, name: str, skill_text: str
) -> Iterator[CheckFinding]:
    file = read_file(folder, path)
    if unread := unread_finding(file, relative(folder, path)):
        yield from unread
        return
    place = relative(folder, folder.resolve(path))
    for hazard in find_hazards(name, readable(file), redactor):
        matters = contents.matters(hazard, name, skill_text)
        yield hazard_finding(hazard, hazard.kind.severity if matters else "note", place, "holds")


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
