"""Choosing the Skills to remind the model of, and wording the note. The model picks among them."""

import json
import os
import sys
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Protocol

from agentkit.core.files import cache_dir, locked
from agentkit.core.hosts import DEFAULT_HOST, find_host, read_listing
from agentkit.core.routing.index import StaleIndexError
from agentkit.core.routing.router import Router
from agentkit.core.routing.scoring import Candidate
from agentkit.features.hook.memory import KEPT_SECONDS, Log, muted_skills
from agentkit.features.hook.prompt import SMALL_TALK, request_in, words_of
from agentkit.sdk.errors import AkError
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

_MOST_SKILLS = 3
_BAR_IF_LEFT_OUT = 0.45
"""Low, since without the note the model has only the Skill's name to go by."""
_BAR_IF_LISTED = 0.71
"""High, since the model has the description already, and a needless note costs more than none."""
_RISE = 0.09
"""Added to that for each sign of mere talk: a long prompt, or one that opens on another matter."""
_UNUSED_NOTES = 3
_SHORT_BYTES = 60
"""A prompt this short is about what it matches. A longer one may only mention it."""
_LONGEST_DESCRIPTION = 300
_LONGEST_NAME = 128
# Reading this many Skills takes about a tenth of a second.
_MOST_CHANGES = 32
_MOST_FORESEEN = 2000
"""Past this, reading every entry is slow, and the names alone fill a list that has a budget."""
_OPENING = "Skills that may bear on this request. If one fits, {}; otherwise ignore this note."


class Memory(Protocol):
    """What is known of earlier notes: the hook's `Log`, or a replay's own."""

    def came_up(self, skill: str) -> bool:
        """Whether the model still has the Skill in mind from earlier in this session."""

    def outcomes(self, skill: str) -> Iterator[tuple[float, bool]]:
        """For each note of the Skill, newest first: its score, and whether a use followed."""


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
    ) -> None:
        self.host, self.cwd, self.transcript = find_host(runtime), cwd, transcript
        self.router = Router.load(cwd, runtime=runtime, as_host=True, most_changes=most_changes)
        self.muted = muted_skills()

    @cached_property
    def listed(self) -> Container[str]:
        """The Skills whose descriptions the host is known to show its model."""
        few = self.router.size <= _MOST_FORESEEN

        def skills() -> Iterator[Skill]:
            yield from self.router.skills if few else ()

        listing = read_listing(
            skills(),
            self.cwd,
            runtime=self.host.name,
            transcript=self.transcript,
            measured=self.router.measures if few else None,
        )
        return listing.described if listing.certain else ()

    def note(self, prompt: str, memory: Memory | None = None) -> Note:
        """The note for a prompt. Without `memory`, as on the hook's very first."""
        request = request_in(prompt, self.host)
        ranking = self.router.route(request).ranking if request else ()
        matches = (each for each in ranking if each.skill.command not in self.muted)
        long, lines, scores = len(request.encode()) > _SHORT_BYTES, [], {}
        for rank, match in enumerate(islice(matches, _MOST_SKILLS)):
            skill, name = match.skill, match.skill.command
            if match.score < _BAR_IF_LEFT_OUT or len(name) > _LONGEST_NAME:
                continue
            if memory and (memory.came_up(name) or (long and _is_talk(name, match.score, memory))):
                continue
            bar = _BAR_IF_LISTED + _RISE * (long + _opens_elsewhere(request, match))
            if not skill.name_only and name not in self.listed:
                more = skill.when_to_use if "when_to_use" in self.host.fields else ""
                description = " - ".join(filter(None, [skill.description, more]))
                lines.append(f"- {_quoted(name)}: {_quoted(description)}")
            elif not rank and match.score >= bar:
                lines.append(f"- {_quoted(name)}")
            else:
                continue
            scores[name] = match.score
        if not lines or not self.host.hook:
            return Note("", {})
        return Note("\n".join([_OPENING.format(self.host.hook.usage), *lines]), scores)


def _opens_elsewhere(request: str, match: Candidate) -> bool:
    """Whether its first real word is unmatched, as "link the PR" is by a Skill that opens PRs."""
    first = next((word for word in words_of(request) if word not in SMALL_TALK), "")
    # In other scripts the action may come last, or no space may end a word.
    return first.isascii() and not any(
        first in reason.term.lower().split() for reason in match.reasons
    )


def _is_talk(skill: str, score: float, memory: Memory) -> bool:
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


def answer(request: str, runtime: str, cwd: str, log: Log) -> str:
    """The hook's note. It never waits for a large index, which it leaves to another process."""
    try:
        reminder = Reminder(runtime, cwd, transcript=log.transcript, most_changes=_MOST_CHANGES)
    except StaleIndexError:
        from subprocess import DEVNULL, Popen

        # Without -P, a clone's own `agentkit` folder would be imported.
        command = [sys.executable, "-P", "-m", __name__, cwd, runtime]
        # The host waits until the hook's pipes close, so the child must not hold them.
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
        return ""
    note, scores = reminder.note(request, log)
    return note if note and log.add(scores) else ""


if __name__ == "__main__":
    os.nice(10)
    with locked(os.path.join(cache_dir(), "rebuild.lock"), 0, AkError("hook.busy", "Indexing.")):
        Router.load(sys.argv[1], runtime=sys.argv[2], as_host=True)
