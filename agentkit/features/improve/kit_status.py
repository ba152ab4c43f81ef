"""What the personal kits hold, and where they are installed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from agentkit.core.config.switches import switch
from agentkit.core.locations import StrPath
from agentkit.core.records import JsonModel, Notices
from agentkit.features.improve.base import look_up, outdated
from agentkit.features.improve.kits import (
    Package,
    PersonalKit,
    Receipt,
    Scope,
    installed_copies,
    personal_kits,
)
from agentkit.features.improve.transaction import settle
from agentkit.features.improve.writes import kits_folder
from agentkit.sdk.errors import AkError, Exit, Notice


class PackageInfo(JsonModel):
    identity: str
    alias: str
    kind: Literal["overlay", "fork"]
    original: str
    base_tree_digest: str
    overlay_digest: str
    composition_digest: str
    overlay_dir: Path

    @classmethod
    def of(cls, package: Package) -> PackageInfo:
        return cls(
            identity=package.identity,
            alias=package.alias,
            kind=package.entry.kind,
            original=package.entry.original.alias,
            base_tree_digest=package.foundation.digest,
            overlay_digest=package.overlay.digest,
            composition_digest=package.composition.digest,
            overlay_dir=package.overlay_folder,
        )


class Foundation(JsonModel):
    kit: str
    version: str


class Installed(JsonModel):
    scope: Scope
    alias: str
    folder: Path
    current: bool
    """Whether ak last wrote there what the kit holds now."""


class KitStatus(JsonModel):
    name: str
    personal_kit: str
    status: Literal["resolved", "invalid"]
    error_code: str = ""
    error: str = ""
    foundations: tuple[Foundation, ...] = ()
    packages: int = 0
    overlays: int = 0
    forks: int = 0
    skills: tuple[PackageInfo, ...] = ()
    warnings: Notices = ()
    scopes: tuple[Installed, ...] = ()


class Kits(JsonModel):
    root: Path
    kits: tuple[KitStatus, ...]


def kit_status(*, kits_dir: StrPath | None = None) -> Kits:
    """Every personal kit. One that does not compose is listed as invalid."""
    require_personal_kits()
    settle()
    copies = {path: receipt for path, receipt in installed_copies().items() if path.exists()}
    # A kit that a rollback emptied is gone, yet listed for as long as a copy is installed.
    names = {kit.name for kit in personal_kits()} | {r.kit for r in copies.values()}
    kits = tuple(_status(PersonalKit(name), copies, kits_dir) for name in sorted(names))
    return Kits(root=kits_folder(), kits=kits)


def require_personal_kits() -> None:
    if not switch("skill_overlays").enabled:
        raise AkError(
            "feature.disabled",
            "Personal kits are switched off.",
            Exit.USAGE,
            "Unset AGENTKIT_SKILL_OVERLAYS and the preference features.skill_overlays.",
        )


def kit_warnings(kit: PersonalKit, kits_dir: StrPath | None) -> Iterator[Notice]:
    for package in kit.packages.values():
        if package.hand_edited:
            yield Notice("kit.hand_edited", f"{package.alias} was edited by hand.")
        yield from outdated(package, look_up(package.entry.original.identity, None, kits_dir).skill)


def _status(
    kit: PersonalKit, copies: Mapping[Path, Receipt], kits_dir: StrPath | None
) -> KitStatus:
    try:
        packages = list(kit.packages.values())
        skills = tuple(map(PackageInfo.of, packages))
    except AkError as error:
        return KitStatus(
            name=kit.name,
            personal_kit=kit.id,
            status="invalid",
            error_code=error.code,
            error=error.message,
        )
    digests = {skill.alias: skill.composition_digest for skill in skills}
    originals = (package.entry.original for package in packages)
    foundations = {(o.kit, o.version): None for o in originals}
    return KitStatus(
        name=kit.name,
        personal_kit=kit.id,
        status="resolved",
        foundations=tuple(Foundation(kit=k, version=v) for k, v in foundations if k),
        packages=len(skills),
        overlays=sum(skill.kind == "overlay" for skill in skills),
        forks=sum(skill.kind == "fork" for skill in skills),
        skills=skills,
        warnings=tuple(kit_warnings(kit, kits_dir)),
        scopes=tuple(
            Installed(
                scope=receipt.scope,
                alias=folder.name,
                folder=folder,
                current=receipt.composition_digest == digests.get(folder.name),
            )
            for folder, receipt in copies.items()
            if receipt.kit == kit.name
        ),
    )
