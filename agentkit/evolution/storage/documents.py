"""The JSON documents that are stored: their base model, their digests and their seal."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue, PlainSerializer
from pydantic.alias_generators import to_camel

from agentkit.errors import AkError, Notice
from agentkit.locations import shorten

Model = TypeVar("Model", bound=BaseModel)
Notices = tuple[Annotated[Notice, PlainSerializer(Notice.to_json)], ...]


class Document(BaseModel):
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


def encode(value: JsonValue) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def seal(model: BaseModel) -> bytes:
    """A file that holds the model and its own digest, so that damage or an edit is noticed."""
    fields = plain(model)
    return encode({**fields, "seal": digest(fields)})


def load(path: Path, kind: type[Model], *, pinned: str | None = None) -> Model:
    """Read a file that carries a seal, or whose digest another file has `pinned`.

    The digest is taken of the JSON as it was written, so it outlives changes to the model.
    """
    try:
        fields = json.loads(path.read_bytes())
        if not isinstance(fields, dict) or (pinned or fields.pop("seal", "")) != digest(fields):
            raise corrupt(path, "it does not match its digest")
    except OSError as error:
        raise corrupt(path, error.strerror or "it cannot be read") from error
    except (ValueError, RecursionError) as error:
        raise corrupt(path, "it is not JSON") from error
    try:
        return kind.model_validate_json(json.dumps(fields))
    except ValueError as error:
        raise corrupt(path, "this release of ak does not know its format") from error


def corrupt(path: Path, why: str) -> AkError:
    return AkError(
        "store.corrupt",
        f"{shorten(path)} fails verification: {why}.",
        remedy="Restore it from a backup, or move it aside (for a candidate, its whole folder).",
    )
