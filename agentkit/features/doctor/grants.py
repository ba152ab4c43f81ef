"""What a Skill is granted and what it runs as it loads, and how an edit changes those."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from pydantic import BaseModel

from agentkit.core.catalog.frontmatter import Document, parse_skill, shell_lines
from agentkit.core.catalog.tree import File
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import one_line

Files = Mapping[str, File]

SHELL_LINES = "shell lines"
# `<<` is YAML's merge key, which can bring in any of the others.
_GRANTING_FIELDS = ("allowed-tools", "disallowed-tools", "hooks", "permissions", "<<")
# The host fills these in first, perhaps with nothing, which joins what stands on either side.
_ARGUMENT = r"\$\w+(?:\[\d+\])?"
# Some versions of the host ask for no space before the `!`. A span such as `vec!` is passed over.
_MARK_OR_SPAN = r"(!`[^`]+`)|`[^`\n]*`"


class PermissionChange(BaseModel, frozen=True, defer_build=True):
    """What a frontmatter field, or the body's shell lines, gain and lose."""

    field: str
    added: tuple[str, ...]
    removed: tuple[str, ...]

    def __str__(self) -> str:
        sides = (("adds", self.added), ("removes", self.removed))
        return "; ".join(f"{verb} {', '.join(items)}" for verb, items in sides if items)


class _Grant(NamedTuple):
    """What one field grants, or what the shell lines run.

    A host's parser is not published, and it reads awkward text differently from ours. So what
    is written is compared too, and not only the `items` that we take it to mean.
    """

    items: set[str]
    written: str
    words: list[str]
    """What counts of `written`."""


def permission_delta(before: Files | None, after: Files) -> tuple[PermissionChange, ...]:
    """How the tools that a Skill is granted, and the commands that it runs, differ."""
    changes, old_grants = [], grants_of(before or {})
    for field, new in grants_of(after).items():
        old = old_grants[field]
        added, removed = new.items - old.items, old.items - new.items
        if not (added or removed) and old.words != new.words:
            added, removed = {new.written} - {""}, {old.written} - {""}
        if added or removed:
            gained, lost = (tuple(map(one_line, sorted(side))) for side in (added, removed))
            changes.append(PermissionChange(field=field, added=gained, removed=lost))
    return tuple(changes)


def skill_text(files: Files) -> str:
    return files[SKILL_FILE].content.decode(errors="replace") if SKILL_FILE in files else ""


def field_as_text(document: Document, field: str) -> str:
    """A field of any shape as text; empty if it is absent."""
    value = document.fields.get(field, "")
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def grants_of(files: Files) -> dict[str, _Grant]:
    """By each granting field, and under SHELL_LINES the commands that run on load."""
    text = re.sub(r"\r\n?", "\n", skill_text(files))
    document = parse_skill(text)
    head = text.removesuffix(document.body) or (text if document.problem else "")
    grants = {}
    for field in _GRANTING_FIELDS:
        items = {field_as_text(document, field)} if document.fields.get(field) else set()
        if field == "allowed-tools":
            items = set(document.tools)
        entries = re.findall(rf"""(?m)^[ \t"']*{field}[ \t"']*:(.*(?:\n[ \t-].*)*)""", head)
        written = " ".join(entries).strip().removesuffix("---")
        # The order of tools means nothing, nor does the way that their list is written.
        grants[field] = _Grant(items, written, sorted(re.findall(r"""[^\s,\[\]"'-]+""", written)))
    commands = [f"`{command}`" for command in _commands(text)]
    return grants | {SHELL_LINES: _Grant(set(commands), " then ".join(commands), commands)}


def _commands(text: str) -> list[str]:
    """From the whole file, as the host may end the frontmatter at a `---` within a line."""
    commands = shell_lines(text)
    joined = re.sub(_ARGUMENT, "", text)
    joined = re.sub(_MARK_OR_SPAN, lambda found: f" {found[0]}" if found[1] else found[0], joined)
    known = {re.sub(_ARGUMENT, "", command).strip() for command in commands}
    return commands + [command for command in shell_lines(joined) if command not in known]
