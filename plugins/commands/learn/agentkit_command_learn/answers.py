"""A model's answer: its form, and reading it. It is untrusted, as transcripts hold others' text."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import Field, ValidationError, field_validator

from agentkit.sdk.errors import AkError
from agentkit.sdk.text import one_line, without_bom
from agentkit_command_learn.excerpts import Excerpt
from agentkit_command_learn.lessons import (
    Certainty,
    CitedMoment,
    Edit,
    Frozen,
    LessonKind,
    UnfitError,
)

MOST_LESSONS = 5
LARGEST_ANSWER = 1 << 20

Form = TypeVar("Form", bound=Frozen)


def object_of(**properties: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON Schema of an object, as strict as OpenAI's structured outputs require."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def list_of(items: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


TEXT = {"type": "string"}
CITES = list_of(object_of(episode=TEXT, line={"type": "integer"}))
_LESSON = object_of(
    kind={**TEXT, "enum": list(get_args(LessonKind))},
    confidence={**TEXT, "enum": list(get_args(Certainty))},
    lesson=TEXT,
    cites=CITES,
    edit=object_of(file=TEXT, find=TEXT, replace=TEXT),
)
ANSWER_SCHEMA = object_of(lessons=list_of(_LESSON))


class Cite(Frozen):
    episode: str
    line: int


class GivenLesson(Frozen):
    """A lesson as the model gave it."""

    kind: LessonKind
    confidence: Certainty
    lesson: str = Field(pattern=r"\S", max_length=1000)
    cites: tuple[Cite, ...]
    edit: Edit | None

    @field_validator("kind", "confidence", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value


def read_answer(text: str, key: str = "lessons") -> list[object]:
    """The list under `key` of a JSON answer, which may stand in a code fence.

    Anything else raises AkError, since a failure must never pass for "nothing found".
    """
    text = without_bom(text).strip()
    fenced = re.findall(r"(?ms)^```(?:json)?\r?\n(.*?)^```\s*?$", text)
    try:
        answer = json.loads(fenced[0] if len(fenced) == 1 else text)
    except (ValueError, RecursionError) as error:
        fault = f"is cut off, or is not valid JSON ({error})" if "{" in text else "is not JSON"
    else:
        found = answer.get(key) if isinstance(answer, dict) else None
        if isinstance(found, list):
            return found
        fault = f'has no list of "{key}"'
    remedy = "Nothing was stored, and its episodes count as unread. Ask again."
    raise AkError("learn.answer_invalid", f"The answer {fault}.", remedy=remedy)


def read_claim(item: object, form: type[Form]) -> Form:
    """Raises UnfitError unless it has the form that was asked for."""
    try:
        return form.model_validate(item)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "form"
        raise UnfitError(f"its {one_line(place, 60)} is missing or invalid") from None


def cited_moments(cites: Sequence[Cite], excerpts: Sequence[Excerpt]) -> tuple[CitedMoment, ...]:
    """Raises UnfitError unless there is a citation, and each is a step that was in the request."""
    if not cites:
        raise UnfitError("it cites nothing")
    by_id = {excerpt.id: excerpt for excerpt in excerpts}
    moments = []
    for cite in dict.fromkeys(cites):
        excerpt = by_id.get(cite.episode)
        step = excerpt and excerpt.step_at(cite.line)
        if not (excerpt and step):
            raise UnfitError("it cites a moment that was not in the request")
        moments.append(excerpt.moment(step))
    return tuple(moments)
