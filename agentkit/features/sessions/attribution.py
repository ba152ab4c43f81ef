"""Deciding which of a session's signals are about one Skill.

Nothing in a transcript marks a Skill's end, so two things are followed from turn to turn: whether
the session is still on the Skill's task, and the last request that it has not served.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from agentkit.features.sessions.evidence import STRONG, Basis
from agentkit.features.sessions.findings import Findings
from agentkit.features.sessions.target import FEWEST_TERMS, Target, overlap, stands_alone, terms
from agentkit.features.sessions.transcripts import OPENINGS
from agentkit.sdk.evidence import (
    Action,
    Interruption,
    Kind,
    Place,
    Signal,
    SkillUse,
    ToolRun,
    Turn,
    UserWords,
)

# After more tool runs than this a request has had its answer, so a Skill that the user invokes
# next is the next step, such as a changelog after a fix, and not a second attempt.
_SMALL_ATTEMPT = 5
# A Skill that the agent invokes after this many runs is one step of the work, such as a last
# review, so the request is not one that should route to it.
_LATE_STEP = 25


@dataclass(slots=True)
class Request:
    """Followed until the next request, an invocation of the Skill, or the user's thanks."""

    words: UserWords
    basis: Basis | None
    """How the session stood to the Skill when it was made."""
    taken_for: Kind | None
    """What the scanners made of it. Only an invocation can show the rest to be requests."""
    first: bool
    """It opens the session, so it is no remark on work under way."""
    age: int = 0
    """Turns since."""
    effort: int = 0
    """Tool runs since."""
    served: bool = False
    """Another Skill was invoked for it."""
    disputed: bool = False
    """The user interrupted or corrected the attempt."""

    @property
    def text(self) -> str:
        return self.words.text

    @property
    def signal(self) -> Signal:
        return Signal(Kind.INTENDED_OUTCOME, self.words)

    @property
    def open(self) -> bool:
        """Whether the user may still be waiting for what they asked."""
        answered = self.served or self.effort > _SMALL_ATTEMPT
        return self.age <= 2 and (self.disputed or not answered)

    @property
    def corrects_skill(self) -> bool:
        """Whether an agent that invokes the Skill now is only having another try."""
        return self.taken_for is Kind.CORRECTION and self.basis in STRONG

    @property
    def is_task(self) -> bool:
        """Whether it should route, by itself, to a Skill that is invoked now."""
        if self.words.place is Place.ARGUMENTS:
            # In "/rollout staging first" the task is the command, and the words only qualify it.
            return len(terms(self.text)) > FEWEST_TERMS and self.effort <= _LATE_STEP
        return self.effort <= _LATE_STEP


Confidence = Callable[[str], str | None]
"""How surely a request routes to the Skill, such as `high`. None if it routes elsewhere."""

MOST_ROUTED = 25
"""How many of a session's likely requests are routed, to see whether the Skill was missed."""
# Turns that stay strong with no new sign of the Skill. More finds later corrections, and
# blames the Skill for more that it had no part in.
_FOLLOW_UP_TURNS = 6
# The share of terms from which two texts are taken to be about one task.
_RELATED = 0.25
# "/pdf" and "try the pdf skill on that file" lean on the request before them for their task.
_LEANING_TERMS = 3


