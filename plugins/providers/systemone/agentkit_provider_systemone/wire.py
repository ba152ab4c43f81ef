"""The System One encoding, shared by every provider that speaks it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictFloat

from agentkit.sdk.decision import (
    Choice,
    Estimate,
    Inquiry,
    Judgment,
    Question,
    Reason,
    Score,
    UnavailableError,
    YesNo,
    failure_by_status,
)
from agentkit.sdk.http import Reply

MOST_OPTIONS = 255
MOST_LEVELS = 10


def bearer(key: str) -> dict[str, str]:
    """The header that carries a key."""
    return {"Authorization": f"Bearer {key}"}


def body(inquiry: Inquiry) -> dict[str, object]:
    """The JSON of a request."""
    questions = {key: encode_question(each) for key, each in inquiry.questions.items()}
    return {"model": inquiry.model, "state": inquiry.state, "questions": questions}


def encode_question(question: Question) -> dict[str, object]:
    """The JSON of one question."""
    if len(question.options) > (MOST_LEVELS if isinstance(question, Score) else MOST_OPTIONS):
        raise UnavailableError(Reason.REQUEST_TOO_LARGE)
    criteria = list(question.options.values()) if isinstance(question, Score) else question.options
    return {"type": _type(question), "instructions": question.instructions, "criteria": criteria}


def _type(question: Question) -> str:
    if isinstance(question, Choice):
        return "choice"
    return "noul" if isinstance(question, YesNo) else "score"


class Wire(BaseModel):
    """A part of a reply. Services add fields freely, so unknown ones are ignored."""

    model_config = ConfigDict(frozen=True)


class _Answer(Wire):
    """A score's `score` and `legend` follow from the rest, so they are not read."""

    type: Literal["choice", "score", "noul"]
    choice: str | None = None
    noul: StrictFloat | None = None
    confidence: StrictFloat | None = None
    probabilities: dict[str, StrictFloat] | None = None

    def estimate(self, question: Question) -> Estimate:
        if self.type != _type(question):
            raise UnavailableError(Reason.INVALID_RESPONSE)
        match question:
            case Choice() if self.choice is not None:
                return Estimate(
                    choice=self.choice, probabilities=self.probabilities, confidence=self.confidence
                )
            case YesNo() if self.noul is not None:
                return Estimate(probabilities={"true": self.noul, "false": 1 - self.noul})
            case Score() if self.probabilities is not None:
                levels = {str(rank): level for rank, level in enumerate(question.options)}
                if self.probabilities.keys() == levels.keys():
                    by_level = {levels[rank]: p for rank, p in self.probabilities.items()}
                    return Estimate(probabilities=by_level, confidence=self.confidence)
        raise UnavailableError(Reason.INVALID_RESPONSE)


class _Usage(Wire):
    input_tokens: int | None = None
    output_tokens: int | None = None


class Response(Wire):
    """The JSON of a successful reply."""

    model: str
    answers: dict[str, _Answer]
    usage: _Usage | None = None

    def judgment(self, questions: Mapping[str, Question]) -> Judgment:
        """The answers to those questions."""
        if self.answers.keys() != questions.keys():
            raise UnavailableError(Reason.INVALID_RESPONSE)
        return Judgment(
            model=self.model,
            estimates={key: self.answers[key].estimate(each) for key, each in questions.items()},
            input_tokens=self.usage.input_tokens if self.usage else None,
            output_tokens=self.usage.output_tokens if self.usage else None,
        )


def decode(reply: Reply, inquiry: Inquiry) -> Judgment:
    """Read the reply to `POST /v1/systemone`."""
    if reply.status != 200:
        raise _failure(reply)
    return Response.model_validate_json(reply.body).judgment(inquiry.questions)


class _Model(Wire):
    name: str = Field(validation_alias=AliasChoices("name", "id"))


class _Models(Wire):
    """Servers that also speak OpenAI's API, such as Ollama, list theirs as `data[].id`."""

    models: list[_Model] | None = Field(validation_alias=AliasChoices("models", "data"))


def decode_models(reply: Reply) -> list[str]:
    """Read the reply to `GET /v1/models`."""
    if reply.status != 200:
        raise failure_by_status(reply.status)
    return [model.name for model in _Models.model_validate_json(reply.body).models or ()]


def _failure(reply: Reply) -> UnavailableError:
    """A 400 or 404 has causes that only its body tells apart, and that body has many shapes."""
    words = reply.body.lower()
    if reply.status == 400 and b"max_tokens_exceeded" in words:
        return UnavailableError(Reason.REQUEST_TOO_LARGE, retry=False)
    if (
        reply.status in (400, 404)
        and (b"unknown model" if reply.status == 400 else b"model") in words
    ):
        return UnavailableError(Reason.MODEL_UNAVAILABLE, retry=False)
    return failure_by_status(reply.status)
