"""Finding the answers in a model's message, among its thoughts and its Markdown."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from agentkit.sdk.decision import Reason, UnavailableError

_THOUGHTS_START, _THOUGHTS_END = r"<think(?:ing)?>|\[THINK\]", r"</think(?:ing)?>|\[/THINK\]"


def answers_in(message: Mapping[str, Any], keys: Collection[str]) -> dict[str, str]:
    """The last JSON object that answers every question, outside the model's thoughts.

    Some servers take the whole reply of a reasoning model for thoughts, and leave `content` empty.
    Only then are those read, since they may hold a draft.
    """
    text = _spoken(message.get("content"))
    if not text.strip():
        text = _spoken(message.get("reasoning_content") or message.get("reasoning"))
    for candidate in reversed(re.findall(r"\{[^{}]*\}", text)):
        with suppress(ValueError, KeyError):
            answers = json.loads(candidate)
            return {key: str(answers[key]).strip().upper() for key in keys}
    raise UnavailableError(Reason.INVALID_RESPONSE)


def _spoken(content: str | list[Mapping[str, Any]] | None) -> str:
    """What follows the thoughts. A chat template may have opened them before the reply began."""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    after = re.split(_THOUGHTS_END, content or "")[-1]
    return re.split(_THOUGHTS_START, after)[0]
