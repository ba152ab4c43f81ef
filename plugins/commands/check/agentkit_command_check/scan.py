"""Scanning Skills as they stand for secrets, invisible text and text that steers the agent."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from agentkit import Redactor, Survey, readable
from agentkit.sdk.folder import Folder

from .contents import (
    Contents,
    contents_by_skill,
    hazard_finding,
    hazards_in,
    read_file,
    unread_finding,
)
from .findings import CheckFinding, relative
from .host_files import HostFiles

PARTS = 16
_FILES_AT_ONCE = 500
"""More are hardly quicker, and take more memory."""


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
    for skill, contents in skills.items():
        text = readable(read_file(folder, skill))
        for name, path in contents.paths.items():
            reading = _Reading(path, name, contents, text)
            # One Skill's test file may be another's reference.
            if (real := folder.resolve(path)) not in readings or (
                path in folder.links and contents.is_read(name, reading.skill_text)
            ):
                readings[real] = reading
    for path in sorted(host_files.texts(skills)):
        name = relative(folder, path)
        readings.setdefault(folder.resolve(path), _Reading(path, name, Contents({}, False), name))
    return [reading for real, reading in readings.items() if not folder.lacks(real)]


class Scan:
    """The files of the Skills and of the hosts, in PARTS that processes can share."""

    def __init__(self, survey: Survey, redactor: Redactor) -> None:
        self._folder, self._redactor = survey.folder, redactor
        skills = contents_by_skill(self._folder, survey.paths)
        self._host_files = HostFiles(survey, skills)
        self._readings = _readings(survey, skills, self._host_files)

    def part(self, number: int) -> list[CheckFinding]:
        """The hazards in the text of some of the files."""
        start, end = (len(self._readings) * each // PARTS for each in (number, number + 1))
        return list(_in_texts(self._folder, self._readings[start:end], self._redactor))

    def findings(self, parts: Iterable[list[CheckFinding]] | None = None) -> list[CheckFinding]:
        """All the hazards, given the result of each part if they have been scanned."""
        parts = parts or [list(_in_texts(self._folder, self._readings, self._redactor))]
        found = [each for part in parts for each in part]
        told = {(each.path, each.message) for each in found if each.severity != "note"}
        run = _in_settings(self._folder, self._host_files, self._redactor)
        return found + [each for each in run if (each.path, each.message) not in told]


def _in_settings(
    folder: Folder, host_files: HostFiles, redactor: Redactor
) -> Iterator[CheckFinding]:
    """What a hook or a server runs is no example, whatever stands around it or escapes it."""
    texts = [
        (relative(folder, path), "\n".join(dict.fromkeys(each.value for each in grants)))
        for path in host_files.hosts
        if (grants := host_files.read(path).grants)
    ]
    for (place, _), hazards in zip(texts, hazards_in(texts, redactor), strict=True):
        for hazard in hazards:
            if hazard.is_command and not hazard.is_example:
                yield hazard_finding(hazard, "warning", place, "holds")._replace(line=1)


def _in_texts(
    folder: Folder, readings: Sequence[_Reading], redactor: Redactor
) -> Iterator[CheckFinding]:
    for start in range(0, len(readings), _FILES_AT_ONCE):
        batch, texts = readings[start : start + _FILES_AT_ONCE], []
        for reading in batch:
            file = read_file(folder, reading.path)
            yield from unread_finding(file, relative(folder, reading.path))
            texts.append((reading.name, readable(file)))
        for (path, name, contents, text), hazards in zip(
            batch, hazards_in(texts, redactor), strict=True
        ):
            for hazard in hazards:
                matters = contents.matters(hazard, name, text) and not hazard.may_be_example
                place = relative(folder, folder.resolve(path))
                yield hazard_finding(
                    hazard, hazard.kind.severity if matters else "note", place, "holds"
                )
