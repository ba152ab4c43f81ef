"""How to take writes back: what each file was, and what `ak` left there."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from agentkit.core.records import JsonModel
from agentkit.features.improve.writes import (
    Blob,
    Write,
    conflict,
    fingerprint,
    look,
    missing_folders,
)
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import with_slashes


class Replaced(JsonModel):
    """One file: what it was, and the fingerprint of what ak left there."""

    path: str
    before: Blob | None = None
    after: str

    def has_content(self, found: Blob | None) -> bool:
        """Whether that is what ak left, whatever its permissions, or git's CRLF copy of it."""
        if found is None:
            return self.after == fingerprint(None)
        forms = (found.content, found.content.replace(b"\r\n", b"\n"))
        return any(self.after.endswith(hashlib.sha256(form).hexdigest()) for form in forms)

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
            Replaced(path=_relative(w.path, root), before=w.before, after=fingerprint(w.after))
            for w in writes
        )
        made = missing_folders(write.path for write in writes if write.after)
        return cls(files=tuple(files), new_folders=tuple(_relative(f, root) for f in made))

    def writes(self, root: Path, remedy: str) -> list[Write]:
        """Restore each file that is not restored yet. Refuses if any was edited since."""
        writes = []
        for file in self.files:
            path = _below(root, file.path)
            found = look(path)
            write = Write(path, found, file.restored(found))
            if write.changes_anything:
                if not file.has_content(found):
                    raise conflict(path, "was changed after ak wrote it", remedy)
                writes.append(write)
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


def _relative(path: Path, root: Path) -> str:
    """With slashes on every system. A link's target on another drive keeps its whole path."""
    return with_slashes(os.path.relpath(path, root) if path.drive == root.drive else path)


def _below(root: Path, path: str) -> Path:
    return Path(os.path.normpath(root / path))