class Attribution:
    """Feed it a session's turns in order, then `finish`."""

    def __init__(self, target: Target) -> None:
        self.uses = 0
        self.findings = Findings()
        self.target = target
        self._basis: Basis | None = None
        self._turns_left = 0
        self._worked = False
        self._topic = target.terms
        self._request: Request | None = None
        self._requested = False
        self._unserved: deque[tuple[Request, tuple[str, ...]]] = deque(maxlen=MOST_ROUTED)

    @property
    def on_task(self) -> bool:
        """Whether the next turn can be about the Skill without any sign of it."""
        return self._basis in STRONG

    def read(self, turn: Turn, signals: Mapping[int, Signal]) -> None:
        """Attribute one turn's signals, which are keyed by the `id` of their events."""
        touched, typed = self._survey(turn)
        for event in turn.events:
            signal = signals.get(id(event))
            if type(event) is UserWords:
                self._words(event, signal, touched, typed=event.line == typed)
            elif type(event) is SkillUse:
                self._use(event)
            elif type(event) is ToolRun:
                self._run(event, signal, touched)
            elif type(event) is Interruption:
                self._dispute()
                self._note(signal)

    def lose_track(self) -> None:
        """Some turns are passed over, so nothing carries on to the next that is read."""
        self._give_up_request()
        self._basis = None

    def finish(self, confidence: Confidence) -> Findings:
        """Add the requests that route to the Skill although it was not invoked for them."""
        self._give_up_request()
        for request, enough in self._unserved:
            if confidence(request.text) in enough:
                basis = request.basis if request.basis in STRONG else None
                self.findings.add(request.signal, basis or Basis.ROUTES_TO_SKILL, 0, task=True)
        return self.findings

    def _survey(self, turn: Turn) -> tuple[bool, int]:
        """Whether the turn touches the Skill's files, and the line where the user invoked it."""
        touched = False
        for event in turn.events:
            if type(event) is ToolRun or type(event) is Interruption:
                touched = touched or self.target.touched_by(event.target)
            elif type(event) is SkillUse and self.target.is_named(event.name):
                # Files are touched as a matter of course once the Skill is in use.
                return touched, event.line if event.by_user else 0
        return touched, 0

    def _words(self, words: UserWords, signal: Signal | None, touched: bool, typed: bool) -> None:
        signal = signal if words.text else None
        kind = signal.kind if signal else None
        corrects = kind is Kind.CORRECTION
        # Whoever names a Skill and has its files opened is working on it, not asking for it.
        asks = self.target.asked_for_in(words.text) and (corrects or not touched)
        missed = (typed or asks) and self._ask(words, corrects, typed)
        if words.place in OPENINGS:
            self._next_turn(words.text, kind, touched)
        if signal is None:
            self._unclassed(words)
            return
        if corrects:
            self._complain(words, signal)
        if corrects and (missed or (asks and self._basis not in STRONG)):
            self.findings.add(signal, Basis.NAMED_BY_USER, 0)
        else:
            self._note(signal)
        if kind is Kind.INTENDED_OUTCOME:
            self._hold(words, kind)
        elif kind is Kind.VERIFIED_SUCCESS:
            self._give_up_request()

    def _complain(self, words: UserWords, signal: Signal) -> None:
        """A report of trouble may correct the agent, or be what the Skill is wanted for."""
        waiting = self._request is not None and self._request.open
        if waiting or signal.opposes or words.place not in OPENINGS or not stands_alone(words.text):
            self._dispute()
        else:
            self._hold(words, Kind.CORRECTION)

    def _hold(self, words: UserWords, taken_for: Kind | None) -> None:
        self._give_up_request()
        self._request = Request(words, self._basis, taken_for, first=not self._requested)
        self._requested = True

    def _unclassed(self, words: UserWords) -> None:
        """A question is no evidence by itself, yet it can be what the Skill is wanted for."""
        answer = self._request is not None and self._request.open and "?" not in words.text
        if words.place in OPENINGS and not answer and len(terms(words.text)) >= FEWEST_TERMS:
            self._hold(words, None)

    def _ask(self, words: UserWords, corrects: bool, typed: bool) -> bool:
        """The user asks for the Skill. Was that for the request before?"""
        request = self._request
        if request is None:
            return False
        own, wanted = terms(words.text) - self.target.name_terms, terms(request.text)
        if len(own) <= _LEANING_TERMS:
            missed = corrects or request.open or overlap(wanted, self.target.terms) >= _RELATED
        else:
            missed = corrects or overlap(wanted, own) >= 2 * _RELATED
        if self.target.mentioned_in(request.text) and not (request.effort or corrects):
            # It was sent again before the agent could act on it.
            self._request, missed = None, False
        elif missed:
            basis = Basis.INVOKED_BY_HAND if typed else Basis.NAMED_BY_USER
            self.findings.add(request.signal, basis, 0, task=True)
            self._request = None
        self._give_up_request()
        return missed

    def _next_turn(self, text: str, kind: Kind | None, touched: bool) -> None:
        self._turns_left -= 1
        if self._request:
            self._request.age += 1
        if touched:
            self._resume(Basis.TOUCHED_FILES)
        elif self._basis and self.target.mentioned_in(text):
            self._resume(Basis.FOLLOW_UP)
        elif self._basis in STRONG:
            new = kind is Kind.INTENDED_OUTCOME and overlap(terms(text), self._topic) < _RELATED
            self._basis = Basis.LATER_TURN if new or self._turns_left < 0 else Basis.FOLLOW_UP

    def _use(self, use: SkillUse) -> None:
        request = self._request
        if not self.target.is_named(use.name):
            self._hand_over()
            if request:
                request.served = True
            return
        self.uses += 1
        self._worked = False
        self._topic = self.target.terms
        if request and (request.age == 0 or request.open) and not request.corrects_skill:
            self._request = None
            self._topic |= terms(request.text)
            self.findings.add(request.signal, Basis.INVOKING_TURN, self.uses, task=request.is_task)
        self._resume(Basis.INVOKING_TURN)

    def _hand_over(self) -> None:
        """Skills that are loaded together share a turn. One that comes later in it may be a step
        of this one, or the next job. In any other turn, it takes the session over.
        """
        self._turns_left = 0
        if self._basis is not Basis.INVOKING_TURN:
            self._basis = None
        elif self._worked:
            self._basis = Basis.LATER_TURN

    def _run(self, run: ToolRun, signal: Signal | None, touched: bool) -> None:
        self._worked = self._worked or run.action is not Action.SKILL
        if self._request:
            self._request.effort += 1
        if touched and self._basis not in STRONG and self.target.touched_by(run.target):
            self._resume(Basis.TOUCHED_FILES)
        if signal and self._basis:
            failed = signal.kind is Kind.FAILURE
            self._note(signal, self.target.file_in(run.target, run.output) if failed else None)

    def _note(self, signal: Signal | None, file: str | None = None) -> None:
        if signal is None or self._basis is None:
            return
        # Once the session has moved on, what it asks for and achieves says nothing of the Skill.
        if self._basis in STRONG or signal.kind in (Kind.CORRECTION, Kind.FAILURE):
            self.findings.add(signal, self._basis, self.uses, file=file)

    def _resume(self, basis: Basis) -> None:
        self._basis, self._turns_left = basis, _FOLLOW_UP_TURNS

    def _dispute(self) -> None:
        if self._request and self._request.age <= 1:
            self._request.disputed = True

    def _give_up_request(self) -> None:
        request, self._request = self._request, None
        if request is None or request.taken_for is not Kind.INTENDED_OUTCOME:
            return
        if request.basis not in STRONG and self.target.asked_for_in(request.text):
            self.findings.add(request.signal, Basis.NAMED_BY_USER, 0)
        elif enough := self._confidence_needed(request):
            self._unserved.append((request, enough))

    def _confidence_needed(self, request: Request) -> tuple[str, ...]:
        """With which confidences a route to the Skill would show that it was missed.

        Talk about a subject routes to its Skill as well, even with high confidence. So that is
        only one of three signs, and a miss takes two.
        """
        if (request.served and not request.disputed) or self.target.mentioned_in(request.text):
            return ()
        signs = (
            self.target.may_describe(request.text),
            (request.first or request.disputed) and self.target.may_suit(request.text),
        )
        return ("high", "medium") if all(signs) else ("high",) if any(signs) else ()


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
