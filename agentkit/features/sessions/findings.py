"""The signals of one session that are about the Skill, within fixed bounds."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from agentkit.features.sessions.model import Basis
from agentkit.sdk.evidence import Kind, Signal, ToolRun, UserWords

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
