"""A request leaving `ak`: into a file, or to the user's own host once they have agreed."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

from agentkit import HostClient
from agentkit.sdk.asking import ModelQuestion, ModelReply, NoAnswerError
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import is_within, write_whole
from agentkit.sdk.output import Progress, out
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import one_line, plural
from agentkit_command_learn.excerpts import Excerpt

# On the high side for English prose, and about right for commands, paths and Chinese.
_BYTES_A_TOKEN = 3


def tokens_in(text: str) -> int:
    """An estimate, rounded up."""
    return len(text.encode(errors="replace")) // _BYTES_A_TOKEN + 1


def wrapped(paragraphs: Iterable[str]) -> str:
    """A prompt as one element.

    A turn of that shape counts as a machine's. So even if the prompt is pasted into a host that
    saves its session, the words that it quotes never become evidence a second time.
    """
    return "\n\n".join(["<ak-request>", *paragraphs, "</ak-request>"])


class ModelRequest(NamedTuple):
    """All that a model is given for one answer. Everything in it has been redacted."""

    about: str
    """Its name in messages, such as the Skill's."""
    prompt: str
    schema: Mapping[str, Any]
    excerpts: tuple[Excerpt, ...] = ()
    waiting: int = 0
    """How many more episodes were due, and did not fit."""

    @property
    def tokens(self) -> int:
        return tokens_in(self.prompt) + tokens_in(json.dumps(self.schema))

    @property
    def projects(self) -> Counter[str]:
        """The folder of each project that it draws on, with how many episodes."""
        return Counter(excerpt.project for excerpt in self.excerpts)

    def size_json(self) -> dict[str, object]:
        projects = list(self.projects)
        return {"episodes": len(self.excerpts), "projects": projects, "tokens": self.tokens}

    def to_json(self) -> dict[str, object]:
        episodes = [
            {
                "id": excerpt.id,
                "session": excerpt.session,
                "from": excerpt.first,
                "to": excerpt.last,
            }
            for excerpt in self.excerpts
        ]
        return {"prompt": self.prompt, "schema": self.schema, "episodes": episodes}

    def write(self, file: Path) -> None:
        """The prompt, or `to_json` if the file's name ends in `.json`. A new file is private."""
        as_json = file.suffix.lower() == ".json"
        text = json.dumps(self.to_json(), indent=1) if as_json else self.prompt
        try:
            write_whole(file, text.encode(errors="replace"), mode=0o600)
        except OSError as error:
            raise AkError("learn.write_failed", f"Cannot write {file}: {error.strerror}.") from None

    def summary(self, noun: str = "use") -> str:
        """Such as `ship: 3 uses in ~/shop and 1 use in ~/blog, about 9,000 tokens`."""
        return f"{self.about}: {self.contents(noun)}"

    def contents(self, noun: str = "use") -> str:
        parts = [f"{plural(n, noun)} in {short_path(at)}" for at, n in self.projects.most_common()]
        summary = f"{' and '.join(parts)}, about {self.tokens:,} tokens"
        if self.waiting:
            sent = len(self.excerpts)
            summary += f" ({sent} of {sent + self.waiting} {noun}s; the rest wait for the next run)"
        return summary


class Asker:
    """The host and the model that will be asked. Making it sends nothing."""

    def __init__(self, runtime: str, model: str = "", timeout: float = 600) -> None:
        try:
            self._client = HostClient(runtime, timeout)
        except AkError as error:
            error.remedy = "Name another with --host, or use --request FILE with any model."
            raise
        self.host = self._client.host
        self.model = model or self._client.model.chosen_model()

    def consent_lines(
        self, requests: Sequence[ModelRequest], contents: str, noun: str = "use"
    ) -> list[str]:
        """What the user must be told before `ask`. `contents` says what the requests hold."""
        model = one_line(self.model) or "its default model"
        return [
            f"This asks {self.host.title} ({model}), on your account. It sends:",
            *(f"  {request.summary(noun)}" for request in requests),
            f"That is {contents}. "
            "Secrets, emails and personal numbers are removed; commands and paths stay.",
        ]

    def confirm(self, lines: Sequence[str]) -> bool:
        """Show what will be sent, and ask. `--yes` agrees; with nobody to ask, it is an error."""
        if out.yes:
            for line in lines:
                out.note(line)
            return True
        if not Terminal.is_available():
            remedy = "Add --yes to send it, or --request FILE to read it first."
            raise AkError("learn.confirmation_required", "\n".join(lines), Exit.USAGE, remedy)
        terminal = Terminal()
        for line in lines:
            terminal.say(line)
        return terminal.ask("Send it?", {"y": "yes", "n": "no"}, default="n") == "y"

    def ask(
        self, requests: Sequence[ModelRequest], waiting: Progress | None = None
    ) -> Iterator[tuple[ModelRequest, ModelReply | AkError]]:
        """Each request with its reply or its failure, as soon as that is in.

        `waiting` is told the seconds that have passed.
        """
        started = time.monotonic()
        pool = ThreadPoolExecutor(len(requests))
        try:
            pending = {pool.submit(self._ask, request): request for request in requests}
            while pending:
                done, _ = wait(pending, timeout=1, return_when=FIRST_COMPLETED)
                for future in done:
                    yield pending.pop(future), future.result()
                if waiting:
                    waiting(int(time.monotonic() - started), 0)
        finally:
            self._client.stop()
            pool.shutdown(wait=False, cancel_futures=True)

    def _ask(self, request: ModelRequest) -> ModelReply | AkError:
        question = ModelQuestion(request.prompt, request.schema, self.model)
        try:
            return self._client.ask(question, self._folder_for(request))
        except NoAnswerError as error:
            message = f"{self.host.title} gave no answer for {request.about}: {error}"
            program = self._client.model.program
            remedy = f"Check that `{program}` works and is logged in, and run this again."
            return AkError("learn.host_failed", message, remedy=remedy)

    def _folder_for(self, request: ModelRequest) -> str | None:
        """Where the host starts.

        A project's settings can choose the provider. They hold for its own episodes, which went
        there before, and never for those of another project or another host.
        """
        hosts = {excerpt.host for excerpt in request.excerpts}
        project, *others = request.projects
        if others or hosts != {self.host.name} or not os.path.isdir(project):
            return None
        return project


def short_path(path: str) -> str:
    home = str(Path.home())
    return one_line("~" + path[len(home) :] if is_within(path, home) else path)
