"""Reading one Skill's SKILL.md, so that a bad one costs a warning and nothing more."""

from __future__ import annotations

import errno
import os
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from agentkit.core.cache import is_lasting
from agentkit.core.catalog.identity import is_alias, plugin_identity
from agentkit.core.catalog.permissions import allowed_tools, runs_commands
from agentkit.core.catalog.skill import MAX_SKILL_BYTES, SKILL_FILE, Exposure, Skill
from agentkit.core.catalog.walk import skipped
from agentkit.core.files import read_regular
from agentkit.sdk.errors import Notice

if TYPE_CHECKING:
    from agentkit.core.catalog.frontmatter import Document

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
