"""Running the installed scanners on a turn, and holding them to their contract."""

from __future__ import annotations

import re
import traceback
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import get_args

from agentkit.core.plugins import SCANNERS, PluginError, guard, load
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.episode import PromptKind
from agentkit.features.sessions.installed import Setting
from agentkit.features.sessions.target import FEWEST_TERMS, terms, without_plugin
from agentkit.features.sessions.transcripts import OPENINGS
from agentkit.features.sessions.uses import with_implied_uses, with_own_names
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.evidence import (
    Action,
    Activity,
    AgentText,
    Cue,
    ErrorClass,
    Event,
    HostNote,
    Kind,
    Place,
    Scanner,
    Signal,
    SkillUse,
    ToolRun,
    Topic,
    Turn,
    UserWords,
)
from agentkit.sdk.redaction import NUMBER, SECRET

_NAME = re.compile(r"[^\x00-\x1f<>/]{1,128}")
_ACTIVITIES = frozenset(get_args(Activity))
_LONGEST_EPISODE = 10  # turns
# A question may be followed by a list of options.
_LAST_WORDS = 400
_ANSWER_TERMS = 6
_CHOICE = re.compile(r"(?i)\b(?:which|what|where|when|who|how)\b")
_OPTION = re.compile(r"(?i)(?:option )?(?:\d|[a-e])[.):,]\s")


class Scanners:
    """Every working scanner. One that fails is dropped, with a warning."""

    def __init__(self, warnings: list[Notice]) -> None:
        installed = load(SCANNERS)
        if not installed.declarations:
            installed.named("signals")  # raises, and says what to install
        self._warnings = warnings
        warnings += installed.warnings
        self._working = installed.declarations
        secrets = load_redactor(SECRET, NUMBER)
        self.is_name = cache(lambda name: bool(_NAME.fullmatch(name)) and not secrets.find(name))
        """What stands where a Skill's name should may be anything, even a secret."""

    def lazily(self, turns: Iterable[Sequence[Event]], setting: Setting) -> Iterator[LazyTurn]:
        """Each turn ready to be scanned, with the uses that its tool runs imply."""
        earlier: deque[list[Event]] = deque(maxlen=_LONGEST_EPISODE)
        edited, used = False, frozenset[str]()
        for turn in turns:
            events = with_implied_uses(with_own_names(turn, setting), used, setting.skill_folders)
            events = [e for e in events if type(e) is not SkillUse or self.is_name(e.name)]
            yield LazyTurn(self, events, tuple(earlier), edited, used)
            earlier.append(events)
            for event in events:
                if type(event) is ToolRun:
                    edited = edited or event.action is Action.EDIT
                elif type(event) is SkillUse:
                    used |= {without_plugin(event.name.lower())}

    def scan(self, turn: Turn) -> dict[int, Signal]:
        """At most one signal for each event, by the event's `id`.

        Callers look events up in it, so a signal on an event of a scanner's own making is never
        seen. Where scanners disagree, a correction wins, and then the first scanner by name.
        """
        signals: dict[int, Signal] = {}
        for scanner in self._working:
            try:
                with guard("scanner", scanner.name):
                    found = checked_signals(scanner, turn)
            except PluginError as error:
                self._working = tuple(s for s in self._working if s is not scanner)
                message = f'The scanner "{scanner.name}" failed: {_cause(error.fault)}.'
                if not self._working:
                    raise AkError(error.code, message, remedy=error.remedy) from None
                self._warnings.append(Notice(error.code, message))
                continue
            for signal in found:
                held = signals.setdefault(id(signal.event), signal)
                if signal.kind is Kind.CORRECTION and held.kind is not Kind.CORRECTION:
                    signals[id(signal.event)] = signal
        return signals

    def reads(self, text: str) -> bool:
        """Whether a scanner knows the text's language, or none of them can tell."""
        answers = []
        for scanner in (each for each in self._working if hasattr(each, "reads")):
            with guard("scanner", scanner.name, warnings=[]):
                answers.append(scanner.reads(text))
        return any(answers) or not answers


