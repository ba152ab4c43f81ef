"""Messages sent while the agent works, each counted once."""

from __future__ import annotations

import re
from collections import deque

from agentkit.sdk.evidence import Event, Place, Record, UserWords
from agentkit_scanner_claude_code.words import from_harness, own_words, texts

_COMMAND = re.compile(r"/[\w:-]+(\s|\Z)|!")
_LONGEST_QUEUE = 1000


class Queue:
    """Follows the host's input queue.

    Old hosts record a mid-turn message only as an `enqueue` and a `remove`. Newer ones add an
    attachment some lines later, which also says who sent it. So a removed message is kept
    back until the turn ends, in case an attachment claims it.
    """

    def __init__(self) -> None:
        self._waiting: deque[tuple[int, str]] = deque(maxlen=_LONGEST_QUEUE)
        self._removed: deque[tuple[int, str]] = deque(maxlen=_LONGEST_QUEUE)

    def operate(self, line: int, record: Record) -> None:
        """Apply a `queue-operation` line."""
        operation, text = record["operation"], "\n".join(texts(record.get("content") or ""))
        if operation == "enqueue":
            self._waiting.append((line, "" if from_harness(record) else text))
        elif operation == "popAll":
            self._waiting.clear()
        elif self._waiting:
            message = _take(self._waiting, text) if text else self._waiting.popleft()
            if message and operation == "remove":
                self._removed.append(message)

    def attach(self, line: int, attachment: Record, *, human: bool) -> list[Event]:
        """Read a `queued_command` attachment."""
        blocks = texts(attachment["prompt"])
        text = "\n".join(blocks)
        if not _take(self._removed, text):
            _take(self._waiting, text)
        if not human or attachment.get("commandMode", "prompt") != "prompt":
            return []
        return mid_turn(line, blocks)

    def unclaimed(self) -> list[Event]:
        """The messages that were delivered without an attachment."""
        events: list[Event] = []
        while self._removed:
            line, text = self._removed.popleft()
            events += mid_turn(line, [text])
        return events


def _take(messages: deque[tuple[int, str]], text: str) -> tuple[int, str] | None:
    for message in messages:
        if message[1] == text:
            messages.remove(message)
            return message
    return None


def mid_turn(line: int, blocks: list[str]) -> list[Event]:
    """The user's words in these text blocks, unless they are a command for the host."""
    words = "\n".join(filter(None, map(own_words, blocks)))
    return [UserWords(line, words, Place.MID_TURN)] if words and not _COMMAND.match(words) else []
