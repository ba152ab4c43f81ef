"""Failures that are the same across sessions, and what then worked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.episode import Moment
from agentkit.features.sessions.steps import Step, all_steps
from agentkit.features.sessions.transcripts import Sessions
from agentkit.sdk.evidence import Action, Cue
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
    """The latest. For another tool than the shell, its name and its file."""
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


def group_failures(moments: Iterable[Moment], files: Sessions) -> list[FailureGroup]:
    """The failures among these moments, the most widespread first."""
    by_session: dict[str, list[Moment]] = defaultdict(list)
    for moment in sorted(moments, key=lambda moment: moment.time, reverse=True):
        if moment.kind == "failure":
            by_session[moment.session].append(moment)
    groups: dict[tuple[str, str], list[_Failure]] = defaultdict(list)
    counted: set[tuple[str, tuple[str, str]]] = set()
    rules = load_redactor(*PRIVATE)
    for session, failed in by_session.items():
        transcript = files.reopen(session)
        steps = list(all_steps(transcript))
        redactor = rules.knowing((printable(step.text), printable(step.output)) for step in steps)
        for moment, run, later in _with_next_runs(failed, [step for step in steps if step.action]):
            output = redactor.redact_output(run.text, printable(run.output)).text
            call = run.text if run.action is Action.COMMAND else f"{run.tool} {run.text}"
            texts = call, _error_line(output), _retry(run, later)
            command, error, worked = (
                one_line(redactor.redact(printable(text)).text, _LONGEST) for text in texts
            )
            program = _PROGRAM.search(command)
            key = program[1] if program else command, _PARTICULARS.sub("", error)
            citation = f"{session}:{run.line}-{run.output_line}"
            whose = transcript.parent or session
            failure = _Failure(whose, citation, moment.current, command, error, worked)
            if (moment.key, key) not in counted:  # the same failure counts once in a use
                counted.add((moment.key, key))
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


def _with_next_runs(
    moments: Iterable[Moment], runs: list[Step]
) -> Iterator[tuple[Moment, Step, list[Step]]]:
    """Each moment's run, with the few after it."""
    waiting = {line: moment for moment in moments for line in (moment.first, *moment.repeated_at)}
    for after, run in enumerate(runs, 1):
        if run.line in waiting and (run.failed or waiting[run.line].cue is not Cue.TOOL_ERROR):
            yield waiting.pop(run.line), run, runs[after : after + _RETRY_RUNS]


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
