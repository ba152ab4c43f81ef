"""The mistakes for which Claude Code never runs a hook of a plugin or a project."""

import json
import re
from collections.abc import Iterator
from difflib import get_close_matches

from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault, dig

# It gains events often, so a name is wrong only if it is nearly one of these.
_EVENTS = ("PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart", "SessionEnd", "Stop")
_HOOK_TYPES = ("command", "http", "prompt", "agent", "mcp_tool")
_SHAPE = 'Write {"hooks": {"EVENT": [{"matcher": "...", "hooks": [{"type": "command", ...}]}]}}.'
_NO_TOOLS_NAME = r"[a-z|]+|\w+\([^?|()]*[ :][^()]*\)|.* == .*"
"""A matcher in lower case, or written as a permission or an expression."""
_PLUGIN_FILE = r'\$\{?CLAUDE_PLUGIN_ROOT\}?"?/([\w./-]+\.\w+)(?![\w$*{])'
_QUOTED = r""""[^"]*"|'[^']*'"""


def read_json(folder: Folder, path: str) -> object:
    """None if it is absent or invalid."""
    try:
        return json.loads(folder.read(path))
    except (OSError, ValueError, RecursionError):
        return None


def hook_faults(folder: Folder, home: str, path: str) -> Iterator[Fault]:
    """Those of one file of the plugin or project at `home`."""
    content = read_json(folder, path)
    is_list = dig(content, list, "hooks") and not path.endswith("/plugin.json")
    if is_list or not dig(content, dict).keys().isdisjoint(_EVENTS):
        message = "the events must be keys of an object named `hooks`, so no hook is loaded."
        yield Fault("never_loaded", message, _SHAPE, '"hooks"', path)
    for event, groups in dig(content, dict, "hooks").items():
        faults = list(_event_faults(event, groups))
        for group in dig(groups, list):
            for hook in dig(group, list, "hooks"):
                faults += _command_faults(folder, home, hook)
        yield from (fault._replace(path=path) for fault in faults)


def _event_faults(event: str, groups: object) -> Iterator[Fault]:
    if event not in _EVENTS:
        for meant in get_close_matches(event, _EVENTS, 1, 0.88):
            message, remedy = f"no event is named {event}.", f"You probably mean {meant}."
            yield Fault("never_loaded", message, remedy, f'"{event}"')
    elif why := next(_malformed(groups), ""):
        message = f"Claude Code refuses a hook of {event}, as {why}."
        yield Fault("never_loaded", message, _SHAPE, f'"{event}"')
    elif event == "SessionStart":
        hooks = (hook for group in dig(groups, list) for hook in dig(group, list, "hooks"))
        for kind in sorted({dig(hook, str, "type") for hook in hooks} - {"command", "mcp_tool"}):
            message = f"Claude Code runs no hook of the type {kind} on {event}."
            yield Fault("never_loaded", message, "Use a command instead.", f'"{event}"')
    elif event.endswith("ToolUse"):
        for matcher in (dig(group, str, "matcher") for group in dig(groups, list)):
            if re.fullmatch(_NO_TOOLS_NAME, matcher):
                message = f"the matcher {matcher} is no tool's name, so its hook never runs."
                remedy = 'Name the tool, as "Bash". A rule such as Bash(git *) goes in `if`.'
                yield Fault("never_loaded", message, remedy, json.dumps(matcher))


def _malformed(groups: object) -> Iterator[str]:
    if not isinstance(groups, list):
        yield "the event holds no list"
    for group in dig(groups, list):
        if not isinstance(dig(group, dict).get("hooks"), list):
            yield "an entry has no list named `hooks`"
        if not isinstance(dig(group, dict).get("matcher", ""), str):
            yield "`matcher` is not text"
        for hook in dig(group, list, "hooks"):
            if dig(hook, str, "type") not in _HOOK_TYPES:
                yield f"its `type` is none of {', '.join(_HOOK_TYPES)}"
            if not isinstance(dig(hook, dict).get("timeout", 1), int | float):
                yield "`timeout` is no number"


def _command_faults(folder: Folder, home: str, hook: object) -> Iterator[Fault]:
    command = dig(hook, str, "command")
    words = " ".join(map(str, [command, *dig(hook, list, "args")]))
    for file in re.findall(_PLUGIN_FILE, words):
        if folder.lacks(f"{home}/{file}"):
            remedy = "Add the file, or correct the hook."
            yield Fault("reference_missing", f"a hook runs {file}.", remedy, file)
    bare = re.search("CLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)", re.sub(_QUOTED, "", command))
    if bare and not dig(hook, list, "args"):
        remedy = f"Put double quotes around the path that starts with ${{{bare[0]}}}."
        yield Fault("path_unquoted", "a hook fails where its path holds a space.", remedy, bare[0])
