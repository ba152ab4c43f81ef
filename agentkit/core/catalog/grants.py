"""The tools that a SKILL.md is granted and the commands that it runs, on any reading of it.

A host's parser is not published, and it reads awkward text differently from ours. So what
is written is compared too, and not only what we take it to mean.
"""

import json
import re
from typing import NamedTuple

from pydantic import BaseModel

from agentkit.core.catalog.frontmatter import Document, parse_skill
from agentkit.core.catalog.permissions import allowed_tools, shell_lines
from agentkit.sdk.text import one_line

SHELL_LINES = "shell lines"
# `<<` is YAML's merge key, which can bring in any of the others.
_FIELDS = ("allowed-tools", "disallowed-tools", "hooks", "permissions", "<<")
# The host fills these in first, perhaps with nothing, which joins what stands on either side.
_ARGUMENT = re.compile(r"\$\w+(?:\[\d+\])?")
# Some versions of the host ask for no space before the `!`. A span such as `vec!` is passed over.
_MARK_OR_SPAN = re.compile(r"(!`[^`]+`)|`[^`\n]*`")


class PermissionChange(BaseModel, frozen=True, defer_build=True):
    """What a frontmatter field, or the body's shell lines, gain and lose."""

    field: str
    added: tuple[str, ...]
    removed: tuple[str, ...]

    def __str__(self) -> str:
        sides = (("adds", self.added), ("removes", self.removed))
        return "; ".join(f"{verb} {', '.join(items)}" for verb, items in sides if items)


class _Grant(NamedTuple):
    items: set[str]
    written: str = ""
    """Compared word by word, where the items are the same."""


def changed_grants(old_text: str, new_text: str) -> tuple[PermissionChange, ...]:
    """How two versions of a SKILL.md differ in what they may do."""
    changes = []
    before = _grants(old_text)
    for field, new in _grants(new_text).items():
        old = before[field]
        added, removed = new.items - old.items, old.items - new.items
        if not (added or removed) and _words(field, old) != _words(field, new):
            added, removed = {new.written} - {""}, {old.written} - {""}
        if added or removed:
            gained, lost = (tuple(map(one_line, sorted(side))) for side in (added, removed))
            changes.append(PermissionChange(field=field, added=gained, removed=lost))
    return tuple(changes)


def granted_text(text: str) -> str:
    """All of a SKILL.md's grants, hooks and commands."""
    return " ".join(item for grant in _grants(text).values() for item in grant.items)


def shown(document: Document, field: str) -> str:
    """A field of any shape as text; empty if it is absent."""
    value = document.fields.get(field, "")
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _grants(text: str) -> dict[str, _Grant]:
    text = re.sub(r"\r\n?", "\n", text)
    document = parse_skill(text)
    head = text.removesuffix(document.body) or (text if document.problem else "")
    grants = {}
    for field in _FIELDS:
        items = {shown(document, field)} if document.fields.get(field) else set()
        if field == "allowed-tools":
            items = set(allowed_tools(document))
        entries = re.findall(rf"""(?m)^[ \t"']*{field}[ \t"']*:(.*(?:\n[ \t-].*)*)""", head)
        grants[field] = _Grant(items, " ".join(entries).strip().removesuffix("---"))
    commands = [f"`{command}`" for command in _commands(text)]
    return grants | {SHELL_LINES: _Grant(set(commands), " then ".join(commands))}


def _words(field: str, grant: _Grant) -> list[str]:
    """The order of tools means nothing, nor does the way that their list is written."""
    if field == SHELL_LINES:
        return [grant.written]
    return sorted(re.findall(r"""[^\s,\[\]"'-]+""", grant.written))


def _commands(text: str) -> list[str]:
    """From the whole file, as the host may end the frontmatter at a `---` within a line."""
    commands = shell_lines(text)
    joined = _ARGUMENT.sub("", text)
    joined = _MARK_OR_SPAN.sub(lambda found: f" {found[0]}" if found[1] else found[0], joined)
    known = {_ARGUMENT.sub("", command).strip() for command in commands}
    return commands + [command for command in shell_lines(joined) if command not in known]
