"""Writers of the user's settings take turns, so that none loses another's change."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from agentkit.core.locations import agentkit_home, shorten
from agentkit.sdk.errors import AkError, Exit

_PATIENCE_SECONDS = 20


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Hold the lock while reading and rewriting `path`. A failed write becomes an AkError."""
    import filelock  # slow to import, and readers need no lock

    home = agentkit_home()
    try:
        os.makedirs(home, mode=0o700, exist_ok=True)
        with filelock.FileLock(os.path.join(home, "config.lock"), _PATIENCE_SECONDS, 0o600):
            yield
    except filelock.Timeout:
        message = "Another ak command is changing your settings."
        raise AkError("config.busy", message, Exit.BUSY, "Try again when it ends.") from None
    except OSError as error:
        cause = f"{error.strerror} ({shorten(os.path.dirname(error.filename or path))})"
        raise AkError("config.write_failed", f"Cannot write {shorten(path)}: {cause}.") from error