@dataclass
class LazyTurn:
    """A turn, or a part of a long one. Scanning costs more than reading, so it waits for need."""

    scanners: Scanners
    events: Sequence[Event]
    earlier: Sequence[Sequence[Event]]
    """The last few turns."""
    after_edits: bool
    """Whether the agent edited a file in an earlier turn."""
    used: frozenset[str]
    """The Skills of earlier turns, without their plugins' names."""

    @cached_property
    def prompt(self) -> UserWords | None:
        return _prompt_of(self.events)

    @cached_property
    def signals(self) -> dict[int, Signal]:
        """By the `id` of their events."""
        episode: list[Event] = []
        prompt = self.prompt
        for turn in reversed(self.earlier):
            before = _activity(turn)
            if prompt and not (_is_brief(prompt.text) or _answers(prompt.text, before)):
                break
            episode, prompt = before + episode, _prompt_of(turn)
        return self.scanners.scan(Turn(_activity(self.events), self._before, episode))

    @cached_property
    def kind(self) -> PromptKind:
        """That of its prompt."""
        if any(type(e) is HostNote and e.topic is Topic.SCRIPTED for e in self.events):
            return "machine"
        if self.prompt is None or self.prompt.place is Place.ARGUMENTS:
            return "request"
        signal, text = self.signals.get(id(self.prompt)), self.prompt.text
        if signal and signal.kind is Kind.CORRECTION:
            return "correction"
        # "Approved" is a go-ahead, and "fix tests" a task.
        is_task = signal and signal.kind is Kind.INTENDED_OUTCOME and len(terms(text)) > 1
        go_ahead = self._before and _is_brief(text) and not is_task
        return "approval" if go_ahead or _answers(text, self._before) else "request"

    @cached_property
    def _before(self) -> list[Event]:
        return _activity(self.earlier[-1]) if self.earlier else []


def _activity(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if type(event) in _ACTIVITIES]


def _prompt_of(events: Sequence[Event]) -> UserWords | None:
    return next((e for e in events if type(e) is UserWords and e.place in OPENINGS), None)


def _answers(text: str, before: Sequence[Event]) -> bool:
    """Whether a prompt answers what the agent has just asked.

    After an offer, such as "Shall I commit?", a longer reply is mostly a new task.
    """
    said = before[-1].text[-_LAST_WORDS:] if before and type(before[-1]) is AgentText else ""
    if not text or "?" not in said:
        return False
    question = re.split(r"[.!?\n]\s", said.rpartition("?")[0])[-1]
    plain = "?" not in text and (len(terms(text)) <= _ANSWER_TERMS or _CHOICE.search(question))
    return bool(plain or _OPTION.match(text))


def _is_brief(text: str) -> bool:
    return bool(text) and "?" not in text and len(terms(text)) <= FEWEST_TERMS


class BadSignalError(TypeError):
    """A scanner broke its contract. The message is ours, so it may be shown."""


def checked_signals(scanner: Scanner, turn: Turn) -> list[Signal]:
    """A scanner's signals, each with its name. They hold nothing but fixed values and offsets."""
    found, signals = [], scanner.scan(turn)
    for signal in signals:
        if fault := _fault_of(signal):
            frame = getattr(signals, "gi_frame", None)  # a generator waits at its `yield`
            code = frame.f_code if frame else scanner.scan.__code__
            line = frame.f_lineno if frame else code.co_firstlineno
            raise BadSignalError(f"{fault}, at {code.co_filename}:{line}")
        found.append(signal._replace(scanner=scanner.name))
    return found


def _fault_of(signal: Signal) -> str:
    if not (isinstance(signal.kind, Kind) and isinstance(signal.cue, Cue)):
        return "`kind` must be a Kind, and `cue` a Cue"
    if not (signal.error is None or isinstance(signal.error, ErrorClass)):
        return "`error` must be an ErrorClass"
    if signal.kind is Kind.INTENDED_OUTCOME and not isinstance(signal.event, UserWords):
        return "an intended outcome must point at the user's words"
    if signal.related is not None and type(signal.related) not in _ACTIVITIES:
        return "`related` must be an event of the episode"
    spans = (*signal.favours, *signal.opposes)
    if not all(isinstance(start, int) and isinstance(end, int) for start, end in spans):
        return "a span must be two offsets"
    return ""


def _cause(fault: BaseException) -> str:
    """What went wrong and where, but never a plugin's own words, which may quote a transcript."""
    if isinstance(fault, BadSignalError):
        return str(fault)
    *_, (frame, line) = traceback.walk_tb(fault.__traceback__)
    return f"{type(fault).__name__} at {frame.f_code.co_filename}:{line}"
