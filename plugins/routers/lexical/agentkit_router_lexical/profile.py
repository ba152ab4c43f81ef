"""What is remembered about one Skill: weighted stems, and a note of its wording."""

import re
from codecs import utf_16_le_decode
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from zlib import crc32

from agentkit.sdk.routing import Analysis, SkillText
from agentkit.sdk.terms import normalized

from .wording import without_exclusions, without_refusals
from .words import remembered, stems, topical

# BM25F. A mention is worth its field's weight in a field of the usual length, and less in a
# longer one, so that adding keywords to a Skill dilutes those that it has.
_NAME, _USUAL_NAME = 2.0, 4
_DESCRIPTION, _USUAL_DESCRIPTION = 1.0, 40
_TRIGGERS, _USUAL_TRIGGERS = 1.5, 30
_BODY, _USUAL_BODY = 0.3, 1000
_EXAMPLES, _USUAL_EXAMPLES = 0.6, 8
EXAMPLE = "~"
"""Opens the terms of examples, which are kept apart. Alone, it marks a Skill that has any."""
# Wording deep in a body is rarely what the Skill is for, and would swell the index.
_NOTED_BODY_WORDS = 3000
_HEAD = ("name", "description", "triggers")
_CLAUSE_END = r'[.,;:]\s|["()\n。、，；：（）「」“”]'
_REDACTED = r"\[redacted-\w+\]"
_OPENING_WORDS = 10
SHORTEST_BEGINNING = 4
# Further into a body, "do not use" is advice to the agent rather than a limit of the Skill.
_INTRODUCTION = 1500


class Profile:
    """A Skill's wording, as read back from its note. Phrases are read only when asked for."""

    def __init__(self, written: Iterable[tuple[str, bytes]], body: bytes) -> None:
        self._written = texts = {field: text.decode() for field, text in written}
        self._body = body
        held = {field: topical(text.split()) for field, text in texts.items()}
        self.name = frozenset(held["name"])
        self.opening = held.get("description", [])[:_OPENING_WORDS]
        """The first topical stems of the description."""
        self.fields: dict[str, str] = {}
        """For each topical stem of the name, description and triggers, the first field it is in."""
        for field in reversed(held):
            self.fields |= dict.fromkeys(held[field], field)
        self.starts = {stem[:SHORTEST_BEGINNING] for stem in self.fields}

    @cached_property
    def clauses(self) -> list[tuple[str, list[str]]]:
        """The field and the stems of each clause."""
        written = self._written.items()
        return [(field, line.split()) for field, text in written for line in text.split("\n")]

    @cached_property
    def pairs(self) -> dict[tuple[str, str], str]:
        """For each two stems that stand side by side, the first field that they are in."""
        return {pair: field for field, stems in reversed(self.clauses) for pair in pairwise(stems)}

    @cached_property
    def body(self) -> str:
        """The `letter` of each word."""
        return utf_16_le_decode(self._body)[0]  # `decode` would import a module for it


@lru_cache(2048)
def read_profile(note: bytes) -> Profile:
    """The Skill's own wording."""
    _, *written, body = note.split(b"\0", 1 + len(_HEAD))
    return Profile(zip(_HEAD, written, strict=True), body)


@remembered
def letter(stem: str) -> str:
    """A stem hashed to one character, so that a body is small and quick to search."""
    return chr(crc32(stem.encode()) % 0xD800)


def analyze(skill: SkillText) -> Analysis:
    """Weigh each stem from 0 to 1 by how much the Skill is about it."""
    name = stems(skill.name)
    body = stems(without_exclusions(skill.body[:_INTRODUCTION]) + skill.body[_INTRODUCTION:])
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

    examples = _examples(skill.examples)
    taught = Counter(stem for example in examples for stem in dict.fromkeys(topical(example)))
    each = _EXAMPLES / max(1.0, len(skill.examples) / _USUAL_EXAMPLES)
    mentions |= {EXAMPLE + stem: count * each for stem, count in taught.items()}
    if taught:
        mentions[EXAMPLE] = 1.0

    wording = "".join(map(letter, body[:_NOTED_BODY_WORDS])).encode("utf-16-le")
    written = map(_write, (examples, [name], description, triggers))
    return Analysis(
        {stem: amount / (amount + 1) for stem, amount in mentions.items()},
        b"\0".join((*written, wording)),
    )


def _examples(texts: Sequence[str]) -> list[list[str]]:
    """Each one's stems and, since people often type none, again without their diacritics."""
    examples = [stems(without_refusals(re.sub(_REDACTED, " ", text))) for text in texts]
    plain = [[*map(_without_marks, example)] for example in examples]
    return examples + [each for each in plain if each not in examples]


def _without_marks(stem: str) -> str:
    # Unicode does not take the stroke of đ for a mark.
    plain = re.sub(r"[\u0300-\u036f]", "", normalized("NFD", stem)).replace("đ", "d")
    return plain if plain.isascii() else stem


def _clauses(text: str) -> list[list[str]]:
    clauses = re.split(_CLAUSE_END, without_exclusions(" ".join(text.split())))
    return [clause for clause in map(stems, clauses) if clause]


def _write(clauses: list[list[str]]) -> bytes:
    return "\n".join(map(" ".join, clauses)).encode()
