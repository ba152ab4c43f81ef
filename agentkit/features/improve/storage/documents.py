"""Stored JSON files, sealed so that damage or an edit is noticed."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, JsonValue

from agentkit.core.locations import shorten
from agentkit.core.records import digest, plain
from agentkit.sdk.errors import AkError

Model = TypeVar("Model", bound=BaseModel)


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
