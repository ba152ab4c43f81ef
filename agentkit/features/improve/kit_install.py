"""`kit apply`: make the host's Skill folders match a personal kit."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, Notices, digest
from agentkit.features.doctor import Finding, review
from agentkit.features.improve.kit_folders import InstallTarget, PlannedFolder, plan_folders
from agentkit.features.improve.kit_status import PackageInfo, kit_warnings, require_personal_kits
from agentkit.features.improve.kits import Package, PersonalKit, personal_kits
from agentkit.features.improve.origins import Receipt, Scope, Where
from agentkit.features.improve.store import seal, state_path
from agentkit.features.improve.transaction import LOCK, commit, exclusive
from agentkit.features.improve.writes import (
    Write,
    check_token,
    look,
    plan_token,
    private,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import plural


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
    targets: tuple[InstallTarget, ...]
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


def apply_kit(
    name: str,
    *,
    scope: Scope | None = None,
    plan: str | None = None,
    kits_dir: StrPath | None = None,
    dry_run: bool = False,
    runtime: str = DEFAULT_HOST,
) -> Installation:
    """Install a kit's user-wide changes and this project's, and take out copies that do not belong.

    `scope="global"` touches only the user's Skills. `scope="project"` touches only the project's,
    and installs the user-wide changes among them.
    """
    require_personal_kits()
    kit, where = PersonalKit(name), Where(None, kits_dir, runtime)
    with exclusive(writing=not dry_run):
        receipts = where.copies_of(kit).values()
        if not kit.manifest.exists() and not receipts:
            raise _no_such_kit(name)
        packages = where.packages_of(kit)
        folders = list(plan_folders(kit, packages, scope, where))
        changed = [folder for folder in folders if folder.action != "none"]
        generation = max((receipt.generation for receipt in receipts), default=0)
        if changed:
            generation += 1
        writes = [write for folder in changed for write in folder.writes]
        writes += _receipt_writes(changed, generation)
        # The manifest learns the origins that it lacked, or that have moved.
        relocated = {p.key: p.entry for p in packages if p.entry != kit.packages[p.key].entry}
        if writes and relocated:
            writes.append(kit.set_entries(relocated))
        findings = tuple(finding for folder in folders for finding in _findings(folder))
        token = plan_token(kit.id, writes)
        placed = [p for p in packages if any(folder.package is p for folder in folders)]
        warnings = (*kit_warnings(packages, where), *_warnings(folders, packages, where))
        if not dry_run:
            needed = f"the plan has {plural(len(findings), 'finding')}" if findings else ""
            preview = f"ak skills kit apply {name} --dry-run"
            check_token(plan, token, needed, preview, "kit.approval_required", Exit.CONFLICT)
        if writes and not dry_run:
            made_before = [each.old.undo.folders(each.path) for each in folders if each.old]
            commit(writes, prune=chain.from_iterable(made_before))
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
            lock_path=state_path(LOCK),
            lock_generation=generation,
            packages=tuple(map(PackageInfo.of, placed)),
            targets=tuple(folder.target() for folder in folders),
            warnings=warnings,
        ),
    )


def _receipt_writes(folders: Sequence[PlannedFolder], generation: int) -> Iterator[Write]:
    """Drop the old receipts and store the new. That of a copy which moved gets a new name."""
    kept = {
        f.new.file: f.new.model_copy(update={"generation": generation}) for f in folders if f.new
    }
    for file in dict.fromkeys([*(f.old.file for f in folders if f.old), *kept]):
        yield private(file, seal(kept[file])) if file in kept else Write(file, look(file), None)


def _findings(folder: PlannedFolder) -> Iterator[Finding]:
    """What alters the Skill's powers. Its wording and references were weighed at the apply."""
    if not (folder.package and folder.writes):
        return
    old, new = folder.package.foundation, folder.package.composition
    for finding in review(old, new, instructions=False):
        if finding.category != "reference_missing":
            from agentkit.features.improve.gate import masked  # most plans have no finding

            path = f"{folder.path.name}/{finding.path}"
            yield masked(finding, old, new).model_copy(update={"path": path})


def _warnings(
    folders: list[PlannedFolder], packages: list[Package], where: Where
) -> Iterator[Notice]:
    placed = [folder.package for folder in folders]
    for package in packages:
        if package.origin in where.origins and package not in placed:
            message = f"{package.alias} is this project's, so it is never installed user-wide."
            yield Notice("kit.project_only", f"{message} Omit --scope.")
    for folder in folders:
        if not folder.package or folder.scope == "global":
            continue
        if os.path.lexists(rival := where.skill_root("global") / folder.path.name):
            yield Notice("kit.shadowed", f"{shorten(rival)} may hide the project's copy.")
        files = folder.package.composition
        if left := [p for p in files if p not in files.shareable and not look(folder.path / p)]:
            yield Notice(
                "kit.private_left_out",
                f"Private files are never put in a project. If {folder.path.name} needs "
                f"{', '.join(left)}, copy them and keep them out of git.",
            )


def _revision(receipts: Sequence[Receipt | None]) -> str:
    return digest({r.folder.name: r.composition_digest for r in receipts if r})


def _no_such_kit(name: str) -> AkError:
    names = ", ".join(kit.name for kit in personal_kits())
    remedy = f"Your kits: {names}." if names else "`ak skills evolution apply` makes the first."
    return AkError("kit.not_found", f'No personal kit is named "{name}".', Exit.NOT_FOUND, remedy)
