"""Applying a candidate, in place or in a personal kit, and rolling it back."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.catalog.tree import Tree, locate
from agentkit.core.files import StrPath
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, Notices
from agentkit.features.doctor import Finding, PermissionChange
from agentkit.features.improve.base import Base, Landing, Lookup, Where, look_up
from agentkit.features.improve.candidates import ROLLBACK_FILE, Candidate, Record, find_record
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
from agentkit.features.improve.origins import installed_copies, remotes_of
from agentkit.features.improve.overlays import FileDiff, is_dropping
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

    def followed(self, alias: str, runtime: str) -> Rollback:
        """For a Skill that was changed in place and has moved since: the same, where it is now."""
        place = self.place
        if isinstance(place, InKit) or (place.exists() and place.resolve() == place):
            return self
        found = look_up(alias, Where.of(None, None, runtime))
        if isinstance(found, Lookup) and self.undo.is_intact(now := Path(found.loaded.location)):
            return self.model_copy(update={"place": now})
        remedy = "If it was moved, run this in its project, with the changed files as ak left them."
        raise conflict(place, "is no longer there", remedy)


def land(
    candidate_id: str, base: Base, result: Tree, into: str | None
) -> tuple[list[Write], Rollback]:
    """The writes that land a change, and the record that takes them back."""
    if base.landing == "in_place":
        if into:
            message = f"{base.skill.alias} is your own Skill and is changed in place."
            raise AkError("validation_failed", message, Exit.USAGE, "Omit --into.")
        writes = tree_writes(lambda path: locate(base.folder, path, base.text), base.tree, result)
        undo = Undo.of(writes, base.folder)
        return writes, Rollback(candidate_id=candidate_id, place=base.folder, undo=undo)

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
        kind=base.landing,
        original=Original(**skill.model_dump(exclude={"ref", "fork"})),
        foundation_tree_digest=foundation.digest,
        composition_digest=composition.digest,
        alias=None if alias == key else alias,
        origin=base.origin,
        remote=next(iter(remotes_of(base.origin)), None),
    )
    package = Package(kit, key, entry)
    if not prior and files_in(package.overlay_folder):
        raise conflict(package.overlay_folder, "holds files that the candidate does not build on")
    writes = package.writes(foundation, composition)
    place = InKit(name=kit.name, key=key, before=prior and prior.entry, after=entry)
    rollback = Rollback(candidate_id=candidate_id, place=place, undo=Undo.of(writes, kit.folder))
    return [*writes, kit.set_entries({key: entry})], rollback


def take_back(rollback: Rollback) -> tuple[list[Write], list[Path]]:
    """The writes that undo a change, and the folders to remove if that empties them."""
    place = rollback.place
    if isinstance(place, Path):
        return rollback.undo.writes(place, _EDITED), rollback.undo.folders(place)

    package = place.package
    kit = package.kit
    listed = kit.packages.get(place.key)
    known = [entry and entry.composition_digest for entry in (place.after, place.before)]
    if (listed and listed.entry.composition_digest) not in known:
        raise conflict(package.overlay_folder, "was changed after ak wrote it", _EDITED)
    writes = rollback.undo.writes(kit.folder, _EDITED)
    if place.before is None:  # the package goes, so a file that the user added would be orphaned
        added = {
            package.overlay_folder / path
            for path in files_in(package.overlay_folder)
            if not is_dropping(path)
        }
        for path in sorted(added - {write.path for write in writes}):
            raise conflict(path, "was added after ak wrote the overlay")
    # Its project may have moved since.
    origin = listed.entry.model_dump(include={"origin", "remote"}) if listed else {}
    manifest = kit.set_entries({place.key: place.before and place.before.model_copy(update=origin)})
    if manifest.before != manifest.after:
        writes.append(manifest)
    folders = {up for write in writes for up in write.path.parents}
    return writes, [up for up in folders if real_home() in up.parents]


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
        writes, rollback = land(record.candidate_id, base, tree, into)
        approval = _approval(record, base, writes)
        place = rollback.place
        result = _plan("apply", record, place, writes, done=confirm).model_copy(
            update={
                "created": isinstance(place, InKit) and not place.package.kit.exists,
                "evaluation": record.evaluation,
                "diff": record.diff,
                "findings": record.findings,
                "warnings": base.warnings,
                "permission_delta": record.evaluation.permission_delta,
            }
        )
        if not confirm:
            return result.model_copy(update={"approval": approval})
        preview = f"ak skills evolution apply {record.short_id}"
        if approval.refused:
            message = f"The candidate cannot be applied: {approval.reasons[0]}."
            raise AkError("evolve.apply_refused", message, Exit.CONFLICT, f"`{preview}` says why.")
        needed = "; ".join(approval.reasons)
        check_token(
            plan, approval.plan_token, needed, preview, "evolve.approval_required", Exit.USAGE
        )
        record = record.after("applied", kind=result.kind, personal_kit=result.personal_kit or None)
        backup = private(record.folder / ROLLBACK_FILE, seal(rollback))
        emptied = [up for write in writes if not write.after for up in write.path.parents]
        inside = (up for up in emptied if place in up.parents)
        commit([backup, *writes, *record.writes()], inside, "the change was applied")
    return result.model_copy(update={"backup": backup.path})


def roll_back(ref: str, *, dry_run: bool = False) -> Plan:
    """Restore every byte and mode that a candidate changed, or nothing if any was edited since."""
    with exclusive(writing=not dry_run):
        record = find_record(ref)
        if record.apply.state == "not_applied":
            raise _conflict(record, "was never applied")
        rollback = load(record.folder / ROLLBACK_FILE, Rollback)
        if rollback.candidate_id != record.candidate_id:
            raise corrupt(record.folder / ROLLBACK_FILE, "it belongs to another candidate")
        writes: list[Write] = []
        if record.apply.state == "applied":
            rollback = rollback.followed(record.skill.alias, record.setting.runtime)
            writes, folders = take_back(rollback)
            if not dry_run:
                stored = record.after("rolled_back").writes()
                commit([*writes, *stored], folders, "the change was rolled back")
    return _plan("rollback", record, rollback.place, writes, done=not dry_run)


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
) -> Plan:
    runtime = record.setting.runtime
    host = "" if runtime == DEFAULT_HOST else f" --runtime {runtime}"
    package = place.package if isinstance(place, InKit) else None
    # After a rollback there is only something to install if the kit had been installed.
    install = package and (
        action == "apply" or any(r.kit == package.kit.name for r in installed_copies().values())
    )
    return Plan(
        action=action,
        status="preview" if not done else "applied" if action == "apply" else "rolled_back",
        candidate_id=record.candidate_id,
        personal_kit=package.kit.id if package else "",
        identity=package.identity if package else record.skill.identity,
        alias=package.alias if package else record.skill.alias,
        kind=record.apply.kind,
        overlay_dir=place.package.overlay_folder if isinstance(place, InKit) else place,
        changes=file_changes(writes),
        next=(f"ak skills kit apply {package.kit.name}{host}",) if package and install else (),
        side_effects=SideEffects(files_written=len(writes) if done else 0),
    )


def _conflict(candidate: Candidate, why: str) -> AkError:
    return AkError("evolve.apply_conflict", f"Candidate {candidate.short_id} {why}.", Exit.CONFLICT)
