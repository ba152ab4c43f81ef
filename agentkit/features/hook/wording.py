"""Reading a prompt: whether it is a new request, and what it asks for or turns down."""

from __future__ import annotations

import re

TYPE_CHECKING = False  # importing `typing` would slow every prompt
if TYPE_CHECKING:
    from agentkit.sdk.hosts import Host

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

_SMALL_TALK = frozenset(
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

_GAP = r"[^\w,.;:!?\n]+"
"""What stands between two words of one clause."""
_CLAUSE_START = r"(?:^|[,.;:!?\n]|\b(?:and|but|so|just|please)\b)[\W\d]*"
_REFUSAL = rf"""(?x)
    (?:{_CLAUSE_START}(?:skip|no)|\bwithout)(?:\ the|\ an?)?{_GAP}NAME\b(?:\ (?P<next>\w+))?
  | {_CLAUSE_START}(?:don['’]?t|do\ not|never)\b(?!\W+(?:forget|know|understand))
    (?:{_GAP}(?!(?:but|just|only)\b)\w+){{0,4}}(?:{_GAP}NAME\b|,\ NAME(?:,|\ or\b))"""


def request_in(prompt: str, host: Host) -> str:
    """The words to route; empty for chatter, follow-ups, commands and machine-written turns."""
    if "<" in prompt[:_LONGEST]:
        # What the host set beside the user's words goes; of a paste, only the tags around it.
        insets = rf"<({host.inset_tags or '(?!)'})(?:\s[^<>]*)?>.*?(?:</\1>|\Z)"
        pattern = rf"(?s){insets}|</?(?:{host.paste_tags or '(?!)'})\b[^<>]*>"
        prompt = re.sub(pattern, " ", prompt[:_LONGEST_WITH_INSETS])
    text = prompt.strip()[:_LONGEST]
    if text.startswith("!") or host.is_machine_turn(prompt.strip()) or invoked_in(text, host):
        return ""
    return "" if is_chatter(text) else text.encode(errors="replace").decode()


def invoked_in(prompt: str, host: Host) -> str:
    """The name of the Skill or command that the prompt opens with, if any. A path is none."""
    first = (prompt[:_LONGEST].split(maxsplit=1) or [""])[0]
    return first[1:] if first.startswith(("/", host.mark)) and "/" not in first[1:] else ""


def is_chatter(prompt: str) -> bool:
    """Whether a prompt names nothing to work on, or follows up on what the agent said."""
    text = prompt.lstrip()[:_LONGEST].rstrip()
    words = [word.strip('.,!?:;()"*-') for word in text.lower().replace("’", "'").split()]
    if not any(word not in _SMALL_TALK and any(map(str.isalpha, word)) for word in words):
        return True
    opening = words[1:3] if words[0] in ("ok", "okay", "so", "and", "well") else words[:2]
    return (
        not _REACTIONS.isdisjoint(opening[:1])
        or " ".join(opening) in _MUSINGS
        or (text.endswith("?") and words[-1] in _CHECKS and text.rsplit(maxsplit=1)[0][-1] == ",")
        or text.startswith("> ")
    )


def turns_down(request: str, name: str) -> bool:
    """Whether it says not to use the Skill of that name: "don't plan or deep review".

    The router passes over a refusal, but the rest of a long prompt may match the Skill anyway.
    """
    from agentkit.sdk.terms import is_linking

    request, words = request.lower(), name.lower().replace("-", " ").replace("_", " ").split()
    # The pattern takes a millisecond to compile, which most prompts can be spared.
    cues = ("don", "do not", "never", "skip", "no ", "without")
    if not (all(word in request for word in words) and any(cue in request for cue in cues)):
        return False
    pattern = _REFUSAL.replace("NAME", "[-_ ]".join(map(re.escape, words)))
    # In "no SMS program", the name only describes the word after it.
    return any(
        not each["next"] or is_linking(each["next"]) for each in re.finditer(pattern, request)
    )


def repeats(request: str, examples: list[str]) -> bool:
    """Whether it, or one of its sentences, and an example have most of their words in common."""
    from agentkit.sdk.terms import terms_of

    said = [terms_of(text) for text in {request, *re.split(r"[.!?]\s|\n", request)}]
    taught = (terms_of(re.sub(r"\[redacted[\w-]*\]", " ", example)) for example in examples)
    return any(2 * len(one & other) > len(one | other) for one in taught for other in said)
