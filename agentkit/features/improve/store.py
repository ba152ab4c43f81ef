"""Where our records lie, and their JSON files.

Each file carries a seal, a digest of the rest of it, so that damage or an edit is noticed.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, JsonValue

from agentkit.core.files import agentkit_home, shorten
from agentkit.core.records import digest, plain
from agentkit.sdk.errors import AkError

Model = TypeVar("Model", bound=BaseModel)


def real_home() -> Path:
    """Resolved, because the home may be a link and nothing is written through one."""
    return Path(agentkit_home()).resolve()


def kits_folder() -> Path:
    return (real_home() / "kits/personal").resolve()


def state_path(name: str) -> Path:
    """A file or folder among our records: the candidates, the receipts, the lock, the journal."""
    return (real_home() / "state/skill-evolve").resolve() / name


def encode(value: JsonValue) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def seal(model: BaseModel) -> bytes:
    """A file that holds the model and its own digest, so that damage or an edit is noticed."""
    fields = plain(model)
    return encode({**fields, "seal": digest(fields)})


def unseal(path: Path, pinned: str | None = None) -> dict[str, Any]:
    """The JSON of a file that carries a seal, or whose digest another file has `pinned`.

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
    return fields


def load(path: Path, kind: type[Model], *, pinned: str | None = None) -> Model:
    try:
        return kind.model_validate_json(json.dumps(unseal(path, pinned)))
    except ValueError as error:
        raise corrupt(path, "this release of ak does not know its format") from error


def corrupt(path: Path, why: str) -> AkError:
    return AkError(
        "store.corrupt",
        f"{shorten(path)} fails verification: {why}.",
        remedy="Restore it from a backup, or move it aside (for a candidate, its whole folder).",
    )
