"""The Skills of Claude Code's enabled plugins."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from agentkit.core.catalog.identity import is_alias, plugin_identity
from agentkit.core.catalog.manifests import (
    HostPlugin,
    Installation,
    InstalledPlugins,
    Marketplace,
    read_manifest,
)
from agentkit.core.catalog.walk import Walk
from agentkit.sdk.skills import SKILL_FILE, Skill

_MARKETPLACE = ".claude-plugin/marketplace.json"


class HostPlugins:
    """A plugin's key is `name@marketplace`, as in the host's `enabledPlugins`."""

    def __init__(self, walk: Walk, enabled: Mapping[str, object]) -> None:
        self._walk, self._enabled = walk, enabled
        self._marketplaces: dict[str, Sequence[HostPlugin]] = {}

    def registered(self, root: str, project: Sequence[str]) -> Iterator[Skill]:
        """The Skills of the copies that the host's registry names."""
        path = f"{root}/installed_plugins.json"
        registry = read_manifest(self._walk, path, InstalledPlugins, follow=True)
        for key, installations in sorted(registry.plugins.items()) if registry else ():
            copy = self._live(installations, project) if self._enabled.get(key, True) else None
            folder = copy and self._walk.inside(root, self._real(root, copy.install_path))
            if copy and folder:
                listing = self._listing(key, root, folder)
                yield from self._skills(key, root, folder, listing, copy.version or "")

    def among_skills(self, root: str, name: str) -> Iterator[Skill]:
        """The Skills of a plugin that was put straight into a folder of Skills."""
        key = f"{name}@skills-dir"
        if self._enabled.get(key, True):
            yield from self._skills(key, root, f"{root}/{name}", HostPlugin(), "")

    def _live(self, copies: Sequence[Installation], project: Sequence[str]) -> Installation | None:
        """This project's copy, else the user's."""
        here = (c for c in copies if c.project_path and self._real("/", c.project_path) in project)
        everywhere = (copy for copy in copies if not copy.project_path)
        return next(here, None) or next(everywhere, None)

    def _real(self, base: str, path: str) -> str:
        return path if "\0" in path else self._walk.resolve(os.path.join(base, path))

    def _listing(self, key: str, root: str, folder: str) -> HostPlugin:
        """The plugin's entry in its marketplace. The host keeps no clone of a local one."""
        name, _, marketplace = key.partition("@")
        clone = f"{root}/marketplaces/{marketplace}"
        cloned = is_alias(marketplace) and self._walk.watch(clone) and not os.path.islink(clone)
        path = f"{clone if cloned else folder}/{_MARKETPLACE}"
        if path not in self._marketplaces:
            listed = read_manifest(self._walk, path, Marketplace)
            self._marketplaces[path] = listed.plugins if listed else ()
        return next((each for each in self._marketplaces[path] if each.name == name), HostPlugin())

    def _skills(
        self, key: str, root: str, folder: str, listing: HostPlugin, version: str
    ) -> Iterator[Skill]:
        manifest = read_manifest(self._walk, f"{folder}/.claude-plugin/plugin.json", HostPlugin)
        if manifest is None:
            return
        if key not in self._enabled and False in (
            manifest.default_enabled,
            listing.default_enabled,
        ):
            return
        # Plugins that are all cut from their marketplace's root hold each other's Skills.
        if listing.skills and listing.source in (".", "./"):
            paths = listing.skills
        else:
            paths = ["skills", *manifest.skills, *listing.skills]
        locations = [location for path in paths for location in self._skill_folders(folder, path)]
        if not locations and self._walk.watch(f"{folder}/{SKILL_FILE}"):
            locations = [folder]
        # The host takes the prefix from the plugin's own manifest, not from its marketplace.
        name = manifest.name if is_alias(manifest.name) else key.partition("@")[0]
        for location in dict.fromkeys(locations):
            skill = name if location == folder else os.path.basename(location)
            if is_alias(name) and is_alias(skill):
                identity, alias = plugin_identity(name, skill), f"{name}:{skill}"
                yield Skill(identity, alias, "plugin", root, location, alias, name, version)

    def _skill_folders(self, plugin: str, relative: str) -> list[str]:
        """A manifest's path is a Skill, its SKILL.md, or a folder of Skills."""
        folder = self._walk.inside(plugin, relative.removesuffix(SKILL_FILE))
        if folder is None:
            return []
        if self._walk.watch(os.path.join(folder, SKILL_FILE)):
            return [folder]
        return [os.path.join(folder, name) for name in self._walk.folders(folder)]
