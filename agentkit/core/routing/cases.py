"""Requests with the Skills that should answer them, and the file that holds such cases."""

import re
from io import StringIO
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError, field_validator

from agentkit.core.records import describe
from agentkit.core.routing.scoring import MAX_INTENT_BYTES
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.inputs import numbered, read_input

PROMPT_KEY = re.compile(r'"(?:query|prompt|intent)"\s*:')
"""What holds a case's request, in our own format and in those that Skills ship."""
_LARGEST_FILE = 16 << 20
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
