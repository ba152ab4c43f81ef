"""Where a change belongs, and where copies of it are installed.

A change's origin is that of its Skill: a project's folder, or user-wide. `kit apply` installs it
only there, and leaves a receipt for each folder that it owns.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import AliasPath, BaseModel, Field

from agentkit.core.catalog.walk import find_skills
from agentkit.core.config.projects import Project
from agentkit.core.files import StrPath, is_within, project_folders, shorten, user_home
from agentkit.core.hosts import DEFAULT_HOST, find_host, find_places, list_hosts
from agentkit.core.records import JsonModel, digest
from agentkit.features.improve.kits import USER_WIDE, Package, PersonalKit
from agentkit.features.improve.writes import (
    Undo,
    Write,
    candidates_folder,
    load,
    look,
    private,
    receipts_folder,
    seal,
)
from agentkit.sdk.errors import AkError, Exit

Scope = Literal["project", "global"]


class Receipt(JsonModel):
    """A folder that a personal kit owns, and what was there before."""

    format: Literal["agentkit.kit-receipt/v1", "agentkit.kit-receipt/v2"] = Field(
        "agentkit.kit-receipt/v2", alias="schema"
    )
    owner: str
    scope: Scope
    folder: Path
    composition_digest: str
    generation: int = 0
    """Numbers the run of `kit apply` that wrote it."""
    undo: Undo
    origin: str | None = None
    """That of the change. Version 1 has none."""

    @property
    def kit(self) -> str:
        return self.owner.removeprefix("personal:")

    def source(self, folder: Path, packages: Iterable[Package]) -> Package | None:
        """The package that the copy, which is in `folder` now, is of: the nearest that fits."""
        origins = (USER_WIDE, self.origin, *map(str, reversed(folder.parents)))
        named = (p for p in packages if (p.kit.name, p.alias) == (self.kit, folder.name))
        found = {package.origin: package for package in named}
        return next((found[origin] for origin in reversed(origins) if origin in found), None)


def origins_here(cwd: StrPath) -> dict[str, str]:
    """The origins that a working directory sees, nearest first, each with its folder.

    The two differ in a git worktree, whose changes belong to the main checkout.
    """
    folders = project_folders(os.fspath(cwd))
    return {str(Project("", Path(up), registered=False).main): up for up in folders}


def origin_of(path: str, kit: str, cwd: Path, kits_dir: Path | None, runtime: str) -> str:
    """Where the Skill at `path`, of that kit or plugin, belongs when found from `cwd`.

    It is user-wide if it lies outside the project and is also found from the home directory.
    """
    here = origins_here(cwd)
    if holder := next((origin for origin, up in here.items() if is_within(path, up)), None):
        return holder
    if kits_dir and any(os.path.lexists(f"{up}/.git") for up in project_folders(str(kits_dir))):
        kits_dir = None  # another repository's kits were brought here, and go no further
    skills, _ = find_skills(find_places(user_home(), runtime, kits_dir, as_host=True))
    updated = kit and not os.path.exists(path)  # each version of a plugin has its own folder
    everywhere = any(
        path in (s.location, s.link, s.path) or (updated and s.kit == kit) for s in skills
    )
    return USER_WIDE if everywhere or not here else list(here)[-1]


def skill_root(origin: str | None, runtime: str = DEFAULT_HOST) -> Path:
    """Where a host's Skills of that origin are installed. None is the project around here."""
    host, here = find_host(runtime), origins_here(os.getcwd())
    if origin == USER_WIDE:
        return Path(host.user_skills()).resolve()
    if not here:
        message = "This folder is not in a project."
        raise AkError("validation_failed", message, Exit.USAGE, "Use --scope global.")
    *_, top = here.values()
    root = Path(here[origin] if origin else top, host.project_skills)
    if not root.resolve().is_relative_to(top):  # a clone must not steer a write out of itself
        message = f"{shorten(root)} is a link that leaves the project."
        raise AkError("kit.root_unsafe", message, Exit.REFUSED)
    return root.resolve()


