"""Which copy of a Skill a name stands for, and whether it is the user's own to edit."""

from __future__ import annotations

import filecmp
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentkit.core.catalog.catalog import Catalog, read_catalog
from agentkit.core.catalog.tree import TreeError, read_skill
from agentkit.core.catalog.walk import Walk
from agentkit.features.improve.kits import Package
from agentkit.features.improve.origins import Where
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.files import read_regular
from agentkit.sdk.hosts import Host
from agentkit.sdk.skills import Skill

# Where installers keep Skills for every host, and their lists of what they keep there.
_INSTALLERS_ROOT = (".agents", "skills")
_INSTALLERS_LOCKS = ("../.skill-lock.json", "../../skills-lock.json")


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


def look_up(ref: str, where: Where, *, shipped: bool = False) -> Lookup:
    """One Skill, or one of the `shipped`, without reading all the rest. Raises NoSkillError."""
    folders, walk = where.shipped if shipped else where.skills
    catalog, skill = _find(ref, folders, walk)
    every = (skill, *catalog.skills, *catalog.hidden)
    loaded = next((each for each in every if each.installed and each.alias == skill.alias), skill)
    copies = [each for each in every if _same(skill, each)]
    skill = next((copy for copy in copies if copy.scope == "kit"), skill)
    kits = skill.kits or {copy.kit for copy in copies if copy.kit}
    return Lookup(skill, loaded, shared=len(kits) > 1, own=_is_own(skill, walk.host))


def _find(ref: str, folders: list[Skill], walk: Walk) -> tuple[Catalog, Skill]:
    """Read the folders with a fitting name first, and all only if none of those is the Skill."""
    word = re.split("[/:$]", ref.lower())[-1]
    # A plugin's Skill is named by its frontmatter. For others that name is only a last resort.
    likely = [skill for skill in folders if skill.scope == "plugin" or word in skill.alias.lower()]
    with suppress(AkError):
        catalog = read_catalog(likely, walk)
        return catalog, catalog.find(ref)
    try:
        catalog = read_catalog(folders, walk)
        return catalog, catalog.find(ref)
    except AkError as error:
        raise NoSkillError(*error.args) from error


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


def _same(skill: Skill, other: Skill) -> bool:
    """Whether two are copies of one Skill.

    Once installed, a kit's Skill without the `ak-` prefix is known only by its content.
    """
    if other.scope == "kit" and not skill.kit and other.alias == skill.alias:
        return skill.provider == "kit" or same_text(skill, other)
    return other.identity == skill.identity


def same_text(skill: Skill, other: Skill) -> bool:
    return filecmp.cmp(skill.path, other.path, shallow=False)
