"""The base: the files that a change to a Skill starts from, and where that change will land."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agentkit.core.catalog.catalog import read_catalog, read_content
from agentkit.core.catalog.identity import parse_reference
from agentkit.core.catalog.tree import Tree, TreeError, read_tree
from agentkit.core.catalog.walk import find_skills
from agentkit.core.hosts import DEFAULT_HOST, find_places
from agentkit.core.locations import StrPath, shorten
from agentkit.core.records import JsonModel
from agentkit.features.doctor import document_of
from agentkit.features.improve.forks import fork_alias, forked
from agentkit.features.improve.kits import (
    Original,
    Package,
    Receipt,
    installed_copies,
    personal_kits,
)
from agentkit.features.improve.transaction import settle
from agentkit.features.improve.writes import resolved
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.skills import Skill

if TYPE_CHECKING:
    from agentkit.core.routing.router import Router

Landing = Literal["overlay", "fork", "in_place"]

_PLUGIN_ROOT = b"CLAUDE_PLUGIN_ROOT"


class SkillInfo(Original):
    ref: str
    fork: str | None = None
    """The alias of its fork, if a change lands in one."""


class BaseDigests(JsonModel):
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
    warnings: tuple[Notice, ...]

    @cached_property
    def router(self) -> Router:
        """The evaluation's router. The evidence shares it, so the index is built once at most."""
        from agentkit.features.improve.evaluation import frozen_router  # a draft needs none

        model_only = document_of(self.tree).model_only
        return frozen_router(self.cwd, self.kits_dir, write_cache=False, model_only=model_only)

    @property
    def digests(self) -> BaseDigests:
        prior = self.prior
        return BaseDigests(
            foundation_tree_digest=(prior.foundation if prior else self.tree).digest,
            tree_digest=self.tree.digest,
            prior_overlay_digest=prior.overlay.digest if prior else None,
            prior_personal_kit=prior.kit.id if prior else None,
        )


def resolve_base(ref: str, *, kits_dir: StrPath | None = None, cwd: StrPath | None = None) -> Base:
    """The personal kit's version of a Skill, else a kit's, else the installed copy."""
    settle()
    try:
        return _resolve(ref, resolved(cwd or "."), resolved(kits_dir) if kits_dir else None)
    except AkError as error:
        if error.code != "kit.invalid" and not isinstance(error, TreeError):
            raise
        raise _unresolved(f"{ref} cannot be changed ({error.code}). {error.message}") from error


def _resolve(ref: str, cwd: Path, kits_dir: Path | None) -> Base:
    found, copies = look_up(ref, cwd, kits_dir), installed_copies(cwd)
    skill = found.skill
    packages, warnings = _packages()
    if prior := _prior(ref, skill, packages, copies):
        fork = prior.alias if prior.entry.kind == "fork" else None
        info = SkillInfo(ref=ref, fork=fork, **dict(prior.entry.original))
        warnings += outdated(prior, skill)
        tree, folder = prior.composition, prior.overlay_folder
        return Base(info, tree, prior.entry.kind, folder, prior, cwd, kits_dir, warnings)
    if skill is None:
        raise _unresolved(found.problem, found.remedy)
    tree, landing = read_tree(skill.location), _landing(skill, found.shared)
    fork = fork_alias(skill.alias, _taken(found, packages, copies)) if landing == "fork" else None
    info = SkillInfo(
        ref=ref,
        identity=skill.identity,
        alias=skill.alias,
        kit=skill.kit,
        version=skill.version,
        shared=found.shared,
        fork=fork,
    )
    warnings += tuple(_fork_warnings(skill, tree, fork)) if fork else ()
    return Base(info, tree, landing, Path(skill.location), None, cwd, kits_dir, warnings)


def _landing(skill: Skill, shared: bool) -> Landing:
    """In place only where no update will overwrite the change."""
    if skill.scope == "kit" and not shared:
        return "overlay"
    return "in_place" if users_own(skill) else "fork"


