"""The mistakes in a Skill's text that are particular to Claude Code."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from agentkit.sdk.hosts import Fault

_BOOLEAN = "true false yes no on off 1 0"
_VALUES = {"disable-model-invocation": _BOOLEAN, "user-invocable": _BOOLEAN}
_VALUES |= {"shell": "bash powershell", "context": "fork inline"}
_CODE_SPAN = re.compile(r"(?<!`)`[^`\n]+`")
# Its tools come and go, so a name in capitals is wrong only if it is nearly one of these.
_LASTING_TOOLS = ("AskUserQuestion", "Bash", "Edit", "Glob", "Grep", "WebFetch", "WebSearch")
# The start of a path, with or without its braces.
_VARIABLE = r'\$\{?(CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|SKILL_DIR))\}?("?/[\w./-]*)'
# The first three arguments replace these. There are seldom more.
_AMOUNT = r"\$[0-2][.,]\d"


def skill_faults(text: str, fields: Mapping[str, str]) -> Iterator[Fault]:
    if (lead := re.match(r"\s+---(?=\s)", text)) and fields:
        message = "there is space before the first ---, so Claude Code ignores the frontmatter."
        remedy = "Make --- the file's first line."
        yield Fault("frontmatter_unreadable", message, remedy, edit=(lead[0], "---"))
    for field, values in _VALUES.items():
        if fields.get(field) and fields[field].lower() not in values.split():
            remedy = f"Use {' or '.join(values.split()[:2])}."
            yield Fault("field_ignored", f"`{field}` has an unknown value.", remedy, f"\n{field}")
    if fields.get("agent") and fields.get("context") != "fork":
        message = "Claude Code ignores `agent` without `context: fork`."
        yield Fault("field_ignored", message, "Add that, or remove `agent`.", "\nagent")
    yield from unknown_tools("allowed-tools", fields.get("allowed-tools", ""))
    for line in re.findall(r"(?m)^.* !`.*", text) if " !`" in text else ():
        # The span's closing backtick would open a command, which the next backtick closes.
        if span := next((s for s in _CODE_SPAN.findall(line) if s.endswith(" !`")), None):
            message = f"some versions of Claude Code run what follows {span} as a command."
            yield Fault("runs_by_accident", message, "Put a space after the `!`.", span)
    if "$" in text:
        yield from _unbraced_variable(text)
        takes_arguments = "argument-hint" in fields or "$ARGUMENTS" in text
        replaced = _replaced_by_arguments(text, takes_arguments=takes_arguments)
        yield from {fault.code: fault for fault in reversed(list(replaced))}.values()
    for field, pattern in (("description", r"<[A-Za-z][\w-]*>"), ("name", "claude|anthropic")):
        if found := re.search(pattern, fields.get(field, "")):
            message = f'claude.ai refuses an upload whose {field} holds "{found[0]}".'
            yield Fault("field_not_standard", message, "Reword it, if you upload it.", f"\n{field}")


def unknown_tools(field: str, written: str) -> Iterator[Fault]:
    """One fault for all the names in a list of tools that Claude Code does not have."""

    def is_unknown(name: str) -> bool:
        if name[0].islower():
            return not name.startswith("mcp__")
        return name not in _LASTING_TOOLS and bool(get_close_matches(name, _LASTING_TOOLS, 1, 0.85))

    names = re.findall(r"(?<![^\s,])[A-Za-z][\w/.-]*", re.sub(r"\([^)]*\)", "", written))
    if unknown := list(dict.fromkeys(filter(is_unknown, names))):
        message = f"Claude Code has no tool named {', '.join(unknown)}, so that grants nothing."
        remedy = "Name tools as Claude Code does, such as Read, Bash(git *) or mcp__server__tool."
        yield Fault("field_ignored", message, remedy, f"\n{field}")


def _unbraced_variable(text: str) -> Iterator[Fault]:
    """A hook in the frontmatter has them in its environment, but the model's shell does not."""
    head = re.match(r"(?s)\s*---.*?\n---", text) if "CLAUDE_" in text else None
    for found in re.compile(_VARIABLE).finditer(text, head.end() if head else 0):
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.end()]
        name, is_braced = found[1], "{" in found[0] and "}" in found[0]
        # The text may show how a hook is written, or have the model set the variable itself.
        if not is_braced and '"command"' not in line and f"{name}=" not in text:
            message = f"Claude Code fills in ${{{name}}} only with both braces."
            corrected = line.removesuffix(found[0]) + f"${{{name}}}{found[2]}"
            yield Fault("variable_unset", message, "Add them.", found[0], edit=(line, corrected))
            return


def _replaced_by_arguments(text: str, *, takes_arguments: bool) -> Iterator[Fault]:
    """`$0` stands for the first argument of the Skill, `$1` for the second, and so on."""
    for found in re.finditer(r"\$(?<!\\\$)[0-2](?!\w)", text):
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()][-200:]
        is_amount = re.match(_AMOUNT, text[found.start() : found.end() + 2])
        is_in_awk = found[0] != "$2" and re.search(r"\bawk .*'[^']*$", before)
        is_sure = (is_amount and before.count("`") % 2) or (is_in_awk and takes_arguments)
        if is_sure or is_amount or not takes_arguments:
            quote = before[-20:] + text[found.start() : found.end() + 8].partition("\n")[0].rstrip()
            message = f"given arguments, Claude Code replaces the {found[0]} of: {quote.strip()}"
            code = "argument_replaced" if is_sure else "argument_like"
            yield Fault(code, message, "Put a backslash before the $.", quote)
