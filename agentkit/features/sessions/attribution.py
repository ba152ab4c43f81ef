"""Deciding which of a session's signals are about one Skill.

Few transcripts mark a Skill's end, so two things are followed from turn to turn: whether the agent
is still doing the Skill's work, and the last request that the Skill has not served.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from agentkit.features.sessions.scanning import LazyTurn
from agentkit.features.sessions.shell import scripts_run
from agentkit.features.sessions.target import (
    FEWEST_TERMS,
    Basis,
    Mention,
    Target,
    is_command,
    is_foreign,
    is_given,
    is_question,
    overlap,
    spoken_of,
    stands_alone,
    states_task,
    terms,
)
from agentkit.features.sessions.transcripts import OPENINGS
from agentkit.sdk.evidence import (
    Action,
    Cue,
    ErrorClass,
    HostNote,
    Interruption,
    Kind,
    Place,
    Signal,
    SkillUse,
    ToolRun,
    Topic,
    UserWords,
    Via,
)

Confidence = Callable[[str], str | None]
"""How surely a request routes to the Skill, such as `high`. None if it routes elsewhere."""

MOST_ROUTED = 25
"""How many of a session's likely requests are routed, to see whether the Skill was missed."""
LEAD_TURNS = 3
"""A request stays open for two more turns, and the Skill may be invoked in the one after."""
# Turns that stay the Skill's with no new sign of it. More finds later corrections, and blames the
# Skill for more that it had no part in.
_FOLLOW_UP_TURNS = 6
# More tool runs than these are a piece of work of their own: they answer a request, end a
# follow-up, and are past the first steps that a Skill's instructions led to.
FEW_RUNS = 5
# A Skill that the agent invokes after this many runs is one step of the work, such as a last
# review, so the request is not one that should route to it.
LATE_STEP = 25
# The share of terms from which two texts are taken to be about one task.
_RELATED = 0.25
# "No, keep it on one line" can only be about what just happened. A longer one names its subject.
_REACTION_TERMS = 5
# These show a fault in the work in hand, even if the Skill said to run the command.
_CHECKS = (
    ErrorClass.TESTS_FAILED,
    ErrorClass.BUILD_FAILED,
    ErrorClass.LINT_FAILED,
    ErrorClass.MERGE_CONFLICT,
)


class AttributedSignal(NamedTuple):
    """A signal with its reason for being here. Its text has not been redacted yet."""

    signal: Signal
    basis: Basis
    first: int
    last: int
    use: int
    """Which of the session's uses of the Skill it follows, counted from 1."""
    task: bool
    file: str | None
    calls: tuple[int, ...]
    """The line of each run that it stands for."""

    @property
    def text(self) -> str:
        """The user's words; empty when the signal is on any other event."""
        return self.signal.event.text if type(self.signal.event) is UserWords else ""

    @property
    def identity(self) -> tuple[object, ...]:
        """What tells it from its neighbours, in any copy of the session."""
        return self.signal.kind, self.signal.error, self.file, self.text


@dataclass(slots=True)
class _Request:
    """What the user last asked for, until they ask again, say thanks or the Skill is invoked."""

    words: UserWords
    taken_for: Kind | None
    """What the scanners made of it. A question or a complaint is a request only if the Skill is
    then invoked for it."""
    during_use: bool
    age: int = 0
    """Turns since."""
    effort: int = 0
    """Tool runs since."""
    served: bool = False
    """Another Skill was invoked for it."""
    disputed: bool = False
    """The user corrected the attempt."""

    @property
    def open(self) -> bool:
        """Whether the user may still be waiting for what they asked."""
        answered = self.served or self.effort > FEW_RUNS
        return self.age < LEAD_TURNS and (self.disputed or not answered)


def is_a_step(use: SkillUse, in_hand: SkillUse, *, in_its_turn: bool) -> bool:
    """Whether a use is only one step of the Skill in hand, which then goes on.

    Running a script is. So is reading a SKILL.md in the turn of a Skill that was called, since
    that file may as well be what the work is about.
    """
    reads = use.via is Via.READ and in_hand.via is Via.CALL and in_its_turn
    return reads or use.via is Via.SCRIPT


