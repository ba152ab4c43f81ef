"""The candidate store: one folder for each candidate, verified on every read."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from agentkit.core.records import JsonModel, plain
from agentkit.features.improve.candidate import Candidate, candidate_id
from agentkit.features.improve.evaluation import Task
from agentkit.features.improve.overlay.operations import Overlay
from agentkit.features.improve.storage import places
from agentkit.features.improve.storage.disk import Write, private
from agentkit.features.improve.storage.documents import corrupt, encode, load, seal
from agentkit.features.improve.storage.transaction import in_progress, settle
from agentkit.features.sessions import Evidence
from agentkit.sdk.errors import AkError, Exit


class Setting(JsonModel):
    """Where a candidate was made, so that it means the same from any other folder."""

    directory: Path
    kits_dir: Path | None = None
    skill_folder: Path
    cases: tuple[Task, ...] = ()


class _CandidateFile(Candidate):
    setting: Setting


@dataclass(frozen=True)
class Record:
    """All that is stored for a candidate."""

    candidate: Candidate
    setting: Setting
    overlay: Overlay
    evidence: Evidence

    @property
    def folder(self) -> Path:
        return places.candidates() / self.candidate.candidate_id.removeprefix("sha256:")

    def having(self, **slots: object) -> Record:
        """With another evaluation or apply state."""
        return replace(self, candidate=self.candidate.model_copy(update=slots))

    def writes(self) -> list[Write]:
        """The writes that store it; none if it is stored just so."""
        files = {
            "overlay.json": encode(plain(self.overlay)),
            "evidence.json": encode(plain(self.evidence)),
            "candidate.json": seal(_CandidateFile(**dict(self.candidate), setting=self.setting)),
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


def list_candidates() -> Listing:
    """Every candidate, by Skill. A record that fails verification is listed apart."""
    settle()
    candidates, unverified = [], []
    for folder in _folders():
        try:
            candidates.append(read_record(folder).candidate)
        except AkError as error:
            name = f"sha256:{folder.name}"
            unverified.append(
                Unverified(candidate_id=name, error_code=error.code, error=error.message)
            )
    candidates.sort(key=lambda candidate: candidate.skill.alias)
    return Listing(candidates=tuple(candidates), unverified=tuple(unverified))


def get_candidate(ref: str) -> Candidate:
    """The candidate with this id, or with an id that starts with these 8 or more hex digits."""
    settle()
    return find_record(ref).candidate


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
    setting = stored.pop("setting")
    candidate = Candidate(**stored)
    evidence, overlay = candidate.evidence_digest, candidate.overlay.overlay_digest
    expected = candidate_id(evidence, candidate.skill, candidate.base, overlay)
    if not expected == candidate.candidate_id == f"sha256:{folder.name}":
        raise corrupt(folder / "candidate.json", "it does not match its id")
    return Record(
        candidate,
        setting,
        load(folder / "overlay.json", Overlay, pinned=overlay),
        load(folder / "evidence.json", Evidence, pinned=evidence),
    )


def _folders() -> list[Path]:
    """Without a folder that another command began to write after `settle` had looked."""
    return [
        folder
        for folder in sorted(places.candidates().glob("[0-9a-f]" * 64))
        if not in_progress() or (folder / "candidate.json").exists()
    ]
