"""Where a session took place, and the Skills that are installed there now."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from os.path import normcase
from pathlib import Path, PureWindowsPath
from typing import Any

from agentkit.core.cache import stamp
from agentkit.core.catalog.catalog import load_catalog
from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.config.projects import find_project
from agentkit.core.files import user_home
from agentkit.core.hosts import find_host, find_places
from agentkit.core.records import digest
from agentkit.features.sessions.target import OPENING, Target
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import read_regular
from agentkit.sdk.hosts import Host
from agentkit.sdk.skills import MAX_SKILL_BYTES, Skill

_WORD = re.compile("[a-z0-9]+")
_by_name = lru_cache(maxsize=256)(Target)


@dataclass
class Setting:
    """What a session is read against."""

    host: str
    project: str
    folder: str
    """Where its Skills are looked for."""
    skills: tuple[Skill, ...]
    preloads: Mapping[str, Sequence[str]]
    """The Skills that each of the host's agents starts with."""
    stamp: str
    """Changes whenever any of this does."""
    _as_target: Callable[[Skill], Target]
    _found: dict[str, Target] = field(default_factory=dict, init=False)

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        return tuple(self._as_target(skill) for skill in self.skills if skill.installed)

    @cached_property
    def skill_folders(self) -> set[str]:
        """As `normcase` writes them, since a transcript may have `c:` for `C:`."""
        return {os.path.normcase(skill.location) for skill in self.skills if skill.installed}

    def target(self, name: str) -> Target:
        """The installed Skill that a session meant by a name, or else one known by name alone."""
        name = canonical_alias(name)
        if name not in self._found:
            named = [each for each in self.targets if each.is_named(name)] or [_by_name(name)]
            self._found[name] = min(named, key=lambda each: each.name.lower() != name)
        return self._found[name]

    def is_taken_over(self, name: str, loaded: str) -> bool:
        """Whether the host ran its own command, whose name an installed Skill has taken since.

        Then the text that it `loaded` has no line of several words in common with that Skill.
        """
        installed = self.target(name).instructions
        if not installed or name not in find_host(self.host).bundled:
            return False
        lines = [line.strip() for line in loaded.splitlines() if len(line.split()) > 2]
        return bool(lines) and not any(line in installed for line in lines)

    def touched_by(self, text: str) -> list[str]:
        """The installed Skills whose folders a command or a path reaches into."""
        return [each.name for each in self._likely(text) if each.touched_by(text)]

    def named_in(self, text: str) -> list[str]:
        """The installed Skills that a message speaks of."""
        return [each.name for each in self._likely(text[:OPENING]) if each.mention_in(text)]

    def _likely(self, text: str) -> list[Target]:
        words = self._by_word.keys() & {"", *_WORD.findall(text.lower())}
        return [target for word in sorted(words) for target in self._by_word[word]]

    @cached_property
    def _by_word(self) -> dict[str, list[Target]]:
        """By the last word of their names, so that hundreds of Skills cost a message nothing."""
        index = defaultdict(list)
        for target in self.targets:
            index["".join(_WORD.findall(target.name.lower())[-1:])].append(target)
        return index

    def with_target(self, target: Target) -> "Setting":
        """The same, with this Skill in place of the installed one that it stands for."""
        # A plugin's `ops:ship` answers to `ship`, but a Skill of that very name comes first.
        others = (
            each
            for each in self.targets
            if not target.is_named(each.name) or (each.name != target.name and ":" in target.name)
        )
        setting = replace(self)
        setting.targets = target, *others
        return setting


class Settings:
    """The setting of each host in each folder, worked out once."""

    def __init__(self, directories: Iterable[str]) -> None:
        """`directories` are where the sessions started, and where the user is now."""
        self._project_of = cache(_main_checkout)
        self._projects = sorted({*filter(None, map(self._project_of, directories))})
        self.memory: dict[str, Any] = {}
        # Most Skills are in every project, so one copy of each is kept.
        self._shared: Callable[[Skill], Skill] = cache(lambda skill: skill)
        self._as_target = cache(Target.from_skill)
        self._preloads = cache(_preloads)
        self._in_folder = cache(self._load)
        self.at = cache(self._at)

    def _at(self, host: str, directory: str) -> Setting:
        exists = os.path.isdir(directory)
        project = self._project_of(directory) if exists else self._former_project(directory)
        if project is None:
            return self._in_folder(host, directory, directory if exists else user_home())
        return self._in_folder(host, project, _nearest_with_skills(host, directory, project))

    def _load(self, host: str, project: str, folder: str) -> Setting:
        skills: tuple[Skill, ...] = ()
        preloads: dict[str, Sequence[str]] = {}
        with suppress(AkError):  # a reader may come without a host
            catalog = load_catalog(folder, runtime=host, as_host=True, memory=self.memory)
            skills = tuple(map(self._shared, catalog.skills))
            for agents in _agent_folders(find_host(host), folder, skills):
                preloads |= self._preloads(agents)
        installed = [skill for skill in skills if skill.installed]
        stamps = [
            (s.command, stamp(s.path, follow_links=True), stamp(s.location)) for s in installed
        ]
        key = digest(ascii((project, stamps, preloads)))
        return Setting(host, project, folder, skills, preloads, key, self._as_target)

    def _former_project(self, gone: str) -> str | None:
        """The project that a removed folder, such as a worktree, belonged to.

        It lay inside the project, or beside it under a longer name (`app-fix` beside `app`), or
        under the project's name in a folder of worktrees.
        """
        parts = PureWindowsPath(gone).parts  # this splits at both kinds of slash
        in_worktrees = any("worktrees" in part for part in parts)
        for project in sorted(self._projects, key=len, reverse=True):
            beside = re.match(rf"{re.escape(normcase(project))}[-_./\\]", normcase(gone))
            if beside or (in_worktrees and Path(project).name in parts):
                return project
        repositories = (str(up) for up in Path(gone).parents if os.path.exists(up / ".git"))
        return self._project_of(next(repositories, ""))


def _agent_folders(host: Host, folder: str, skills: Iterable[Skill]) -> list[Path]:
    """Where agents may be defined that use these Skills. Later ones win."""
    roots = [*sorted({os.path.dirname(skill.location) for skill in skills}), host.user_skills()]
    roots.append(os.path.join(folder, host.project_skills))
    return [Path(root).parent / host.agents_folder for root in roots if host.agents_folder]


def _preloads(folder: Path) -> dict[str, Sequence[str]]:
    found: dict[str, Sequence[str]] = {}
    for path in sorted(folder.rglob("*.md")):
        with suppress(OSError):
            content = read_regular(path, MAX_SKILL_BYTES)
            if b"\nskills:" in content:  # most have none, and YAML is slow
                agent = parse_skill(content)
                found[agent.text("name") or path.stem] = re.findall(
                    r"[^\s,]+", agent.text("skills")
                )
    return found


def _nearest_with_skills(host: str, directory: str, project: str) -> str:
    """The project's main checkout, or the package in it that a session started in.

    In a worktree, that is the package at the same place. One without Skills does not count.
    """
    parts = PureWindowsPath(directory).parts
    inside = (os.path.join(project, *parts[start:]) for start in range(1, len(parts)))
    if directory != project and (package := next(filter(os.path.isdir, inside), None)):
        with suppress(AkError):
            places = find_places(package, host).project
            return places[0] if places[1:] else project
    return project


def _main_checkout(directory: str) -> str | None:
    with suppress(AkError, OSError, ValueError):
        if os.path.isabs(directory) and os.path.isdir(directory):
            return str(find_project(cwd=directory).main)
    return None
