"""Making a candidate of a draft and evidence, and evaluating a stored one again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from agentkit.core.catalog.tree import Tree
from agentkit.core.files import StrPath
from agentkit.core.redaction import RedactionError
from agentkit.features.doctor import Finding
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
    read_record,
)
from agentkit.features.improve.drafts import gate, masked, read_draft
from agentkit.features.improve.evaluation import (
    Change,
    Evaluation,
    Task,
    evaluate,
    evidence_tasks,
    read_tasks,
)
from agentkit.features.improve.overlays import Overlay, file_diffs
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.writes import candidates_folder
from agentkit.features.sessions import Basis, Evidence
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.evidence import Kind

# Fewer items may be one misread remark.
ENOUGH_ITEMS = 3


@dataclass(frozen=True)
class Proposal:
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
        cases=read_tasks(Path(cases)) if cases else (),
    )
    overlay = read_draft(draft, base)
    candidate = _candidate(base, overlay, evidence, setting)
    if dry_run:
        return Proposal(candidate, "preview")
    record = Record(candidate, setting, overlay, evidence)
    with exclusive():
        if record.folder.exists():
            stored = read_record(record.folder)
            record = replace(record.having(apply=stored.candidate.apply), history=stored.history)
        if writes := record.writes():
            commit(writes)
    return Proposal(record.candidate, "recorded" if writes else "already_recorded")


def _candidate(base: Base, overlay: Overlay, evidence: Evidence, setting: Setting) -> Candidate:
    result = overlay.compose(base.tree)
    findings = gate(base.tree, result, shared=base.skill.shared)
    parts = (evidence.digest, base.skill, base.digests, overlay.digest)
    name = candidate_id(*parts)
    if (folder := candidates_folder() / name.removeprefix("sha256:")).exists():
        other = read_record(folder).setting
        if other.skill_folder != base.folder or other.origin not in (None, base.origin):
            name = candidate_id(*parts, *setting.place)  # the same change, in another project
    diff = file_diffs(overlay, base.tree, result)
    candidate = Candidate(
        candidate_id=name,
        evidence_digest=evidence.digest,
        skill=base.skill,
        base=base.digests,
        overlay=OverlaySummary(
            format=overlay.format,
            overlay_digest=overlay.digest,
            composition_digest=result.digest,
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
        evaluation=_evaluation(name, base, result, evidence, setting.cases, findings),
        apply=ApplyState(kind=base.landing),
    )
    return masked(candidate, base.tree, result).digested()


def evaluate_candidate(
    ref: str, *, kits_dir: StrPath | None = None, dry_run: bool = False
) -> Evaluation:
    """Evaluate a candidate again, and store the evaluation unless `dry_run`."""
    with exclusive(writing=not dry_run):
        record, *_ = reevaluate(find_record(ref), kits_dir)
        if not dry_run and (writes := record.writes()):
            commit(writes)
    return record.candidate.evaluation


def reevaluate(record: Record, kits_dir: StrPath | None) -> tuple[Record, Base, Tree]:
    """The record with a fresh evaluation, its unmoved base, and the tree that it makes of that."""
    base = _unmoved_base(record, kits_dir)
    result = record.overlay.compose(base.tree)
    name, cases = record.candidate.candidate_id, record.setting.cases
    try:
        fresh = _evaluation(name, base, result, record.evidence, cases)
    except RedactionError as error:
        raise AkError(
            "evolve.redaction_failed", error.message, Exit.REFUSED, error.remedy
        ) from error
    candidate = masked(record.having(evaluation=fresh).candidate, base.tree, result)
    return replace(record, candidate=candidate), base, result


def _evaluation(
    candidate_id: str,
    base: Base,
    result: Tree,
    evidence: Evidence,
    cases: Sequence[Task],
    gated: tuple[Finding, ...] | None = None,
) -> Evaluation:
    change = Change(
        alias=base.skill.alias,
        base=base.tree,
        candidate=result,
        candidate_id=candidate_id,
        evidence_digest=evidence.digest,
        fork_alias=base.skill.fork,
        gated=gated,
    )
    tasks, remarks = evidence_tasks(evidence)
    return evaluate(base.router, change, [*tasks, *cases], remarks)


def _unmoved_base(record: Record, kits_dir: StrPath | None) -> Base:
    candidate, setting = record.candidate, record.setting
    cwd = setting.directory if setting.directory.is_dir() else None
    kits_dir = kits_dir or setting.kits_dir
    base = resolve_base(candidate.skill.ref, kits_dir=kits_dir, cwd=cwd, runtime=setting.runtime)
    remedy = "Make a new candidate with `ak skills improve --candidate`."
    if base.digests != candidate.base:
        how = "its files are not the same"
        if candidate.apply.state == "applied":
            how, remedy = "this candidate is applied", "`ak skills evolution show` has its verdict."
    elif (
        (base.landing, base.skill.fork) != (candidate.apply.kind, candidate.skill.fork)
        or (base.landing == "in_place" and base.folder != setting.skill_folder)
        or setting.origin not in (None, base.origin)
    ):
        how = "the change would land somewhere else"
    else:
        return base
    message = f"{candidate.skill.alias} has changed since the candidate was made: {how}."
    raise AkError("evolve.base_changed", message, Exit.CONFLICT, remedy)


def _classify(evidence: Evidence) -> Classification:
    """A failure, a missed request, or evidence from several sessions is more than taste."""
    if evidence.conflicts:
        return "conflicting"
    missed = (Basis.NAMED_BY_USER, Basis.INVOKED_BY_HAND)
    failed = any(item.kind is Kind.FAILURE or item.basis in missed for item in evidence.scored)
    return "systematic" if failed or _sessions(evidence) > 1 else "preference"


def _confidence(evidence: Evidence) -> Confidence:
    if evidence.conflicts or len(evidence.scored) < ENOUGH_ITEMS:
        return "low"
    return "high" if _sessions(evidence) > 1 else "medium"


def _sessions(evidence: Evidence) -> int:
    return len({item.citation.session for item in evidence.scored})
