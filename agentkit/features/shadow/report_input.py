"""Reading a results file, one line at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

import orjson
from pydantic import ValidationError, model_validator

from agentkit.core.records import describe
from agentkit.features.shadow.lines import read_lines
from agentkit.features.shadow.result import Comparison
from agentkit.sdk.errors import AkError

_INVALID = "report.invalid_results"
_VERSION = 1
_MAX_LINE_BYTES = 4 << 20


class Outcome(Comparison):
    """A line of a batch's output, or what a single comparison printed."""

    line: int | None = None

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        if self.status == "completed" and set(self.answers or ()) != set(self.legacy_decision):
            raise ValueError("answers and legacy_decision should be about the same questions")
        return self


def read_outcomes(source: str) -> Iterator[tuple[int, Outcome]]:
    """Each result, with the line of its request, or else its own. A bad line stops the report."""
    empty = True
    for number, text in read_lines(source, _MAX_LINE_BYTES, _INVALID):
        outcome = _parse(text, number)
        empty = False
        yield outcome.line or number, outcome
    if empty:
        raise AkError(_INVALID, "There are no results to report on.")


def _parse(text: str, number: int) -> Outcome:
    remedy = "Give a batch's --output file, or lines that `ak eval decision --json` printed."
    try:
        record = orjson.loads(text)
    except orjson.JSONDecodeError:
        raise AkError(_INVALID, f"Line {number} is not whole JSON.", remedy=remedy) from None
    if isinstance(record, dict):
        if record.get("schema_version", _VERSION) != _VERSION:
            message = f"Line {number} has another schema_version than {_VERSION}."
            raise AkError(_INVALID, message, remedy="Upgrade ak.")
        if record.get("kind") == "eval.decision":
            record = record.get("data")
    try:
        return Outcome.model_validate(record)
    except ValidationError as error:
        message = f"Line {number} is not a result: {describe(error)}."
        raise AkError(_INVALID, message, remedy=remedy) from None
