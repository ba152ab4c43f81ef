"""The index of a catalog: what a warm route reads instead of the Skills."""

import os
from array import array
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from agentkit.core.cache import cache_path, versioned
from agentkit.core.catalog.places import Places
from agentkit.core.catalog.skill import Skill
from agentkit.core.routing.store import DamagedIndexError, Store
from agentkit.core.stamps import Stamp, stamp
from agentkit.sdk.errors import Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.routing import Scorer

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

    def catalog(self) -> "Catalog":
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
