"""Telling a new request from the many prompts that are not one, before any index is opened."""

from __future__ import annotations

import re

# A request is stated early, and a route takes 8 KiB: this many characters of any script.
_LONGEST = 2000
_MACHINE_OPENINGS = (
    "!",
    "[Request interrupted",
    "Another Claude session sent a message",
    "Base directory for this skill:",
    "Continue from where you left off",
    "Implement the following plan:",
    "Stop hook feedback:",
    "This session is being continued",
)
_MACHINE_TAG = r"<(?!pasted_content)(?:[a-z]+(?:[-_][a-z]+)+|tick|goal)[\s>]"
_CONTEXT = r"(?s)<(system-reminder|ide_[a-z_]+)>.*?(?:</\1>|\Z)|</?pasted_content[^<>]*>"
_CONTEXT_READ = 100_000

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


def invoked_in(prompt: str) -> str:
    """The name of the slash command that the prompt is, if it is one. A path is not."""
    first = (prompt[:_LONGEST].split(maxsplit=1) or [""])[0]
    return first[1:] if first.startswith("/") and "/" not in first[1:] else ""


def request_in(prompt: str) -> str:
    """The words to route; empty for chatter, follow-ups, commands and machine-started turns."""
    if "<" in prompt[:_LONGEST]:
        prompt = re.sub(_CONTEXT, " ", prompt[:_CONTEXT_READ])
    text = prompt.strip()[:_LONGEST]
    if text.startswith(_MACHINE_OPENINGS) or invoked_in(text):
        return ""
    if text.startswith("<") and re.match(_MACHINE_TAG, text):
        return ""
    words = [word.strip('.,!?:;()"*-') for word in text.lower().replace("’", "'").split()]
    topics = [word for word in words if word not in _FILLERS and any(map(str.isalpha, word))]
    if not topics or _follows_up(text, words):
        return ""
    return text.encode(errors="replace").decode()


def _follows_up(text: str, words: list[str]) -> bool:
    opening = words[1:3] if words[0] in ("ok", "okay", "so", "and", "well") else words[:2]
    return (
        not _REACTIONS.isdisjoint(opening[:1])
        or " ".join(opening) in _MUSINGS
        or (text.endswith("?") and words[-1] in _CHECKS and text.rsplit(maxsplit=1)[0][-1] == ",")
        or text.startswith("> ")
    )
