"""The base: the files that a change to a Skill starts from, and where that change will land."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.catalog.tree import File, Tree, TreeError, read_skill
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.records import JsonModel
from agentkit.features.improve.forks import fork_alias, forked
from agentkit.features.improve.kits import USER_WIDE, Original, Package, personal_kits
from agentkit.features.improve.lookup import Lookup, NoSkillError, look_up, outdated, same_text
from agentkit.features.improve.origins import Where
from agentkit.features.improve.transaction import settle
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.skills import Skill
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import one_line

if TYPE_CHECKING:
    from agentkit.core.routing.router import Router

Landing = Literal["overlay", "fork", "in_place", "new"]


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
    """The files that a change starts from, and how and where it will land."""

    skill: SkillInfo
    tree: Tree
    landing: Landing
    folder: Path
    """The Skill's folder or command file; with a `prior`, that one's overlay."""
    origin: str
    """Where the Skill belongs: a project's folder, or `USER_WIDE`."""
    where: Where
    text: str = ""
    """The real path of its SKILL.md, where that is not in `folder`."""
    prior: Package | None = None
    """The overlay or fork that a personal kit already has; `tree` is then its composition."""
    warnings: tuple[Notice, ...] = ()
    write_cache: bool = False
    """Whether the router's index is kept, as it may be by a command that stores its result."""

    @cached_property
    def router(self) -> Router:
        """The lexical scorer and the expanders, since no other scorer may change a verdict.

        It routes over the host's view, and over the kits' Skills that may yet be installed.
        The evidence and the evaluation share it, so the index is built once at most.
        """
        from agentkit.core.routing.router import Router  # a draft needs none
        from agentkit.core.routing.scoring import installed_routers

        installed = installed_routers(remember=False)
        scorers = tuple(scorer for scorer in installed.scorers if scorer.name == "lexical")
        if not scorers:
            raise AkError(
                "route.no_scorer",
                "A candidate is evaluated with the lexical router, which is missing or broken.",
                remedy="Add the agentkit-router-lexical plugin; `ak plugins list` shows its state.",
            )
        return Router.load(
            self.where.cwd,
            runtime=self.where.runtime,
            kits_dir=self.where.kits_dir,
            as_host=True,
            include_internal=True,
            examples=False,
            routers=installed._replace(scorers=scorers),
            write_cache=self.write_cache,
        )

    @property
    def files(self) -> Mapping[str, File]:
        """The files that a change may touch, by path: all but the private ones."""
        return self.tree.shareable

    @property
    def project(self) -> Path | None:
        """The project that the Skill belongs to. None for one that every project sees."""
        return None if self.origin == USER_WIDE else Path(self.origin)

    @property
    def lands_in_kit(self) -> bool:
        """Whether a change goes into a personal kit, and not straight into `folder`."""
        return self.landing in ("overlay", "fork")

    def reread(self) -> Base:
        """The same Skill's base, as it is now."""
        where = self.where
        return resolve_base(
            self.skill.ref, kits_dir=where.kits_dir, cwd=where.cwd, runtime=where.runtime
        )

    @property
    def digests(self) -> BaseDigests:
        prior = self.prior
        return BaseDigests(
            foundation_tree_digest=(prior.foundation if prior else self.tree).digest,
            tree_digest=self.tree.digest,
            prior_overlay_digest=prior.overlay.digest if prior else None,
            prior_personal_kit=prior.kit.id if prior else None,
        )


def resolve_base(
    ref: str,
    *,
    kits_dir: StrPath | None = None,
    cwd: StrPath | None = None,
    runtime: str = DEFAULT_HOST,
) -> Base:
    """The personal kit's version of a Skill, else a kit's, else the installed copy."""
    settle()
    try:
        return _resolve(ref, Where(cwd, kits_dir, runtime))
    except AkError as error:
        if error.code != "kit.invalid" and not isinstance(error, TreeError):
            raise
        raise _unresolved(f"{ref} cannot be changed ({error.code}). {error.message}") from error


def _resolve(ref: str, where: Where) -> Base:
    packages, warnings = _all_packages(where)
    nearest_first = (*where.origins, USER_WIDE)
    visible = [each for origin in nearest_first for each in packages if each.origin == origin]
    try:
        found = look_up(ref, where)
    except NoSkillError as error:
        if prior := _named(ref, visible):
            return _on_top_of(prior, ref, where, warnings)
        if error.exit_code == Exit.USAGE:
            raise
        why = "A Skill without files here, such as one built into the host, has no base to change."
        raise _unresolved(error.message, f"{error.remedy} {why}".lstrip()) from error
    origin = _origin(found, where)
    if prior := _prior(found, origin, visible, where):
        return _on_top_of(prior, ref, where, warnings + outdated(prior, found))

    skill, tree = found.skill, read_skill(found.skill)
    landing: Landing = "in_place" if found.own else "fork"
    if skill.scope == "kit" and not found.shared:
        landing = "overlay"
    fork = None
    if landing == "fork":
        others = _not_from_personal_kits(where)
        taken = [name for other in others for name in (other.alias, other.command)]
        taken += [package.alias for package in (packages if origin == USER_WIDE else visible)]
        fork = fork_alias(skill.alias, taken)
        warnings += _fork_warnings(skill, tree, fork, others, where.runtime)
    if tree.aside and landing != "in_place":
        message = (
            f"Links and installed packages are not copied, so the changed {skill.alias} will "
            f"lack {one_line(', '.join(tree.aside), 200)}."
        )
        warnings.append(Notice("evolve.not_copied", message))
    info = SkillInfo(
        ref=ref,
        identity=skill.identity,
        alias=skill.alias,
        kit=skill.kit,
        version=skill.version,
        shared=found.shared,
        fork=fork,
    )
    return Base(
        skill=info,
        tree=tree,
        landing=landing,
        folder=Path(skill.location),
        origin=origin,
        where=where,
        text=skill.file,
        warnings=tuple(warnings),
    )


