"""The catalog: which copy of each Skill counts, and finding one by name.

Reading one Skill's SKILL.md, so that a bad one costs a warning and nothing more.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from agentkit.core.cache import is_lasting
from agentkit.core.catalog.identity import (
    KIT_PREFIX,
    Reference,
    canonical_alias,
    is_alias,
    parse_reference,
    plugin_identity,
)
from agentkit.core.catalog.permissions import allowed_tools, runs_commands
from agentkit.core.catalog.walk import skipped
from agentkit.core.files import read_regular
from agentkit.core.hosts import CLAUDE_CODE, find_places
from agentkit.core.locations import StrPath
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE, Exposure, Skill

if TYPE_CHECKING:
    from agentkit.core.catalog.frontmatter import Document

_EMPTY = Notice(
    "catalog.empty",
    "No Skills were found. Add one as ~/.claude/skills/<name>/SKILL.md, or pass --kits-dir.",
)


class Catalog(NamedTuple):
    skills: tuple[Skill, ...]
    """The copies that count, sorted by alias."""
    hidden: tuple[Skill, ...]
    """The copies that another one shadows, in order of precedence."""
    warnings: tuple[Notice, ...]

    def inferable(self, include_internal: bool = False) -> dict[int, Skill]:
        """The Skills that an intent may lead to, by their place in `skills`.

        A fork stands in for its original, with which it would otherwise always tie.
        """
        forked = {s.fork_of for s in self.skills if s.installed and s.fork_of != s.alias.lower()}
        return {
            place: skill
            for place, skill in enumerate(self.skills)
            if skill.is_inferable(include_internal) and skill.alias.lower() not in forked
        }

    def find(self, reference: str) -> Skill:
        """The Skill that an identity, an alias, `/alias`, `$alias` or `kit/alias` names."""
        matches = self._matches(parse_reference(reference))
        if not matches:
            raise AkError(
                "route.not_found",
                f'No Skill is named "{reference}".',
                Exit.NOT_FOUND,
                self._suggestion(reference),
            )
        if len(matches) > 1:
            raise AkError(
                "skill.alias_collision",
                f'"{reference}" names several Skills: '
                f"{', '.join(f'{skill.alias} ({skill.identity})' for skill in matches)}.",
                Exit.CONFLICT,
                "Name one by its identity, or rename one.",
            )
        return matches[0]

    def _matches(self, reference: Reference) -> list[Skill]:
        copies = self.skills + self.hidden
        if reference.identity:
            same = [skill for skill in copies if skill.identity == reference.identity]
            return [skill for skill in same if skill in self.skills] or same[:1]
        if reference.kit:
            in_kit = [skill for skill in copies if reference.kit in _kit_names(skill)]
            return [skill for skill in in_kit if skill.bare_name.lower() == reference.alias][:1]
        namings: list[Callable[[Skill], str]] = [
            lambda skill: canonical_alias(skill.alias),
            lambda skill: skill.command.lower(),
            lambda skill: skill.bare_name.lower(),
            lambda skill: canonical_alias(skill.name),
        ]
        for name_of in namings:
            if named := [skill for skill in self.skills if name_of(skill) == reference.alias]:
                return named
        return []

    def _suggestion(self, reference: str) -> str:
        """Why a folder of that name was skipped, else the names close to it."""
        import difflib

        endings = (f"/{reference}: ", f"/{reference}/{SKILL_FILE}: ")
        for notice in self.warnings:
            if any(ending in notice.message for ending in endings):
                return notice.message
        close = difflib.get_close_matches(reference, [skill.alias for skill in self.skills])
        return f"Did you mean {' or '.join(close)}?" if close else "See `ak skills list`."


def _kit_names(skill: Skill) -> tuple[str, ...]:
    """The kit that ships this copy, and the one in whose folder it lies."""
    if not skill.kit:
        return ()
    holder = skill.location[len(skill.root) + 1 :].partition(os.sep)[0]
    return skill.kit.lower(), KIT_PREFIX + skill.kit.lower(), holder.lower()


def load_catalog(
    cwd: StrPath | None = None,
    *,
    runtime: str = CLAUDE_CODE,
    kits_dir: StrPath | None = None,
    visit: Callable[[str, Document], None] | None = None,
) -> Catalog:
    """Read every Skill visible from a directory, with no cache.

    `visit` is given the location and the parsed SKILL.md of each copy.
    """
    from agentkit.core.catalog.walk import find_skills

    found, walk = find_skills(find_places(cwd, runtime, kits_dir))
    return read_catalog(found, walk.warnings, visit)


def read_catalog(
    found: Sequence[Skill],
    warnings: Iterable[Notice] = (),
    visit: Callable[[str, Document], None] | None = None,
) -> Catalog:
    """The catalog that some of the folders from `find_skills` make."""
    from agentkit.core.catalog.frontmatter import parse_skill

    summaries: dict[str, Summary] = {}
    for location in dict.fromkeys(skill.location for skill in found):
        content = read_content(location)
        if isinstance(content, Summary):
            summaries[location] = content
            continue
        document = parse_skill(content)
        summaries[location] = summarise(document)
        if visit:
            visit(location, document)
    return assemble(found, summaries, warnings)


def assemble(
    found: Sequence[Skill], summaries: Mapping[str, Summary], warnings: Iterable[Notice]
) -> Catalog:
    """Settle precedence among the Skills found, which come highest root first."""
    notices = list(warnings)
    claims: dict[str, list[Skill]] = {}
    hidden = []
    for folder in found:
        summary = summaries[folder.location]
        if summary.problem:
            notices.append(warning(folder, summary))
        if not summary.usable:
            continue
        skill = describe(folder, summary)
        rivals = claims.setdefault(skill.alias.lower(), [])
        winner = next((rival for rival in rivals if _shadows(rival, skill)), None)
        if winner is None:
            rivals.append(skill)
            continue
        hidden.append(skill)
        if winner.exposure != skill.exposure:
            notices.append(_shadowed(winner, skill))
    skills = tuple(skill for alias in sorted(claims) for skill in claims[alias])
    return Catalog(skills, tuple(hidden), tuple(dict.fromkeys(notices + [_EMPTY] * (not skills))))


def _shadows(earlier: Skill, later: Skill) -> bool:
    """A higher root wins. Within one root, different Skills of one alias collide instead."""
    return earlier.root != later.root or earlier[:2] == later[:2]


def _shadowed(winner: Skill, loser: Skill) -> Notice:
    return Notice(
        "catalog.shadowed",
        f"{winner.location} ({winner.exposure}) hides {loser.location} ({loser.exposure}).",
    )


_LEAST_HIDDEN_FIRST = ("AUTO", "EXPLICIT", "INTERNAL")


class Summary(NamedTuple):
    """What a SKILL.md adds to the catalog. It depends on that file alone."""

    usable: bool
    problem: str = ""
    exposure: Exposure = "AUTO"
    name: str = ""
    description: str = ""
    when_to_use: str = ""
    tools: tuple[str, ...] = ()
    runs_commands: bool = False
    model_only: bool = False
    fork_of: str = ""
    lasting: bool = True
    """False if the file could not be read for a reason that may pass."""


def read_content(location: str) -> bytes | Summary:
    """The bytes of a folder's SKILL.md, or the summary of a folder that is no usable Skill."""
    try:
        content = read_regular(f"{location}/{SKILL_FILE}", MAX_SKILL_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return Summary(False, _misspelling(location))
    except OSError as error:
        why = "links are not followed" if error.errno == errno.ELOOP else str(error.strerror)
        return Summary(False, why, lasting=is_lasting(error))
    if b"\0" in content:
        return Summary(False, "it is binary or UTF-16. Save it as UTF-8")
    return content


def _misspelling(location: str) -> str:
    with suppress(OSError):
        for name in sorted(os.listdir(location)):
            if name.lower() == SKILL_FILE.lower():
                return f"the file is named {name}. Rename it"
    return ""


def summarise(document: Document) -> Summary:
    return Summary(
        True,
        document.problem,
        document.exposure,
        document.text("name"),
        document.description,
        document.text("when_to_use"),
        allowed_tools(document),
        runs_commands(document),
        document.model_only,
        document.fork_of,
    )


def describe(skill: Skill, summary: Summary) -> Skill:
    """The Skill that a folder and its SKILL.md make together."""
    if ":" in skill.alias and is_alias(name := summary.name.removeprefix(f"{skill.kit}:")):
        # In a host plugin, and only there, `name` replaces the folder's name.
        alias, identity = f"{skill.kit}:{name}", plugin_identity(skill.kit, name)
        skill = skill._replace(identity=identity, alias=alias, command=alias)
    return skill._replace(
        exposure=max(skill.exposure, summary.exposure, key=_LEAST_HIDDEN_FIRST.index),
        name=summary.name,
        description=summary.description,
        when_to_use=summary.when_to_use,
        tools=summary.tools,
        runs_commands=summary.runs_commands,
        model_only=summary.model_only and skill.exposure == "AUTO",
        fork_of=summary.fork_of,
    )


def warning(skill: Skill, summary: Summary) -> Notice:
    """The notice for a summary that has a problem."""
    if not summary.usable:
        return skipped(skill.path, f"{summary.problem}.")
    return Notice(
        "skill.exposure_unreadable",
        f"{skill.path} is treated as {summary.exposure}: {summary.problem}.",
    )
