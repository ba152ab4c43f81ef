"""A consumer's fields and their limits, in words, for `--help`."""

import json
from collections.abc import Mapping
from typing import Any

from agentkit.features.shadow.request import allowed_answers
from agentkit.sdk.decision import AnyConsumer

_Schema = Mapping[str, Any]


def request_fields(consumer: AnyConsumer) -> list[tuple[str, str]]:
    """Each field, such as `state.catalog[].id`, and what it may hold. `?` marks an optional one."""
    schema = consumer.state.model_json_schema()
    _, rows = _describe("state", schema, schema.get("$defs", {}))
    if consumer.legacy_help:
        return [*rows, ("legacy", consumer.legacy_help)]
    state = consumer.state.model_validate_json(json.dumps(consumer.example_state))
    questions = consumer.questions(state)
    return rows + [(f"legacy.{key}", allowed_answers(each)) for key, each in questions.items()]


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
