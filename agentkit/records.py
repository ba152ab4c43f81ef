"""Values that are printed or stored as JSON, and their digests."""

from __future__ import annotations

import hashlib
import json
from typing import Annotated

from pydantic import BaseModel, ConfigDict, JsonValue, PlainSerializer
from pydantic.alias_generators import to_camel

from agentkit.errors import Notice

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


def plain(model: BaseModel) -> dict[str, JsonValue]:
    """A model as JSON values, without the fields that do not apply."""
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def digest(value: JsonValue) -> str:
    """The SHA-256 of a value's JSON, with sorted keys and no spaces."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
