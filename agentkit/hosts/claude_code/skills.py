"""Which Skills Claude Code loads: its settings, command files, downloads and plugins.

It ignores frontmatter that follows a blank line, and without a `description` it shows the body's
first line. A plugin from a local marketplace is read from its source. Wherever it keeps a Skill
from its model, `withheld` is given the reason, which `ak skills list --as-host` prints.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agentkit.sdk.files import with_slashes
from agentkit.sdk.hosts import Disk, Header, Root, dig
from agentkit.sdk.skills import SKILL_FILE, Exposure, Skill
from agentkit.sdk.system import is_link
from agentkit.sdk.text import without_bom

LOCAL_SETTINGS = ".claude/settings.local.json"
_OWN_FOLDERS = ("cache", "marketplaces", "data", "repos")
_OVERRIDES: Mapping[str, Exposure] = {"off": "INTERNAL", "user-invocable-only": "EXPLICIT"}
_MANIFEST = ".claude-plugin/plugin.json"
_NAME = r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,127}"
_LARGEST = 1_000_000
_COMMAND_DEPTH = 16


def settings_files(disk: Disk, home: str) -> list[str]:
    """The user's settings, then the project's from its top down. A later value wins."""
    # Started in a subfolder, the host reads that folder's settings and the top's local ones.
    own = [up for up in disk.project[::-1] if up == disk.start or not disk.as_host]
    local = dict.fromkeys([*disk.project[-1:], *own])
    paths = [f"{home}/settings.json", *(f"{up}/.claude/settings.json" for up in own)]
    return paths + [f"{up}/{LOCAL_SETTINGS}" for up in local]


def read_settings(disk: Disk, home: str) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    denied = []
    for settings in map(disk.read, settings_files(disk, home)):
        denied += dig(settings, list, "permissions", "deny")
        for key, value in dig(settings, dict).items():
            merged[key] = dig(merged, dict, key) | value if isinstance(value, dict) else value
    return merged | {"permissions": {"deny": denied}}


def read_state(disk: Disk, home: str) -> object:
    """What the host records for itself: the folders trusted, and how often each Skill was used."""
    path = f"{home}/.claude.json"
    return disk.read(path if disk.exists(path) else f"{os.path.dirname(home)}/.claude.json")


def all_skills(disk: Disk, home: str, found: Sequence[Skill]) -> Iterator[Skill]:
    """The roots' Skills and all the others, in order of precedence."""
    settings = read_settings(disk, home)
    plugins = _Plugins(disk, home, dig(settings, dict, "enabledPlugins"))
    skills = [*found, *(_commands_and_added(disk, home) if disk.as_host else ())]
    skills += plugins.inline()
    skills += plugins.installed()
    for folder in (skill for skill in found if skill.installed):
        if (folder.scope, folder.alias) == ("user", "synced") and not os.path.lexists(folder.path):
            skills += _downloads(disk, folder.location)
        elif disk.as_host or not os.path.lexists(folder.path):
            skills += plugins.among_skills(folder)
    rules = [rule for rule in settings["permissions"]["deny"] if str(rule).startswith("Skill")]
    for skill in skills:
        override = "" if skill.kit else dig(settings, str, "skillOverrides", skill.command)
        if override:
            exposure = _OVERRIDES.get(override, "AUTO")
            skill = skill._replace(exposure=exposure, name_only=override == "name-only")
        if override == "off" and disk.as_host:
            skill = skill._replace(withheld="`skillOverrides` turns it off")
        if rules and not skill.withheld and any(_denies(rule, skill.command) for rule in rules):
            skill = skill._replace(withheld="`permissions.deny` forbids it", denied=True)
        yield skill


