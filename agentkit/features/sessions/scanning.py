"""Running the installed scanners on a turn, and holding them to their contract."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agentkit.core.plugins import SCANNERS, PluginError, guard, load
from agentkit.features.sessions.target import without_plugin
from agentkit.sdk.errors import Notice
from agentkit.sdk.evidence import (
    Action,
    Cue,
    ErrorClass,
    Event,
    HostNote,
    Kind,
    Signal,
    SkillUse,
    ToolRun,
    Turn,
    UserWords,
)


class Scanners:
    """Every working scanner. One that fails is dropped, with a warning."""

    def __init__(self, warnings: list[Notice]) -> None:
        installed = load(SCANNERS)
        if not installed.declarations:
            installed.named("signals")  # raises, and says what to install
        self._warnings = warnings
        warnings += installed.warnings
        self._working = installed.declarations

    def lazily(self, turns: Iterable[Sequence[Event]]) -> Iterator[LazyTurn]:
        """Each turn with what came before it, ready to be scanned."""
        before: Sequence[Event] = ()
        edited, used = False, frozenset[str]()
        for events in turns:
            yield LazyTurn(self, events, before, edited, used)
            before = events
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
                    found = [checked(signal) for signal in scanner.scan(turn)]
            except PluginError as error:
                self._working = tuple(s for s in self._working if s is not scanner)
                if not self._working:
                    raise
                self._warnings.append(Notice(error.code, error.message))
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
    """A turn that is scanned only when its signals are needed: scanning costs more than reading."""

    scanners: Scanners
    events: Sequence[Event]
    before: Sequence[Event]
    after_edits: bool
    """Whether the agent edited a file in an earlier turn."""
    used: frozenset[str]
    """The Skills of earlier turns, without their plugins' names."""

    @cached_property
    def signals(self) -> dict[int, Signal]:
        return self.scanners.scan(Turn(_without_notes(self.events), _without_notes(self.before)))


def _without_notes(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if type(event) is not HostNote]


def checked(signal: Signal) -> Signal:
    """The signal, if it holds nothing but fixed values and offsets. Else a `TypeError`."""
    if not (isinstance(signal.kind, Kind) and isinstance(signal.cue, Cue)):
        raise TypeError("`kind` must be a Kind, and `cue` a Cue")
    if not (signal.error is None or isinstance(signal.error, ErrorClass)):
        raise TypeError("`error` must be an ErrorClass")
    if signal.kind is Kind.INTENDED_OUTCOME and not isinstance(signal.event, UserWords):
        raise TypeError("an intended outcome must point at the user's words")
    spans: Sequence[tuple[int, int]] = (*signal.favours, *signal.opposes)
    if spans and not all(isinstance(a, int) and isinstance(b, int) for a, b in spans):
        raise TypeError("a span must be two offsets")
    return signal
