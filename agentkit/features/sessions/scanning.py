"""Running the installed scanners, and holding them to their contract."""

from __future__ import annotations

from collections.abc import Sequence

from agentkit.core.plugins import PLUGIN_FAULTS, SCANNERS, load
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.evidence import Cue, ErrorClass, Kind, Signal, Turn, UserWords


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
                found = [checked(signal) for signal in scanner.scan(turn)]
            except PLUGIN_FAULTS as fault:
                # Only the type is given: the fault's own words may quote the transcript.
                message = f'The scanner "{scanner.name}" failed ({type(fault).__name__}).'
                self._working = tuple(s for s in self._working if s is not scanner)
                if not self._working:
                    raise AkError("plugin.failed", message, remedy="Upgrade it.") from None
                self.warnings.append(Notice("plugin.failed", message))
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
