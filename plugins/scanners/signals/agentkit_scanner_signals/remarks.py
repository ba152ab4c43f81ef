"""Evidence in the user's words: corrections, confirmations and requests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agentkit.sdk.evidence import (
    AgentText,
    Cue,
    Event,
    Interruption,
    Kind,
    Place,
    Signal,
    ToolRun,
    Turn,
    UserWords,
)

from .wording import Wording

# An agent concedes in the first words of a reply, and asks in the last.
_EDGE = 80
# Two weak signs make a correction. One would halve the precision.
_ENOUGH = 2


def remarks(turn: Turn) -> Iterator[Signal]:
    """At most one signal for each thing that the user said in the turn."""
    events = [*turn.before, *turn.events]
    for position in range(len(turn.before), len(events)):
        words = events[position]
        if isinstance(words, UserWords) and words.text:
            signal = _judge(words, events[:position], events[position + 1 :])
            if signal:
                yield signal


def _judge(words: UserWords, earlier: Sequence[Event], later: Sequence[Event]) -> Signal | None:
    said = Wording(words.text)
    if not all(isinstance(event, UserWords) for event in earlier):
        cue = _cue(words, earlier)
        if _corrects(said, cue, earlier, later):
            return Signal(Kind.CORRECTION, words, cue, favours=said.favours, opposes=said.opposes)
        if said.confirms:
            return Signal(Kind.VERIFIED_SUCCESS, words, Cue.CONFIRMATION)
        if said.inquires or words.place is Place.ANSWER or (said.answers and _asked(earlier)):
            return None
    return Signal(Kind.INTENDED_OUTCOME, words) if said.has_substance else None


def _cue(words: UserWords, earlier: Sequence[Event]) -> Cue:
    if words.place is Place.REJECTION:
        return Cue.REJECTION
    if isinstance(stop := earlier[-1], Interruption):
        return Cue.REJECTION if stop.rejected else Cue.INTERRUPTION
    return Cue.MID_TURN if words.place is Place.MID_TURN else Cue.WORDING


def _corrects(said: Wording, cue: Cue, earlier: Sequence[Event], later: Sequence[Event]) -> bool:
    if not said.has_substance:
        # A bare "no" to a question is its answer.
        return said.objects and not _asked(earlier)
    if said.objects:
        return True
    weight = said.doubts
    if said.revises:
        weight += 1 if _asked(earlier) else 2
    if cue is Cue.REJECTION:
        weight += 1 if said.inquires else 2
    elif cue is not Cue.WORDING:
        weight += 1
    # "You're right" also answers a plain question, so a question needs a doubt of its own.
    return weight >= _ENOUGH or ((weight > 0 or not said.inquires) and _conceded(later))


def _asked(earlier: Sequence[Event]) -> bool:
    last = earlier[-1]
    return isinstance(last, AgentText) and "?" in last.text[-_EDGE:]


def _conceded(later: Sequence[Event]) -> bool:
    reply = next((event for event in later if not isinstance(event, ToolRun)), None)
    return isinstance(reply, AgentText) and Wording(reply.text[:_EDGE]).concedes
