"""Receipts: which installed folders a personal kit owns, and what was there before."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.evolution.storage import places
from agentkit.evolution.storage.documents import Document, digest, load
from agentkit.evolution.storage.undo import Undo

Scope = Literal["project", "global"]


class Receipt(Document):
    format: Literal["agentkit.kit-receipt/v1"] = Field("agentkit.kit-receipt/v1", alias="schema")
    owner: str
    scope: Scope
    folder: Path
    composition_digest: str
    undo: Undo

    @property
    def kit(self) -> str:
        return self.owner.removeprefix("personal:")


def receipt_path(folder: Path) -> Path:
    return places.receipts() / f"{digest(str(folder))[-32:]}.json"


def receipt_for(folder: Path) -> Receipt | None:
    path = receipt_path(folder)
    return load(path, Receipt) if path.exists() else None


def all_receipts() -> list[Receipt]:
    found = (load(path, Receipt) for path in places.receipts().glob("*.json"))
    return sorted(found, key=lambda receipt: receipt.folder)
