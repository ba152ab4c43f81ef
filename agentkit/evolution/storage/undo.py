"""What must be remembered about some writes in order to take them back."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from agentkit.evolution.storage.disk import Blob, Write, conflict, fingerprint, look
from agentkit.evolution.storage.documents import Document
from agentkit.evolution.storage.transaction import missing_folders


class Replaced(Document):
    """One file: what it was, and the fingerprint of what ak left there."""

    path: str
    before: Blob | None = None
    after: str


class Undo(Document):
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

    def writes(self, root: Path, remedy: str = "") -> list[Write]:
        """Restore each file that is not restored yet. Refuses if any was edited since."""
        writes = []
        for file in self.files:
            found = look(root / file.path)
            if found != file.before:
                if fingerprint(found) != file.after:
                    raise conflict(root / file.path, "was changed after ak wrote it", remedy)
                writes.append(Write(root / file.path, found, file.before))
        return writes

    def folders(self, root: Path) -> list[Path]:
        return [Path(os.path.normpath(root / folder)) for folder in self.new_folders]
