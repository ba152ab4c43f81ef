"""Which Skills a change touches, and what each of them was before."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from agentkit import SkillFile, Survey

from .contents import Contents, contents_by_skill
from .repository import Commit

_MOST_HOLDERS = 8
"""A line that more Skills hold is boilerplate, and would have every pair of them compared."""


class Change:
    """The Skills of a commit and those on disk. Only those that differ are read at first."""

    def __init__(self, commit: Commit, after: Survey) -> None:
        self.commit, self.folder = commit, after.folder
        self.before, self.after = Survey(commit, after.host, after.under), after
        self.old_contents = contents_by_skill(commit, self.before.paths)
        self.new_contents = contents_by_skill(self.folder, after.paths)
        self.touched = self.old_contents.keys() ^ self.new_contents.keys()
        """The paths of the Skills that are added or gone, or of which a file may differ."""
        self.touched |= self._holding_changes(self.old_contents)
        self.touched |= self._holding_changes(self.new_contents)
        self.old = self.before.files(self.touched & self.old_contents.keys())
        self.new = after.files(self.touched & self.new_contents.keys())
        self.earlier = _earlier_versions(self.old, self.new)
        """By the path of each touched Skill that the commit had too."""
        kept = {file.skill.path for file in self.earlier.values()}
        self.removed = [file for file in self.old if file.skill.path not in kept]
        self.renamed = {was.skill.alias: now.skill.alias for was, now in self.pairs if was}
        """The new name of each touched Skill that stays, by its old one."""

    @property
    def pairs(self) -> list[tuple[SkillFile | None, SkillFile]]:
        """Each touched Skill that is on disk, after what it was."""
        return [(self.earlier.get(file.skill.path), file) for file in self.new]

    @cached_property
    def untouched(self) -> list[SkillFile]:
        return self.after.files(self.new_contents.keys() - self.touched)

    @cached_property
    def referring(self) -> set[str]:
        """The Skills that may refer to a changed file outside themselves, or newly to any."""
        owned = {path for each in self.new_contents.values() for path in each.paths.values()}
        is_all_owned = self.commit.changed & self.folder.files <= owned
        return self.touched if is_all_owned else self.touched | self.new_contents.keys()

    def _holding_changes(self, skills: Mapping[str, Contents]) -> set[str]:
        changed = self.commit.changed
        changed = changed | {
            link for link in self.folder.links if self.folder.resolve(link) in changed
        }
        return {
            path for path, each in skills.items() if not changed.isdisjoint(each.paths.values())
        }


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
        telling = (holders[mark] for mark in marks if len(holders[mark]) <= _MOST_HOLDERS)
        likely = {path for paths in telling for path in paths}
        shares = {path: _likeness(file, gone[path]) for path in sorted(likely & gone.keys())}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= 0.5:
            earlier[file.skill.path] = gone.pop(best)
    return earlier


def _marks(file: SkillFile) -> set[str]:
    return {file.skill.alias, *filter(None, map(str.strip, file.text.splitlines()))}


def _likeness(one: SkillFile, other: SkillFile) -> float:
    marks, others = _marks(one), _marks(other)
    return len(marks & others) / len(marks | others) + (one.skill.alias == other.skill.alias)
