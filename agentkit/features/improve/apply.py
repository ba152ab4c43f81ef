"""Applying a candidate, in place or in a personal kit."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agentkit.core.catalog.tree import Tree, locate
from agentkit.features.improve.base import Base
from agentkit.features.improve.candidates import find_record
from agentkit.features.improve.forks import forked
from agentkit.features.improve.kits import (
    DEFAULT_KIT,
    KitEntry,
    Original,
    Package,
    PersonalKit,
    files_in,
)
from agentkit.features.improve.origins import remotes_of
from agentkit.features.improve.overlays import as_draft
from agentkit.features.improve.plans import (
    INCONCLUSIVE,
    THIN_EVIDENCE,
    Approval,
    InKit,
    Plan,
    Rollback,
    preview_of,
    refusal,
)
from agentkit.features.improve.records import ROLLBACK_FILE, Candidate, CandidateRecord
from agentkit.features.improve.store import seal
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.undo import Undo
from agentkit.features.improve.writes import (
    Write,
    check_token,
    conflict,
    plan_token,
    private,
    tree_writes,
)
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import plural


class _Landed(NamedTuple):
    """Where a change goes, its writes, and how to take them back."""

    place: InKit | Path
    writes: list[Write]
    undo: Undo


def apply_candidate(
    ref: str,
    *,
    into: str | None = None,
    plan: str | None = None,
    kits_dir: StrPath | None = None,
    confirm: bool = False,
) -> Plan:
    """Preview a candidate or, with `confirm`, apply it. `plan` is the token of a preview."""
    from agentkit.features.improve.proposals import reevaluate  # the other commands start sooner

    with exclusive(writing=confirm):
        record = find_record(ref)
        if record.apply.state == "applied":
            raise refusal(record, "is applied already")
        record, base, tree = reevaluate(record, kits_dir)
        land = _land_in_kit if base.lands_in_kit else _land_in_place
        landed = land(base, tree, into)
        approval = _approval(record, base, landed.writes)
        to_read = {
            "evaluation": record.evaluation,
            "diff": record.diff,
            "findings": record.findings,
            "permission_delta": record.evaluation.permission_delta,
            "approval": approval,
            "warnings": base.warnings,
        }
        preview = preview_of("apply", record, landed.place, landed.writes)
        preview = preview.model_copy(update=to_read)
        if not confirm:
            return preview
        _require_approval(record, approval, plan)
        _write(record.after("applied", personal_kit=preview.personal_kit or None), landed)
    return preview.done(backup=record.folder / ROLLBACK_FILE)


def _require_approval(record: CandidateRecord, approval: Approval, token: str | None) -> None:
    preview = f"ak skills evolution apply {record.short_id}"
    needed = "; ".join(approval.reasons)
    if approval.refused:
        message = f"The candidate cannot be applied: {needed}."
        raise AkError("evolve.apply_refused", message, Exit.CONFLICT, f"`{preview}` says why.")
    check_token(token, approval.plan_token, needed, preview, "evolve.approval_required", Exit.USAGE)


def _write(applied: CandidateRecord, landed: _Landed) -> None:
    """Write the change, its undo and its record in one transaction."""
    rollback = Rollback(candidate_id=applied.candidate_id, place=landed.place, undo=landed.undo)
    backup = private(applied.folder / ROLLBACK_FILE, seal(rollback))
    removed = [write.path for write in landed.writes if not write.after]
    emptied = [up for path in removed for up in path.parents if landed.place in up.parents]
    commit([backup, *landed.writes, *applied.writes()], emptied, "the change was applied")


def _land_in_place(base: Base, result: Tree, into: str | None) -> _Landed:
    if into:
        message = f"{base.skill.alias} is your own Skill and is changed in place."
        raise AkError("validation_failed", message, Exit.USAGE, "Omit --into.")
    writes = tree_writes(lambda path: locate(base.folder, path, base.text), base.tree, result)
    return _Landed(base.folder, writes, Undo.of(writes, base.folder))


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
    entry = KitEntry(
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
    return _Landed(place, [*writes, kit.set_entries({key: entry})], Undo.of(writes, kit.folder))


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
    if candidate.evaluation.verdict == "inconclusive":
        yield INCONCLUSIVE
    elif not candidate.evaluation.wins_a_task:
        yield "no held-out task is won outright"
    if candidate.findings:
        yield f"the gate has {plural(len(candidate.findings), 'finding')}"
    if candidate.evaluation.needs_review:
        yield "a check asks for a review"
    if candidate.classification == "conflicting":
        yield "the evidence conflicts"
    elif candidate.confidence == "low":
        yield THIN_EVIDENCE
    if base.prior and base.prior.hand_edited:
        yield "it rewrites an overlay that was edited by hand"
