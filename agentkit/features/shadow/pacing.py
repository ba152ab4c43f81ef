"""How fast a batch goes: a few at a time, within rate limits, and only while it works."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable
from queue import SimpleQueue
from typing import TypeVar

from agentkit.core.outbound.deadline import Deadline
from agentkit.features.shadow.reasons import ExplainedError
from agentkit.features.shadow.request import DecisionRequest
from agentkit.features.shadow.result import Comparison
from agentkit.features.shadow.shadow import Experiment
from agentkit.sdk.decision import Reason

T = TypeVar("T")

# Together they outlast a limit that is counted by the minute.
_RATE_LIMIT_WAITS = (0.5, 1, 2, 4, 8, 16, 32)
_LONGEST_PAUSE = 120
# Long enough that chance does not end a run, short enough that a dead provider soon does.
_FAILURES_IN_A_ROW = 20


class Pacer:
    """Waits out rate limits, and stops sending to a provider that only fails."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._latest: deque[str | None] = deque(maxlen=_FAILURES_IN_A_ROW)

    def compare(self, request: DecisionRequest) -> Comparison:
        result = self._outlast_rate_limit(request)
        if result.provenance.provider_attempted:
            self._latest.append(reason := result.fallback_reason)
            if isinstance(reason, Reason) and self._latest.count(reason) == _FAILURES_IN_A_ROW:
                self._give_up(reason, f"{_FAILURES_IN_A_ROW} in a row had failed. {result.detail}")
        return result

    def _outlast_rate_limit(self, request: DecisionRequest) -> Comparison:
        pause = self._experiment.pause
        result = None
        for seconds in (0, *_RATE_LIMIT_WAITS):
            pause.extend(seconds)
            if not pause.wait(Deadline.after(_LONGEST_PAUSE)):
                break
            result = self._experiment.compare(request)
            limited = result.fallback_reason == Reason.RATE_LIMITED
            if not (limited and result.provenance.provider_attempted):
                return result
        self._give_up(Reason.RATE_LIMITED, "the rate limit did not lift. Run this again later.")
        return result or self._experiment.compare(request)

    def _give_up(self, reason: Reason, why: str) -> None:
        self._experiment.give_up(ExplainedError(reason, f"Not sent, since {why}"))


def in_parallel(
    work: Callable[[T], None],
    items: Iterable[T],
    concurrency: int,
    after_each: Callable[[], None],
) -> None:
    """Unlike an executor's, these threads do not hold the process up after Ctrl-C."""
    pending = deque(items)
    total = len(pending)
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

    def serve() -> None:
        try:
            while True:
                try:
                    item = pending.popleft()
                except IndexError:
                    return
                work(item)
                outcomes.put(None)
        except BaseException as error:
            outcomes.put(error)

    try:
        for _ in range(min(max(concurrency, 1), total)):
            threading.Thread(target=serve, daemon=True).start()
        for _ in range(total):
            if error := outcomes.get():
                raise error
            after_each()
    finally:
        pending.clear()
