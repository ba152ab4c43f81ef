"""Running a job in another thread, so that its caller can leave it behind at a deadline."""

from __future__ import annotations

import _thread
import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from agentkit.core import forks

T = TypeVar("T")


class Runners:
    """As many threads as there are jobs at once. None keeps the program from ending.

    They are kept until `close`. A thread that has used OpenSSL takes its lock as it ends, out of
    Python's sight, and a child that is forked just then hangs.
    """

    def __init__(self) -> None:
        self._idle: list[queue.SimpleQueue[Any]] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: Callable[[], T], seconds: float) -> T | Exception:
        """What the job returns or raises, or a TimeoutError after that many seconds."""
        # gevent may replace what `queue` and `_thread` hold, so that is looked up only now.
        outcome: queue.SimpleQueue[T | Exception] = queue.SimpleQueue()
        with self._lock:
            inbox = self._idle.pop() if self._idle else None
        if inbox is None:
            inbox = queue.SimpleQueue()
            _thread.start_new_thread(self._serve, (inbox,))
        inbox.put((job, outcome))
        try:
            with forks.allowed():
                return outcome.get(timeout=max(0, seconds))
        except queue.Empty:
            return TimeoutError()

    def close(self) -> None:
        """End the idle threads now, and the others after their jobs."""
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().put(None)

    def _serve(self, inbox: queue.SimpleQueue[Any]) -> None:
        for job, outcome in iter(inbox.get, None):
            try:
                result = job()
            except Exception as error:
                result = error
            with self._lock:
                if self._closed:
                    inbox.put(None)
                else:
                    self._idle.append(inbox)
            outcome.put(result)
