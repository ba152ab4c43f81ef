"""A consumer's request, described field by field from its state model's JSON Schema."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agentkit.features.shadow.request import allowed
from agentkit.sdk.decision import AnyConsumer

_Schema = Mapping[str, Any]


class Row(NamedTuple):
    """One field, such as `state.catalog[].id`, and what it may hold."""

    place: str
    allowed: str


def request_fields(consumer: AnyConsumer) -> list[Row]:
    """Every field of `state` and `legacy`. An optional one ends in `?`."""
    schema = consumer.state.model_json_schema()
    rows = list(_fields("state", schema, schema.get("$defs", {})))
    if consumer.legacy_help:
        return [*rows, Row("legacy", consumer.legacy_help)]
    state = consumer.state.model_validate_json(json.dumps(consumer.example_state))
    questions = consumer.questions(state)
    return rows + [Row(f"legacy.{key}", allowed(each)) for key, each in questions.items()]


def _fields(place: str, schema: _Schema, models: _Schema) -> Iterator[Row]:
    if "$ref" in schema:
        # Without its own definition, a model that contains itself is described only once.
        others = dict(models)
        yield from _fields(place, others.pop(_model_name(schema), {}), others)
    for name, field in schema.get("properties", {}).items():
        optional = "" if name in schema.get("required", ()) else "?"
        words = filter(None, [_describe(field, models), field.get("description")])
        yield Row(f"{place}.{name}{optional}", ". ".join(words))
        yield from _fields(f"{place}.{name}", field, models)
    for variant in _variants(schema):
        yield from _fields(place, variant, models)
    if "items" in schema:
        yield from _fields(f"{place}[]", schema["items"], models)


def _describe(schema: _Schema, models: _Schema) -> str:
    if "$ref" in schema:
        return _describe(models.get(_model_name(schema), {"type": "object"}), models)
    if variants := _variants(schema):
        return ", or ".join(dict.fromkeys(_describe(variant, models) for variant in variants))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(str, schema.get("enum") or [schema["const"]]))
    match schema.get("type", "anything"):
        case "array":
            items = _describe(schema.get("items", {}), models)
            size = _range(schema, "minItems", "maxItems", " of {}")
            return f"list{size}" if items == "object" else f"list{size} ({items})"
        case "string":
            size = _range(schema, "minBytes", "maxBytes", " of {} bytes")
            size += _range(schema, "minLength", "maxLength", " of {} characters")
            return f"text{size}" + (f" matching {schema['pattern']}" if "pattern" in schema else "")
        case kind:
            return f"{kind}{_range(schema, 'minimum', 'maximum', ' {}')}"


def _range(schema: _Schema, least: str, most: str, wording: str) -> str:
    if least not in schema and most not in schema:
        return ""
    if least in schema and most in schema:
        return wording.format(f"{schema[least]}..{schema[most]}")
    return wording.format(f"up to {schema[most]}" if most in schema else f"{schema[least]} or more")


def _variants(schema: _Schema) -> list[_Schema]:
    return [*schema.get("anyOf", ()), *schema.get("oneOf", ())]


def _model_name(schema: _Schema) -> str:
    return str(schema["$ref"]).rpartition("/")[2]
