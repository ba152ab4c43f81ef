"""A proposed Skill or change, and where these are kept: `$AGENTKIT_HOME/lessons/new`.

Other plugins may import this: it reads no transcript.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from agentkit import Episode
from agentkit_command_learn.lessons import Certainty, Frozen, short_digest
from agentkit_command_learn.standing import LessonState, candidate_states
from agentkit_command_learn.store import lessons_folder, read_stored, write_stored, writing

SuggestionKind = Literal["new", "change"]


class Occurrence(NamedTuple):
    """A prompt that asked for a job."""

    session: str
    line: int
    project: str


class Suggestion(Frozen):
    """A new Skill, or a change to one that should have served a recurring job."""

    id: str
    kind: SuggestionKind
    name: str
    confidence: Certainty
    reason: str
    description: str
    """For a change, empty if it stays as it is."""
    body: str
    """Empty for a change."""
    automatic: bool = False
    """Whether a manual-only Skill is opened to the model."""
    runtime: str
    project: str | None
    """The folder that the Skill belongs to; None if it is user-wide."""
    directory: str
    """A folder in which it was asked for."""
    occurrences: tuple[Occurrence, ...]
    requests: tuple[str, ...]
    """Some of their words, redacted."""
    others: dict[str, str] = {}  # noqa: RUF012 (pydantic copies a default)
    """Like requests that another Skill served, redacted, each with that Skill."""
    dismissed: bool = False
    candidate: str | None = None
    """The id of the candidate that it became when it was accepted."""

    @property
    def sessions(self) -> int:
        return len({each.session for each in self.occurrences})


class SuggestionStanding(NamedTuple):
    suggestion: Suggestion
    state: LessonState
    applied: datetime | None = None


class Suggestions(Frozen):
    """All that a model has proposed, for every project and host."""

    version: Literal[1] = 1
    suggestions: tuple[Suggestion, ...] = ()
    answered: dict[str, datetime] = {}  # noqa: RUF012 (pydantic copies a default)
    """For each `Survey.key`, the time of the newest turn when a model last answered."""

    @staticmethod
    def path() -> Path:
        return lessons_folder() / "new" / "suggestions.json"

    @classmethod
    def read(cls) -> "Suggestions":
        return read_stored(cls.path(), cls) or cls()

    @classmethod
    def update(cls, change: Callable[["Suggestions"], "Suggestions"]) -> None:
        """Change what is stored. What another command stored meanwhile is kept."""
        with writing():
            write_stored(cls.path(), change(cls.read()))

    def adding(self, changed: Iterable[Suggestion]) -> "Suggestions":
        """With these added, or in place of those with their ids."""
        by_id = {each.id: each for each in (*self.suggestions, *changed)}
        return self.model_copy(update={"suggestions": tuple(by_id.values())})

    def has_seen(self, episode: Episode) -> bool:
        """Whether a model has answered on its project, or on all, since it began."""
        keys = short_digest(episode.host), short_digest(episode.host, episode.project)
        return any(episode.started <= self.answered[key] for key in keys if key in self.answered)

    def standings(self) -> list[SuggestionStanding]:
        """What has become of each, in the order in which they were proposed."""
        states = candidate_states(each.candidate for each in self.suggestions)
        return [
            SuggestionStanding(each, "dismissed")
            if each.dismissed
            else SuggestionStanding(each, *states.get(each.candidate, ("open", None)))
            for each in self.suggestions
        ]


class Offer(Frozen):
    """What the ids in a request stood for, to check its answer against."""

    version: Literal[1] = 1
    evidence: dict[str, tuple[Occurrence, ...]]
    newest: datetime | None
    """The time of the newest turn then."""

    @staticmethod
    def path(key: str) -> Path:
        """Where that of the last `--request` is kept, given its `Survey.key`."""
        return lessons_folder() / "new" / f"request-{key}.json"
