"""What makes a fork a Skill of its own: a free alias, and frontmatter that says whose it is."""

from __future__ import annotations

import itertools
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agentkit.core.catalog.frontmatter import Value, parse_skill
from agentkit.core.catalog.tree import Tree
from agentkit.sdk.skills import SKILL_FILE

# Leaves room for the prefix and a number within the 64 bytes of an identity.
_LONGEST_STEM = 56
# Each costs a parse. Only a file that repeats a key over and over needs more.
_MOST_ATTEMPTS = 50

_OPENING = re.compile(r"\ufeff*\s*---[ \t]*(\r\n?|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?![^\r\n])")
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
    text = file.content.decode(errors="surrogateescape")
    if not _OPENING.match(text):
        text = re.sub("^\ufeff*", r"\g<0>---\n---\n", text)
    text = _having(text, "name", alias, _namings(text, alias))
    metadata = {**parse_skill(_bytes(text)).metadata, "fork-of": original}
    text = _having(
        text, "metadata", metadata, _markings(text, json.dumps(original, ensure_ascii=False))
    )
    return Tree({**tree, SKILL_FILE: replace(file, content=_bytes(text))})


def _having(text: str, key: str, value: Value, attempts: Iterable[str]) -> str:
    old = parse_skill(_bytes(text))
    if old.fields.get(key) and isinstance(value, dict) != isinstance(old.fields[key], dict):
        return text
    wanted = ({**old.fields, key: value}, old.body, old.exposure)
    for attempt in itertools.islice(itertools.chain([text], attempts), _MOST_ATTEMPTS):
        new = parse_skill(_bytes(attempt))
        if (new.fields, new.body, new.exposure) == wanted and (old.repaired or not new.repaired):
            return attempt
    return text


def _namings(text: str, alias: str) -> Iterator[str]:
    start, end, newline = _frontmatter(text)
    yield from _replacements(text, "name", alias)
    yield _splice(text, start, f"{_indent(text[start:end])}name: {alias}{newline}")
    yield _splice(text, text.find("{", start) + 1, f"name: {alias}, ")


def _markings(text: str, original: str) -> Iterator[str]:
    start, end, newline = _frontmatter(text)
    margin, entry = _indent(text[start:end]), f"fork-of: {original}"
    yield from _replacements(text, "fork-of", original)
    for at in _values(text, "metadata"):
        line_end = at + len(re.split("[\r\n]", text[at:end], maxsplit=1)[0])
        for indent in (_indent(text[line_end:end]), f"{margin}  "):
            yield _splice(text, line_end, f"{newline}{indent}{entry}")
        yield _splice(text, text.find("{", at) + 1, f"{entry}, ")
    yield from _replacements(text, "metadata", f"{{{entry}}}")
    if "metadata" not in parse_skill(_bytes(text)).fields:
        yield _splice(text, end, f"{margin}metadata:{newline}{margin}  {entry}{newline}")
        yield _splice(text, text.find("{", start) + 1, f"metadata: {{{entry}}}, ")


def _replacements(text: str, key: str, value: str) -> Iterator[str]:
    for at, extent in itertools.product(_values(text, key), _EXTENTS):
        yield text[:at] + re.sub(extent, lambda _: f" {value}", text[at:], count=1)


def _values(text: str, key: str) -> list[int]:
    """Each place in the frontmatter where this key's value may start."""
    start, end, _ = _frontmatter(text)
    pattern = re.compile(rf"""(?<![\w-]){key}["']?[ \t]*:""")
    return [found.end() for found in pattern.finditer(text, start, end)]


def _frontmatter(text: str) -> tuple[int, int, str]:
    """Where its fields start and end, and its line ending."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    return (opening.end(), closing.start(), opening[1]) if opening and closing else (0, 0, "\n")


def _indent(lines: str) -> str:
    """That of the first line which is neither blank nor a comment."""
    found = re.search(r"(?<![^\r\n])([ \t]*)[^\s#]", lines)
    return found[1] if found else ""


def _splice(text: str, at: int, addition: str) -> str:
    return text[:at] + addition + text[at:]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
