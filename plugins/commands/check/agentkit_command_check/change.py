"""What a change does to a repository's Skills: which ones it touches, and which of their files."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from agentkit import File, load_redactor
from agentkit.sdk.errors import AkError
from agentkit.sdk.folder import Folder
from agentkit.sdk.skills import SKILL_FILE

from .findings import ACCEPTED_FILE, Finding, Report
from .repository import Commit
from .safety import UNREAD, Edit
from .setup_files import SetupEdit, setup_paths
from .triggers import compare_cases

if TYPE_CHECKING:
    from agentkit import SkillFile

_Owned = Mapping[str, dict[str, str]]
"""For each Skill's location, the full path of each of its files by its name in the Skill."""


class Change:
    """The Skills of a commit and those on disk, each paired with what became of it."""

    def __init__(
        self, commit: Commit, old: Sequence[SkillFile], folder: Folder, new: Sequence[SkillFile]
    ) -> None:
        self.commit, self.old, self.folder, self.new = commit, old, folder, new
        self.earlier = _earlier_versions(old, new)
        """By the path of each Skill that the commit had too."""
        pairs = [(self.earlier.get(file.skill.path), file) for file in new]
        self.new_names = {was.skill.alias: now.skill.alias for was, now in pairs if was}
        self.edited = {now.skill.path for was, now in pairs if not was or was.text != now.text}

    def judge(self, report: Report, problems: Sequence[Finding], under: str) -> Report:
        """The report on the change in or below a path, given the doctor's new findings."""
        redactor = load_redactor("secret")
        owned = _own_paths(self.commit, self.old), _own_paths(self.folder, self.new)
        edits, findings = list(self._edits(*owned)), list(problems)
        for edit in (*edits, self._setup_edit(*owned, under)):
            findings += edit.findings(redactor, problems)
        kept = {file.skill.path for file in self.earlier.values()}
        removed = [file for file in self.old if file.skill.path not in kept]
        for skill, _, _ in removed:
            path, message = skill.path[len(report.top) + 1 :], f"{skill.alias} is removed."
            findings.append(
                Finding("skill_removed", "review", "Removed Skills", path, 1, message).about()
            )
        if self._accepts_more():
            message = "the findings that the team accepts have changed."
            title = "Accepted findings"
            findings.append(
                Finding("accepted_changed", "review", title, ACCEPTED_FILE, 1, message).about()
            )
        lost, cases, warnings = compare_cases(self, removed)
        # A finding may quote a command or a prompt, and the report goes to a log.
        safe = [f._replace(message=redactor.redact(f.message).text) for f in (*findings, *lost)]
        changed = len(edits) + len(removed)
        return Report(
            report.top, report.skills, tuple(safe), self.commit.name, changed, cases, warnings
        )

    def _accepts_more(self) -> bool:
        path = f"{self.folder.top}/{ACCEPTED_FILE}"
        if path not in self.folder.paths:
            return False
        return self._old_file(self.commit.resolve(path), now := _new_file(self.folder, path)) != now

    def _edits(self, old_paths: _Owned, new_paths: _Owned) -> Iterator[Edit]:
        locations = {os.path.dirname(file.skill.location) for file in self.new}
        for now in self.new:
            was, skill = self.earlier.get(now.skill.path), now.skill
            old = old_paths[was.skill.location] if was else {}
            before, after, places = self._read(old, new_paths[skill.location])
            if before != after:
                whole = skill.location == self.folder.top or skill.location in locations
                yield Edit(was and was.skill, before, after, places, whole)

    def _setup_edit(self, old_paths: _Owned, new_paths: _Owned, under: str) -> Edit:
        def named(folder: Folder, files: Sequence[SkillFile], owned: _Owned) -> dict[str, str]:
            paths = setup_paths(folder, files).difference(*(e.values() for e in owned.values()))
            inside = (path for path in sorted(paths) if path.startswith(f"{under}/"))
            return {path[len(folder.top) + 1 :]: path for path in inside}

        old, new = named(self.commit, self.old, old_paths), named(self.folder, self.new, new_paths)
        return SetupEdit(None, *self._read(old, new), whole_project=False)

    def _read(
        self, old: dict[str, str], new: dict[str, str]
    ) -> tuple[dict[str, File], dict[str, File], dict[str, str]]:
        """Given full paths by name: the files before, those after, and their relative paths."""
        after = {name: _new_file(self.folder, path) for name, path in new.items()}
        before = {name: self._old_file(path, after.get(name)) for name, path in old.items()}
        return (
            before,
            after,
            {n: path[len(self.folder.top) + 1 :] for n, path in (old | new).items()},
        )

    def _old_file(self, path: str, now: File | None) -> File:
        real = self.commit.resolve(path)
        if real in self.commit.files and now and self.commit.holds(real, now.content):
            return File(now.content, "100755" if self.commit.is_executable(real) else "100644")
        try:
            old = _file(self.commit, path, self.commit.is_executable)
        except AkError:  # a partial clone lacks it, so all that the file now holds counts as new
            return File(b"")
        # Git LFS stores a pointer, with the digest of the file that it puts on disk.
        is_pointer = old.content.startswith(b"version https://git-lfs")
        return now if is_pointer and now and now.sha256.encode() in old.content else old


