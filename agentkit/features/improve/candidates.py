"""The store of candidates: a folder for each, which is verified on every read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.files import shorten
from agentkit.core.records import JsonModel
from agentkit.features.improve.kits import USER_WIDE
from agentkit.features.improve.origins import Where
from agentkit.features.improve.records import (
    ROLLBACK_FILE,
    Action,
    Candidate,
    CandidateRecord,
    candidate_id,
    short_id,
)
from agentkit.features.improve.store import corrupt, load, state_path
from agentkit.features.improve.transaction import commit, exclusive, in_progress, settle
from agentkit.features.improve.writes import Write, look
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.text import one_line

_ID = "[0-9a-f]{8,64}"


class ChangeEvent(JsonModel):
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

    def is_of(self, name: str) -> bool:
        """Whether that is the Skill's name, in lower case, with or without its plugin's."""
        return any(name in (each, each.rpartition(":")[2]) for each in map(str.lower, self.names))


class Unverified(JsonModel):
    candidate_id: str
    error_code: str
    error: str


class CandidateList(JsonModel):
    candidates: tuple[Candidate, ...]
    unverified: tuple[Unverified, ...]
    history: tuple[ChangeEvent, ...]
    """Oldest first."""

    @property
    def in_force(self) -> tuple[ChangeEvent, ...]:
        """When each change that has not been rolled back since was applied, oldest first."""
        latest = {event.candidate_id: event for event in self.history}
        applied = (event for event in latest.values() if event.action == "applied")
        return tuple(sorted(applied, key=lambda event: event.at))


def list_candidates() -> CandidateList:
    """Every candidate, by Skill. A record that fails verification is listed apart."""
    settle()
    return stored_candidates()


def stored_candidates() -> CandidateList:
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
    records.sort(key=lambda record: record.skill.alias)
    history = sorted((event for r in records for event in _events(r)), key=lambda event: event.at)
    return CandidateList(
        candidates=tuple(map(CandidateRecord.shown, records)),
        unverified=tuple(unverified),
        history=tuple(history),
    )


def _events(record: CandidateRecord) -> Iterator[ChangeEvent]:
    setting, skill = record.setting, record.skill
    for action, at in record.history:
        origin = setting.origin or Where(setting.directory, setting.kits_dir).origin_of(
            str(setting.skill_folder), skill.kit
        )
        yield ChangeEvent(
            action=action,
            at=at,
            candidate_id=record.candidate_id,
            names=record.blast_radius.aliases_affected,
            folder=setting.skill_folder,
            project=None if origin == USER_WIDE else Path(origin),
            runtime=setting.runtime,
        )


def get_candidate(ref: str) -> Candidate:
    """The candidate with this id, or with an id that starts with these 8 or more hex digits."""
    settle()
    return find_record(ref).shown()


def discard_candidate(ref: str) -> str:
    """Delete the record of a candidate that is not applied, and return its id."""
    with exclusive():
        record = find_record(ref)
        if record.apply.state == "applied":
            remedy = f"Undo it first: `ak skills evolution rollback {record.short_id}`."
            raise AkError("evolve.apply_conflict", "It is applied.", Exit.CONFLICT, remedy)
        commit([Write(path, look(path), None) for path in record.folder.iterdir()], [record.folder])
    return record.candidate_id


def find_applied(ref: str) -> CandidateRecord:
    """The candidate with this id, or else the last change in force to the Skill of this name.

    A name stands only for a user-wide Skill or one of this project.
    """
    name = canonical_alias(ref.lstrip("/$"))
    if re.fullmatch(_ID, name.removeprefix("sha256:")):
        with suppress(_NoCandidateError):  # a Skill may be called `deadbeef`
            return find_record(ref)
    named = [event for event in stored_candidates().in_force if event.is_of(name)]
    where = Where(None)
    here = [event for event in named if _is_seen_from(where, event)]
    skills = {(event.names[0], event.project, event.runtime) for event in here}
    if len(skills) == 1:
        return find_record(here[-1].candidate_id)
    if skills:
        message = f'Several Skills named "{name}" were changed. Name the change by its id.'
        raise AkError("skill.alias_collision", message, Exit.CONFLICT, _ids_of(here))
    if named:
        message = (
            f'"{name}" was changed only in another project or checkout. Name the change by its id.'
        )
        raise _NoCandidateError(message, _ids_of(named))
    if re.fullmatch("[0-9a-f]+", name.removeprefix("sha256:")):
        return find_record(ref)  # which says what is wrong with it as an id
    raise _NoCandidateError(f'No change to a Skill named "{one_line(ref, 64)}" is applied.')


def _is_seen_from(where: Where, event: ChangeEvent) -> bool:
    """A git worktree shares its project's personal kit, but has its own copy of each file."""
    if event.project is None:
        return True
    folder = where.origins.get(str(event.project))
    if folder is None:
        return False
    in_kit = find_record(event.candidate_id).apply.personal_kit is not None
    return in_kit or event.folder.is_relative_to(folder)


def _ids_of(events: Iterable[ChangeEvent]) -> str:
    """The last change to each Skill, with what tells the Skills apart."""
    last = {(event.names[0], event.project, event.runtime): event for event in events}
    return "\n".join(
        f"{short_id(event.candidate_id)}: {alias}, for {runtime}, "
        f"in {shorten(project) if project else 'all projects'}"
        for (alias, project, runtime), event in last.items()
    )


class _NoCandidateError(AkError):
    def __init__(self, message: str, remedy: str = "See `ak skills evolution list`.") -> None:
        super().__init__("evolve.candidate_not_found", message, Exit.NOT_FOUND, remedy)


def find_record(ref: str) -> CandidateRecord:
    prefix = ref.lower().removeprefix("sha256:")
    if not re.fullmatch(_ID, prefix):
        message = "A candidate is named by its id, or by the first 8 or more hex digits of it."
        raise AkError("validation_failed", message, Exit.USAGE, "See `ak skills evolution list`.")
    found = [folder for folder in _folders() if folder.name.startswith(prefix)]
    if len(found) != 1:
        who = "Several candidates have" if found else "No candidate has"
        raise _NoCandidateError(f"{who} the id {prefix}.")
    return read_record(found[0])


def read_record(folder: Path) -> CandidateRecord:
    """The record in a folder. Raises unless its id and the digest of each file hold."""
    record = load(folder / "candidate.json", CandidateRecord)
    parts = (record.evidence_digest, record.skill, record.base, record.overlay.overlay_digest)
    expected = (candidate_id(*parts), candidate_id(*parts, *record.setting.place))
    if record.candidate_id not in expected or record.folder != folder:
        raise corrupt(folder / "candidate.json", "it does not match its id")
    record.pinned()
    if record.version > 1:
        return record
    # Version 1 kept no times, but its files were written at them.
    files = {"applied": ROLLBACK_FILE, "rolled_back": "candidate.json"}
    history = tuple(
        (action, datetime.fromtimestamp((folder / file).stat().st_mtime, UTC))
        for action, file in files.items()
        if action in ("applied", record.apply.state) and (folder / file).exists()
    )
    return record.model_copy(update={"history": history})


def _folders() -> list[Path]:
    """The candidates' folders, less one that another command is still writing."""
    return [
        folder
        for folder in sorted(state_path("candidates").glob("[0-9a-f]" * 64))
        if not in_progress() or (folder / "candidate.json").exists()
    ]
