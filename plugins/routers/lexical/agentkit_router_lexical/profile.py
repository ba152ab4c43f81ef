"""What is remembered about one Skill: weighted stems, and a note of its wording."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from agentkit.sdk.routing import Analysis, SkillText

from .words import stems, topical

# BM25F. A mention is worth its field's weight in a field of the usual length, and less in a
# longer one, so that adding keywords to a Skill dilutes those that it has.
_NAME, _DESCRIPTION, _TRIGGERS, _BODY = 3.0, 1.0, 1.5, 0.4
_USUAL_DESCRIPTION, _USUAL_TRIGGERS, _USUAL_BODY = 40, 30, 1000
_SATURATION = 2.0
# Wording deep in a body is rarely what the Skill is for, and would swell the index.
_NOTED_BODY_WORDS = 3000
_CLAUSE_ENDS = (". ", ", ", "; ", ": ", '"', "(", ")")


class Profile(NamedTuple):
    """A Skill's wording, as read back from its note."""

    name: list[str]
    description: list[list[str]]
    """The stems of each clause."""
    triggers: list[list[str]]
    body: bytes
    """Two bytes of hash for each word."""

    @classmethod
    def from_note(cls, note: bytes) -> Profile:
        name, description, triggers, body = note.split(b"\0", 3)
        return cls(name.decode().split(), _read(description), _read(triggers), body)

    def body_pairs_among(self, wanted: set[int]) -> set[int]:
        """Those of the `pair_code`s that stand for neighbouring words of the body."""
        found: set[int] = set()
        for view in memoryview(self.body), memoryview(self.body)[2:]:
            found |= wanted.intersection(view[: len(view) // 4 * 4].cast("I"))
        return found


def pair_code(first: str, second: str) -> int:
    """Two neighbouring stems as one number."""
    return memoryview(_code(first) + _code(second)).cast("I")[0]


def analyze(skill: SkillText) -> Analysis:
    """Weigh each stem from 0 to 1 by how much the Skill is about it."""
    name, body = stems(skill.name), stems(skill.body)
    description = _clauses(skill.description)
    triggers = _clauses("\n".join(skill.triggers))

    body_counts = {stem: count for stem, count in Counter(body).items() if stem[0] != "."}
    each = _BODY / max(0.5, sum(body_counts.values()) / _USUAL_BODY)
    mentions = {stem: count * each for stem, count in body_counts.items()}
    described = [stem for clause in description for stem in topical(clause)]
    triggered = [stem for clause in triggers for stem in topical(clause)]
    for field, each in (
        (topical(name), _NAME),
        (described, _DESCRIPTION / (0.1 + 0.9 * len(described) / _USUAL_DESCRIPTION)),
        (triggered, _TRIGGERS / max(1.0, len(triggered) / _USUAL_TRIGGERS)),
    ):
        for stem in field:
            mentions[stem] = mentions.get(stem, 0.0) + each

    wording = b"".join(map(_code, body[:_NOTED_BODY_WORDS]))
    return Analysis(
        {stem: amount / (amount + _SATURATION) for stem, amount in mentions.items()},
        b"\0".join((_write([name]), _write(description), _write(triggers), wording)),
    )


def _clauses(text: str) -> list[list[str]]:
    for end in _CLAUSE_ENDS:
        text = text.replace(end, "\n")
    return [clause for clause in map(stems, text.split("\n")) if clause]


def _write(clauses: list[list[str]]) -> bytes:
    return "\n".join(map(" ".join, clauses)).encode()


def _read(written: bytes) -> list[list[str]]:
    return [line.split() for line in written.decode().splitlines()]


@lru_cache(1 << 16)
def _code(stem: str) -> bytes:
    return (crc32(stem.encode()) & 0xFFFF).to_bytes(2)
