"""Going through a Skill's open lessons on a terminal, and applying those that are accepted."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from agentkit import agentkit_home, discard_candidate, review_candidate
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_atomic
from agentkit.sdk.inputs import read_input
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural
from agentkit_command_learn.checking import require_passable
from agentkit_command_learn.deciding import mark, record_candidate
from agentkit_command_learn.display import show_change, show_lesson
from agentkit_command_learn.lessons import Lesson, UnfitError, short_digest
from agentkit_command_learn.sending import short_path
from agentkit_command_learn.standing import open_lessons
from agentkit_command_learn.subjects import Subject

_CHOICES = {"a": "accept", "e": "edit", "d": "dismiss", "s": "skip"}
_LARGEST_DRAFT = 4 << 20


def review_lessons(subject: Subject, terminal: Terminal) -> None:
    """Ask about each. Those that are accepted become one candidate, which is asked about too."""
    lessons = open_lessons(subject.notebook)
    while lessons:
        lessons = _review(subject, lessons, terminal)


def _review(subject: Subject, lessons: Sequence[Lesson], terminal: Terminal) -> list[Lesson]:
    """Returns the lessons to go through again, if a draft was saved after it had been accepted."""
    texts: dict[str, str] = {}
    accepted = []
    drafts: dict[Path, str] = {}
    for number, lesson in enumerate(lessons, 1):
        show_lesson(terminal, lesson, f"{subject.name}, lesson {number} of {len(lessons)}")
        files = subject.files | texts
        draft = _draft_path(lesson, files.get(lesson.edit.file, ""))
        text = _decide(subject, lesson, files, draft, terminal)
        if text is not None:
            texts[lesson.edit.file] = drafts[draft] = text
            accepted.append(lesson)
    if not accepted:
        return []

    def is_current() -> bool:
        return all(read_draft(draft) == text for draft, text in drafts.items() if draft.exists())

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
    subject: Subject, lesson: Lesson, files: Mapping[str, str], draft: Path, terminal: Terminal
) -> str | None:
    """The new text of the lesson's file if the user accepts it, as it was last shown to them."""
    path = lesson.edit.file
    before = files.get(path, "")
    for other in sorted(draft.parent.parent.glob(f"lesson-{lesson.id}-*")):
        if other != draft.parent:
            terminal.say("You edited this lesson when the file's text was another:", "yellow", "  ")
            terminal.line(f"  {short_path(str(other / draft.name))}")
    while True:
        text = _proposed(subject, lesson, files, draft, terminal)
        choices = {key: word for key, word in _CHOICES.items() if text is not None or key != "a"}
        choice = terminal.ask("Take this lesson?", choices, default="s")
        if choice == "e":
            if not draft.exists():
                write_atomic(draft, (before if text is None else text).encode())
            terminal.edit(draft)
        elif choice == "d":
            mark(subject.notebook, [lesson], dismissed=True)
            return None
        elif choice != "a":
            return None
        elif not draft.exists() or read_draft(draft) == text:
            return text
        else:
            terminal.say("You have saved it again since that was shown.", "yellow")


def _proposed(
    subject: Subject, lesson: Lesson, files: Mapping[str, str], draft: Path, terminal: Terminal
) -> str | None:
    """Show and return the file's new text: the user's draft if there is one, else the model's."""
    path = lesson.edit.file
    try:
        if draft.exists():
            terminal.say(f"With your edits, from {short_path(str(draft))}", "dim", "  ")
            text = read_draft(draft)
            require_passable(subject, {path: text})
        else:
            text = lesson.edit.applied_to(files)
    except (UnfitError, AkError) as error:
        terminal.say(f"It cannot be taken as it is: {str(error).rstrip('.')}.", "yellow", "  ")
        return None
    show_change(terminal, path, files.get(path, ""), text)
    return text


def _draft_path(lesson: Lesson, before: str) -> Path:
    """One for each text that it starts from. It is never removed: an editor may still hold it."""
    folder = f"lesson-{lesson.id}-{short_digest(before)}"
    return Path(agentkit_home(), "drafts", folder, PurePosixPath(lesson.edit.file).name)


def read_draft(draft: Path) -> str:
    return read_input(str(draft), _LARGEST_DRAFT, "learn.draft_invalid").replace("\r\n", "\n")
