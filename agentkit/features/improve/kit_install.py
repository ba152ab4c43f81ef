"""`kit apply`: make the host's Skill folders match a personal kit."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agentkit.core.catalog.tree import File, TreeError
from agentkit.core.locations import StrPath, claude_home, project_folders, shorten
from agentkit.core.records import JsonModel, Notices, digest
from agentkit.features.doctor import Finding, review
from agentkit.features.improve.kit_status import PackageInfo, kit_warnings, require_personal_kits
from agentkit.features.improve.kits import (
    Package,
    PersonalKit,
    Receipt,
    Scope,
    files_in,
    installed_copies,
    personal_kits,
    receipt_writes,
)
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.writes import (
    Blob,
    FileChange,
    Undo,
    Write,
    conflict,
    file_changes,
    lock_file,
    look,
    plan_token,
)
from agentkit.sdk.errors import AkError, Exit, Notice

# These were weighed when the candidate was applied, and do not alter what a Skill may do.
_NO_SECOND_REVIEW = ("reference_missing", "instruction_text")

Action = Literal["install", "update", "remove", "restore", "none"]


class Target(JsonModel):
    alias: str
    scope: Scope
    folder: Path
    action: Action
    changes: tuple[FileChange, ...]


class InstallPlan(JsonModel):
    operation: Literal["apply"] = "apply"
    scope: Scope
    dry_run: bool
    applied: bool
    changed: bool
    plan_digest: str
    lock_path: Path
    lock_generation: int
    packages: tuple[PackageInfo, ...]
    targets: tuple[Target, ...]
    warnings: Notices


class Installation(JsonModel):
    personal_kit: str
    status: Literal["clean", "needs-review"]
    required_approval: Literal["none", "plan"]
    plan_token: str
    findings: tuple[Finding, ...]
    revision: str
    previous: str
    plan: InstallPlan


@dataclass(frozen=True)
class _Folder:
    """One installed folder: the package that it should hold, if any, and how it gets there."""

    path: Path
    scope: Scope
    package: Package | None
    old: Receipt | None
    new: Receipt | None
    writes: list[Write]

    @property
    def action(self) -> Action:
        if self.new is None:
            return (
                "restore" if self.old and any(f.before for f in self.old.undo.files) else "remove"
            )
        if not self.writes and self.old == self.new:
            return "none"
        return "update" if self.old else "install"

    def target(self) -> Target:
        return Target(
            alias=self.path.name,
            scope=self.scope,
            folder=self.path,
            action=self.action,
            changes=file_changes(self.writes),
        )


def apply_kit(
    name: str,
    *,
    scope: Scope | None = None,
    plan: str | None = None,
    kits_dir: StrPath | None = None,
    dry_run: bool = False,
) -> Installation:
    """Install a kit's Skills where they will win, and take out those that it no longer holds.

    Without a `scope`, a Skill goes where a copy of it is installed, else into the project.
    """
    require_personal_kits()
    kit = PersonalKit(name)
    with exclusive(writing=not dry_run):
        copies = installed_copies()
        receipts = {path: receipt for path, receipt in copies.items() if receipt.kit == name}
        if not kit.exists and not receipts:
            raise _no_such_kit(name)
        roots = host_roots(scope)
        folders = _plan(kit, copies, {r: s for r, s in roots.items() if scope in (None, s)})
        changed = [folder for folder in folders if folder.action != "none"]
        generation = max((r.generation for r in receipts.values()), default=0) + bool(changed)
        writes = [write for folder in changed for write in folder.writes] + receipt_writes(
            (f.old for f in changed if f.old),
            (f.new.model_copy(update={"generation": generation}) for f in changed if f.new),
        )
        findings = tuple(found for folder in folders for found in _findings(folder))
        token = plan_token(kit.id, writes)
        if not dry_run and (plan or findings) and plan != token:
            raise _approval_required(name, stale=bool(plan))
        warnings = (*kit_warnings(kit, kits_dir), *_warnings(folders, receipts, roots))
        if writes and not dry_run:
            commit(writes, [up for f in folders if f.old for up in f.old.undo.folders(f.path)])
    return Installation(
        personal_kit=kit.id,
        status="needs-review" if findings else "clean",
        required_approval="plan" if findings else "none",
        plan_token=token,
        findings=findings,
        revision=_revision([folder.new for folder in folders]),
        previous=_revision([folder.old for folder in folders]),
        plan=InstallPlan(
            scope=scope or ("global" if {f.scope for f in folders} == {"global"} else "project"),
            dry_run=dry_run,
            applied=not dry_run,
            changed=bool(writes),
            plan_digest=token,
            lock_path=lock_file(),
            lock_generation=generation,
            packages=tuple(map(PackageInfo.of, kit.packages.values())),
            targets=tuple(folder.target() for folder in folders),
            warnings=warnings,
        ),
    )


def host_roots(scope: Scope | None = None) -> dict[Path, Scope]:
    """The host's Skill roots, the winning one first. The last is the repository's."""
    roots: dict[Path, Scope] = {Path(claude_home(), "skills").resolve(): "global"}
    projects = [] if scope == "global" else list(map(Path, project_folders(os.getcwd())))
    for project in projects:
        root = (project / ".claude/skills").resolve()
        # A clone must not steer a write out of itself with a link.
        if root.is_relative_to(projects[-1]):
            roots.setdefault(root, "project")
        elif root not in roots:
            message = f"{shorten(project / '.claude/skills')} is a link that leaves the project."
            raise AkError("kit.root_unsafe", message, Exit.REFUSED)
    return roots


def _plan(
    kit: PersonalKit, copies: Mapping[Path, Receipt], roots: Mapping[Path, Scope]
) -> list[_Folder]:
    if not roots:
        message = "This folder is not in a project."
        raise AkError("validation_failed", message, Exit.USAGE, "Use --scope global.")
    paths = {path for path, r in copies.items() if r.kit == kit.name and path.parent in roots}
    for alias in kit.packages:
        choices = [root / alias for root in roots]
        paths.add(next(filter(os.path.lexists, choices), choices[-1]))
    folders = []
    for path in sorted(paths):
        package, scope, old = kit.packages.get(path.name), roots[path.parent], copies.get(path)
        if package:
            writes, new = install(package, path, scope, old)
        else:
            writes, new = uninstall(path, copies[path]), None
        folders.append(_Folder(path, scope, package, old, new, writes))
    return folders


def _findings(folder: _Folder) -> list[Finding]:
    if not (folder.package and folder.writes):
        return []
    return [
        finding.model_copy(update={"path": f"{folder.path.name}/{finding.path}"})
        for finding in review(folder.package.foundation, folder.package.composition)
        if finding.category not in _NO_SECOND_REVIEW
    ]


def _warnings(
    folders: Sequence[_Folder], receipts: Mapping[Path, Receipt], roots: Mapping[Path, Scope]
) -> Iterator[Notice]:
    ours = {folder.path for folder in folders}
    for folder in folders:
        if not folder.package:
            continue
        rivals = (root / folder.path.name for root in roots)
        winner = next(path for path in rivals if path == folder.path or os.path.lexists(path))
        if winner not in ours:
            yield Notice("kit.shadowed", f"{shorten(winner)} hides this copy. Omit --scope.")
        runnable = {folder.path / p for p, f in folder.package.composition.items() if f.executable}
        if scripts := [str(write.path) for write in folder.writes if write.path in runnable]:
            yield Notice(
                "kit.not_executable",
                f"A kit never makes a file executable. If {folder.path.name} runs its scripts "
                f"directly, run: chmod +x {shlex.join(scripts)}",
            )
    for path in receipts:
        if path not in ours and path.exists():
            yield Notice(
                "kit.installed_elsewhere", f"The copy in {shorten(path)} was left as it is."
            )


def _revision(receipts: Sequence[Receipt | None]) -> str:
    return digest({r.folder.name: r.composition_digest for r in receipts if r})


def _no_such_kit(name: str) -> AkError:
    names = ", ".join(kit.name for kit in personal_kits())
    remedy = f"Your kits: {names}." if names else "`ak skills evolution apply` makes the first."
    return AkError("kit.not_found", f'No personal kit is named "{name}".', Exit.NOT_FOUND, remedy)


def _approval_required(name: str, *, stale: bool) -> AkError:
    return AkError(
        "kit.approval_required",
        "The token is not that of the current plan." if stale else "This plan needs a review.",
        Exit.CONFLICT,
        f"Read `ak skills kit apply {name} --dry-run`, then pass its token with --plan.",
    )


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
