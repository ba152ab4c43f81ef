"""Reading many transcripts on several cores."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar, cast

from agentkit.features.sessions.transcripts import OpenTranscript, Sessions

T = TypeVar("T")

_MOST_WORKERS = 4
# Less is read sooner than the workers start.
_WORTH_SHARING = 16 << 20
_CHUNK = 4

_job: Callable[[int], object]
"""What a worker does. It is inherited, since a reader need not be picklable."""


def read_all(
    files: Sessions, chosen: Sequence[OpenTranscript], reading: Callable[[OpenTranscript], T]
) -> Iterator[T]:
    """`Sessions.read`, shared among forked processes where that is possible and worth it.

    A worker gives up on a transcript at any trouble, and this process reads that one itself. So
    warnings and errors are the same either way.
    """
    done: set[int] = set()
    total, so_far = sum(each.status.st_size for each in chosen), 0
    workers = min(os.cpu_count() or 1, _MOST_WORKERS, len(chosen))
    # Forking is unsafe beside threads, and a fresh interpreter would run the caller's script again.
    if workers > 1 and total > _WORTH_SHARING and threading.active_count() == 1:
        for place, result in _in_workers(files, chosen, reading, workers):
            done.add(place)
            so_far += chosen[place].status.st_size
            if files.progress:
                files.progress(so_far, total)
            yield result
    yield from files.read([each for at, each in enumerate(chosen) if at not in done], reading)


def _in_workers(
    files: Sessions,
    chosen: Sequence[OpenTranscript],
    reading: Callable[[OpenTranscript], T],
    workers: int,
) -> Iterator[tuple[int, T]]:
    import multiprocessing  # a repeat does without these
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    global _job
    warned = len(files.warnings)

    def job(place: int) -> T | None:
        files.progress = None
        with suppress(Exception):
            result = reading(chosen[place])
            return result if len(files.warnings) == warned else None
        return None

    _job = job
    places = sorted(range(len(chosen)), key=lambda place: -chosen[place].status.st_size)
    # The system may have no fork, or no more processes to give, and a worker may be killed.
    with suppress(ValueError, OSError, NotImplementedError, AssertionError, BrokenExecutor):
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_parent)
        try:
            results = pool.map(_work, places, chunksize=_CHUNK)
            for place, result in zip(places, results, strict=True):
                if result is not None:
                    yield place, cast(T, result)
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """The main process handles an interrupt. If it is killed, the workers end too."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    gc.freeze()  # a collection would copy every page that is shared with the main process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(place: int) -> object:
    return _job(place)
