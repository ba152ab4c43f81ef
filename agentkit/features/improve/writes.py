"""Writes as values: what a path holds now, what it should hold, and how to take that back.

Nothing here changes the disk; `transaction.commit` does. Stored JSON files carry a seal, a digest
of the rest of the file, so that damage or an edit is noticed.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, JsonValue, PlainSerializer

from agentkit.core.catalog.tree import File
from agentkit.core.files import StrPath, absolute, agentkit_home, require_writable, shorten
from agentkit.core.records import JsonModel, digest, plain
from agentkit.sdk.errors import AkError, Exit

Model = TypeVar("Model", bound=BaseModel)


def real_home() -> Path:
    """Resolved, because the home may be a link and nothing is written through one."""
    return Path(agentkit_home()).resolve()


def kits_folder() -> Path:
    return (real_home() / "kits/personal").resolve()


def state_path(name: str) -> Path:
    """A file or folder among our records: the candidates, the receipts, the lock, the journal."""
    return (real_home() / "state/skill-evolve").resolve() / name


def candidates_folder() -> Path:
    return state_path("candidates")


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
    permissions = before.permissions if before else file.permissions & 0o775 | 0o600
    if not file.executable:
        permissions &= ~0o111
    elif not permissions & 0o111:
        permissions |= (permissions & 0o444) >> 2
    return Blob(content=file.content, permissions=permissions)


class Replaced(JsonModel):
    """One file: what it was, and the fingerprint of what ak left there."""

    path: str
    before: Blob | None = None
    after: str

    def has_content(self, found: Blob | None) -> bool:
        """Whether that is what ak left, whatever its permissions are now."""
        return fingerprint(found).split()[-1] == self.after.split()[-1]

    def restored(self, found: Blob | None) -> Blob | None:
        """What it was, with the permissions that it has now unless ak had changed those."""
        if found and self.before and self.after.startswith(f"{self.before.permissions:04o}"):
            return Blob(content=self.before.content, permissions=found.permissions)
        return self.before


class Undo(JsonModel):
    """Paths are relative to a folder that the owner of the record knows."""

    files: tuple[Replaced, ...]
    new_folders: tuple[str, ...]

    @classmethod
    def of(cls, writes: Sequence[Write], root: Path) -> Undo:
        files = (
            Replaced(
                path=os.path.relpath(w.path, root), before=w.before, after=fingerprint(w.after)
            )
            for w in writes
        )
        made = missing_folders(write.path for write in writes if write.after)
        return cls(files=tuple(files), new_folders=tuple(os.path.relpath(f, root) for f in made))

    def writes(self, root: Path, remedy: str) -> list[Write]:
        """Restore each file that is not restored yet. Refuses if any was edited since."""
        writes = []
        for file in self.files:
            found = look(path := _below(root, file.path))
            if found != (wanted := file.restored(found)):
                if not file.has_content(found):
                    raise conflict(path, "was changed after ak wrote it", remedy)
                writes.append(Write(path, found, wanted))
        return writes

    def is_intact(self, root: Path) -> bool:
        """Whether this folder holds all that was written, and so is the one written to."""
        try:
            found = (f.has_content(look(_below(root, f.path))) for f in self.files)
            return root.exists() and all(found)
        except AkError:
            return False

    def paths(self, root: Path) -> set[Path]:
        return {_below(root, file.path) for file in self.files}

    def folders(self, root: Path) -> list[Path]:
        return [_below(root, folder) for folder in self.new_folders]


def _below(root: Path, path: str) -> Path:
    return Path(os.path.normpath(root / path))
