"""Building an index in a process that the host does not wait for."""

from __future__ import annotations

import fcntl
import os
import subprocess
import sys

from agentkit.core.locations import cache_dir

_BUILD = """
import os, sys
from agentkit.core.routing.router import Router
os.nice(10)
Router.load(sys.argv[1])
"""


def rebuild_detached(cwd: str | None) -> None:
    """Start a build. Raises OSError if one is running, or if its result could not be stored."""
    os.makedirs(cache_dir(), 0o700, exist_ok=True)
    lock = os.open(os.path.join(cache_dir(), "rebuild.lock"), os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        # The child inherits the lock, and holds it until it ends.
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        subprocess.Popen(
            # Without -P, a clone's own `agentkit` folder would be imported.
            [sys.executable, "-P", "-c", _BUILD, cwd or os.getcwd()],
            # The host waits until the hook's pipes close, so the child must not hold them.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )
    finally:
        os.close(lock)
