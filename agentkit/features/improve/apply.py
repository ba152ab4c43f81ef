"""Applying a candidate, in place or in a personal kit, and rolling it back."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from agentkit.core.catalog.tree import Tree, locate, read_files
from agentkit.core.files import StrPath
from agentkit.core.records import JsonModel, Notices
from agentkit.features.doctor import Finding, PermissionChange
from agentkit.features.improve.base import Base, Landing, NoSkillError, flags, look_up
from agentkit.features.improve.candidates import (
    ROLLBACK_FILE,
    Candidate,
    Record,
    find_applied,
    find_record,
)
from agentkit.features.improve.evaluation import Evaluation
from agentkit.features.improve.kits import (
    DEFAULT_KIT,
    Entry,
    Original,
    Package,
    PersonalKit,
    files_in,
    forked,
)
from agentkit.features.improve.origins import Where, has_moved, read_receipts, remotes_of
from agentkit.features.improve.overlays import DRAFT_TREES, as_draft, is_dropping
from agentkit.features.improve.patches import FileDiff
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.writes import (
    FileChange,
    Undo,
    Write,
    check_token,
    conflict,
    corrupt,
    file_changes,
    load,
    plan_token,
    private,
    real_home,
    seal,
    tree_writes,
)
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.text import plural

_EDITED = "If a later candidate changed it, roll that back first. If you did, undo your edit."


class InKit(JsonModel):
    """What a change did to a kit's manifest, which other changes share and so is no `Undo`."""

    name: str
    key: str = Field(alias="alias")
    before: Entry | None = None
    after: Entry

    @property
    def package(self) -> Package:
        return Package(PersonalKit(self.name), self.key, self.after)


class Rollback(JsonModel):
    """`rollback.json`. The paths of `undo` are relative to the Skill's folder or to the kit."""

    format: Literal["agentkit.skill-rollback/v1", "agentkit.skill-rollback/v2"] = Field(
        "agentkit.skill-rollback/v2", alias="schema"
    )
    candidate_id: str
    place: InKit | Path
    undo: Undo


_Landed = tuple[InKit | Path, list[Write], Undo]
"""Where a change goes, its writes, and how to take them back."""


class Approval(JsonModel):
    required: tuple[Literal["--yes", "--plan"], ...]
    plan_token: str
    refused: bool | None = None
    reasons: tuple[str, ...]


class SideEffects(JsonModel):
    files_written: int
    network: Literal[False] = False
    published: Literal[False] = False


class Plan(JsonModel):
    """What an apply or a rollback did, or would do."""

    format: str = Field("agentkit.skill-evolution-plan/v1", alias="schema")
    action: Literal["apply", "rollback"]
    status: Literal["preview", "applied", "rolled_back"]
    candidate_id: str
    personal_kit: str
    """Empty for a change in place."""
    created: bool = False
    identity: str
    alias: str
    kind: Landing
    overlay_dir: Path
    """In place, the Skill's own folder."""
    evaluation: Evaluation | None = None
    diff: tuple[FileDiff, ...] = ()
    findings: tuple[Finding, ...] = ()
    permission_delta: tuple[PermissionChange, ...] = ()
    changes: tuple[FileChange, ...]
    backup: Path | None = None
    next: tuple[str, ...]
    side_effects: SideEffects
    approval: Approval | None = None
    warnings: Notices = ()


def apply_candidate(
    ref: str,
    *,
    into: str | None = None,
    plan: str | None = None,
    kits_dir: StrPath | None = None,
    confirm: bool = False,
) -> Plan:
    """Preview a candidate or, with `confirm`, apply it. `plan` is the token of a preview."""
    from agentkit.features.improve.proposals import reevaluate  # a rollback needs no router

    with exclusive(writing=confirm):
        record = find_record(ref)
        if record.apply.state == "applied":
            raise _conflict(record, "is applied already")
        record, base, tree = reevaluate(record, kits_dir)
        land = _land_in_kit if base.lands_in_kit else _land_in_place
        place, writes, undo = land(base, tree, into)
        approval = _approval(record, base, writes)
        backup = record.folder / ROLLBACK_FILE
        result = _plan(
            "apply",
            record,
            place,
            writes,
            done=confirm,
            evaluation=record.evaluation,
            diff=record.diff,
            findings=record.findings,
            permission_delta=record.evaluation.permission_delta,
            backup=backup if confirm else None,
            approval=None if confirm else approval,
            warnings=base.warnings,
        )
        if not confirm:
            return result
        preview = f"ak skills evolution apply {record.short_id}"
        needed = "; ".join(approval.reasons)
        if approval.refused:
            message = f"The candidate cannot be applied: {needed}."
            raise AkError("evolve.apply_refused", message, Exit.CONFLICT, f"`{preview}` says why.")
        check_token(
            plan, approval.plan_token, needed, preview, "evolve.approval_required", Exit.USAGE
        )
        record = record.after("applied", kind=result.kind, personal_kit=result.personal_kit or None)
        rollback = Rollback(candidate_id=record.candidate_id, place=place, undo=undo)
        emptied = [up for write in writes if not write.after for up in write.path.parents]
        inside = (up for up in emptied if place in up.parents)
        stored = [private(backup, seal(rollback)), *writes, *record.writes()]
        commit(stored, inside, "the change was applied")
    return result


