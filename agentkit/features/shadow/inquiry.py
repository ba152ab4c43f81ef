"""What a provider may see of a request: redacted state, and questions under opaque ids."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from agentkit.core.plugins import PLUGIN_FAULTS
from agentkit.core.redaction import RedactionError
from agentkit.sdk.decision import Inquiry, Question, State, YesNo

if TYPE_CHECKING:
    from agentkit.core.redaction import Redactor
    from agentkit.features.shadow.request import DecisionRequest


def inquiry_about(state: State, questions: Mapping[str, Question], model: str) -> Inquiry:
    """Replace every id by its position, so that the caller's names tell the model nothing."""
    return Inquiry(
        model=model,
        state=state.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False),
        questions={f"q{n}": _opaque(question) for n, question in enumerate(questions.values())},
    )


def _opaque(question: Question) -> Question:
    if isinstance(question, YesNo):
        return replace(question, topic="")
    options = {f"o{n}": text for n, text in enumerate(question.options.values())}
    return replace(question, options=options, topic="")


class StateRedactor:
    """Redacts states, and words the questions from the result."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        # A batch repeats its catalog in every request.
        self._redact = lru_cache(maxsize=4096)(redactor.redact)
        self._names_a_credential = lru_cache(maxsize=4096)(self._probe)

    def redact(self, request: DecisionRequest) -> tuple[State, Mapping[str, Question]]:
        """The state and the questions as they may be sent."""
        state: State = self._copy(request.state, {}, secret=False)
        with suppress(*PLUGIN_FAULTS):
            questions = request.consumer.questions(state)
            if _shape(questions) == _shape(request.questions):
                return state, questions
        raise RedactionError(
            "redaction.unverified",
            "The consumer cannot ask the same questions about the redacted state.",
            "Take secrets, emails and paths out of the request.",
        )

    def _copy(self, value: Any, originals: dict[str, list[str]], *, secret: bool) -> Any:
        """The copy is not validated again: a marker need not fit a field's pattern or length."""
        if isinstance(value, str):
            return self._text(value, originals, secret=secret)
        if type(value) in (tuple, list, set, frozenset):
            return type(value)(self._copy(item, originals, secret=secret) for item in value)
        if not isinstance(value, BaseModel | dict):
            return value
        fields = {
            key: self._copy(item, originals, secret=secret or self._names_a_credential(str(key)))
            for key, item in dict(value).items()
        }
        if isinstance(value, BaseModel):
            return value.model_copy(update=fields)
        return {self._copy(key, originals, secret=False): item for key, item in fields.items()}

    def _text(self, text: str, originals: dict[str, list[str]], *, secret: bool) -> str:
        """Different texts stay different, since any of them may be an id."""
        redacted = "[redacted-secret]" if secret else self._redact(text).text
        if redacted == text:
            return text
        alike = originals.setdefault(redacted, [])
        if text not in alike:
            alike.append(text)
        return redacted if text == alike[0] else f"{redacted} ({alike.index(text) + 1})"

    def _probe(self, key: str) -> bool:
        """Whether the rules would take a word after this key for a password."""
        return any(found.end > len(key) for found in self._redactor.find(f"{key}: Zq7wKp2vXm9r"))


def _shape(questions: Mapping[str, Question]) -> list[tuple[type, int]]:
    return [(type(question), len(question.options)) for question in questions.values()]
