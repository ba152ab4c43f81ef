"""The mistakes for which Claude Code drops a plugin, or a part of it."""

import posixpath
import re
from collections.abc import Iterator

from agentkit.hosts.claude_code.hook_checks import hook_faults, read_json
from agentkit.sdk.files import is_within
from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault, dig

_SHAPES = {"author": (dict, 'an object, as {"name": "..."}'), "repository": (str, "a string")}
_USUAL_PLACES = {
    "skills": "skills",
    "commands": "commands",
    "agents": "agents",
    "hooks": "hooks/hooks.json",
    "mcpServers": ".mcp.json",
}
_RESERVED = r"(?:claude|anthropics?)(?:-|$)|cc-plugin-"


def paths_under(plugin: object, key: str) -> list[str]:
    """A manifest gives one path, or a list of them."""
    listed = dig(plugin, list, key) or [dig(plugin, str, key)]
    return [each for each in listed if each and isinstance(each, str)]


def manifest_faults(manifest: str, plugin: object) -> Iterator[Fault]:
    """What makes it refuse the whole plugin."""

    def refused(why: str, quote: str) -> Fault:
        message = f"Claude Code refuses the plugin, as {why}."
        return Fault("never_loaded", message, "Correct the manifest.", f'"{quote}"', manifest)

    for key, (kind, shape) in _SHAPES.items():
        if not isinstance(dig(plugin, dict).get(key, kind()), kind):
            yield refused(f"`{key}` must be {shape}", key)
    for key in ("skills", "commands", "agents", "hooks"):
        for path in paths_under(plugin, key):
            if not path.startswith("./") and path != ".":
                yield refused(f"the path {path} must start with ./", path)
            elif key == "agents" and not path.endswith(".md"):
                yield refused(f"`agents` must name .md files, not {path}", path)


def name_faults(manifest: str, plugin: object) -> Iterator[Fault]:
    if re.match(_RESERVED, name := dig(plugin, str, "name")):
        message = f"`claude plugin validate` refuses {name}, which passes for Anthropic's."
        yield Fault("name_reserved", message, "Name it for what it does.", f'"{name}"', manifest)


def entry_faults(folder: Folder, market: str, home: str, entry: object) -> Iterator[Fault]:
    """What it passes over in a marketplace's entry for the plugin at `home`."""
    if paths := paths_under(entry, "hooks"):
        message = "a marketplace cannot name a file of hooks, and the plugin loads with an error."
        remedy = "Remove `hooks`, and keep them in the plugin's hooks/hooks.json."
        yield Fault("never_loaded", message, remedy, f'"{paths[0]}"', market)
    own = dig(read_json(folder, f"{home}/.claude-plugin/plugin.json"), str, "version")
    if own and (listed := dig(entry, str, "version")) not in ("", own):
        message = f"{dig(entry, str, 'name')} is listed as {listed}, and installs as {own}."
        yield Fault(
            "version_ignored", message, "Remove the entry's version.", f'"{listed}"', market
        )


def misplaced_faults(folder: Folder, home: str, entry: object) -> Iterator[Fault]:
    """A manifest outside .claude-plugin is not read, which loses what only it names."""
    if not folder.lacks(f"{home}/.claude-plugin/plugin.json"):
        return
    plugin = read_json(folder, path := folder.resolve(f"{home}/plugin.json"))
    for key, usual in _USUAL_PLACES.items():
        named = map(posixpath.normpath, paths_under(plugin, key))
        is_lost = dig(plugin, dict, key) or not all(is_within(each, usual) for each in named)
        if is_lost and key not in dig(entry, dict):
            message = f"Claude Code reads no manifest here, so its `{key}` never load."
            yield Fault("never_loaded", message, "Move it into .claude-plugin/.", f'"{key}"', path)


def plugin_faults(folder: Folder, home: str) -> Iterator[Fault]:
    """Those of a plugin's hooks and servers."""
    for name in ("hooks/hooks.json", ".claude-plugin/plugin.json"):
        yield from hook_faults(folder, home, f"{home}/{name}")
    content = read_json(folder, path := f"{home}/.mcp.json")
    for name, server in (dig(content, dict, "mcpServers") or dig(content, dict)).items():
        if dig(server, str, "url") and not dig(server, str, "type"):
            message = f"the server {name} has a `url` but no `type`, so Claude Code drops it."
            yield Fault("never_loaded", message, 'Add "type": "http".', f'"{name}"', path)


def unlisted_faults(folder: Folder, manifest: str, home: str, plugin: object) -> Iterator[Fault]:
    """A manifest's list of commands or agents replaces their folder, and does not add to it."""
    for key in ("commands", "agents"):
        listed = tuple(f"{folder.resolve(f'{home}/{each}')}/" for each in paths_under(plugin, key))
        own = folder.resolve(f"{home}/{key}")
        for path in folder.below(own) if listed else ():
            is_one = posixpath.dirname(path) == own and re.search(r"/[a-z][\w-]*\.md$", path)
            if is_one and not f"{folder.resolve(path)}/".startswith(listed):
                message = f"`{key}` leaves out {posixpath.basename(path)}, which so never loads."
                remedy = f"List it, or remove `{key}` so that the whole folder loads."
                yield Fault("never_loaded", message, remedy, f'"{key}"', manifest)
