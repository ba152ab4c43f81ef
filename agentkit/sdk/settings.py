"""A host's settings files: reading JSON that has comments, and saying what to change in one."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

KeyPath = Sequence[str | int]
"""The keys and list positions that lead to a value."""
END = -1

_STRING_OR_COMMENT = r'(?s)("(?:[^"\\]|\\.)*+"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)'
_STRING_OR_TRAILING_COMMA = r'(?s)("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[]}])'


class SettingChange(NamedTuple):
    """One change to a JSON file, or to a list of tables in a TOML file. The core makes it."""

    path: str
    keys: KeyPath
    """Whatever is missing on the way is made. A position is that in the file as it was read, and
    `END` adds an item to a list."""
    value: object = None
    """None removes what is there."""
    replaces: str = ""
    """A choice of the user's that this overwrites, and that `enable` is to bring back."""


def without_comments(text: str) -> str:
    """JSON with spaces in place of its comments, so that all else keeps its position."""
    return re.sub(_STRING_OR_COMMENT, lambda found: found[1] or " " * len(found[0]), text)


def as_strict_json(text: str) -> str:
    """Likewise, with a space also for each comma that follows a last item."""
    return re.sub(_STRING_OR_TRAILING_COMMA, lambda found: found[1] or " ", without_comments(text))


def parse_jsonc(text: str) -> object:
    """The value of JSON that may have comments and trailing commas. Raises ValueError."""
    return json.loads(as_strict_json(text))
