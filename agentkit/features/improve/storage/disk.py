"""Files on disk as values: what is there, and what should be."""

from __future__ import annotations

import base64
import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, PlainSerializer

from agentkit.core.catalog.tree import File
from agentkit.core.locations import StrPath, absolute, shorten
from agentkit.core.records import JsonModel, digest
from agentkit.sdk.errors import AkError, Exit

Base64 = Annotated[
    bytes,
    BeforeValidator(lambda value: base64.b64decode(value) if isinstance(value, str) else value),
    PlainSerializer(lambda content: base64.b64encode(content).decode(), return_type=str),
]


class Blob(JsonModel):
    """A file's bytes and its permission bits."""

    content: Base64
    permissions: int


@dataclass(frozen=True)
class Write:
    """Turns what is at a path from `before` into `after`. None is no file."""

    path: Path
    before: Blob | None
    after: Blob | None


class FileChange(JsonModel):
    """A write, as it is reported."""

    path: Path
    action: Literal["create", "write", "remove"]


def file_changes(writes: Iterable[Write]) -> tuple[FileChange, ...]:
    return tuple(
        FileChange(
            path=write.path,
            action="remove" if not write.after else "write" if write.before else "create",
        )
        for write in writes
    )


def plan_token(subject: str, writes: Iterable[Write]) -> str:
    """Approves exactly these writes, on exactly the files as they are now."""
    steps = (f"{w.path} {fingerprint(w.before)} {fingerprint(w.after)}" for w in writes)
    return digest([subject, *steps])


def fingerprint(blob: Blob | None) -> str:
    if blob is None:
        return "absent"
    return f"{blob.permissions:04o} {hashlib.sha256(blob.content).hexdigest()}"


def resolved(path: StrPath) -> Path:
    """A path that the user gave, with `~` expanded and links followed."""
    return Path(os.path.realpath(absolute(path)))


def look(path: Path) -> Blob | None:
    """The file at a path. Callers resolve their root, so a link on the way is not theirs."""
    if os.path.realpath(path) != str(path):
        raise conflict(path, "is a link, or lies behind one")
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            raise conflict(path, "is not a regular file")
        return Blob(content=path.read_bytes(), permissions=stat.S_IMODE(status.st_mode))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise conflict(path, f"cannot be read ({error.strerror})") from error


def private(path: Path, content: bytes) -> Write:
    """Write a file that only its owner may read, over whatever is there."""
    return Write(path, look(path), Blob(content=content, permissions=0o600))


def tree_writes(folder: Path, old: Mapping[str, File], new: Mapping[str, File]) -> list[Write]:
    """The writes that turn a folder that holds `old` into one that holds `new`."""
    writes = []
    for path in sorted({*old, *new}):
        if old.get(path) != new.get(path):
            before = look(folder / path)
            if (before and before.content) != (old[path].content if path in old else None):
                raise conflict(folder / path, "is not as ak last read it")
            after = _replacement(before, new[path]) if path in new else None
            writes.append(Write(folder / path, before, after))
    return writes


def conflict(path: Path, why: str, remedy: str = "") -> AkError:
    return AkError(
        "evolve.apply_conflict",
        f"{shorten(path)} {why}. Nothing was changed.",
        exit_code=Exit.CONFLICT,
        remedy=remedy or "Undo the edit or move the file aside, then run the command again.",
    )


def _replacement(before: Blob | None, file: File) -> Blob:
    """A file keeps its permissions; only who may read it can be given the right to run it."""
    permissions = before.permissions if before else 0o644
    if not file.executable:
        permissions &= ~0o111
    elif not permissions & 0o111:
        permissions |= (permissions & 0o444) >> 2
    return Blob(content=file.content, permissions=permissions)