class Attribution:
    """Offer it a session's turns in order, then `finish`."""

    def __init__(self, target: Target, earlier: Iterable[LazyTurn] = ()) -> None:
        self.target = target
        self.uses: list[SkillUse] = []
        self.last = 0
        """The line of the last prompt that followed up its work."""
        self.foreign_messages = 0
        """Messages about the Skill in a language that no scanner knows."""
        self._findings: dict[Hashable, AttributedSignal] = {}
        self._waiting = deque(earlier)
        self._basis: Basis | None = None
        """Why what happens now is the Skill's. None while it is not."""
        self._in_episode = False
        """Whether nothing but approvals has come since its work was last followed up."""
        self._instructions = target.instructions
        self._topic = target.terms
        self._turns_left = 0
        self._steps = 0
        """Tool runs that went well since the use. An edit counts as many."""
        self._strayed = 0
        """Tool runs since the last sign of the Skill, outside its own turn."""
        self._after_edits, self._used = False, frozenset[str]()
        self._is_last_step = False
        """The use only finished earlier work, as a commit does, and most objections are to that."""
        self._request: _Request | None = None
        self._unserved: deque[_Request] = deque(maxlen=MOST_ROUTED)

    @property
    def called(self) -> bool:
        """Whether it was used under its own full name."""
        return any(use.name.lower() == self.target.name.lower() for use in self.uses)

    def offer(self, turn: LazyTurn) -> bool:
        """Read a turn, with the few that led up to it, if it can bear on the Skill. Says if so."""
        self._waiting.append(turn)
        if self._basis or self._in_episode or self.target.shown_in(turn.events):
            while self._waiting:
                self._read(self._waiting.popleft())
        elif len(self._waiting) > LEAD_TURNS:
            self._waiting.popleft()
            self._give_up_request()
        return not self._waiting

    def finish(self, confidence: Confidence | None = None) -> list[AttributedSignal]:
        """The findings in line order, with the requests that route to the Skill in vain."""
        self._give_up_request()
        for request in self._unserved:
            fits = self.target.describes(request.words.text)
            sure = ("high", "medium") if fits else ("high",)
            if confidence and confidence(request.words.text) in sure:
                self._add_request(request, Basis.ROUTES_TO_SKILL)
        return sorted(self._findings.values(), key=lambda found: (found.first, found.signal.kind))

    def _read(self, turn: LazyTurn) -> None:
        target, events = self.target, turn.events
        self._after_edits, self._used = turn.after_edits, turn.used
        commands = (e for e in events if type(e) is SkillUse and e.by_user)
        typed = [use.line for use in commands if target.is_named(use.name)]
        edits = [e for e in events if type(e) is ToolRun and e.action is Action.EDIT]
        edited = max((run.line for run in edits if target.touched_by(run.target)), default=0)
        for event in events:
            signal = turn.signals.get(id(event))
            if type(event) is UserWords:
                if self._basis and not (signal and signal.kind is Kind.CORRECTION):
                    self.foreign_messages += not turn.scanners.reads(event.text)
                self._words(event, signal, typed=event.line in typed, edits=event.line < edited)
                if event is turn.prompt:
                    approves = self._in_episode and turn.kind == "approval"
                    self._in_episode = approves or self._basis is not None
                    self.last = event.line if self._in_episode else self.last
            elif type(event) is SkillUse:
                self._use(event)
            elif type(event) is ToolRun:
                self._run(event, signal)
            elif type(event) is HostNote:
                self._host_note(event)
            elif type(event) is Interruption and signal and self._basis:
                self._add(signal, self._basis)

    def _words(self, words: UserWords, signal: Signal | None, *, typed: bool, edits: bool) -> None:
        """`typed`: they come with the Skill's command. `edits`: the agent then edits the Skill."""
        signal = signal if words.text else None
        kind = signal.kind if signal else None
        mention = self.target.mention_in(words.text)
        if typed or (mention is Mention.ASKED and not edits):
            self._ask(words, insists=kind is Kind.CORRECTION and not typed, typed=typed)
        if words.place in OPENINGS:
            self._next_turn(words.text, kind, mention)
        if kind and not typed:
            self._steps += FEW_RUNS  # what follows is on the user's word, not the Skill's
        if signal and kind is Kind.CORRECTION:
            self._correct(words, signal, mention, edits)
        elif signal and self._basis:
            self._add(signal, self._basis)
        # A question is no evidence by itself, yet it can be what the Skill is wanted for.
        answers = self._request is not None and self._request.open and "?" not in words.text
        asks = not (kind or answers) and words.place in OPENINGS
        if kind is Kind.INTENDED_OUTCOME or (asks and len(terms(words.text)) >= FEWEST_TERMS):
            self._hold(words, kind)
        elif kind is Kind.VERIFIED_SUCCESS:
            self._give_up_request()

    def _correct(self, words: UserWords, signal: Signal, mention: Mention, edits: bool) -> None:
        request = self._request
        mends = edits and bool(self.uses)  # before any use, the Skill is only being written
        if mention is Mention.NAMED:
            self._add(signal, Basis.COMPLAINT)
        elif mention is Mention.ASKED and not self._basis:
            self._add(signal, Basis.NAMED_BY_USER)
        elif mends or (signal.cue is not Cue.DISCUSSION and self._is_about_use(words.text)):
            self._add(signal, self._basis or Basis.TOUCHED_FILES)
        # A report of trouble may correct the agent, or be what the Skill is wanted for.
        waiting = request is not None and request.open
        if words.place in OPENINGS and stands_alone(words.text) and not (waiting or signal.opposes):
            self._hold(words, Kind.CORRECTION)
        elif request and request.age <= 1 and words.place in OPENINGS:
            request.disputed = True

    def _is_about_use(self, correction: str) -> bool:
        if not all(map(self.target.is_named, spoken_of(correction) & self._used)):
            return False  # it names another Skill
        if self._basis is Basis.FOLLOW_UP and self._is_last_step:
            said = terms(correction)
            at_once = self._turns_left == _FOLLOW_UP_TURNS - 1 and len(said) <= _REACTION_TERMS
            return bool(said & self.target.terms) or (at_once and not stands_alone(correction))
        return self._basis is not None

    def _ask(self, words: UserWords, *, insists: bool, typed: bool) -> None:
        """The user asks for the Skill. If that is for their last request, the Skill missed it."""
        if (request := self._request) is None:
            return
        target, text = self.target, request.words.text
        wanted, own = terms(text), terms(words.text) - target.name_terms
        if len(own) > FEWEST_TERMS + 1:
            again = len(wanted & own) >= FEWEST_TERMS and overlap(wanted, own) >= 2 * _RELATED
        elif typed:
            # A bare "/pdf" is mostly the next step, unless nothing has been done or it went wrong.
            failed = request.disputed and request.effort <= FEW_RUNS
            unserved = request.open and (failed or not (request.age or request.effort))
            again = unserved and states_task(text) and not (self._after_edits or request.served)
        else:
            again = request.open and states_task(text)
        fits = target.describes(text) or (request.open and target.name_terms <= wanted)
        if target.mention_in(text) and not (request.effort or insists):
            self._request = None  # it was sent again before the agent could act on it
        elif insists or again or (fits and not request.age):
            self._add_request(request, Basis.INVOKED_BY_HAND if typed else Basis.NAMED_BY_USER)
            self._request = None
        self._give_up_request()

    def _next_turn(self, text: str, kind: Kind | None, mention: Mention) -> None:
        self._turns_left -= 1
        if self._request:
            self._request.age += 1
        if self._basis and mention:
            self._resume(Basis.FOLLOW_UP)
        elif self._basis:
            new = kind is Kind.INTENDED_OUTCOME and overlap(terms(text), self._topic) < _RELATED
            ended = new or self._turns_left < 0 or self._strayed > FEW_RUNS
            self._basis = None if ended else Basis.FOLLOW_UP

    def _use(self, use: SkillUse) -> None:
        request = self._request
        if not self.target.is_named(use.name):
            in_its_turn = self._basis is Basis.INVOKING_TURN
            if is_a_step(use, self.uses[-1] if self.uses else use, in_its_turn=in_its_turn):
                return
            # Skills that are loaded together share a turn. A later one takes the session over.
            self._turns_left = 0
            if self._basis is not Basis.INVOKING_TURN or self._steps:
                self._basis, self._in_episode = None, False
            if request:
                request.served = True
            return
        self.uses.append(use)
        self._in_episode = True
        if use.via is Via.SCRIPT:
            return  # the agent has not seen its instructions, so only the script is its own
        self._steps, self._topic, self._is_last_step = 0, self.target.terms, self._after_edits
        self._resume(Basis.INVOKING_TURN)
        retry = request and request.during_use and request.taken_for is Kind.CORRECTION
        if request and (request.age == 0 or request.open) and not retry:
            self._request = None
            wanted = terms(request.words.text)
            self._topic |= wanted
            self._is_last_step &= len(wanted) <= FEWEST_TERMS
            # In "/rollout staging first" the task is the command, and the words only qualify it.
            qualifies = request.words.place is Place.ARGUMENTS and len(wanted) <= FEWEST_TERMS
            task = request.effort <= LATE_STEP and not qualifies
            self._add_request(request, Basis.INVOKING_TURN, task=task)

    def _host_note(self, note: HostNote) -> None:
        if note.topic is Topic.SKILL_TEXT and self._basis is Basis.INVOKING_TURN:
            self._instructions = f"{self.target.instructions}\n{note.text}"
        elif note.topic is Topic.ACTIVE_SKILL and self.target.is_named(note.text):
            self._resume(Basis.INVOKING_TURN)
        elif note.topic is Topic.ACTIVE_SKILL and (note.text or self._basis is Basis.INVOKING_TURN):
            # A host ends its attribution at each prompt, which says nothing against a follow-up.
            self._basis = None

    def _run(self, run: ToolRun, signal: Signal | None) -> None:
        target, failed = self.target, signal is not None and signal.kind is Kind.FAILURE
        if self._request:
            self._request.effort += 1
        if self._basis is None:
            if signal and failed and run.action is Action.COMMAND:
                if "skills" in run.target and any(map(target.touched_by, scripts_run(run))):
                    file = target.file_in(run.target, run.output)
                    self._add(signal, Basis.TOUCHED_FILES, file=file)
                elif self._in_episode and self._is_given(run, signal):
                    self._add(signal, Basis.FOLLOW_UP)
            return
        file = target.file_in(run.target, run.output)
        missing = signal is not None and signal.error is ErrorClass.FILE_NOT_FOUND
        own = (run.action is Action.COMMAND or missing) and (file or target.touched_by(run.target))
        if signal and (not failed or own or self._is_step(run, signal)):
            self._add(signal, self._basis, file=file if failed else None)
        if run.action is not Action.SKILL and not failed:
            self._steps += FEW_RUNS if run.action is Action.EDIT else 1
        works = run.action is Action.EDIT or self._steps > 3 * FEW_RUNS
        if works and self._basis is Basis.INVOKING_TURN:
            self._is_last_step = False
        self._strayed = 0 if own or self._basis is Basis.INVOKING_TURN else self._strayed + 1

    def _is_step(self, run: ToolRun, failure: Signal) -> bool:
        """Whether a failed run is among the Skill's first steps, or a command that it gives."""
        if run.action is Action.SKILL:
            return self.target.is_named(run.target)
        if run.action in (Action.READ, Action.EDIT):
            return False
        return self._is_given(run, failure) or self._steps < FEW_RUNS

    def _is_given(self, run: ToolRun, failure: Signal) -> bool:
        return failure.error not in _CHECKS and is_given(run.target, self._instructions)

    def _resume(self, basis: Basis) -> None:
        self._basis, self._turns_left, self._strayed = basis, _FOLLOW_UP_TURNS, 0

    def _hold(self, words: UserWords, taken_for: Kind | None) -> None:
        self._give_up_request()
        self._request = _Request(words, taken_for, during_use=self._basis is not None)

    def _give_up_request(self) -> None:
        request, self._request = self._request, None
        if request is None or request.taken_for is not Kind.INTENDED_OUTCOME or request.during_use:
            return
        text = request.words.text
        mention = self.target.mention_in(text)
        fits = (self.target.describes(text) and not is_question(text)) or is_foreign(text)
        if mention is Mention.ASKED and not self.uses:
            self._add_request(request, Basis.NAMED_BY_USER, task=False)
        elif fits and not (mention or request.served):
            self._unserved.append(request)

    def _add_request(self, request: _Request, basis: Basis, *, task: bool = True) -> None:
        # A command that reached the agent as plain text is lost however the Skill is written.
        if not (basis.is_miss and is_command(request.words.text)):
            self._add(Signal(Kind.INTENDED_OUTCOME, request.words), basis, task=task)

    def _add(
        self, signal: Signal, basis: Basis, *, task: bool = False, file: str | None = None
    ) -> None:
        """Keep a signal. The repeats of a tool's failure or success in one use are one finding."""
        event, use = signal.event, 0 if basis.is_miss else len(self.uses)
        key: Hashable = signal.kind, event.line
        calls: tuple[int, ...] = ()
        if type(event) is ToolRun:
            key, calls = (signal.kind, use, signal.error, file), (event.call_line,)
            if earlier := self._findings.get(key):
                calls, basis = earlier.calls + calls, earlier.basis
        first = calls[0] if calls else event.line
        self._findings[key] = AttributedSignal(
            signal, basis, first, event.line, use, task, file, calls
        )
