"""Which Skills Claude Code loads: its settings, command files, downloads and plugins."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from agentkit.sdk.hosts import Disk, Root, dig
from agentkit.sdk.skills import SKILL_FILE, Exposure, Skill

_OWN_FOLDERS = ("cache", "marketplaces", "data", "repos")
_OVERRIDES: Mapping[str, Exposure] = {"off": "INTERNAL", "user-invocable-only": "EXPLICIT"}
_MANIFEST = ".claude-plugin/plugin.json"
_NAME = r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,127}"


def all_skills(disk: Disk, home: str, found: Sequence[Skill]) -> Iterator[Skill]:
    """The roots' Skills and all the others, in order of precedence. A later setting wins."""
    paths = [f"{home}/settings.json"]
    for name in ("settings.json", "settings.local.json"):
        paths += [f"{up}/.claude/{name}" for up in disk.project[::-1]]
    enabled: dict[str, object] = {}
    overrides: dict[str, object] = {}
    for settings in map(disk.read, paths):
        enabled |= dig(settings, dict, "enabledPlugins")
        overrides |= dig(settings, dict, "skillOverrides")
    plugins = _Plugins(disk, home, enabled)
    skills = [*found, *plugins.installed()]
    for folder in (skill for skill in found if skill.installed and not os.path.lexists(skill.path)):
        synced = (folder.scope, folder.alias) == ("user", "synced")
        skills += _downloads(disk, folder.location) if synced else plugins.among_skills(folder)
    for skill in skills:
        exposure = None if skill.kit else _OVERRIDES.get(dig(overrides, str, skill.command))
        yield skill._replace(exposure=exposure) if exposure else skill


def loaded(skill: Skill) -> Skill:
    """In a plugin, and only there, `name` replaces the folder's name."""
    if ":" in skill.alias and re.fullmatch(_NAME, name := skill.name.removeprefix(f"{skill.kit}:")):
        skill = skill._replace(alias=f"{skill.kit}:{name}")
    return skill._replace(command=skill.alias) if skill.kit else skill


def _downloads(disk: Disk, synced: str) -> Iterator[Skill]:
    """The Skills from the user's account lie directly in `synced`, or in a folder for each."""
    inner = [f"{synced}/{name}" for name in disk.folders(synced)]
    for root in (synced, *(path for path in inner if not disk.exists(f"{path}/{SKILL_FILE}"))):
        yield from disk.skills(Root(root, "synced"))


class _Plugins:
    """A plugin's key is `name@marketplace`, as in the host's `enabledPlugins`."""

    def __init__(self, disk: Disk, home: str, enabled: Mapping[str, object]) -> None:
        self._disk, self._home = disk, home
        self._enabled = {key: on for key, on in enabled.items() if isinstance(on, bool | list)}
        self._marketplaces: dict[str, list[object]] = {}

    def installed(self) -> Iterator[Skill]:
        """Both layouts: `<kit>/skills/<skill>`, and the copies that the host's registry names."""
        disk, root = self._disk, self._root()
        if root is None:
            return
        for name in disk.folders(root):
            folder = None if name in _OWN_FOLDERS else disk.inside(root, f"{name}/skills")
            for skill in disk.skills(Root(folder, "plugin", root)) if folder else ():
                yield skill._replace(root=root, kit=name.removeprefix("ak-"))
        registry = dig(disk.read(f"{root}/installed_plugins.json"), dict, "plugins")
        for key, copies in sorted(registry.items()):
            copy = self._live(copies) if self._enabled.get(key, True) else None
            if copy and (cached := disk.inside(root, self._real(root, copy, "installPath"))):
                for skill in self._skills(key, cached, self._entry(key, root, cached)):
                    yield skill._replace(root=root, version=dig(copy, str, "version"))

    def among_skills(self, folder: Skill) -> Iterator[Skill]:
        """The Skills of a plugin that was put straight into a folder of Skills."""
        key, disk = f"{folder.alias}@skills-dir", self._disk
        if disk.exists(f"{folder.location}/{_MANIFEST}") and self._enabled.get(key, True):
            yield from (
                s._replace(root=folder.root) for s in self._skills(key, folder.location, {})
            )

    def _root(self) -> str | None:
        chosen = os.getenv("AGENTKIT_PLUGIN_DIR") or os.getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        if chosen and (
            not os.path.isabs(chosen)
            or ".." in chosen.split(os.sep)
            or (self._disk.exists(chosen) and os.path.islink(os.path.normpath(chosen)))
        ):
            why = "the plugins folder must be absolute, with no '..', and no link."
            self._disk.unreadable(chosen, why)
            return None
        return self._disk.enter(chosen or f"{self._home}/plugins")

    def _live(self, copies: object) -> object:
        """This project's copy, else the user's."""
        whole = [copy for copy in _listed(copies) if dig(copy, str, "installPath")]
        local = [copy for copy in whole if dig(copy, str, "projectPath")]
        here = [c for c in local if self._real("/", c, "projectPath") in self._disk.project]
        return next(iter(here + [copy for copy in whole if copy not in local]), None)

    def _real(self, base: str, record: object, key: str) -> str:
        return self._disk.resolve(os.path.join(base, dig(record, str, key)))

    def _entry(self, key: str, root: str, copy: str) -> object:
        """A plugin's entry in its marketplace."""
        disk, (name, _, marketplace) = self._disk, key.partition("@")
        top = disk.inside(root, f"marketplaces/{marketplace}") or copy
        top = top if disk.exists(top) else copy
        if top not in self._marketplaces:
            listing = disk.read(f"{top}/.claude-plugin/marketplace.json", within=top)
            self._marketplaces[top] = dig(listing, list, "plugins")
        return next(
            (each for each in self._marketplaces[top] if dig(each, str, "name") == name), {}
        )

    def _skills(self, key: str, folder: str, entry: object) -> Iterator[Skill]:
        manifest = self._disk.read(f"{folder}/{_MANIFEST}", within=folder)
        own, listed = dig(manifest, dict), dig(entry, dict)
        off = any(each.get("defaultEnabled") is False for each in (own, listed))
        # The host takes the prefix from the plugin's own manifest, not from its marketplace.
        names = (dig(own, str, "name"), key.partition("@")[0])
        plugin = next((name for name in names if re.fullmatch(_NAME, name)), None)
        if manifest is None or not plugin or (off and key not in self._enabled):
            return
        paths = _listed(listed.get("skills"))
        # Plugins that are all cut from their marketplace's root hold each other's Skills.
        if not (paths and listed.get("source") in (".", "./")):
            paths = ["skills", *_listed(own.get("skills")), *paths]
        skills = [skill for path in paths for skill in self._named(folder, str(path))]
        if not skills and self._disk.exists(f"{folder}/{SKILL_FILE}"):
            skills = self._named(folder, ".")
        for skill in {skill.location: skill for skill in skills}.values():
            name = plugin if skill.location == folder else skill.alias
            yield skill._replace(alias=f"{plugin}:{name}", kit=plugin)

    def _named(self, plugin: str, relative: str) -> list[Skill]:
        """What a manifest's path names: a Skill, or a folder of them."""
        path = self._disk.inside(plugin, relative.removesuffix(SKILL_FILE))
        root = Root(path or "", "plugin", plugin)
        if path and self._disk.exists(f"{path}/{SKILL_FILE}"):
            return list(filter(None, [self._disk.skill(root, path)]))
        return list(self._disk.skills(root)) if path else []


def _listed(value: object) -> list[object]:
    """A list, its only item, or nothing."""
    return value if isinstance(value, list) else [] if value is None else [value]
