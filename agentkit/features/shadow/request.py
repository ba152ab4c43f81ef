"""A request: a consumer's name, its state and what the rules decided. Reading and describing it."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from agentkit.core.files import StrPath, read_input
from agentkit.core.plugins import CONSUMERS, Loaded, guard, load
from agentkit.core.records import describe
from agentkit.features.shadow.results import Comparison, Decision, Provenance
from agentkit.sdk.decision import AnyConsumer, Question, State, YesNo
from agentkit.sdk.errors import AkError
from agentkit.sdk.text import byte_size, one_line

INVALID = "decision.invalid_request"
MAX_REQUEST_BYTES = 128 * 1024
"""No consumer may take more."""

_KEYS = ("consumer", "state", "legacy")
_MOST_LISTED = 8
_Schema = Mapping[str, Any]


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
    for key, question in questions.items():
        if not _is_answer(value[key], question) if key in value else field == "legacy":
            problem = "should be" if key in value else "required, as"
            raise _invalid(f"{field}.{one_line(key, 64)}: {problem} {_allowed(question)}", consumer)
    for key in value:
        if key not in questions:
            raise _invalid(f"{field}.{one_line(key, 64)}: no such question", consumer)
    return {key: value[key] for key in questions if key in value}


def _is_answer(value: object, question: Question) -> bool:
    if isinstance(question, YesNo):
        return isinstance(value, bool)
    return isinstance(value, str) and value in question.options


def _allowed(question: Question) -> str:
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


def request_fields(consumer: AnyConsumer) -> list[tuple[str, str]]:
    """Each field, such as `state.catalog[].id`, and what it may hold. `?` marks an optional one."""
    schema = consumer.state.model_json_schema()
    _, rows = _describe("state", schema, schema.get("$defs", {}))
    if consumer.legacy_help:
        return [*rows, ("legacy", consumer.legacy_help)]
    state = consumer.state.model_validate_json(json.dumps(consumer.example_state))
    questions = consumer.questions(state)
    return rows + [(f"legacy.{key}", _allowed(each)) for key, each in questions.items()]


def _describe(place: str, schema: _Schema, models: _Schema) -> tuple[str, list[tuple[str, str]]]:
    """What a JSON schema allows at that place, in words; and the same for each field inside it."""
    if "$ref" in schema:
        # Without its own definition, a model that contains itself is described only once.
        others, name = dict(models), schema["$ref"].rpartition("/")[2]
        return _describe(place, others.pop(name, {"type": "object"}), others)
    if variants := [*schema.get("anyOf", ()), *schema.get("oneOf", ())]:
        described = [_describe(place, variant, models) for variant in variants]
        words = ", or ".join(dict.fromkeys(words for words, _ in described))
        return words, [row for _, rows in described for row in rows]
    if "enum" in schema or "const" in schema:
        return " | ".join(map(str, schema.get("enum") or [schema["const"]])), []
    kind = schema.get("type", "anything")
    if kind == "array":
        items, rows = _describe(f"{place}[]", schema.get("items", {}), models)
        size = _range(schema, "minItems", "maxItems", " of {}")
        return f"list{size}" if items == "object" else f"list{size} ({items})", rows
    if kind == "string":
        size = _range(schema, "minBytes", "maxBytes", " of {} bytes")
        size += _range(schema, "minLength", "maxLength", " of {} characters")
        return f"text{size}" + (f" matching {schema['pattern']}" if "pattern" in schema else ""), []
    rows = []
    for name, field in schema.get("properties", {}).items():
        optional = "" if name in schema.get("required", ()) else "?"
        words, inner = _describe(f"{place}.{name}", field, models)
        words = ". ".join(filter(None, [words, field.get("description")]))
        rows += [(f"{place}.{name}{optional}", words), *inner]
    return f"{kind}{_range(schema, 'minimum', 'maximum', ' {}')}", rows


def _range(schema: _Schema, least: str, most: str, wording: str) -> str:
    if least not in schema and most not in schema:
        return ""
    if least in schema and most in schema:
        return wording.format(f"{schema[least]}..{schema[most]}")
    return wording.format(f"up to {schema[most]}" if most in schema else f"{schema[least]} or more")
