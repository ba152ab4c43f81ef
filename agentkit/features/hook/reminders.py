"""Choosing the Skills to remind the model of, and wording the note. The model picks among them."""

import json
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol

from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.routing.router import Router
from agentkit.core.routing.scoring import RankedSkill
from agentkit.features.hook.memory import KEPT_SECONDS
from agentkit.features.hook.muting import muted_skills
from agentkit.features.hook.wording import repeats, request_in, turns_down
from agentkit.sdk.hosts import Listing
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

if TYPE_CHECKING:
    from agentkit.features.hook.reach import Reach

    class Memory(Protocol):
        """What is known of earlier notes: the hook's `Log`, or a replay's own."""

        def came_up(self, skill: str) -> bool:
            """Whether the model still has the Skill in mind from earlier in this session."""

        def outcomes(self, skill: str) -> Iterator[tuple[float, bool]]:
            """For each note of the Skill, newest first: its score, and whether a use followed."""


_MOST_SKILLS = 3
_LOWEST_SCORE = 0.45
"""Low, since without the note the model has only the Skill's name to go by."""
_UNUSED_NOTES = 3
_SHORT_BYTES = 60
"""A prompt this short is about what it matches. A longer one may only mention it."""
_LONGEST_DESCRIPTION = 300
_LONGEST_NAME = 128
_MOST_FORESEEN = 2000
"""Past this, reading every entry is slow, and the names alone fill a list that has a budget."""
_OPENING = "Skills that may bear on this request. If one fits, {}; otherwise ignore this note."


class Note(NamedTuple):
    text: str
    """Empty if the hook stays silent."""
    scores: dict[str, float]
    """The Skills in it, by the host's names, and how well each matched."""


class Reminder:
    """Writes the hook's notes for one host in one directory. It records nothing."""

    MEMORY_SECONDS = KEPT_SECONDS

    def __init__(
        self,
        runtime: str = DEFAULT_HOST,
        cwd: str | None = None,
        *,
        transcript: str = "",
        most_changes: int | None = None,
        write_cache: bool = True,
    ) -> None:
        self.host, self.cwd, self.transcript = find_host(runtime), cwd, transcript
        self.router = Router.load(
            cwd, runtime=runtime, as_host=True, most_changes=most_changes, write_cache=write_cache
        )
        self.muted = muted_skills()

    @cached_property
    def _listing(self) -> Listing:
        from agentkit.core.catalog.listing import read_listing  # most prompts match no Skill

        few = self.router.size <= _MOST_FORESEEN

        def skills() -> Iterator[Skill]:
            yield from self.router.skills if few else ()

        return read_listing(
            skills(),
            self.cwd,
            runtime=self.host.name,
            transcript=self.transcript,
            measured=self.router.measures if few else None,
        )

    @property
    def listed(self) -> Container[str]:
        """The Skills whose descriptions the host is known to show its model."""
        return self._listing.described if self._listing.certain else ()

    def reach(self) -> "Reach":
        """What the hook can add here. Before a first session, this assumes the default model."""
        from agentkit.features.hook.reach import Reach

        skills = self.router.inferable
        described = self._listing.described
        left_out = sum(not (each.name_only or each.command in described) for each in skills)
        return Reach(self.host.title, len(skills), left_out)

    def note(self, prompt: str, memory: "Memory | None" = None) -> Note:
        """The note for a prompt. Without `memory`, as on the hook's very first."""
        request = request_in(prompt, self.host)
        ranking = self.router.route(request).ranking if request else ()
        matches = (each for each in ranking if each.skill.command not in self.muted)
        lines, scores = [], {}
        for match in islice(matches, _MOST_SKILLS):
            name = match.skill.command
            if match.score < _LOWEST_SCORE or len(name) > _LONGEST_NAME:
                continue
            if turns_down(request, match.skill.bare_name) or (memory and memory.came_up(name)):
                continue
            if line := self._line(request, match, memory):
                lines.append(line)
                scores[name] = match.score
        if not lines or not self.host.hook:
            return Note("", {})
        return Note("\n".join([_OPENING.format(self.host.hook.usage), *lines]), scores)

    def _line(self, request: str, match: RankedSkill, memory: "Memory | None") -> str:
        """A description that the host left out; else the name alone, if an example asks for it."""
        skill = match.skill
        by_examples = any(reason.field == "examples" for reason in match.reasons)
        taught = by_examples and repeats(request, self.router.examples)
        if skill.name_only or skill.command in self.listed:
            return f"- {_quoted(skill.command)}" if taught else ""
        long = len(request.encode()) > _SHORT_BYTES
        if memory and long and not taught and _is_talk(skill.command, match.score, memory):
            return ""
        more = skill.when_to_use if "when_to_use" in self.host.fields else ""
        description = " - ".join(filter(None, [skill.description, more]))
        return f"- {_quoted(skill.command)}: {_quoted(description)}"


def _is_talk(skill: str, score: float, memory: "Memory") -> bool:
    """Whether a long prompt matches no better than the Skill's last notes, none of them taken up.

    Someone who builds a Git tool says "commit" all day, and means the Skill only in "commit this".
    """
    last = list(islice(memory.outcomes(skill), _UNUSED_NOTES))
    return (
        len(last) == _UNUSED_NOTES and not any(used for _, used in last) and score <= max(last)[0]
    )


def _quoted(text: str) -> str:
    """A Skill's own words on one short line. They can close neither the quotes nor a host's tag."""
    quoted = json.dumps(one_line(text, _LONGEST_DESCRIPTION), ensure_ascii=False)
    return quoted.replace("<", "\\u003c")
