"""Every folder that may hold a Skill, in order of precedence.

The modules that parse manifests are imported only where there is a manifest: pydantic takes
longer to import than a thousand Skills take to find.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agentkit.core.catalog.identity import KIT_PREFIX, identity_of
from agentkit.core.catalog.places import CODEX, Places
from agentkit.core.catalog.skill import SKILL_FILE, Exposure, Scope, Skill
from agentkit.core.catalog.walk import LINK_REMEDY, Walk
from agentkit.core.locations import is_within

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
