"""What an edit to a Skill, or to the hosts' files, adds that is unsafe or needs a review."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from agentkit import File, Hazard, Redactor, SkillFile, readable, review
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.system import HAS_MODE_BITS

from .change import Change
from .contents import Contents, hazard_finding, hazards_in, read_file, unread_finding
from .findings import CheckFinding, Severity, line_of, relative
from .grants import grant_findings
from .host_files import HostFile, HostFiles


class FileEdits:
    """Some files before and after, given the full path of each by its name."""

    def __init__(self, change: Change, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        self.after = {name: _new_file(change, path) for name, path in new.items()}
        self.before = {n: _old_file(change, path, self.after.get(n)) for n, path in old.items()}
        self.places = {n: relative(change.folder, path) for n, path in {**old, **new}.items()}
        self.old = {n: readable(f) for n, f in self.before.items() if f != self.after.get(n)}
        self.new = {n: readable(f) for n, f in self.after.items() if f != self.before.get(n)}
        """The text of each file that differs."""

    def hazards(
        self, redactor: Redactor, matters: Callable[[Hazard, str], bool]
    ) -> Iterator[CheckFinding]:
        """Those that it adds. One that only moves between the files where it matters is not new."""
        added = _hazards_in(self.new, redactor)
        held = _hazards_in(self.old, redactor) if added else []
        mattered = {each.passage for name, each in held if matters(each, name)}
        stood = {(name, each.passage) for name, each in held}
        for name, hazard in added:
            if hazard.passage not in mattered and (name, hazard.passage) not in stood:
                severity: Severity = "error" if matters(hazard, name) else "review"
                yield hazard_finding(hazard, severity, self.places[name], "adds")
        for name in self.new:
            yield from unread_finding(self.after[name], self.places[name])

    def first_change(self, name: str) -> int:
        old, new = self.old.get(name, "").split("\n"), self.new.get(name, "").split("\n")
        lines = enumerate(zip(old, new, strict=False), 1)
        return next((number for number, (was, now) in lines if was != now), 1)


def _hazards_in(texts: Mapping[str, str], redactor: Redactor) -> list[tuple[str, Hazard]]:
    found = hazards_in(list(texts.items()), redactor) if texts else []
    return [(name, each) for name, hazards in zip(texts, found, strict=False) for each in hazards]


def skill_findings(
    edit: FileEdits,
    was: SkillFile | None,
    now: SkillFile,
    contents: Contents,
    redactor: Redactor,
    known: Sequence[CheckFinding],
) -> Iterator[CheckFinding]:
    """`known` holds the doctor's findings, which need not be said twice."""
    yield from edit.hazards(redactor, partial(contents.matters_when_added, skill_text=now.text))
    yield from grant_findings(edit.before, edit.after, was, now, edit.places[SKILL_FILE])
    for each in review(edit.before, edit.after, instructions=False):
        name, detail, place = each.path, each.detail, edit.places[each.path]
        if each.category == "reference_missing":
            path = detail.removeprefix("refers to ").rpartition(", which")[0]
            told = (f.message for f in known if (f.code, f.path) == (each.category, place))
            # Only a file that this edit deleted is surely the Skill's own.
            if path in edit.before and not any(posixpath.basename(path) in said for said in told):
                text = readable(edit.after[name])
                is_sure = path in text and name.endswith(".md") and contents.is_read(name, now.text)
                severity: Severity = "warning" if is_sure else "review"
                yield CheckFinding.of(each.category, severity, place, line_of(text, path), detail)
        elif each.category != "permission_changed" and not detail.startswith("commands that"):
            yield CheckFinding.of(each.category, "review", place, edit.first_change(name), detail)


def host_file_findings(
    change: Change, before: HostFiles, after: HostFiles, redactor: Redactor
) -> Iterator[CheckFinding]:
    """What a change does to the hooks, servers, agents and settings of every host."""
    folder, top, changed = change.folder, change.folder.top, change.commit.changed

    def differing(paths: set[str], others: set[str]) -> dict[str, str]:
        moved = (
            p for p in paths if p not in others or not changed.isdisjoint((p, folder.resolve(p)))
        )
        return {relative(folder, path): path for path in moved}

    # A script that a hook begins to name is read as if it were new.
    old_texts, new_texts = before.texts(change.referring), after.texts(change.referring)
    edit = FileEdits(change, differing(old_texts, new_texts), differing(new_texts, old_texts))
    yield from edit.hazards(redactor, lambda hazard, _: not hazard.is_example)

    old = {n: before.read(p) for n, p in differing({*before.hosts}, {*after.hosts}).items()}
    new = {n: after.read(p) for n, p in differing({*after.hosts}, {*before.hosts}).items()}
    # What only moves with its plugin or subproject is neither granted nor lifted.
    held = {(before.place(f"{top}/{n}"), each) for n, file in old.items() for each in file.grants}
    kept = {(after.place(f"{top}/{n}"), each) for n, file in new.items() for each in file.bans}
    for name in sorted({*old, *new, *edit.old, *edit.new}):
        path, was, now = f"{top}/{name}", old.get(name, HostFile()), new.get(name, HostFile())
        place = after.place(path)
        added = [each for each in now.grants if held.isdisjoint((place, f) for f in each.forms)]
        lifted = [each for each in was.bans if (before.place(path), each) not in kept]
        if line := now.bad_line:
            yield CheckFinding.of("unloadable", "error", name, line, "it cannot be parsed")
        elif settings := added or lifted:
            keys = ", ".join(dict.fromkeys(setting.name for setting in settings))
            said = f"{'adds to' if added else 'removes from'} {keys}"
            written = json.dumps(settings[0].value.partition("\n")[0], ensure_ascii=False)[1:-1]
            line = line_of(readable(read_file(folder, path)), written)
            finding = CheckFinding.of("permission_widened", "error", name, line, said)
            yield finding.about(repr([tuple(setting) for setting in added + lifted]))
        elif (name in edit.old or name in edit.new) and path in before.watched | after.watched:
            verb = "deleted" if folder.lacks(path) else "changed"
            said = f"{'added' if change.commit.lacks(path) else verb}, and a host acts on it"
            yield CheckFinding.of(
                "capability_changed", "review", name, edit.first_change(name), said
            )


def _new_file(change: Change, path: str) -> File:
    content, real = read_file(change.folder, path).content, change.folder.resolve(path)
    if real not in change.folder.files:
        return File(content)
    if HAS_MODE_BITS and real in change.commit.changed:
        return File(content, "100755" if os.lstat(real).st_mode & 0o100 else "100644")
    return File(content, "100755" if change.commit.is_executable(real) else "100644")


def _old_file(change: Change, path: str, now: File | None) -> File:
    commit = change.commit
    content, real = read_file(commit, path).content, commit.resolve(path)
    # Git LFS stores a pointer, with the digest of the file that it puts on disk.
    if now and content.startswith(b"version https://git-lfs") and now.sha256.encode() in content:
        return now
    return File(content, "100755" if commit.is_executable(real) else "100644")
