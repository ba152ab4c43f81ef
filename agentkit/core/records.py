"""Records that are parsed, printed or stored as JSON: their model, digest and error wording."""

import hashlib
import json
import os
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, JsonValue, PlainSerializer, ValidationError
from pydantic.alias_generators import to_camel

from agentkit.sdk.errors import Notice
from agentkit.sdk.text import one_line

Notices = tuple[Annotated[Notice, PlainSerializer(Notice.to_json)], ...]


class JsonModel(BaseModel):
    """A frozen value that is written with camelCase keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


def plain(value: object) -> Any:
    """A result as JSON values. Any record in it, a named tuple too, becomes an object.

    A pydantic model leaves out the fields that are None.
    """
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def digest(value: JsonValue) -> str:
    """The SHA-256 of a value's JSON, with sorted keys and no spaces."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


_MOST_PROBLEMS = 5
# pydantic's wording of these either quotes the input or speaks of Python classes.
_WORDING = {
    "extra_forbidden": "unknown field",
    "missing": "required",
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "string_pattern_mismatch": "should match {pattern}",
    "too_long": "should hold at most {max_length}",
    "too_short": "should hold at least {min_length}",
    "tuple_type": "should be a list",
    "union_tag_invalid": "should be one of {expected_tags}",
    "value_error": "{error}",
}


def problems(error: ValidationError, prefix: str = "") -> list[str]:
    """One `place: what is allowed` for each problem, such as `state.summary: required`."""
    found = []
    errors = error.errors(include_url=False, include_input=False)
    parents = {each["loc"][:depth] for each in errors for depth in range(len(each["loc"]))}
    for problem in errors:
        if problem["type"] == "too_short" and problem["loc"] in parents:
            continue  # pydantic counts only the items that it accepted
        steps = [prefix, *(one_line(str(step), 64) for step in problem["loc"])]
        place = ".".join(filter(None, steps))
        wording = _WORDING.get(problem["type"])
        message = wording.format_map(problem.get("ctx", {})) if wording else problem["msg"]
        message = message.removeprefix("Input ")
        found.append(f"{place}: {message}" if place else message)
    return found


def describe(error: ValidationError, prefix: str = "") -> str:
    """The first few problems, as one sentence without its full stop."""
    found = problems(error, prefix)
    more = len(found) - _MOST_PROBLEMS
    return "; ".join(found[:_MOST_PROBLEMS]) + (f"; and {more} more" if more > 0 else "")
