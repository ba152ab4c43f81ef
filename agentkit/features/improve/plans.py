"""What an apply or a rollback does, as it is reported and as it is stored for the undo."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.records import JsonModel, Notices
from agentkit.features.doctor import Finding, PermissionChange
from agentkit.features.improve.base import Landing
from agentkit.features.improve.diffs import FileDiff
from agentkit.features.improve.evaluation import Evaluation
from agentkit.features.improve.kits import (
    KitEntry,
    Package,
    PersonalKit,
)
from agentkit.features.improve.next_steps import kit_apply_command
from agentkit.features.improve.origins import read_receipts
from agentkit.features.improve.records import Candidate, CandidateRecord
from agentkit.features.improve.undo import Undo
from agentkit.features.improve.writes import (
    Write,
    WrittenFile,
    file_changes,
)
from agentkit.sdk.errors import AkError, Exit

INCONCLUSIVE = "the verdict is inconclusive"
THIN_EVIDENCE = "the evidence is thin"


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

    @property
    def cautions(self) -> list[str]:
        """The reasons, less the two that hold for most changes and call for no warning."""
        return [reason for reason in self.reasons if reason not in (INCONCLUSIVE, THIN_EVIDENCE)]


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

    def done(self, backup: Path | None = None) -> Plan:
        """The same plan, as carried out."""
        outcome = {
            "status": "applied" if self.action == "apply" else "rolled_back",
            "side_effects": SideEffects(files_written=len(self.changes)),
            "backup": backup,
            "approval": None,
        }
        return self.model_copy(update=outcome)


def preview_of(
    action: Literal["apply", "rollback"],
    record: CandidateRecord,
    place: InKit | Path,
    writes: Sequence[Write],
) -> Plan:
    """The plan to make these writes, in a Skill's own folder or in a kit."""
    plan = Plan(
        action=action,
        status="preview",
        candidate_id=record.candidate_id,
        personal_kit="",
        identity=record.skill.identity,
        alias=record.skill.alias,
        kind=record.apply.kind,
        overlay_dir=place if isinstance(place, Path) else place.package.overlay_folder,
        changes=file_changes(writes),
        next=(),
        side_effects=SideEffects(files_written=0),
    )
    if isinstance(place, Path):
        return plan
    package = place.package
    kit = package.kit
    # After a rollback there is only something to install if the kit had been installed.
    to_install = action == "apply" or any(receipt.kit == kit.name for receipt in read_receipts())
    in_kit = {
        "personal_kit": kit.id,
        "created": action == "apply" and not kit.manifest.exists(),
        "identity": package.identity,
        "alias": package.alias,
        "next": (kit_apply_command(kit.name, record.setting.runtime),) if to_install else (),
    }
    return plan.model_copy(update=in_kit)


def refusal(candidate: Candidate, why: str) -> AkError:
    return AkError("evolve.apply_conflict", f"Candidate {candidate.short_id} {why}.", Exit.CONFLICT)
