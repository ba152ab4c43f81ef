"""The user's stored example requests, which are indexed with the Skills that they should reach."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from agentkit.core.config.projects import Project
from agentkit.core.config.sources import writing
from agentkit.core.files import examples_path, shorten
from agentkit.core.records import JsonModel, describe
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_atomic
from agentkit.sdk.inputs import read_input
from agentkit.sdk.skills import Skill

_LARGEST_FILE = 16 << 20
_INVALID = "examples.unreadable"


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
