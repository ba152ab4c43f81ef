"""Going through a Skill's open lessons on a terminal, and applying those that are accepted."""

from collections.abc import Mapping, Sequence

from agentkit import discard_candidate, review_candidate
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_atomic
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural
from agentkit_command_learn.checking import require_passable
from agentkit_command_learn.deciding import mark, record_candidate
from agentkit_command_learn.display import show_change, show_lesson, show_other_drafts
from agentkit_command_learn.drafts import FileDraft, lesson_draft, lesson_text
from agentkit_command_learn.lessons import Lesson, UnfitError
from agentkit_command_learn.sending import short_path
from agentkit_command_learn.standing import open_lessons
from agentkit_command_learn.subjects import Subject

_CHOICES = {"a": "accept", "e": "edit", "d": "dismiss", "s": "skip"}


def review_lessons(subject: Subject, terminal: Terminal) -> None:
    """Ask about each. Those that are accepted become one candidate, which is asked about too."""
    lessons = open_lessons(subject.notebook)
    while lessons:
        lessons = _review(subject, lessons, terminal)


def _review(subject: Subject, lessons: Sequence[Lesson], terminal: Terminal) -> list[Lesson]:
    """Returns the lessons to go through again, if a draft was saved after it had been accepted."""
    texts: dict[str, str] = {}
    accepted = []
    drafts: dict[FileDraft, str] = {}
    for number, lesson in enumerate(lessons, 1):
        show_lesson(terminal, subject, lesson, f"{subject.name}, lesson {number} of {len(lessons)}")
        files = subject.files | texts
        text = _decide(subject, lesson, files, terminal)
        if text is not None:
            texts[lesson.edit.file] = drafts[lesson_draft(lesson, files)] = text
            accepted.append(lesson)
    if not accepted:
        return []

    def is_current() -> bool:
        return all(draft.read() in (None, text) for draft, text in drafts.items())

    candidate = record_candidate(subject, accepted, texts)
    terminal.say()
    terminal.say(f"The change to {subject.name}, from {plural(len(accepted), 'lesson')}", "bold")
    outcome = review_candidate(candidate.candidate_id, terminal, is_current=is_current)
    if outcome == "applied":
        return []
    discard_candidate(candidate.candidate_id)
    if outcome == "outdated":
        terminal.say("Nothing was changed: you have saved a draft again since.", "yellow")
        return accepted
    terminal.say("Nothing was changed. The lessons stay open, with any edits of yours.")
    return []


def _decide(
    subject: Subject, lesson: Lesson, files: Mapping[str, str], terminal: Terminal
) -> str | None:
    """The new text of the lesson's file if the user accepts it, as it was last shown to them."""
    draft = lesson_draft(lesson, files)
    show_other_drafts(terminal, draft)
    while True:
        text = _proposed(subject, lesson, files, draft, terminal)
        choices = {key: word for key, word in _CHOICES.items() if text is not None or key != "a"}
        choice = terminal.ask("Take this lesson?", choices, default="s")
        if choice == "e":
            if not draft.path.exists():
                write_atomic(draft.path, (draft.before if text is None else text).encode())
            terminal.edit(draft.path)
        elif choice == "d":
            mark(subject.notebook, [lesson], dismissed=True)
            return None
        elif choice != "a":
            return None
        elif draft.read() in (None, text):
            return text
        else:
            terminal.say("You have saved it again since that was shown.", "yellow")


def _proposed(
    subject: Subject, lesson: Lesson, files: Mapping[str, str], draft: FileDraft, terminal: Terminal
) -> str | None:
    """Show and return the file's new text: the user's draft if there is one, else the model's."""
    path = lesson.edit.file
    try:
        text = lesson_text(lesson, files)
        if draft.path.exists():
            terminal.say(f"With your edits, from {short_path(str(draft.path))}", "dim", "  ")
            require_passable(subject, {path: text})
    except (UnfitError, AkError) as error:
        terminal.say(f"It cannot be taken as it is: {str(error).rstrip('.')}.", "yellow", "  ")
        return None
    show_change(terminal, path, draft.before, text)
    return text
