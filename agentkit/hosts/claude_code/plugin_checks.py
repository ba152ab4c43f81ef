"""The mistakes for which Claude Code drops a plugin, or one of its hooks, servers or agents."""

import json
import re
from collections.abc import Iterator
from difflib import get_close_matches

from agentkit.hosts.claude_code.checks import unknown_tools
from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault, dig

_SHAPES = {"author": (dict, 'an object, as {"name": "..."}'), "repository": (str, "a string")}
# It gains events often, so a name is wrong only if it is nearly one of these.
_EVENTS = ("PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart", "SessionEnd", "Stop")
_HOOK_TYPES = ("command", "http", "prompt", "agent", "mcp_tool")
_RESERVED = r"(?:claude|anthropics?)(?:-|$)|cc-plugin-"
_PLUGIN_FILE = r'\$\{?CLAUDE_PLUGIN_ROOT\}?"?/([\w./-]+\.\w+)(?![\w$*{])'
_QUOTED = r""""[^"]*"|'[^']*'"""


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
    own = dig(_json(folder, f"{home}/.claude-plugin/plugin.json"), str, "version")
    if own and (listed := dig(entry, str, "version")) not in ("", own):
        message = f"{dig(entry, str, 'name')} is listed as {listed}, and installs as {own}."
        yield Fault(
            "version_ignored", message, "Remove the entry's version.", f'"{listed}"', market
        )


def plugin_faults(folder: Folder, home: str) -> Iterator[Fault]:
    """Those of a plugin's hooks and servers."""
    for name in ("hooks/hooks.json", ".claude-plugin/plugin.json"):
        content = _json(folder, path := f"{home}/{name}")
        if name.startswith("hooks/") and dig(content, list, "hooks"):
            message = "`hooks` is a list, so none of them is loaded."
            remedy = "Make it an object, with a list under each event's name."
            yield Fault("never_loaded", message, remedy, '"hooks"', path)
        for event, groups in dig(content, dict, "hooks").items():
            for meant in () if event in _EVENTS else get_close_matches(event, _EVENTS, 1, 0.88):
                message, remedy = f"no event is named {event}.", f"You probably mean {meant}."
                yield Fault("never_loaded", message, remedy, f'"{event}"', path)
            for group in dig(groups, list):
                for hook in dig(group, list, "hooks"):
                    yield from _hook_faults(folder, home, path, hook)
    content = _json(folder, path := f"{home}/.mcp.json")
    for name, server in (dig(content, dict, "mcpServers") or dig(content, dict)).items():
        if dig(server, str, "url") and not dig(server, str, "type"):
            message = f"the server {name} has a `url` but no `type`, so Claude Code drops it."
            yield Fault("never_loaded", message, 'Add "type": "http".', f'"{name}"', path)


def _hook_faults(folder: Folder, home: str, path: str, hook: object) -> Iterator[Fault]:
    if (kind := dig(hook, str, "type")) and kind not in _HOOK_TYPES:
        message, remedy = f"no hook has the type {kind}.", f"Use one of {', '.join(_HOOK_TYPES)}."
        yield Fault("never_loaded", message, remedy, f'"{kind}"', path)
    command = dig(hook, str, "command")
    words = " ".join(map(str, [command, *dig(hook, list, "args")]))
    for file in re.findall(_PLUGIN_FILE, words):
        if folder.lacks(f"{home}/{file}"):
            remedy = "Add the file, or correct the hook."
            yield Fault("reference_missing", f"a hook runs {file}.", remedy, file, path)
    if "CLAUDE_PLUGIN_ROOT" in re.sub(_QUOTED, "", command) and not dig(hook, list, "args"):
        message = "a hook fails where the plugin's path holds a space."
        remedy = "Put double quotes around the path that starts with ${CLAUDE_PLUGIN_ROOT}."
        yield Fault("path_unquoted", message, remedy, "CLAUDE_PLUGIN_ROOT", path)


def _json(folder: Folder, path: str) -> object:
    try:
        return json.loads(folder.read(path))
    except (OSError, ValueError, RecursionError):
        return None


def agent_faults(folder: Folder, home: str, *, is_plugin: bool) -> Iterator[Fault]:
    """Those of the agents of a plugin, or of a project's `.claude`."""
    for path in folder.below(f"{home}/agents"):
        is_copilots = path.endswith(".agent.md")
        if path.endswith(".md") and not is_copilots:
            try:
                text = folder.read(path).decode("utf-8-sig", "replace")
            except OSError:
                continue
            if head := re.match(r"(?s)---[ \t]*\r?\n(.*?\n)---", text):
                yield from (f._replace(path=path) for f in _agent_faults(head[1], is_plugin))


def _agent_faults(head: str, is_plugin: bool) -> Iterator[Fault]:
    fields = dict(re.findall(r"(?m)^([\w-]+):(.*(?:\n[ \t-].*)*)", head))
    if fields.keys().isdisjoint(("name", "description")):  # a page that an agent reads
        return
    if not _parses(head):
        message = "the frontmatter is no valid YAML, so Claude Code drops every field of it."
        yield Fault("frontmatter_unreadable", message, "Write long values as `key: |` blocks.")
        return
    if "description" not in fields:
        message = "the model cannot tell when to use this agent."
        yield Fault("command_undescribed", message, "Add a `description` that says what it does.")
    if "allowed-tools" in fields and "tools" not in fields:
        message = "Claude Code ignores `allowed-tools` in an agent, which so has every tool."
        yield Fault("field_ignored", message, "You probably mean `tools`.", "\nallowed-tools")
    yield from unknown_tools("tools", re.sub(r"""#.*|["'\[\]]""", " ", fields.get("tools", "")))
    for key in ("hooks", "mcpServers", "permissionMode") if is_plugin else ():
        if key in fields:
            message = f"Claude Code ignores `{key}` in a plugin's agent."
            yield Fault("field_ignored", message, "Remove it, or move the agent.", f"\n{key}")


def _parses(head: str) -> bool:
    """Claude Code puts quotes around a value of one line that needs them, and tries again."""
    import yaml  # slow to import, and only a repository with agents needs it

    repaired = re.sub(r"(?m)^([\w-]+):[ \t]+[^\s|>].*", r"\1: text", head)
    for text in (head, repaired):
        try:
            for _ in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
                pass
        except yaml.YAMLError:
            continue
        return True
    return False
