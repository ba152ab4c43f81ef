"""The form of a model's answer on new Skills."""

from typing import get_args

from pydantic import Field, field_validator

from agentkit.sdk.skills import MAX_DESCRIPTION
from agentkit_command_learn.answers import TEXT, list_of, object_of
from agentkit_command_learn.lessons import Certainty, Frozen
from agentkit_command_learn.new.suggestions import SuggestionKind

MOST_PROPOSALS = 10
_PROPOSAL = object_of(
    kind={**TEXT, "enum": list(get_args(SuggestionKind))},
    name=TEXT,
    confidence={**TEXT, "enum": list(get_args(Certainty))},
    reason=TEXT,
    evidence=list_of(TEXT),
    description=TEXT,
    body=TEXT,
    automatic={"type": "boolean"},
)
ANSWER_SCHEMA = object_of(proposals=list_of(_PROPOSAL))


class SkillClaim(Frozen):
    """A proposal as the model gave it."""

    kind: SuggestionKind
    name: str = Field(max_length=200)
    confidence: Certainty
    reason: str = Field(pattern=r"\S", max_length=1000)
    evidence: tuple[str, ...]
    description: str = Field("", max_length=MAX_DESCRIPTION)
    body: str = Field("", max_length=30_000)
    automatic: bool = False

    @field_validator("kind", "confidence", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value
