"""What `ak skills learn` has stored. That plugin is optional."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from agentkit import Episode, agentkit_home, learning_policy
from agentkit.sdk.errors import AkError, Notice
from agentkit_command_usage.dossiers import Dossier
from agentkit_command_usage.model import LessonSummary

if TYPE_CHECKING:
    from agentkit_command_learn.store import Notebook


class Lessons:
    """Every Skill's lessons. Without the plugin there are none, and nothing can be learned."""

    def __init__(self) -> None:
        self.warnings: list[Notice] = []
        self._notebooks: list[Notebook] = []
        if Path(agentkit_home(), "lessons").is_dir() and can_learn():
            from agentkit_command_learn.store import read_notebooks  # slow to import

            self._notebooks, self.warnings = read_notebooks()

    def of(self, dossier: Dossier, host: str = "") -> list[LessonSummary]:
        """A Skill's lessons, from one host's sessions or from all."""
        return [
            lesson
            for notebook in self._notebooks
            if host in ("", notebook.runtime)
            if dossier.is_named(notebook.runtime, notebook.skill, notebook.project)
            for lesson in _summaries(notebook)
        ]

    def unread(self, uses: Iterable[Episode]) -> list[Episode]:
        """The uses that no model has been asked about."""
        return [use for use in uses if not any(each.has_read(use) for each in self._notebooks)]


def can_learn(*folders: str) -> bool:
    """Whether `ak skills learn` is installed, and would read the sessions of these folders."""
    if find_spec("agentkit_command_learn") is None:
        return False
    try:
        return not folders or learning_policy(*folders).allowed
    except AkError:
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