def _land_in_place(base: Base, result: Tree, into: str | None) -> _Landed:
    if into:
        message = f"{base.skill.alias} is your own Skill and is changed in place."
        raise AkError("validation_failed", message, Exit.USAGE, "Omit --into.")
    writes = tree_writes(lambda path: locate(base.folder, path, base.text), base.tree, result)
    return base.folder, writes, Undo.of(writes, base.folder)


def _land_in_kit(base: Base, result: Tree, into: str | None) -> _Landed:
    prior, skill = base.prior, base.skill
    kit = prior.kit if prior else PersonalKit(into or DEFAULT_KIT)
    if into not in (None, kit.name):
        raise conflict(kit.folder, f"already changes {skill.alias}", "Omit --into.")
    foundation = prior.foundation if prior else base.tree
    composition = forked(result, skill.fork, skill.alias) if skill.fork else result
    alias = skill.fork or skill.alias
    keys = itertools.chain([alias], (f"{alias}-{number}" for number in itertools.count(2)))
    key = prior.key if prior else next(key for key in keys if key not in kit.packages)
    entry = Entry(
        kind="fork" if skill.fork else "overlay",
        original=Original(**skill.model_dump(exclude={"ref", "fork"})),
        foundation_tree_digest=foundation.digest,
        composition_digest=composition.digest,
        alias=None if alias == key else alias,
        origin=base.origin,
        remote=next(iter(remotes_of(base.origin)), None),
    )
    package = Package(kit, key, entry)
    old = files_in(package.overlay_folder)
    if old and not prior:
        raise conflict(package.overlay_folder, "holds files that the candidate does not build on")
    writes = [] if prior else tree_writes(package.foundation_folder.joinpath, {}, foundation)
    writes += tree_writes(package.overlay_folder.joinpath, old, as_draft(foundation, composition))
    place = InKit(name=kit.name, key=key, before=prior and prior.entry, after=entry)
    return place, [*writes, kit.set_entries({key: entry})], Undo.of(writes, kit.folder)


def roll_back(ref: str, *, dry_run: bool = False) -> Plan:
    """Restore every byte and mode that a candidate changed, or nothing if any was edited since.

    `ref` is a candidate's id, or a Skill's name, which stands for the last change to it.
    """
    with exclusive(writing=not dry_run):
        record = find_applied(ref)
        if record.apply.state == "not_applied":
            raise _conflict(record, "was never applied")
        rollback = load(record.folder / ROLLBACK_FILE, Rollback)
        if rollback.candidate_id != record.candidate_id:
            raise corrupt(record.folder / ROLLBACK_FILE, "it belongs to another candidate")
        place, undo = rollback.place, rollback.undo
        if record.apply.state == "rolled_back":
            return _plan("rollback", record, place, [], done=not dry_run)
        if isinstance(place, Path):
            place = _follow(place, undo, record) if has_moved(place) else place
            if record.apply.kind == "new":
                _refuse_added_files(place, undo.paths(place))
            writes, prune = undo.writes(place, _EDITED), undo.folders(place)
        else:
            writes = _take_from_kit(place, undo)
            above = {up for write in writes for up in write.path.parents}
            prune = [up for up in above if real_home() in up.parents]
        if not dry_run:
            stored = record.after("rolled_back").writes()
            commit([*writes, *stored], prune, "the change was rolled back")
    return _plan("rollback", record, place, writes, done=not dry_run)


