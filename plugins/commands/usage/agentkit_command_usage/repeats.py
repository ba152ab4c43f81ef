"""What `ak skills learn --new` has to add: a request that recurs, and the Skills made for such."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from agentkit import Episode, agentkit_home, find_host
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.system import command_line
from agentkit.sdk.text import plural
from agentkit_command_usage.dossiers import Dossier
from agentkit_command_usage.lessons import can_learn
from agentkit_command_usage.model import RepeatedRequest
from agentkit_command_usage.places import home_folder
from agentkit_command_usage.suggestion import DraftAdvice, runtime_option
from agentkit_command_usage.wording import some

if TYPE_CHECKING:
    from agentkit_command_learn.new.suggestions import Suggestions, SuggestionStanding


class Proposals:
    """The Skills and changes that a model has proposed for recurring requests."""

    def __init__(self) -> None:
        self.warnings: list[Notice] = []
        self._stored: Suggestions | None = None
        self._standings: list[SuggestionStanding] = []
        if Path(agentkit_home(), "lessons", "new").is_dir() and can_learn():
            from agentkit_command_learn.new import suggestions  # slow to import

            try:
                self._stored = suggestions.Suggestions.read()
                self._standings = self._stored.standings()
            except AkError as error:
                self.warnings.append(Notice(error.code, str(error)))

    def created_at(self, dossier: Dossier) -> datetime | None:
        """When a Skill was made from a proposal, if it was."""
        for each, state, applied in self._standings:
            is_new = (each.kind, state) == ("new", "applied")
            if is_new and dossier.is_named(each.runtime, each.name, each.project):
                return applied
        return None

    def to_review(self) -> Iterator[DraftAdvice]:
        """A line for each host with proposals that wait for the user's decision."""
        waiting = [each.suggestion for each in self._standings if each.state == "open"]
        for host in sorted({each.runtime for each in waiting}):
            own = [each for each in waiting if each.runtime == host]
            names = [each.name for each in own]
            summary = (
                f"Review {plural(len(own), 'proposal')} for requests that you keep making: "
                f"{some(names)}."
            )
            causes = [each.id for each in own]
            yield DraftAdvice("lessons", f"new {host}", names, summary, _command(host), causes)

    def largest_repeat(self, episodes: Iterable[Episode]) -> RepeatedRequest | None:
        """The request that was made most with no Skill, of those that no model has judged."""
        if not can_learn():
            return None
        from agentkit_command_learn.new.repeats import largest_repeat

        stored = self._stored
        repeat = largest_repeat(e for e in episodes if not (stored and stored.has_seen(e)))
        if not repeat or not can_learn(*sorted({each.project for each in repeat.episodes})):
            return None
        try:
            find_host(repeat.host)
        except AkError:
            return None  # a reader may come without its host
        return RepeatedRequest(
            host=repeat.host, sessions=repeat.sessions, command=_command(repeat.host)
        )


def _command(host: str) -> str:
    words = ["ak", "skills", "learn", "--new", "--all-projects", *runtime_option(host)]
    return command_line(words, home_folder())
