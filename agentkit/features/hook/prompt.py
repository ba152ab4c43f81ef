"""Answering a host's prompt event. This runs, and is waited for, on every prompt.

Most prompts are no new request, and are turned away here before any index is opened.
"""

from __future__ import annotations

import json
import os
import sys

from agentkit.features.hook.wording import invoked_in, is_chatter, request_in

TYPE_CHECKING = False  # importing `typing` would slow every prompt
if TYPE_CHECKING:
    from agentkit.features.hook.memory import Log

_LARGEST_EVENT = 32 * 1024 * 1024
# Reading this many Skills takes about a tenth of a second.
_MOST_CHANGES = 32


def reply(arguments: list[str]) -> str:
    """Read the event from stdin, and return the line to print for the host, or nothing."""
    event = json.loads(sys.stdin.buffer.read(_LARGEST_EVENT))
    prompt = event["prompt"]
    if is_chatter(prompt):
        return ""
    from agentkit.core.hosts import find_host
    from agentkit.features.hook.memory import Log

    runtime = " ".join(arguments).partition("--runtime")[2].replace("=", " ").split()
    host = find_host(*runtime[:1], write_cache=True)
    log = Log(host, event.get("session_id") or "", event.get("transcript_path") or "")
    if invoked := invoked_in(prompt, host):
        log.add({invoked: 0})
    elif request := request_in(prompt, host):
        cwd = os.environ.get(log.hook.start_variable) or event.get("cwd") or os.getcwd()
        if note := _note(request, host.name, cwd, log):
            return f"{json.dumps(log.hook.reply(note))}\n"
    return ""


def _note(request: str, runtime: str, cwd: str, log: Log) -> str:
    """It never waits for a large index, which it leaves to another process."""
    from agentkit.core.routing.index import StaleIndexError
    from agentkit.features.hook.reminders import Reminder

    try:
        reminder = Reminder(runtime, cwd, transcript=log.transcript, most_changes=_MOST_CHANGES)
    except StaleIndexError:
        from agentkit.sdk.system import start_in_background

        # Without -P, a clone's own `agentkit` folder would be imported.
        start_in_background([sys.executable, "-P", "-m", __name__, cwd, runtime])
        return ""
    note, scores = reminder.note(request, log)
    return note if note and log.add(scores) else ""


def _rebuild_index(cwd: str, runtime: str) -> None:
    from agentkit.core.files import cache_dir
    from agentkit.core.routing.router import Router
    from agentkit.sdk.errors import AkError
    from agentkit.sdk.files import locked

    with locked(os.path.join(cache_dir(), "rebuild.lock"), 0, AkError("hook.busy", "Indexing.")):
        Router.load(cwd, runtime=runtime, as_host=True)


if __name__ == "__main__":
    _rebuild_index(*sys.argv[1:])
