"""Answering a host's prompt event. This runs, and is waited for, on every prompt.

Most prompts are no new request, and are turned away here before any index is opened.
"""

from __future__ import annotations

import json
import os
import re
import sys

TYPE_CHECKING = False  # importing `typing` would slow every prompt
if TYPE_CHECKING:
    from agentkit.sdk.hosts import Host

_LARGEST_EVENT = 32 * 1024 * 1024
# A request is stated early, and a route takes 8 KiB: this many characters of any script.
_LONGEST = 2000
_LONGEST_WITH_INSETS = 100_000

_REACTIONS = frozenset(
    """
    yes yeah yea yep yup no nope nah but hm hmm hmmm um umm uh huh ah oh wait sorry actually still
    again then or also it it's that that's those isn't doesn't didn't shouldn't wouldn't couldn't
    aren't don't
    ừ vâng dạ không khong nhưng nhung khoan ủa vẫn đừng sai
    """.split()  # noqa: SIM905
)
"""A prompt that opens with one of these answers the agent, which already has a task."""

_MUSINGS = frozenset({"what if", "what about", "how about", "i mean", "i meant", "do we", "did we"})
_CHECKS = frozenset({"right", "yes", "yeah", "no", "or", "correct"})
"""Closing a question, these ask whether the user has understood: "it is cached, right?"."""

SMALL_TALK = frozenset(
    """
    ok okay alright sure so and also now well please thanks thank cool great good nice perfect fine
    hi hello hey lgtm go ahead on continue proceed keep going done try retry next do did does let's
    lets can could would should will just you we i me it it's its this that that's these those them
    both all too one first is are was be the a an to for of with what why how looks sounds works
    option fix
    rồi roi được duoc đi di nhé nhe tiếp tiep tục tuc làm lam cảm cam ơn đúng chào chao bạn ban
    """.split()  # noqa: SIM905
)
"""Words with which people greet, agree and urge the agent on.

They are not the stop words of `sdk.terms`. Those lack "retry" and "lgtm", and hold "get" and "use",
with which a request may open.
"""


def reply(arguments: list[str]) -> str:
    """Read the event from stdin, and return the line to print for the host, or nothing."""
    event = json.loads(sys.stdin.buffer.read(_LARGEST_EVENT))
    prompt = event["prompt"]
    if _is_chatter(prompt.lstrip()[:_LONGEST].rstrip()):
        return ""
    from agentkit.core.hosts import find_host
    from agentkit.features.hook.memory import Log

    runtime = " ".join(arguments).partition("--runtime")[2].replace("=", " ").split()
    host = find_host(*runtime[:1], write_cache=True)
    log = Log(host, event.get("session_id") or "", event.get("transcript_path") or "")
    if invoked := _invoked_in(prompt, host):
        log.add({invoked: 0})
    elif request := request_in(prompt, host):
        from agentkit.features.hook.reminders import answer

        cwd = os.environ.get(log.hook.start_variable) or event.get("cwd") or os.getcwd()
        if note := answer(request, host.name, cwd, log):
            return f"{json.dumps(log.hook.reply(note))}\n"
    return ""


def request_in(prompt: str, host: Host) -> str:
    """The words to route; empty for chatter, follow-ups, commands and machine-written turns."""
    if "<" in prompt[:_LONGEST]:
        # What the host set beside the user's words goes; of a paste, only the tags around it.
        insets = rf"<({host.inset_tags or '(?!)'})(?:\s[^<>]*)?>.*?(?:</\1>|\Z)"
        pattern = rf"(?s){insets}|</?(?:{host.paste_tags or '(?!)'})\b[^<>]*>"
        prompt = re.sub(pattern, " ", prompt[:_LONGEST_WITH_INSETS])
    text = prompt.strip()[:_LONGEST]
    if text.startswith("!") or host.is_machine_turn(prompt.strip()) or _invoked_in(text, host):
        return ""
    return "" if _is_chatter(text) else text.encode(errors="replace").decode()


def _invoked_in(prompt: str, host: Host) -> str:
    """The name of the Skill or command that the prompt opens with, if any. A path is none."""
    first = (prompt[:_LONGEST].split(maxsplit=1) or [""])[0]
    return first[1:] if first.startswith(("/", host.mark)) and "/" not in first[1:] else ""


def words_of(text: str) -> list[str]:
    return [word.strip('.,!?:;()"*-') for word in text.lower().replace("’", "'").split()]


def _is_chatter(text: str) -> bool:
    """Whether a prompt names nothing to work on, or follows up on what the agent said."""
    words = words_of(text)
    if not any(word not in SMALL_TALK and any(map(str.isalpha, word)) for word in words):
        return True
    opening = words[1:3] if words[0] in ("ok", "okay", "so", "and", "well") else words[:2]
    return (
        not _REACTIONS.isdisjoint(opening[:1])
        or " ".join(opening) in _MUSINGS
        or (text.endswith("?") and words[-1] in _CHECKS and text.rsplit(maxsplit=1)[0][-1] == ",")
        or text.startswith("> ")
    )