def loaded(skill: Skill, header: Header, as_host: bool) -> Skill:
    """A Skill as the host takes it from its text."""
    name = skill.name.removeprefix(f"{skill.kit}:")
    in_plugin = bool(skill.kit) and ":" in skill.alias
    if in_plugin and not skill.is_command_file and re.fullmatch(_NAME, name):
        skill = skill._replace(alias=f"{skill.kit}:{name}")
    # A plugin's Skill answers to its `name`, but is listed by its folder if it has one of its own.
    if in_plugin and (not as_host or skill.command.endswith(":")):
        skill = skill._replace(command=skill.alias)
    if not as_host:
        return skill
    if without_bom(header.lead):  # after a blank line, frontmatter is just text
        header, skill = header._replace(fields={}, first_line="---"), skill._replace(name="")
    paths = dig(header.fields, list, "paths") or dig(header.fields, str, "paths").split(",")
    conditional = {str(path).strip() for path in paths} - {"", "**"}
    reasons = {
        "its SKILL.md is larger than 1 MB": header.size > _LARGEST,
        "it is hidden until a file that its `paths` match is touched": conditional
        and not (in_plugin or skill.is_command_file),
        "what a plugin brings is listed only with a `description`": in_plugin
        and not (header.fields.get("description") or header.fields.get("when_to_use")),
    }
    if why := next(filter(reasons.get, reasons), ""):
        skill = skill._replace(withheld=why, denied=False)
    heading = re.sub(r"^#+\s+", "", header.first_line.strip()) or "Skill"
    heading = heading if len(heading) <= 100 else f"{heading[:97]}..."
    return skill._replace(
        description=dig(header.fields, str, "description").strip() or heading,
        when_to_use=dig(header.fields, str, "when_to_use"),
    )


def _denies(rule: str, command: str) -> bool:
    """`Skill` is every Skill, `Skill(x)` one, and `Skill(x *)` those that begin so."""
    named = rule.removeprefix("Skill(").removesuffix(")").removeprefix("/")
    if named.endswith((" *", ":*")):
        return command.startswith(named[:-2])
    return rule == "Skill" or named in (command, "*")


def _commands_and_added(disk: Disk, home: str) -> Iterator[Skill]:
    """The Skills in the folders given to `--add-dir`, and then every command file."""
    listed = os.environ.get("AGENTKIT_ADD_DIR", "").split(os.pathsep)
    added = [disk.resolve(path) for path in map(os.path.expanduser, listed) if os.path.isabs(path)]
    roots = [Root(f"{home}/commands", "user")]
    roots += [Root(f"{up}/.claude/commands", "project") for up in disk.project]
    roots += [Root(f"{folder}/.claude/commands", "project", folder) for folder in added]
    roots = [root._replace(depth=_COMMAND_DEPTH, commands=True) for root in roots]
    for root in (*(Root(f"{up}/.claude/skills", "project", up) for up in added), *roots):
        if real := disk.enter(root.path, root.within):
            yield from disk.skills(root._replace(path=real, hidden=True))


def _downloads(disk: Disk, synced: str) -> Iterator[Skill]:
    """The Skills from the user's account lie directly in `synced`, or in a folder for each."""
    inner = [f"{synced}/{name}" for name in disk.folders(synced)]
    for root in (synced, *(path for path in inner if not disk.exists(f"{path}/{SKILL_FILE}"))):
        why = "" if disk.exists(f"{root}/manifest.json") else "`synced` is for the host's downloads"
        yield from (skill._replace(withheld=why) for skill in disk.skills(Root(root, "synced")))


