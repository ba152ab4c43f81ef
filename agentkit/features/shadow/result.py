"""The result of one comparison, as it is printed and as a batch stores it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

from agentkit.sdk.decision import Reason
from agentkit.sdk.errors import Notice

Decision = Mapping[str, str | bool]
"""By question id: an option's id, or a boolean for a yes/no question."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Answer(_Record):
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


class Usage(_Record):
    """The tokens that the provider counted."""

    input_tokens: int | None = None
    output_tokens: int | None = None


class Provenance(_Record):
    """Who was asked, if anyone."""

    question_count: int
    provider_attempted: bool = False
    provider: str | None = None
    requested_model: str | None = None
    resolved_model: str | None = None
    latency_ms: int | None = None
    usage: Usage | None = None


class Comparison(_Record):
    """A model's answers beside the rules' own. The rules' decision is always the effective one."""

    status: Literal["completed", "disabled", "unavailable", "validated"]
    consumer: str
    profile_version: str | None = None
    fallback_reason: Reason | Literal["not_enabled", "consumer_disabled"] | None = None
    detail: str | None = None
    """The reason in plain words, with what to do about it."""
    answers: Mapping[str, Answer] | None = None
    provenance: Provenance
    legacy_decision: Decision
    effective_decision: Decision
    agreement: Mapping[str, bool] | None = None
    topics: Mapping[str, str] | None = None
    """By question id, for the questions that a report pools."""
    policy_reason: Literal[
        "user_disabled", "user_granted", "project_disabled", "offline_validation"
    ]
    consent_scope: Literal["user"] | None = None
    project_restriction_applied: bool = False
    warnings: tuple[Notice, ...] = ()
    """Such as a project's ignored attempt to widen consent."""

    def to_json(self) -> dict[str, object]:
        """As it is printed: fields that do not apply are left out."""
        fields = self.model_dump(mode="json", exclude_none=True, exclude={"warnings"})
        if self.warnings:
            fields["warnings"] = [notice.to_json() for notice in self.warnings]
        return fields


class BatchResult(Comparison):
    """One line of a results file. Fields that the user added survive a resumed run."""

    model_config = ConfigDict(extra="allow")

    schema_version: Literal[1] = 1
    line: int
    """The request's line in the batch file, from 1."""
    request_digest: str
    """Tells a resumed batch that this line's request is still the same."""
