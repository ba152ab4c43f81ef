"""What an apply or a rollback does, as it is reported and as it is stored for the undo."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from agentkit.core.records import JsonModel, Notices
from agentkit.features.doctor import Finding, PermissionChange
from agentkit.features.improve.base import Landing, flags
from agentkit.features.improve.diffs import FileDiff
from agentkit.features.improve.evaluation import Evaluation
from agentkit.features.improve.kits import (
    KitEntry,
    Package,
    PersonalKit,
)
from agentkit.features.improve.origins import read_receipts
from agentkit.features.improve.records import Candidate, CandidateRecord
from agentkit.features.improve.undo import Undo
from agentkit.features.improve.writes import (
    Write,
    WrittenFile,
    file_changes,
)
from agentkit.sdk.errors import AkError, Exit


class InKit(JsonModel):
    """What a change did to a kit's manifest, which other changes share and so is no `Undo`."""

    name: str
    key: str = Field(alias="alias")
    before: KitEntry | None = None
    after: KitEntry

    @property
    def package(self) -> Package:
        return Package(PersonalKit(self.name), self.key, self.after)


class Rollback(JsonModel):
    """`rollback.json`. The paths of `undo` are relative to the Skill's folder or to the kit."""

    format: Literal["agentkit.skill-rollback/v1", "agentkit.skill-rollback/v2"] = Field(
        "agentkit.skill-rollback/v2", alias="schema"
    )
    candidate_id: str
    place: InKit | Path
    undo: Undo


class Approval(JsonModel):
    required: tuple[Literal["--yes", "--plan"], ...]
    plan_token: str
    refused: bool | None = None
    reasons: tuple[str, ...]


class SideEffects(JsonModel):
    files_written: int
    network: Literal[False] = False
    published: Literal[False] = False


class Plan(JsonModel):
    """What an apply or a rollback did, or would do."""

    format: str = Field("agentkit.skill-evolution-plan/v1", alias="schema")
    action: Literal["apply", "rollback"]
    status: Literal["preview", "applied", "rolled_back"]
    candidate_id: str
    personal_kit: str
    """Empty for a change in place."""
    created: bool = False
    identity: str
    alias: str
    kind: Landing
    overlay_dir: Path
    """In place, the Skill's own folder."""
    evaluation: Evaluation | None = None
    diff: tuple[FileDiff, ...] = ()
    findings: tuple[Finding, ...] = ()
    permission_delta: tuple[PermissionChange, ...] = ()
    changes: tuple[WrittenFile, ...]
    backup: Path | None = None
    next: tuple[str, ...]
    side_effects: SideEffects
    approval: Approval | None = None
    warnings: Notices = ()


def plan_of(
    action: Literal["apply", "rollback"],
    record: CandidateRecord,
    place: InKit | Path,
    writes: Sequence[Write],
    *,
    done: bool,
    **details: Any,
) -> Plan:
    package = place.package if isinstance(place, InKit) else None
    steps = []
    # After a rollback there is only something to install if the kit had been installed.
    if package and (action == "apply" or package.kit.name in [r.kit for r in read_receipts()]):
        words = [package.kit.name, *flags(runtime=record.setting.runtime)]
        steps.append(f"ak skills kit apply {' '.join(words)}")
    return Plan(
        action=action,
        status="preview" if not done else "applied" if action == "apply" else "rolled_back",
        candidate_id=record.candidate_id,
        personal_kit=package.kit.id if package else "",
        created=bool(action == "apply" and package and not package.kit.manifest.exists()),
        identity=package.identity if package else record.skill.identity,
        alias=package.alias if package else record.skill.alias,
        kind=record.apply.kind,
        overlay_dir=place.package.overlay_folder if isinstance(place, InKit) else place,
        changes=file_changes(writes),
        next=tuple(steps),
        side_effects=SideEffects(files_written=len(writes) if done else 0),
        **details,
    )


def refusal(candidate: Candidate, why: str) -> AkError:
    return AkError("evolve.apply_conflict", f"Candidate {candidate.short_id} {why}.", Exit.CONFLICT)
