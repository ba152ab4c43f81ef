"""Lessons as people read them, and as JSON."""

import os

from agentkit.sdk.errors import AkError
from agentkit.sdk.files import is_within
from agentkit.sdk.system import quote
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural
from agentkit_command_learn.drafts import FileDraft, lesson_text
from agentkit_command_learn.lessons import Lesson, LessonKind, UnfitError, unified_diff
from agentkit_command_learn.sending import short_path
from agentkit_command_learn.standing import Standing, open_lessons, standings
from agentkit_command_learn.subjects import Subject

_MOST_CITES = 3
_HAPPENED: dict[LessonKind, str] = {
    "corrected": "A correction",
    "step_failed": "A failed step",
    "step_skipped": "A skipped step",
    "discovered": "Something that the agent had to find out",
    "repeated": "Something that you keep saying",
}
CERTAINTY = {"sure": "The model is sure.", "maybe": "The model is not sure."}


def show_lesson(terminal: Terminal, subject: Subject, lesson: Lesson, heading: str) -> None:
    """Its sentence, how often it happened, and the moments that it cites."""
    terminal.say()
    terminal.say(f"{heading} ({lesson.id})", "dim")
    terminal.say(lesson.lesson, "bold")
    happened = f"{_HAPPENED[lesson.kind]}, seen in {plural(lesson.uses, 'use')}."
    terminal.say(f"{happened} {CERTAINTY[lesson.confidence]}", indent="  ")
    for moment in lesson.cites[:_MOST_CITES]:
        terminal.say(moment.quote, "dim", f"  {_short_session(moment.session)}:{moment.line}  ")
    if more := lesson.cites[_MOST_CITES:]:
        terminal.say(f"and {len(more)} more", "dim", "  ")
    for moment in lesson.cites[:1]:
        place = quote(f"{_short_session(moment.session)}:{moment.line}")
        project = subject.notebook.project
        scope = "" if project and is_within(os.getcwd(), project) else " --all-projects"
        terminal.line(f"  To see one in full: ak sessions show {place}{scope}", "dim")


def _short_session(session: str) -> str:
    """Enough of its id for `ak sessions show`."""
    return session[:8] if session.count("-") == 4 else session


def show_change(terminal: Terminal, path: str, old: str, new: str) -> None:
    terminal.line(path)
    terminal.diff(unified_diff(path, old, new))


def show_other_drafts(terminal: Terminal, draft: FileDraft) -> None:
    for other in draft.others():
        terminal.say("You edited this when the file's text was another:", "yellow", "  ")
        terminal.line(f"  {short_path(str(other))}")


def show_open_lessons(terminal: Terminal, subject: Subject) -> None:
    """Each with its diff, for a user who is not being asked about them."""
    lessons = open_lessons(subject.notebook)
    for number, lesson in enumerate(lessons, 1):
        show_lesson(terminal, subject, lesson, f"{subject.name}, lesson {number} of {len(lessons)}")
        try:
            new = lesson_text(lesson, subject.files)
        except UnfitError as error:
            terminal.say(f"The Skill has changed since: {error}.", "yellow", "  ")
        except AkError as error:
            terminal.say(error.message, "yellow", "  ")
        else:
            show_change(terminal, lesson.edit.file, subject.files[lesson.edit.file], new)


def show_accepted_lessons(terminal: Terminal, subject: Subject) -> None:
    """What has come of each."""
    for standing in standings(subject.notebook):
        if standing.state == "accepted":
            candidate = short_candidate(standing.lesson.candidate or "")
            terminal.say(f"Accepted: {standing.lesson.lesson}")
            terminal.line(f"  To apply it: ak skills evolution apply {candidate}")
        elif standing.applied:
            terminal.say(
                f"Applied {standing.applied.astimezone():%Y-%m-%d}: {standing.lesson.lesson}"
            )
            style = "yellow" if standing.recurred else ""
            terminal.say(_outcome(subject, standing), style, "  ")


def _outcome(subject: Subject, standing: Standing) -> str:
    read, unread = _uses_since(subject, standing)
    waiting = f" {plural(unread, 'use')} since then not yet read." if unread else ""
    if standing.recurred:
        return f"It has recurred, in {plural(standing.recurred, 'use')} since.{waiting}"
    if read:
        return f"It has not recurred in {plural(read, 'use')} since.{waiting}"
    return waiting.strip() or "The Skill has not been used since."


def _uses_since(subject: Subject, standing: Standing) -> tuple[int, int]:
    """How many uses since it was applied a model has read, and how many it has not."""
    later = [use for use in subject.uses if standing.applied and use.started > standing.applied]
    read = sum(map(subject.notebook.has_read, later))
    return read, len(later) - read


def short_candidate(candidate_id: str) -> str:
    return candidate_id.removeprefix("sha256:")[:12]


def lesson_json(subject: Subject, standing: Standing) -> dict[str, object]:
    lesson = standing.lesson
    values: dict[str, object] = {
        **lesson.model_dump(mode="json", exclude={"dismissed", "candidate"}),
        "skill": subject.name,
        "state": standing.state,
        "uses": lesson.uses,
    }
    if standing.state == "open":
        return values | {"diff": _diff(subject, lesson)}
    read, unread = _uses_since(subject, standing)
    return values | {
        "candidate": lesson.candidate,
        "applied": standing.applied and standing.applied.isoformat(),
        "recurred": standing.recurred,
        "usesReadSince": read,
        "usesUnreadSince": unread,
    }


def _diff(subject: Subject, lesson: Lesson) -> str | None:
    """None if the Skill has changed so that the edit no longer fits, or the draft is unreadable."""
    try:
        new = lesson_text(lesson, subject.files)
    except (UnfitError, AkError):
        return None
    return unified_diff(lesson.edit.file, subject.files[lesson.edit.file], new)
