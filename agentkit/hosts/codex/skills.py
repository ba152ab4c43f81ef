"""Which Skills Codex loads: its settings, each Skill's policy, and its plugins."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator, Sequence

from agentkit.sdk.hosts import Disk, Header, Root, dig
from agentkit.sdk.skills import Skill

_MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")


def all_skills(disk: Disk, home: str, found: Sequence[Skill]) -> Iterator[Skill]:
    """The roots' Skills and the enabled plugins', as settings and policies leave them."""
    for skill in (*found, *_plugin_skills(disk, home)):
        if disk.as_host and (plugin := _plugin_around(disk, skill)):
            skill = skill._replace(alias=f"{plugin}:{skill.alias}", kit=plugin)
        settings = disk.read_yaml(f"{skill.location}/agents/openai.yaml", skill.location)
        if dig(settings, dict, "policy").get("allow_implicit_invocation") is False:
            skill = skill._replace(exposure="EXPLICIT")
        yield skill


def loaded(disk: Disk, home: str, skill: Skill, header: Header) -> Skill:
    """A Skill goes by its `name`, and is withheld if Codex rejects it or the user turned it off."""
    name = " ".join(dig(header.fields, str, "name").split()) or skill.bare_name
    command = f"{skill.kit}:{name}" if skill.kit else name
    turned_off = any(
        dig(rule, str, "name") == command
        or disk.resolve(dig(rule, str, "path") or "/") == skill.path
        for rule in dig(_config(disk, home), list, "skills", "config")
        if dig(rule, dict).get("enabled") is False
    )
    reasons = {
        "Codex needs frontmatter, from the file's first byte": header.lead or not header.fields,
        "Codex needs a `description`": not dig(header.fields, str, "description").strip(),
        "Codex takes no name of more than 64 characters": len(name) > 64,
        "Codex follows a link to a folder, but not to a SKILL.md": skill.file,
        "`skills.config` turns it off": turned_off,
    }
    return skill._replace(command=command, withheld=next(filter(reasons.get, reasons), ""))


def _config(disk: Disk, home: str) -> object:
    return disk.read(f"{home}/config.toml", tomllib.loads) if disk.as_host else {}


def _plugin_skills(disk: Disk, home: str) -> Iterator[Skill]:
    cache = disk.enter(f"{home}/plugins/cache") if disk.as_host else None
    for key, plugin in dig(_config(disk, home), dict, "plugins").items():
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
