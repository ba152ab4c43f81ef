"""Asking the user's own host which Skill its model really loads for a request."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentkit import Reminder, find_host
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import Progress
from agentkit.sdk.text import one_line
from agentkit_command_probe.hosts import PROBES

_MOST_FAILURES = 5
_GRACE_SECONDS = 3


class HostAnswer(NamedTuple):
    loaded: tuple[str, ...] = ()
    """The aliases of the Skills that the model went to load; the host's name for an unknown one."""
    error: str = ""
    """Why there is no answer. That says nothing of the Skills, so it must not count as a miss."""


class HostProbe:
    """One host, to be asked from the working directory. Making it sends nothing."""

    def __init__(self, runtime: str, jobs: int = 4, timeout: float = 120) -> None:
        self.host, self.jobs, self.timeout, cwd = find_host(runtime), jobs, timeout, Path.cwd()
        if not (probe := PROBES.get(self.host.name)):
            message, remedy = f"ak cannot ask {self.host.title}.", f"Use {' or '.join(PROBES)}."
            raise AkError("eval.host_unsupported", message, Exit.USAGE, remedy)
        if not shutil.which(probe.program):
            message = f"{self.host.title} is not installed: there is no `{probe.program}` on PATH."
            raise AkError("eval.host_failed", message)
        project = next((up for up in (cwd, *cwd.parents) if (up / ".git").exists()), cwd)
        self._probe, self._project, self._reminder = probe, str(project), Reminder(runtime)
        self.router = self._reminder.router
        skills = self.router.inferable
        self._aliases = {
            name: skill.alias
            for skill in skills
            for name in (skill.name, (skill.link or skill.path).split(os.sep)[-2])
        } | {skill.command: skill.alias for skill in skills}
        self._running: set[int] = set()

    def ask(
        self, requests: Sequence[tuple[str, bool]], progress: Progress | None = None
    ) -> list[HostAnswer]:
        """The answer to each request, given with whether the hook's note goes with it.

        Raises AkError if the first one fails. After five failures the rest are not sent.
        """
        prompts = [self._prompt(*request) for request in requests]
        failures: list[HostAnswer] = []

        def run(prompt: str) -> HostAnswer:
            if len(failures) >= _MOST_FAILURES:
                return HostAnswer(error=f"Not sent, after {_MOST_FAILURES} failures.")
            if (answer := self._run(command, prompt)).error:
                failures.append(answer)
            return answer

        pool = ThreadPoolExecutor(self.jobs)
        try:
            command = [self._probe.program, *self._probe.arguments(self._project)]
            # One goes alone, so that a refused login costs one request.
            answers = list(pool.map(run, prompts[:1]))
            if failures:
                raise RuntimeError(answers[0].error)
            for answer in pool.map(run, prompts[1:]):
                answers.append(answer)
                if progress:
                    progress(len(answers), len(prompts))
            return answers
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            message = f"{self.host.title} gave no answer: {one_line(str(error), 300)}"
            remedy = f"Check that `{self._probe.program}` works here, and is logged in."
            raise AkError("eval.host_failed", message, remedy=remedy) from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for group in list(self._running):
                _stop(group)

    def _prompt(self, request: str, with_hook: bool) -> str:
        note = self._reminder.note(request).text if with_hook else ""
        return (self._probe.noted if note else self._probe.prompt).format(
            request=request, note=note
        )

    def _run(self, command: list[str], prompt: str) -> HostAnswer:
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(prompt.encode())
            stdin.seek(0)
            process = subprocess.Popen(
                command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, start_new_session=True
            )
            self._running.add(process.pid)
            started = time.monotonic()
            clock = threading.Timer(self.timeout, _stop, [process.pid])
            clock.start()
            try:
                events = (json.loads(line) for line in process.stdout or () if line[:1] == b"{")
                names = self._probe.choice(events)
            except (RuntimeError, ValueError, LookupError) as error:
                return HostAnswer(error=one_line(str(error) or repr(error), 300))
            finally:
                clock.cancel()
                # Asked first, a host can finish writing its own settings.
                _stop(process.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_GRACE_SECONDS)
                _stop(process.pid)
                self._running.remove(process.pid)
                process.communicate()
            if names is not None:
                return HostAnswer(tuple(self._aliases.get(name, name) for name in names))
            if time.monotonic() - started >= self.timeout:
                return HostAnswer(error=f"It timed out after {self.timeout:g} seconds.")
            stderr.seek(0)
            said = stderr.read().decode(errors="replace")[-300:]
            return HostAnswer(error=one_line(said) or "It ended without an answer.")


def _stop(group: int, how: signal.Signals = signal.SIGKILL) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, how)
