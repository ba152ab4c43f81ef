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
    """Which threads of this process are at work. None starts while another holds the `door`."""

    def __init__(self) -> None:
        self.door = threading.RLock()
        self._changed = threading.Condition()
        self._working: set[int] = set()

    def set_working(self, working: bool) -> bool:
        """Returns whether the calling thread was at work before."""
        thread = threading.get_ident()
        before = thread in self._working
        if working and not before:
            with self.door:
                self._working.add(thread)
        elif before and not working:
            with self._changed:
                self._working.remove(thread)
                self._changed.notify_all()
        return before

    def before_fork(self) -> None:
        self.door.acquire()
        own = {threading.get_ident()}
        with self._changed:
            self._changed.wait_for(lambda: self._working <= own, PATIENCE_SECONDS)

    def in_child(self) -> None:
        self._changed, self._working = threading.Condition(), set()
        self.door.release()


_threads = _Threads()
# The parent's hook runs no Python code, so Ctrl-C cannot leave the door shut.
system.on_fork(
    before=_threads.before_fork, in_parent=_threads.door.release, in_child=_threads.in_child
)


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
