"""Shadow decisions from inside a running program, off its request path."""

from __future__ import annotations

import asyncio
import hashlib
import inspect
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, suppress
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from agentkit.core import forks, resolve
from agentkit.core.config.schema import Decisions
from agentkit.core.outbound import import_httpx
from agentkit.core.plugins import CONSUMERS, guard, load
from agentkit.features.shadow.accounts import Accounts, open_results
from agentkit.features.shadow.comparison import Comparer, load_plugins, policy_reader
from agentkit.features.shadow.request import INVALID, MAX_REQUEST_BYTES, parse_request
from agentkit.features.shadow.results import Dropped, Kept, StoredResult
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.system import StrPath

_CLOSER = "agentkit-shadow-closer"


class ShadowCounts(NamedTuple):
    """This process's observations that the sample took: `accepted` is the sum of the others."""

    accepted: int
    written: int
    dropped: int
    pending: int


class Shadow(AbstractContextManager["Shadow"], AbstractAsyncContextManager["Shadow"]):
    """Compares a program's decisions with a model's in the background. It never changes one.

    Results are appended to the file `output`, or passed to it one at a time if it is a function.
    `sample` is the share of observations to take. At most `queue_size` of them wait, for
    `concurrency` threads. Closing waits up to `flush_seconds` for them, and drops the rest.
    `keep_state` stores the redacted state with each result, for whoever labels the cases.
    """

    def __init__(
        self,
        output: StrPath | Callable[[StoredResult], object],
        sample: float = 1.0,
        *,
        queue_size: int = 1000,
        concurrency: int = 4,
        flush_seconds: float = 30,
        keep_state: bool = False,
        model: str | None = None,
        cwd: StrPath | None = None,
    ) -> None:
        if not (0 <= sample <= 1 and queue_size > 0 and concurrency > 0):
            message = "`sample` must be 0 to 1, and `queue_size` and `concurrency` at least 1."
            raise AkError("validation_failed", message, Exit.USAGE)
        if inspect.iscoroutinefunction(output):
            message = "`output` is called from a thread, so it cannot be an async function."
            raise AkError("validation_failed", message, Exit.USAGE)
        self._callback = output if callable(output) else None
        self._path = None if callable(output) else os.path.abspath(output)
        self._keep_state = keep_state
        self._sample, self._queue_size = sample, queue_size
        self._concurrency, self._flush_seconds = concurrency, flush_seconds
        self._read_policy = policy_reader(model, cwd)
        # All is loaded and built now. In a thread, that would redirect the program's stdout, and
        # keep a fork waiting.
        self._consumers, self._plugins = load(CONSUMERS), load_plugins()
        for each in self._consumers.declarations:
            with guard("consumer", each.name, warnings=[]):
                each.state.model_rebuild()
        for record in (Decisions, StoredResult, Kept, Dropped):
            record.model_rebuild()
        for module in ("ctypes", "dotenv", "encodings.idna"):
            resolve(module)
        import_httpx()
        self._processes: dict[int, _Process] = {}
        if self._path:
            open_results(self._path)

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def observe(
        self,
        consumer: str,
        state: Mapping[str, object],
        legacy: Mapping[str, str | bool],
        id: str | int | None = None,
        expected: Mapping[str, str | bool] | None = None,
    ) -> None:
        """Queue a copy of one decision. It returns at once, and never raises."""
        process, data = self._process(), None
        try:
            if self._sample < 1 and _draw(id) >= self._sample:
                return
            if not process.started:
                self._start(process)
            if len(process.queue) < self._queue_size:
                fields = {"consumer": consumer, "state": state, "legacy": legacy}
                data = _snapshot({**fields, "id": id, "expected": expected})
        except Exception as error:
            _warn(_why(error))
        with process.changed:
            process.accept()
            if data and not process.closed and len(process.queue) < self._queue_size:
                process.queue.append(data)
                process.changed.notify()
            else:
                process.dropped += 1
        if process.ended.is_set():  # closing removed the note, and no thread is left to write
            with process.writing:
                process.open_note()

    @property
    def counts(self) -> ShadowCounts:
        """What has become of this process's observations so far."""
        process = self._process()
        with process.changed:
            return ShadowCounts(process.accepted, process.written, process.dropped, process.pending)

    def close(self) -> None:
        """Finish this process's observations. It also happens by itself when the program ends."""
        process = self._process()
        try:
            with process.changed:
                process.closed = True
                process.changed.notify_all()
                process.changed.wait_for(lambda: not process.pending, self._flush_seconds)
        finally:
            with process.writing, process.changed:
                process.ended.set()
                process.queue.clear()
                process.dropped += process.pending
            process.comparer.close()
            with process.writing, suppress(AkError):
                process.write_drops()
                process.close_note()

    def _process(self) -> _Process:
        """A forked worker has none of its parent's threads, and must share nothing with it."""
        pid = os.getpid()
        return self._processes.get(pid) or self._processes.setdefault(
            pid, _Process(self._path, Comparer(self._read_policy, self._plugins))
        )

    def _start(self, process: _Process) -> None:
        with process.writing:
            if process.started or process.closed:
                return
            process.open_note()
            process.started = True
        threading.Thread(None, self._close_at_exit, _CLOSER, [process], daemon=False).start()
        for _ in range(self._concurrency):
            threading.Thread(target=self._work, args=[process], daemon=True).start()

    def _close_at_exit(self, process: _Process) -> None:
        """Unlike `atexit`, a thread is waited for in the workers of `multiprocessing` too."""
        while not process.ended.wait(0.1):
            others = (each for each in threading.enumerate() if each.name != _CLOSER)
            if not any(each.is_alive() for each in others if not each.daemon):
                self.close()

    def _work(self, process: _Process) -> None:
        while data := process.take():
            deliver = None
            try:
                with forks.held_off():
                    deliver = self._delivery(self._compare(data, process.comparer), process)
            except Exception as error:
                _warn(_why(error))
            with process.writing:
                if process.is_here and not process.ended.is_set():
                    process.settle(written=deliver is not None and _succeeds(deliver))

    def _compare(self, data: str, comparer: Comparer) -> StoredResult:
        request, kept = parse_request(data, self._consumers), None
        result, state = comparer.compare_with_state(request)
        if self._keep_state and result.status == "completed":
            options = {name: tuple(each.options) for name, each in request.questions.items()}
            kept = Kept(state=state, options=options)
        return StoredResult.of(result, request_digest=request.digest, kept=kept)

    def _delivery(self, result: StoredResult, process: _Process) -> Callable[[], object]:
        """What is left to do under `writing`, where waiting for a fork would block `close`."""
        if self._callback is not None:
            return partial(self._callback, result)
        return partial(process.write_result, result.encode())


