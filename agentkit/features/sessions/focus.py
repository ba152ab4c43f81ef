"""Choosing which turns of a long session to scan, since scanning costs more than reading."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from agentkit.features.sessions.attribution import Attribution
from agentkit.sdk.evidence import Turn

EDGE_TURNS = 100
"""This many of a session's first and last turns are scanned, whatever they are about."""
# The last turns are known only at the end, so they are held. This bounds their memory.
_MOST_HELD_EVENTS = 1000
# A request stays open for two more turns, and the Skill may be invoked in the one after.
_LEAD_TURNS = 3


def turns_to_scan(turns: Iterable[Turn], attribution: Attribution) -> Iterator[Turn]:
    """Leave out the middle turns that are far from any sign of the Skill.

    Each turn that is given must be read by `attribution` before the next is asked for.
    """
    shows_skill = attribution.target.shown_in
    held: deque[Turn] = deque()
    signs: deque[int] = deque()
    oldest = events = 0
    skipping = False
    for number, turn in enumerate(turns):
        held.append(turn)
        events += len(turn.events)
        if shows_skill(turn.events):
            signs.append(number)
        while number - oldest >= EDGE_TURNS or events > _MOST_HELD_EVENTS:
            old = held.popleft()
            events -= len(old.events)
            near = signs and signs[0] - oldest <= _LEAD_TURNS
            if near or oldest < EDGE_TURNS or (not skipping and attribution.on_task):
                skipping = False
                yield old
            elif not skipping:
                skipping = True
                attribution.lose_track()
            if near and signs[0] == oldest:
                signs.popleft()
            oldest += 1
    yield from held
