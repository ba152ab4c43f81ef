"""Finding every folder that may hold a Skill, without following a link that is not allowed.

The host says where to look, through `agentkit.sdk.hosts.Disk`, which `Walk` implements. All that
is looked at is noted, so that the index can tell when another walk would find something else.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from agentkit.core.cache import Stamp, is_lasting, is_settled, stamp
from agentkit.core.catalog.identity import identified, is_alias
from agentkit.core.hosts import Places, find_host
from agentkit.core.plugins import guard
from agentkit.sdk.errors import Notice
from agentkit.sdk.files import is_within, read_regular
from agentkit.sdk.hosts import Root
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE, Skill
from agentkit.sdk.system import is_link
from agentkit.sdk.text import byte_size, neutralise, without_bom

_LINK_REMEDY = "Use --as-host, or add the folder that holds the Skill to AGENTKIT_SKILL_PATH."
_MAX_MANIFEST_BYTES = 4 << 20
_MOST_NESTED = 20_000
"""Folders searched below the roots' own subfolders, so that a link to a whole disk ends."""


def find_skills(places: Places, *, in_roots: bool = True) -> tuple[list[Skill], Walk]:
    """The Skills as far as their folders describe them, highest first. No SKILL.md is read.

    Without `in_roots`, only those from elsewhere are listed, such as the kits' and the plugins'.
    """
    walk = Walk(places)
    with guard("host", places.runtime, quote=True):
        loaded = list(walk.host.roots(walk))
        others = [Root(path, "shared") for path in (*walk.shared, *places.shared[1:])]
        # All are entered first, since a link in one may lead into another.
        entered = [(root, walk.enter(root.path)) for root in loaded + others]
        found = [
            skill if root in loaded else skill._replace(command="")
            for root, real in entered
            for skill in (walk.skills(root._replace(path=real)) if real and in_roots else ())
        ]
        skills = list(map(identified, walk.host.skills(walk, _once_each(found))))
    if places.kits and not walk.exists(places.kits):
        walk.unreadable(places.kits, "there is no such kits folder.")
    elif places.kits and (kits := walk.enter(places.kits)):
        from agentkit.core.catalog.kits import kit_skills  # pydantic is slow to import

        skills += kit_skills(walk, kits)
    return skills, walk


def _once_each(found: list[Skill]) -> list[Skill]:
    """A file that links lead to is one Skill: where it really lies, under its first name."""
    kept: dict[str, Skill] = {}
    for skill in found:
        first = kept.setdefault(skill.path, skill)
        if first is not skill and not skill.link:
            kept[skill.path] = skill._replace(command=first.command, link=first.link)
    return list(kept.values())


