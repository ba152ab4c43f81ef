"""`kit apply`: make the host's Skill folders match a personal kit."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from agentkit.core.catalog.tree import Tree, TreeError, read_tree
from agentkit.core.cli.app import PlanOnly, PlanToken, Runtime
from agentkit.core.files import StrPath, shorten
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.records import JsonModel, Notices, digest, plain
from agentkit.features.doctor import Finding, describe_findings, review
from agentkit.features.improve.base import flags
from agentkit.features.improve.kit_status import (
    PackageInfo,
    UpdatedKits,
    kit_warnings,
    require_personal_kits,
)
from agentkit.features.improve.kits import USER_WIDE, Package, PersonalKit, personal_kits
from agentkit.features.improve.origins import Receipt, Scope, Where
from agentkit.features.improve.transaction import LOCK, commit, exclusive
from agentkit.features.improve.writes import (
    Blob,
    FileChange,
    Undo,
    Write,
    check_token,
    conflict,
    file_changes,
    look,
    plan_token,
    private,
    replacement,
    seal,
    state_path,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Heading, out, pasteable
from agentkit.sdk.text import plural

_KEEP_THE_EDIT = "Apply the same edit through a draft, or move the Skill's folder aside."

Action = Literal["install", "update", "remove", "restore", "none"]
_DONE = {
    "install": "Installed",
    "update": "Updated",
    "remove": "Took out",
    "restore": "Restored",
    "none": "Up to date:",
}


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


class _Folder(NamedTuple):
    """One installed folder: the package that it should hold, if any, and how it gets there."""

    path: Path
    scope: Scope
    package: Package | None
    old: Receipt | None
    new: Receipt | None
    writes: list[Write]

    @property
    def action(self) -> Action:
        old, new = self.old, self.new
        if new is None:
            return "restore" if old and any(file.before for file in old.undo.files) else "remove"
        if old is None:
            return "install"
        ignored = {"generation", "undo"}  # a mode that the user set is no reason to write
        same = old.model_dump(exclude=ignored) == new.model_dump(exclude=ignored)
        return "none" if same and not self.writes else "update"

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
        folders = list(_plan(kit, packages, scope, where))
        changed = [folder for folder in folders if folder.action != "none"]
        generation = max((r.generation for r in receipts), default=0) + bool(changed)
        writes = [write for folder in changed for write in folder.writes]
        writes += _receipt_writes(changed, generation)
        found = {p.key: p.entry for p in packages if p.entry != kit.packages[p.key].entry}
        if writes and found:
            writes.append(kit.set_entries(found))  # the origins that it did not have yet
        findings = tuple(finding for folder in folders for finding in _findings(folder))
        token = plan_token(kit.id, writes)
        placed = [p for p in packages if any(folder.package is p for folder in folders)]
        warnings = (*kit_warnings(packages, where), *_warnings(folders, packages, where))
        if not dry_run:
            needed = f"the plan has {plural(len(findings), 'finding')}" if findings else ""
            preview = f"ak skills kit apply {name} --dry-run"
            check_token(plan, token, needed, preview, "kit.approval_required", Exit.CONFLICT)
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
            lock_path=state_path(LOCK),
            lock_generation=generation,
            packages=tuple(map(PackageInfo.of, placed)),
            targets=tuple(folder.target() for folder in folders),
            warnings=warnings,
        ),
    )


def _plan(
    kit: PersonalKit, packages: Sequence[Package], scope: Scope | None, where: Where
) -> Iterator[_Folder]:
    """What becomes of each folder that the kit owns here, or should."""
    user_root, project_skills = where.skill_root("global"), find_host(where.runtime).project_skills
    here = {} if scope == "global" else where.origins
    roots = {Path(up, project_skills).resolve() for up in here.values()} - {user_root}
    if scope != "project":
        roots.add(user_root)
    # A copy that left with its project keeps its receipt, by which it will be known there.
    away = {package.alias for package in packages if package.displaced}
    ours = {
        path: receipt
        for path, receipt in where.copies_of(kit).items()
        if path.parent in roots and (path.exists() or path.name not in away)
    }
    wanted: dict[Path, Package] = {}
    # A project's own change comes later, and so takes the folder from a user-wide namesake.
    for package in sorted(packages, key=lambda each: each.origin != USER_WIDE):
        origin, named = package.origin, [path for path in ours if path.name == package.alias]
        if origin in here:
            paths = [where.skill_root("project", origin) / package.alias]
        elif origin == USER_WIDE and scope:
            paths = [where.skill_root(scope) / package.alias]
        elif origin == USER_WIDE:  # a project keeps the copy that it was once asked to take
            asked = [p for p in named if p.parent == user_root or ours[p].origin == USER_WIDE]
            paths = asked or [user_root / package.alias]
        else:  # one whose origin is not known stays where it is
            paths = [] if origin else named
        wanted |= dict.fromkeys(paths, package)
    for path in sorted({*ours, *wanted}):
        its_scope: Scope = "global" if path.parent == user_root else "project"
        held, old = wanted.get(path), where.copies.get(path)
        receipt = old if path.exists() else None  # a folder that the user removed stays removed
        if held:
            writes, new = _install(held, path, its_scope, receipt)
        else:
            writes, new = receipt.undo.writes(path, _KEEP_THE_EDIT) if receipt else [], None
        yield _Folder(path, its_scope, held, old, new, writes)


def _install(
    package: Package, folder: Path, scope: Scope, receipt: Receipt | None
) -> tuple[list[Write], Receipt]:
    """The writes that make `folder` hold the package, and the receipt for them."""
    if receipt and receipt.kit != package.kit.name:
        raise _taken(folder, f"was installed by {receipt.owner}")
    backup, files = _backup(package, folder, receipt), package.composition
    writes, replaced = [], []
    for path in sorted({*backup, *files}):
        before, file = look(folder / path), files.get(path)
        is_private, is_foreign = file and path not in files.shareable, before and path not in backup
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
        if before != after:
            writes.append(Write(folder / path, before, after))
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


def _receipt_writes(folders: Sequence[_Folder], generation: int) -> Iterator[Write]:
    """Drop the old receipts and store the new. That of a copy which moved gets a new name."""
    kept = {
        f.new.file: f.new.model_copy(update={"generation": generation}) for f in folders if f.new
    }
    for file in dict.fromkeys([*(f.old.file for f in folders if f.old), *kept]):
        yield private(file, seal(kept[file])) if file in kept else Write(file, look(file), None)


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
    if folder.is_symlink():
        return None
    try:
        found = _contents(read_tree(folder)) if folder.exists() else {}
    except TreeError as error:
        return {} if error.code == "tree.empty" else None
    return {p: found[p] for p in found if p in foundation.shareable or p not in foundation}


def _contents(tree: Tree) -> dict[str, bytes]:
    """Without the modes, which installers do not keep."""
    return {path: file.content for path, file in tree.shareable.items()}


def _findings(folder: _Folder) -> Iterator[Finding]:
    """What alters the Skill's powers. Its wording and references were weighed at the apply."""
    if not (folder.package and folder.writes):
        return
    old, new = folder.package.foundation, folder.package.composition
    for finding in review(old, new, instructions=False):
        if finding.category != "reference_missing":
            from agentkit.features.improve.checks import masked  # most plans have no finding

            path = f"{folder.path.name}/{finding.path}"
            yield masked(finding, old, new).model_copy(update={"path": path})


