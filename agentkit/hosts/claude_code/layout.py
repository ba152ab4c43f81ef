"""What Claude Code would load from a repository, by its projects and its plugins' manifests."""

import json
import posixpath
from collections.abc import Iterator

from agentkit.hosts.claude_code.agent_checks import agent_faults, rule_faults
from agentkit.hosts.claude_code.hook_checks import hook_faults
from agentkit.hosts.claude_code.plugin_checks import (
    entry_faults,
    manifest_faults,
    misplaced_faults,
    name_faults,
    paths_under,
    plugin_faults,
    unlisted_faults,
)
from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault, dig

_MANIFESTS = ("/.claude-plugin/plugin.json", "/.claude-plugin/marketplace.json")
_KEYS = ("skills", "commands")


def read_layout(folder: Folder) -> tuple[list[str], list[Fault]]:
    """The files of the Skills and commands that it would load, and the faults on the way there."""
    faults: list[Fault] = []
    projects = {path.rpartition("/.claude/")[0] for path in folder.paths if "/.claude/" in path}
    places = {key: {folder.resolve(f"{top}/.claude/{key}") for top in projects} for key in _KEYS}
    plugins = set()
    for manifest in (path for path in folder.paths if path.endswith(_MANIFESTS)):
        for home, plugin in _plugins(folder, manifest, faults):
            plugins.add(folder.resolve(home))
            for key, path in _named_paths(folder, manifest, home, plugin, faults):
                places[key].add(folder.resolve(path))
    for home in sorted(plugins):
        faults += plugin_faults(folder, home)
    for top in sorted(projects):
        faults += rule_faults(folder, f"{top}/.claude")
        for name in ("settings.json", "settings.local.json"):
            faults += hook_faults(folder, top, f"{top}/.claude/{name}")
    for home in sorted({*plugins, *(f"{top}/.claude" for top in projects)}):
        faults += agent_faults(folder, home, is_plugin=home in plugins)
    skills = {posixpath.dirname(path) for path in folder.named("SKILL.md")}
    loaded = {each for each in skills if places["skills"] & {each, posixpath.dirname(each)}}
    for skill in skills - loaded - {*map(folder.resolve, folder.links)}:
        nearest = next((p for p in _parents(skill) if p in skills or p in places["skills"]), "")
        if nearest.endswith("/skills"):
            remedy = "Move its folder directly into skills/, or name it in the plugin's manifest."
            message = "Claude Code looks for no Skill in a subfolder."
            faults.append(Fault("too_deep", message, remedy, path=f"{skill}/SKILL.md"))
    named = (path for place in places["commands"] for path in (place, *folder.below(place)))
    commands = [path for path in named if path.endswith(".md") and _is_command(folder, path)]
    return [*(f"{each}/SKILL.md" for each in loaded), *commands], faults


def _is_command(folder: Folder, path: str) -> bool:
    return path in folder.files or path in folder.links


def _plugins(folder: Folder, manifest: str, faults: list[Fault]) -> Iterator[tuple[str, object]]:
    """The folder and the entry of each plugin that a manifest describes."""
    try:
        content = json.loads(folder.read(manifest))
    except (OSError, ValueError, RecursionError) as error:
        message = f"it is invalid JSON (line {getattr(error, 'lineno', 1)})."
        faults.append(Fault("unloadable", message, "Correct it.", path=manifest))
        return
    top, is_market = manifest.rpartition("/.claude-plugin/")[0], manifest.endswith(_MANIFESTS[1])
    if is_market and not dig(content, str, "owner", "name"):
        message = "Claude Code refuses a marketplace that has no owner."
        faults.append(
            Fault("never_loaded", message, 'Add "owner": {"name": "..."}.', path=manifest)
        )
    for plugin in dig(content, list, "plugins") if is_market else [content]:
        if dig(plugin, dict, "source"):  # it is fetched from elsewhere
            continue
        source = dig(plugin, str, "source") or "./"
        base = "" if source.startswith(".") else dig(content, str, "metadata", "pluginRoot")
        home = posixpath.join(top, base, source)
        if folder.lacks(home):
            faults.append(_nothing_loads(manifest, source))
        faults += [*manifest_faults(manifest, plugin), *name_faults(manifest, plugin)]
        if is_market:
            faults += entry_faults(folder, manifest, home, plugin)
            faults += misplaced_faults(folder, home, plugin)
        else:
            faults += unlisted_faults(folder, manifest, home, plugin)
        yield home, plugin


def _named_paths(
    folder: Folder, manifest: str, home: str, plugin: object, faults: list[Fault]
) -> Iterator[tuple[str, str]]:
    """Each place of `skills` or `commands` in one plugin."""
    yield "skills", home
    yield from ((key, f"{home}/{key}") for key in _KEYS)
    for key in (*_KEYS, "agents", "hooks", "mcpServers"):
        for written in paths_under(plugin, key):
            path = f"{home}/{written}"
            if key in _KEYS:
                yield key, path
            if folder.lacks(path) or (key == "skills" and written.endswith("SKILL.md")):
                faults.append(_nothing_loads(manifest, written))


def _nothing_loads(manifest: str, written: str) -> Fault:
    message, remedy = f"nothing loads from {written}.", "Name a folder that exists."
    return Fault("never_loaded", message, remedy, f'"{written}"', manifest)


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
