"""Which files are whose, which of them the agent reads, and the hazards that they hold."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from agentkit import File, Hazard, Redactor, find_hazards
from agentkit.sdk.folder import Folder
from agentkit.sdk.skills import SKILL_FILE

from .findings import CheckFinding, Severity, digest

UNREAD = b"\0unread: "
"""Opens the content that stands in for a file which was not read."""

_TESTS = re.compile(r"(?i)(^|/)_*(tests?|evals?|fixtures)_*/|[._]test\.\w+$|(^|/)test_")
_FOR_PEOPLE = re.compile(r"(?i)(readme|changelog|contributing)[\w.-]*")
_WORTH_RE2 = 20_000
"""From so many characters, it saves more time than it takes to load."""
_STANDARD_FOLDERS = ("references/", "assets/", "scripts/")


@dataclass(frozen=True)
class Contents:
    """The files of one Skill or command."""

    paths: Mapping[str, str]
    """The full path of each, by its name in the Skill."""
    is_project: bool
    """Whether its folder also holds a project, of which the agent reads only a part."""

    def is_read(self, name: str, skill_text: str) -> bool:
        """Whether the agent is likely to read or run a file."""
        if name == SKILL_FILE or name in skill_text:
            return True
        if _TESTS.search(name) or _FOR_PEOPLE.fullmatch(name):
            return False
        return not self.is_project or name.startswith(_STANDARD_FOLDERS)

    def matters(self, hazard: Hazard, name: str, skill_text: str) -> bool:
        """Invisible text does anywhere, a secret outside tests, and steering where it is read."""
        if hazard.is_example:
            return False
        if hazard.kind.name == "INVISIBLE_TEXT":
            return True
        is_steering = hazard.kind.severity == "warning"
        return self.is_read(name, skill_text) or not (is_steering or _TESTS.search(name))

    def matters_when_added(self, hazard: Hazard, name: str, skill_text: str) -> bool:
        """Its author can still say whether a test's secret is real, unless it looks made up."""
        looks_real = not (hazard.is_example or hazard.may_be_example)
        is_secret = hazard.kind.name == "SECRET_ADDED"
        return (is_secret and looks_real) or self.matters(hazard, name, skill_text)


def contents_by_skill(folder: Folder, skill_paths: Iterable[str]) -> dict[str, Contents]:
    """By the path of each SKILL.md or command. A file is the nearest Skill's around it."""
    locations = {path.removesuffix(f"/{SKILL_FILE}"): path for path in skill_paths}
    owned = {location: {SKILL_FILE: path} for location, path in locations.items()}
    for path in folder.paths:
        owner = path
        while owner and owner not in owned:
            owner = owner.rpartition("/")[0]
        if owner and owner != path:
            owned[owner] |= behind(folder, path, path[len(owner) + 1 :])
    projects = {folder.top, *(location.rpartition("/")[0] for location in locations)}
    return {path: Contents(owned[place], place in projects) for place, path in locations.items()}


def behind(folder: Folder, path: str, name: str) -> dict[str, str]:
    """A link to a folder stands for the files in that folder."""
    if path in folder.links and (shared := folder.below(target := folder.resolve(path))):
        return {name + each[len(target) :]: each for each in shared}
    return {name: path}


def read_file(folder: Folder, path: str) -> File:
    """One that may not or cannot be read stands for the reason, so that a change to it shows."""
    if folder.resolve(path) not in folder.files:
        return File(UNREAD + os.fsencode(f"it is a link to {folder.links.get(path, '')}"))
    try:
        content = folder.read(path)
    except OSError:
        return File(UNREAD + b"it is over 32 MiB, or cannot be read")
    # A checkout may have turned the line ends into CRLF.
    return File(content if b"\0" in content else content.replace(b"\r\n", b"\n"))


def unread_finding(file: File, place: str) -> list[CheckFinding]:
    if not file.content.startswith(UNREAD):
        return []
    why = os.fsdecode(file.content.removeprefix(UNREAD))
    return [CheckFinding.of("not_checked", "review", place, 1, why)._replace(mistake="unread")]


def hazards_in(texts: Sequence[tuple[str, str]], redactor: Redactor) -> list[list[Hazard]]:
    """Those of each file, given its name and text."""
    is_long = sum(len(text) for _, text in texts) >= _WORTH_RE2
    return find_hazards(texts, redactor, _with_re2 if is_long else None)


def _with_re2(pattern: bytes) -> re.Pattern[bytes]:
    import re2

    options = re2.Options()
    options.never_capture = True
    options.max_mem = 64 << 20  # with less, it keeps discarding the states that it has built
    compiled: re.Pattern[bytes] = re2.compile(pattern, options)
    return compiled


def hazard_finding(hazard: Hazard, severity: Severity, place: str, verb: str) -> CheckFinding:
    """Its id is the same with a base and without, so that it is accepted once."""
    code, message = hazard.kind.name.lower(), f"{verb} {hazard.what}."
    remedy = hazard.remedy if severity in ("error", "warning") else ""
    finding = CheckFinding(code, severity, hazard.kind.title, place, hazard.line, message, remedy)
    # Each secret must be revoked by itself.
    mistake = digest(hazard.passage if code == "secret_added" else hazard.what)
    return finding.about(hazard.passage)._replace(mistake=mistake)
