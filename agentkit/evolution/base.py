"""The base: the files that a change to a Skill starts from, and where that change will land."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agentkit.errors import AkError, Exit
from agentkit.evolution.kit.fork import fork_alias
from agentkit.evolution.kit.personal import Package, personal_kits
from agentkit.evolution.kit.receipts import all_receipts, receipt_for
from agentkit.evolution.lookup import Lookup, look_up, outdated, users_own
from agentkit.evolution.storage.documents import Caution, Document
from agentkit.evolution.storage.transaction import settle
from agentkit.locations import shorten
from agentkit.skills.identity import parse_reference
from agentkit.skills.skill import Skill
from agentkit.skills.tree import Tree, TreeError, read_tree

if TYPE_CHECKING:
    from agentkit.routing.router import Router

Landing = Literal["overlay", "fork", "in_place"]

_PLUGIN_ROOT = b"CLAUDE_PLUGIN_ROOT"


class SkillInfo(Document):
    ref: str
    identity: str
    alias: str
    kit: str | None = None
    version: str | None = None
    shared: bool
    fork: str | None = None
    """The alias of its fork, if a change lands in one."""


class BaseDigests(Document):
    foundation_tree_digest: str
    tree_digest: str
    prior_overlay_digest: str | None = None
    prior_personal_kit: str | None = None


@dataclass(frozen=True)
class Base:
    skill: SkillInfo
    tree: Tree
    landing: Landing
    folder: Path
    prior: Package | None
    """The overlay or fork that a personal kit already has; `tree` is then its composition."""
    cwd: Path
    kits_dir: Path | None
    warnings: tuple[Caution, ...]

    @cached_property
    def router(self) -> Router:
        """The evaluation's router. The evidence shares it, so the index is built once at most."""
        from agentkit.evolution.evaluation.variants import frozen_router  # a draft needs none

        return frozen_router(self.cwd, self.kits_dir, write_cache=False)

    @property
    def digests(self) -> BaseDigests:
        prior = self.prior
        return BaseDigests(
            foundation_tree_digest=(prior.foundation if prior else self.tree).digest,
            tree_digest=self.tree.digest,
            prior_overlay_digest=prior.overlay.digest if prior else None,
            prior_personal_kit=prior.kit.id if prior else None,
        )


def resolve_base(ref: str, *, kits_dir: Path | None = None, cwd: Path | None = None) -> Base:
    """The personal kit's version of a Skill, else a kit's, else the installed copy."""
    settle()
    cwd, kits_dir = (cwd or Path()).resolve(), kits_dir.resolve() if kits_dir else None
    found = look_up(ref, cwd, kits_dir)
    packages, warnings = _packages()
    try:
        if prior := _prior(ref, found.skill, packages):
            original = prior.entry.original.model_dump(by_alias=False)
            fork = prior.alias if prior.entry.kind == "fork" else None
            info = SkillInfo(ref=ref, fork=fork, **original)
            warnings += outdated(prior, found.skill)
            tree, folder = prior.composition, prior.overlay_folder
            return Base(info, tree, prior.entry.kind, folder, prior, cwd, kits_dir, warnings)
        if found.skill is None:
            raise _unresolved(found.problem, found.remedy)
        folder = Path(found.skill.location)
        tree = read_tree(folder)
    except AkError as error:
        if error.code != "kit.invalid" and not isinstance(error, TreeError):
            raise
        raise _unresolved(f"{ref} cannot be changed ({error.code}). {error.message}") from error
    landing = _landing(found.skill, found.shared)
    skill = found.skill
    info = SkillInfo(
        ref=ref,
        identity=skill.identity,
        alias=skill.alias,
        kit=skill.kit or None,
        version=skill.version or None,
        shared=found.shared,
        fork=fork_alias(skill.alias, _taken(found, packages)) if landing == "fork" else None,
    )
    if skill.scope == "plugin" and any(_PLUGIN_ROOT in file.content for file in tree.values()):
        message = (
            f"{skill.alias} uses {_PLUGIN_ROOT.decode()}, which the host sets only inside a "
            "plugin. Add what its fork needs from there to the draft."
        )
        warnings += (Caution(code="evolve.plugin_bound", message=message),)
    return Base(info, tree, landing, folder, None, cwd, kits_dir, warnings)


def _landing(skill: Skill, shared: bool) -> Landing:
    """In place only where no update will overwrite the change."""
    if skill.scope == "kit" and not shared:
        return "overlay"
    return "in_place" if users_own(skill) else "fork"


def _taken(found: Lookup, packages: list[Package]) -> set[str]:
    """A fork that was rolled back keeps no claim on its alias, even while still installed."""
    ours = {receipt.folder.name for receipt in all_receipts()}
    return {*found.names} - ours | {package.alias for package in packages}


def _packages() -> tuple[list[Package], tuple[Caution, ...]]:
    packages: list[Package] = []
    warnings = []
    for kit in personal_kits():
        try:
            packages += kit.packages.values()
        except AkError as error:
            warnings.append(Caution(code=error.code, message=error.message))
    return packages, tuple(warnings)


def _prior(ref: str, skill: Skill | None, packages: list[Package]) -> Package | None:
    """The package that was made from this Skill, or that this Skill is an installed copy of."""
    reference = parse_reference(ref)
    receipt = receipt_for(Path(skill.location)) if skill else None
    for package in packages:
        original = package.entry.original
        if skill is None:
            names = (package.alias, package.identity, original.alias, original.identity)
            same = (reference.identity or reference.alias) in map(str.lower, names)
        elif receipt and (receipt.kit, skill.alias) == (package.kit.name, package.alias):
            same = True
        else:  # the user's own Skills share `@local` with an installer's
            namesake = users_own(skill) and skill.provider == "local"
            same = skill.identity == original.identity and not namesake
        if same:
            return package
    if skill and receipt:
        raise _unresolved(
            f"{shorten(skill.location)} is a copy that the kit {receipt.kit} no longer holds.",
            f"Run `ak skills kit apply {receipt.kit}` first.",
        )
    return None


def _unresolved(message: str, remedy: str = "") -> AkError:
    return AkError("evolve.base_unresolved", message, Exit.NOT_FOUND, remedy)
