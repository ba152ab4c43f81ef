"""Judging Skills as they stand, with no earlier version to compare them with."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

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

_FILES_AT_ONCE = 500
"""More are hardly quicker, and take more memory."""


def judge_as_they_stand(survey: Survey, redactor: Redactor) -> Iterator[CheckFinding]:
    """The doctor's problems, the hazards in every file, and what each Skill may do."""
    folder = survey.folder
    yield from (finding_of(problem, folder) for problem in survey.problems())
    skills = contents_by_skill(folder, survey.paths)
    host_files = HostFiles(survey, skills)
    yield from _hazards(folder, _readings(survey, skills, host_files), redactor)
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


class _Reading(NamedTuple):
    """A file, as a part of its Skill."""

    path: str
    name: str
    contents: Contents
    skill_text: str


def _readings(
    survey: Survey, skills: Mapping[str, Contents], host_files: HostFiles
) -> list[_Reading]:
    """Each file once, though links may lead to it. The agent reads every file of a host."""
    folder, readings = survey.folder, dict[str, _Reading]()
    texts = {file.skill.path: file.text for file in survey.files()}
    for skill, contents in skills.items():
        for name, path in contents.paths.items():
            reading = _Reading(path, name, contents, texts.get(skill, ""))
            # One Skill's test file may be another's reference.
            if (real := folder.resolve(path)) not in readings or (
                path in folder.links and contents.is_read(name, reading.skill_text)
            ):
                readings[real] = reading
    for path in sorted(host_files.texts):
        name = relative(folder, path)
        readings.setdefault(folder.resolve(path), _Reading(path, name, Contents({}, False), name))
    return [reading for real, reading in readings.items() if not folder.lacks(real)]


def _hazards(
    folder: Folder, readings: Sequence[_Reading], redactor: Redactor
) -> Iterator[CheckFinding]:
    for start in range(0, len(readings), _FILES_AT_ONCE):
        batch, texts = readings[start : start + _FILES_AT_ONCE], []
        for reading in batch:
            file = read_file(folder, reading.path)
            yield from unread_finding(file, relative(folder, reading.path))
            texts.append((reading.name, readable(file)))
        for (path, name, contents, text), hazards in zip(
            batch, find_hazards(texts, redactor), strict=True
        ):
            for hazard in hazards:
                matters = contents.matters(hazard, name, text) and not hazard.may_be_example
                place = relative(folder, folder.resolve(path))
                yield hazard_finding(
                    hazard, hazard.kind.severity if matters else "note", place, "holds"
                )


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
