"""Running the installed scanners, and keeping their signals within fixed bounds."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from agentkit.core.plugins import SCANNERS, PluginError, guard, load
from agentkit.features.sessions.evidence import Basis
from agentkit.sdk.errors import Notice
from agentkit.sdk.evidence import Cue, ErrorClass, Kind, Signal, ToolRun, Turn, UserWords


class Scanners:
    """Every working scanner. One that fails is dropped, with a warning."""

    def __init__(self) -> None:
        installed = load(SCANNERS)
        if not installed.declarations:
            installed.named("signals")
        self.warnings = list(installed.warnings)
        self._working = installed.declarations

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
                self.warnings.append(Notice(error.code, error.message))
                continue
            for signal in found:
                held = signals.setdefault(id(signal.event), signal)
                if signal.kind is Kind.CORRECTION and held.kind is not Kind.CORRECTION:
                    signals[id(signal.event)] = signal
        return signals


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


MOST_STRONG = 50
"""Findings kept of each kind in a session. The newest stay."""
MOST_WEAK = 5


class Finding(NamedTuple):
    """A signal with its reason for being here. Its text has not been redacted yet."""

    signal: Signal
    basis: Basis
    first: int
    last: int
    use: int
    """Which of the session's uses of the Skill it follows, counted from 1."""
    task: bool
    file: str | None
    repeats: int

    @property
    def text(self) -> str:
        """The user's words; empty when the signal is on any other event."""
        return self.signal.event.text if type(self.signal.event) is UserWords else ""


class Findings:
    """Keeps findings, and folds the repeats of a tool's failure or success into one."""

    def __init__(self) -> None:
        self.omitted = 0
        self.counts: Counter[Kind] = Counter()
        """The strong signals of each kind, repeats and omitted ones included."""
        self._shelves: dict[tuple[Kind, bool], dict[Hashable, Finding]] = defaultdict(dict)

    def __iter__(self) -> Iterator[Finding]:
        found = (finding for shelf in self._shelves.values() for finding in shelf.values())
        return iter(sorted(found, key=lambda finding: (finding.first, finding.signal.kind)))

    def add(
        self, signal: Signal, basis: Basis, use: int, *, task: bool = False, file: str | None = None
    ) -> None:
        """Keep a signal. A second one of its kind on the same words replaces the first."""
        event, weak = signal.event, basis is Basis.LATER_TURN
        shelf = self._shelves[signal.kind, weak]
        self.counts[signal.kind] += not weak
        key: Hashable = event.line
        first, repeats = event.line, 1
        if type(event) is ToolRun:
            key, first = (use, signal.error, file), event.call_line
            if earlier := shelf.get(key):
                first, repeats, basis = earlier.first, earlier.repeats + 1, earlier.basis
        shelf[key] = Finding(signal, basis, first, event.line, use, task, file, repeats)
        if len(shelf) > (MOST_WEAK if weak else MOST_STRONG):
            del shelf[next(iter(shelf))]
            self.omitted += 1
