"""A fork is a Skill of its own: it has a free alias, and frontmatter that says whose copy it is."""

from __future__ import annotations

import itertools
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agentkit.core.catalog.frontmatter import Document, Value, parse_skill
from agentkit.core.catalog.tree import Tree
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import without_bom

# Leaves room for the prefix and a number within the 64 bytes of an identity.
_LONGEST_STEM = 56
# Each costs a parse. Only a file that repeats a key over and over needs more.
_MOST_ATTEMPTS = 50

_OPENING = r"\s*---[ \t]*(?=[\r\n])"
# The head is what lies between the fences, so it starts and ends with a line ending.
_HEAD = rf"(?s){_OPENING}(?P<head>.*?[\r\n])---[ \t]*(?![^\r\n])"
# How far a value may reach: one word or quotation, its line, or the indented lines below too.
_EXTENTS = (
    r"""[ \t]*("[^"]*"|'[^']*'|[^\s,}]*)""",
    r"[^\r\n]*",
    r"[^\r\n]*([\r\n]+[ \t]+[^\s#][^\r\n]*)*",
)


def fork_alias(alias: str, taken: Iterable[str]) -> str:
    """`ak-plan` becomes `plan`, and `ops:rollout` becomes `my-rollout`."""
    name = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", alias.lower().rpartition(":")[2]))
    stem = re.sub(r"^(ak-)+", "", name)[:_LONGEST_STEM].strip("-._")
    numbered = (f"my-{stem}-{number}" for number in itertools.count(2))
    choices = itertools.chain([stem] if name.startswith("ak-") else [], [f"my-{stem}"], numbered)
    used = {each.lower() for each in taken}
    return next(choice for choice in choices if choice not in used)


def forked(tree: Tree, alias: str, original: str) -> Tree:
    """The tree with this `name`, and with `fork-of` under `metadata`. No other byte changes.

    Frontmatter is often not YAML, so no YAML writer can keep it. Each likely edit is tried, and
    the first that the catalog's parser reads as just that change is taken. With none, as when
    `metadata` is no mapping, the key is left out.
    """
    if SKILL_FILE not in tree:  # such a candidate is blocked, but can still be previewed
        return tree
    file = tree[SKILL_FILE]
    saved = file.content.decode(errors="surrogateescape")
    text = without_bom(saved)
    bom = saved.removesuffix(text)
    if not re.match(_OPENING, text):
        text = f"---\n---\n{text}"
    if not (found := re.match(_HEAD, text)):
        return tree
    head = found["head"]
    head = _having(head, "name", alias, _settings(head, "name", alias, mappings=[0]))
    metadata = {**_parse(head).metadata, "fork-of": original}
    quoted = json.dumps(original, ensure_ascii=False)
    head = _having(head, "metadata", metadata, _markings(head, quoted))
    text = bom + text[: found.start("head")] + head + text[found.end("head") :]
    return Tree({**tree, SKILL_FILE: replace(file, content=text.encode(errors="surrogateescape"))})


def _having(head: str, key: str, value: Value, attempts: Iterable[str]) -> str:
    """The first attempt that sets `key` and changes nothing else; else the head as it is."""
    old = _parse(head)
    if old.fields.get(key) and isinstance(value, dict) != isinstance(old.fields[key], dict):
        return head
    wanted = ({**old.fields, key: value}, old.body, old.exposure)
    for attempt in itertools.islice(itertools.chain([head], attempts), _MOST_ATTEMPTS):
        new = _parse(attempt)
        if (new.fields, new.body, new.exposure) == wanted and (old.repaired or not new.repaired):
            return attempt
    return head


def _markings(head: str, original: str) -> Iterator[str]:
    """Each likely way to set `fork-of`: in the `metadata` that is there, else in a new one."""
    entry = f"fork-of: {original}"
    yield from _settings(head, "fork-of", original, mappings=_values(head, "metadata"))
    yield from _settings(head, "metadata", f"{{{entry}}}", mappings=[])
    if "metadata" not in _parse(head).fields:
        margin, newline = _indent(head), _newline(head)
        yield f"{head}{margin}metadata:{newline}{margin}  {entry}{newline}"
        yield from _settings(head, "metadata", f"{{{entry}}}", mappings=[0])


def _settings(head: str, key: str, value: str, mappings: list[int]) -> Iterator[str]:
    """Each likely way to replace a key's value, or to add the key where a mapping may start."""

    def edited(at: int, pattern: str, replacement: str) -> str:
        return head[:at] + re.sub(pattern, lambda _: replacement, head[at:], count=1)

    for at, extent in itertools.product(_values(head, key), _EXTENTS):
        yield edited(at, extent, f" {value}")
    for at in mappings:
        for indent in (_indent(head[at:]), _indent(head) + "  "):
            yield edited(at, r"(?=[\r\n])", f"{_newline(head)}{indent}{key}: {value}")
        yield edited(at, r"(?<=\{)", f"{key}: {value}, ")


def _values(head: str, key: str) -> list[int]:
    """Each place where this key's value may start."""
    return [found.end() for found in re.finditer(rf"""(?<![\w-]){key}["']?[ \t]*:""", head)]


def _indent(lines: str) -> str:
    """That of the next line which is neither blank nor a comment."""
    found = re.search(r"[\r\n]([ \t]*)[^\s#]", lines)
    return found[1] if found else ""


def _newline(head: str) -> str:
    return "\r\n" if head.startswith("\r\n") else head[0]


def _parse(head: str) -> Document:
    return parse_skill(f"---{head}---".encode(errors="surrogateescape"))
