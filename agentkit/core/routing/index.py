"""The index of a catalog: what a warm route reads instead of the Skills.

It is one SQLite file of checksummed values, never changed once written. An update is made on a
copy in memory, which then replaces the file in one step. So readers need no lock, racing writers
cannot mix their work, and a cache that cannot be written just leaves that copy in use.

Each analysed SKILL.md has a slot, and each term lists the slots that hold it. A changed Skill takes
a new slot, and its old postings stay behind, unused, until the index is next built afresh.
"""

import _sqlite3 as sqlite3  # all that we use, without the import of `datetime` that `sqlite3` adds
import marshal
import os
import sys
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from agentkit import core
from agentkit.core.cache import STAMP, Stamp, cache_path, holds, versioned
from agentkit.core.files import write_atomic
from agentkit.core.hosts import Places
from agentkit.sdk.output import Progress
from agentkit.sdk.routing import Analysis, Scorer
from agentkit.sdk.skills import Skill

PAGE = 16
"""Skills stored in one value. A route reads only its candidates' pages."""
BUCKETS = 1024
"""Terms are hashed into this many values. All exist, so damage cannot pass for an absent term."""
NO_SLOT = -1

_MANY_FILES = 3000
_MOST_HELD = 500_000
"""Postings kept in memory between queries: a batch gains speed, at about 60 bytes each."""
_TABLE = "CREATE TABLE IF NOT EXISTS item (key TEXT PRIMARY KEY, crc INT, value BLOB)"
_DAMAGE = (sqlite3.Error, ValueError, TypeError, MemoryError)


class DamagedIndexError(BaseException):
    """A value is missing or fails its checksum.

    Not an Exception, so that it passes through a scorer's own handlers and ours.
    """


class StaleIndexError(Exception):
    """More Skills have changed than the caller was willing to wait for."""


class Store:
    """Maps keys to anything that `marshal` can hold."""

    def __init__(self, address: str = ":memory:") -> None:
        self._connection = sqlite3.connect(address, uri=True, check_same_thread=False)

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()

    def __getitem__(self, key: str) -> Any:
        try:
            query = "SELECT crc, value FROM item WHERE key = ?"
            crc, value = self._connection.execute(query, (key,)).fetchone()
            if crc == _checksum(key, value):
                return marshal.loads(value)
        except _DAMAGE:
            pass
        raise DamagedIndexError

    def updated(self, items: Iterable[tuple[str, Any]]) -> "Store":
        """A copy in memory, with these keys and values."""
        copy = Store()
        encoded = ((key, marshal.dumps(value)) for key, value in items)
        try:
            self._connection.backup(copy._connection)
            with copy._connection as writing:
                writing.execute(_TABLE)
                rows = ((key, _checksum(key, value), value) for key, value in encoded)
                writing.executemany("REPLACE INTO item VALUES (?, ?, ?)", rows)
        except (sqlite3.Error, UnicodeDecodeError, MemoryError):
            raise DamagedIndexError from None
        return copy

    def save(self, path: str) -> None:
        write_atomic(path, self._connection.serialize(), durable=False)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


class Indexing(NamedTuple):
    """What to index, and on what terms."""

    places: Places
    scorers: Sequence[Scorer]
    write: bool = True
    progress: Progress | None = None
    most_changes: int | None = None
    examples: str = ""
    """The file of examples, if there is one and it is to count."""

    @property
    def scorers_key(self) -> str:
        return versioned(*((scorer.name, scorer.version) for scorer in self.scorers))

    @property
    def places_key(self) -> str:
        return ascii((*self.places, self.examples))

    @property
    def path(self) -> str:
        return cache_path("index", self.scorers_key, self.places.runtime, self.places_key)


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


class Offer(NamedTuple):
    """The Skills that may be inferred, numbered from 0. Each `bytes` is an array of integers."""

    positions: bytes
    """Each one's place in the catalog."""
    slots: bytes
    """The slot of each one's analyses."""
    numbers: bytes
    """For each slot, the number of its Skill, or -1."""
    listing_bytes: int

    @classmethod
    def of(cls, skills: Mapping[int, Skill], slots: Sequence[int], slot_count: int) -> Self:
        """From the Skills by their places, and their slots in the same order."""
        numbers = array("i", [-1]) * slot_count
        for number, slot in enumerate(slots):
            numbers[slot] = number
        size = sum(skill.listing_bytes for skill in skills.values())
        return cls(bytes(array("i", skills)), bytes(array("i", slots)), bytes(numbers), size)


