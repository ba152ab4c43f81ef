"""How long to leave a provider alone after it has refused a request."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from agentkit.core.outbound.deadline import Deadline

_FIRST_BACKOFF = 0.25


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that a reply asks for, if it does."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def backoff(failures: int) -> float:
    """Doubling seconds, spread a little so that a batch's requests do not return together."""
    return _FIRST_BACKOFF * 2.0 ** (failures - 1) * random.uniform(0.75, 1)


class Pause:
    """A wait that holds for every request to one provider, whichever of them was told."""

    def __init__(self) -> None:
        self._until = Deadline.after(0)
        self._lock = threading.Lock()

    def extend(self, seconds: float) -> None:
        """Make it last at least that long from now."""
        with self._lock:
            self._until = max(self._until, Deadline.after(seconds))

    def wait(self, deadline: Deadline) -> bool:
        """Sleep until it is over. Returns False at once if it outlasts the deadline."""
        while seconds := self._until.remaining:
            if self._until >= deadline:
                return False
            time.sleep(seconds)
        return True
