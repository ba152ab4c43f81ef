"""Adding a table to a list in a TOML text, and removing one.

Patterns only propose edits. The first that parses to exactly the wanted values is taken, so text
that merely looks like a table, as in a long string, is never touched.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from agentkit.sdk.settings import KeyPath
from agentkit.sdk.text import without_bom

_TABLE = re.compile(r"(?m)^(\r?\n)?([ \t]*\[\[.*(?:\n\s*[^\[\s].*)*\n?)")
"""A blank line if there is one, and then a `[[table]]` to its last line that is not blank."""
_SETTING_LINE = re.compile(r"(?m)^[ \t]*[^#\s].*\n?")
_INLINE_TABLE = r"\{[^{}]*\}"


def put(text: str, keys: KeyPath, value: object) -> str:
    """Add a table of plain values to the end of the list. Raises ValueError if it cannot."""
    if not isinstance(value, Mapping):
        raise ValueError("only a table can be added")
    wanted = _parse(text)
    _list_at(wanted, keys).append(value)
    name = ".".join(map(str, keys[:-1]))
    pairs = [f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in value.items()]
    return _first_that_gives(wanted, keys, _additions(text, name, pairs))


def remove(text: str, keys: KeyPath) -> str:
    """Remove one table of the list. Lines that are comments stay."""
    wanted = _parse(text)
    del _list_at(wanted, keys)[int(keys[-1])]
    return _first_that_gives(wanted, keys, _removals(text))


def _additions(text: str, name: str, pairs: list[str]) -> Iterator[str]:
    """A `[[table]]` at the file's end, or else an item in a list that is written inline."""
    newline = "\r\n" if "\r\n" in text else "\n"
    table = newline.join([f"[[{name}]]", *pairs])
    if not without_bom(text):
        yield text + table + newline
    yield text + newline + table + (newline if text.endswith("\n") else "")
    for closing in re.finditer(r"\s*\]", text):
        before, after = text[: closing.start()], text[closing.start() :]
        for separator in (", ", "", f"{newline},", newline):
            yield f"{before}{separator}{{ {', '.join(pairs)} }}{after}"


def _removals(text: str) -> Iterator[str]:
    start = len(text) - len(without_bom(text))
    mark, text = text[:start], text[start:]
    for table in _TABLE.finditer(text):
        before, kept = text[: table.start()], _SETTING_LINE.sub("", table[2])
        if not kept and not table[2].endswith("\n"):
            before = re.sub(r"\r?\n\Z", "", before)
        yield mark + before + kept + text[table.end() :]
    for pattern in (rf",\s*{_INLINE_TABLE}", rf"{_INLINE_TABLE}(\s*,)?"):
        for item in re.finditer(pattern, text):
            yield mark + text[: item.start()] + text[item.end() :]


def _first_that_gives(wanted: dict[str, Any], keys: KeyPath, edits: Iterable[str]) -> str:
    for edit in edits:
        with suppress(ValueError):
            values = _parse(edit)
            _list_at(values, keys)  # an absent list is as good as an empty one
            if values == wanted:
                return edit
    raise ValueError(f"`{'.'.join(map(str, keys[:-1]))}` is written in a way that ak cannot edit")


def _parse(text: str) -> dict[str, Any]:
    # Floats stay text, since `nan` would never equal itself.
    return tomllib.loads(without_bom(text), parse_float=str)


def _list_at(values: Any, keys: KeyPath) -> list[object]:
    """The list that the last key is a position in. It is made if it is missing."""
    for depth, key in enumerate(keys[:-1], 1):
        kind = list if depth == len(keys) - 1 else dict
        values = values.setdefault(key, kind())
        if not isinstance(values, kind):
            raise ValueError(f"`{key}` is not a {'list' if kind is list else 'table'}")
    found: list[object] = values
    return found
