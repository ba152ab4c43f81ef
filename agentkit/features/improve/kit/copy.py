"""The writes that install one Skill of a personal kit in a folder, or take it out again."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from agentkit.core.catalog.tree import File, TreeError
from agentkit.core.locations import shorten
from agentkit.features.improve.kit.personal import Package, files_in
from agentkit.features.improve.kit.receipts import Receipt, Scope
from agentkit.features.improve.storage.disk import Blob, Write, conflict, look
from agentkit.features.improve.storage.undo import Undo
from agentkit.sdk.errors import AkError, Exit

_KEEP_THE_EDIT = "Apply the same edit through a draft, or move the Skill's folder aside."


def install(
    package: Package, folder: Path, scope: Scope, receipt: Receipt | None
) -> tuple[list[Write], Receipt]:
    """The writes that make `folder` hold the package, and the receipt for them."""
    receipt = receipt if folder.exists() else None
    if receipt and receipt.kit != package.kit.name:
        raise _taken(folder, f"was installed by {receipt.owner}")
    backup = _backup(package, folder, receipt)
    wanted = {
        path: Blob(content=file.content, permissions=0o644)
        for path, file in package.composition.items()
    }
    writes, replaced = [], []
    for path in sorted({*backup, *wanted}):
        write = Write(folder / path, look(folder / path), wanted.get(path))
        if write.before and path not in backup:
            raise conflict(write.path, "is not a file that ak installed", _KEEP_THE_EDIT)
        if _is_needed(write, package, path):
            writes.append(write)
        replaced.append(Write(write.path, backup.get(path), write.after))
    undo = Undo.of(replaced, folder)
    made = {*undo.new_folders, *(receipt.undo.new_folders if receipt else ())}
    return writes, Receipt(
        owner=f"personal:{package.kit.name}",
        scope=scope,
        folder=folder,
        composition_digest=package.composition.digest,
        generation=receipt.generation if receipt else 0,
        undo=Undo(files=undo.files, new_folders=tuple(sorted(made))),
    )


def uninstall(folder: Path, receipt: Receipt) -> list[Write]:
    """The writes that restore what was there. A folder that the user removed stays removed."""
    return receipt.undo.writes(folder, _KEEP_THE_EDIT, any_mode=True) if folder.exists() else []


def _is_needed(write: Write, package: Package, path: str) -> bool:
    """A file with the right content is left alone, so a script that could be run still can."""
    if not (write.before and write.after and write.before.content == write.after.content):
        return write.before != write.after
    was, now = package.foundation.get(path), package.composition[path]
    return bool(was and was.executable and not now.executable and write.before.permissions & 0o111)


def _backup(package: Package, folder: Path, receipt: Receipt | None) -> dict[str, Blob | None]:
    """What the folder held before ak first wrote there, which is what removal will restore."""
    found = _found(folder)
    is_current = found == _contents(package.composition)
    is_fresh = found == {} or (
        package.entry.kind == "overlay" and found == _contents(package.foundation)
    )
    if receipt and (receipt.undo.is_intact(folder) or not is_fresh):
        backup = {file.path: file.before for file in receipt.undo.files}
        if is_current:  # whatever the user edited here has reached the kit too
            return dict.fromkeys(package.composition) | backup
        uninstall(folder, receipt)  # refuses a copy that was edited
        return backup
    if found is None or not (is_current or is_fresh):
        raise _taken(folder, "has a link, or is another Skill or an edited or updated copy")
    return {path: look(folder / path) for path in found}


def _found(folder: Path) -> dict[str, bytes] | None:
    try:
        return None if folder.is_symlink() else _contents(files_in(folder))
    except TreeError:
        return None


def _contents(files: Mapping[str, File]) -> dict[str, bytes]:
    """Without the modes, which installers do not keep."""
    return {path: file.content for path, file in files.items()}


def _taken(folder: Path, why: str) -> AkError:
    message = f"{shorten(folder)} {why}. Nothing was changed."
    return AkError("kit.alias_taken", message, Exit.CONFLICT, "Move it aside and run this again.")
