"""Rolling a candidate back, in place or in a personal kit."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from agentkit.core.catalog.tree import read_files
from agentkit.features.improve.candidates import find_applied
from agentkit.features.improve.lookup import NoSkillError, look_up
from agentkit.features.improve.origins import Where, has_moved
from agentkit.features.improve.overlays import DRAFT_TREES
from agentkit.features.improve.plans import InKit, Plan, Rollback, preview_of, refusal
from agentkit.features.improve.records import ROLLBACK_FILE, CandidateRecord
from agentkit.features.improve.store import corrupt, load, real_home
from agentkit.features.improve.tidying import is_dropping
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.undo import Undo
from agentkit.features.improve.writes import (
    Write,
    conflict,
)

_EDITED = "If a later candidate changed it, roll that back first. If you did, undo your edit."


def roll_back(ref: str, *, dry_run: bool = False) -> Plan:
    """Restore every byte and mode that a candidate changed, or nothing if any was edited since.

    `ref` is a candidate's id, or a Skill's name, which stands for the last change to it.
    """
    with exclusive(writing=not dry_run):
        record = find_applied(ref)
        if record.apply.state == "not_applied":
            raise refusal(record, "was never applied")
        rollback = load(record.folder / ROLLBACK_FILE, Rollback)
        if rollback.candidate_id != record.candidate_id:
            raise corrupt(record.folder / ROLLBACK_FILE, "it belongs to another candidate")
        place, undo = rollback.place, rollback.undo
        if record.apply.state == "rolled_back":
            plan = preview_of("rollback", record, place, [])
            return plan if dry_run else plan.done()
        if isinstance(place, Path):
            place = _follow(place, undo, record) if has_moved(place) else place
            if record.apply.kind == "new":
                _refuse_added_files(place, undo.paths(place))
            writes = undo.writes(place, _EDITED)
            emptied = undo.folders(place)
        else:
            writes = _take_from_kit(place, undo)
            above = {up for write in writes for up in write.path.parents}
            emptied = [up for up in above if real_home() in up.parents]
        plan = preview_of("rollback", record, place, writes)
        if dry_run:
            return plan
        stored = record.after("rolled_back").writes()
        commit([*writes, *stored], emptied, "the change was rolled back")
    return plan.done()


def _follow(folder: Path, undo: Undo, record: CandidateRecord) -> Path:
    """Where a Skill is now, that was changed in this folder and has moved since."""
    if record.apply.kind == "new" and not os.path.lexists(folder) and folder.parent.exists():
        return folder  # the user has removed it already
    with suppress(NoSkillError):
        found = look_up(record.skill.alias, Where(None, runtime=record.setting.runtime))
        if undo.is_intact(now := Path(found.loaded.location)):
            return now
    remedy = "If it was moved, run this in its project, with the changed files as ak left them."
    raise conflict(folder, "is no longer there", remedy)


def _take_from_kit(place: InKit, undo: Undo) -> list[Write]:
    """The writes that undo a change to a kit's files and to its manifest."""
    kit, folder = place.package.kit, place.package.overlay_folder
    listed = kit.packages.get(place.key)
    known = [entry and entry.composition_digest for entry in (place.after, place.before)]
    if (listed and listed.entry.composition_digest) not in known:
        raise conflict(folder, "was changed after ak wrote it", _EDITED)
    writes = undo.writes(kit.folder, _EDITED)
    if place.before is None:
        _refuse_added_files(folder, undo.paths(kit.folder))
    # Its project may have moved since.
    origin = listed.entry.model_dump(include={"origin", "remote"}) if listed else {}
    manifest = kit.set_entries({place.key: place.before and place.before.model_copy(update=origin)})
    return [*writes, manifest] if manifest.changes_anything else writes


def _refuse_added_files(folder: Path, written: set[Path]) -> None:
    """Refuse to take a whole Skill or overlay away from under a file that the user added to it."""
    files, aside = read_files(folder, trees=DRAFT_TREES) if folder.exists() else ({}, [])
    present = {folder / path for path in (*files, *aside) if not is_dropping(path)}
    if added := present - written:
        raise conflict(min(added), "was added after ak wrote that folder")