def _fork_warnings(skill: Skill, tree: Tree, fork: str) -> Iterator[Notice]:
    if skill.scope == "plugin" and any(_PLUGIN_ROOT in file.content for file in tree.values()):
        yield Notice(
            "evolve.plugin_bound",
            f"{skill.alias} uses {_PLUGIN_ROOT.decode()}, which the host sets only inside a "
            "plugin. Add what its fork needs from there to the draft.",
        )
    if document_of(forked(tree, fork, skill.alias)).fork_of != skill.alias.lower():
        yield Notice(
            "evolve.fork_unmarked",
            f"A fork of {skill.alias} cannot be marked as one, so requests would fit both. "
            "In the draft, make its frontmatter's `metadata` a valid YAML mapping.",
        )


def _taken(found: Lookup, packages: list[Package], copies: Mapping[Path, Receipt]) -> Iterator[str]:
    """A fork that was rolled back keeps no claim on its alias, even while still installed."""
    ours = set(map(str, copies))
    for skill in found.folders:
        if skill.location not in ours and os.path.lexists(skill.path):
            yield from (skill.alias, skill.command)
    yield from (package.alias for package in packages)


def _packages() -> tuple[list[Package], tuple[Notice, ...]]:
    packages: list[Package] = []
    warnings = []
    for kit in personal_kits():
        try:
            packages += kit.packages.values()
        except AkError as error:
            warnings.append(Notice(error.code, error.message))
    return packages, tuple(warnings)


def _prior(
    ref: str, skill: Skill | None, packages: list[Package], copies: Mapping[Path, Receipt]
) -> Package | None:
    """The package that was made from this Skill, or that this Skill is an installed copy of."""
    reference = parse_reference(ref)
    receipt = copies.get(Path(skill.location)) if skill else None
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


@dataclass(frozen=True)
class Lookup:
    """A Skill, or why there is none."""

    skill: Skill | None
    shared: bool = False
    folders: tuple[Skill, ...] = ()
    """Every folder that may hold a Skill."""
    problem: str = ""
    remedy: str = ""


def look_up(ref: str, cwd: Path | None, kits_dir: StrPath | None) -> Lookup:
    """A kit's copy is preferred to an installed one, which was made from it."""
    folders, walk = find_skills(find_places(cwd, DEFAULT_HOST, kits_dir))
    word = re.split("[/:$]", ref.lower())[-1]
    # A plugin's Skill is named by its frontmatter. For others that name is only a last resort.
    likely = [skill for skill in folders if skill.scope == "plugin" or word in skill.alias.lower()]
    try:
        try:
            skill = (catalog := read_catalog(likely, walk)).find(ref)
        except AkError:
            if ref.startswith("@"):
                raise
            skill = (catalog := read_catalog(folders, walk)).find(ref)
    except AkError as error:
        if error.exit_code == Exit.USAGE:
            raise
        return Lookup(None, problem=error.message, remedy=error.remedy)
    copies = [each for each in (skill, *catalog.skills, *catalog.hidden) if _same(skill, each)]
    skill = next((copy for copy in copies if copy.scope == "kit"), skill)
    kits = skill.kits or {copy.kit for copy in copies if copy.kit}
    return Lookup(skill, len(kits) > 1, tuple(folders))


def users_own(skill: Skill) -> bool:
    """Installers keep their Skills in `.agents/skills`; other shared roots are the user's."""
    if skill.scope == "shared":
        return Path(skill.root).parent.name != ".agents"
    return skill.scope in ("user", "project")


def outdated(package: Package, original: Skill | None) -> tuple[Notice, ...]:
    """A warning, if the Skill that a package was made from has been updated since."""
    if original is None or users_own(original):
        return ()
    with suppress(TreeError):
        if read_tree(original.location).digest == package.entry.foundation_tree_digest:
            return ()
    message = (
        f"{original.alias} was updated after {package.kit.id} changed it, and the kit keeps the "
        "older version. To build on the new one, roll back its candidates and draft again."
    )
    return (Notice("kit.foundation_moved", message),)


def _same(skill: Skill, other: Skill) -> bool:
    """Once installed, a kit's Skill without the `ak-` prefix is known only by its content."""
    if other.scope == "kit" and not skill.kit and other.alias == skill.alias:
        return skill.provider == "kit" or read_content(other) == read_content(skill)
    return other.identity == skill.identity
