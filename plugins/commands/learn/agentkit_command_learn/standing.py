"""What has become of each lesson. Other plugins may import this: it reads no transcript."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from agentkit import list_candidates
from agentkit_command_learn.lessons import Lesson
from agentkit_command_learn.store import Notebook

LessonState = Literal["open", "dismissed", "accepted", "applied", "rolled_back"]


class Standing(NamedTuple):
    lesson: Lesson
    state: LessonState
    """`accepted`: its candidate waits to be applied. If that is discarded, it is `open` again."""
    applied: datetime | None = None

    @property
    def recurred(self) -> int:
        """In how many uses that began after it was applied its trouble was seen again."""
        applied = self.applied
        return len({m.episode for m in self.lesson.cites if applied and m.time > applied})


def standings(notebook: Notebook) -> list[Standing]:
    """A Skill's lessons: the sure ones first, and then those seen most often."""
    states = candidate_states(lesson.candidate for lesson in notebook.lessons)
    lessons = sorted(notebook.lessons, key=lambda each: (each.confidence != "sure", -each.uses))
    return [
        Standing(lesson, "dismissed")
        if lesson.dismissed
        else Standing(lesson, *states.get(lesson.candidate, ("open", None)))
        for lesson in lessons
    ]


def open_lessons(notebook: Notebook) -> list[Lesson]:
    """Those that wait for the user's decision."""
    return [each.lesson for each in standings(notebook) if each.state == "open"]


def candidate_states(
    ids: Iterable[str | None],
) -> dict[str | None, tuple[LessonState, datetime | None]]:
    """Each recorded candidate's state, and when it was applied. With no id, none is looked up."""
    if not any(ids):
        return {}
    listing = list_candidates()
    times = {event.candidate_id: event.at for event in listing.in_force}
    states: dict[str | None, tuple[LessonState, datetime | None]] = {}
    for candidate in listing.candidates:
        state, applied = candidate.apply.state, times.get(candidate.candidate_id)
        states[candidate.candidate_id] = ("accepted" if state == "not_applied" else state, applied)
    return states
