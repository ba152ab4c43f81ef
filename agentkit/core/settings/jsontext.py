"""Editing the text of a valid JSON object, which may have comments and trailing commas."""

import json
import re
from typing import NamedTuple

from agentkit.sdk.settings import KeyPath, as_strict_json, without_comments
from agentkit.sdk.text import without_bom

_PUNCTUATION = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'\n([ \t]+)"')
_skip_value = json.JSONDecoder().raw_decode


class _Child(NamedTuple):
    """A member of an object or an item of a list, by its offsets in the text."""

    key: str | int
    start: int
    value: int
    end: int


class _Container(NamedTuple):
    opens: int
    closes: int
    children: list[_Child]

    def child(self, key: str | int) -> _Child | None:
        # Of two equal keys the last one counts.
        return next((child for child in reversed(self.children) if child.key == key), None)


def put(text: str, keys: KeyPath, value: object) -> str:
    """Set the value at `keys`. Raises ValueError if something else is in the way."""
    bare = as_strict_json(text)
    start, end = len(bare) - len(without_bom(bare).lstrip()), len(text)
    for depth, key in enumerate(keys):
        if bare[start] != ("[" if isinstance(key, int) else "{"):
            place = f"`{'.'.join(map(str, keys[:depth]))}`" if depth else "its top level"
            raise ValueError(f"{place} is not {'a list' if isinstance(key, int) else 'an object'}")
        container = _read(bare, start)
        if not (child := container.child(key)):
            return _append(text, container, depth, key, _nested(keys[depth + 1 :], value))
        start, end = child.value, child.end
    return text[:start] + json.dumps(value, ensure_ascii=False) + text[end:]


def remove(text: str, keys: KeyPath) -> str:
    """Remove the value at `keys`, and each container below the top that this leaves empty."""
    bare = without_comments(text)
    container, child = _find(as_strict_json(text), keys)
    children, inside = container.children, slice(container.opens + 1, container.closes)
    comma = bare.find(",", child.end, container.closes) if child is children[-1] else -1
    if comma >= 0 and len(children) == 1:
        return remove(text[:comma] + text[comma + 1 :], keys)
    if len(children) == 1 and text[inside] == bare[inside]:
        if len(keys) > 1:
            return remove(text, keys[:-1])
        return text[: inside.start] + text[inside.stop :]
    position = children.index(child)
    if position == 0 and len(children) > 1:
        following = children[1].start
        comments = _without_comma(text, bare, child.end, following).lstrip()
        return text[: child.start] + comments + text[following:]
    previous = children[position - 1].end if position else inside.start
    comments, rest = _without_comma(text, bare, previous, child.start), text[child.end :]
    if comma >= 0:  # its own trailing comma goes, and the one before it stays
        comments = text[previous : child.start]
        rest = text[child.end : comma] + text[comma + 1 :]
    # A `//` comment needs the line break after it, unless another follows.
    if comments.isspace() or rest.startswith(("\r", "\n")):
        comments = comments.rstrip()
    return text[:previous] + comments + rest


def _nested(keys: KeyPath, value: object) -> object:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _append(text: str, container: _Container, depth: int, key: str | int, value: object) -> str:
    """Add a last child on a line of its own, after any comment, indented as the file is."""
    unit = found[1] if (found := _INDENT.search(text)) else "  "
    outer = ("\r\n" if "\r\n" in text else "\n") + unit * depth
    label = "" if isinstance(key, int) else f"{json.dumps(key, ensure_ascii=False)}: "
    item = f"\n{label}{json.dumps(value, indent=unit, ensure_ascii=False)}"
    item = item.replace("\n", outer + unit)
    end = len(text[: container.closes].rstrip())
    if container.children:
        last = container.children[-1].end
        if "," in without_comments(text[last:end]):
            return f"{text[:end]}{item},{text[end:]}"
        return f"{text[:last]},{text[last:end]}{item}{text[end:]}"
    return text[:end] + item + (text[end : container.closes] or outer) + text[container.closes :]


def _without_comma(text: str, bare: str, start: int, end: int) -> str:
    """The spaces and comments between two children."""
    comma = bare.find(",", start, end)
    return text[start:end] if comma < 0 else text[start:comma] + text[comma + 1 : end]


def _find(bare: str, keys: KeyPath) -> tuple[_Container, _Child]:
    """The value at `keys`, and what holds it."""
    opens = _find(bare, keys[:-1])[1].value if len(keys) > 1 else bare.index("{")
    container = _read(bare, opens)
    if not (child := container.child(keys[-1])):
        raise ValueError(f"`{keys[-1]}` is missing")
    return container, child


def _read(bare: str, opens: int) -> _Container:
    children: list[_Child] = []
    end = opens + 1
    while bare[start := _next_token(bare, end)] not in "]}":
        key, value = len(children), start
        if bare[opens] == "{":
            key, after_key = _skip_value(bare, start)
            value = _next_token(bare, after_key)
        _, end = _skip_value(bare, value)
        children.append(_Child(key, start, value, end))
    return _Container(opens, start, children)


def _next_token(bare: str, offset: int) -> int:
    found = _PUNCTUATION.match(bare, offset)
    return found.end() if found else offset
