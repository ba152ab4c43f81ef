"""Asking the user's own host which Skill its model really loads for a request."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from agentkit import HostClient, Reminder
from agentkit.sdk.asking import NoAnswerError
from agentkit.sdk.errors import AkError
from agentkit.sdk.output import Progress

_MOST_FAILURES = 5
_ERROR_CODES = {"host.unsupported": "eval.host_unsupported", "host.missing": "eval.host_failed"}


class HostAnswer(NamedTuple):
    loaded: tuple[str, ...] = ()
    """The aliases of the Skills that the model went to load; the host's name for an unknown one."""
    error: str = ""
    """Why there is no answer. That says nothing of the Skills, so it must not count as a miss."""


class HostProbe:
    """One host, to be asked from the working directory. Making it sends nothing."""

    def __init__(self, runtime: str, jobs: int = 4, timeout: float = 120) -> None:
        try:
            self._client = HostClient(runtime, timeout)
        except AkError as error:
            error.code = _ERROR_CODES.get(error.code, error.code)
            raise
        self.host = self._client.host
        self._jobs = jobs
        self._reminder = Reminder(runtime)
        self.router = self._reminder.router
        skills = self.router.inferable
        self._aliases = {
            name: skill.alias
            for skill in skills
            for name in (skill.name, Path(skill.link or skill.path).parent.name)
        } | {skill.command: skill.alias for skill in skills}

    def ask(
        self, requests: Sequence[tuple[str, bool]], progress: Progress | None = None
    ) -> list[HostAnswer]:
        """The answer to each request, given with whether the hook's note goes with it.

        Raises AkError if the first one fails. After five failures the rest are not sent.
        """
        texts = [text for text, _ in requests]
        notes = [self._reminder.note(text).text if hook else "" for text, hook in requests]
        failures: list[str] = []

        def run(text: str, note: str) -> HostAnswer:
            if len(failures) >= _MOST_FAILURES:
                return HostAnswer(error=f"Not sent, after {_MOST_FAILURES} failures.")
            try:
                names = self._client.probe(text, note)
            except NoAnswerError as error:
                failures.append(str(error))
                return HostAnswer(error=str(error))
            return HostAnswer(tuple(self._aliases.get(name, name) for name in names))

        pool = ThreadPoolExecutor(self._jobs)
        try:
            # One goes alone, so that a refused login costs one request.
            answers = list(pool.map(run, texts[:1], notes[:1]))
            if failures:
                message = f"{self.host.title} gave no answer: {failures[0]}"
                remedy = f"Check that `{self._client.model.program}` works here, and is logged in."
                raise AkError("eval.host_failed", message, remedy=remedy)
            for answer in pool.map(run, texts[1:], notes[1:]):
                answers.append(answer)
                if progress:
                    progress(len(answers), len(requests))
            return answers
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            self._client.stop()
