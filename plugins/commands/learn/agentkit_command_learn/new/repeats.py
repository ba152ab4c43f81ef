"""The request that was repeated most. Other plugins may import this: it reads no file."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from agentkit import Episode

FEWEST_SESSIONS = 3


class Repeat(NamedTuple):
    """A request that no Skill served, without its words."""

    host: str
    episodes: tuple[Episode, ...]

    @property
    def sessions(self) -> int:
        return len({episode.session for episode in self.episodes})


def largest_repeat(episodes: Iterable[Episode]) -> Repeat | None:
    """That which set the agent to work in the most sessions of one host, if any recurs.

    Only the same opening words count here. `ak skills learn --new` reads the prompts, and so may
    find that its group is larger.
    """
    alike: dict[tuple[str, int], list[Episode]] = defaultdict(list)
    for episode in episodes:
        if not episode.skill and episode.runs and episode.prompts and episode.prompts[0].likeness:
            alike[episode.host, episode.prompts[0].likeness].append(episode)
    repeats = (Repeat(host, tuple(own)) for (host, _), own in alike.items())
    largest = max(repeats, key=lambda each: each.sessions, default=None)
    return largest if largest and largest.sessions >= FEWEST_SESSIONS else None