class _Process(Accounts):
    """The queue and the counts of one process. `changed` guards the queue too."""

    def __init__(self, path: str | None, comparer: Comparer) -> None:
        super().__init__(path)
        self.comparer = comparer
        self.queue: deque[str] = deque()
        self.started = self.closed = False
        self.ended = threading.Event()
        self._id = os.getpid()

    @property
    def is_here(self) -> bool:
        """False in a forked child, where gevent's stand-ins for the parent's threads run on."""
        return self._id == os.getpid()

    def take(self) -> str | None:
        """The next observation; None once it is closed and none is left."""
        with self.changed:
            self.changed.wait_for(lambda: (self.queue or self.closed) and self.is_here)
            return self.queue.popleft() if self.queue else None

    def settle(self, *, written: bool) -> None:
        with self.changed:
            self.written += written
            self.dropped += not written
            if self.closed:
                self.changed.notify_all()


def _succeeds(action: Callable[[], object]) -> bool:
    try:
        action()
    except Exception as error:
        _warn(_why(error))
        return False
    return True


def _draw(id: object) -> float:
    """From 0 to 1. An id always draws the same, so that two runs sample the same requests."""
    seed = os.urandom(8) if id is None else hashlib.sha256(str(id).encode()).digest()[:8]
    return int.from_bytes(seed) / 2**64


def _snapshot(request: Mapping[str, object]) -> str:
    """The caller may change its values as soon as `observe` returns."""
    data = orjson.dumps(request, default=dict)
    if len(data) > MAX_REQUEST_BYTES:
        raise AkError(INVALID, "The request is too large.")
    return data.decode()


def _why(error: Exception) -> str:
    """Another error's own words may quote the state."""
    return str(error) if isinstance(error, AkError) else f"It raised {type(error).__name__}."


@lru_cache(maxsize=100)
def _warn(why: str) -> None:
    """Each cause is logged once, since it may recur with every request."""
    with suppress(Exception):
        logging.getLogger("agentkit").warning("A shadow observation was dropped. %s", why)
