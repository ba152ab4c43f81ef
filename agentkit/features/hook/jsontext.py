"""Editing a JSON document in place, so that every other byte stays as its owner wrote it."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]
"""The keys and positions that lead to a value."""

_PUNCTUATION = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"\n([ \t]+)\S")
_skip_value = json.JSONDecoder().raw_decode


class _Child(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class _Container(NamedTuple):
    opens: int
    closes: int
    children: list[_Child]

    def child(self, key: str | int) -> _Child:
        # Of two equal keys the last one counts.
        return next(child for child in reversed(self.children) if child.key == key)


def append(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Add a last item to the list, or a last member to the object, at `route`."""
    container = _find(text, route)
    unit = found[1] if (found := _INDENT.search(text)) else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = newline + unit * len(route)
    label = "" if key is None else f"{json.dumps(key)}: "
    item = f"\n{label}{json.dumps(value, indent=unit, ensure_ascii=False)}"
    item = item.replace("\n", outer + unit)
    if container.children:
        end = container.children[-1].end
        return f"{text[:end]},{item}{text[end:]}"
    return text[: container.opens + 1] + item + outer + text[container.closes :]


def replace(text: str, route: Route, value: object) -> str:
    """Put another value in place of the one at `route`."""
    child = _find(text, route[:-1]).child(route[-1])
    return text[: child.value] + json.dumps(value, ensure_ascii=False) + text[child.end :]


def remove(text: str, route: Route) -> str:
    """Remove the value at `route`, and each container below the root that this leaves empty."""
    container = _find(text, route[:-1])
    children = container.children
    if len(children) == 1:
        if len(route) > 1:
            return remove(text, route[:-1])
        return text[: container.opens + 1] + text[container.closes :]
    child = container.child(route[-1])
    if position := children.index(child):
        return text[: children[position - 1].end] + text[child.end :]
    return text[: child.start] + text[children[1].start :]


def _find(text: str, route: Route) -> _Container:
    container = _read(text, text.index("{"))
    for key in route:
        container = _read(text, container.child(key).value)
    return container


def _read(text: str, opens: int) -> _Container:
    children: list[_Child] = []
    end = opens + 1
    while text[start := _next_token(text, end)] not in "]}":
        key, value = len(children), start
        if text[opens] == "{":
            key, after_key = _skip_value(text, start)
            value = _next_token(text, after_key)
        _, end = _skip_value(text, value)
        children.append(_Child(key, start, value, end))
    return _Container(opens, start, children)


def _next_token(text: str, offset: int) -> int:
    found = _PUNCTUATION.match(text, offset)
    return found.end() if found else offset
