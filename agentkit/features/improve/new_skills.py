"""A Skill that does not exist yet: where it will go, and what its name and its files may be."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentkit.core.catalog.catalog import read_catalog
from agentkit.core.catalog.identity import KIT_PREFIX, identity_of
from agentkit.core.catalog.tree import Tree
from agentkit.core.files import shorten
from agentkit.core.hosts import find_host
from agentkit.features.doctor import Finding
from agentkit.features.improve.base import Base, SkillInfo
from agentkit.features.improve.kits import USER_WIDE, personal_kits
from agentkit.features.improve.origins import Where
from agentkit.features.improve.transaction import settle
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import name_fault
from agentkit.sdk.text import one_line

_STANDARD_NAME = r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*"
_POWERS = ("script_changed", "mode_changed", "capability_changed", "permission_changed")


def new_base(name: str, where: Where, *, user_wide: bool) -> Base:
    """The empty base of a new Skill, among the user's own or at the top of this project.

    Raises unless the name is free, and fit to be a Skill's on every host and system.
    """
    settle()
    if not (user_wide or where.origins):
        message = f"{shorten(where.cwd)} is not in a project, so a Skill cannot be added to one."
        raise AkError("project.out_of_scope", message, Exit.USAGE)
    root = where.skill_root("global" if user_wide else "project")
    for taken, holder in _names_in_use(root, where):
        if taken.casefold() == name.casefold():
            message = f'The name "{one_line(name, 64)}" is taken, by {holder}.'
            raise AkError("evolve.name_taken", message, Exit.CONFLICT, "Choose another name.")
    if not re.fullmatch(_STANDARD_NAME, name) or name_fault(name) or name.startswith(KIT_PREFIX):
        raise AkError(
            "identity.invalid",
            f'"{one_line(name, 64)}" cannot be the name of a new Skill.',
            Exit.USAGE,
            "Use up to 64 lower-case letters and digits, joined by single hyphens. Windows "
            f"reserves names such as `nul`, and kits those that start with `{KIT_PREFIX}`.",
        )
    return Base(
        skill=SkillInfo(ref=name, identity=identity_of(name), alias=name),
        tree=Tree.empty(),
        landing="new",
        folder=root / name,
        origin=USER_WIDE if user_wide else list(where.origins)[-1],
        where=where,
    )


def _names_in_use(root: Path, where: Where) -> Iterator[tuple[str, str]]:
    """Each name by which the host knows a Skill, or soon may, and what has that name."""
    host = find_host(where.runtime)
    for name in host.bundled:
        yield name, f"one of {host.title}'s own Skills"
    folders, walk = where.skills
    catalog = read_catalog(folders, walk)
    # A folder that cannot be read now is in no catalog, but may be mended.
    for skill in (*catalog.skills, *catalog.hidden, *folders):
        for name in filter(None, (skill.alias, skill.command, skill.bare_name, skill.name)):
            yield name, shorten(skill.location)
    for kit in personal_kits():
        for package in where.packages_of(kit):
            if package.origin in (USER_WIDE, *where.origins):
                yield package.alias, f"a Skill in your personal kit {kit.name}"
    for entry in root.glob("*"):
        yield entry.name, shorten(entry)


def refuse_powers(findings: Sequence[Finding]) -> None:
    """A new Skill is instructions alone. Its owner can add the rest later, as a change."""
    if powers := [each for each in findings if each.category in _POWERS]:
        raise AkError(
            "evolve.candidate_refused",
            "A new Skill may have no script, shell line or permission "
            f"({'; '.join(f'{each.path}: {each.detail}' for each in powers)}).",
            Exit.REFUSED,
            "Leave that out. Once the Skill exists, `ak skills edit` can add it.",
        )
