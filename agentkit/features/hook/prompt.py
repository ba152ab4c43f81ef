"""Answering Claude Code's UserPromptSubmit event. This runs, and is waited for, on every prompt."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence

from agentkit.features.hook.request import invoked_in, request_in

_STDOUT = 1
_LARGEST_PAYLOAD = 32 * 1024 * 1024
# Only a validated name goes in. A Skill's own words would let a clone speak to the model.
_SUGGESTION = (
    'The installed Skill "{}" may fit this request. '
    "If its description agrees, use it with the Skill tool; otherwise ignore this note."
)


def main(arguments: Sequence[str] = ()) -> int:
    """Read the event from stdin and print a suggestion or nothing. It never fails."""
    # Whatever reaches stdout goes to the model, so a plugin's stray print must not.
    stdout, sys.stdout = sys.stdout, sys.stderr
    try:
        event = json.loads(sys.stdin.buffer.read(_LARGEST_PAYLOAD))
        if skill := _answer(event["prompt"], event.get("cwd") or None, event.get("session_id")):
            context = _SUGGESTION.format(skill)
            output = {"hookEventName": "UserPromptSubmit", "additionalContext": context}
            os.write(_STDOUT, json.dumps({"hookSpecificOutput": output}).encode() + b"\n")
    except BaseException:
        # Exit status 2 would block the prompt, and any other but 0 shows an error beside it.
        return 0
    finally:
        sys.stdout = stdout
    return 0


def _answer(prompt: str, cwd: str | None, session: str | None) -> str | None:
    invoked, request = invoked_in(prompt), request_in(prompt)
    if not invoked and not request:
        return None
    from agentkit.features.hook.history import mention

    if invoked:
        mention(session, invoked)
        return None
    from agentkit.features.hook.suggestion import choose, fresh_router

    router = fresh_router(cwd)
    skill = router and choose(router, request)
    return skill if skill and mention(session, skill) else None
