"""Failures that are the same across sessions, and what then worked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from agentkit.core.redaction import Redactor, load_redactor
from agentkit.features.sessions.episode import Episode
from agentkit.features.sessions.steps import Step
from agentkit.sdk.redaction import PRIVATE
from agentkit.sdk.text import one_line, printable

_LONGEST = 200
# A run this soon after a failure, and this like it, is another try at the same thing.
_RETRY_RUNS, _ALIKE = 6, 0.5
_ERROR = re.compile(
    r"(?i)error|fatal|fail|unknown|invalid|not found|no such|denied|cannot|can't|could not|unable"
)
_STATUS = re.compile(r"(?i)\s*(?:(?:error: )?exit code:? -?\d+)?\s*\Z")
_PROGRAM = re.compile(r"(?:^|[;&|(\n])\s*(?!cd |echo |\w+=)([\w./\\~-]+(?: [a-z][a-z-]*\b){0,2})")
_PARTICULARS = re.compile(r"\S*[/\\]\S*|\b[0-9a-f]{7,}\b|\d+")


class FailureGroup(NamedTuple):
    """One way in which a Skill's steps fail. Its text, without secrets, is for the user alone."""

    command: str
    """The latest, or the tool's name if it takes none."""
    error: str
    """The line of its output that says what went wrong."""
    failures: int
    sessions: tuple[str, ...]
    worked: str
    """A like command that then succeeded. Empty if none did."""
    citations: tuple[str, ...]
    """As `ak sessions show` takes them, newest first."""
    current: bool
    """Whether it has happened to the Skill as it is now."""


class _Failure(NamedTuple):
    session: str
    citation: str
    current: bool
    command: str
    error: str
    worked: str


def group_failures(read: Iterable[tuple[Episode, list[Step]]]) -> list[FailureGroup]:
    """The failures that count against these uses, the most widespread first."""
    redactor = load_redactor(*PRIVATE)
    groups: dict[tuple[str, str], list[_Failure]] = defaultdict(list)
    for episode, steps in read:
        for failure in _failures(episode, [step for step in steps if step.action], redactor):
            program = _PROGRAM.search(failure.command)
            key = program[1] if program else failure.command, _PARTICULARS.sub("", failure.error)
            groups[key].append(failure)
    found = [
        FailureGroup(
            group[0].command,
            group[0].error,
            len(group),
            tuple(dict.fromkeys(each.session for each in group)),
            next((each.worked for each in group if each.worked), ""),
            tuple(each.citation for each in group),
            any(each.current for each in group),
        )
        for group in groups.values()
    ]
    return sorted(found, key=lambda group: (not group.current, -len(group.sessions)))


def _failures(episode: Episode, runs: Sequence[Step], redactor: Redactor) -> Iterator[_Failure]:
    def shown(text: str) -> str:
        return one_line(redactor.redact(printable(text)).text, _LONGEST)

    places = {run.line: at for at, run in reversed(list(enumerate(runs))) if run.failed}
    places = {run.line: at for at, run in enumerate(runs)} | places
    for moment in episode.moments:
        if moment.kind != "failure" or moment.skill != episode.skill or moment.first not in places:
            continue
        at = places[moment.first]
        run = runs[at]
        output = redactor.redact_output(run.text, printable(run.output)).text
        yield _Failure(
            episode.parent or episode.session,
            f"{episode.session}:{run.line}-{run.output_line}",
            moment.current,
            shown(run.text or run.tool),
            one_line(_error_line(output), _LONGEST),
            shown(_retry(run, runs[at + 1 : at + 1 + _RETRY_RUNS])),
        )


def _error_line(output: str) -> str:
    """The first line that speaks of an error. A traceback ends with its own."""
    lines = [line for line in output.splitlines() if not _STATUS.match(line)] or [output]
    if "Traceback (most recent call last)" in output:
        return lines[-1]
    line = next((line for line in lines if _ERROR.search(line)), lines[0])
    return re.sub("</?tool_use_error>", "", line)


def _retry(failed: Step, later: Iterable[Step]) -> str:
    words = failed.text.split()[:_LONGEST]
    for run in later:
        another = run.tool == failed.tool and not run.failed and run.text != failed.text
        if another and SequenceMatcher(None, words, run.text.split()[:_LONGEST]).ratio() >= _ALIKE:
            return run.text
    return ""
