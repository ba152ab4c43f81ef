"""From a draft and evidence to a candidate: compile, gate, evaluate, record."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agentkit.core.locations import StrPath
from agentkit.features.improve.base import Base
from agentkit.features.improve.candidate import (
    ApplyState,
    BlastRadius,
    Candidate,
    OverlaySummary,
    candidate_id,
    classify,
    confidence,
)
from agentkit.features.improve.evaluation import read_tasks
from agentkit.features.improve.gate import gate
from agentkit.features.improve.overlay.diff import file_diffs
from agentkit.features.improve.overlay.operations import Overlay
from agentkit.features.improve.reevaluate import evaluate_change
from agentkit.features.improve.start import read_draft
from agentkit.features.improve.storage.transaction import commit, exclusive
from agentkit.features.improve.store import Record, Setting, read_record
from agentkit.features.sessions import Evidence


@dataclass(frozen=True)
class Proposal:
    candidate: Candidate
    status: Literal["preview", "recorded", "already_recorded"]


def propose(
    base: Base, draft: StrPath, evidence: Evidence, *, cases: StrPath | None = None, dry_run: bool
) -> Proposal:
    """Make a candidate of a draft, and record it unless `dry_run`. No Skill is changed."""
    setting = Setting(
        directory=base.cwd,
        kits_dir=base.kits_dir,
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
            record = record.having(apply=read_record(record.folder).candidate.apply)
        if writes := record.writes():
            commit(writes)
    return Proposal(record.candidate, "recorded" if writes else "already_recorded")


def _candidate(base: Base, overlay: Overlay, evidence: Evidence, setting: Setting) -> Candidate:
    result = overlay.compose(base.tree)
    findings = gate(base.tree, result, shared=base.skill.shared)
    name = candidate_id(evidence.digest, base.skill, base.digests, overlay.digest)
    diff = file_diffs(overlay, base.tree, result)
    return Candidate(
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
        classification=classify(evidence),
        confidence=confidence(evidence),
        evaluation=evaluate_change(name, base, result, evidence, setting.cases, findings),
        apply=ApplyState(kind=base.landing),
    ).digested()