def _file(folder: Folder, path: str, is_executable: Callable[[str], bool]) -> File:
    """One that may not or cannot be read stands for the reason, so that a change to it shows."""
    if (real := folder.resolve(path)) not in folder.files:
        return File(UNREAD + os.fsencode(f"it is a link to {folder.links.get(path, '')}"))
    try:
        content = _with_plain_line_ends(folder.read(real))
    except OSError:
        return File(UNREAD + b"it is over 32 MiB, or cannot be read")
    return File(content, "100755" if is_executable(real) else "100644")


def _new_file(folder: Folder, path: str) -> File:
    return _file(folder, path, lambda real: bool(os.lstat(real).st_mode & 0o100))


def _with_plain_line_ends(content: bytes) -> bytes:
    """A checkout may have turned them into CRLF."""
    return content if b"\0" in content else content.replace(b"\r\n", b"\n")


def _own_paths(folder: Folder, files: Sequence[SkillFile]) -> _Owned:
    owned = {file.skill.location: {SKILL_FILE: file.skill.path} for file in files}
    for path in folder.paths:
        owner = path
        while owner and owner not in owned:
            owner = owner.rpartition("/")[0]
        if owner and owner != path:
            name = path[len(owner) + 1 :]
            target = f"{folder.resolve(path)}/" if path in folder.links else ""
            shared = [each for each in folder.paths if each.startswith(target)] if target else []
            owned[owner] |= {f"{name}/{each[len(target) :]}": each for each in shared} or {
                name: path
            }
    return owned


def _earlier_versions(old: Sequence[SkillFile], new: Sequence[SkillFile]) -> dict[str, SkillFile]:
    """A Skill is known by its path; one that moved, by its name or by most of its lines."""
    gone = {file.skill.path: file for file in old}
    earlier = {f.skill.path: gone.pop(f.skill.path) for f in new if f.skill.path in gone}
    holders = defaultdict[str, list[str]](list)
    for path, file in gone.items():
        for mark in _marks(file):
            holders[mark].append(path)
    for file in (each for each in new if each.skill.path not in earlier):
        marks = _marks(file)
        # A line of boilerplate says nothing, and would have every pair compared.
        likely = {path for mark in marks if len(holders[mark]) < 9 for path in holders[mark]}
        shares = {path: _likeness(file, gone[path]) for path in sorted(likely & gone.keys())}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= 0.5:
            earlier[file.skill.path] = gone.pop(best)
    return earlier


def _marks(file: SkillFile) -> set[str]:
    return {file.skill.alias, *filter(None, map(str.strip, file.text.splitlines()))}


def _likeness(one: SkillFile, other: SkillFile) -> float:
    marks, others = _marks(one), _marks(other)
    return len(marks & others) / len(marks | others) + (one.skill.alias == other.skill.alias)
