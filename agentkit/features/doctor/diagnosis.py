"""A check of the whole catalog.

Problems with where Skills lie: what is skipped, shadowed, claimed twice or not installed.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from glob import glob

from agentkit.core.catalog.catalog import Catalog, load_catalog
from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.walk import LINK_REMEDY, Unusable
from agentkit.core.hosts import find_places
from agentkit.core.locations import StrPath, is_within, shorten
from agentkit.features.doctor.content import content_problems
from agentkit.features.doctor.listing import (
    DEFAULT_CONTEXT,
    Listing,
    listing_problems,
    measure_listing,
    read_settings,
)
from agentkit.features.doctor.problems import Kind, Problem, Severity
from agentkit.features.doctor.rivals import rival_problems
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.skills import SKILL_FILE, Skill
from agentkit.sdk.text import plural


@dataclass(frozen=True)
class Diagnosis:
    skills: int
    """How many were checked."""
    problems: tuple[Problem, ...]
    """Worst first."""
    listing: Listing

    def count(self, severity: Severity) -> int:
        return sum(problem.severity == severity for problem in self.problems)


def diagnose(
    cwd: StrPath | None = None,
    *,
    under: StrPath | None = None,
    kits_dir: StrPath | None = None,
    context_tokens: int = DEFAULT_CONTEXT,
    progress: Progress | None = None,
) -> Diagnosis:
    """Check the Skills that are visible from `cwd`. No Skill is changed.

    With `under`, report only the problems that involve a Skill in or below that folder.
    """
    documents: dict[str, Document] = {}
    catalog = load_catalog(cwd, kits_dir=kits_dir, visit=documents.__setitem__)
    folder = os.path.realpath(under or os.sep)
    skills = [s for s in catalog.skills + catalog.hidden if is_within(s.location, folder)]
    settings = read_settings(find_places(cwd))
    listing = measure_listing(catalog.skills, documents, settings, context_tokens)

    problems = [*placement_problems(catalog, documents), *listing_problems(listing)]
    for done, skill in enumerate(skills):
        if progress:
            progress(done, len(skills))
        problems += content_problems(skill, documents[skill.location], settings.longest_entry)
    problems += rival_problems(catalog.inferable(True).values())

    if under:
        problems = [p for p in problems if any(is_within(path, folder) for path in p.paths)]
        if not skills and not problems:
            raise AkError(
                "doctor.no_skills",
                f"No Skill of the catalog lies in {shorten(folder)}.",
                Exit.NOT_FOUND,
                "To check a folder of Skills that is no root, name it in AGENTKIT_SKILL_PATH.",
            )
    order = list(Kind)
    problems.sort(key=lambda problem: (order.index(problem.kind), -problem.weight, problem.message))
    return Diagnosis(len(skills), tuple(problems), listing)


def placement_problems(catalog: Catalog, documents: Mapping[str, Document]) -> Iterator[Problem]:
    for notice in catalog.warnings:
        yield from _unusable(notice)
    copies = catalog.skills + catalog.hidden
    for root in sorted({skill.root for skill in copies if skill.scope in ("user", "project")}):
        yield from _too_deep(root, {skill.location for skill in copies})
    claims = defaultdict[str, list[Skill]](list)
    for skill in catalog.skills:
        claims[skill.alias.lower()].append(skill)
        if skill.scope == "shared" and not skill.installed:
            yield _not_installed(skill)
    yield from (_collision(rivals) for rivals in claims.values() if len(rivals) > 1)
    for loser in catalog.hidden:
        winner = claims[loser.alias.lower()][0]
        # An identical copy loses nothing, and a kit's copy is only the source of an install.
        if loser.scope != "kit" and documents[winner.location] != documents[loser.location]:
            yield _shadowed(winner, loser)


def _unusable(notice: Notice) -> Iterator[Problem]:
    if notice.code == "catalog.empty":
        remedy = "Add one as ~/.claude/skills/<name>/SKILL.md, or pass --kits-dir."
        yield Problem(Kind.CATALOG_EMPTY, "No Skills were found.", remedy)
    elif isinstance(notice, Unusable):
        path, why = notice.path, notice.why
        if os.path.islink(path) and not os.path.exists(path):
            kind, why = Kind.DANGLING_LINK, f"its target, {os.readlink(path)}, does not exist."
            remedy = "Remove the link, or install the Skill again."
        elif os.path.islink(path):
            kind, why, remedy = Kind.NOT_CHECKED, "ak follows no link.", LINK_REMEDY
        else:
            kind, remedy = Kind.UNLOADABLE, "Correct each one. Until then, ak leaves it out."
        yield Problem(kind, f"{shorten(path)}: {why}", remedy, paths=(path,))


def _too_deep(root: str, known: set[str]) -> Iterator[Problem]:
    """Skills sorted into subfolders, or a repository cloned whole, which the host passes over."""
    # `synced` is the host's own folder, for downloads from claude.ai.
    names = (name for name in glob("*", root_dir=root) if name != "synced")
    for folder in sorted({os.path.join(root, name) for name in names} - known):
        patterns = (f"*/{SKILL_FILE}", f"*/*/{SKILL_FILE}")
        found = (os.path.join(folder, p) for each in patterns for p in glob(each, root_dir=folder))
        lost = sorted(
            path for path in found if os.path.dirname(os.path.realpath(path)) not in known
        )
        if lost:
            yield Problem(
                Kind.TOO_DEEP,
                f"{shorten(folder)} holds {plural(len(lost), 'Skill')} that the host does not see.",
                f"Move or link each Skill's folder directly into {shorten(root)}.",
                paths=tuple(lost),
            )


def _collision(rivals: list[Skill]) -> Problem:
    places = " and ".join(shorten(skill.location) for skill in rivals)
    return Problem(
        Kind.NAME_COLLISION,
        f"{rivals[0].alias}: {places} claim the same name.",
        "Rename or remove all but one.",
        tuple(skill.alias for skill in rivals),
        tuple(skill.path for skill in rivals),
    )


def _shadowed(winner: Skill, loser: Skill) -> Problem:
    return Problem(
        Kind.SHADOWED,
        f"{loser.alias}: {shorten(winner.location)} hides a different Skill in "
        f"{shorten(loser.location)}.",
        "Rename one, or remove the copy that you do not want.",
        (loser.alias,),
        (loser.path, winner.path),
    )


def _not_installed(skill: Skill) -> Problem:
    return Problem(
        Kind.NOT_INSTALLED,
        f"{skill.alias}: the host does not read {shorten(skill.root)}.",
        "Link the Skill's folder into the host's own, such as ~/.claude/skills.",
        (skill.alias,),
        (skill.path,),
    )
