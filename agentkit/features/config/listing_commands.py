"""`ak features` and `ak projects`. Skills call these to probe, so they import no config parser."""

import os
from typing import Annotated

import typer

from agentkit.core.config import projects
from agentkit.core.config.switches import Switch, list_switches, variable
from agentkit.core.records import plain
from agentkit.sdk.output import out, table

_EFFECTS = {
    "skill_overlays": "Offers `ak skills kit`",
    "skill_store": "Nothing: this build has no skill store",
    "skillx": "Lets commands reach SkillX",
}


def list_features() -> None:
    """List the feature switches. Improving a Skill and applying the result need none turned on."""
    switches = list_switches()
    warnings = dict.fromkeys(each.problem for each in switches if each.problem)
    data = {"features": list(map(_switch_json, switches)), "warnings": plain(list(warnings))}
    rows = ([s.name, "on" if s.enabled else "off", s.source, _EFFECTS[s.name]] for s in switches)
    out.result("features.list", data, table(["FEATURE", "STATE", "SET BY", "WHEN ON"], rows))
    out.warn(*warnings)


def _switch_json(switch: Switch) -> dict[str, object]:
    name = switch.name
    state = {"name": name, "enabled": switch.enabled, "source": switch.source}
    # Callers read `scopes` as "Skills here are copies from a store", which none ever is.
    store = {"scopes": {"global": False, "project": False}} if name == "skill_store" else {}
    return {**state, "variable": variable(name), "description": _EFFECTS[name], **store}


def add_project(
    path: Annotated[str, typer.Argument(help="The project's folder.")] = ".",
    name: Annotated[
        str | None, typer.Option(metavar="NAME", help="Call it this, not by its folder.")
    ] = None,
) -> None:
    """Register a project, so that --project can name it from anywhere."""
    entry = projects.add_project(path, name)
    line = f"Registered {entry.dir} as {entry.name}."
    out.result("projects.add", {"project": entry.model_dump()}, [line])


def list_projects() -> None:
    """List the registered projects."""
    entries = projects.list_projects()
    rows = [
        [each.name, each.dir + ("" if os.path.isdir(each.dir) else " (missing)")]
        for each in entries
    ]
    nothing = ["No project is registered. Commands use the repository that they run in."]
    data = {"projects": [entry.model_dump() for entry in entries]}
    out.result("projects.list", data, table(["NAME", "FOLDER"], rows) if rows else nothing)


def remove_project(
    name: Annotated[str, typer.Argument(help="The project's name or folder.")],
) -> None:
    """Forget a project. Its folder and its sessions are not touched."""
    entry = projects.remove_project(name)
    line = f"{entry.name} is no longer registered."
    out.result("projects.remove", {"project": entry.model_dump()}, [line])