def _all_packages(where: Where) -> tuple[list[Package], list[Notice]]:
    """Those of every personal kit, and a warning for each kit that cannot be read."""
    _ = where.copies  # read first: a damaged receipt is an error, and no fault of one kit
    packages: list[Package] = []
    warnings = []
    for kit in personal_kits():
        try:
            packages += where.packages_of(kit)
        except AkError as error:
            warnings.append(Notice(error.code, error.message))
    return packages, warnings


def _not_from_personal_kits(where: Where) -> list[Skill]:
    """The other Skills here. A fork that was rolled back keeps no claim on its alias."""
    folders, _ = where.skills
    return [
        skill
        for skill in folders
        if Path(skill.location) not in where.copies and os.path.lexists(skill.path)
    ]


def _on_top_of(prior: Package, ref: str, where: Where, warnings: list[Notice]) -> Base:
    fork = prior.alias if prior.entry.kind == "fork" else None
    return Base(
        skill=SkillInfo(ref=ref, fork=fork, **dict(prior.entry.original)),
        tree=prior.composition,
        landing=prior.entry.kind,
        folder=prior.overlay_folder,
        origin=prior.origin or USER_WIDE,
        where=where,
        prior=prior,
        warnings=tuple(warnings),
    )


def _origin(found: Lookup, where: Where) -> str:
    """Where a Skill belongs. A kit's belongs where an unchanged copy of it is installed."""
    skill = found.loaded if same_text(found.loaded, found.skill) else found.skill
    if skill.scope == "user":
        return USER_WIDE
    return where.origin_of(skill.link or skill.path, skill.kit)


def _prior(found: Lookup, origin: str, packages: list[Package], where: Where) -> Package | None:
    """The package that this Skill is an installed copy of, or that was made from it."""
    skill, loaded = found.skill, Path(found.loaded.location)
    if receipt := where.copies.get(loaded):
        if package := receipt.source(loaded, packages):
            return package
        if skill == found.loaded:
            raise _unresolved(
                f"{shorten(loaded)} is a copy that the kit {receipt.kit} no longer holds here.",
                f"Run `ak skills kit apply {receipt.kit}` first.",
            )
    if found.own and skill.provider == "local":  # it only shares a name with an installer's Skill
        return None
    same = (skill.identity, origin)
    return next((p for p in packages if (p.entry.original.identity, p.origin) == same), None)


def _named(ref: str, packages: list[Package]) -> Package | None:
    """The package of that name, for a Skill that is not installed yet or whose original is gone."""
    name = canonical_alias(ref.lstrip("/$"))
    for package in packages:
        original = package.entry.original
        names = (package.alias, package.identity, original.alias, original.identity)
        if name in map(str.lower, names):
            return package
    return None


def _fork_warnings(
    skill: Skill, tree: Tree, fork: str, others: list[Skill], runtime: str
) -> Iterator[Notice]:
    """Where a fork would not stand in for its original."""
    from agentkit.features.doctor import callers_of, document_of  # only a fork needs these

    variable = find_host(runtime).plugin_variable if skill.scope == "plugin" else ""
    if variable and any(variable.encode() in file.content for file in tree.values()):
        yield Notice(
            "evolve.plugin_bound",
            f"{skill.alias} uses {variable}, which the host sets only inside a plugin. "
            "Add what its fork needs from there to the draft.",
        )
    if document_of(forked(tree, fork, skill.alias)).fork_of != skill.alias.lower():
        yield Notice(
            "evolve.fork_unmarked",
            f"A fork of {skill.alias} cannot be marked as one, so requests would fit both. "
            "In the draft, make its frontmatter's `metadata` a valid YAML mapping.",
        )
    rest = (other for other in others if other.location != skill.location)
    if callers := ", ".join(s.alias for s in callers_of(skill.command or skill.alias, rest)):
        yield Notice(
            "evolve.fork_bypassed",
            f"These Skills call {skill.alias} by name, and so will not use {fork}: {callers}. "
            "Change them too, or the original still runs there.",
        )


def _unresolved(message: str, remedy: str = "") -> AkError:
    return AkError("evolve.base_unresolved", message, Exit.NOT_FOUND, remedy)
