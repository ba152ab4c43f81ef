"""The user's own edits of a lesson or a proposal, which count in place of the model's text."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from agentkit import agentkit_home
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.inputs import read_input
from agentkit_command_learn.lessons import Lesson, short_digest

_LARGEST = 4 << 20


class FileDraft(NamedTuple):
    """One for each text that it starts from. None is removed: an editor may still hold it."""

    of: str
    """Such as `lesson-<id>`."""
    file: str
    before: str

    @property
    def path(self) -> Path:
        folder = f"{self.of}-{short_digest(self.before)}"
        return Path(agentkit_home(), "drafts", folder, PurePosixPath(self.file).name)

    def read(self) -> str | None:
        """None if the user has saved none."""
        if not self.path.exists():
            return None
        return read_input(str(self.path), _LARGEST, "learn.draft_invalid").replace("\r\n", "\n")

    def others(self) -> list[Path]:
        """The drafts that were made when the file's text was another."""
        found = self.path.parent.parent.glob(f"{self.of}-*/*")
        return sorted(each for each in found if each != self.path and each.name == self.path.name)

    def require_current(self) -> None:
        """Raises AkError if the user's edits are all of another text, and would be passed over."""
        if not self.path.exists() and (others := self.others()):
            message = f"You edited this when the text of {self.file} was another: {others[0]}"
            remedy = "Review it in a terminal, or remove that draft to take the model's text."
            raise AkError("learn.lesson_stale", message, Exit.CONFLICT, remedy)


def lesson_draft(lesson: Lesson, files: Mapping[str, str]) -> FileDraft:
    return FileDraft(f"lesson-{lesson.id}", lesson.edit.file, files.get(lesson.edit.file, ""))


def lesson_text(lesson: Lesson, files: Mapping[str, str]) -> str:
    """Its file's new text: the user's draft, else the model's edit, which may raise UnfitError."""
    edited = lesson_draft(lesson, files).read()
    return lesson.edit.applied_to(files) if edited is None else edited
