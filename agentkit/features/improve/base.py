"""The base: the files that a change to a Skill starts from, and where that change will land."""

from __future__ import annotations

import filecmp
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentkit.core.catalog.catalog import read_catalog
from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.catalog.tree import File, Tree, TreeError, read_skill
from agentkit.core.files import StrPath, read_regular, shorten
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.records import JsonModel
from agentkit.features.improve.kits import (
    USER_WIDE,
    Original,
    Package,
    fork_alias,
    forked,
    personal_kits,
)
from agentkit.features.improve.origins import Where
from agentkit.features.improve.transaction import settle
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.hosts import Host
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

if TYPE_CHECKING:
    from agentkit.core.routing.router import Router

Landing = Literal["overlay", "fork", "in_place", "new"]

# Where installers keep Skills for every host, and their lists of what they keep there.
_INSTALLERS_ROOT = (".agents", "skills")
_INSTALLERS_LOCKS = ("../.skill-lock.json", "../../skills-lock.json")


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


class Lookup(NamedTuple):
    """What a Skill's name stands for in one working directory."""

    skill: Skill
    """The copy that a change starts from. A kit's is preferred to one that was made from it."""
    loaded: Skill
    """The copy that the host loads under that name, if any; else the same."""
    shared: bool
    """Whether several kits ship it."""
    own: bool
    """Whether it can be edited where it lies, with no update to overwrite the edit."""


class NoSkillError(AkError):
    """A name that stands for no Skill, or for several."""


def flags(**options: StrPath | list[str] | bool | None) -> list[str]:
    """The words that repeat these options in a command, less those that are not set."""
    words = []
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            if each and (name, each) != ("runtime", DEFAULT_HOST):
                words += [f"--{name.replace('_', '-')}"] + [str(each)] * (each is not True)
    return words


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


def look_up(ref: str, where: Where, *, shipped: bool = False) -> Lookup:
    """One Skill, or one of the `shipped`, without reading all the rest. Raises NoSkillError."""
    folders, walk = where.shipped if shipped else where.skills
    word = re.split("[/:$]", ref.lower())[-1]
    # A plugin's Skill is named by its frontmatter. For others that name is only a last resort.
    likely = [skill for skill in folders if skill.scope == "plugin" or word in skill.alias.lower()]
    for some in (likely, folders):
        try:
            skill = (catalog := read_catalog(some, walk)).find(ref)
            break
        except AkError as error:
            if some is folders:
                raise NoSkillError(*error.args) from error
    every = (skill, *catalog.skills, *catalog.hidden)
    loaded = next((each for each in every if each.installed and each.alias == skill.alias), skill)
    copies = [each for each in every if _same(skill, each)]
    skill = next((copy for copy in copies if copy.scope == "kit"), skill)
    kits = skill.kits or {copy.kit for copy in copies if copy.kit}
    return Lookup(skill, loaded, shared=len(kits) > 1, own=_is_own(skill, walk.host))


def _is_own(skill: Skill, host: Host) -> bool:
    root = Path(skill.path).parents[1]
    if root.parts[-2:] == _INSTALLERS_ROOT:
        if Path(host.project_skills).parts != _INSTALLERS_ROOT:
            return False
        # This host's users write their own Skills there too. An installer lists its own.
        for lock in _INSTALLERS_LOCKS:
            with suppress(OSError):
                if f'"{Path(skill.location).name}"'.encode() in read_regular(root / lock, 1 << 24):
                    return False
    writable = Path(skill.path).parent.stat().st_mode & 0o200  # a Nix store is not
    return skill.scope in ("user", "project", "shared") and bool(writable)


def outdated(package: Package, found: Lookup) -> list[Notice]:
    """A warning, if the Skill that a package was made from has been updated since."""
    known = (package.entry.foundation_tree_digest, package.entry.composition_digest)
    with suppress(TreeError):
        if found.own or read_skill(found.skill).digest in known:
            return []
    message = (
        f"{found.skill.alias} was updated after {package.kit.id} changed it, and the kit keeps the "
        "older version. To build on the new one, roll back its candidates and draft again."
    )
    return [Notice("kit.foundation_moved", message)]


def _resolve(ref: str, where: Where) -> Base:
    packages: list[Package] = []
    warnings = []
    copies = where.copies  # a damaged receipt is an error, and no fault of one kit
    for kit in personal_kits():
        try:
            packages += where.packages_of(kit)
        except AkError as error:
            warnings.append(Notice(error.code, error.message))
    visible = [p for origin in (*where.origins, USER_WIDE) for p in packages if p.origin == origin]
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
        # A fork that was rolled back keeps no claim on its alias, even while still installed.
        folders, _ = where.skills
        others = [s for s in folders if Path(s.location) not in copies and os.path.lexists(s.path)]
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
    skill = found.loaded if _same_text(found.loaded, found.skill) else found.skill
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


def _same(skill: Skill, other: Skill) -> bool:
    """Whether two are copies of one Skill.

    Once installed, a kit's Skill without the `ak-` prefix is known only by its content.
    """
    if other.scope == "kit" and not skill.kit and other.alias == skill.alias:
        return skill.provider == "kit" or _same_text(skill, other)
    return other.identity == skill.identity


def _same_text(skill: Skill, other: Skill) -> bool:
    return filecmp.cmp(skill.path, other.path, shallow=False)


def _unresolved(message: str, remedy: str = "") -> AkError:
    return AkError("evolve.base_unresolved", message, Exit.NOT_FOUND, remedy)
