"""The index of a catalog: what a warm route reads instead of the Skills.

It is one SQLite file of checksummed values, never changed once written. An update lays its changes
over the file in memory, and the two together then replace it in one step. So readers need no lock,
racing writers cannot mix their work, and a cache that cannot be written costs only time.

Each analysed SKILL.md has a slot, and each term lists the slots that hold it. A changed Skill takes
a new slot, and its old postings stay behind, unused, until the index is next built afresh.

    scorers, places      what it was made with, and for
    checks               what tells whether it is still true; None if that was too new to trust
    skills/PAGE          the catalog, with its `size`, `hidden`, `warnings` and `examples`
    offer/INTERNAL       the Skills that may be inferred: their places in it, slots and total size
    measures             what the host made of the Skills, to foresee its list without them
    SCORER/terms/BUCKET  for each term, pairs of a slot and a weight
    SCORER/note/SLOT     the note of one analysis
    files, slots         what an update needs to know of each SKILL.md, and the next free slot
"""

import _sqlite3 as sqlite3  # all that we use, without the import of `datetime` that `sqlite3` adds
import marshal
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from contextlib import closing, suppress
from itertools import repeat
from typing import Any

from agentkit import core
from agentkit.core.cache import STAMP, cache_path, stamp, versioned
from agentkit.core.hosts import Places
from agentkit.sdk import system
from agentkit.sdk.files import write_atomic
from agentkit.sdk.routing import Scorer
from agentkit.sdk.skills import Skill

IndexValues = MutableMapping[str, Any]
"""The keys above, with values that `marshal` can hold."""
_StampedFiles = tuple[str, bytes, int, bytes]
"""A folder, files, the hash of their stamps, and paths at which there was nothing.

Each path ends with a NUL. Most are relative to the folder, which spares the kernel half its work.
"""

PAGE = 8
"""Skills stored in one value. A route reads only its candidates' pages, and unpacks only them."""
BUCKETS = 1024
"""Terms are hashed into this many values. All exist, so damage cannot pass for an absent term."""

_MANY_FILES = 3000
_MOST_HELD = 500_000
"""Postings kept in memory between queries: a batch gains speed, at about 60 bytes each."""
_TABLE = "CREATE TABLE IF NOT EXISTS item (key TEXT PRIMARY KEY, crc INT, value BLOB)"


class DamagedIndexError(BaseException):
    """A value is missing or fails its checksum.

    Not an Exception, so that it passes through a scorer's own handlers and ours.
    """


class StaleIndexError(Exception):
    """More Skills have changed than the caller was willing to wait for."""


class IndexFile(dict[str, Any]):
    """An index. The dictionary holds what was set, and any other key is read from the file."""

    def __init__(self, path: str = "") -> None:
        address = ":memory:"
        if path and system.CAN_REPLACE_OPEN_FILES:
            quoted = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
            address = f"file://{quoted}?mode=ro&immutable=1"
        self._file = sqlite3.connect(address, uri=True, check_same_thread=False)
        if path and address == ":memory:":  # held open, it would keep others from updating it
            with open(path, "rb") as file:
                self._file.deserialize(file.read())
        # Each value is read once, and fresh memory is slower than reading a page again.
        self._file.execute("PRAGMA cache_size = 16")

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def __missing__(self, key: str) -> Any:
        try:
            query = "SELECT crc, value FROM item WHERE key = ?"
            crc, value = self._file.execute(query, (key,)).fetchone()
            if crc != _checksum(key, value):
                raise DamagedIndexError
            return marshal.loads(value)
        except (sqlite3.Error, ValueError, TypeError, MemoryError):
            raise DamagedIndexError from None

    def save(self, path: str) -> None:
        """Write the file's values, and over them those that were set."""
        encoded = ((key, marshal.dumps(value)) for key, value in self.items())
        rows = ((key, _checksum(key, value), value) for key, value in encoded)
        try:
            with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
                self._file.backup(copy)
                copy.executescript(f"BEGIN; {_TABLE}")
                copy.executemany("REPLACE INTO item VALUES (?, ?, ?)", rows)
                copy.commit()
                write_atomic(path, copy.serialize(), durable=False)
        except (sqlite3.Error, UnicodeDecodeError, MemoryError):
            raise DamagedIndexError from None


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


