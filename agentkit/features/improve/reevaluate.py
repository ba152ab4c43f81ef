"""Evaluating a stored candidate against the Skills as they are now."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from agentkit.core.catalog.tree import Tree
from agentkit.core.locations import StrPath
from agentkit.core.redaction import RedactionError
from agentkit.features.doctor import Finding
from agentkit.features.improve.base import Base, resolve_base
from agentkit.features.improve.evaluation import Change, Evaluation, Task, evidence_tasks
from agentkit.features.improve.evaluation.run import evaluate_with
from agentkit.features.improve.storage.transaction import commit, exclusive
from agentkit.features.improve.store import Record, find_record
from agentkit.features.sessions import Evidence
from agentkit.sdk.errors import AkError, Exit


@dataclass(frozen=True)
class Reevaluated:
    """A record with a fresh evaluation, its unmoved base, and the tree that it makes of that."""

    record: Record
    base: Base
    result: Tree


def evaluate_candidate(
    ref: str, *, kits_dir: StrPath | None = None, dry_run: bool = False
) -> Evaluation:
    """Evaluate a candidate again, and store the evaluation unless `dry_run`."""
    with exclusive(writing=not dry_run):
        record = reevaluate(find_record(ref), kits_dir).record
        if not dry_run and (writes := record.writes()):
            commit(writes)
    return record.candidate.evaluation


def reevaluate(record: Record, kits_dir: StrPath | None) -> Reevaluated:
    base = _unmoved_base(record, kits_dir)
    result = record.overlay.compose(base.tree)
    name, cases = record.candidate.candidate_id, record.setting.cases
    try:
        fresh = evaluate_change(name, base, result, record.evidence, cases)
    except RedactionError as error:
        raise AkError(
            "evolve.redaction_failed", error.message, Exit.REFUSED, error.remedy
        ) from error
    return Reevaluated(record.having(evaluation=fresh), base, result)


def evaluate_change(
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
    return evaluate_with(base.router, change, [*tasks, *cases], remarks)


def _unmoved_base(record: Record, kits_dir: StrPath | None) -> Base:
    candidate, setting = record.candidate, record.setting
    cwd = setting.directory if setting.directory.is_dir() else None
    base = resolve_base(candidate.skill.ref, kits_dir=kits_dir or setting.kits_dir, cwd=cwd)
    remedy = "Make a new candidate with `ak skills improve --candidate`."
    if base.digests != candidate.base:
        how = "its files are not the same"
        if candidate.apply.state == "applied":
            how, remedy = "this candidate is applied", "`ak skills evolution show` has its verdict."
    elif (base.landing, base.skill.fork) != (candidate.apply.kind, candidate.skill.fork) or (
        base.landing == "in_place" and base.folder != setting.skill_folder
    ):
        how = "the change would land somewhere else"
    else:
        return base
    message = f"{candidate.skill.alias} has changed since the candidate was made: {how}."
    raise AkError("evolve.base_changed", message, Exit.CONFLICT, remedy)
