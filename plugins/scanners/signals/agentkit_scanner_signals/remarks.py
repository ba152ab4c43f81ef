"""Evidence in the user's words: corrections, confirmations and requests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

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

from .sentence import words_of
from .wording import Wording

# The points that make a correction. Half a point more trades about 5% of recall for precision.
_ENOUGH = 3.5
_STRUCTURE = {Cue.REJECTION: 4, Cue.INTERRUPTION: 3, Cue.MID_TURN: 2, Cue.WORDING: 0}
# An agent concedes in the first words of a reply, sums up near its end, and asks in the last.
_EDGE = 80
_SUMMARY = 240
# The share of words that a message keeps when it is sent again with a small change.
_RESENT = 0.75
_CARRY_ON = re.compile(
    r"(?i)(?:^|[.,;!]\s*|\b(?:please|can|now|just) )"
    r"(?:continue|resume|proceed|carry on|keep going|go on|pick up|try again|retry)"
    r"(?: (?:from )?where\b[^.,]*| with (?:the|your) (?:task|work|plan)| please| now)?"
    r"(?:\W*\Z|[.,;!](?! *but\b))"
)
_FIRST_SENTENCE = re.compile(r"(?<=[.?!])\s|\n")


class _Setting(NamedTuple):
    """What surrounds the user's words."""

    cue: Cue
    agent_said: str
    agent_replied: str
    resumes: bool
    """They tell an interrupted agent to carry on, which takes the interruption back."""

    @property
    def asked(self) -> bool:
        return self.cue is Cue.WORDING and "?" in self.agent_said[-_EDGE:]

    @property
    def claimed(self) -> bool:
        return Wording(self.agent_said[-_SUMMARY:]).claims()

    @property
    def conceded(self) -> bool:
        return Wording(self.agent_replied[:_EDGE]).concedes()


def remarks(turn: Turn) -> Iterator[Signal]:
    """At most one signal for each thing that the user said in the turn."""
    events = [*turn.before, *turn.events]
    for position, words in enumerate(turn.events, len(turn.before)):
        if isinstance(words, UserWords) and words.text:
            signal = _judge(words, _setting(words, events, position))
            if signal:
                yield signal


def _judge(words: UserWords, setting: _Setting | None) -> Signal | None:
    said = Wording(words.text)
    blames = words.place is not Place.ARGUMENTS and said.blame() >= _ENOUGH
    if blames or (setting and _corrects(said, words.place, setting)):
        favours, opposes = said.preferences()
        cue = setting.cue if setting else Cue.WORDING
        if not blames and _debates(said, words.text, bool(favours or opposes)):
            cue = Cue.DISCUSSION
        return Signal(Kind.CORRECTION, words, cue, favours=favours, opposes=opposes)
    if setting:
        if said.confirms():
            return Signal(Kind.VERIFIED_SUCCESS, words, Cue.CONFIRMATION)
        answers = words.place is Place.ANSWER or (setting.asked and said.answers())
        if answers or said.inquires or setting.resumes:
            return None
    return Signal(Kind.INTENDED_OUTCOME, words) if said.has_substance() else None


def _debates(said: Wording, text: str, prefers: bool) -> bool:
    """Whether a correction weighs an idea about the work, and does not plainly object to it."""
    if said.is_long():
        debates = True
    else:
        mild = said.speaks_as_peer() or said.objection() < _ENOUGH
        debates = said.wonders() and mild and not prefers
    first = Wording(_FIRST_SENTENCE.split(text[:_SUMMARY])[0])
    return debates and (first.wonders() or first.objection() < _ENOUGH)


def _corrects(said: Wording, place: Place, setting: _Setting) -> bool:
    if not said.has_substance():
        # A bare "no" to a question is its answer.
        return not setting.asked and said.objection() >= _ENOUGH
    points = said.objection() + _STRUCTURE[setting.cue]
    if place is Place.ARGUMENTS:
        # What follows a command is its task, which often describes a fault.
        points -= 2
    elif setting.asked:
        points -= 2 if said.answers() else 1
    elif setting.cue is Cue.REJECTION and said.inquires:
        points -= 1
    if not 0 <= points < _ENOUGH:
        return points > 0
    # The agent's words are read only where they decide. A claim of work done is worth a point.
    if points + 1 >= _ENOUGH and setting.cue is Cue.WORDING and setting.claimed:
        return True
    # "You're right" also answers a plain question, so a question needs a sign of its own.
    return (points > 1 or not said.inquires) and setting.conceded


def _setting(words: UserWords, events: list[Event], position: int) -> _Setting | None:
    """Nothing until the agent has acted, or for a request that was stopped and is sent again."""
    if all(isinstance(event, UserWords) for event in islice(events, position)):
        return None
    last, resumes = events[position - 1], False
    cue = Cue.MID_TURN if words.place is Place.MID_TURN else Cue.WORDING
    if isinstance(last, Interruption):
        earlier = [event for event in events[:position] if isinstance(event, UserWords)]
        if earlier and _is_resent(earlier[-1].text, words.text):
            return None
        resumes = bool(_CARRY_ON.search(words.text[-_SUMMARY:]))
        if words.place is not Place.ARGUMENTS and not resumes:
            cue = Cue.REJECTION if last.rejected else Cue.INTERRUPTION
    if words.place is Place.REJECTION:
        cue = Cue.REJECTION
    later = islice(events, position + 1, None)
    reply = next((event for event in later if not isinstance(event, ToolRun)), None)
    return _Setting(cue, _text_of(last), _text_of(reply), resumes)


def _is_resent(first: str, second: str) -> bool:
    return SequenceMatcher(None, words_of(first), words_of(second)).ratio() >= _RESENT


def _text_of(event: Event | None) -> str:
    return event.text if isinstance(event, AgentText) else ""
