"""Finds requests, corrections, failures and verified successes in a transcript's turns."""

from __future__ import annotations

from collections.abc import Iterator

from agentkit.sdk.evidence import Scanner, Signal, ToolRun, Turn

from .remarks import remarks
from .runs import judge_run
from .wording import Wording


class SignalScanner:
    """Reads the structure of a turn first, then its wording."""

    name = "signals"

    def scan(self, turn: Turn) -> Iterator[Signal]:
        """The signals in the user's words, then those in the tool runs."""
        yield from remarks(turn)
        for event in turn.events:
            if isinstance(event, ToolRun) and (signal := judge_run(event)):
                yield signal

    def reads(self, text: str) -> bool:
        """Whether it is English, Spanish, Vietnamese, Chinese, Japanese or Korean."""
        return Wording(text).is_readable()


def ak_evidence_scanners() -> list[Scanner]:
    """Declare the scanner."""
    return [SignalScanner()]
