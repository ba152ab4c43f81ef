"""Starting the user's own host, to put a question or a probe to its model."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from agentkit.core.hosts import find_host, list_hosts
from agentkit.sdk.asking import ModelQuestion, ModelReply, NoAnswerError
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.system import Job, StrPath, find_program, runnable
from agentkit.sdk.text import one_line

T = TypeVar("T")

_GRACE_SECONDS = 3
_LOOKUP_SECONDS = 60
_LONGEST_CAUSE = 300


@dataclass(eq=False)
class _Workplace:
    program: str
    folder: Path
    scratch: Path
    job: Job | None = None
    stopped: bool = False

    def output_of(self, *arguments: str) -> str:
        done = subprocess.run(
            runnable([self.program, *arguments]),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_LOOKUP_SECONDS,
        )
        if done.returncode:
            raise NoAnswerError(done.stderr)
        return done.stdout


class HostClient:
    """One host's model, on the user's account. Making it sends nothing.

    It asks for no consent and redacts nothing: both are the caller's to do. Several threads may
    use it at once, and `stop` ends what they have started.
    """

    def __init__(self, runtime: str, timeout: float = 120) -> None:
        self.host = find_host(runtime)
        self.timeout = timeout
        model = self.host.model()
        if model is None:
            others = " or ".join(host.name for host in list_hosts() if host.model())
            message = f"ak cannot ask {self.host.title}."
            raise AkError("host.unsupported", message, Exit.USAGE, f"Use {others}.")
        program = find_program(model.program)
        if program is None:
            message = f"{self.host.title} is not installed: there is no `{model.program}` on PATH."
            raise AkError("host.missing", message)
        self.model = model
        self._program = os.path.abspath(program)
        self._running: set[_Workplace] = set()

    def ask(self, question: ModelQuestion, folder: StrPath | None = None) -> ModelReply:
        """The model's answer, given with no tool, hook or saved session. Raises NoAnswerError.

        The host starts in `folder`, whose project may choose its provider; or else in an empty
        one, where only the user's own settings hold.
        """
        with self._workplace(folder) as place:
            arguments = self.model.question_arguments(question, place)
            message = self.model.message(question.prompt)
            environment = {**os.environ, **self.model.environment}
            return self._run(arguments, message, self.model.reply, place, environment)

    def probe(self, request: str, note: str = "") -> list[str]:
        """The Skills, by name or folder, that the model first goes to load for a request.

        The host starts in the working directory. `note` is what a prompt hook would add.
        Raises NoAnswerError.
        """
        with self._workplace(Path.cwd()) as place:
            arguments = self.model.probe_arguments(place)
            message = self.model.message(request, note)
            return self._run(arguments, message, self.model.choice, place, os.environ)

    def stop(self) -> None:
        """End every run that is going, or is about to start the host."""
        for place in list(self._running):
            place.stopped = True
            if place.job:
                place.job.stop()

    @contextmanager
    def _workplace(self, folder: StrPath | None) -> Iterator[_Workplace]:
        """A place for one run. Whatever goes wrong in it becomes a NoAnswerError of one line."""
        with tempfile.TemporaryDirectory(prefix="ak-", ignore_cleanup_errors=True) as scratch:
            place = _Workplace(self._program, Path(folder or scratch), Path(scratch))
            self._running.add(place)
            try:
                yield place
            except (NoAnswerError, OSError, subprocess.TimeoutExpired) as error:
                raise NoAnswerError(one_line(str(error), _LONGEST_CAUSE)) from None
            except (ValueError, LookupError, TypeError) as error:
                cause = one_line(repr(error), _LONGEST_CAUSE)
                raise NoAnswerError(f"Its output was not understood: {cause}") from None
            finally:
                self._running.remove(place)

    def _run(
        self,
        arguments: list[str],
        message: str,
        read: Callable[[Iterable[Any]], T | None],
        place: _Workplace,
        environment: Mapping[str, str],
    ) -> T:
        """Run the program until `read` has found what it wants among the events."""
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(message.encode(errors="replace"))
            stdin.seek(0)
            job = place.job = Job(
                [self._program, *arguments],
                cwd=place.folder,
                env=environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
            started = time.monotonic()
            with self._watching(job):
                if place.stopped:
                    raise NoAnswerError("It was stopped.")
                lines = job.process.stdout or ()
                found = read(json.loads(line) for line in lines if line.startswith(b"{"))
            if found is not None:
                return found
            if time.monotonic() - started >= self.timeout:
                raise NoAnswerError(f"It timed out after {self.timeout:g} seconds.")
            stderr.seek(0)
            said = stderr.read().decode(errors="replace")[-_LONGEST_CAUSE:]
            raise NoAnswerError(said.strip() or "It ended without an answer.")

    @contextmanager
    def _watching(self, job: Job) -> Iterator[None]:
        """End a job at the deadline, or else when the block is left."""
        clock = threading.Timer(self.timeout, job.stop)
        clock.start()
        try:
            yield
        finally:
            clock.cancel()
            job.stop(_GRACE_SECONDS)  # asked first, a host can finish writing its own settings
            job.process.communicate()
