"""What `ak skills learn` has stored. That plugin is optional, and only this module imports it."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from agentkit import Episode, agentkit_home, learning_policy
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.files import is_within
from agentkit_command_usage.dossiers import Dossier
from agentkit_command_usage.model import LessonSummary

if TYPE_CHECKING:
    from agentkit_command_learn.store import Notebook


class Lessons:
    """Every Skill's lessons. Without the plugin there are none, and nothing can be learned."""

    def __init__(self) -> None:
        self.can_learn = find_spec("agentkit_command_learn") is not None
        self.warnings: list[Notice] = []
        self._notebooks: list[Notebook] = []
        if self.can_learn and Path(agentkit_home(), "lessons").is_dir():  # it is slow to import
            from agentkit_command_learn.store import read_notebooks

            self._notebooks, self.warnings = read_notebooks()

    def of(self, dossier: Dossier, host: str = "") -> list[LessonSummary]:
        """A Skill's lessons, from one host's sessions or from all."""
        return [
            lesson
            for notebook in self._notebooks
            if host in ("", notebook.runtime) and _is_about(notebook, dossier)
            for lesson in _summaries(notebook)
        ]

    def unread(self, uses: Iterable[Episode]) -> list[Episode]:
        """The uses that no model has been asked about."""
        return [use for use in uses if not any(each.has_read(use) for each in self._notebooks)]

    def is_allowed(self, *folders: str) -> bool:
        """Whether `ak skills learn` would read the sessions of these folders."""
        try:
            return self.can_learn and learning_policy(*folders).allowed
        except AkError:
            return False


def _is_about(notebook: "Notebook", dossier: Dossier) -> bool:
    for place, skill in dossier.installs.items():
        if (notebook.runtime, notebook.skill) == (place.host.name, skill.alias):
            if not place.owns(skill):
                return notebook.project is None
            return notebook.project is not None and is_within(place.folder, notebook.project)
    return False


def _summaries(notebook: "Notebook") -> list[LessonSummary]:
    from agentkit_command_learn.standing import standings

    return [
        LessonSummary(
            id=each.lesson.id,
            kind=each.lesson.kind,
            confidence=each.lesson.confidence,
            state=each.state,
            uses=each.lesson.uses,
            recurred=each.recurred,
        )
        for each in standings(notebook)
    ]
