"""One look at a history: its turns, their groups, and the Skills that are already there."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

from agentkit import load_catalog
from agentkit.sdk.skills import Skill
from agentkit_command_learn.excerpts import shortened
from agentkit_command_learn.lessons import short_digest
from agentkit_command_learn.new.groups import find_groups
from agentkit_command_learn.new.repeats import FEWEST_SESSIONS
from agentkit_command_learn.new.samples import Sampler
from agentkit_command_learn.new.suggestions import Occurrence, Suggestions, SuggestionStanding
from agentkit_command_learn.new.turns import WorkedTurn, read_turns
from agentkit_command_learn.subjects import Scope

_MOST_SERVED = 300
_LONGEST_REQUEST = 400


class JobSurvey:
    """Making it reads the transcripts in scope. It asks no model, and stores nothing."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.turns = list(read_turns(scope.history, scope.episodes))
        self.sampler = Sampler(scope.history)
        self.groups = find_groups(self.turns)

    @property
    def key(self) -> str:
        """The same in every run on this host and project, or on all projects."""
        projects = [] if self.scope.all_projects else [min(self.projects, default=self.scope.here)]
        return short_digest(self.scope.host.name, *projects)

    @cached_property
    def projects(self) -> set[str]:
        return {episode.project for episode in self.scope.episodes}

    @property
    def newest(self) -> datetime | None:
        return max((turn.time for turn in self.turns), default=None)

    @property
    def has_enough(self) -> bool:
        """Whether anything could recur."""
        return len({turn.session for turn in self.turns}) >= FEWEST_SESSIONS

    @property
    def has_news(self) -> bool:
        """Whether there is a turn that came after a model's last answer."""
        answered = Suggestions.read().answered.get(self.key)
        return not answered or any(turn.time > answered for turn in self.turns)

    def standings(self) -> list[SuggestionStanding]:
        """Those of this host's suggestions whose job came up in these projects."""
        return [
            standing
            for standing in Suggestions.read().standings()
            if standing.suggestion.runtime == self.scope.host.name
            and any(each.project in self.projects for each in standing.suggestion.occurrences)
        ]

    @cached_property
    def uses(self) -> Counter[str]:
        """How often each Skill was used, whether or not it is installed now."""
        return Counter(episode.skill for episode in self.scope.episodes if episode.skill)

    @cached_property
    def installed(self) -> dict[Skill, str | None]:
        """Each Skill that these sessions would have now, with its project if it has one."""
        scope = self.scope
        own = load_catalog(Path.home(), runtime=scope.host.name, as_host=True).skills
        found: dict[Skill, str | None] = dict.fromkeys(_loaded(own))
        paths = {skill.path for skill in found}
        permitted = {episode.session for episode in scope.episodes}
        for session in scope.history.sessions:
            if session.id in permitted:
                for skill in _loaded(scope.history.setting(session).skills):
                    if skill.path not in paths:
                        paths.add(skill.path)
                        found[skill] = session.project
        return found

    def words_of(self, occurrences: Iterable[Occurrence]) -> tuple[str, ...]:
        """The prompts at these places, redacted and cut short."""
        by_place = {(turn.session, turn.line): turn for turn in self.turns}
        turns = filter(None, (by_place.get((each.session, each.line)) for each in occurrences))
        return tuple(self._words(list(turns)).values())

    @cached_property
    def served(self) -> dict[str, str]:
        """The newest requests for which the model chose an installed Skill, each with its name."""
        uses = (e for e in self.scope.episodes if e.path and e.invoker == "model" and not e.parent)
        turns = [WorkedTurn(use, use.request, use.started, ()) for use in uses if use.request]
        words = self._words(turns[:_MOST_SERVED])
        return {words[t.id]: str(t.episode.skill) for t in turns if words.get(t.id)}

    def _words(self, turns: Sequence[WorkedTurn]) -> dict[str, str]:
        prompts = self.sampler.read(turns).prompts
        return {t.id: shortened(prompts[t.id], _LONGEST_REQUEST) for t in turns if t.id in prompts}


def _loaded(skills: Iterable[Skill]) -> Iterable[Skill]:
    return (skill for skill in skills if skill.installed)