class _Plugins:
    """A plugin's key is `name@marketplace`, as in the host's `enabledPlugins`."""

    def __init__(self, disk: Disk, home: str, enabled: Mapping[str, object]) -> None:
        self._disk, self._home = disk, home
        self._enabled = {key: on for key, on in enabled.items() if isinstance(on, bool | list)}

    def installed(self) -> Iterator[Skill]:
        """Both layouts: `<kit>/skills/<skill>`, and the copies that the host's registry names."""
        disk, root = self._disk, self._root()
        if root is None:
            return
        for name in disk.folders(root):
            folder = None if name in _OWN_FOLDERS else disk.inside(root, f"{name}/skills")
            for skill in disk.skills(Root(folder, "plugin", root)) if folder else ():
                why = "it is in no plugin that the host has installed"
                yield skill._replace(root=root, kit=name.removeprefix("ak-"), withheld=why)
        registry = dig(disk.read(f"{root}/installed_plugins.json"), dict, "plugins")
        for key, copies in sorted(registry.items()):
            copy = self._live(copies) if self._enabled.get(key, True) else None
            if copy and (cached := disk.inside(root, self._real(root, copy, "installPath"))):
                source, entry = self._entry(key, root, cached)
                for skill in self._skills(key, source, entry):
                    yield skill._replace(root=root, version=dig(copy, str, "version"))

    def inline(self) -> Iterator[Skill]:
        """The plugins, or folders of them, that a variable names. A project cannot set it."""
        disk, name = self._disk, "CLAUDE_CODE_PLUGIN_DIRS"
        listed = dig(disk.read(f"{self._home}/settings.json"), str, "env", name)
        paths = map(os.path.expanduser, (listed or os.environ.get(name, "")).split(os.pathsep))
        for top in map(disk.resolve, filter(os.path.isabs, paths)):
            folders = [top]
            if not disk.exists(f"{top}/{_MANIFEST}"):
                inner = (f"{top}/{each}" for each in disk.folders(top))
                folders = [each for each in inner if disk.exists(f"{each}/{_MANIFEST}")] or folders
            for folder in folders:
                own = dig(disk.read(f"{folder}/{_MANIFEST}", within=folder), str, "name")
                key = f"{own or os.path.basename(folder)}@inline"
                if self._enabled.get(key, True):
                    yield from self._skills(key, folder, {})

    def among_skills(self, folder: Skill) -> Iterator[Skill]:
        """The Skills of a plugin that was put straight into a folder of Skills."""
        key, disk = f"{folder.alias}@skills-dir", self._disk
        if not (disk.exists(f"{folder.location}/{_MANIFEST}") and self._enabled.get(key, True)):
            return
        why = ""
        if disk.as_host and folder.scope == "project":
            projects = dig(read_state(disk, self._home), dict, "projects")
            # On Windows, it may hold one folder under several spellings.
            trusted = (up for up in projects if dig(projects, bool, up, "hasTrustDialogAccepted"))
            if {*map(os.path.normcase, trusted)}.isdisjoint(map(os.path.normcase, disk.project)):
                why = "a project's plugin waits until you trust the folder"
        for skill in self._skills(key, folder.location, {}):
            if skill.location != folder.location:
                yield skill._replace(root=folder.root, withheld=why)

    def _root(self) -> str | None:
        chosen = os.getenv("AGENTKIT_PLUGIN_DIR") or os.getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        if chosen and (
            not os.path.isabs(chosen)
            or ".." in with_slashes(chosen).split("/")
            or (self._disk.exists(chosen) and is_link(os.path.normpath(chosen)))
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

    def _entry(self, key: str, root: str, copy: str) -> tuple[str, object]:
        """The folder that the host reads a plugin from, and its entry in its marketplace."""
        disk, (name, _, marketplace) = self._disk, key.partition("@")
        markets = disk.read(f"{root}/known_marketplaces.json") if disk.as_host else {}
        known = dig(markets, dict, marketplace)
        local = dig(known, str, "source", "source") == "directory"
        top = self._real(root, known, "installLocation") if local else ""
        top = top or disk.inside(root, f"marketplaces/{marketplace}") or copy
        top = top if disk.exists(top) else copy
        market = disk.read(f"{top}/.claude-plugin/marketplace.json", within=top)
        entries = dig(market, list, "plugins")
        entry = next((each for each in entries if dig(each, str, "name") == name), None)
        source = dig(entry, str, "source") if local else ""
        return (source and disk.inside(top, source)) or copy, entry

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
        skills = self._within(folder, paths, Root("", "plugin", folder))
        skills = skills or self._within(folder, ["."], Root("", "plugin", folder, depth=0))
        if self._disk.as_host:
            paths = _listed(own.get("commands")) + _listed(listed.get("commands")) or ["commands"]
            root = Root("", "plugin", folder, _COMMAND_DEPTH, commands=True)
            skills += self._within(folder, paths, root)
        for rank, skill in enumerate(skills):
            name = skill.alias
            if not skill.is_command_file:
                name = re.sub(r"(?a)[^\w.-]", "-", name)
            alias, command = (plugin, "") if skill.location == folder else (name, name)
            yield skill._replace(
                alias=f"{plugin}:{alias}", command=f"{plugin}:{command}", kit=plugin, rank=rank
            )

    def _within(self, plugin: str, paths: list[object], root: Root) -> list[Skill]:
        """What a manifest's paths name: each is a Skill, a command file, or a folder of either."""
        disk = self._disk
        skills: list[Skill | None] = []
        for path in (disk.inside(plugin, path) for path in paths if isinstance(path, str)):
            if not (path and disk.exists(path)):
                continue
            if os.path.basename(path) == SKILL_FILE and not root.commands:
                disk.skipped(path, "the manifest must name its folder, or the host ignores it.")
            elif disk.exists(f"{path}/{SKILL_FILE}") or (root.commands and path.endswith(".md")):
                skills.append(disk.skill(root._replace(path=os.path.dirname(path)), path))
            elif root.depth:
                skills += disk.skills(root._replace(path=path))
        return list({skill.location: skill for skill in skills if skill}.values())


def _listed(value: object) -> list[object]:
    """A list, its only item, or nothing."""
    return value if isinstance(value, list) else [] if value is None else [value]
