"""The user's decisions: accepted lessons become one candidate, and dismissed ones stay away."""

import os
from collections.abc import Sequence
from pathlib import Path

from agentkit import Candidate, propose_change
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.text import one_line
from agentkit_command_learn.drafts import lesson_draft, lesson_text
from agentkit_command_learn.lessons import Lesson, UnfitError
from agentkit_command_learn.store import Notebook, read_notebooks
from agentkit_command_learn.subjects import Subject, find_subject

SHORTEST_ID = 4


def find_lessons(ids: Sequence[str]) -> list[tuple[Notebook, Lesson]]:
    """The lessons with these ids, or with ids that begin so, of whatever Skill."""
    notebooks, warnings = read_notebooks()
    every = [(notebook, lesson) for notebook in notebooks for lesson in notebook.lessons]
    found = {}
    for name in ids:
        prefix = name.strip().lower()
        matches = [(notebook, each) for notebook, each in every if each.id.startswith(prefix)]
        if len(matches) != 1 or len(prefix) < SHORTEST_ID:
            message = f'No one lesson has the id "{one_line(name, 64)}".'
            listing = "`ak skills learn <skill> --dry-run` lists them. A proposal's id needs --new."
            remedy = warnings[0].message if warnings else listing
            raise AkError("learn.lesson_not_found", message, Exit.NOT_FOUND, remedy)
        found[matches[0][1].id] = matches[0]
    return list(found.values())


def dismiss_lessons(ids: Sequence[str]) -> list[Lesson]:
    """They are never offered again, though one can still be accepted by its id."""
    found = find_lessons(ids)
    for notebook, lesson in found:
        mark(notebook, [lesson], dismissed=True)
    return [lesson for _, lesson in found]


def accept_lessons(ids: Sequence[str]) -> Candidate:
    """Record one candidate from lessons of one Skill. The Skill changes only when it is applied."""
    found = find_lessons(ids)
    if len({notebook.path for notebook, _ in found}) != 1:
        message, remedy = "A candidate changes one Skill.", "Accept each Skill's lessons apart."
        raise AkError("validation_failed", message, Exit.USAGE, remedy)
    subject = subject_of(found[0][0])
    texts: dict[str, str] = {}
    # A draft holds the whole file, so it must come before the other lessons' edits.
    lessons = [lesson for _, lesson in found]
    lessons.sort(key=lambda lesson: not lesson_draft(lesson, subject.files).path.exists())
    for lesson in lessons:
        files = subject.files | texts
        lesson_draft(lesson, files).require_current()
        try:
            texts[lesson.edit.file] = lesson_text(lesson, files)
        except UnfitError as error:
            message = f"Lesson {lesson.id} no longer fits: {error}."
            remedy = "In a terminal, `ak skills learn <skill>` lets you edit it."
            raise AkError("learn.lesson_stale", message, Exit.CONFLICT, remedy) from None
    return record_candidate(subject, lessons, texts)


def record_candidate(
    subject: Subject, lessons: Sequence[Lesson], texts: dict[str, str]
) -> Candidate:
    """Put the files' new texts through the gate, as what these lessons came to."""
    candidate = propose_change(subject.base, texts).candidate
    mark(subject.notebook, lessons, dismissed=False, candidate=candidate.candidate_id)
    return candidate


def subject_of(notebook: Notebook) -> Subject:
    """A notebook's Skill, from whatever folder we are in."""
    for folder in (notebook.directory, notebook.project or str(Path.home())):
        if os.path.isdir(folder):
            subject = find_subject(notebook.skill, notebook.runtime, folder)
            if subject.notebook.path == notebook.path:
                return subject
    message = f"{notebook.skill} is no longer where it was when its lessons were found."
    raise AkError("learn.skill_moved", message, Exit.NOT_FOUND)


def mark(notebook: Notebook, lessons: Sequence[Lesson], **decision: object) -> None:
    """Store a decision as these fields of the lessons."""
    ids = {lesson.id for lesson in lessons}

    def change(stored: Notebook) -> Notebook:
        chosen = (lesson for lesson in stored.lessons if lesson.id in ids)
        return stored.with_lessons(lesson.model_copy(update=decision) for lesson in chosen)

    notebook.update(change)
