"""Looking through roots without leaving them, and noting all that was looked at.

Every folder that may hold a Skill, in order of precedence.

The modules that parse manifests are imported only where there is a manifest: pydantic takes
longer to import than a thousand Skills take to find.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agentkit.core.cache import Stamp, is_lasting, is_settled, stamp
from agentkit.core.catalog.identity import KIT_PREFIX, identity_of, is_alias
from agentkit.core.files import read_regular
from agentkit.core.hosts import CODEX, Places
from agentkit.core.locations import is_within
from agentkit.sdk.errors import Notice
from agentkit.sdk.skills import SKILL_FILE, Exposure, Scope, Skill

_MAX_MANIFEST_BYTES = 4 * 1024 * 1024
LINK_REMEDY = "Add the folder that holds the Skill to AGENTKIT_SKILL_PATH."


class Unusable(Notice):
    """A notice about one path. Read back from the index, it is a plain Notice."""

    path: str
    why: str


class Walk:
    """While `watched` and `resolved` hold true, another walk would find the same."""

    def __init__(self, project_top: str) -> None:
        self.warnings: list[Notice] = []
        self.watched: dict[str, Stamp] = {}
        self.resolved: dict[str, str] = {}
        self.settled = True
        """False if something was too new to trust, or failed for a reason that may pass."""
        self._project_top = project_top
        self._roots: set[str] = set()

    def watch(self, path: str) -> bool:
        """Note a path's stamp before it is read, and say whether it exists."""
        if path not in self.watched:
            self.watched[path] = taken = stamp(path)
            self.settled &= is_settled(taken)
        return self.watched[path] is not None

    def resolve(self, path: str) -> str:
        """Note where a path leads. No stamp shows that a folder above it became a link."""
        if path not in self.resolved:
            self.resolved[path] = os.path.realpath(path)
        return self.resolved[path]

    def leaves_project(self, path: str) -> bool:
        """Whether a path in the project leads out of it, as a clone could arrange."""
        top = self._project_top
        return bool(top) and is_within(path, top) and not is_within(self.resolve(path), top)

    def unreadable(self, path: str, why: str) -> None:
        self.warnings.append(_unusable("catalog.root_unreadable", "Cannot use", path, why))

    def skipped(self, path: str, why: str) -> None:
        self.warnings.append(skipped(path, why))

    def enter(self, root: str, *, users_own: bool = False) -> str | None:
        """A root's real path; None if it is absent, unusable or was entered before."""
        if not self.watch(root):
            return None
        real = self.resolve(root)
        self.watch(real)
        if not users_own and self.leaves_project(root):
            self.unreadable(root, f"it is a link that leads out of the project. {LINK_REMEDY}")
        elif not os.path.isdir(real):
            self.unreadable(root, "it is not a folder.")
        elif real not in self._roots:
            self._roots.add(real)
            return real
        return None

    def inside(self, folder: str, relative: str) -> str | None:
        """The path that a manifest names, unless it leaves the folder or passes a link."""
        path = os.path.normpath(os.path.join(folder, relative))
        if "\0" in path or not is_within(path, folder):
            self.skipped(path, f"it lies outside {folder}.")
            return None
        step = path
        while step != folder:
            if self.watch(step) and os.path.islink(step):
                self.skipped(step, f"links are not followed. {LINK_REMEDY}")
                return None
            step = os.path.dirname(step)
        return path

    def folders(self, parent: str, links: list[str] | None = None) -> Iterator[str]:
        """The names of a folder's subfolders. Links are added to `links`, or else reported."""
        if not self.watch(parent):
            return
        try:
            with os.scandir(parent) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            self.settled &= is_lasting(error)
            self.unreadable(parent, f"{error.strerror}.")
            return
        for entry in entries:
            if entry.name.startswith(".") or entry.is_file(follow_symlinks=False):
                continue
            if not is_alias(entry.name):
                self.skipped(entry.path, "name it with letters, digits, '.', '_' and '-' only.")
            elif not entry.is_symlink():
                yield entry.name
            elif links is None:
                self.skipped(entry.path, f"links are not followed. {LINK_REMEDY}")
            else:
                links.append(entry.path)

    def read(self, path: str, *, follow: bool = False) -> str:
        """A manifest's text; empty if it is absent. Raises OSError or UnicodeDecodeError."""
        exists = self.watch(path)
        if exists and follow:
            path = self.resolve(path)
            self.watch(path)
        elif exists and self._passes_link(path):
            raise OSError(errno.ELOOP, "links are not followed")
        try:
            return read_regular(path, _MAX_MANIFEST_BYTES).decode("utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except OSError as error:
            self.settled &= is_lasting(error)
            raise

    def _passes_link(self, path: str) -> bool:
        self.watch(os.path.dirname(path))
        return os.path.realpath(path) != path


def skipped(path: str, why: str) -> Notice:
    return _unusable("catalog.entry_skipped", "Skipped", path, why)


def _unusable(code: str, verb: str, path: str, why: str) -> Unusable:
    notice = Unusable(code, f"{verb} {path}: {why}")
    notice.path, notice.why = path, why
    return notice


_HOSTS_OWN_FOLDERS = ("cache", "marketplaces", "data", "repos")
_OVERRIDES: Mapping[str, Exposure] = {"off": "INTERNAL", "user-invocable-only": "EXPLICIT"}


class _Settings(NamedTuple):
    enabled_plugins: dict[str, object]
    skill_overrides: dict[str, str]


def find_skills(places: Places) -> tuple[list[Skill], Walk]:
    """The Skills as far as their folders describe them. No SKILL.md is read."""
    walk = Walk(places.project[-1] if places.project else "")
    if places.runtime == CODEX:
        skills = [_with_codex_policy(walk, skill) for skill in _flat_skills(walk, places)]
    else:
        settings = _host_settings(walk, places)
        flat = _flat_skills(walk, places)
        skills = [_overridden(skill, settings) for skill in flat]
        skills += _plugin_skills(walk, places, settings)
        # Only a folder without a SKILL.md is looked into: the index notices when one goes.
        for folder in flat:
            if folder.installed and not os.path.lexists(folder.path):
                skills += _held_skills(walk, folder, settings)
    if places.kits and not walk.watch(places.kits):
        walk.unreadable(places.kits, "there is no such kits folder.")
    elif places.kits and (root := walk.enter(places.kits)):
        from agentkit.core.catalog.kits import kit_skills

        skills += kit_skills(walk, root)
    return skills, walk


def _flat_roots(places: Places) -> Iterator[tuple[str, Scope, bool]]:
    """Each flat root with its scope, and whether the host itself loads Skills from it."""
    codex = places.runtime == CODEX
    yield os.path.join(places.host_home, "skills"), "user", True
    for folder in places.project:
        yield os.path.join(folder, ".codex" if codex else ".claude", "skills"), "project", True
    for folder in places.project:
        yield os.path.join(folder, ".agents", "skills"), "shared", codex
    yield places.shared[0], "shared", codex
    for folder in places.shared[1:]:
        yield folder, "shared", False


def _flat_skills(walk: Walk, places: Places) -> list[Skill]:
    skills: dict[str, Skill] = {}
    links: list[str] = []
    for path, scope, loaded in _flat_roots(places):
        if root := walk.enter(path, users_own=scope == "user" or path == places.shared[0]):
            for alias in walk.folders(root, links if loaded else None):
                location = f"{root}/{alias}"
                command = alias if loaded else ""
                skills[location] = Skill(identity_of(alias), alias, scope, root, location, command)
    for link in links:
        try:
            text = os.path.join(os.path.dirname(link), os.readlink(link)).rstrip("/")
        except OSError as error:
            walk.skipped(link, f"{error.strerror}.")
            continue
        folder, name = os.path.split(text)
        target = skills.get(os.path.join(walk.resolve(folder), name))
        if target and target.scope == "shared":
            command = target.command or os.path.basename(link)
            skills[target.location] = target._replace(command=command)
        elif walk.watch(text):
            walk.skipped(link, f"links are not followed. {LINK_REMEDY}")
        else:
            walk.skipped(link, "it is a link to nothing. Remove it, or install the Skill again.")
    # A copy that the host cannot load must not hide one that it can.
    return sorted(skills.values(), key=lambda skill: not skill.installed)


def _held_skills(walk: Walk, folder: Skill, settings: _Settings) -> Iterator[Skill]:
    """The Skills in a root's folder that is none itself: the host's downloads, or a plugin."""
    if walk.watch(folder.path):
        return
    if (folder.scope, folder.alias) == ("user", "synced"):
        # The downloads lie directly in it, or in a folder for each account.
        inner = [f"{folder.location}/{name}" for name in walk.folders(folder.location)]
        accounts = [path for path in inner if not walk.watch(f"{path}/{SKILL_FILE}")]
        for root in (folder.location, *accounts):
            for alias in walk.folders(root):
                skill = Skill(identity_of(alias), alias, "synced", root, f"{root}/{alias}", alias)
                yield _overridden(skill, settings)
    elif walk.watch(f"{folder.location}/.claude-plugin/plugin.json"):
        from agentkit.core.catalog.host_plugins import HostPlugins

        plugins = HostPlugins(walk, settings.enabled_plugins)
        yield from plugins.among_skills(folder.root, folder.alias)


def settings_paths(places: Places) -> list[str]:
    """The user's settings, then the project's from its top down. A later file wins."""
    paths = [os.path.join(places.host_home, "settings.json")]
    for name in ("settings.json", "settings.local.json"):
        paths += [os.path.join(folder, ".claude", name) for folder in reversed(places.project)]
    return paths


def _host_settings(walk: Walk, places: Places) -> _Settings:
    merged = _Settings({}, {})
    for path in filter(walk.watch, settings_paths(places)):
        from agentkit.core.catalog.manifests import HostSettings, read_manifest

        if not is_within(path, places.host_home) and walk.leaves_project(path):
            walk.unreadable(path, "it is a link that leads out of the project.")
        elif settings := read_manifest(walk, path, HostSettings, follow=True):
            merged.enabled_plugins.update(settings.enabled_plugins)
            merged.skill_overrides.update(settings.skill_overrides)
    return merged


def _overridden(skill: Skill, settings: _Settings) -> Skill:
    exposure = _OVERRIDES.get(settings.skill_overrides.get(skill.command, ""))
    return skill._replace(exposure=exposure) if exposure else skill


def _with_codex_policy(walk: Walk, skill: Skill) -> Skill:
    if not walk.watch(f"{skill.location}/agents/openai.yaml"):
        return skill
    from agentkit.core.catalog.manifests import CodexSkill, read_manifest

    path = walk.inside(skill.location, "agents/openai.yaml")
    manifest = read_manifest(walk, path, CodexSkill) if path else None
    if manifest and manifest.policy and not manifest.policy.allow_implicit_invocation:
        return skill._replace(exposure="EXPLICIT")
    return skill


def _plugin_skills(walk: Walk, places: Places, settings: _Settings) -> Iterator[Skill]:
    """Both layouts: `<kit>/skills/<skill>`, and the copies that Claude Code's registry names."""
    chosen = places.plugins
    if chosen and (
        not os.path.isabs(chosen)
        or ".." in chosen.split(os.sep)
        or (walk.watch(chosen) and os.path.islink(os.path.normpath(chosen)))
    ):
        walk.unreadable(chosen, "the plugins folder must be absolute, with no '..', and no link.")
        return
    root = walk.enter(chosen or os.path.join(places.host_home, "plugins"), users_own=True)
    if root is None:
        return
    for name in walk.folders(root):
        folder = None if name in _HOSTS_OWN_FOLDERS else walk.inside(root, f"{name}/skills")
        kit = name.removeprefix(KIT_PREFIX)
        for alias in walk.folders(folder) if folder else ():
            identity = identity_of(alias, kit)
            yield Skill(identity, alias, "plugin", root, f"{folder}/{alias}", alias, kit)
    if walk.watch(os.path.join(root, "installed_plugins.json")):
        from agentkit.core.catalog.host_plugins import HostPlugins

        yield from HostPlugins(walk, settings.enabled_plugins).registered(root, places.project)
