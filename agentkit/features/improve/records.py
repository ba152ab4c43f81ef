"""A candidate, and the record that stores it."""

from __future__ import annotations

import re
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.doctor import Finding
from agentkit.features.improve.base import BaseDigests, Landing, SkillInfo
from agentkit.features.improve.diffs import FileDiff
from agentkit.features.improve.evaluation import Evaluation, RoutingTask
from agentkit.features.improve.overlays import Overlay
from agentkit.features.improve.store import load, seal, state_path
from agentkit.features.improve.writes import Write, private
from agentkit.features.sessions import Evidence

Classification = Literal["preference", "systematic", "conflicting"]
Confidence = Literal["low", "medium", "high"]
Action = Literal["applied", "rolled_back"]

ROLLBACK_FILE = "rollback.json"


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
    """A checked and evaluated change. It holds no path or time, so it is the same anywhere."""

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


def candidate_id(
    evidence: str, skill: SkillInfo, base: BaseDigests, overlay: str, *place: str
) -> str:
    """Pins the evidence, the Skill however it was spelt, its base, prior overlay and overlay."""
    names = [skill.identity, skill.alias, skill.fork]
    trees = [base.foundation_tree_digest, base.tree_digest, base.prior_overlay_digest]
    return digest(["agentkit.skill-candidate/v1", evidence, *names, *trees, overlay, *place])


def short_id(name: str) -> str:
    return name.removeprefix("sha256:")[:12]


class CandidateSetting(JsonModel):
    """Where a candidate was made, so that it means the same from any other folder."""

    directory: Path
    kits_dir: Path | None = None
    skill_folder: Path
    cases: tuple[RoutingTask, ...] = ()
    runtime: str = DEFAULT_HOST
    origin: str | None = None
    """Where its Skill belongs. Version 1 has none."""

    @property
    def place(self) -> tuple[str, str]:
        """What tells its Skill from an equal one in another project."""
        return self.origin or "", str(self.skill_folder)


class CandidateRecord(Candidate):
    """`candidate.json`: a candidate, where it was made, and when it was applied or rolled back."""

    version: Literal[1, 2, 3] = 1
    """Only a candidate that creates a Skill needs version 3."""
    setting: CandidateSetting
    history: tuple[tuple[Action, datetime], ...] = ()

    @property
    def folder(self) -> Path:
        return folder_of(self.candidate_id)

    def pinned(self) -> tuple[Overlay, Evidence]:
        """The two files beside this one, which never change. Raises if either has."""
        return (
            load(self.folder / "overlay.json", Overlay, pinned=self.overlay.overlay_digest),
            load(self.folder / "evidence.json", Evidence, pinned=self.evidence_digest),
        )

    def shown(self) -> Candidate:
        """The candidate alone, safe to print: a diff of version 1 may quote an old secret."""
        candidate = Candidate(**{name: getattr(self, name) for name in Candidate.model_fields})
        if self.setting.origin:
            return candidate
        from agentkit.features.improve.gate import without_secrets  # slow to import

        old_texts = (re.sub(r"(?m)^(\+.*\n|[ -])", "", file.diff or "") for file in self.diff)
        return without_secrets(candidate, old_texts)

    def after(self, action: Action, **slots: object) -> CandidateRecord:
        """The record with that action as its state, and added to its history."""
        state = self.apply.model_copy(update={"state": action, **slots})
        now = datetime.fromtimestamp(time.time(), UTC)
        return self.model_copy(update={"apply": state, "history": (*self.history, (action, now))})

    def writes(self) -> list[Write]:
        """The write that stores it; none if it is stored just so."""
        version = 3 if self.apply.kind == "new" else 2
        sealed = seal(self.model_copy(update={"version": version}))
        write = private(self.folder / "candidate.json", sealed)
        return [write] if write.changes_anything else []


def folder_of(name: str) -> Path:
    return state_path("candidates") / name.removeprefix("sha256:")
