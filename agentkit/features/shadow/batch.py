"""Many comparisons: checked first, run a few at a time, and resumed after an interruption."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agentkit.core.plugins import CONSUMERS, PROVIDERS, load
from agentkit.features.shadow.ledger import conflict, open_ledger
from agentkit.features.shadow.lines import read_lines
from agentkit.features.shadow.pacing import Pacer, in_parallel
from agentkit.features.shadow.request import (
    INVALID,
    MAX_REQUEST_BYTES,
    DecisionRequest,
    parse_request,
)
from agentkit.features.shadow.result import BatchResult, Comparison
from agentkit.features.shadow.shadow import Experiment, validate
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.output import Progress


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
    for number, text in read_lines(source, MAX_REQUEST_BYTES, INVALID):
        try:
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
    progress: Progress = lambda _done, _total: None,
    cwd: Path | None = None,
) -> BatchSummary:
    """Write each request's result to `output`, in order, going on from what is already there."""
    digests = {entry.line: entry.digest for entry in entries}
    with Experiment(cwd) as experiment:
        keep = partial(_still_holds, experiment, output, retry_unavailable)
        with open_ledger(output, digests, keep) as ledger:
            resumed = len(ledger.results)
            pacer = Pacer(experiment)

            def work(entry: Entry) -> None:
                fields = dict(pacer.compare(entry.request))
                ledger.add(BatchResult(**fields, line=entry.line, request_digest=entry.digest))

            remaining = [entry for entry in entries if entry.line not in ledger.results]
            in_parallel(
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
