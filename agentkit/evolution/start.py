"""Starting a draft that holds a Skill's files, to edit in place."""

from __future__ import annotations

from pathlib import Path

from agentkit.errors import AkError, Exit
from agentkit.evolution.base import BaseDigests, Landing, SkillInfo, resolve_base
from agentkit.evolution.storage.disk import tree_writes
from agentkit.evolution.storage.documents import Caution, Document
from agentkit.evolution.storage.transaction import commit, exclusive
from agentkit.locations import shorten


class Draft(Document):
    skill: SkillInfo
    base: BaseDigests
    kind: Landing
    dir: Path
    files: tuple[str, ...]
    warnings: tuple[Caution, ...]


def start_draft(skill: str, folder: Path, *, kits_dir: Path | None = None) -> Draft:
    """Copy a Skill's base into `files/` of a new or empty folder."""
    base = resolve_base(skill, kits_dir=kits_dir)
    folder = folder.resolve()
    if folder.is_relative_to(base.folder):
        message = "A draft inside the Skill's folder would become part of the Skill."
        raise AkError("validation_failed", message, Exit.USAGE, "Choose a folder outside it.")
    if folder.exists() and (not folder.is_dir() or any(folder.glob("*"))):
        message = f"{shorten(folder)} is already in use."
        raise AkError("conflict", message, Exit.CONFLICT, "Choose a new or an empty folder.")
    with exclusive():
        commit(tree_writes(folder / "files", {}, base.tree))
    return Draft(
        skill=base.skill,
        base=base.digests,
        kind=base.landing,
        dir=folder,
        files=tuple(f"files/{path}" for path in base.tree),
        warnings=base.warnings,
    )
