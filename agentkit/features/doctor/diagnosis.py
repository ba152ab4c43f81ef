"""A check of the whole catalog."""

from __future__ import annotations

import os
from dataclasses import dataclass

from agentkit.core.catalog.catalog import load_catalog
from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.places import find_places
from agentkit.core.locations import StrPath, is_within, shorten
from agentkit.core.routing.router import Router
from agentkit.features.doctor.content import content_problems
from agentkit.features.doctor.listing import (
    DEFAULT_CONTEXT,
    Listing,
    listing_problems,
    measure_listing,
    read_settings,
)
from agentkit.features.doctor.placement import placement_problems
from agentkit.features.doctor.problems import Kind, Problem, Severity
from agentkit.features.doctor.rivals import rival_problems
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import Progress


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
    for skill in skills:
        problems += content_problems(skill, documents[skill.location], settings.longest_entry)
    problems += rival_problems(Router.load(cwd, kits_dir=kits_dir, progress=progress))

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
