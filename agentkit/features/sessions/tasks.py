"""Routing tasks, and the third of them that a draft's author does not get to see."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence

from agentkit.features.sessions.model import Flag, Item, without_markers
from agentkit.features.sessions.target import Target
from agentkit.features.sessions.terms import FEWEST_TERMS, terms, words
from agentkit.sdk.evidence import Kind

FEWEST_TO_HOLD_OUT = 3
_HIDDEN = "[held out for the evaluation]"


def mark_tasks(items: Sequence[Item], requests: set[str], target: Target) -> list[Item]:
    """Flag the distinct tasks among the items whose ids are in `requests`, and hold out a third.

    The hash of a task's text decides, so the choice does not depend on order or on sessions.
    """
    texts = {item.id: _normal(item.excerpt) for item in items if item.excerpt}
    candidates = [i.id for i in items if i.id in requests and _is_task(i.excerpt or "", target)]
    tasks: list[str] = []
    for candidate in sorted(candidates, key=lambda id: (_hash(texts[id]), id)):
        if not any(_same(texts[candidate], texts[task]) for task in tasks):
            tasks.append(candidate)
    hidden = [texts[task] for task in tasks[: len(tasks) // FEWEST_TO_HOLD_OUT]]

    def marked(item: Item) -> Item:
        flags = [Flag.TASK] if item.id in tasks else []
        request = item.kind is Kind.INTENDED_OUTCOME and _is_task(item.excerpt or "", target)
        if request and any(_same(texts[item.id], text) for text in hidden):
            flags.append(Flag.HELD_OUT)
        return item.model_copy(update={"flags": (*flags, *item.flags)}) if flags else item

    return [marked(item) for item in items]


def hide_held_out(items: Sequence[Item]) -> tuple[Item, ...]:
    """The items without the held-out tasks' text, also where another item repeats it."""
    held = [words(item.summary) for item in items if Flag.HELD_OUT in item.flags]
    phrases = (r"[\W_]+".join(map(re.escape, task)) for task in held)
    repeat = re.compile("|".join(phrases) or "(?!)", re.IGNORECASE)

    def hidden(item: Item) -> Item:
        if Flag.HELD_OUT in item.flags:
            return item.model_copy(update={"summary": _HIDDEN, "excerpt": None})
        if item.excerpt and (text := repeat.sub(_HIDDEN, item.excerpt)) != item.excerpt:
            return item.model_copy(update={"summary": text, "excerpt": text})
        return item

    return tuple(map(hidden, items))


def _is_task(excerpt: str, target: Target) -> bool:
    enough = len(terms(without_markers(excerpt))) >= FEWEST_TERMS
    return enough and not target.mentioned_in(excerpt)


def _normal(excerpt: str) -> str:
    return f"{' '.join(words(excerpt))} "


def _same(first: str, second: str) -> bool:
    # A request that was interrupted is often sent again with a sentence added.
    return first.startswith(second) or second.startswith(first)


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
