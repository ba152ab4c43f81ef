"""A request: a consumer's name, its state and what the rules decided."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeGuard

from pydantic import ValidationError

from agentkit.core.plugins import CONSUMERS, Loaded, guard, load
from agentkit.core.records import describe
from agentkit.features.shadow.results import Comparison, Decision, Provenance
from agentkit.sdk.decision import AnyConsumer, Question, State, YesNo
from agentkit.sdk.errors import AkError
from agentkit.sdk.inputs import read_input
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import byte_size, one_line

INVALID = "decision.invalid_request"
MAX_REQUEST_BYTES = 128 * 1024
"""No consumer may take more."""
YES_AND_NO = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
"""How people type a label for a yes/no question."""

_KEYS = ("consumer", "state", "legacy")
_MOST_LISTED = 8


@dataclass(frozen=True)
class DecisionRequest:
    """A request that is known to be valid."""

    consumer: AnyConsumer
    state: State
    questions: Mapping[str, Question]
    legacy: Decision
    digest: str
    """The same for the same consumer, state and legacy answers, however the JSON is laid out."""
    id: str | None = None
    expected: Decision | None = None
    """The user's own answers to some of the questions. Like `id` and `legacy`, never sent."""
    folders: tuple[str, ...] = ()
    """Where its file lies. The restrictions of the projects there apply to it."""

    def result(self, provenance: Mapping[str, Any], **outcome: Any) -> Comparison:
        """Every result is made here, so that its effective decision is always the rules'."""
        topics = {key: each.topic for key, each in self.questions.items() if each.topic}
        return Comparison(
            consumer=self.consumer.name,
            id=self.id,
            expected=self.expected,
            profile_version=self.consumer.version,
            provenance=Provenance(question_count=len(self.questions), **provenance),
            legacy_decision=self.legacy,
            effective_decision=self.legacy,
            topics=topics or None,
            **outcome,
        )


AnyRequest = DecisionRequest | Mapping[str, object] | str
"""A request, or what `parse_request` makes one of."""


def read_request(source: StrPath) -> DecisionRequest:
    """The request in a file (`-` is standard input)."""
    try:
        text = read_input(os.fspath(source), MAX_REQUEST_BYTES, INVALID)
    except AkError as error:
        usual = "`ak eval decision --help` shows the fields, and --example a request."
        raise AkError(INVALID, error.message, remedy=error.remedy or usual) from None
    return replace(parse_request(text), folders=folders_of(source))


def folders_of(source: StrPath) -> tuple[str, ...]:
    """The folder that holds a file and, for a link, the one that holds its target."""
    paths = () if source == "-" else (source, os.path.realpath(source))
    return tuple(dict.fromkeys(os.path.realpath(os.path.dirname(path)) for path in paths))


def parse_request(
    text: AnyRequest, consumers: Loaded[AnyConsumer] | None = None
) -> DecisionRequest:
    """Check a request's JSON, or a dict. An error names the place, and never the value."""
    if isinstance(text, DecisionRequest):
        return text
    consumers = consumers or load(CONSUMERS)
    text = text if isinstance(text, str) else _as_json(text)
    fields = _parse_object(text)
    consumer = find_consumer(fields["consumer"], consumers)
    limit = min(consumer.max_request_bytes, MAX_REQUEST_BYTES)
    if len(text.encode(errors="replace")) > limit:
        raise _invalid(f"a {consumer.name} request may be at most {byte_size(limit)}", consumer)
    state, questions = _read_state(consumer, fields["state"])
    legacy = _read_answers("legacy", fields["legacy"], questions, consumer)
    name, labels = fields.pop("id", None), fields.pop("expected", None)
    if name is not None and not _is_id(name):
        raise _invalid("id: should be an integer, or one line of up to 256 characters", consumer)
    expected = None if labels is None else _read_answers("expected", labels, questions, consumer)
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]
    name = None if name is None else str(name)
    return DecisionRequest(consumer, state, questions, legacy, digest, name, expected or None)


def _is_id(value: object) -> bool:
    return type(value) in (str, int) and 0 < len(str(value)) <= 256 and str(value).isprintable()


def example_request(consumer: AnyConsumer) -> dict[str, object]:
    """A valid request for that consumer."""
    values = (consumer.name, consumer.example_state, consumer.example_legacy)
    return dict(zip(_KEYS, values, strict=True))


def find_consumer(name: object, consumers: Loaded[AnyConsumer]) -> AnyConsumer:
    """The installed consumer of that name. The error does not repeat the name."""
    broken = [each for plugin in consumers.failures for each in (plugin.name, *plugin.declares)]
    if isinstance(name, str) and (name in consumers.by_name or name in broken):
        consumer = consumers.named(name)
        if consumer.problem:
            raise AkError("decision.invalid_consumer", consumer.problem)
        return consumer
    raise AkError(
        INVALID,
        f"consumer: should be an installed one ({', '.join(consumers.by_name) or 'none is'}).",
        remedy="Each consumer is a plugin, agentkit-consumer-<name>, or with the plugin "
        "agentkit-consumer-files a file, $AGENTKIT_HOME/consumers/<name>.yaml.",
    )


def _as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError):
        raise _invalid("should hold only what JSON can") from None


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
        if key not in (*_KEYS, "id", "expected"):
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
        with guard("consumer", consumer.name, passing=(ValidationError, UnicodeEncodeError)):
            # As JSON, since strict models take a list for a tuple only from there.
            state = consumer.state.model_validate_json(_as_json(value).encode())
            questions = dict(consumer.questions(state))
            fewest = min((len(question.options) for question in questions.values()), default=0)
    except ValidationError as error:
        raise _invalid(describe(error, "state"), consumer) from None
    except UnicodeEncodeError:
        raise _invalid("state: a text holds half of a surrogate pair", consumer) from None
    if fewest < 2:
        raise _invalid("state: leaves nothing to decide", consumer)
    return state, questions


def _read_answers(
    field: str, value: object, questions: Mapping[str, Question], consumer: AnyConsumer
) -> Decision:
    """`legacy` answers every question, and `expected` any of them."""
    if not isinstance(value, dict):
        raise _invalid(f"{field}: should be an object with an answer for each question", consumer)
    answers = {}
    for key, question in questions.items():
        if key not in value and field == "expected":
            continue
        answer = value.get(key)
        if field == "expected" and isinstance(question, YesNo) and isinstance(answer, str):
            answer = YES_AND_NO.get(answer.casefold())
        if not _is_answer(answer, question):
            problem = "should be" if key in value else "required, as"
            allowed = allowed_answers(question)
            raise _invalid(f"{field}.{one_line(key, 64)}: {problem} {allowed}", consumer)
        answers[key] = answer
    for key in value:
        if key not in questions:
            raise _invalid(f"{field}.{one_line(key, 64)}: no such question", consumer)
    return answers


def _is_answer(value: object, question: Question) -> TypeGuard[str | bool]:
    if isinstance(question, YesNo):
        return isinstance(value, bool)
    return isinstance(value, str) and value in question.options


def allowed_answers(question: Question) -> str:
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
