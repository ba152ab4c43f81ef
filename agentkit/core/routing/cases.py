"""Requests with the Skills that should answer them: a cases file, and the user's stored examples.

Examples are indexed with the Skills that they should reach.
"""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, StringConstraints, ValidationError, field_validator

from agentkit.core.config.projects import Project
from agentkit.core.config.sources import writing
from agentkit.core.files import examples_path, shorten
from agentkit.core.records import JsonModel, describe
from agentkit.core.routing.scoring import MAX_INTENT_BYTES
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import write_atomic
from agentkit.sdk.inputs import numbered, read_input
from agentkit.sdk.skills import Skill

PROMPT_KEY = re.compile(r'"(?:query|prompt|intent)"\s*:')
"""What holds a case's request, in our own format and in those that Skills ship."""
_LARGEST_FILE = 16 << 20
_INVALID = "examples.unreadable"
_REMEDY = 'Each line is like {"intent": "review my PR", "expect": ["code-review"]}.'

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Line(BaseModel, frozen=True):
    """Other fields of a line are ignored, so that it can carry notes."""

    intent: _Text
    expect: tuple[_Text, ...]
    """The acceptable Skills; none when no Skill should be offered."""

    @field_validator("intent")
    @classmethod
    def _routable(cls, intent: str) -> str:
        if len(intent.encode()) > MAX_INTENT_BYTES:
            raise ValueError("should be at most 8 KiB")
        return intent

    @field_validator("expect", mode="before")
    @classmethod
    def _one_or_many(cls, expect: object) -> object:
        return (expect,) if isinstance(expect, str) else expect


class Case(_Line, frozen=True):
    """One request, and what routing should make of it."""

    reject: tuple[str, ...] = ()
    """If given, any outcome is right but one of these Skills."""
    file: str = ""
    """The file that ships it beside a Skill, if one does."""
    line: int = 0


def read_cases(source: str, code: str = "eval.cases_invalid") -> dict[int, Case]:
    """The cases of a JSON Lines file (`-` is standard input), by line number.

    Raises an AkError with `code` and exit status 2 for a bad line or an empty file.
    """
    name = "The input" if source == "-" else source
    text = read_input(source, _LARGEST_FILE, code, Exit.USAGE)
    cases = {}
    for number, line in numbered(StringIO(text, None)):
        try:
            cases[number] = Case(**dict(_Line.model_validate_json(line)))
        except ValidationError as error:
            problem = describe(error).replace(" at line 1 column", " at column")
            raise AkError(code, f"{name}, line {number}: {problem}.", Exit.USAGE, _REMEDY) from None
    if not cases:
        raise AkError(code, f"{name} holds no cases.", Exit.USAGE, _REMEDY)
    return cases


class Example(JsonModel):
    """A request, already redacted, that should reach a Skill."""

    skill: str
    """Its alias, in lower case."""
    root: str
    """The folder that holds it; empty for a user-wide Skill."""
    text: str

    @classmethod
    def of(cls, skill: Skill, text: str) -> Self:
        return cls(skill=skill.alias.lower(), root=root_of(skill), text=text)


class _Stored(JsonModel):
    version: Literal[1]
    examples: Sequence[Example]


def root_of(skill: Skill) -> str:
    """What tells same-named Skills of different projects apart, and is the same in a worktree."""
    return "" if skill.scope in ("user", "plugin", "synced") else _in_main_checkout(skill.root)


@cache
def _in_main_checkout(folder: str) -> str:
    return str(Project("", Path(folder), registered=False).main)


def read_examples() -> list[Example]:
    """Every stored example, oldest first."""
    if not os.path.lexists(path := examples_path()):
        return []
    try:
        return list(_Stored.model_validate_json(read_input(path, _LARGEST_FILE, _INVALID)).examples)
    except ValidationError as error:
        message = f"Cannot read the examples in {shorten(path)}: {describe(error)}."
        raise AkError(_INVALID, message, remedy="Upgrade ak, or correct the file.") from None


def change_examples(change: Callable[[list[Example]], Sequence[Example]]) -> None:
    """Store what `change` makes of the stored examples, with other writers kept out."""
    with writing(examples_path()):
        data = _Stored(version=1, examples=change(read_examples())).model_dump_json(indent=1)
        if len(data.encode()) >= _LARGEST_FILE:
            raise AkError("examples.too_many", "The examples would be larger than 16 MiB.")
        write_atomic(os.path.realpath(examples_path()), f"{data}\n".encode())
