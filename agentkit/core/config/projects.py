"""The registered projects, and which project a command means."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agentkit.core.config.checkouts import checkouts_of, remotes_of
from agentkit.core.config.sources import read_text, writing
from agentkit.core.files import absolute, agentkit_home, project_folders, shorten
from agentkit.core.records import describe
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import is_within, write_atomic
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import one_line


class Registration(BaseModel):
    """An entry of `projects.json`. Fields that other tools add to it are kept."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    name: str
    dir: str = Field(pattern=r"^(/|[A-Za-z]:[\\/]|\\\\)[^\x00]*$")
    registered_at: str
    updated_at: str


class _Registry(BaseModel, extra="allow", defer_build=True):
    version: int = Field(default=1, le=1)
    projects: Sequence[Registration] = ()


@dataclass(frozen=True)
class Project:
    """The folder that a command works in."""

    name: str
    dir: Path
    """With all links resolved."""
    registered: bool

    @cached_property
    def checkouts(self) -> tuple[Path, ...]:
        """This folder in the repository's main checkout, then in each of its git worktrees."""
        return tuple(map(Path, checkouts_of(str(self.dir))))

    @property
    def main(self) -> Path:
        """The folder that stands for the project, whichever worktree one is in."""
        return self.checkouts[0]

    @property
    def remotes(self) -> list[str]:
        """The `owner/name` of each git remote, which tells this repository from another."""
        return remotes_of(str(self.dir))


def find_project(
    name: str | None = None, cwd: StrPath | None = None, *, or_folder: bool = False
) -> Project:
    """The registered project of that name.

    Without a name: the innermost registered project that holds `cwd`, else its repository,
    else `cwd` itself. With `or_folder`, a name that is not registered may be such a folder.
    """
    registered = list_projects()
    if or_folder and name and os.path.isdir(name) and all(e.name != name for e in registered):
        name, cwd = None, name
    if name is not None:
        return _project(_look_up(name, registered))
    here = os.path.realpath(cwd or os.curdir)
    if holding := [each for each in map(_project, registered) if is_within(here, str(each.dir))]:
        return max(holding, key=lambda project: len(project.dir.parts))
    root = Path(_folders(here, "Run this in a project's folder, or name one with --project.")[-1])
    main = Path(checkouts_of(str(root))[0])
    entry = next((each for each in registered if _project(each).dir == main), None)
    return Project(entry.name if entry else main.name, root, registered=entry is not None)


def list_projects() -> list[Registration]:
    return sorted(_read().projects, key=lambda entry: entry.name)


def add_project(path: StrPath, name: str | None = None) -> Registration:
    """Register a folder, by default under its own name. Doing so again updates its entry."""
    folder = os.path.realpath(absolute(path))
    if not os.path.isdir(folder):
        raise AkError("project.not_found", f"{shorten(folder)} is not a folder.", Exit.NOT_FOUND)
    _folders(folder, "Register the folder of one project.")
    if not folder.isprintable() or (name is not None and not (name.strip() and name.isprintable())):
        message = "A project's path and name must be printable text, and not blank."
        raise AkError("project.invalid", message, Exit.USAGE)
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    new = Registration(name=Path(folder).name, dir=folder, registered_at=now, updated_at=now)
    with writing(_path()):
        registry = _read()
        others = [each for each in registry.projects if each.dir != folder]
        entry = next((each for each in registry.projects if each.dir == folder), new)
        entry = entry.model_copy(update={"name": name or entry.name, "updated_at": now})
        if rival := next((each for each in others if each.name == entry.name), None):
            message = f'The name "{entry.name}" already stands for {shorten(rival.dir)}.'
            raise AkError("project.name_taken", message, Exit.CONFLICT, "Pick one with --name.")
        _write(registry, [*others, entry])
    return entry


def remove_project(name: str) -> Registration:
    """Forget the project with that name or path. Its folder is not touched."""
    entry = _look_up(name, list_projects())
    with writing(_path()):
        registry = _read()
        _write(registry, [each for each in registry.projects if each.dir != entry.dir])
    return entry


def _project(entry: Registration) -> Project:
    return Project(entry.name, Path(os.path.realpath(entry.dir)), registered=True)


def _folders(folder: str, remedy: str) -> list[str]:
    if folders := project_folders(folder):
        return folders
    message = "Your home directory, or a folder above it, cannot be a project."
    raise AkError("project.out_of_scope", message, Exit.REFUSED, remedy)


def _look_up(name: str, registered: Sequence[Registration]) -> Registration:
    folder = os.path.realpath(absolute(name)) if name else None
    by_name = [entry for entry in registered if entry.name == name]
    if found := by_name or [entry for entry in registered if entry.dir == folder]:
        return found[0]
    known = ", ".join(entry.name for entry in registered) or "none"
    raise AkError(
        "project.not_found",
        f'No project named "{one_line(name, 64)}" is registered. Registered: {known}.',
        Exit.NOT_FOUND,
        "Register one with `ak projects add <path>`.",
    )


def _path() -> str:
    return os.path.join(agentkit_home(), "projects.json")


def _read() -> _Registry:
    text = read_text(_path())
    try:
        return _Registry.model_validate_json("{}" if text is None else text)
    except ValidationError as error:
        problem, remedy = describe(error), "Correct it, or delete it and register them again."
        if error.errors()[0]["type"] == "less_than_equal":
            problem, remedy = "it was written by a newer release", "Upgrade ak."
    message = f"Cannot read the projects in {shorten(_path())}: {problem}."
    raise AkError("project.registry_invalid", message, remedy=remedy)


def _write(registry: _Registry, projects: Sequence[Registration]) -> None:
    text = registry.model_copy(update={"projects": projects}).model_dump_json(indent=2)
    write_atomic(os.path.realpath(_path()), f"{text}\n".encode())
