"""The writes that install one Skill of a personal kit in a folder, or take it out again."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from agentkit.errors import AkError, Exit
from agentkit.evolution.kit.personal import Package, files_in
from agentkit.evolution.kit.receipts import Receipt, Scope, receipt_for, receipt_path
from agentkit.evolution.storage.disk import Blob, Write, conflict, look, private
from agentkit.evolution.storage.documents import seal
from agentkit.evolution.storage.undo import Undo
from agentkit.locations import shorten
from agentkit.skills.tree import File, TreeError

_KEEP_THE_EDIT = (
    "To keep the edit, make it in a draft. Then move the Skill's folder aside and run this again."
)


def install(package: Package, folder: Path, scope: Scope) -> tuple[list[Write], Receipt]:
    """The writes that make `folder` hold the package, and the receipt for them."""
    receipt = receipt_for(folder) if folder.exists() else None
    if receipt and receipt.kit != package.kit.name:
        raise _taken(folder, f"was installed by {receipt.owner}")
    # What the folder held before ak first wrote there; it is what removal will restore.
    backup = _backup(receipt) if receipt else _unedited_copy(package, folder)
    wanted = {
        path: Blob(content=file.content, permissions=0o644)
        for path, file in package.composition.items()
    }
    for path in wanted.keys() - backup.keys():
        if look(folder / path):
            raise conflict(folder / path, "is not a file that ak installed", _KEEP_THE_EDIT)
    paths = sorted({*backup, *wanted})
    undo = Undo.of([Write(folder / p, backup.get(p), wanted.get(p)) for p in paths], folder)
    made = {*undo.new_folders, *(receipt.undo.new_folders if receipt else ())}
    writes = (Write(folder / path, look(folder / path), wanted.get(path)) for path in paths)
    return [write for write in writes if write.before != write.after], Receipt(
        owner=f"personal:{package.kit.name}",
        scope=scope,
        folder=folder,
        composition_digest=package.composition.digest,
        undo=Undo(files=undo.files, new_folders=tuple(sorted(made))),
    )


def uninstall(receipt: Receipt) -> list[Write]:
    """The writes that restore what was there. A folder that the user removed stays removed."""
    return receipt.undo.writes(receipt.folder, _KEEP_THE_EDIT) if receipt.folder.exists() else []


def record(folder: Path, receipt: Receipt | None) -> Write:
    path = receipt_path(folder)
    return private(path, seal(receipt)) if receipt else Write(path, look(path), None)


def _backup(receipt: Receipt) -> dict[str, Blob | None]:
    uninstall(receipt)  # refuses a copy that was edited
    return {file.path: file.before for file in receipt.undo.files}


def _unedited_copy(package: Package, folder: Path) -> dict[str, Blob | None]:
    """The files of a copy that may be taken over, because nothing in it would be lost."""
    try:
        found = files_in(folder)
    except TreeError as error:
        raise _taken(folder, f"cannot be taken over ({error.message.rstrip('.')})") from error
    known = [{}, _contents(package.composition)]
    if package.entry.kind == "overlay":
        known.append(_contents(package.foundation))
    if folder.is_symlink() or _contents(found) not in known:
        raise _taken(folder, "is a link, another Skill, or a copy that was edited or updated")
    return {path: look(folder / path) for path in found}


def _contents(files: Mapping[str, File]) -> dict[str, bytes]:
    """Without the modes, which installers do not keep."""
    return {path: file.content for path, file in files.items()}


def _taken(folder: Path, why: str) -> AkError:
    message = f"{shorten(folder)} {why}. Nothing was changed."
    return AkError("kit.alias_taken", message, Exit.CONFLICT, "Move it aside and run this again.")
