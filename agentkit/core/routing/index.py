"""The index's file: checksummed values in SQLite, never changed once written.

An update is made on a copy in memory, which then replaces the file in one step. So readers
need no lock, racing writers cannot mix their work, and a cache that cannot be written just
leaves that copy in use.

One scorer's analyses in the store.

Each analysis has a slot. Terms are hashed into a fixed number of buckets, all of which exist,
so a term that damage has lost cannot pass for a term that no Skill has. A changed Skill takes
a new slot, and its old postings stay behind, unnumbered, until the index is next built afresh.

The index of a catalog: what a warm route reads instead of the Skills.
"""

from __future__ import annotations

import marshal
import os
import sqlite3
import struct
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from agentkit.core.cache import Stamp, cache_path, stamp, versioned
from agentkit.core.catalog.places import Places
from agentkit.core.catalog.skill import Skill
from agentkit.core.files import write_atomic
from agentkit.sdk.errors import Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.routing import Analysis, Scorer


class DamagedIndexError(BaseException):
    """A value is missing or fails its checksum.

    Not an Exception, so that it passes through a scorer's own handlers and ours.
    """


_DAMAGE = (sqlite3.Error, ValueError, MemoryError)


class Store:
    """Maps keys to anything that `marshal` can hold."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def __del__(self) -> None:
        self._connection.close()

    @classmethod
    def open(cls, path: str) -> Store:
        if not os.path.isfile(path):
            raise DamagedIndexError
        quoted = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        try:
            return cls(_connect(f"file://{quoted}?mode=ro&immutable=1"))
        except _DAMAGE:
            raise DamagedIndexError from None

    @classmethod
    def empty(cls) -> Store:
        store = cls(_connect(":memory:"))
        store._connection.execute("CREATE TABLE item (key TEXT PRIMARY KEY, crc INT, value BLOB)")
        return store

    def copy(self) -> Store:
        connection = _connect(":memory:")
        try:
            self._connection.backup(connection)
        except _DAMAGE:
            raise DamagedIndexError from None
        return Store(connection)

    def __getitem__(self, key: str) -> Any:
        try:
            query = "SELECT crc, value FROM item WHERE key = ?"
            crc, value = self._connection.execute(query, (key,)).fetchone()
            if crc == _checksum(key, value):
                return marshal.loads(value)
        except (*_DAMAGE, TypeError):
            pass
        raise DamagedIndexError

    def update(self, items: Iterable[tuple[str, Any]]) -> None:
        encoded = ((key, marshal.dumps(value)) for key, value in items)
        rows = ((key, _checksum(key, value), value) for key, value in encoded)
        try:
            with self._connection:
                self._connection.executemany("REPLACE INTO item VALUES (?, ?, ?)", rows)
        except sqlite3.Error:
            raise DamagedIndexError from None

    def save(self, path: str) -> None:
        write_atomic(path, self._connection.serialize(), durable=False)


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, uri=True, check_same_thread=False)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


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


if TYPE_CHECKING:
    from agentkit.core.catalog.catalog import Catalog

PAGE = 32
"""Skills stored in one value. A route reads only its candidates' pages."""


class StaleIndexError(Exception):
    """More Skills have changed than the caller was willing to wait for."""


class Indexing(NamedTuple):
    """What to index, and on what terms."""

    places: Places
    scorers: Sequence[Scorer]
    write: bool = True
    progress: Progress | None = None
    most_changes: int | None = None

    @property
    def scorers_key(self) -> str:
        return versioned(*((scorer.name, scorer.version) for scorer in self.scorers))

    @property
    def places_key(self) -> str:
        return ascii(tuple(self.places))

    @property
    def path(self) -> str:
        return cache_path("index", self.scorers_key, self.places_key)


class Head(NamedTuple):
    """The part of an index that every route reads."""

    scorers_key: str
    places_key: str
    watched: dict[str, Stamp] | None
    """The folders and manifests that led to these Skills; None if some were too new to trust."""
    resolved: dict[str, str]
    """Where the paths that may pass a link led."""
    warnings: list[tuple[str, str]]
    entries: int
    slot_count: int
    offers: dict[bool, tuple[bytes, bytes, bytes, int]]
    """An `Offer`, packed, without and with the Skills that only the model may invoke."""


class Offer(NamedTuple):
    """The Skills that may be inferred, numbered from 0."""

    positions: Sequence[int]
    """Each one's place in the catalog."""
    slots: Sequence[int]
    """The slot of each one's analyses."""
    numbers: Sequence[int]
    """For each slot, the number of its Skill."""
    listing_bytes: int


class CatalogIndex:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.head = Head(*store["head"])
        self.warnings = tuple(Notice(*warning) for warning in self.head.warnings)
        self._pages: dict[int, list[Skill]] = {}

    def offer(self, include_internal: bool) -> Offer:
        positions, slots, numbers, size = self.head.offers[include_internal]
        return Offer(array("i", positions), array("i", slots), array("i", numbers), size)

    def skill(self, position: int) -> Skill:
        page, offset = divmod(position, PAGE)
        if page not in self._pages:
            self._pages[page] = [Skill(*fields) for fields in self.store[f"skills/{page}"]]
        return self._pages[page][offset]

    def catalog(self) -> Catalog:
        from agentkit.core.catalog.catalog import Catalog

        skills = tuple(map(self.skill, range(self.head.entries)))
        hidden = tuple(Skill(*fields) for fields in self.store["hidden"])
        return Catalog(skills, hidden, self.warnings)

    def has_same_folders(self, indexing: Indexing) -> bool:
        """Whether looking through the roots again would find the same Skill folders."""
        watched = self.head.watched
        return (
            self.head.places_key == indexing.places_key
            and watched is not None
            and all(stamp(path) == taken for path, taken in watched.items())
            and all(os.path.realpath(path) == real for path, real in self.head.resolved.items())
        )

    def has_same_files(self) -> bool:
        """Whether every SKILL.md is as it was. This is most of a large catalog's warm route."""
        try:
            return all(_is_unchanged(*folder) for folder in self.store["stamps"])
        except OSError:
            return False


def _is_unchanged(parent: str, paths: str, stamps: list[Stamp]) -> bool:
    """`stamp`, inlined and relative to an open folder, as it runs once for every Skill."""
    descriptor = os.open(parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return stamps == [
            (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            for path in paths.split("\0")
            for status in [os.lstat(path, dir_fd=descriptor)]
        ]
    finally:
        os.close(descriptor)


def load_index(indexing: Indexing) -> CatalogIndex:
    """The stored index if it is fresh, else one brought up to date."""
    stored = open_index(indexing.path, indexing)
    with suppress(DamagedIndexError):
        if stored and stored.has_same_folders(indexing) and stored.has_same_files():
            return stored
    from agentkit.core.routing.indexer import update_index

    return update_index(indexing, stored)


def open_index(path: str, indexing: Indexing) -> CatalogIndex | None:
    try:
        index = CatalogIndex(Store.open(path))
    except (DamagedIndexError, TypeError):
        return None
    return index if index.head.scorers_key == indexing.scorers_key else None
