"""Finding the copy of one Skill that a change should start from, without reading all the rest."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentkit.core.catalog.catalog import read_catalog
from agentkit.core.catalog.places import CLAUDE_CODE, find_places
from agentkit.core.catalog.reading import read_content
from agentkit.core.catalog.roots import find_skills
from agentkit.core.catalog.skill import Skill
from agentkit.core.catalog.tree import TreeError, read_tree
from agentkit.core.locations import StrPath
from agentkit.features.improve.kit.personal import Package
from agentkit.sdk.errors import AkError, Exit, Notice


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
    folders, _ = find_skills(find_places(cwd, CLAUDE_CODE, kits_dir))
    word = re.split("[/:$]", ref.lower())[-1]
    # A plugin's Skill is named by its frontmatter. For others that name is only a last resort.
    likely = [skill for skill in folders if skill.scope == "plugin" or word in skill.alias.lower()]
    try:
        try:
            skill = (catalog := read_catalog(likely)).find(ref)
        except AkError:
            if ref.startswith("@"):
                raise
            skill = (catalog := read_catalog(folders)).find(ref)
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
        return skill.provider == "kit" or read_content(other.location) == read_content(
            skill.location
        )
    return other.identity == skill.identity
