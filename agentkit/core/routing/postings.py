"""One scorer's analyses in the store.

Each analysis has a slot. Terms are hashed into a fixed number of buckets, all of which exist,
so a term that damage has lost cannot pass for a term that no Skill has. A changed Skill takes
a new slot, and its old postings stay behind, unnumbered, until the index is next built afresh.
"""

from __future__ import annotations

import struct
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from agentkit.core.routing.store import Store
from agentkit.sdk.routing import Analysis

_BUCKETS = 1024
"""More make a lookup read less, and a small index larger."""
_POSTING = struct.Struct("If")
_MOST_HELD = 500_000
"""Postings kept in memory between queries: a batch gains speed, at about 60 bytes each."""
UNNUMBERED = -1


def _bucket(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace")) % _BUCKETS


def numbering(slots: Sequence[int], slot_count: int) -> array[int]:
    """Each slot's Skill number, given each Skill number's slot."""
    numbers = array("i", [UNNUMBERED]) * slot_count
    for number, slot in enumerate(slots):
        if slot != UNNUMBERED:
            numbers[slot] = number
    return numbers


def stored_form(analysis: Analysis) -> Analysis:
    """The analysis as it would come back from the store."""
    terms = {
        term: _POSTING.unpack(_POSTING.pack(0, weight))[1]
        for term, weight in analysis.terms.items()
    }
    return Analysis(terms, bytes(analysis.note))


class Additions:
    """Analyses on their way into the store."""

    def __init__(self, scorer: str) -> None:
        self._scorer = scorer
        self._postings: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._notes: dict[int, bytes] = {}

    def add(self, slot: int, analysis: Analysis) -> None:
        """Raises, with nothing added, if the analysis is not of the promised types."""
        terms, note = analysis.terms, bytes(analysis.note)
        packed = [_POSTING.pack(slot, weight) for weight in terms.values()]
        "".join(terms)  # the quickest proof that every term is a string
        postings = self._postings
        for term, posting in zip(terms, packed, strict=True):
            postings[term] += posting
        self._notes[slot] = note

    def items(self, earlier: Store | None) -> Iterator[tuple[str, object]]:
        """The keys and values to write on top of an earlier store, or into an empty one."""
        buckets: dict[int, dict[str, bytes]] = {} if earlier else {n: {} for n in range(_BUCKETS)}
        for term, postings in self._postings.items():
            number = _bucket(term)
            if earlier and number not in buckets:
                buckets[number] = earlier[f"{self._scorer}/terms/{number}"]
            bucket = buckets[number]
            bucket[str(term)] = bucket.get(term, b"") + postings
        yield from ((f"{self._scorer}/terms/{n}", bucket) for n, bucket in buckets.items())
        yield from ((f"{self._scorer}/note/{slot}", note) for slot, note in self._notes.items())


class ScorerIndex:
    """The `Index` that a scorer reads: stored analyses, and any that stand in for them."""

    def __init__(
        self,
        store: Store,
        scorer: str,
        slots: Sequence[int],
        numbers: Sequence[int],
        substitutes: Mapping[int, Analysis],
    ) -> None:
        """`slots` gives each Skill number's slot, and `numbers` each slot's Skill number."""
        self._store, self._scorer = store, scorer
        self._slots, self._numbers, self._substitutes = slots, numbers, substitutes
        self._read: dict[str, Mapping[int, float]] = {}
        self._held = 0

    @property
    def size(self) -> int:
        return len(self._slots)

    def postings(self, term: str) -> Mapping[int, float]:
        if term not in self._read:
            if self._held > _MOST_HELD:
                self._read, self._held = {}, 0
            self._read[term] = found = self._stored_postings(term)
            self._held += len(found) + 10
            return found
        return self._read[term]

    def _stored_postings(self, term: str) -> Mapping[int, float]:
        packed = memoryview(self._store[f"{self._scorer}/terms/{_bucket(term)}"].get(term, b""))
        numbers = map(self._numbers.__getitem__, packed.cast("I")[::2])
        found: dict[int, float] = dict(zip(numbers, packed.cast("f")[1::2], strict=True))
        found.pop(UNNUMBERED, None)
        for number, analysis in self._substitutes.items():
            if term in analysis.terms:
                found[number] = analysis.terms[term]
        return found

    def note(self, skill: int) -> bytes:
        if skill in self._substitutes:
            return self._substitutes[skill].note
        note: bytes = self._store[f"{self._scorer}/note/{self._slots[skill]}"]
        return note
