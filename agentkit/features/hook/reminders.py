"""Choosing the Skill to mention, once a session, without waiting for a large index."""

import os
import re
import sys
import time
from contextlib import suppress

from agentkit.core.files import locked
from agentkit.core.locations import cache_dir
from agentkit.core.routing.index import StaleIndexError
from agentkit.core.routing.router import Router
from agentkit.sdk.errors import AkError
from agentkit.sdk.hosts import Host

CUT_OFF = 0.71
"""Stricter than a route's. Nobody asked for this advice, so a wrong one costs more than none."""
# Reading this many Skills takes about a tenth of a second.
_MOST_CHANGES = 32
_NAME = r"[A-Za-z0-9_][A-Za-z0-9._:-]{0,127}"
# A host deletes a session after 30 days, so it cannot be resumed later than that.
_KEPT_SECONDS = 30 * 24 * 3600
_NOTE = (
    'The installed Skill "{}" may fit this request. '
    "If its description agrees, {}; otherwise ignore this note."
)


def note_for(request: str, invoked: str, cwd: str | None, session: str | None, host: Host) -> str:
    """The note for a request, or nothing. A Skill that the user invoked is only remembered."""
    if invoked:
        _mention(session, invoked)
        return ""
    cwd = cwd or os.getcwd()
    try:
        router = Router.load(
            cwd, runtime=host.name, include_internal=True, most_changes=_MOST_CHANGES
        )
    except StaleIndexError:
        _start_indexing(cwd, host.name)
        return ""
    skill = choose(router, request)
    return _NOTE.format(skill, host.hook.usage) if host.hook and _mention(session, skill) else ""


def choose(router: Router, request: str) -> str:
    """The name of the best Skill that the host can load, if it fits well enough."""
    for candidate in router.route(request).candidates:
        if candidate.score >= CUT_OFF and re.fullmatch(_NAME, candidate.skill.command):
            return candidate.skill.command
    return ""


def _mention(session: str | None, skill: str) -> bool:
    """Record that the Skill came up in the session, and tell whether it is the first time."""
    if not session or not skill:
        return bool(skill)
    folder = os.path.join(cache_dir(), "sessions")
    os.makedirs(folder, 0o700, exist_ok=True)
    path = os.path.join(folder, session.encode(errors="replace")[:120].hex())
    with open(path, "a+b") as file:
        file.seek(0)
        earlier = file.read().splitlines()
        if skill.encode() in earlier:
            return False
        file.write(f"{skill}\n".encode())
    for entry in () if earlier else os.scandir(folder):
        with suppress(FileNotFoundError):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(entry)
    return True


def _start_indexing(cwd: str, runtime: str) -> None:
    """Run this module in a process that the host does not wait for."""
    from subprocess import DEVNULL, Popen

    # Without -P, a clone's own `agentkit` folder would be imported.
    command = [sys.executable, "-P", "-m", __name__, cwd, runtime]
    # The host waits until the hook's pipes close, so the child must not hold them.
    Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


if __name__ == "__main__":
    os.nice(10)
    with locked(os.path.join(cache_dir(), "rebuild.lock"), 0, AkError("hook.busy", "Indexing.")):
        Router.load(sys.argv[1], runtime=sys.argv[2])
