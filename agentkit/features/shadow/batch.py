"""Many comparisons: checked first, run a few at a time, and resumed after an interruption.

Each result is added to the output as it finishes, and the output is put in order when the run
ends. A copy in the journal beside it covers that rewriting. Only a killed run leaves a journal.
"""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated, NamedTuple

from agentkit.core.config.consent import DecisionPolicy
from agentkit.core.outbound import test_server
from agentkit.core.plugins import PROVIDERS, load
from agentkit.core.records import Notices, digest
from agentkit.features.shadow.client import settings_of
from agentkit.features.shadow.comparison import Comparer, load_plugins, policy_reader
from agentkit.features.shadow.entries import Requests, entries_of
from agentkit.features.shadow.inquiry import validate_all
from agentkit.features.shadow.request import (
    INVALID,
    DecisionRequest,
)
from agentkit.features.shadow.results import (
    AS_OBJECT,
    Comparison,
    Record,
    StoredResult,
    journal_of,
    read_results,
    whole_lines,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.files import locked, write_atomic
from agentkit.sdk.output import Progress
from agentkit.sdk.system import StrPath, open_private

_UNKNOWN_SERVER = Notice(
    "decision.server_unrecorded",
    "Earlier results were kept that do not record their server. If it has changed since, "
    "name another --output.",
)


class Setback(NamedTuple):
    """The results that did not complete for one reason."""

    status: str
    reason: str
    total: int
    first_line: int
    detail: str


class BatchSummary(Record):
    """How a batch ended."""

    statuses: Mapping[str, int]
    setbacks: Sequence[Annotated[Setback, AS_OBJECT]]
    resumed: int
    """The results that were kept from an earlier run."""
    warnings: Notices


def validate_batch(entries: Requests) -> BatchSummary:
    """Check each request as `validate` does. Nothing is written."""
    lines, requests, _ = zip(*entries_of(entries), strict=True)
    providers = load(PROVIDERS)
    results = dict(zip(lines, validate_all(requests, providers), strict=True))
    return _summarise(results, 0, providers.warnings)


def run_batch(
    entries: Requests,
    output: StrPath,
    *,
    concurrency: int = 8,
    retry_unavailable: bool = False,
    progress: Progress = lambda _done, _total: None,
    cwd: StrPath | None = None,
    model: str | None = None,
) -> BatchSummary:
    """Write each request's result to `output`, in order, going on from what is already there."""
    requests = {entry.line: entry.request for entry in entries_of(entries)}
    folders = sorted({folder for request in requests.values() for folder in request.folders})
    path = Path(output)
    with closing(_Batch(policy_reader(model, cwd, *folders), path)) as batch, _reserving(path):
        kept = {
            line: result
            for line, result in _matched(_stored(path), requests, path)
            if _is_settled(result, retry_unavailable) and batch.still_holds(result, requests[line])
        }
        with closing(_Ledger(path, kept)) as ledger:
            _in_parallel(
                lambda line: ledger.add(line, batch.compare(line, requests[line])),
                [line for line in requests if line not in kept],
                concurrency,
                lambda: progress(len(ledger.results), len(requests)),
            )
    warnings = list(batch.policy.warnings)
    if any(each.setup_digest is None for each in ledger.results.values()):
        warnings.append(_UNKNOWN_SERVER)
    return _summarise(ledger.results, len(kept), warnings)


def _is_settled(result: StoredResult, retry: bool) -> bool:
    """What was never sent is tried again, and what was sent and failed only with `retry`."""
    return result.status == "completed" or (result.provenance.provider_attempted and not retry)


class _Batch:
    """Keeps all the answers of one output to the same server, model and wording."""

    def __init__(self, read_policy: Callable[[], DecisionPolicy], output: Path) -> None:
        self.policy = read_policy()
        self._read_policy, self._output = read_policy, output
        providers, redactor = load_plugins()
        self._comparer = Comparer(self._unchanged_policy, (providers, redactor))
        self._model = cache(self._comparer.model)
        provider = providers.by_name.get(self.policy.provider or "")
        endpoint = self.policy.endpoint if provider and provider.uses_endpoint else None
        self._server = test_server(self.policy.provider or "") or (endpoint or "").rstrip("/")
        StoredResult.model_rebuild()  # now, since threads cannot do that side by side

    def close(self) -> None:
        self._comparer.close()

    def compare(self, line: int, request: DecisionRequest) -> StoredResult:
        result, setup = self._comparer.compare(request), self._setup(request)
        return StoredResult.of(
            result, warnings=(), line=line, request_digest=request.digest, setup_digest=setup
        )

    def still_holds(self, result: StoredResult, request: DecisionRequest) -> bool:
        """Whether the same would be asked now. Raises AkError rather than drop an answer."""
        asked = result.provenance
        holds = self.policy.provider is None or (
            asked.provider == self.policy.provider
            and asked.requested_model is not None
            and self._model(request.consumer.name) in (None, asked.requested_model)
            and result.profile_version == request.consumer.version
            and result.setup_digest in (None, self._setup(request))
        )
        if result.status == "completed" and not holds:
            others = "another provider, server or model, or to questions that have changed"
            raise _conflict(f"{self._output} holds the answers of {others}.")
        return holds

    def _setup(self, request: DecisionRequest) -> str:
        wording = [
            [each.instructions, *each.options.values()] for each in request.questions.values()
        ]
        return digest([self._server, repr(wording)])[-16:]

    def _unchanged_policy(self) -> DecisionPolicy:
        policy = self._read_policy()
        if policy.enabled and settings_of(policy) != settings_of(self.policy):
            message = "The provider's settings changed while the batch ran."
            raise AkError("decision.settings_changed", message, Exit.CONFLICT, "Run it again.")
        return policy


def _in_parallel(
    work: Callable[[int], None], lines: list[int], threads: int, after_each: Callable[[], None]
) -> None:
    """Unlike an executor's, these threads do not hold the process up after Ctrl-C."""
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
    remaining = iter(lines)

    def serve() -> None:
        try:
            for line in remaining:
                work(line)
                outcomes.put(None)
        except BaseException as error:
            outcomes.put(error)

    try:
        for _ in lines[: max(threads, 1)]:
            threading.Thread(target=serve, daemon=True).start()
        for _ in lines:
            if error := outcomes.get():
                raise error
            after_each()
    finally:
        lines.clear()  # which ends `remaining`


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
    return BatchSummary(
        statuses=dict(sorted(statuses.items())),
        setbacks=list(setbacks.values()),
        resumed=resumed,
        warnings=tuple(warnings),
    )


class _Ledger:
    """The results so far, by line, and the file that holds them. Threads may share it."""

    def __init__(self, path: Path, kept: Mapping[int, StoredResult]) -> None:
        self.results = dict(kept)
        self._encoded = {line: result.encode() for line, result in self.results.items()}
        self._output = open(path, "ab", opener=open_private)  # noqa: SIM115
        self._journal = journal_of(path)
        self._lock = threading.Lock()
        self._rewrite()

    def add(self, line: int, result: StoredResult) -> None:
        """Once this returns, the result survives the end of the process."""
        data = result.encode()
        with self._lock:
            self._output.write(data)
            self._output.flush()
            self.results[line], self._encoded[line] = result, data

    def close(self) -> None:
        """Put the results in order, and take no more."""
        with self._lock, self._output:
            self._rewrite()
            self._journal.unlink()

    def _rewrite(self) -> None:
        data = b"".join(self._encoded[line] for line in sorted(self._encoded))
        write_atomic(self._journal, data)
        self._output.truncate(0)
        self._output.write(data)
        self._output.flush()
        os.fsync(self._output.fileno())


@contextmanager
def _reserving(path: Path) -> Iterator[None]:
    """Keep other batches away from an output."""
    if path.exists() and not path.is_file():
        raise _conflict(f"{path} is not a regular file.")
    lock, busy = journal_of(path).with_suffix(".ak-lock"), f"Another batch is writing to {path}."
    with locked(lock, 0, AkError("decision.output_busy", busy, Exit.BUSY, "Wait for it to end.")):
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows it is open, and goes when it is released
                lock.unlink()


def _stored(path: Path) -> dict[tuple[int, str], StoredResult]:
    """An earlier run's results, by their request's line and digest.

    Whoever deleted the output wants none, not even the journal's.
    """
    files = list(takewhile(Path.exists, [path, journal_of(path)]))
    stored = {}
    for file in files:
        # Only a killed run leaves both files, and perhaps half a line.
        last_line = whole_lines(file) if len(files) == 2 else None
        try:
            for number, result in read_results(file, last_line):
                if not (isinstance(result, StoredResult) and result.line and result.request_digest):
                    raise AkError(INVALID, f"Line {number} is of no batch.")
                stored[result.line, result.request_digest] = result
        except AkError as error:
            raise _conflict(f"{file} holds more than a batch's results. {error.message}") from None
    return stored


def _matched(
    stored: Mapping[tuple[int, str], StoredResult],
    requests: Mapping[int, DecisionRequest],
    path: Path,
) -> Iterator[tuple[int, StoredResult]]:
    """Each result under its request's line, id and labels, which change as the batch is edited."""
    vacant: defaultdict[str, dict[int, DecisionRequest]] = defaultdict(dict)
    for line in reversed(list(requests)):
        vacant[requests[line].digest][line] = requests[line]
    # Those that have not moved take their places first.
    for old_line, asked in sorted(stored, key=lambda key: key[0] not in vacant[key[1]]):
        result = stored[old_line, asked]
        if lines := vacant[asked]:
            unmoved = lines.pop(old_line, None)
            line, request = (old_line, unmoved) if unmoved else lines.popitem()
            now = {"line": line, "id": request.id, "expected": request.expected}
            yield line, result.model_copy(update=now)
        elif result.status == "completed":
            raise _conflict(
                f"{path} answers a request (line {old_line}) that is no longer in the batch.",
                "Name another --output, or remove that result from this one.",
            )


def _conflict(message: str, remedy: str = "Name another --output.") -> AkError:
    return AkError(
        "decision.output_conflict", f"{message} Nothing was sent.", Exit.CONFLICT, remedy
    )