def installed_copies(cwd: StrPath | None = None) -> dict[Path, Receipt]:
    """Every receipt, by where its copy is now.

    One whose folder is gone, as when a project or the home was moved, follows the very files
    that it lists into a root of the same scope that is visible from here.
    """
    stored = (load(path, Receipt) for path in receipts_folder().glob("*.json"))
    copies = {receipt.folder: receipt for receipt in sorted(stored, key=lambda r: r.folder)}
    for old in [folder for folder in copies if not folder.exists() or folder.resolve() != folder]:
        roots = [Path(host.user_skills()).resolve() for host in list_hosts()]
        if copies[old].scope == "project":
            ups = project_folders(os.fspath(cwd or os.getcwd()))
            roots = [Path(up, host.project_skills) for up in ups for host in list_hosts()]
        for new in (root / old.name for root in roots):
            if new not in copies and copies[old].undo.is_intact(new):
                copies[new] = copies.pop(old)
                break
    return copies


def receipt_writes(dropped: Iterable[Receipt], kept: Iterable[Receipt]) -> list[Write]:
    writes = {r.folder: Write(_receipt_file(r), look(_receipt_file(r)), None) for r in dropped}
    return list((writes | {r.folder: private(_receipt_file(r), seal(r)) for r in kept}).values())


def _receipt_file(receipt: Receipt) -> Path:
    return receipts_folder() / f"{digest(str(receipt.folder))[-32:]}.json"


def packages_of(kit: PersonalKit, copies: Mapping[Path, Receipt]) -> list[Package]:
    """A kit's packages, each with its origin as it is now. It stays None if nothing tells it."""
    packages = []
    for package in kit.packages.values():
        own = {p: r for p, r in copies.items() if (r.kit, p.name) == (kit.name, package.alias)}
        origin = package.entry.origin or _first_origin(package, own.values())
        remote = package.entry.remote
        lost = bool(remote and origin and origin != USER_WIDE and remote not in remotes_of(origin))
        if origin and (lost or not os.path.exists(origin)):
            # A project that was moved, or whose remote was renamed, is known by its copy.
            for path, receipt in own.items():
                if receipt.folder.is_relative_to(origin) and receipt.undo.is_intact(path):
                    origin = str(path.parents[len(receipt.folder.relative_to(origin).parts) - 1])
                    remote, lost = next(iter(remotes_of(origin)), None), False
                    break
        entry = package.entry.model_copy(update={"origin": origin, "remote": remote})
        packages.append(Package(kit, package.key, entry, lost))
    return packages


def remotes_of(origin: str) -> list[str]:
    """The git remotes of an origin's project."""
    return [] if origin == USER_WIDE else Project("", Path(origin), registered=False).remotes


class _Made(BaseModel, defer_build=True):
    """What a stored candidate says of where it was made, and of where it went."""

    state: str = Field(validation_alias=AliasPath("apply", "state"))
    kit: str = Field(validation_alias=AliasPath("apply", "personalKit"))
    alias: str = Field(validation_alias=AliasPath("skill", "alias"))
    prior: str = Field("", validation_alias=AliasPath("base", "priorOverlayDigest"))
    directory: Path = Field(validation_alias=AliasPath("setting", "directory"))
    kits_dir: Path | None = Field(None, validation_alias=AliasPath("setting", "kitsDir"))
    folder: str = Field(validation_alias=AliasPath("setting", "skillFolder"))
    origin: str = Field("", validation_alias=AliasPath("setting", "origin"))


def _first_origin(package: Package, receipts: Iterable[Receipt]) -> str | None:
    """The origin of a change in a kit of version 1: that of the candidate which brought it in."""
    if any(receipt.scope == "global" and not receipt.origin for receipt in receipts):
        return USER_WIDE  # the user put it there, or the Skill that it replaced was there
    original = package.entry.original
    wanted = ("applied", package.kit.id, original.alias, "", "")
    for path in sorted(candidates_folder().glob("*/candidate.json")):
        with suppress(AkError):
            made = load(path, _Made)
            if (made.state, made.kit, made.alias, made.prior, made.origin) == wanted:
                return origin_of(
                    made.folder, original.kit, made.directory, made.kits_dir, DEFAULT_HOST
                )
    return None
