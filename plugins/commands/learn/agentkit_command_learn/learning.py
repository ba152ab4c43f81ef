"""One run of `ak skills learn`: the Skills that it is about, their requests, and the answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agentkit.sdk.asking import ModelReply
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.output import Progress
from agentkit_command_learn.checking import take_answer
from agentkit_command_learn.excerpts import Excerpt
from agentkit_command_learn.request import DEFAULT_TOKENS, build_request
from agentkit_command_learn.sending import Asker, ModelRequest
from agentkit_command_learn.store import (
    WrittenRequest,
    read_stored,
    request_path,
    write_stored,
    writing,
)
from agentkit_command_learn.subjects import Scope, Subject

_MOST_SKILLS = 3


@dataclass(frozen=True)
class Study:
    """One Skill's part in a run."""

    subject: Subject
    request: ModelRequest | None = None
    """None if it has no use to read."""
    reply: ModelReply | None = None
    read: int = 0
    """How many uses a model has answered on in this run."""
    dropped: tuple[str, ...] = ()
    """Why each bad lesson of the reply was dropped."""
    error: AkError | None = None


def plan_studies(
    scope: Scope, skill: str | None = None, max_tokens: int = DEFAULT_TOKENS, reread: bool = False
) -> list[Study]:
    """The request for a Skill, or for those with the most unread uses. It writes nothing.

    The requests stay under `max_tokens` together. With no Skill named, any other that has open
    lessons gets a study too, without a request.
    """
    subjects = [scope.subject(skill)] if skill else scope.busiest(_MOST_SKILLS)
    studies = []
    for number, subject in enumerate(subjects):
        uses = subject.uses if reread else subject.unread
        try:
            request = build_request(scope, subject, uses, max_tokens // (len(subjects) - number))
        except AkError as error:
            if skill or error.code != "learn.over_cap":
                raise
            scope.warnings.append(Notice(error.code, f"Left out, since {error}"))
            continue
        studies.append(Study(subject, request if request.excerpts else None))
        max_tokens -= request.tokens
    if not skill:
        planned = {study.subject.notebook.path for study in studies}
        waiting = (each for each in scope.with_open_lessons() if each.notebook.path not in planned)
        studies += map(Study, waiting)
    return studies


def ask_host(
    studies: Sequence[Study], asker: Asker, waiting: Progress | None = None
) -> list[Study]:
    """Send the requests, and store each answer as it arrives. Get the user's consent first.

    A failure is kept as that study's `error`, and costs no other study its answer.
    """
    results = list(studies)
    requests = [study.request for study in studies if study.request]
    for request, outcome in asker.ask(requests, waiting):
        index = next(n for n, study in enumerate(studies) if study.request is request)
        if isinstance(outcome, AkError):
            results[index] = replace(studies[index], error=outcome)
            continue
        try:
            answered = answer_study(studies[index], outcome.text)
            results[index] = replace(answered, reply=outcome)
        except AkError as error:
            error.message = f"{request.about}: {error.message}"
            results[index] = replace(studies[index], reply=outcome, error=error)
    return results


def answer_study(study: Study, answer: str) -> Study:
    """Check and store any model's answer to a study's request."""
    answered = _answered(study.subject, study.request.excerpts if study.request else (), answer)
    return replace(answered, request=study.request)


def write_request(subject: Subject, request: ModelRequest, file: Path) -> None:
    """Write a request for any model to answer, and keep what it holds for `answer_request`."""
    request.write(file)
    with writing():
        written = WrittenRequest(excerpts=request.excerpts)
        write_stored(request_path(subject.notebook.path.name), written)


def answer_request(scope: Scope, skill: str, answer: str) -> Study:
    """Take the answer to the last request that was written, or else to the one due now."""
    subject = scope.subject(skill)
    written = read_stored(request_path(subject.notebook.path.name), WrittenRequest)
    request = written or build_request(scope, subject, subject.unread)
    return _answered(subject, request.excerpts, answer)


def _answered(subject: Subject, excerpts: Sequence[Excerpt], answer: str) -> Study:
    notebook, dropped = take_answer(subject, excerpts, answer)
    return Study(replace(subject, notebook=notebook), read=len(excerpts), dropped=dropped)
