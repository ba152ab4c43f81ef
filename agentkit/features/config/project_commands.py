"""`ak projects`."""

import os
from typing import Annotated

import typer

from agentkit.core.config import projects
from agentkit.sdk.output import out, table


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
