"""`kit status`: what the personal kits hold, and where they are installed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from agentkit.core.config.switches import switch
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, Notices
from agentkit.features.improve.kits import USER_WIDE, Original, Package, PersonalKit, personal_kits
from agentkit.features.improve.lookup import Lookup, NoSkillError, look_up, outdated
from agentkit.features.improve.origins import Receipt, Scope, Where
from agentkit.features.improve.store import kits_folder
from agentkit.features.improve.transaction import settle
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.system import StrPath


class PackageInfo(JsonModel):
    identity: str
    alias: str
    kind: Literal["overlay", "fork"]
    original: str
    base_tree_digest: str
    overlay_digest: str
    composition_digest: str
    overlay_dir: Path
    origin: str | None
    """`user`, or the project's folder. None if it is not known."""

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
            origin=package.origin,
        )


class Foundation(JsonModel):
    kit: str
    version: str


class Installed(JsonModel):
    scope: Scope
    alias: str
    folder: Path
    current: bool
    """Whether ak last wrote there what the kit holds now, and its scripts can be run."""
    overlay_dir: Path | None = None
    """That of the change which it is a copy of. None if the copy does not belong there."""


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


def kit_status(*, kits_dir: StrPath | None = None, runtime: str = DEFAULT_HOST) -> Kits:
    """Every personal kit. One that does not compose is listed as invalid."""
    require_personal_kits()
    settle()
    where = Where(None, kits_dir, runtime)
    names = {kit.name for kit in personal_kits()}
    # A kit that a rollback emptied is gone, yet listed for as long as a copy is installed.
    names |= {receipt.kit for path, receipt in where.copies.items() if path.exists()}
    kits = tuple(_status(PersonalKit(name), where) for name in sorted(names))
    return Kits(root=kits_folder(), kits=kits)


def require_personal_kits() -> None:
    if not switch("skill_overlays").enabled:
        raise AkError(
            "feature.disabled",
            "Personal kits are switched off.",
            Exit.USAGE,
            "Unset AGENTKIT_SKILL_OVERLAYS and the preference features.skill_overlays.",
        )


def kit_warnings(packages: Iterable[Package], where: Where) -> Iterator[Notice]:
    """What the user should know of the changes that belong here, and of those that are lost."""
    for package in packages:
        origin = package.origin
        if origin in (USER_WIDE, *where.origins):
            if package.hand_edited:
                yield Notice("kit.hand_edited", f"{package.alias} was edited by hand.")
            with suppress(NoSkillError):
                yield from outdated(package, _find(package.entry.original, where))
        elif not (origin and os.path.exists(origin)):
            yield Notice(
                "kit.origin_lost",
                f"The project of {package.alias} is not found. Set its `origin` in "
                f"{shorten(package.kit.manifest)} to that folder or to `{USER_WIDE}`, "
                "and remove its `remote`.",
            )


def _find(original: Original, where: Where) -> Lookup:
    if original.kit:
        with suppress(NoSkillError):  # a plugin may also lie in a root
            return look_up(original.identity, where, shipped=True)
    return look_up(original.identity, where)


def _installed(folder: Path, receipt: Receipt, packages: Iterable[Package]) -> Installed:
    package = receipt.source(folder, packages)
    current = False
    if package and package.composition.digest == receipt.composition_digest:
        scripts = (path for path, file in package.composition.shareable.items() if file.executable)
        # Version 1 put a user-wide change into the project unasked.
        unasked = not receipt.origin and receipt.scope == "project" and package.origin == USER_WIDE
        current = not unasked and all(os.access(folder / path, os.X_OK) for path in scripts)
    return Installed(
        scope=receipt.scope,
        alias=folder.name,
        folder=folder,
        current=current,
        overlay_dir=package.overlay_folder if package else None,
    )


def _status(kit: PersonalKit, where: Where) -> KitStatus:
    try:
        packages = where.packages_of(kit)
        skills = tuple(map(PackageInfo.of, packages))
    except AkError as error:
        return KitStatus(
            name=kit.name,
            personal_kit=kit.id,
            status="invalid",
            error_code=error.code,
            error=error.message,
        )
    originals = (package.entry.original for package in packages)
    foundations = (Foundation(kit=each.kit, version=each.version) for each in originals if each.kit)
    copies = where.copies_of(kit)
    return KitStatus(
        name=kit.name,
        personal_kit=kit.id,
        status="resolved",
        foundations=tuple(dict.fromkeys(foundations)),
        packages=len(skills),
        overlays=sum(skill.kind == "overlay" for skill in skills),
        forks=sum(skill.kind == "fork" for skill in skills),
        skills=skills,
        warnings=tuple(kit_warnings(packages, where)),
        scopes=tuple(_installed(path, copies[path], packages) for path in copies if path.exists()),
    )
