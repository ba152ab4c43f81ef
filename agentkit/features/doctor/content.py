"""Problems within one Skill: its frontmatter, its description and the files that it refers to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from agentkit.core.catalog.catalog import read_content
from agentkit.core.catalog.frontmatter import Document
from agentkit.features.doctor.problems import Kind, Problem
from agentkit.features.doctor.references import references
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

# The Agent Skills specification, which the strictest hosts hold a Skill to.
MAX_DESCRIPTION = 1024
MAX_COMPATIBILITY = 500
STANDARD_FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")

_MOST_NAMED = 3

_Fault = tuple[Kind, str, str, float]


def content_problems(skill: Skill, document: Document, longest_entry: int) -> Iterator[Problem]:
    """`longest_entry` is how much of a description and `when_to_use` the host lists."""
    if document.problem:
        remedy = "Make it valid YAML between two --- lines, with each key once."
        faults = [(Kind.FRONTMATTER_UNREADABLE, f"{document.problem}.", remedy, 0.0)]
    else:
        faults = [*_description(document, longest_entry), *_portability(skill, document)]
        faults += _commented_out(skill, document)
    for kind, message, remedy, weight in (*faults, *_missing_files(skill, document)):
        yield Problem(
            kind, f"{skill.alias}: {message}", remedy, (skill.alias,), (skill.path,), weight
        )


def _description(document: Document, longest_entry: int) -> Iterator[_Fault]:
    size = len(document.text("description"))
    listed = len(f"{document.description} {document.text('when_to_use')}".strip())
    if not size:
        message = "Claude Code falls back on the body's first paragraph; other hosts reject it."
        remedy = "Add a `description` that says what the Skill does and when to use it."
        yield Kind.DESCRIPTION_MISSING, message, remedy, 0
    if listed > longest_entry:
        message = (
            f"`description` and `when_to_use` have {listed:,} characters, and Claude Code shows "
            f"its model the first {longest_entry:,}."
        )
        yield Kind.DESCRIPTION_CUT, message, "Put the triggers first and shorten the rest.", listed
    if size > MAX_DESCRIPTION:
        remedy = f"Shorten it to {MAX_DESCRIPTION:,}; move the detail into the body."
        yield Kind.DESCRIPTION_TOO_LONG, f"the description has {size:,} characters.", remedy, size


def _commented_out(skill: Skill, document: Document) -> Iterator[_Fault]:
    """In `description: Fix issue #12 and close it`, YAML reads only "Fix issue"."""
    kept, content = document.text("description"), read_content(skill)
    if kept and isinstance(content, bytes) and f"description: {kept} #".encode() in content:
        message = f'YAML takes what follows "{one_line(kept[-40:])}" for a comment.'
        yield Kind.DESCRIPTION_CUT, message, "Put the description in quotes.", 0


def _portability(skill: Skill, document: Document) -> Iterator[_Fault]:
    kind = Kind.FRONTMATTER_NOT_PORTABLE
    if document.repaired:
        remedy = "Put the value in quotes, above all if it holds `: ` or starts with `[`."
        yield kind, f"{document.repaired}, which only Claude Code repairs.", remedy, 3
    name, folder = document.text("name"), os.path.basename(skill.location)
    if name != folder and (name or document.fields):
        message = f'`name` is "{one_line(name, 70)}", not the folder\'s name.'
        remedy = "Set `name` to the folder's name, or rename the folder."
        yield kind, message if name else "there is no `name`.", remedy, 2
    elif name and not _is_standard_name(name):
        remedy = "Rename it and its folder: up to 64 of a-z, 0-9 and single inner hyphens."
        yield kind, "the name is not in the standard's form.", remedy, 2
    if not isinstance(document.fields.get("description", ""), str):
        yield kind, "`description` is a list or a mapping.", "Put its text in quotes.", 2
    if (size := len(document.text("compatibility"))) > MAX_COMPATIBILITY:
        remedy = f"Shorten it to {MAX_COMPATIBILITY}."
        yield kind, f"`compatibility` has {size:,} characters.", remedy, 1
    if extra := [key for key in document.fields if key not in STANDARD_FIELDS]:
        remedy = "If you upload the Skill, move them under `metadata`. Claude Code accepts them."
        yield Kind.FIELD_NOT_STANDARD, f"{_some(extra)}.", remedy, 0


def _missing_files(skill: Skill, document: Document) -> Iterator[_Fault]:
    def has(path: str) -> bool:
        return os.path.exists(os.path.join(skill.location, path))

    # A bare `scripts/x.sh` means the Skill's own only if it has such a folder.
    missing = [
        path
        for path, certain in references(document.body)
        if not has(path) and (certain or has(path.partition("/")[0]))
    ]
    if missing:
        remedy = "Add the file to the Skill's folder, or correct the reference."
        yield Kind.REFERENCE_MISSING, f"refers to {_some(missing)}.", remedy, len(missing)


def _some(names: list[str]) -> str:
    named = ", ".join(one_line(name, 70) for name in names[:_MOST_NAMED])
    return named + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")


def _is_standard_name(name: str) -> bool:
    """Up to 64 lower-case letters and digits, with single hyphens between them."""
    return len(name) <= 64 and bool(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name))
