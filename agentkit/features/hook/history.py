"""Which Skills have come up in each session, so that none is suggested twice."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from agentkit.core.locations import cache_dir

# The host deletes a session after 30 days, so it cannot be resumed later than that.
_KEPT_SECONDS = 30 * 24 * 3600
_LONGEST_ID = 120


def mention(session: str | None, skill: str) -> bool:
    """Note that the Skill came up in the session, and tell whether it is the first time."""
    if not session:
        return True
    folder = os.path.join(cache_dir(), "sessions")
    os.makedirs(cache_dir(), 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    with open(os.open(os.path.join(folder, _file_name(session)), flags, 0o600), "r+b") as file:
        earlier = file.read().splitlines()
        if skill.encode() in earlier:
            return False
        file.write(f"{skill}\n".encode())
    if not earlier:
        _forget_old(folder)
    return True


def _file_name(session: str) -> str:
    return session.encode(errors="replace")[:_LONGEST_ID].hex()


def _forget_old(folder: str) -> None:
    oldest = time.time() - _KEPT_SECONDS
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            if entry.stat().st_mtime < oldest:
                os.unlink(entry)
