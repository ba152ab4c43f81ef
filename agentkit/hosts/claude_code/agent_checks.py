"""The mistakes in the frontmatter of Claude Code's agents and rules."""

import re
from collections.abc import Iterator, Mapping

from agentkit.hosts.claude_code.checks import unknown_tools
from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault

_SKILLS_FIELDS = {"allowed-tools": "tools", "disallowed-tools": "disallowedTools"}
"""What a Skill calls them, and what an agent does."""
_VALUES = {
    "permissionMode": "default manual acceptEdits auto dontAsk bypassPermissions plan",
    "memory": "user project local",
}


def agent_faults(folder: Folder, home: str, *, is_plugin: bool) -> Iterator[Fault]:
    """Those of the agents of a plugin, or of a project's `.claude`."""
    for path, head in _heads(folder, f"{home}/agents"):
        if not path.endswith(".agent.md"):  # which is Copilot's
            yield from (fault._replace(path=path) for fault in _agent_faults(head, is_plugin))


def rule_faults(folder: Folder, home: str) -> Iterator[Fault]:
    for path, head in _heads(folder, f"{home}/rules"):
        if re.search("(?m)^globs:", head) and not re.search("(?m)^paths:", head):
            message = "Claude Code ignores `globs`, and so loads this rule in every session."
            yield Fault("field_ignored", message, "You probably mean `paths`.", "\nglobs", path)


def _heads(folder: Folder, place: str) -> Iterator[tuple[str, str]]:
    """The path and the frontmatter of each Markdown file that has some."""
    for path in (each for each in folder.below(place) if each.endswith(".md")):
        try:
            text = folder.read(path).decode("utf-8-sig", "replace")
        except OSError:
            continue
        if head := re.match(r"(?s)---[ \t]*\r?\n(.*?\n)---", text):
            yield path, head[1]


def _agent_faults(head: str, is_plugin: bool) -> Iterator[Fault]:
    fields = dict(re.findall(r"(?m)^([\w-]+):(.*(?:\n[ \t-].*)*)", head))
    if fields.keys().isdisjoint(("name", "description")):  # a page that an agent reads
        return
    if not _parses(head):
        message = "the frontmatter is no valid YAML, so Claude Code drops every field of it."
        yield Fault("frontmatter_unreadable", message, "Write long values as `key: |` blocks.")
        return
    if not is_plugin and (lacking := {"name", "description"} - fields.keys()):
        message = f"Claude Code does not load a project's agent without a `{lacking.pop()}`."
        yield Fault("never_loaded", message, "Give it a name and a description.")
    elif "description" not in fields:
        message = "the model cannot tell when to use this agent."
        yield Fault("command_undescribed", message, "Add a `description` that says what it does.")
    yield from _ignored_settings(fields, is_plugin)


def _ignored_settings(fields: Mapping[str, str], is_plugin: bool) -> Iterator[Fault]:
    for key, meant in _SKILLS_FIELDS.items():
        if key in fields and meant not in fields:
            message = f"Claude Code ignores `{key}` in an agent, so it limits no tool."
            yield Fault("field_ignored", message, f"You probably mean `{meant}`.", f"\n{key}")
    if rule := re.search(r"(\w+)\(.*?\)", fields.get("disallowedTools", "")):
        message = f"Claude Code reads {rule[0]} as {rule[1]}, and takes the whole tool away."
        remedy = "Name whole tools, and put such a rule under `permissions.deny` in the settings."
        yield Fault("field_ignored", message, remedy, "\ndisallowedTools")
    for key, values in _VALUES.items():
        value = re.search(r"\w+", fields.get(key, ""))
        if value and value[0] not in values.split():
            remedy = f"Use one of {', '.join(values.split())}."
            yield Fault("field_ignored", f"`{key}` has an unknown value.", remedy, f"\n{key}")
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
