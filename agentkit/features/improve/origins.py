"""Where a change belongs, and where copies of it are installed.

A change's origin is that of its Skill: a project's folder, or user-wide. `kit apply` installs it
only there, and leaves a receipt for each folder that it owns.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.catalog.walk import Walk, find_skills
from agentkit.core.config.projects import Project
from agentkit.core.files import project_folders, shorten, user_home
from agentkit.core.hosts import DEFAULT_HOST, find_host, find_places, list_hosts
from agentkit.core.records import JsonModel, digest
from agentkit.features.improve.kits import USER_WIDE, Package, PersonalKit
from agentkit.features.improve.store import load, state_path, unseal
from agentkit.features.improve.undo import Undo
from agentkit.features.improve.writes import resolved
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import is_within
from agentkit.sdk.skills import Skill
from agentkit.sdk.system import StrPath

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

    @property
    def file(self) -> Path:
        """Where it is stored."""
        return state_path("installed") / f"{digest(str(self.folder))[-32:]}.json"

    def source(self, folder: Path, packages: Iterable[Package]) -> Package | None:
        """The package that the copy, which is in `folder` now, is of: the nearest that fits."""
        named = {p.origin: p for p in packages if (p.kit.name, p.alias) == (self.kit, folder.name)}
        origins = (*map(str, folder.parents), self.origin, USER_WIDE)
        return next((named[origin] for origin in origins if origin in named), None)


def read_receipts() -> list[Receipt]:
    receipts = (load(path, Receipt) for path in state_path("installed").glob("*.json"))
    return sorted(receipts, key=lambda receipt: receipt.folder)


class Where:
    """What one command sees from one folder, for one host. Each thing is read once at most."""

    def __init__(
        self, cwd: StrPath | None, kits_dir: StrPath | None = None, runtime: str = DEFAULT_HOST
    ) -> None:
        self.cwd = resolved(cwd or ".")
        self.kits_dir = resolved(kits_dir) if kits_dir else None
        self.runtime = runtime

    @cached_property
    def skills(self) -> tuple[list[Skill], Walk]:
        """Every folder that may hold a Skill in the host's view, and the walk that found them."""
        return find_skills(find_places(self.cwd, self.runtime, self.kits_dir, as_host=True))

    @cached_property
    def shipped(self) -> tuple[list[Skill], Walk]:
        """The same without the roots, which may hold thousands: the kits' and the plugins'."""
        places = find_places(self.cwd, self.runtime, self.kits_dir, as_host=True)
        return find_skills(places, in_roots=False)

    @cached_property
    def origins(self) -> dict[str, str]:
        """The project's origins, nearest first, each with its folder here.

        The two differ in a git worktree, whose changes belong to the main checkout.
        """
        folders = project_folders(str(self.cwd))
        return {str(Project("", Path(up), registered=False).main): up for up in folders}

    @cached_property
    def copies(self) -> dict[Path, Receipt]:
        """Every receipt, by where its copy is now.

        One whose folder is gone, as when a project or the home was moved, follows the very files
        that it lists into a root of the same scope that is visible from here.
        """
        copies = {receipt.folder: receipt for receipt in read_receipts()}
        for old in [folder for folder in copies if has_moved(folder)]:
            roots = [Path(host.user_skills()).resolve() for host in list_hosts()]
            if copies[old].scope == "project":
                ups = self.origins.values()
                roots = [Path(up, host.project_skills) for up in ups for host in list_hosts()]
            for new in (root / old.name for root in roots):
                if new not in copies and copies[old].undo.is_intact(new):
                    copies[new] = copies.pop(old)
                    break
        return copies

    def copies_of(self, kit: PersonalKit) -> dict[Path, Receipt]:
        return {path: receipt for path, receipt in self.copies.items() if receipt.kit == kit.name}

    def packages_of(self, kit: PersonalKit) -> list[Package]:
        """A kit's packages, each with its origin as it is now, or none if nothing tells it."""
        return [_located(package, self.copies_of(kit)) for package in kit.packages.values()]

    def origin_of(self, path: str, kit: str) -> str:
        """Where the Skill at `path`, of that kit or plugin, belongs.

        It is user-wide if it lies outside the project and is also found from the home directory.
        """
        for origin, folder in self.origins.items():
            if is_within(path, folder):
                return origin
        kits_dir = self.kits_dir
        if kits_dir and any(os.path.lexists(f"{up}/.git") for up in project_folders(str(kits_dir))):
            kits_dir = None  # another repository's kits were brought here, and go no further
        skills, _ = Where(user_home(), kits_dir, self.runtime).skills
        updated = kit and not os.path.exists(path)  # each version of a plugin has its own folder
        everywhere = any(
            path in (s.location, s.link, s.path) or (updated and s.kit == kit) for s in skills
        )
        return USER_WIDE if everywhere or not self.origins else list(self.origins)[-1]

    def skill_root(self, scope: Scope, origin: str | None = None) -> Path:
        """Where the host's Skills are installed: in a project, at its top or at that origin."""
        host = find_host(self.runtime)
        if scope == "global":
            return Path(host.user_skills()).resolve()
        if not self.origins:
            message = "This folder is not in a project."
            raise AkError("validation_failed", message, Exit.USAGE, "Use --scope global.")
        *_, top = self.origins.values()
        root = Path(self.origins[origin] if origin else top, host.project_skills)
        if not root.resolve().is_relative_to(top):  # a clone must not steer a write out of itself
            message = f"{shorten(root)} is a link that leaves the project."
            raise AkError("kit.root_unsafe", message, Exit.REFUSED)
        return root.resolve()


