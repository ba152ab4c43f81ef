"""`ak skills disable` and `ak skills enable`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from agentkit.core.cli.app import Runtime
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.features.disable.switching import Switched, disable_skills, enable_skills
from agentkit.sdk.output import out, pasteable

_Skills = Annotated[
    list[str],
    typer.Argument(metavar="SKILL...", help="Each Skill's name or path."),
]
_Project = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Look the names up in this project: a folder, or its name."),
]


def disable(skills: _Skills, runtime: Runtime = DEFAULT_HOST, project: _Project = None) -> None:
    """Switch Skills off through the host's own setting, so that it stops listing them.

    Nothing is deleted, the rest of the settings file stays as it is, and a backup is kept.
    """
    switched = disable_skills(*skills, runtime=runtime, project=project)
    out.result("skills.disable", switched.model_dump(), _report(switched))
    out.warn(*switched.warnings)


def enable(skills: _Skills, runtime: Runtime = DEFAULT_HOST, project: _Project = None) -> None:
    """Switch Skills on again, by removing the setting that switches them off."""
    switched = enable_skills(*skills, runtime=runtime, project=project)
    out.result("skills.enable", switched.model_dump(), _report(switched))
    out.warn(*switched.warnings)


def _report(switched: Switched) -> Iterator[str]:
    state = "on" if switched.enabled else "off"
    for skill in switched.skills:
        if skill.settings:
            yield f"Switched {skill.name} {state} in {' and '.join(map(shorten, skill.settings))}."
        else:
            yield f"{skill.name} is already {state}."
    changed = [skill.path for skill in switched.skills if skill.settings]
    if changed:
        yield f"This holds from the next session of {find_host(switched.runtime).title}."
    if changed and not switched.enabled:
        if note := find_host(switched.runtime).disabled_note:
            yield note
        runtime = [] if switched.runtime == DEFAULT_HOST else ["--runtime", switched.runtime]
        yield "To undo:"
        yield from pasteable(["ak", "skills", "enable", *runtime, *changed])
