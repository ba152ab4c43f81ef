"""Reading a request: a consumer's name, its state, and what the rules decided."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import ValidationError

from agentkit.core.files import read_input
from agentkit.core.plugins import CONSUMERS, PLUGIN_FAULTS, Loaded, load
from agentkit.core.records import describe
from agentkit.sdk.decision import AnyConsumer, Question, State, YesNo
from agentkit.sdk.errors import AkError
from agentkit.sdk.text import byte_size, one_line

if TYPE_CHECKING:
    from agentkit.features.shadow.result import Decision

INVALID = "decision.invalid_request"
MAX_REQUEST_BYTES = 128 * 1024
"""No consumer may take more."""

_KEYS = ("consumer", "state", "legacy")
_MOST_LISTED = 8


@dataclass(frozen=True)
class DecisionRequest:
    """A request that is known to be valid."""

    consumer: AnyConsumer
    state: State
    questions: Mapping[str, Question]
    legacy: Decision


def read_request(source: str) -> DecisionRequest:
    """The request in a file (`-` is standard input)."""
    try:
        text = read_input(source, MAX_REQUEST_BYTES, INVALID)
    except AkError as error:
        remedy = (
            error.remedy or "`ak eval decision --help` shows the fields, and --example a request."
        )
        raise AkError(INVALID, error.message, remedy=remedy) from None
    return parse_request(text)


def parse_request(text: str, consumers: Loaded[AnyConsumer] | None = None) -> DecisionRequest:
    """Check a request's JSON. An error names the place and what is allowed, never the value."""
    consumers = consumers or load(CONSUMERS)
    fields = _parse_object(text)
    consumer = find_consumer(fields["consumer"], consumers)
    limit = min(consumer.max_request_bytes, MAX_REQUEST_BYTES)
    if len(text.encode(errors="replace")) > limit:
        raise _invalid(f"a {consumer.name} request may be at most {byte_size(limit)}", consumer)
    state, questions = _read_state(consumer, fields["state"])
    legacy = _read_legacy(consumer, questions, fields["legacy"])
    return DecisionRequest(consumer, state, questions, legacy)


def example_request(consumer: AnyConsumer) -> dict[str, object]:
    """A valid request for that consumer."""
    values = (consumer.name, consumer.example_state, consumer.example_legacy)
    return dict(zip(_KEYS, values, strict=True))


def find_consumer(name: object, consumers: Loaded[AnyConsumer]) -> AnyConsumer:
    """The installed consumer of that name. The error does not repeat the name."""
    broken = [each for plugin in consumers.failures for each in (plugin.name, *plugin.declares)]
    if isinstance(name, str) and (name in consumers.by_name or name in broken):
        return consumers.named(name)
    raise AkError(
        INVALID,
        f"consumer: should be an installed one ({', '.join(consumers.by_name) or 'none is'}).",
        remedy="Each consumer is a plugin of its own, named agentkit-consumer-<name>.",
    )


def _parse_object(text: str) -> dict[str, object]:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " if "\n" in text else ""
        raise _invalid(f"not one JSON object ({error.msg}: {place}column {error.colno})") from None
    except (RecursionError, ValueError):
        raise _invalid("nested too deeply, or a number is too long") from None
    if not isinstance(value, dict):
        raise _invalid(f"should be an object with {', '.join(_KEYS)}")
    for key in _KEYS:
        if key not in value:
            raise _invalid(f"{key}: required")
    for key in value:
        if key not in _KEYS:
            raise _invalid(f"{one_line(key, 64)}: unknown field")
    return value


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise _invalid(f"{one_line(key, 64)}: given twice")
        fields[key] = value
    return fields


def _read_state(consumer: AnyConsumer, value: object) -> tuple[State, Mapping[str, Question]]:
    try:
        # As JSON, since strict models take a list for a tuple only from there.
        state = consumer.state.model_validate_json(json.dumps(value, ensure_ascii=False).encode())
        questions = dict(consumer.questions(state))
        if not questions or any(len(question.options) < 2 for question in questions.values()):
            raise _invalid("state: leaves nothing to decide", consumer)
    except ValidationError as error:
        raise _invalid(describe(error, "state"), consumer) from None
    except UnicodeEncodeError:
        raise _invalid("state: a text holds half of a surrogate pair", consumer) from None
    except AkError:
        raise
    except PLUGIN_FAULTS as fault:
        # The fault's own words may quote the state.
        raise AkError(
            "plugin.failed",
            f'The consumer "{consumer.name}" failed on this request ({type(fault).__name__}).',
            remedy="Upgrade its plugin, or tell its author.",
        ) from None
    return state, questions


def _read_legacy(
    consumer: AnyConsumer, questions: Mapping[str, Question], value: object
) -> Decision:
    if not isinstance(value, dict):
        raise _invalid("legacy: should be an object with one answer for each question", consumer)
    for key, question in questions.items():
        if key not in value or not _is_answer(value[key], question):
            problem = "should be" if key in value else "required, as"
            raise _invalid(f"legacy.{one_line(key, 64)}: {problem} {allowed(question)}", consumer)
    for key in value:
        if key not in questions:
            raise _invalid(f"legacy.{one_line(key, 64)}: no such question", consumer)
    return {key: value[key] for key in questions}


def _is_answer(value: object, question: Question) -> bool:
    if isinstance(question, YesNo):
        return isinstance(value, bool)
    return isinstance(value, str) and value in question.options


def allowed(question: Question) -> str:
    """A question's legacy answers, in words."""
    if isinstance(question, YesNo):
        return "true or false"
    options = [one_line(option, 64) for option in question.options]
    if len(options) > 2 * _MOST_LISTED:
        options[_MOST_LISTED:-1] = ["..."]
    return f"one of {', '.join(options)}"


def _invalid(problem: str, consumer: AnyConsumer | None = None) -> AkError:
    name = consumer.name if consumer else "<consumer>"
    return AkError(
        INVALID,
        f"Invalid request: {problem}.",
        remedy=f"`ak eval decision --example {name}` prints a valid one.",
    )
