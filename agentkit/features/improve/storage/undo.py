"""What must be remembered about some writes in order to take them back."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from agentkit.core.records import JsonModel
from agentkit.features.improve.storage.disk import Blob, Write, conflict, fingerprint, look
from agentkit.features.improve.storage.transaction import missing_folders
from agentkit.sdk.errors import AkError


class Replaced(JsonModel):
    """One file: what it was, and the fingerprint of what ak left there."""

    path: str
    before: Blob | None = None
    after: str

    def has_content(self, found: Blob | None) -> bool:
        """Whether that is what ak left, whatever its permissions are now."""
        return fingerprint(found).split()[-1] == self.after.split()[-1]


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

    def writes(self, root: Path, remedy: str, *, any_mode: bool = False) -> list[Write]:
        """Restore each file that is not restored yet. Refuses if any was edited since."""
        writes = []
        for file in self.files:
            found = look(path := root / file.path)
            if found == file.before:
                continue
            if not file.has_content(found):
                raise conflict(path, "was changed after ak wrote it", remedy)
            if not any_mode and fingerprint(found) != file.after:
                mode = file.after.split()[0]
                raise conflict(path, f"no longer has the mode {mode} that ak left it with", remedy)
            writes.append(Write(path, found, file.before))
        return writes

    def is_intact(self, root: Path) -> bool:
        """Whether this folder holds all that was written, and so is the one written to."""
        try:
            return root.is_dir() and all(f.has_content(look(root / f.path)) for f in self.files)
        except AkError:
            return False

    def folders(self, root: Path) -> list[Path]:
        return [Path(os.path.normpath(root / folder)) for folder in self.new_folders]