def _follow(folder: Path, undo: Undo, record: Record) -> Path:
    """Where a Skill is now, that was changed in this folder and has moved since."""
    if record.apply.kind == "new" and not os.path.lexists(folder) and folder.parent.exists():
        return folder  # the user has removed it already
    with suppress(NoSkillError):
        found = look_up(record.skill.alias, Where(None, runtime=record.setting.runtime))
        if undo.is_intact(now := Path(found.loaded.location)):
            return now
    remedy = "If it was moved, run this in its project, with the changed files as ak left them."
    raise conflict(folder, "is no longer there", remedy)


def _take_from_kit(place: InKit, undo: Undo) -> list[Write]:
    """The writes that undo a change to a kit's files and to its manifest."""
    kit, folder = place.package.kit, place.package.overlay_folder
    listed = kit.packages.get(place.key)
    known = [entry and entry.composition_digest for entry in (place.after, place.before)]
    if (listed and listed.entry.composition_digest) not in known:
        raise conflict(folder, "was changed after ak wrote it", _EDITED)
    writes = undo.writes(kit.folder, _EDITED)
    if place.before is None:
        _refuse_added_files(folder, undo.paths(kit.folder))
    # Its project may have moved since.
    origin = listed.entry.model_dump(include={"origin", "remote"}) if listed else {}
    manifest = kit.set_entries({place.key: place.before and place.before.model_copy(update=origin)})
    return writes if manifest.before == manifest.after else [*writes, manifest]


def _refuse_added_files(folder: Path, written: set[Path]) -> None:
    """Refuse to take a whole Skill or overlay away from under a file that the user added to it."""
    files, aside = read_files(folder, trees=DRAFT_TREES) if folder.exists() else ({}, [])
    present = {folder / path for path in (*files, *aside) if not is_dropping(path)}
    if added := present - written:
        raise conflict(min(added), "was added after ak wrote that folder")


def _approval(candidate: Candidate, base: Base, writes: Sequence[Write]) -> Approval:
    evaluation = candidate.evaluation
    token = plan_token(f"{candidate.candidate_id} {evaluation.digest}", writes)
    if evaluation.refused:
        reasons = (f"the verdict is {evaluation.verdict}",)
        return Approval(required=(), plan_token=token, refused=True, reasons=reasons)
    doubts = tuple(_doubts(candidate, base))
    return Approval(
        required=("--yes", "--plan") if doubts else ("--yes",), plan_token=token, reasons=doubts
    )


def _doubts(candidate: Candidate, base: Base) -> Iterator[str]:
    """Why a person should read the change before it is applied."""
    if candidate.evaluation.verdict != "improved":
        yield f"the verdict is {candidate.evaluation.verdict}"
    elif not candidate.evaluation.wins_a_task:
        yield "no held-out task is won outright"
    if candidate.findings:
        yield f"the gate has {plural(len(candidate.findings), 'finding')}"
    if candidate.evaluation.needs_review:
        yield "a check asks for a review"
    if candidate.classification == "conflicting":
        yield "the evidence conflicts"
    elif candidate.confidence == "low":
        yield "the evidence is thin"
    if base.prior and base.prior.hand_edited:
        yield "it rewrites an overlay that was edited by hand"


def _plan(
    action: Literal["apply", "rollback"],
    record: Record,
    place: InKit | Path,
    writes: Sequence[Write],
    *,
    done: bool,
    **details: Any,
) -> Plan:
    package = place.package if isinstance(place, InKit) else None
    steps = []
    # After a rollback there is only something to install if the kit had been installed.
    if package and (action == "apply" or package.kit.name in [r.kit for r in read_receipts()]):
        words = [package.kit.name, *flags(runtime=record.setting.runtime)]
        steps.append(f"ak skills kit apply {' '.join(words)}")
    return Plan(
        action=action,
        status="preview" if not done else "applied" if action == "apply" else "rolled_back",
        candidate_id=record.candidate_id,
        personal_kit=package.kit.id if package else "",
        created=bool(action == "apply" and package and not package.kit.manifest.exists()),
        identity=package.identity if package else record.skill.identity,
        alias=package.alias if package else record.skill.alias,
        kind=record.apply.kind,
        overlay_dir=place.package.overlay_folder if isinstance(place, InKit) else place,
        changes=file_changes(writes),
        next=tuple(steps),
        side_effects=SideEffects(files_written=len(writes) if done else 0),
        **details,
    )


def _conflict(candidate: Candidate, why: str) -> AkError:
    return AkError("evolve.apply_conflict", f"Candidate {candidate.short_id} {why}.", Exit.CONFLICT)
