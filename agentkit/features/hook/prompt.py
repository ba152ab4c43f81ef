"""Answering a host's prompt event. This runs, and is waited for, on every prompt.

Most prompts are no new request, and are turned away here before any index is opened.
"""

import json
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.sdk.hosts import Host
from agentkit.sdk.output import out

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

_FILLERS = frozenset(
    """
    ok okay alright sure so and also now well please thanks thank cool great good nice perfect fine
    hi hello hey lgtm go ahead on continue proceed keep going done try retry next do did does let's
    lets can could would should will just you we i me it it's its this that that's these those them
    both all too one first is are was be the a an to for of with what why how looks sounds works
    option fix
    rồi roi được duoc đi di nhé nhe tiếp tiep tục tuc làm lam cảm cam ơn đúng chào chao bạn ban
    """.split()  # noqa: SIM905
)
"""Words that name nothing to work on."""


def main(arguments: Sequence[str] = ()) -> int:
    """Read the event from stdin, and print a note or nothing. It never fails."""
    # Exit status 2 would block the prompt, and any other but 0 shows an error beside it.
    with suppress(BaseException):
        runtime = " ".join(arguments).partition("--runtime")[2].replace("=", " ").split()
        host = find_host(runtime[0] if runtime else DEFAULT_HOST, write_cache=True)
        event = json.loads(sys.stdin.buffer.read(_LARGEST_EVENT))
        invoked, request = _invoked_in(event["prompt"], host), request_in(event["prompt"], host)
        if host.hook and (invoked or request):
            from agentkit.features.hook.reminders import note_for

            if note := note_for(request, invoked, event.get("cwd"), event.get("session_id"), host):
                out.document(host.hook.reply(note))
    return 0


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
    words = [word.strip('.,!?:;()"*-') for word in text.lower().replace("’", "'").split()]
    topics = [word for word in words if word not in _FILLERS and any(map(str.isalpha, word))]
    if not topics or _follows_up(text, words):
        return ""
    return text.encode(errors="replace").decode()


def _invoked_in(prompt: str, host: Host) -> str:
    """The name of the Skill or command that the prompt opens with, if any. A path is none."""
    first = (prompt[:_LONGEST].split(maxsplit=1) or [""])[0]
    return first[1:] if first.startswith(("/", host.mark)) and "/" not in first[1:] else ""


def _follows_up(text: str, words: list[str]) -> bool:
    opening = words[1:3] if words[0] in ("ok", "okay", "so", "and", "well") else words[:2]
    return (
        not _REACTIONS.isdisjoint(opening[:1])
        or " ".join(opening) in _MUSINGS
        or (text.endswith("?") and words[-1] in _CHECKS and text.rsplit(maxsplit=1)[0][-1] == ",")
        or text.startswith("> ")
    )
