"""Receipts: which installed folders a personal kit owns, and what was there before."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.locations import claude_home, project_folders
from agentkit.core.records import JsonModel, digest
from agentkit.features.improve.storage import places
from agentkit.features.improve.storage.disk import Write, look, private
from agentkit.features.improve.storage.documents import load, seal
from agentkit.features.improve.storage.undo import Undo

Scope = Literal["project", "global"]


class Receipt(JsonModel):
    format: Literal["agentkit.kit-receipt/v1"] = Field("agentkit.kit-receipt/v1", alias="schema")
    owner: str
    scope: Scope
    folder: Path
    composition_digest: str
    generation: int = 0
    """Numbers the run of `kit apply` that wrote it."""
    undo: Undo

    @property
    def kit(self) -> str:
        return self.owner.removeprefix("personal:")


def installed_copies(cwd: Path | None = None) -> dict[Path, Receipt]:
    """Every receipt, by where its copy is now.

    One whose folder is gone, as when a project or the home was moved, follows the very files
    that it lists into a root that is visible from here.
    """
    stored = (load(path, Receipt) for path in places.receipts().glob("*.json"))
    copies = {receipt.folder: receipt for receipt in sorted(stored, key=lambda r: r.folder)}
    homes = [claude_home(), *(f"{up}/.claude" for up in project_folders(str(cwd or os.getcwd())))]
    for old in [folder for folder in copies if not folder.exists() or folder.resolve() != folder]:
        for new in (Path(home, "skills").resolve() / old.name for home in homes):
            if new not in copies and copies[old].undo.is_intact(new):
                copies[new] = copies.pop(old)
                break
    return copies


def receipt_writes(dropped: Iterable[Receipt], kept: Iterable[Receipt]) -> list[Write]:
    writes = {r.folder: Write(_path(r), look(_path(r)), None) for r in dropped}
    return list((writes | {r.folder: private(_path(r), seal(r)) for r in kept}).values())


def _path(receipt: Receipt) -> Path:
    return places.receipts() / f"{digest(str(receipt.folder))[-32:]}.json"
