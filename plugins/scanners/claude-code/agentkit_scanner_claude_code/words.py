"""Tells the user's own words from all else that the host files under the role `user`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agentkit import find_host
from agentkit.sdk.evidence import Record

HOST = find_host("claude-code")
INTERRUPTED = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
REJECTED = "The user doesn't want to proceed with this tool use."
PLAN_HAND_OFF = "Implement the following plan:"

_HARNESS_FIELDS = ("isMeta", "sourceToolUseID", "isCompactSummary", "isVisibleInTranscriptOnly")
_INSET_NAMES = f"{HOST.inset_tags}|pasted_content"
# A tag between backticks is one that the user is talking about.
_TAG = r"<(?!(?<=`<)[^<>]*>`)"
_INSET = re.compile(rf"{_TAG}({_INSET_NAMES})( id=\"[^\"<>]*\")?(?:\s[^<>]*)?>")
_INSET_END = re.compile(rf"{_TAG}/(?:{_INSET_NAMES})(?:\s[^<>]*)?>")
_HOST_TAG = re.compile(rf"<(?:{HOST.machine_tags})[\s/>]")
_ANY_END = re.compile(r"</[^<>]*>")
# Programs that drive the host put elements of their own before the user's words.
_PREAMBLE = re.compile(r"\A(?:<([a-z]+[-_][\w-]+)[\s>].*?</\1>\s*)++", re.DOTALL)
_PLACEHOLDER = re.compile(r"\[(?:Image|Pasted text) #\d+[^\]\n]{0,40}\]")
_MEMORY = re.compile(r"<user-memory-input>(.*)</user-memory-input>", re.DOTALL)
_FEEDBACK = "To tell you how to proceed, the user said:\n"


def from_harness(record: Record) -> bool:
    """Whether a line's fields say that nobody at the keyboard sent it."""
    for field in _HARNESS_FIELDS:
        if record.get(field):
            return True
    source = record.get("promptSource")
    if origin := record.get("origin"):
        # A program may be relaying a person, but what the host itself wrote is never theirs.
        return bool(origin["kind"] != "human" or source == "system")
    return source == "system"


def model_worded(record: Record) -> bool:
    """Whether a prompt was worded by the model or by a program. `claude -p` is the user."""
    if record.get("entrypoint") in ("sdk-py", "sdk-ts") and not record.get("origin"):
        return True
    return bool(record.get("planContent")) or record.get("promptSource") == "suggestion_accepted"


def texts(content: str | list[Record]) -> list[str]:
    """The text blocks of a message or a tool result."""
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if block["type"] == "text"]


def own_words(text: str) -> str:
    """What is left of a text block without the harness's parts, pastes and placeholders."""
    text = text.strip()
    if "<" in text:
        if _HOST_TAG.match(text):
            return ""
        text = "".join(_between_insets(text)).strip()
        if memory := _MEMORY.fullmatch(text):
            return memory[1].strip()
        # Removing the insets may uncover a host's tag, which `is_machine_turn` needs to see.
        if not _HOST_TAG.match(text):
            text = _PREAMBLE.sub("", text)
    if HOST.is_machine_turn(text):
        return ""
    return _PLACEHOLDER.sub("", text).strip() if "[" in text else text


def opens_turn(text: str) -> bool:
    """Whether a block without any words of the user's was still sent by them."""
    if text.startswith((PLAN_HAND_OFF, "<pasted_content")):
        return True
    return bool(_PREAMBLE.match(text)) and not (_HOST_TAG.match(text) or _INSET.match(text))


def _between_insets(text: str) -> Iterator[str]:
    # Searching anew for each end that is not there would take quadratic time.
    last = {tag[0]: tag.start() for tag in _ANY_END.finditer(text)}
    position = 0
    while inset := _INSET.search(text, position):
        yield _after_stray_end(text[position : inset.start()])
        name, identifier = inset[1], inset[2] or ""
        for closing in (f"</{name}{identifier}>", f"</{name}>"):
            if last.get(closing, -1) >= inset.end():
                position = text.index(closing, inset.end()) + len(closing)
                break
        else:
            return
    yield _after_stray_end(text[position:])


def _after_stray_end(text: str) -> str:
    # An inset that quotes its own closing tag seems to end early; the real end follows.
    return _INSET_END.split(text)[-1]


def feedback(rejection: str) -> str:
    """The words that the user gave with a rejection, if any."""
    said = rejection.partition(_FEEDBACK)[2].partition("\n\nNote: The user's next message")[0]
    return "" if said.startswith("The user wants to clarify") else own_words(said)


def instructions(body: str) -> str:
    """A Skill's own text, without what the host puts before and after it."""
    if body.startswith("Base directory for this skill:"):
        body = body.partition("\n")[2]
    return body.partition("\n\nARGUMENTS: ")[0]


def questions(call: Record) -> str:
    """What the agent asks the user through its tool."""
    asked = call.get("questions")
    return "\n".join(each["question"] for each in asked) if isinstance(asked, list) else ""


def typed_answers(result: Record) -> str:
    """The answers to the agent's questions that are not among the options it offered."""
    offered = sorted(
        (option["label"] for asked in result["questions"] for option in asked.get("options", ())),
        key=len,
        reverse=True,
    )
    # Several ticked options are joined by commas, and typed words come last.
    ticked = re.compile(rf"\A(?:(?:{'|'.join(map(re.escape, offered))})(?:, |\Z))+")
    typed = (own_words(ticked.sub("", answer)) for answer in result["answers"].values())
    return "\n".join(filter(None, typed))
