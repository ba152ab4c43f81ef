"""What makes a fork a Skill of its own: a free alias, and that alias as its name."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from agentkit.skills.tree import File, Tree

_FRONTMATTER = re.compile(rb"(?:\xef\xbb\xbf)?---[ \t]*(\r?\n)(.*?)^---[ \t]*\r?$", re.M | re.S)
_NAME = re.compile(rb"""^["']?name["']?[ \t]*:.*\n(?:[ \t]+[^\s#].*\n)*""", re.M)
# Leaves room for the prefix and a number within the 64 bytes of an identity.
_LONGEST_STEM = 56


def fork_alias(alias: str, taken: Iterable[str]) -> str:
    """`ak-plan` becomes `plan`, and `ops:rollout` becomes `my-rollout`."""
    name = re.sub(r"[^a-z0-9._]+", "-", alias.lower().rpartition(":")[2])
    stem = re.sub(r"^(ak-)+", "", name)[:_LONGEST_STEM].strip("-._")
    numbered = (f"my-{stem}-{number}" for number in itertools.count(2))
    choices = itertools.chain([stem] if name.startswith("ak-") else [], [f"my-{stem}"], numbered)
    used = {each.lower() for each in taken}
    return next(choice for choice in choices if choice not in used)


def renamed(tree: Tree, alias: str) -> Tree:
    """The tree with this `name` in its frontmatter. No other byte changes."""
    file = tree["SKILL.md"]
    content, name = file.content, f"name: {alias}".encode()
    if found := _FRONTMATTER.match(content):
        line = name + found[1]
        fields, count = _NAME.subn(line, found[2])
        fields = fields if count else line + fields
        content = content[: found.start(2)] + fields + content[found.end(2) :]
    else:
        content = b"---\n" + name + b"\n---\n" + content
    return Tree({**tree, "SKILL.md": File(content, file.mode)})
