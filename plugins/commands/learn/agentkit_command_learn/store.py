"""Where lessons are kept: one private JSON file for each Skill, in `$AGENTKIT_HOME/lessons`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from agentkit import Episode, agentkit_home
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.files import locked, read_regular, write_atomic
from agentkit.sdk.text import without_bom
from agentkit_command_learn.excerpts import Excerpt
from agentkit_command_learn.lessons import Frozen, Lesson, short_digest

VERSION = 1
_LARGEST = 64 << 20
_PATIENCE_SECONDS = 20

Stored = TypeVar("Stored", bound=BaseModel)


class Notebook(Frozen):
    """All that has been learned about one Skill."""

    version: Literal[1] = 1
    skill: str
    """Its alias."""
    project: str | None
    """The folder that it belongs to; None for a user-wide Skill."""
    runtime: str
    directory: str
    """A folder in which its name stands for it."""
    lessons: tuple[Lesson, ...] = ()
    read: dict[str, int] = {}  # noqa: RUF012 (pydantic copies a default)
    """The episodes that a model has answered on, each with its last line at that time."""

    @property
    def path(self) -> Path:
        name = re.sub(r"[^a-z0-9]+", "-", self.skill.lower())[:60]
        key = short_digest(self.skill, self.project, self.runtime)
        return lessons_folder() / f"{name}-{key}.json"

    def has_read(self, episode: Episode) -> bool:
        """False again once an episode has gone on since it was read."""
        return self.read.get(episode.id, -1) >= episode.last

    def with_lessons(self, changed: Iterable[Lesson]) -> "Notebook":
        """With these added, or in place of those with their ids."""
        lessons = {lesson.id: lesson for lesson in (*self.lessons, *changed)}
        return self.model_copy(update={"lessons": tuple(lessons.values())})

    def as_stored(self) -> "Notebook":
        """What is stored for this Skill by now, or this if nothing is."""
        stored = read_stored(self.path, Notebook) or self
        return stored.model_copy(update={"directory": self.directory})

    def update(self, change: Callable[["Notebook"], "Notebook"]) -> "Notebook":
        """Change what is stored. What another command stored meanwhile is kept."""
        with writing():
            changed = change(self.as_stored())
            write_stored(self.path, changed)
        return changed


class WrittenRequest(Frozen):
    """What the last request that was written to a file held, to check its answer against."""

    version: Literal[1] = 1
    excerpts: tuple[Excerpt, ...]


def request_path(name: str) -> Path:
    """Where a `WrittenRequest` is kept, given the name of its notebook's file."""
    return lessons_folder() / "requests" / name


def lessons_folder() -> Path:
    return Path(agentkit_home(), "lessons")


def read_notebooks() -> tuple[list[Notebook], list[Notice]]:
    """Every Skill's notebook, and a warning for each file that cannot be read."""
    notebooks, warnings = [], []
    for path in sorted(lessons_folder().glob("*.json")):
        try:
            if notebook := read_stored(path, Notebook):
                notebooks.append(notebook)
        except AkError as error:
            warnings.append(Notice(error.code, str(error)))
    return notebooks, warnings


def read_stored(path: Path, model: type[Stored]) -> Stored | None:
    """A file of the store; None if it is absent. One that cannot be read is never replaced."""
    try:
        values = json.loads(without_bom(read_regular(path, _LARGEST, follow=True)))
        if values["version"] > VERSION:
            message = f"{path} was written by a newer release."
            raise AkError("learn.store_newer", message, remedy="Upgrade ak.")
        return model.model_validate(values)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise AkError("learn.store_invalid", f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        remedy = "Restore it, or remove it to start afresh."
        raise AkError("learn.store_invalid", f"{path} is damaged.", remedy=remedy) from None


def write_stored(path: Path, value: BaseModel) -> None:
    """Call this inside `writing`."""
    write_atomic(path, value.model_dump_json(indent=1).encode())


@contextmanager
def writing() -> Iterator[None]:
    """Hold the store's lock. A failed write becomes an AkError."""
    busy = AkError("learn.busy", "Another ak command is storing lessons.", Exit.BUSY, "Try again.")
    try:
        with locked(lessons_folder() / ".lock", _PATIENCE_SECONDS, busy):
            yield
    except OSError as error:
        message = f"Cannot store lessons in {lessons_folder()}: {error.strerror}."
        raise AkError("learn.write_failed", message) from None