class Walk:
    """While `watched`, `resolved` and each Skill's stamp hold, another walk would find the same."""

    def __init__(self, places: Places) -> None:
        self.host = find_host(places.runtime)
        self.as_host, self.project, self.start = places.as_host, places.project, places.start
        in_project = (os.path.join(folder, ".agents", "skills") for folder in self.project)
        self.shared = (*in_project, places.shared[0])
        self.warnings: list[Notice] = []
        self.left_out: list[tuple[str, str]] = []
        """Each path that a warning says cannot be used, and why."""
        self.watched: dict[str, Stamp] = {}
        self.resolved: dict[str, str] = {}
        self.settled = True
        """False if something was too new to trust, or failed for a reason that may pass."""
        self.measured: Callable[[], Any] = lambda: None
        self._listed = places.shared
        self._users_own = [places.host_home, os.path.dirname(places.shared[0])]
        self._roots: list[str] = []
        self._values: dict[tuple[str, object], object] = {}
        self._nested = 0

    def exists(self, path: str) -> bool:
        if path not in self.watched:
            with suppress(ValueError):  # a manifest may name what cannot be a path
                self.watched[path] = taken = stamp(path)
                self.settled &= is_settled(taken)
        return self.watched.get(path) is not None

    def resolve(self, path: str) -> str:
        # Noted apart, since no stamp shows that a folder above the path became a link.
        if path not in self.resolved:
            with suppress(ValueError):
                self.resolved[path] = os.path.realpath(path)
        return self.resolved.get(path, path)

    def unreadable(self, path: str, why: str) -> None:
        self.left_out.append((path, why))
        self.warnings.append(Notice("catalog.root_unreadable", f"Cannot use {path}: {why}"))

    def skipped(self, path: str, why: str) -> None:
        self.left_out.append((path, why))
        self.warnings.append(Notice("catalog.entry_skipped", f"Skipped {path}: {why}"))

    def enter(self, root: str, within: str = "") -> str | None:
        if not self.exists(root):
            return None
        real, bound = self.resolve(root), within or self._bound(root)
        self.exists(real)
        if bound and not is_within(real, bound):
            self.unreadable(root, "it is a link that leads out of the project.")
        elif not os.path.isdir(real):
            self.unreadable(root, "it is not a folder.")
        elif real not in self._roots:
            self._roots.append(real)
            if not bound:
                self._users_own.append(real)
            return real
        return None

    def inside(self, folder: str, relative: str) -> str | None:
        folder = os.path.normpath(folder)
        path = step = os.path.normpath(os.path.join(folder, relative))
        if not (relative.isprintable() and is_within(path, folder)):
            self.skipped(neutralise(path), f"it lies outside {folder}.")
            return None
        while not is_within(folder, step):
            if self.exists(step) and is_link(step):
                self.resolve(path)
                return self._follow(path, folder)
            step = os.path.dirname(step)
        return path

    def folders(self, parent: str) -> Iterator[str]:
        for entry in self._entries(parent):
            if is_link(entry):
                self.skipped(entry.path, "links are not followed here.")
            elif entry.is_dir():
                yield entry.name

    def read(
        self, path: str, parse: Callable[[str], object] = json.loads, within: str = ""
    ) -> object:
        if (path, parse) not in self._values:
            self._values[path, parse] = self._value(path, parse, within)
        return self._values[path, parse]

    def _value(self, path: str, parse: Callable[[str], object], within: str) -> object:
        try:
            if not self.exists(path):
                return {}
            real = os.path.realpath(path)
            if (bound := within or self._bound(path)) and not is_within(real, bound):
                raise ValueError(f"it is a link that leads out of {within or 'the project'}")
            data = read_regular(real, _MAX_MANIFEST_BYTES) if self.exists(real) else b""
            return parse(without_bom(data).decode().rstrip()) if data.strip() else {}
        except OSError as error:
            self.settled &= is_lasting(error)
            why = error.strerror
        except UnicodeDecodeError:
            why = "it is not UTF-8 text"
        except (ValueError, RecursionError) as error:
            why = str(error)
        self.unreadable(path, f"{why}.")
        return None

    def read_yaml(self, path: str, within: str = "") -> object:
        def parse(text: str) -> object:
            from agentkit.core.yamltext import load_yaml

            return load_yaml(text, decimals_as_text=True) or {}

        return self.read(path, parse, within)

    def skills(self, root: Root) -> Iterator[Skill]:
        root = root._replace(path=os.path.normpath(root.path))  # a host may write it with slashes
        seen = {root.path}
        pending = [(root.path, root.path, 1)]
        for folder, reached, depth in pending:
            for entry in self._entries(folder, root.hidden):
                place, real = f"{reached}{os.sep}{entry.name}", self._target(entry, root)
                if real is None:
                    continue
                is_folder = os.path.isdir(real) if is_link(entry) else entry.is_dir()
                if skill := self._skill(root, place, real, is_folder, depth):
                    yield skill
                if is_folder and self.as_host and depth < root.depth and real not in seen:
                    seen.add(real)
                    self._nested += depth > 1
                    if self._nested <= _MOST_NESTED:
                        pending.append((real, place, depth + 1))

    def skill(self, root: Root, place: str, real: str = "") -> Skill | None:
        real = real or place
        name = os.path.basename(place)
        if root.commands and place != root.path:  # `git/sync.md` is the command `git:sync`
            name = place[len(root.path) + 1 :].replace(os.sep, ":")
        if root.commands and not os.path.isdir(real):
            name, file, reached = name.removesuffix(".md"), real, place
        else:
            file, reached = "", f"{place}{os.sep}{SKILL_FILE}"
        path = file or f"{real}{os.sep}{SKILL_FILE}"
        with suppress(OSError):  # reading it will say why
            status = os.lstat(path)
            if is_link(path, status):
                if not (target := self._follow(path, root.within)):
                    return None
                status, file, path = os.stat(target), target, target
            if status.st_size > MAX_SKILL_BYTES and not self.as_host and self.exists(path):
                self.skipped(path, f"Larger than {byte_size(MAX_SKILL_BYTES)}.")
                return None
        link = reached if reached != path else ""
        return Skill("", name, root.scope, root.path, real, command=name, file=file, link=link)

    def _skill(
        self, root: Root, place: str, real: str, is_folder: bool, depth: int
    ) -> Skill | None:
        """Only a Skill root's own subfolders are kept without a SKILL.md: one may be misspelt."""
        if is_folder:
            wanted = (depth == 1 and not root.commands) or os.path.lexists(
                f"{real}{os.sep}{SKILL_FILE}"
            )
        else:
            beside = os.path.join(os.path.dirname(place), SKILL_FILE)
            wanted = root.commands and place.endswith(".md") and not os.path.lexists(beside)
        return self.skill(root, place, real) if wanted else None

    def _entries(self, folder: str, hidden: bool = False) -> Iterator[os.DirEntry[str]]:
        """What a folder holds, by name, less the folders whose names cannot be a Skill's."""
        try:
            entries = sorted(os.scandir(folder) if self.exists(folder) else (), key=os.fspath)
        except OSError as error:
            self.settled &= is_lasting(error)
            self.unreadable(folder, f"{error.strerror}.")
            return
        for entry in entries:
            name = entry.name
            if name == ".git" or (name.startswith(".") and not (hidden and self.as_host)):
                continue
            if name.isprintable() if self.as_host else is_alias(name):
                yield entry
            elif not entry.is_file(follow_symlinks=False):
                self.skipped(entry.path, "name it with letters, digits, '.', '_' and '-' only.")

    def _target(self, entry: os.DirEntry[str], root: Root) -> str | None:
        """The real path of a root's entry; None if it is a link that may not be followed."""
        if not is_link(entry):
            return entry.path
        parent, name = os.path.split(real := os.path.realpath(entry.path))
        # A link to a Skill in the user's shared roots only names one that is read anyway.
        shared = parent in self._roots and parent in map(self.resolve, self._listed)
        if shared and is_alias(name) and os.path.isdir(real) and not (root.within or root.commands):
            return real
        return self._follow(entry.path, root.within)

    def _follow(self, link: str, within: str) -> str | None:
        """Where a link leads, if that is allowed.

        A link of a project, plugin or kits folder must stay inside that. One of the user's own
        must lead into a root, except in the host's view, where it may lead anywhere.
        """
        real, bound = os.path.realpath(link), within or self._bound(link)
        if bound and not is_within(real, bound):
            why = f"it is a link that leads out of {within or 'the project'}."
        elif not os.path.exists(real):
            why = "it is a link to nothing. Remove it, or install the Skill again."
        elif bound or self.as_host or any(is_within(real, root) for root in self._roots):
            return real
        else:
            why = f"it is a link that leads out of the roots. {_LINK_REMEDY}"
        self.exists(link if os.path.basename(link) == SKILL_FILE else os.path.dirname(link))
        self.exists(real)
        self.skipped(link, why)
        return None

    def _bound(self, path: str) -> str:
        """The project's top if a clone could have put this path there, else nothing."""
        if not (self.project and is_within(path, top := self.project[-1])):
            return ""
        own = any(is_within(path, folder) and is_within(folder, top) for folder in self._users_own)
        return "" if own else top
