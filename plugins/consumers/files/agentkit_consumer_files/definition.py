"""Reading one consumer's file.

It is read as YAML's nodes, not its values: they know their line, and `yes` and `no` stay words.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, create_model

from agentkit.sdk.decision import (
    AnyConsumer,
    Bytes,
    Choice,
    Consumer,
    Question,
    Score,
    State,
    YesNo,
    repeated,
)

_MAX_BYTES = 64 * 1024
_MOST_LEVELS = 10
_Text = Annotated[str, Bytes(0, 8000)]
_TYPES: dict[str, tuple[Any, object]] = {
    "text": (_Text, "A short sentence"),
    "integer": (int, 1),
    "number": (float, 1.5),
    "boolean": (bool, True),
    "list": (tuple[_Text, ...], ["A short sentence"]),
}
"""Each type of field, with the value that `--example` gives it."""


class DefinitionError(Exception):
    """A mistake in the file."""

    def __init__(self, place: yaml.Node | int, problem: str) -> None:
        self.line = place if isinstance(place, int) else place.start_mark.line + 1
        self.problem = problem


def read_consumer(file: Path) -> AnyConsumer:
    """The consumer that a file defines. Its version follows from its fields and wording."""
    top = _record(_document(file), ("description", "state", "questions"), ("schema_version",))
    if "schema_version" in top and _text(top["schema_version"]) != "1":
        raise DefinitionError(top["schema_version"], "schema_version should be 1; upgrade ak")
    state, example = _state(top["state"])
    questions = {key: _question(node) for key, node in _mapping(top["questions"]).items()}
    wording = [(key, q.instructions, list(q.options.items())) for key, q in questions.items()]
    return Consumer(
        name=file.stem,
        description=_text(top["description"]),
        state=state,
        questions=lambda _: questions,
        version=hashlib.sha256(repr((list(example), wording)).encode()).hexdigest()[:8],
        example_state=example,
        example_legacy={
            key: isinstance(question, YesNo) or next(iter(question.options))
            for key, question in questions.items()
        },
    )


def _document(file: Path) -> yaml.Node:
    try:
        if not file.is_file() or file.stat().st_size > _MAX_BYTES:
            raise DefinitionError(1, "should be a file of at most 64 KiB")
        data = file.read_bytes()
        node: yaml.Node | None = yaml.compose(data.decode("utf-8-sig"), yaml.SafeLoader)
    except OSError as error:
        raise DefinitionError(1, f"cannot be read ({error.strerror})") from None
    except UnicodeDecodeError as error:
        raise DefinitionError(data.count(b"\n", 0, error.start) + 1, "is not UTF-8") from None
    except (yaml.YAMLError, RecursionError) as error:
        mark, why = getattr(error, "problem_mark", None), getattr(error, "problem", "unreadable")
        raise DefinitionError(mark.line + 1 if mark else 1, f"is not YAML: {why}") from None
    if node is None:
        raise DefinitionError(1, "is empty")
    return node


def _state(node: yaml.Node) -> tuple[type[State], dict[str, object]]:
    fields: dict[str, Any] = {}
    example: dict[str, object] = {}
    for key, value in _mapping(node).items():
        name = key.removesuffix("?")
        if not re.fullmatch(r"[\w-]{1,64}", name) or name in example:
            raise DefinitionError(value, "a field needs a name of its own, made of one word")
        kind: Any
        if isinstance(value, yaml.SequenceNode) and value.value:
            words = tuple(map(_text, value.value))
            kind, example[name] = Literal[words], words[0]
        elif isinstance(value, yaml.ScalarNode) and value.value in _TYPES:
            kind, example[name] = _TYPES[value.value]
        else:
            raise DefinitionError(value, f"should be {', '.join(_TYPES)}, or [one, of, these]")
        # Under an alias, a field may have a name that pydantic keeps for itself, such as `json`.
        optional = kind | None, Field(None, alias=name)
        fields[f"field {len(fields)}"] = (kind, Field(alias=name)) if key == name else optional
    return create_model("Facts", __base__=State, **fields), example


def _question(node: yaml.Node) -> Question:
    form = next((key for key in ("options", "levels") if key in _mapping(node)), None)
    if form is None:
        hint = "A question has ask, with yes and no, or options, or levels"
        parts = _record(node, ("ask", "yes", "no"), hint=hint)
        question: Question = YesNo(*(_text(parts[key]) for key in ("ask", "yes", "no")))
    else:
        parts = _record(node, ("ask", form))
        options = {key: _text(value) for key, value in _mapping(parts[form]).items()}
        if len(options) < 2 or (form == "levels" and len(options) > _MOST_LEVELS):
            many = f"2 to {_MOST_LEVELS}" if form == "levels" else "2 or more"
            raise DefinitionError(parts[form], f"there should be {many} {form}")
        question = (Choice if form == "options" else Score)(_text(parts["ask"]), options)
    if repeated(question.options.values()):
        raise DefinitionError(node, "the model sees only descriptions, so each must differ")
    return question


def _record(
    node: yaml.Node, required: Collection[str], optional: Collection[str] = (), hint: str = ""
) -> dict[str, yaml.Node]:
    """A mapping with just those keys."""
    fields = _mapping(node)
    hint = hint or f"The keys here are {', '.join(required)}"
    for key, _ in node.value:
        if key.value not in (*required, *optional):
            raise DefinitionError(key, f"unknown key. {hint}")
    for name in required:
        if name not in fields:
            raise DefinitionError(node, f"{name} is missing. {hint}")
    return fields


def _mapping(node: yaml.Node) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode) or not node.value:
        raise DefinitionError(node, "should be lines of the form `name: value`")
    fields = {}
    for key, value in node.value:
        if _text(key) in fields:
            raise DefinitionError(key, "this key is given twice")
        fields[_text(key)] = value
    return fields


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise DefinitionError(node, "should be text")
    return str(node.value).strip()
