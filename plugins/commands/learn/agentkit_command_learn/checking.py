"""Taking in an answer: each lesson is checked, and those that pass are stored."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentkit import load_redactor, propose_change
from agentkit.sdk.errors import AkError
from agentkit.sdk.redaction import PRIVATE
from agentkit.sdk.text import one_line, printable
from agentkit_command_learn.answers import (
    MOST_LESSONS,
    GivenLesson,
    cited_moments,
    read_answer,
    read_claim,
)
from agentkit_command_learn.excerpts import Excerpt
from agentkit_command_learn.lessons import Edit, Lesson, UnfitError, short_digest
from agentkit_command_learn.store import Notebook
from agentkit_command_learn.subjects import Subject

_MARKER = "[redacted-"
_GATE_FAULTS = ("evolve.candidate_invalid", "evolve.candidate_refused")


class Intake(NamedTuple):
    """What one answer came to."""

    notebook: Notebook
    """As it is stored now."""
    dropped: tuple[str, ...]
    """For each bad lesson, the reason."""


def take_answer(subject: Subject, excerpts: Sequence[Excerpt], text: str) -> Intake:
    """Check and store a model's answer on these excerpts. Raises AkError if it is no answer at all.

    Their episodes then count as read, unless every lesson in the answer was bad.
    """
    items = read_answer(text)
    new_ids: set[str] = set()
    found: list[Lesson] = []
    dropped: list[str] = []
    for item in items:
        try:
            claim = read_claim(item, GivenLesson)
            cites = cited_moments(claim.cites, excerpts)
            lesson = next((e for e in subject.notebook.lessons if _repeats(claim, e)), None)
            if lesson is None:
                if len(new_ids) == MOST_LESSONS:
                    raise UnfitError(f"an answer may hold only {MOST_LESSONS} new ones")
                lesson = _new_lesson(subject, claim)
                new_ids.add(lesson.id)
        except UnfitError as error:
            dropped.append(str(error))
        else:
            found.append(lesson.model_copy(update={"cites": cites}))
    wasted = bool(items) and not found
    found += _failed_again(subject.notebook, excerpts)
    read = {} if wasted else {each.id: each.episode_end for each in excerpts}

    def add(notebook: Notebook) -> Notebook:
        for lesson in found:
            stored = next((each for each in notebook.lessons if each.id == lesson.id), lesson)
            notebook = notebook.with_lessons([stored.with_cites(lesson.cites)])
        return notebook.model_copy(update={"read": notebook.read | read})

    return Intake(subject.notebook.update(add), tuple(dropped))


def _failed_again(notebook: Notebook, excerpts: Sequence[Excerpt]) -> Iterator[Lesson]:
    """Each accepted lesson with the calls that failed just as one that it cites did.

    That much needs no model, and so does not depend on one noticing it.
    """
    failures = [each.moment(step) for each in excerpts for step in each.steps if step.failed]
    for lesson in notebook.lessons:
        cited = {moment.quote for moment in lesson.cites if moment.failed}
        if lesson.candidate and (again := [each for each in failures if each.quote in cited]):
            yield lesson.with_cites(tuple(again))


def _repeats(claim: GivenLesson, known: Lesson) -> bool:
    """Whether it names a known lesson, or has that one's edit or words."""
    if known.id in claim.lesson or (claim.edit and _plain(claim.edit) == known.edit):
        return True
    said, stored = (re.findall(r"\w+", text.casefold()) for text in (claim.lesson, known.lesson))
    return said == stored


def _new_lesson(subject: Subject, claim: GivenLesson) -> Lesson:
    """It has no citations yet. Raises UnfitError if its edit could not become a candidate."""
    if claim.edit is None:
        raise UnfitError("it has no edit")
    edit = _plain(claim.edit)
    changed = edit.applied_to(subject.files)
    if edit.replace.count(_MARKER) > edit.find.count(_MARKER):
        raise UnfitError("it would write a redaction marker into the Skill")
    require_passable(subject, {edit.file: changed})
    sentence = load_redactor(*PRIVATE).redact(printable(claim.lesson)).text
    return Lesson(
        id=short_digest(subject.notebook.path.name, edit.file, edit.find, edit.replace),
        kind=claim.kind,
        confidence=claim.confidence,
        lesson=one_line(sentence),
        cites=(),
        edit=edit,
    )


def require_passable(subject: Subject, texts: dict[str, str]) -> None:
    """Raises UnfitError if the gate would refuse these new texts. It writes nothing."""
    try:
        evaluation = propose_change(subject.base, texts, dry_run=True).candidate.evaluation
    except AkError as error:
        if error.code not in _GATE_FAULTS:
            raise
        raise UnfitError(f"the gate refuses it: {error.message.removesuffix('.')}") from None
    if evaluation.refused:
        raise UnfitError(f"the gate refuses it: {' '.join(evaluation.reasons).removesuffix('.')}")


def _plain(edit: Edit) -> Edit:
    """With the line endings and the form of path that `Subject.files` has."""
    return Edit(
        file=edit.file.removeprefix("./"),
        find=edit.find.replace("\r\n", "\n"),
        replace=edit.replace.replace("\r\n", "\n"),
    )