def has_moved(folder: Path) -> bool:
    """Whether a folder that ak wrote to is gone, or lies behind a link by now."""
    return not folder.exists() or folder.resolve() != folder


def remotes_of(origin: str) -> list[str]:
    """The git remotes of an origin's project."""
    return [] if origin == USER_WIDE else Project("", Path(origin), registered=False).remotes


def _located(package: Package, copies: dict[Path, Receipt]) -> Package:
    """The package with its origin as it is now. `copies` are those of its kit."""
    own = {path: receipt for path, receipt in copies.items() if path.name == package.alias}
    origin = package.origin or _first_origin(package, own.values())
    remote = package.entry.remote
    lost = False  # whether the repository in its folder is another one by now
    if remote and origin and origin != USER_WIDE:
        lost = remote not in remotes_of(origin)
    if origin and (lost or not os.path.exists(origin)):
        # A project that was moved, or whose remote was renamed, is known by its copy.
        for path, receipt in own.items():
            if receipt.folder.is_relative_to(origin) and receipt.undo.is_intact(path):
                depth = len(receipt.folder.relative_to(origin).parts)
                origin = str(path.parents[depth - 1])
                remote = next(iter(remotes_of(origin)), None)
                lost = False
                break
    entry = package.entry.model_copy(update={"origin": origin, "remote": remote})
    return Package(package.kit, package.key, entry, displaced=lost)


def _first_origin(package: Package, receipts: Iterable[Receipt]) -> str | None:
    """The origin of a change in a kit of version 1: that of the candidate which brought it in."""
    if any(receipt.scope == "global" and not receipt.origin for receipt in receipts):
        return USER_WIDE  # the user put it there, or the Skill that it replaced was there
    original = package.entry.original
    for path in sorted(state_path("candidates").glob("*/candidate.json")):
        with suppress(AkError):
            match unseal(path):
                case {
                    "apply": {"state": "applied", "personalKit": package.kit.id},
                    "skill": {"alias": original.alias},
                    "base": base,
                    "setting": setting,
                } if "priorOverlayDigest" not in base and "origin" not in setting:
                    made = Where(setting["directory"], setting.get("kitsDir"))
                    return made.origin_of(setting["skillFolder"], original.kit)
    return None
