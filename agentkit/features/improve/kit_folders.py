"""What becomes of each folder in which a personal kit has installed a Skill, or should."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from agentkit.core.catalog.tree import Tree, TreeError, read_tree
from agentkit.core.files import shorten
from agentkit.core.hosts import find_host
from agentkit.core.records import JsonModel
from agentkit.features.improve.kits import USER_WIDE, Package, PersonalKit
from agentkit.features.improve.origins import Receipt, Scope, Where
from agentkit.features.improve.undo import Undo
from agentkit.features.improve.writes import (
    Blob,
    Write,
    WrittenFile,
    conflict,
    file_changes,
    look,
    replacement,
)
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.system import is_link

_KEEP_THE_EDIT = "Apply the same edit through a draft, or move the Skill's folder aside."

FolderAction = Literal["install", "update", "remove", "restore", "none"]


class InstallTarget(JsonModel):
    alias: str
    scope: Scope
    folder: Path
    action: FolderAction
    changes: tuple[WrittenFile, ...]


class PlannedFolder(NamedTuple):
    """One installed folder: the package that it should hold, if any, and how it gets there."""

    path: Path
    scope: Scope
    package: Package | None
    old: Receipt | None
    new: Receipt | None
    writes: list[Write]

    @property
    def action(self) -> FolderAction:
        old, new = self.old, self.new
        if new is None:
            return "restore" if old and any(file.before for file in old.undo.files) else "remove"
        if old is None:
            return "install"
        ignored = {"generation", "undo"}  # a mode that the user set is no reason to write
        same = old.model_dump(exclude=ignored) == new.model_dump(exclude=ignored)
        return "none" if same and not self.writes else "update"

    def target(self) -> InstallTarget:
        return InstallTarget(
            alias=self.path.name,
            scope=self.scope,
            folder=self.path,
            action=self.action,
            changes=file_changes(self.writes),
        )


def plan_folders(
    kit: PersonalKit, packages: Sequence[Package], scope: Scope | None, where: Where
) -> Iterator[PlannedFolder]:
    """What becomes of each folder that the kit owns here, or should."""
    owned = _owned_folders(kit, packages, scope, where)
    wanted: dict[Path, Package] = {}
    # A project's own change comes later, and so takes the folder from a user-wide namesake.
    for package in sorted(packages, key=lambda each: each.origin != USER_WIDE):
        wanted |= dict.fromkeys(_folders_for(package, owned, scope, where), package)
    user_root = where.skill_root("global")
    for path in sorted({*owned, *wanted}):
        its_scope: Scope = "global" if path.parent == user_root else "project"
        old = where.copies.get(path)
        receipt = old if path.exists() else None  # a folder that the user removed stays removed
        if path in wanted:
            writes, new = _install(wanted[path], path, its_scope, receipt)
            yield PlannedFolder(path, its_scope, wanted[path], old, new, writes)
        else:
            writes = receipt.undo.writes(path, _KEEP_THE_EDIT) if receipt else []
            yield PlannedFolder(path, its_scope, package=None, old=old, new=None, writes=writes)


def _owned_folders(
    kit: PersonalKit, packages: Sequence[Package], scope: Scope | None, where: Where
) -> dict[Path, Receipt]:
    """The folders within the scope that the kit has installed, with their receipts."""
    user_root = where.skill_root("global")
    roots = set()
    if scope != "global":
        project_skills = find_host(where.runtime).project_skills
        roots = {Path(up, project_skills).resolve() for up in where.origins.values()} - {user_root}
    if scope != "project":
        roots.add(user_root)
    # A copy that left with its project keeps its receipt, by which it will be known there.
    away = {package.alias for package in packages if package.displaced}
    return {
        path: receipt
        for path, receipt in where.copies_of(kit).items()
        if path.parent in roots and (path.exists() or path.name not in away)
    }


def _folders_for(
    package: Package, owned: dict[Path, Receipt], scope: Scope | None, where: Where
) -> list[Path]:
    """The folders within the scope that should hold a package."""
    copies = [path for path in owned if path.name == package.alias]
    if not package.origin:
        return copies  # one whose origin is not known stays where it is
    if package.origin != USER_WIDE:
        if scope == "global" or package.origin not in where.origins:
            return []
        return [where.skill_root("project", package.origin) / package.alias]
    if scope:
        return [where.skill_root(scope) / package.alias]
    # A project keeps the copy that it was once asked to take.
    user_root = where.skill_root("global")
    asked = [path for path in copies if path.parent == user_root or owned[path].origin == USER_WIDE]
    return asked or [user_root / package.alias]


def _install(
    package: Package, folder: Path, scope: Scope, receipt: Receipt | None
) -> tuple[list[Write], Receipt]:
    """The writes that make `folder` hold the package, and the receipt for them."""
    if receipt and receipt.kit != package.kit.name:
        raise _taken(folder, f"was installed by {receipt.owner}")
    files = package.composition
    backup = _backup(package, folder, receipt)
    writes = []  # from what the folder holds now
    replaced = []  # from what it held before ak first wrote there, for the undo
    for path in sorted({*backup, *files}):
        before, file = look(folder / path), files.get(path)
        is_private = file is not None and path not in files.shareable
        is_foreign = before is not None and path not in backup
        if is_foreign and not is_private:
            raise conflict(folder / path, "is not a file that ak installed", _KEEP_THE_EDIT)
        # A file that the user made executable stays so.
        if file and before and file.mode == package.foundation.get(path, file).mode == "100644":
            file = replace(file, mode="100755" if before.permissions & 0o111 else "100644")
        after = replacement(before, file) if file else None
        # A private file goes into no project, and never replaces the user's own.
        if is_private and (scope == "project" or is_foreign):
            if path not in backup:
                continue
            after = backup[path]
        write = Write(folder / path, before, after)
        if write.changes_anything:
            writes.append(write)
        replaced.append(Write(folder / path, backup.get(path), after))
    undo = Undo.of([write for write in replaced if write.before or write.after], folder)
    made = {*undo.new_folders, *(receipt.undo.new_folders if receipt else ())}
    return writes, Receipt(
        owner=f"personal:{package.kit.name}",
        scope=scope,
        folder=folder,
        composition_digest=files.digest,
        undo=Undo(files=undo.files, new_folders=tuple(sorted(made))),
        origin=package.origin,
    )


def _backup(package: Package, folder: Path, receipt: Receipt | None) -> dict[str, Blob | None]:
    """What the folder held before ak first wrote there, which is what removal will restore."""
    found = _found(folder, package.foundation)
    is_current = found == _contents(package.composition)
    is_fresh = found == {} or (
        package.entry.kind == "overlay" and found == _contents(package.foundation)
    )
    if receipt and (receipt.undo.is_intact(folder) or not is_fresh):
        backup = {file.path: file.before for file in receipt.undo.files}
        if is_current:  # whatever the user edited here has reached the kit too
            return dict.fromkeys(package.composition.shareable) | backup
        receipt.undo.writes(folder, _KEEP_THE_EDIT)  # refuses a copy that was edited
        return backup
    if found is None or not (is_current or is_fresh):
        raise _taken(folder, "is a link, another Skill, or an edited or updated copy")
    return {path: look(folder / path) for path in found}


def _found(folder: Path, foundation: Tree) -> dict[str, bytes] | None:
    """What a folder holds, private files apart. None if it is no folder for a Skill."""
    if is_link(folder):
        return None
    try:
        found = _contents(read_tree(folder)) if folder.exists() else {}
    except TreeError as error:
        return {} if error.code == "tree.empty" else None
    return {p: found[p] for p in found if p in foundation.shareable or p not in foundation}


def _contents(tree: Tree) -> dict[str, bytes]:
    """Without the modes, which installers do not keep."""
    return {path: file.content for path, file in tree.shareable.items()}


def _taken(folder: Path, why: str) -> AkError:
    message = f"{shorten(folder)} {why}. Nothing was changed."
    return AkError("kit.alias_taken", message, Exit.CONFLICT, "Move it aside and run this again.")
