"""Candidates: making one from a draft and evidence, storing it, and evaluating it again.

Each has a folder of its own, which is verified on every read.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.catalog.tree import Tree
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.locations import StrPath
from agentkit.core.records import JsonModel, digest, plain
from agentkit.core.redaction import RedactionError
from agentkit.features.doctor import Finding
from agentkit.features.improve.base import Base, BaseDigests, Landing, SkillInfo, resolve_base
from agentkit.features.improve.drafts import gate, masked, read_draft, without_secrets
from agentkit.features.improve.evaluation import (
    Change,
    Evaluation,
    Task,
    evaluate,
    evidence_tasks,
    read_tasks,
)
from agentkit.features.improve.kits import USER_WIDE
from agentkit.features.improve.origins import origin_of
from agentkit.features.improve.overlays import FileDiff, Overlay, file_diffs
from agentkit.features.improve.transaction import commit, exclusive, in_progress, settle
from agentkit.features.improve.writes import (
    Write,
    candidates_folder,
    corrupt,
    encode,
    load,
    private,
    seal,
)
from agentkit.features.sessions import Basis, Evidence
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.evidence import Kind

Classification = Literal["preference", "systematic", "conflicting"]
Confidence = Literal["low", "medium", "high"]

# Fewer items may be one misread remark.
ENOUGH_ITEMS = 3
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


def candidate_id(
    evidence: str, skill: SkillInfo, base: BaseDigests, overlay: str, *place: str
) -> str:
    """Pins the evidence, the Skill however it was spelt, its base, prior overlay and overlay."""
    names = [skill.identity, skill.alias, skill.fork]
    trees = [base.foundation_tree_digest, base.tree_digest, base.prior_overlay_digest]
    return digest(["agentkit.skill-candidate/v1", evidence, *names, *trees, overlay, *place])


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


class Setting(JsonModel):
    """Where a candidate was made, so that it means the same from any other folder."""

    directory: Path
    kits_dir: Path | None = None
    skill_folder: Path
    cases: tuple[Task, ...] = ()
    runtime: str = DEFAULT_HOST
    origin: str | None = None
    """Where its Skill belongs. Version 1 has none."""

    @property
    def place(self) -> tuple[str, str]:
        """What tells its Skill from an equal one in another project."""
        return self.origin or "", str(self.skill_folder)


class Stamp(JsonModel):
    action: Literal["applied", "rolled_back"]
    at: datetime


class Event(Stamp):
    """A change to a Skill was applied, or rolled back."""

    candidate_id: str
    names: tuple[str, ...]
    """The Skill's alias, and its fork's."""
    folder: Path
    project: Path | None
    """None for a user-wide Skill."""
    runtime: str


class _CandidateFile(Candidate):
    version: Literal[1, 2] = 1
    setting: Setting
    history: tuple[Stamp, ...] = ()


@dataclass(frozen=True)
class Record:
    """All that is stored for a candidate."""

    candidate: Candidate
    setting: Setting
    overlay: Overlay
    evidence: Evidence
    history: tuple[Stamp, ...] = ()

    @property
    def folder(self) -> Path:
        return candidates_folder() / self.candidate.candidate_id.removeprefix("sha256:")

    def having(self, **slots: object) -> Record:
        """With another evaluation or apply state."""
        return replace(self, candidate=self.candidate.model_copy(update=slots))

    def after(self, action: Literal["applied", "rolled_back"], **slots: object) -> Record:
        """As it is once that has been done, now."""
        state = self.candidate.apply.model_copy(update={"state": action, **slots})
        history = (*self.history, Stamp(action=action, at=datetime.fromtimestamp(time.time(), UTC)))
        return replace(self.having(apply=state), history=history)

    def writes(self) -> list[Write]:
        """The writes that store it; none if it is stored just so."""
        stored = _CandidateFile(
            **dict(self.candidate), version=2, setting=self.setting, history=self.history
        )
        files = {
            "overlay.json": encode(plain(self.overlay)),
            "evidence.json": encode(plain(self.evidence)),
            "candidate.json": seal(stored),
        }
        writes = (private(self.folder / name, content) for name, content in files.items())
        return [write for write in writes if write.before != write.after]


class Unverified(JsonModel):
    candidate_id: str
    error_code: str
    error: str


class Listing(JsonModel):
    candidates: tuple[Candidate, ...]
    unverified: tuple[Unverified, ...]
    history: tuple[Event, ...]
    """Oldest first."""


def list_candidates() -> Listing:
    """Every candidate, by Skill. A record that fails verification is listed apart."""
    settle()
    records, unverified = [], []
    for folder in _folders():
        try:
            records.append(read_record(folder))
        except AkError as error:
            name = f"sha256:{folder.name}"
            unverified.append(
                Unverified(candidate_id=name, error_code=error.code, error=error.message)
            )
    records.sort(key=lambda record: record.candidate.skill.alias)
    history = sorted((event for r in records for event in _events(r)), key=lambda event: event.at)
    return Listing(
        candidates=tuple(map(_shown, records)), unverified=tuple(unverified), history=tuple(history)
    )


def _events(record: Record) -> Iterator[Event]:
    setting, skill = record.setting, record.candidate.skill
    for stamp in record.history:
        origin = setting.origin or origin_of(
            str(setting.skill_folder), skill.kit, setting.directory, setting.kits_dir, DEFAULT_HOST
        )
        yield Event(
            **dict(stamp),
            candidate_id=record.candidate.candidate_id,
            names=record.candidate.blast_radius.aliases_affected,
            folder=setting.skill_folder,
            project=None if origin == USER_WIDE else Path(origin),
            runtime=setting.runtime,
        )


def _shown(record: Record) -> Candidate:
    """A diff that version 1 stored may quote a secret among the lines that were there already."""
    if record.setting.origin:
        return record.candidate
    diffs = (file.diff or "" for file in record.candidate.diff)
    old = (re.sub(r"(?m)^(\+.*\n|[ -])", "", diff) for diff in diffs)
    return without_secrets(record.candidate, old)


def get_candidate(ref: str) -> Candidate:
    """The candidate with this id, or with an id that starts with these 8 or more hex digits."""
    settle()
    return _shown(find_record(ref))


def find_record(ref: str) -> Record:
    prefix = ref.lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{8,64}", prefix):
        message = "A candidate is named by its id, or by the first 8 or more hex digits of it."
        raise AkError("validation_failed", message, Exit.USAGE, "See `ak skills evolution list`.")
    found = [folder for folder in _folders() if folder.name.startswith(prefix)]
    if len(found) != 1:
        raise AkError(
            "evolve.candidate_not_found",
            f"{'Several candidates have' if found else 'No candidate has'} the id {prefix}.",
            Exit.NOT_FOUND,
            "See `ak skills evolution list`.",
        )
    return read_record(found[0])


def read_record(folder: Path) -> Record:
    stored = dict(load(folder / "candidate.json", _CandidateFile))
    version, setting, history = map(stored.pop, ("version", "setting", "history"))
    candidate = Candidate(**stored)
    evidence, overlay = candidate.evidence_digest, candidate.overlay.overlay_digest
    parts = (evidence, candidate.skill, candidate.base, overlay)
    name, expected = (
        f"sha256:{folder.name}",
        (candidate_id(*parts), candidate_id(*parts, *setting.place)),
    )
    if name != candidate.candidate_id or name not in expected:
        raise corrupt(folder / "candidate.json", "it does not match its id")
    if version == 1:  # it kept no times, but its files were written at them
        files = {"applied": ROLLBACK_FILE, "rolled_back": "candidate.json"}
        history = tuple(
            Stamp.model_validate({"action": action, "at": (folder / file).stat().st_mtime})
            for action, file in files.items()
            if action in ("applied", candidate.apply.state) and (folder / file).exists()
        )
    return Record(
        candidate,
        setting,
        load(folder / "overlay.json", Overlay, pinned=overlay),
        load(folder / "evidence.json", Evidence, pinned=evidence),
        history,
    )


def _folders() -> list[Path]:
    """Without a folder that another command began to write after `settle` had looked."""
    return [
        folder
        for folder in sorted(candidates_folder().glob("[0-9a-f]" * 64))
        if not in_progress() or (folder / "candidate.json").exists()
    ]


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
    if (folder := candidates_folder() / name.removeprefix("sha256:")) in _folders():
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
        classification=classify(evidence),
        confidence=confidence(evidence),
        evaluation=evaluate_change(name, base, result, evidence, setting.cases, findings),
        apply=ApplyState(kind=base.landing),
    )
    return masked(candidate, base.tree, result).digested()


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
    candidate = masked(record.having(evaluation=fresh).candidate, base.tree, result)
    return Reevaluated(replace(record, candidate=candidate), base, result)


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
