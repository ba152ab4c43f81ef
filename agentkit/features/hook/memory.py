"""What the hook remembers: the Skills that came up, and no prompt.

Each mention is a line of one log, with the size that the session's transcript had then. What the
host wrote after that point tells whether the Skill was used, or the conversation compacted.
"""

import json
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from agentkit.core.files import cache_dir
from agentkit.sdk.files import write_atomic
from agentkit.sdk.hosts import Host
from agentkit.sdk.system import open_private

# Hosts delete a session after 30 days, and with it the sign of a use.
KEPT_SECONDS = 30 * 24 * 3600
_KEPT_BYTES = 256 * 1024
# A model loads a Skill first thing, but a host may log its whole system prompt before that.
_USE_WITHIN = 384 * 1024
# No model's context outlasts this much transcript.
_COMPACTED_AFTER = 8 * 1024 * 1024


class LoggedNote(NamedTuple):
    time: float
    session: str
    transcript: str
    offset: int
    scores: dict[str, float]
    """How well each Skill of a note matched, by its `_key`; 0 for one that the user invoked."""


class Log:
    """The mentions of the last 30 days, as seen from one prompt. It is a `reminders.Memory`."""

    def __init__(self, host: Host, session: str, transcript: str) -> None:
        assert host.hook
        self.hook, self.session, self.transcript = host.hook, session, transcript
        self.path = os.path.join(cache_dir(), f"mentions-{host.name}-1.jsonl")
        self.text = _read(self.path, 0, 4 * _KEPT_BYTES)

    def came_up(self, skill: str) -> bool:
        last = next((each for each in self._about(skill) if each.session == self.session), None)
        if not last or not self.session:
            return False
        if _size(self.transcript) > last.offset + _COMPACTED_AFTER:
            return False
        mark = self.hook.compaction.encode()
        return not mark or mark not in _read(self.transcript, last.offset, _COMPACTED_AFTER)

    def outcomes(self, skill: str) -> Iterator[tuple[float, bool]]:
        invoked_in = set()
        for mention in self._about(skill):
            if not (score := mention.scores[_key(skill)]):
                invoked_in.add(mention.session)
                continue
            after = _read(mention.transcript, mention.offset, _USE_WITHIN)
            use = self.hook.use.replace("NAME", re.escape(skill)).encode()
            loaded = use and after and re.search(use, after)
            yield score, mention.session in invoked_in or bool(loaded)

    def add(self, scores: dict[str, float]) -> bool:
        """Record a mention. False if a second copy of the hook has just answered this prompt."""
        if not self.session:
            return True
        keyed = {_key(skill): score for skill, score in scores.items()}
        mention = LoggedNote(
            time.time(), self.session, self.transcript, _size(self.transcript), keyed
        )
        line = f"{json.dumps(mention)}\n".encode()
        os.makedirs(cache_dir(), 0o700, exist_ok=True)
        with open(self.path, "ab", 0, opener=open_private) as file:
            file.write(line)
            start = file.tell() - len(line)
        # An append is atomic, so of two copies the later one finds the other's line before its own.
        meanwhile = _read(self.path, len(self.text), max(0, start - len(self.text)))
        if start > 2 * _KEPT_BYTES:
            write_atomic(self.path, self.text[-_KEPT_BYTES:] + meanwhile + line, durable=False)
        return json.dumps(self.session).encode() not in meanwhile

    def _about(self, skill: str) -> Iterator[LoggedNote]:
        key = f'"{_key(skill)}":'.encode()
        for line in reversed(self.text.splitlines()):
            if key in line:
                with suppress(ValueError, TypeError):  # a line that was cut short
                    mention = LoggedNote(*json.loads(line))
                    if mention.time > time.time() - KEPT_SECONDS:
                        yield mention


def _key(skill: str) -> str:
    """A checksum, since what a prompt seems to invoke may be any word, such as a password."""
    return f"{zlib.crc32(ascii(skill).encode()):x}"


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _read(path: str, offset: int, size: int) -> bytes:
    if _size(path) <= offset:
        return b""
    with open(path, "rb", 0) as file:
        file.seek(offset)
        return file.read(min(size, _size(path) - offset))
