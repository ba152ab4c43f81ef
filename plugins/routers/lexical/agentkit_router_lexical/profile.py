"""What is remembered about one Skill: weighted stems, and a note of its wording."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple, Self
from zlib import crc32

from agentkit.sdk.routing import Analysis, SkillText

from .words import stems, topical

# BM25F. A mention is worth its field's weight in a field of the usual length, and less in a
# longer one, so that adding keywords to a Skill dilutes those that it has.
_NAME, _USUAL_NAME = 2.0, 4
_DESCRIPTION, _USUAL_DESCRIPTION = 1.0, 40
_TRIGGERS, _USUAL_TRIGGERS = 1.5, 30
_BODY, _USUAL_BODY = 0.3, 1000
# Wording deep in a body is rarely what the Skill is for, and would swell the index.
_NOTED_BODY_WORDS = 3000
_HEAD = ("name", "description", "triggers")
_CLAUSE_END = r'[.,;:]\s|["()\n]'
# "Do not use for invoices" must not attract requests about invoices.
_EXCLUSION = (
    r"(?is)\b(?:(?:do not|don['’]t|never) (?:use|trigger|invoke|activate|load)|not (?:for|when))\b"
    r".*?(?:[.;]\s|$)"
)


class Profile(NamedTuple):
    """A Skill's wording, as read back from its note."""

    head: list[tuple[str, list[str]]]
    """The field and the stems of the name, and of each clause of the description and triggers."""
    fields: dict[str, str]
    """The first of those fields that each topical stem is in."""
    body: str
    """The `letter` of each word."""

    @classmethod
    def from_note(cls, note: bytes) -> Self:
        *written, body = note.split(b"\0", len(_HEAD))
        head = [
            (field, line.split())
            for field, lines in zip(_HEAD, written, strict=True)
            for line in lines.decode().split("\n")
        ]
        fields = {stem: field for field, stems in head[::-1] for stem in stems if stem[0] != "."}
        return cls(head, fields, body.decode("utf-16-le"))


@lru_cache(1 << 16)
def letter(stem: str) -> str:
    """A stem hashed to one character, so that a body is small and quick to search."""
    return chr(crc32(stem.encode()) % 0xD800)


def analyze(skill: SkillText) -> Analysis:
    """Weigh each stem from 0 to 1 by how much the Skill is about it."""
    name, body = stems(skill.name), stems(skill.body)
    description = _clauses(skill.description)
    triggers = [clause for trigger in skill.triggers for clause in _clauses(trigger)]

    in_body = {stem: count for stem, count in Counter(body).items() if stem[0] != "."}
    each = _BODY / max(0.5, sum(in_body.values()) / _USUAL_BODY)
    mentions = {stem: count * each for stem, count in in_body.items()}
    named = topical(name)
    described = [stem for clause in description for stem in topical(clause)]
    triggered = [stem for clause in triggers for stem in topical(clause)]
    for field, each in (
        (named, _NAME / max(1.0, len(named) / _USUAL_NAME)),
        (described, _DESCRIPTION / (0.1 + 0.9 * len(described) / _USUAL_DESCRIPTION)),
        (triggered, _TRIGGERS / max(1.0, len(triggered) / _USUAL_TRIGGERS)),
    ):
        for stem in field:
            mentions[stem] = mentions.get(stem, 0.0) + each

    wording = "".join(map(letter, body[:_NOTED_BODY_WORDS])).encode("utf-16-le")
    return Analysis(
        {stem: amount / (amount + 1) for stem, amount in mentions.items()},
        b"\0".join((_write([name]), _write(description), _write(triggers), wording)),
    )


def _clauses(text: str) -> list[list[str]]:
    clauses = re.split(_CLAUSE_END, re.sub(_EXCLUSION, "\n", " ".join(text.split())))
    return [clause for clause in map(stems, clauses) if clause]


def _write(clauses: list[list[str]]) -> bytes:
    return "\n".join(map(" ".join, clauses)).encode()
