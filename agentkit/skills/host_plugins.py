"""The Skills of Claude Code's installed and enabled plugins."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from agentkit.skills.identity import is_alias, plugin_identity
from agentkit.skills.manifests import (
    HostPlugin,
    Installation,
    InstalledPlugins,
    Marketplace,
    read_manifest,
)
from agentkit.skills.skill import SKILL_FILE, Skill
from agentkit.skills.walk import Walk


def host_plugin_skills(
    walk: Walk, root: str, project: Sequence[str], enabled: Mapping[str, object]
) -> Iterator[Skill]:
    registry = read_manifest(walk, f"{root}/installed_plugins.json", InstalledPlugins)
    listings = functools.cache(functools.partial(_listings, walk, root))
    for key, installations in sorted(registry.plugins.items()) if registry else ():
        installation = _live(installations, project)
        if installation and enabled.get(key, True):
            yield from _plugin_skills(walk, root, key, installation, key in enabled, listings)


def _live(installations: Sequence[Installation], project: Sequence[str]) -> Installation | None:
    """This project's copy, else the user's."""
    here = (each for each in installations if _real(each.project_path) in project)
    everywhere = (each for each in installations if not each.project_path)
    return next(here, None) or next(everywhere, None)


def _real(path: str | None) -> str:
    return os.path.realpath(path) if path and "\0" not in path else ""


def _listings(walk: Walk, root: str, marketplace: str) -> dict[str, HostPlugin]:
    path = os.path.join(root, "marketplaces", marketplace, ".claude-plugin", "marketplace.json")
    listed = read_manifest(walk, path, Marketplace) if is_alias(marketplace) else None
    return {plugin.name: plugin for plugin in listed.plugins} if listed else {}


def _plugin_skills(
    walk: Walk,
    root: str,
    key: str,
    installation: Installation,
    switched_on: bool,
    listings: Callable[[str], Mapping[str, HostPlugin]],
) -> Iterator[Skill]:
    name, _, marketplace = key.partition("@")
    folder = walk.inside(root, _real(os.path.join(root, installation.install_path)) or "\0")
    if folder is None or not is_alias(name):
        return
    manifest = read_manifest(walk, f"{folder}/.claude-plugin/plugin.json", HostPlugin)
    listing = listings(marketplace).get(name, HostPlugin())
    if manifest is None:
        return
    if not switched_on and False in (manifest.default_enabled, listing.default_enabled):
        return
    # Plugins that are all cut from their marketplace's root hold each other's Skills.
    if listing.skills and listing.source in (".", "./"):
        paths = listing.skills
    else:
        paths = ["skills", *manifest.skills, *listing.skills]
    locations = [location for path in paths for location in _skill_folders(walk, folder, path)]
    for location in dict.fromkeys(locations or [folder]):
        skill = name if location == folder else os.path.basename(location)
        alias = f"{name}:{skill}"
        if is_alias(skill):
            identity = plugin_identity(name, skill)
            version = installation.version or ""
            yield Skill(identity, alias, "plugin", root, location, alias, name, version)


def _skill_folders(walk: Walk, plugin: str, relative: str) -> list[str]:
    """A manifest's path is a Skill, or a folder of Skills."""
    folder = walk.inside(plugin, relative)
    if folder is None:
        return []
    if walk.watch(os.path.join(folder, SKILL_FILE)):
        return [folder]
    return [os.path.join(folder, name) for name in walk.folders(folder)]
