"""The result of one comparison, as it is printed and stored, and reading a file of results."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import orjson
from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    PlainSerializer,
    ValidationError,
    model_validator,
)

from agentkit.core.records import Notices, describe
from agentkit.sdk.decision import Reason
from agentkit.sdk.errors import AkError
from agentkit.sdk.inputs import read_lines
from agentkit.sdk.system import StrPath

INVALID = "report.invalid_results"
_MAX_LINE_BYTES = 4 << 20
AS_OBJECT = PlainSerializer(lambda row: row._asdict())
"""Writes a NamedTuple as a JSON object."""

Decision = Mapping[str, str | bool]
"""By question id: an option's id, or a boolean for a yes/no question."""


class Record(BaseModel):
    """A frozen value that is printed or stored as JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ModelAnswer(Record):
    """What the model said to one question, in the caller's own option ids."""

    kind: Literal["choice", "yes_no", "score"]
    choice: str | bool
    """The likeliest option or level; a boolean for a yes/no question."""
    score: float | None = None
    """For a score, the expected level, counted from 0."""
    confidence: float | None = None
    """As the provider reported it. Each has its own scale: compare by `probabilities`."""
    probabilities: Mapping[str, float] | None = None
    """For every option, in the question's order, summing to 1. Yes/no has `true` and `false`."""


class TokenUsage(Record):
    """The tokens that the provider counted."""

    input_tokens: int | None = None
    output_tokens: int | None = None


class Provenance(Record):
    """Who was asked, if anyone."""

    question_count: int
    provider_attempted: bool = False
    provider: str | None = None
    requested_model: str | None = None
    resolved_model: str | None = None
    latency_ms: int | None = None
    usage: TokenUsage | None = None


class Comparison(Record):
    """A model's answers beside the rules' own. The rules' decision is always the effective one."""

    status: Literal["completed", "disabled", "unavailable", "validated"]
    consumer: str
    id: str | None = None
    profile_version: str | None = None
    fallback_reason: Reason | Literal["not_enabled", "consumer_disabled"] | None = None
    detail: str | None = None
    """The reason in plain words, with what to do about it."""
    answers: Mapping[str, ModelAnswer] | None = None
    provenance: Provenance
    redactions: Mapping[str, int] | None = None
    """How many spans of each category were removed from what the provider is given."""
    legacy_decision: Decision
    effective_decision: Decision
    expected: Decision | None = None
    """The user's own labels, as the request gave them."""
    agreement: Mapping[str, bool] | None = None
    topics: Mapping[str, str] | None = None
    """By question id, for the questions that a report pools."""
    policy_reason: Literal[
        "user_disabled", "user_granted", "project_disabled", "offline_validation"
    ]
    consent_scope: Literal["user"] | None = None
    project_restriction_applied: bool = False
    warnings: Notices = ()
    """Such as a project's ignored attempt to widen consent."""

    def to_json(self) -> dict[str, object]:
        """As it is printed: fields that do not apply are left out."""
        exclude = None if self.warnings else {"warnings"}
        return self.model_dump(mode="json", exclude_none=True, exclude=exclude)


class Kept(Record, defer_build=True):
    """What a `Shadow` with `keep_state` stores of a request, for whoever labels it."""

    state: Mapping[str, JsonValue]
    """As it was sent, and so redacted."""
    options: Mapping[str, tuple[str, ...]]
    """Each question's option ids."""


class StoredResult(Comparison):
    """One line of a results file. Fields that the user added are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    schema_version: Literal[1, 2] = 1
    """2 only for a line that needs it: one with `kept`, or the reason `answer_cut_off`."""
    line: int | None = None
    """The request's line in the batch file, from 1."""
    request_digest: str | None = None
    setup_digest: str | None = None
    """Of the server that a batch asked and the questions' wording. Release 0.1.0 stored none."""
    kept: Kept | None = None

    @classmethod
    def of(cls, result: Comparison, **fields: Any) -> Self:
        """The result with those further fields, under the oldest version that can hold it."""
        is_newer = fields.get("kept") or result.fallback_reason is Reason.ANSWER_CUT_OFF
        return cls(**vars(result) | fields, schema_version=2 if is_newer else 1)

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        if self.status == "completed" and self.legacy_decision.keys() != set(self.answers or ()):
            raise ValueError("answers and legacy_decision should be about the same questions")
        return self

    def encode(self) -> bytes:
        """As a line of JSON."""
        return orjson.dumps(self.to_json(), option=orjson.OPT_APPEND_NEWLINE)


class Dropped(Record, defer_build=True):
    """A line that stands for the observations that a `Shadow` dropped since the last such line."""

    schema_version: Literal[1] = 1
    status: Literal["dropped"] = "dropped"
    count: int


def read_results(
    source: StrPath, last_line: int | None = None
) -> Iterator[tuple[int, StoredResult | Dropped]]:
    """Each line up to `last_line`, with its number. One that is no result raises AkError."""
    remedy = "Give a batch's --output file, or lines that `ak eval decision --json` printed."
    for number, text in read_lines(os.fspath(source), _MAX_LINE_BYTES, INVALID):
        if last_line is not None and number > last_line:
            return
        try:
            match record := orjson.loads(text):
                case {"schema_version": version} if version not in (1, 2):
                    message = f"Line {number} has another schema_version than 1 or 2."
                    raise AkError(INVALID, message, remedy="Upgrade ak.")
                case {"status": "dropped"}:
                    yield number, Dropped.model_validate(record)
                case {"kind": "eval.decision"}:
                    yield number, StoredResult.model_validate(record.get("data"))
                case _:
                    yield number, StoredResult.model_validate(record)
        except orjson.JSONDecodeError:
            raise AkError(INVALID, f"Line {number} is not whole JSON.", remedy=remedy) from None
        except ValidationError as error:
            message = f"Line {number} is not a result: {describe(error)}."
            raise AkError(INVALID, message, remedy=remedy) from None


def whole_lines(file: StrPath) -> int:
    """How many of its lines are complete. A batch that did not end may have left half of one."""
    return Path(file).read_bytes().count(b"\n")


def journal_of(output: StrPath) -> Path:
    """The file that exists beside its results only while a batch runs, or after it was killed."""
    return Path(f"{os.path.realpath(output)}.journal")