def _warnings(folders: list[_Folder], packages: list[Package], where: Where) -> Iterator[Notice]:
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


def _taken(folder: Path, why: str) -> AkError:
    message = f"{shorten(folder)} {why}. Nothing was changed."
    return AkError("kit.alias_taken", message, Exit.CONFLICT, "Move it aside and run this again.")


def describe_target(target: Target, *, dry_run: bool) -> str:
    verb = _DONE[target.action]
    if dry_run and target.action != "none":
        verb = f"Would {target.action}"
    files = f" ({plural(len(target.changes), 'file')})" if target.changes else ""
    return f"{verb} {shorten(target.folder)}{files}"


def describe_installation(done: Installation, command: list[str]) -> Iterator[str]:
    """What was done, or the plan and how to approve it by adding to `command`."""
    if done.plan.dry_run:
        yield Heading(f"Plan for {done.personal_kit}. Nothing was written.")
    for target in done.plan.targets:
        yield describe_target(target, dry_run=done.plan.dry_run)
    if not done.plan.targets:
        yield "Nothing to install here. `ak skills kit status` shows where each change belongs."
    if done.plan.dry_run and done.findings:
        yield from describe_findings(done.findings)
        yield "To approve:"
        yield from pasteable([*command, "--plan", done.plan_token])


def apply(
    name: Annotated[str, typer.Argument(help="The personal kit, such as `mine`.")],
    scope: Annotated[
        Scope | None,
        typer.Option(help="Touch only these Skills. `project` also takes user-wide changes."),
    ] = None,
    runtime: Runtime = DEFAULT_HOST,
    plan: PlanToken = None,
    dry_run: PlanOnly = False,
    kits_dir: UpdatedKits = None,
) -> None:
    """Install a personal kit for the host.

    Each changed Skill is copied to where it belongs: this project's into this project, and a
    user-wide one among the user's Skills. An unedited copy that is already there is taken over,
    and comes back once the kit no longer holds that Skill. Run it after every `evolution apply`
    and `evolution rollback` that changes the kit.
    """
    done = apply_kit(
        name, scope=scope, plan=plan, kits_dir=kits_dir, dry_run=dry_run, runtime=runtime
    )
    out.warn(*done.plan.warnings)
    command = ["ak", "skills", "kit", "apply", name, *flags(scope=scope, runtime=runtime)]
    out.result("skills.kit.apply", plain(done), describe_installation(done, command))
