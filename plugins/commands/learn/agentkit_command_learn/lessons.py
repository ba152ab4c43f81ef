"""A lesson, and the edit that teaches it to a Skill."""

import difflib
import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

LessonKind = Literal["corrected", "step_failed", "step_skipped", "discovered", "repeated"]
Certainty = Literal["sure", "maybe"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class UnfitError(Exception):
    """A lesson cannot be used. The message ends the sentence "It was dropped because ..."."""


class Edit(Frozen):
    """Replace the one place in a Skill's `file` that reads `find`."""

    file: str
    find: str
    replace: str

    def applied_to(self, files: Mapping[str, str]) -> str:
        """The file's new text. Raises UnfitError unless the edit fits in exactly one place."""
        if self.file not in files:
            raise UnfitError("it edits a file that is not one of the Skill's")
        text = files[self.file]
        if not self.find or self.find not in text:
            raise UnfitError("the text that it replaces is not in the Skill")
        if text.find(self.find) != text.rfind(self.find):
            raise UnfitError("the text that it replaces stands in several places")
        if self.replace == self.find:
            raise UnfitError("its edit changes nothing")
        if self.find in self.replace and self.replace in text:
            raise UnfitError("the Skill already says that")
        return text.replace(self.find, self.replace)


class CitedMoment(Frozen):
    """A step of an episode that shows a lesson."""

    episode: str
    session: str
    line: int
    time: datetime
    """When the episode began."""
    quote: str
    """The step as the model saw it, redacted, and cut short."""
    failed: bool = False
    """Whether it is a tool call that failed."""


class Lesson(Frozen):
    """Something that a Skill's author would write into it."""

    id: str
    kind: LessonKind
    confidence: Certainty
    lesson: str
    """In one sentence."""
    cites: tuple[CitedMoment, ...]
    """It gains more when a later episode shows the same trouble."""
    edit: Edit
    dismissed: bool = False
    candidate: str | None = None
    """The id of the candidate that it went into when it was accepted."""

    @property
    def uses(self) -> int:
        """In how many uses it was seen."""
        return len({moment.episode for moment in self.cites})

    def with_cites(self, more: tuple[CitedMoment, ...]) -> "Lesson":
        cites = {(moment.episode, moment.line): moment for moment in (*self.cites, *more)}
        return self.model_copy(update={"cites": tuple(cites.values())})


def short_digest(*parts: object) -> str:
    """Ten hexadecimal digits that stand for these values."""
    text = "\0".join(map(str, parts))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def unified_diff(path: str, old: str, new: str) -> str:
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    lines = difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", n=1, lineterm="")
    return "".join(f"{line}\n" for line in lines)
