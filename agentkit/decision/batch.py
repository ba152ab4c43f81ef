"""Many comparisons: checked first, run a few at a time, and resumed after an interruption."""

from __future__ import annotations

import hashlib
import json
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from agentkit.decision.ledger import conflict, open_ledger
from agentkit.decision.reasons import ExplainedError
from agentkit.decision.request import INVALID, MAX_REQUEST_BYTES, DecisionRequest, parse_request
from agentkit.decision.result import BatchResult, Comparison
from agentkit.decision.shadow import Experiment, validate
from agentkit.errors import AkError, Notice
from agentkit.files import decode, open_input
from agentkit.outbound.deadline import Deadline
from agentkit.plugins import CONSUMERS, PROVIDERS, load
from agentkit.sdk.decision import Reason
from agentkit.text import byte_size

# Together they outlast a limit that is counted by the minute.
_RATE_LIMIT_WAITS = (0.5, 1, 2, 4, 8, 16, 32)
_LONGEST_PAUSE = 120
# Long enough that chance does not end a run, short enough that a dead provider soon does.
_FAILURES_IN_A_ROW = 20


class Entry(NamedTuple):
    """One request of a batch file."""

    line: int
    request: DecisionRequest
    digest: str
    """The same for the same request, however its JSON is laid out."""


class Setback(NamedTuple):
    """The results that did not complete for one reason."""

    status: str
    reason: str
    total: int
    first_line: int
    detail: str


@dataclass(frozen=True)
class BatchSummary:
    """How a batch ended."""

    statuses: Mapping[str, int]
    setbacks: Sequence[Setback]
    resumed: int = 0
    """The results that were kept from an earlier run."""
    warnings: Sequence[Notice] = ()


def read_batch(source: str) -> list[Entry]:
    """The requests in a file of JSON lines (`-` is standard input). One bad line refuses all."""
    consumers = load(CONSUMERS)
    entries = []
    with open_input(source, INVALID) as file:
        lines = iter(partial(file.readline, MAX_REQUEST_BYTES + len("\r\n") + 1), b"")
        for number, data in enumerate(lines, 1):
            try:
                if len(data.rstrip(b"\r\n")) > MAX_REQUEST_BYTES:
                    raise AkError(INVALID, f"It is larger than {byte_size(MAX_REQUEST_BYTES)}.")
                if text := decode(data, "It", INVALID).strip():
                    entries.append(Entry(number, parse_request(text, consumers), _digest(text)))
            except AkError as error:
                message = f"Line {number}: {error.message} Nothing was sent."
                remedy = f"Each line must hold one whole request. {error.remedy}".rstrip()
                raise AkError(error.code, message, error.exit_code, remedy) from None
    if not entries:
        raise AkError(
            INVALID, "The batch holds no request.", remedy="Put one request on each line."
        )
    return entries


def _digest(text: str) -> str:
    canonical = json.dumps(json.loads(text), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def validate_batch(entries: Sequence[Entry]) -> BatchSummary:
    """Check that every installed provider could take each request. Nothing is written."""
    providers = load(PROVIDERS)
    results = {entry.line: validate(entry.request, providers) for entry in entries}
    return _summarise(results, 0, providers.warnings)


def run_batch(
    entries: Sequence[Entry],
    output: Path,
    *,
    concurrency: int = 8,
    retry_unavailable: bool = False,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
    cwd: Path | None = None,
) -> BatchSummary:
    """Write each request's result to `output`, in order, going on from what is already there."""
    digests = {entry.line: entry.digest for entry in entries}
    with Experiment(cwd) as experiment:
        keep = partial(_still_holds, experiment, output, retry_unavailable)
        with open_ledger(output, digests, keep) as ledger:
            resumed = len(ledger.results)
            runner = _Runner(experiment)

            def work(entry: Entry) -> None:
                fields = dict(runner.compare(entry.request))
                ledger.add(BatchResult(**fields, line=entry.line, request_digest=entry.digest))

            remaining = [entry for entry in entries if entry.line not in ledger.results]
            _in_parallel(
                work, remaining, concurrency, lambda: progress(len(ledger.results), len(entries))
            )
    return _summarise(ledger.results, resumed, experiment.policy.warnings)


def _still_holds(
    experiment: Experiment, output: Path, retry_unavailable: bool, result: BatchResult
) -> bool:
    """A result for which nothing was asked costs nothing to make again, and may now differ."""
    asked, policy = result.provenance, experiment.policy
    if result.status != "completed":
        return asked.provider_attempted and bool(asked.requested_model) and not retry_unavailable
    if policy.provider not in (None, asked.provider) or (
        policy.model not in (None, asked.requested_model)
    ):
        raise conflict(f"{output} holds the answers of another provider or model.")
    return True


class _Runner:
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


def _in_parallel(
    work: Callable[[Entry], None],
    entries: Iterable[Entry],
    concurrency: int,
    after_each: Callable[[], None],
) -> None:
    """Unlike an executor's, these threads do not hold the process up after Ctrl-C."""
    pending = deque(entries)
    total = len(pending)
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

    def serve() -> None:
        try:
            while True:
                try:
                    entry = pending.popleft()
                except IndexError:
                    return
                work(entry)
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


def _summarise(
    results: Mapping[int, Comparison], resumed: int, warnings: Sequence[Notice]
) -> BatchSummary:
    setbacks: dict[tuple[str, str], Setback] = {}
    for line, result in sorted(results.items()):
        if result.fallback_reason:
            key = (result.status, str(result.fallback_reason))
            setback = setbacks.get(key, Setback(*key, 0, line, result.detail or ""))
            setbacks[key] = setback._replace(total=setback.total + 1)
    statuses = Counter(str(result.status) for result in results.values())
    return BatchSummary(dict(sorted(statuses.items())), list(setbacks.values()), resumed, warnings)
