"""Candidates, and their store: a folder for each, which is verified on every read."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.doctor import Finding
from agentkit.features.improve.base import BaseDigests, Landing, SkillInfo
from agentkit.features.improve.drafts import without_secrets
from agentkit.features.improve.evaluation import Evaluation, Task
from agentkit.features.improve.kits import USER_WIDE
from agentkit.features.improve.origins import origin_of
from agentkit.features.improve.overlays import FileDiff, Overlay
from agentkit.features.improve.transaction import commit, exclusive, in_progress, settle
from agentkit.features.improve.writes import (
    Write,
    candidates_folder,
    corrupt,
    encode,
    load,
    look,
    private,
    seal,
)
from agentkit.features.sessions import Evidence
from agentkit.sdk.errors import AkError, Exit

Classification = Literal["preference", "systematic", "conflicting"]
Confidence = Literal["low", "medium", "high"]

Action = Literal["applied", "rolled_back"]
Stamps = tuple[tuple[Action, datetime], ...]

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


class Event(JsonModel):
    """A change to a Skill was applied, or rolled back."""

    action: Action
    at: datetime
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
    history: Stamps = ()


@dataclass(frozen=True)
class Record:
    """All that is stored for a candidate."""

    candidate: Candidate
    setting: Setting
    overlay: Overlay
    evidence: Evidence
    history: Stamps = ()

    @property
    def folder(self) -> Path:
        return candidates_folder() / self.candidate.candidate_id.removeprefix("sha256:")

    def having(self, **slots: object) -> Record:
        """With another evaluation or apply state."""
        return replace(self, candidate=self.candidate.model_copy(update=slots))

    def after(self, action: Action, **slots: object) -> Record:
        """The record with that action as its state, and added to its history."""
        state = self.candidate.apply.model_copy(update={"state": action, **slots})
        now = datetime.fromtimestamp(time.time(), UTC)
        return replace(self.having(apply=state), history=(*self.history, (action, now)))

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

    @property
    def in_force(self) -> tuple[Event, ...]:
        """When each change that has not been rolled back since was applied, oldest first."""
        latest = {event.candidate_id: event for event in self.history}
        return tuple(
            e for e in self.history if e.action == "applied" and e is latest[e.candidate_id]
        )


def list_candidates() -> Listing:
    """Every candidate, by Skill. A record that fails verification is listed apart."""
    settle()
    return stored_candidates()


def stored_candidates() -> Listing:
    """The same without writing: a change that was interrupted is not finished first."""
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
    for action, at in record.history:
        origin = setting.origin or origin_of(
            str(setting.skill_folder), skill.kit, setting.directory, setting.kits_dir, DEFAULT_HOST
        )
        yield Event(
            action=action,
            at=at,
            candidate_id=record.candidate.candidate_id,
            names=record.candidate.blast_radius.aliases_affected,
            folder=setting.skill_folder,
            project=None if origin == USER_WIDE else Path(origin),
            runtime=setting.runtime,
        )


def _shown(record: Record) -> Candidate:
    """The candidate, safe to print: a diff that version 1 stored may quote an old secret."""
    if record.setting.origin:
        return record.candidate
    diffs = (file.diff or "" for file in record.candidate.diff)
    old = (re.sub(r"(?m)^(\+.*\n|[ -])", "", diff) for diff in diffs)
    return without_secrets(record.candidate, old)


def get_candidate(ref: str) -> Candidate:
    """The candidate with this id, or with an id that starts with these 8 or more hex digits."""
    settle()
    return _shown(find_record(ref))


def discard_candidate(ref: str) -> str:
    """Delete the record of a candidate that is not applied, and return its id."""
    with exclusive():
        record = find_record(ref)
        if record.candidate.apply.state == "applied":
            remedy = f"Undo it first: `ak skills evolution rollback {record.candidate.short_id}`."
            raise AkError("evolve.apply_conflict", "It is applied.", Exit.CONFLICT, remedy)
        commit([Write(path, look(path), None) for path in record.folder.iterdir()], [record.folder])
    return record.candidate.candidate_id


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
    candidate = Candidate.model_construct(**stored)  # validated just now
    evidence, overlay = candidate.evidence_digest, candidate.overlay.overlay_digest
    parts = (evidence, candidate.skill, candidate.base, overlay)
    name = f"sha256:{folder.name}"
    expected = (candidate_id(*parts), candidate_id(*parts, *setting.place))
    if name != candidate.candidate_id or name not in expected:
        raise corrupt(folder / "candidate.json", "it does not match its id")
    if version == 1:  # it kept no times, but its files were written at them
        files = {"applied": ROLLBACK_FILE, "rolled_back": "candidate.json"}
        history = tuple(
            (action, datetime.fromtimestamp((folder / file).stat().st_mtime, UTC))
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
    """The candidates' folders, less one that another command is still writing."""
    return [
        folder
        for folder in sorted(candidates_folder().glob("[0-9a-f]" * 64))
        if not in_progress() or (folder / "candidate.json").exists()
    ]
