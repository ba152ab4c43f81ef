"""Which Skills Codex loads: its settings, each Skill's policy, and its plugins."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from agentkit.sdk.hosts import Disk, Root, dig
from agentkit.sdk.skills import Skill

_MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")


def all_skills(disk: Disk, home: str, found: Sequence[Skill]) -> Iterator[Skill]:
    """The roots' Skills and the enabled plugins', as settings and policies leave them."""
    config = disk.read(f"{home}/config.toml", _parse_toml) if disk.as_host else {}
    rules = dig(config, list, "skills", "config")
    off = [rule for rule in rules if dig(rule, dict).get("enabled") is False]
    files = {disk.resolve(path) for rule in off if (path := dig(rule, str, "path"))}
    names = {dig(rule, str, "name") for rule in off}
    for skill in (*found, *_plugin_skills(disk, home, config)):
        if disk.as_host and (plugin := _plugin_around(disk, skill)):
            skill = skill._replace(alias=f"{plugin}:{skill.alias}", kit=plugin)
        if skill.path in files or skill.alias in names:
            skill = skill._replace(withheld="`skills.config` turns it off")
        elif skill.file:
            skill = skill._replace(withheld="Codex follows a link to a folder, not to a SKILL.md")
        settings = disk.read_yaml(f"{skill.location}/agents/openai.yaml", skill.location)
        if dig(settings, dict, "policy").get("allow_implicit_invocation") is False:
            skill = skill._replace(exposure="EXPLICIT")
        yield skill


def _parse_toml(text: str) -> object:
    import tomllib

    return tomllib.loads(text)


def _plugin_skills(disk: Disk, home: str, config: object) -> Iterator[Skill]:
    cache = disk.enter(f"{home}/plugins/cache") if disk.as_host else None
    for key, plugin in dig(config, dict, "plugins").items():
        name, _, marketplace = key.partition("@")
        enabled = dig(plugin, dict).get("enabled") is not False
        if cache and enabled and (copies := disk.inside(cache, f"{marketplace}/{name}")):
            for version in list(disk.folders(copies))[-1:]:
                manifest = disk.read(f"{copies}/{version}/{_MANIFESTS[0]}", within=copies)
                relative = dig(manifest, str, "skills") or "skills"
                if path := disk.inside(f"{copies}/{version}", relative):
                    skills = disk.skills(Root(path, "plugin", copies, depth=6))
                    yield from (skill._replace(root=cache, version=version) for skill in skills)


def _plugin_around(disk: Disk, skill: Skill) -> str:
    """The name in the nearest plugin manifest above a Skill, which Codex puts before its own."""
    folder = skill.location
    while folder not in (os.sep, *disk.project[-1:]):
        folder = os.path.dirname(folder)
        for manifest in (f"{folder}/{name}" for name in _MANIFESTS):
            if disk.exists(manifest):
                return dig(disk.read(manifest, within=folder), str, "name")
    return ""
