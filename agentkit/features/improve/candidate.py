"""The candidate: one compiled change to one Skill, with all that is known about it."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.doctor import Finding
from agentkit.features.improve.base import BaseDigests, Landing, SkillInfo
from agentkit.features.improve.evaluation import Evaluation
from agentkit.features.improve.overlay.diff import FileDiff
from agentkit.features.sessions import Basis, Evidence
from agentkit.sdk.evidence import Kind

Classification = Literal["preference", "systematic", "conflicting"]
Confidence = Literal["low", "medium", "high"]

# Fewer items may be one misread remark.
ENOUGH_ITEMS = 3


class OverlaySummary(JsonModel):
    format: str = Field(alias="schema")
    overlay_digest: str
    composition_digest: str
    ops: int


class BlastRadius(JsonModel):
    files_changed: int
    lines_added: int
    lines_removed: int
    fork_needed: bool
    aliases_affected: tuple[str, ...]


class ApplyState(JsonModel):
    state: Literal["not_applied", "applied", "rolled_back"] = "not_applied"
    kind: Landing
    personal_kit: str | None = None


class Candidate(JsonModel):
    """It holds no path and no time, so it is the same on every machine."""

    format: Literal["agentkit.skill-candidate/v1"] = Field(
        "agentkit.skill-candidate/v1", alias="schema"
    )
    candidate_id: str
    record_digest: str = ""
    """Of all that never changes: the record without its evaluation and its apply state."""
    evidence_digest: str
    skill: SkillInfo
    base: BaseDigests
    overlay: OverlaySummary
    diff: tuple[FileDiff, ...]
    findings: tuple[Finding, ...]
    blast_radius: BlastRadius
    classification: Classification
    confidence: Confidence
    evaluation: Evaluation
    apply: ApplyState

    @property
    def short_id(self) -> str:
        return short_id(self.candidate_id)

    def digested(self) -> Candidate:
        changing = ("recordDigest", "evaluation", "apply")
        fixed = {key: value for key, value in plain(self).items() if key not in changing}
        return self.model_copy(update={"record_digest": digest(fixed)})


def candidate_id(evidence: str, skill: SkillInfo, base: BaseDigests, overlay: str) -> str:
    """Pins the evidence, the Skill however it was spelt, its base, prior overlay and overlay."""
    names = [skill.identity, skill.alias, skill.fork]
    trees = [base.foundation_tree_digest, base.tree_digest, base.prior_overlay_digest]
    return digest(["agentkit.skill-candidate/v1", evidence, *names, *trees, overlay])


def short_id(name: str) -> str:
    return name.removeprefix("sha256:")[:12]


def classify(evidence: Evidence) -> Classification:
    """A failure, a missed request, or evidence from several sessions is more than taste."""
    if evidence.conflicts:
        return "conflicting"
    missed = (Basis.NAMED_BY_USER, Basis.INVOKED_BY_HAND)
    failed = any(item.kind is Kind.FAILURE or item.basis in missed for item in evidence.scored)
    return "systematic" if failed or _sessions(evidence) > 1 else "preference"


def confidence(evidence: Evidence) -> Confidence:
    if evidence.conflicts or len(evidence.scored) < ENOUGH_ITEMS:
        return "low"
    return "high" if _sessions(evidence) > 1 else "medium"


def _sessions(evidence: Evidence) -> int:
    return len({item.citation.session for item in evidence.scored})