class CatalogIndex:
    """The stored Skills, and what tells whether they are still as they are on disk."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.head = Head(*store["head"])
        self._pages: dict[int, list[Any]] = {}

    @classmethod
    def open(cls, path: str, indexing: Indexing) -> Self | None:
        """None unless the file is an index that these scorers made."""
        if not os.path.isfile(path):
            return None
        quoted = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        try:
            index = cls(Store(f"file://{quoted}?mode=ro&immutable=1"))
        except (DamagedIndexError, *_DAMAGE):
            return None
        return index if index.head.scorers_key == indexing.scorers_key else None

    def skill(self, position: int) -> Skill:
        page, offset = divmod(position, PAGE)
        if page not in self._pages:
            self._pages[page] = self.store[f"skills/{page}"]
        return Skill._make(self._pages[page][offset])

    def is_fresh(self, indexing: Indexing) -> bool:
        """Whether the roots hold the same folders, and those the same SKILL.md files."""
        head = self.head
        try:
            return (
                head.places_key == indexing.places_key
                and head.watched is not None
                and all(holds(path, taken) for path, taken in head.watched.items())
                and all(os.path.realpath(path) == real for path, real in head.resolved.items())
                and _are_unchanged(self.store["stamps"])
            )
        except (OSError, DamagedIndexError):
            return False


def _are_unchanged(batches: Sequence[tuple[str, bytes, int]]) -> bool:
    """This is most of a large catalog's warm route, so a second process then takes half of it.

    Another program is never forked: its signal handlers, finalizers and threads are unknown.
    """
    may_fork = core.owns_process and "threading" not in sys.modules
    if not may_fork or sum(paths.count(0) for _, paths, _ in batches) < _MANY_FILES:
        return all(map(_is_unchanged, batches))
    if not (child := os.fork()):
        try:
            os._exit(not all(map(_is_unchanged, batches[::2])))
        finally:
            os._exit(1)
    try:
        unchanged = all(map(_is_unchanged, batches[1::2]))
    finally:
        _, status = os.waitpid(child, 0)
    return unchanged and not status


def _is_unchanged(batch: tuple[str, bytes, int]) -> bool:
    """A batch is a folder, some paths in it, and the hash of their stamps."""
    folder, paths, expected = batch
    top = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        stamps = [hash(STAMP(os.stat(path, dir_fd=top))) for path in paths.split(b"\0")]
        return hash(tuple(stamps)) == expected
    finally:
        os.close(top)


def bucket_of(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace")) % BUCKETS


class Analyses:
    """One scorer's analyses that are not in the store."""

    def __init__(self) -> None:
        self.postings: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.notes: dict[int, bytes] = {}

    def add(self, slot: int, analysis: Analysis) -> None:
        """Raises, with nothing added, if the analysis is not of the promised types."""
        from struct import pack  # a warm route adds nothing

        terms, note = analysis.terms, bytes(analysis.note)
        packed = [pack("If", slot, weight) for weight in terms.values()]
        "".join(terms)  # the quickest proof that every term is a string
        postings = self.postings
        for term, posting in zip(terms, packed, strict=True):
            postings[term] += posting
        self.notes[slot] = note


class ScorerIndex:
    """The `Index` that one scorer reads: its analyses of the Skills on offer."""

    def __init__(self, store: Store, scorer: str, offer: Offer, unstored: Analyses) -> None:
        self._store, self._scorer, self._unstored = store, scorer, unstored
        self._slots, self._numbers = array("i", offer.slots), array("i", offer.numbers)
        self._read: dict[str, Mapping[int, float]] = {}
        self._held = 0
        self._notes = dict(unstored.notes)
        self.size = len(self._slots)

    def postings(self, term: str) -> Mapping[int, float]:
        if (found := self._read.get(term)) is None:
            if self._held > _MOST_HELD:
                self._read, self._held = {}, 0
            stored = self._store[f"{self._scorer}/terms/{bucket_of(term)}"].get(term, b"")
            packed = memoryview(stored + self._unstored.postings.get(term, b""))
            numbers = map(self._numbers.__getitem__, packed.cast("I")[::2])
            self._read[term] = found = dict(zip(numbers, packed.cast("f")[1::2], strict=True))
            found.pop(-1, None)
            self._held += len(found) + 10
        return found

    def note(self, skill: int) -> bytes:
        slot, notes = self._slots[skill], self._notes
        if slot not in notes:
            notes[slot] = self._store[f"{self._scorer}/note/{slot}"]
        return notes[slot]