class Indexing:
    """What to index, and on what terms. `examples` is the file of them, if it is to count."""

    def __init__(
        self,
        places: Places,
        scorers: Sequence[Scorer],
        *,
        write: bool = True,
        progress: Callable[[int, int], None] | None = None,
        most_changes: int | None = None,
        examples: str = "",
    ) -> None:
        self.places, self.scorers, self.examples = places, scorers, examples
        self.write, self.progress, self.most_changes = write, progress, most_changes
        self.scorers_key = versioned(*((scorer.name, scorer.version) for scorer in scorers))
        self.places_key = ascii((*places, examples))
        self.path = cache_path("index", self.scorers_key, places.runtime, self.places_key)

    def open(self, path: str) -> IndexFile | None:
        """None unless the file is an index that these scorers made."""
        with suppress(DamagedIndexError, sqlite3.Error, ValueError, OSError, MemoryError):
            if os.path.isfile(path) and (index := IndexFile(path))["scorers"] == self.scorers_key:
                return index
        return None

    def is_fresh(self, index: IndexValues) -> bool:
        """Whether the roots hold the same folders, and those the same SKILL.md files."""
        with suppress(OSError, DamagedIndexError):
            if index["places"] == self.places_key and (checks := index["checks"]):
                present, resolved, halves = checks
                return (
                    all(stamp(path) == taken for path, taken in present.items())
                    and all(os.path.realpath(path) == real for path, real in resolved.items())
                    and _both_hold(*halves)
                )
        return False


def _both_hold(one: _StampedFiles, other: _StampedFiles) -> bool:
    """This is most of a large catalog's warm route, so a second process then takes half of it.

    Another program is never forked: its signal handlers, finalizers and threads are unknown.
    """
    if core.owns_process and "threading" not in sys.modules and 2 * one[1].count(0) >= _MANY_FILES:
        return system.both_at_once(lambda: _holds(*one), lambda: _holds(*other))
    return _holds(*one) and _holds(*other)


def _holds(folder: str, files: bytes, expected: int, absent: bytes) -> bool:
    if system.any_exists(folder, absent.split(b"\0")[:-1]):
        return False
    return hash_of(map(STAMP, system.stat_each(folder, files.split(b"\0")[:-1]))) == expected


def hash_of(stamps: Iterable[object]) -> int:
    """The same in every process, since a stamp holds only integers."""
    return hash(tuple(map(hash, stamps)))


def skill_at(index: IndexValues, place: int) -> Skill:
    page, offset = divmod(place, PAGE)
    return Skill._make(marshal.loads(index[f"skills/{page}"][offset]))


def skills_in(index: IndexValues) -> list[Skill]:
    pages = (index[f"skills/{start // PAGE}"] for start in range(0, index["size"], PAGE))
    return [Skill._make(marshal.loads(packed)) for page in pages for packed in page]


def terms_key(scorer: str, term: str) -> str:
    return f"{scorer}/terms/{zlib.crc32(term.encode(errors='replace')) % BUCKETS}"


class ScorerIndex:
    """The `sdk.routing.Index` that one scorer reads: its analyses of the Skills in `slots`."""

    def __init__(self, index: IndexValues, scorer: str, slots: Sequence[int]) -> None:
        self._index, self._scorer, self._slots, self.size = index, scorer, slots, len(slots)
        self._numbers = dict(zip(slots, range(self.size), strict=True))
        self._postings: dict[str, Mapping[int, float]] = {}
        self._held = 0
        self._notes: dict[int, bytes] = {}

    def postings(self, term: str) -> Mapping[int, float]:
        if (found := self._postings.get(term)) is None:
            if self._held > _MOST_HELD:
                self._postings, self._held = {}, 0
            pairs = memoryview(self._index[terms_key(self._scorer, term)].get(term, b""))
            numbers = map(self._numbers.get, pairs.cast("I")[::2], repeat(-1))
            found = dict(zip(numbers, pairs.cast("f")[1::2], strict=True))
            found.pop(-1, None)  # the Skills that are not on offer
            self._postings[term] = found
            self._held += len(found) + 10
        return found

    def note(self, skill: int) -> bytes:
        if skill not in self._notes:
            self._notes[skill] = self._index[f"{self._scorer}/note/{self._slots[skill]}"]
        return self._notes[skill]
