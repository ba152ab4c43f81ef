"""Making a candidate of a draft and evidence, and evaluating a stored one again."""

from dataclasses import dataclass, replace
from typing import Literal

from agentkit.core.catalog.tree import Tree
from agentkit.core.files import StrPath
from agentkit.core.records import plain
from agentkit.core.redaction import RedactionError
from agentkit.features.improve.base import Base, resolve_base
from agentkit.features.improve.candidates import (
    ApplyState,
    BlastRadius,
    Candidate,
    Classification,
    Confidence,
    OverlaySummary,
    Record,
    Setting,
    candidate_id,
    find_record,
    folder_of,
    read_record,
)
from agentkit.features.improve.checks import Change, gate, masked
from agentkit.features.improve.drafts import read_draft
from agentkit.features.improve.evaluation import Evaluation, Task
from agentkit.features.improve.overlays import Overlay
from agentkit.features.improve.patches import file_diff
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.trial import evaluate
from agentkit.features.improve.writes import encode, private
from agentkit.features.sessions import Basis, Evidence, sessions_of
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.evidence import Kind

# Fewer items may be one misread remark.
ENOUGH_ITEMS = 3


@dataclass(frozen=True)
class Proposal:
    """A candidate, and whether this run stored it."""

    candidate: Candidate
    status: Literal["preview", "recorded", "already_recorded"]


def propose(
    base: Base, draft: StrPath, evidence: Evidence, *, cases: StrPath | None = None, dry_run: bool
) -> Proposal:
    """Make a candidate of a draft, and record it unless `dry_run`. No Skill is changed."""
    setting = Setting(
        directory=base.where.cwd,
        kits_dir=base.where.kits_dir,
        runtime=base.where.runtime,
        origin=base.origin,
        skill_folder=base.folder,
        cases=_read_cases(cases) if cases else (),
    )
    overlay = read_draft(draft, base)
    candidate = _candidate(base, overlay, evidence, setting)
    if dry_run:
        return Proposal(candidate, "preview")
    record = Record(**dict(candidate), setting=setting)
    with exclusive():
        if record.folder.exists():
            stored = read_record(record.folder)
            record = record.model_copy(update={"apply": stored.apply, "history": stored.history})
            writes = record.writes()
        else:
            writes = [
                private(record.folder / "overlay.json", encode(plain(overlay))),
                private(record.folder / "evidence.json", encode(plain(evidence))),
                *record.writes(),
            ]
        if writes:
            commit(writes)
    return Proposal(record.shown(), "recorded" if writes else "already_recorded")


def _read_cases(file: StrPath) -> tuple[Task, ...]:
    """The author's own tasks. No brief shows them, so they count as held out."""
    from agentkit.core.routing.cases import read_cases  # only `--cases` needs its models

    return tuple(
        Task(id=f"case {line}", text=case.intent, held_out=True, source="cases", expect=case.expect)
        for line, case in read_cases(str(file), "evolve.cases_invalid").items()
    )


def _candidate(base: Base, overlay: Overlay, evidence: Evidence, setting: Setting) -> Candidate:
    change = Change(base.skill, base.tree, overlay.compose(base.tree))
    findings = gate(change)
    parts = (evidence.digest, base.skill, base.digests, overlay.digest)
    name = candidate_id(*parts)
    if folder_of(name).exists():
        other = read_record(folder_of(name)).setting
        if other.skill_folder != base.folder or other.origin not in (None, base.origin):
            name = candidate_id(*parts, *setting.place)  # the same change, in another project
    diff = tuple(file_diff(op, base.tree, change.result) for op in overlay.ops)
    candidate = Candidate(
        candidate_id=name,
        evidence_digest=evidence.digest,
        skill=base.skill,
        base=base.digests,
        overlay=OverlaySummary(
            format=overlay.format,
            overlay_digest=overlay.digest,
            composition_digest=change.result.digest,
            ops=len(overlay.ops),
        ),
        diff=diff,
        findings=findings,
        blast_radius=BlastRadius(
            files_changed=len(diff),
            lines_added=sum(file.lines_added for file in diff),
            lines_removed=sum(file.lines_removed for file in diff),
            fork_needed=base.landing == "fork",
            aliases_affected=tuple(filter(None, (base.skill.alias, base.skill.fork))),
        ),
        classification=_classify(evidence),
        confidence=_confidence(evidence),
        evaluation=evaluate(base.router, change, evidence, setting.cases, name),
        apply=ApplyState(kind=base.landing),
    )
    return masked(candidate, base.tree, change.result).digested()


def evaluate_candidate(
    ref: str, *, kits_dir: StrPath | None = None, dry_run: bool = False
) -> Evaluation:
    """Evaluate a candidate again, and store the evaluation unless `dry_run`."""
    with exclusive(writing=not dry_run):
        record, *_ = reevaluate(find_record(ref), kits_dir, write_cache=not dry_run)
        if not dry_run and (writes := record.writes()):
            commit(writes)
    return record.evaluation


def reevaluate(
    record: Record, kits_dir: StrPath | None, *, write_cache: bool = False
) -> tuple[Record, Base, Tree]:
    """The record with a fresh evaluation, its unmoved base, and the tree that it makes of that."""
    base = replace(_unmoved_base(record, kits_dir), write_cache=write_cache)
    overlay, evidence = record.pinned()
    change = Change(base.skill, base.tree, overlay.compose(base.tree))
    try:
        fresh = evaluate(base.router, change, evidence, record.setting.cases, record.candidate_id)
    except RedactionError as error:
        raise RedactionError("evolve.redaction_failed", error.message, error.remedy) from error
    candidate = record.shown().model_copy(update={"evaluation": fresh})
    candidate = masked(candidate, base.tree, change.result)
    return record.model_copy(update=dict(candidate)), base, change.result


def _unmoved_base(record: Record, kits_dir: StrPath | None) -> Base:
    setting = record.setting
    cwd = setting.directory if setting.directory.is_dir() else None
    kits_dir = kits_dir or setting.kits_dir
    base = resolve_base(record.skill.ref, kits_dir=kits_dir, cwd=cwd, runtime=setting.runtime)
    remedy = "Make a new candidate with `ak skills improve --candidate`."
    if base.digests != record.base:
        how = "its files are not the same"
        if record.apply.state == "applied":
            how, remedy = "this candidate is applied", "`ak skills evolution show` has its verdict."
    elif (
        (base.landing, base.skill.fork) != (record.apply.kind, record.skill.fork)
        or (base.landing == "in_place" and base.folder != setting.skill_folder)
        or setting.origin not in (None, base.origin)
    ):
        how = "the change would land somewhere else"
    else:
        return base
    message = f"{record.skill.alias} has changed since the candidate was made: {how}."
    raise AkError("evolve.base_changed", message, Exit.CONFLICT, remedy)


def _classify(evidence: Evidence) -> Classification:
    """A failure, a missed request, or evidence from several sessions is more than taste."""
    if evidence.conflicts:
        return "conflicting"
    missed = (Basis.NAMED_BY_USER, Basis.INVOKED_BY_HAND)
    failed = any(item.kind is Kind.FAILURE or item.basis in missed for item in evidence.scored)
    return "systematic" if failed or sessions_of(evidence.scored) > 1 else "preference"


def _confidence(evidence: Evidence) -> Confidence:
    if evidence.conflicts or len(evidence.scored) < ENOUGH_ITEMS:
        return "low"
    return "high" if sessions_of(evidence.scored) > 1 else "medium"
