"""Writes as values: what a path holds now, and what it should hold.

Nothing here changes the disk; `transaction.commit` does.
"""

from __future__ import annotations

import base64
import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, PlainSerializer

from agentkit.core.catalog.tree import File
from agentkit.core.files import absolute, require_writable, shorten
from agentkit.core.records import JsonModel, digest
from agentkit.sdk import system
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.system import StrPath

Base64 = Annotated[
    bytes,
    BeforeValidator(lambda value: base64.b64decode(value) if isinstance(value, str) else value),
    PlainSerializer(lambda content: base64.b64encode(content).decode(), return_type=str),
]


class Blob(JsonModel):
    """A file's bytes and its permission bits."""

    content: Base64
    permissions: int


class Write(NamedTuple):
    """Turns what is at a path from `before` into `after`. None is no file."""

    path: Path
    before: Blob | None
    after: Blob | None

    @property
    def action(self) -> Literal["create", "write", "remove"]:
        if self.after is None:
            return "remove"
        return "write" if self.before else "create"

    @property
    def changes_anything(self) -> bool:
        return fingerprint(self.before) != fingerprint(self.after)


class WrittenFile(JsonModel):
    """A write, as it is reported."""

    path: Path
    action: Literal["create", "write", "remove"]


def file_changes(writes: Iterable[Write]) -> tuple[WrittenFile, ...]:
    return tuple(WrittenFile(path=write.path, action=write.action) for write in writes)


def plan_token(subject: str, writes: Iterable[Write]) -> str:
    """Approves exactly these writes, on exactly the files as they are now."""
    steps = (f"{w.path} {fingerprint(w.before)} {fingerprint(w.after)}" for w in writes)
    return digest([subject, *steps])


def check_token(
    given: str | None, token: str, needed: str, preview: str, code: str, exit_code: Exit
) -> None:
    """Refuse a token that is not the plan's, and a missing one if a reason makes it `needed`."""
    if (given or needed) and given != token:
        stale = "The token is not that of the current plan. Nothing was written."
        message = stale if given else f"This change needs a review: {needed}."
        raise AkError(
            code, message, exit_code, f"Read `{preview}`, then pass its token with --plan."
        )


def fingerprint(blob: Blob | None) -> str:
    """A file's permissions, where the system keeps them, and the digest of its bytes."""
    if blob is None:
        return "absent"
    permissions = f"{blob.permissions:04o}" if system.HAS_MODE_BITS else "----"
    return f"{permissions} {hashlib.sha256(blob.content).hexdigest()}"


def resolved(path: StrPath) -> Path:
    """A path that the user gave, with `~` expanded and links followed."""
    return Path(os.path.realpath(absolute(path)))


def look(path: Path) -> Blob | None:
    """The file at a path. Callers resolve their root, so a link on the way is not theirs."""
    if Path(os.path.realpath(path)) != path:
        raise conflict(path, "is a link, or lies behind one")
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            raise conflict(path, "is not a regular file")
        permissions = stat.S_IMODE(status.st_mode)
        if not (system.HAS_MODE_BITS or system.others_can_read(path)):
            permissions &= 0o700
        return Blob(content=path.read_bytes(), permissions=permissions)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise conflict(path, f"cannot be read ({error.strerror})") from error


def private(path: Path, content: bytes) -> Write:
    """Write a file that only its owner may read, over whatever is there."""
    return Write(path, look(path), Blob(content=content, permissions=0o600))


def tree_writes(
    place: Callable[[str], Path], old: Mapping[str, File], new: Mapping[str, File]
) -> list[Write]:
    """The writes that turn the files `old` into `new`. `place` says where each of them lies."""
    writes = []
    for path in sorted({*old, *new}):
        if old.get(path) != new.get(path):
            before = look(target := place(path))
            if (before and before.content) != (old[path].content if path in old else None):
                raise conflict(target, "is not as ak last read it")
            require_writable(target, "store.write_failed")
            after = replacement(before, new[path]) if path in new else None
            writes.append(Write(target, before, after))
    return writes


def missing_folders(files: Iterable[Path]) -> tuple[Path, ...]:
    """The folders that writing these files would make, outermost first."""
    above = {up for folder in {file.parent for file in files} for up in (folder, *folder.parents)}
    return tuple(sorted(folder for folder in above if not folder.exists()))


def conflict(path: Path, why: str, remedy: str = "") -> AkError:
    return AkError(
        "evolve.apply_conflict",
        f"{shorten(path)} {why}. Nothing was changed.",
        exit_code=Exit.CONFLICT,
        remedy=remedy or "Undo the edit or move the file aside, then run the command again.",
    )


def replacement(before: Blob | None, file: File) -> Blob:
    """A file keeps its permissions; only who may read it can be given the right to run it."""
    permissions = before.permissions if before else (file.permissions & 0o775) | 0o600
    if not file.executable:
        permissions &= ~0o111
    elif not permissions & 0o111:
        permissions |= (permissions & 0o444) >> 2  # each read bit as an execute bit
    return Blob(content=file.content, permissions=permissions)
