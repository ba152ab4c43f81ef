"""What a host declares so that its own model can be asked, on the user's account.

A declaration says how the host's program is started and what its output means.
`agentkit.HostClient` runs it. Nothing here is imported before a prompt.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol


class ModelQuestion(NamedTuple):
    """One question, to be answered in JSON and with no tools."""

    prompt: str
    schema: Mapping[str, Any]
    """The JSON Schema of the answer."""
    model: str = ""
    """The model's name as the host takes it; empty for the host's default."""


class ModelReply(NamedTuple):
    """What the model said. It is untrusted, and may not fit the schema."""

    text: str
    input_tokens: int | None = None
    """All that the model read, from a cache or not. None if the host does not say."""
    output_tokens: int | None = None


class NoAnswerError(Exception):
    """The host gave no answer. The message says why, in a sentence."""


class Workplace(Protocol):
    """Where the host's program is about to be started."""

    folder: Path
    """Its working directory."""
    scratch: Path
    """An empty, private folder for files that the arguments name. It is removed afterwards."""

    def output_of(self, *arguments: str) -> str:
        """Run the program for something that it knows, such as its settings, and asks no model."""


class HostModel:
    """Subclass this, and return it from `Host.model`.

    The program gets `message` on standard input, and prints its events as JSON Lines. It is
    stopped as soon as `choice` or `reply` returns. It must run no tool or hook, and keep no
    session.
    """

    program: str
    """The command that starts the host."""
    environment: Mapping[str, str] = {}
    """Variables to set while it is asked a question."""

    def message(self, text: str, note: str = "") -> str:
        """The input that gives the model this text, and after it a prompt hook's `note`.

        It must stay text: nothing in it may attach a file, run a command or load a Skill.
        """
        raise NotImplementedError

    def probe_arguments(self, place: Workplace) -> list[str]:
        """Arguments with which the model sees the user's Skills, and takes one step."""
        raise NotImplementedError

    def choice(self, events: Iterable[Any]) -> list[str] | None:
        """The Skills that a probed model went to load first, by name or folder.

        Returns None if the events end too early. Raises NoAnswerError for a failure.
        """
        raise NotImplementedError

    def chosen_model(self) -> str:
        """The model that the user has chosen for this host; empty if that is not known."""
        return ""

    def question_arguments(self, question: ModelQuestion, place: Workplace) -> list[str]:
        """Arguments with which the model sees only the message, and answers by the schema."""
        raise NotImplementedError

    def reply(self, events: Iterable[Any]) -> ModelReply | None:
        """The answer to a question. It ends and fails as `choice` does."""
        raise NotImplementedError
