"""Making a program's `fork` wait until our background threads hold no lock.

A child gets its parent's locks, but only the thread that forked. A lock that another thread held
stays held for ever, and an import or pydantic's first use of anything takes one. So background
work runs inside `held_off`, and steps out into `allowed` whenever it only waits.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from agentkit.sdk import system

PATIENCE_SECONDS = 2
"""Work ends in milliseconds, unless a plugin blocks or needs a lock of the thread that forks."""


class _Threads:
    """Which threads of this process are at work, and how many are about to fork."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._working: set[int] = set()
        self._forking = 0

    def set_working(self, working: bool) -> bool:
        """Returns whether the calling thread was at work before."""
        thread = threading.get_ident()
        with self._changed:
            before = thread in self._working
            if not working:
                self._working.discard(thread)
                self._changed.notify_all()
            elif not before:
                self._changed.wait_for(lambda: not self._forking)
                self._working.add(thread)
        return before

    def before_fork(self) -> None:
        with self._changed:
            self._forking += 1
            own = {threading.get_ident()}
            self._changed.wait_for(lambda: self._working <= own, PATIENCE_SECONDS)

    def after_fork(self) -> None:
        with self._changed:
            self._forking -= 1
            self._changed.notify_all()


_threads = _Threads()
system.on_fork(before=_threads.before_fork, in_parent=_threads.after_fork, in_child=_threads.reset)


def held_off() -> AbstractContextManager[None]:
    """Another thread's fork waits for the end of this block."""
    return _working(True)


def allowed() -> AbstractContextManager[None]:
    """Inside `held_off`: a wait, during which other threads may fork."""
    return _working(False)


@contextmanager
def _working(working: bool) -> Iterator[None]:
    before = _threads.set_working(working)
    try:
        yield
    finally:
        _threads.set_working(before)
