"""Correcting the mistakes that have one right answer, and nothing else in their files."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from agentkit import Survey
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_whole
from agentkit.sdk.folder import Folder

from .check import survey_of
from .findings import relative

_MOST_EDITS = 500
"""In one file. It also ends a host plugin's edit that never cures its fault."""


class Fix(NamedTuple):
    """One file, before and after."""

    path: str
    """Relative to the top of the repository."""
    before: str
    after: str

    def diff(self) -> Iterator[str]:
        old, new = (text.replace("\r\n", "\n").split("\n") for text in (self.before, self.after))
        return difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", n=1, lineterm="")


def fix_skills(
    path: str | os.PathLike[str] = ".", *, dry_run: bool = False, runtime: str | None = None
) -> list[Fix]:
    """Correct the Skills and commands in or below `path`. With `dry_run`, nothing is written."""
    survey = survey_of(path, runtime)
    folder, fixes = survey.folder, {}
    for source in {problem.paths[0] for problem in survey.problems() if problem.edit}:
        real = folder.resolve(source)
        with suppress(UnicodeDecodeError):  # writing it back would change other bytes
            before = folder.read(real).decode()
            if (after := _corrected(survey, source, before)) != before:
                fixes[real] = Fix(relative(folder, real), before, after)
    for real, fix in () if dry_run else sorted(fixes.items()):
        try:
            write_whole(real, fix.after.encode())
        except OSError as error:
            message = f"Cannot write {fix.path}: {error.strerror}."
            raise AkError(
                "check.fix_failed", message, remedy="Run --fix again once it can be."
            ) from None
    return sorted(fixes.values())


def _corrected(survey: Survey, path: str, text: str) -> str:
    """One edit at a time, since each may uncover or cure another."""
    for _ in range(_MOST_EDITS):
        alone = Folder(survey.folder.top, [path], {}, {path: text.encode()}.__getitem__)
        edits = (problem.edit for problem in Survey(alone, survey.host).problems([path]))
        if not (edit := next((each for each in edits if each and each[0] in text), None)):
            break
        text = text.replace(*edit, 1)
    return text
