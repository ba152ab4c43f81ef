"""Building an index, reading and analysing only the Skills that changed."""

from __future__ import annotations

import hashlib
import os
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agentkit.core.cache import Stamp, is_settled, newest_first, stamp, trim
from agentkit.core.catalog.catalog import Catalog, assemble
from agentkit.core.catalog.reading import Summary, describe, read_content, summarise
from agentkit.core.catalog.skill import Skill
from agentkit.core.plugins import PLUGIN_FAULTS, describe_fault, environment_stamps
from agentkit.core.routing.index import (
    PAGE,
    UNNUMBERED,
    Additions,
    CatalogIndex,
    DamagedIndexError,
    Head,
    Indexing,
    StaleIndexError,
    Store,
    numbering,
    open_index,
)
from agentkit.core.routing.scoring import router_failed
from agentkit.sdk.errors import Notice
from agentkit.sdk.routing import Analysis, SkillText


class _Folders(NamedTuple):
    """What looking through the roots found."""

    skills: list[Skill]
    warnings: list[Notice]
    watched: dict[str, Stamp] | None
    resolved: dict[str, str]


class _File(NamedTuple):
    """What is known of one Skill folder's SKILL.md."""

    path: str
    """What was stamped: the file, or the folder if it has none."""
    stamp: Stamp
    """None if the file was too new to trust, so that the next route compares its digest."""
    digest: bytes
    slot: int
    summary: tuple[Any, ...]
    failures: tuple[tuple[str, str], ...] = ()
    """The scorers that could not analyse it, each with the reason."""
    name: str = ""
    """The name that it was analysed under."""


_Files = dict[tuple[str, str], _File]
"""By `_key`."""


def _key(folder: Skill) -> tuple[str, str]:
    """An analysis depends on the name too, and kits can give one folder several."""
    return folder.location, folder.alias


def update_index(indexing: Indexing, stored: CatalogIndex | None) -> CatalogIndex:
    """Start from the stored index or, in a new project, from another project's."""
    with suppress(DamagedIndexError):
        return build_index(indexing, stored or _neighbour(indexing))
    return build_index(indexing, None)


def _neighbour(indexing: Indexing) -> CatalogIndex | None:
    same_scorers = indexing.path.rpartition("-")[0]
    files = newest_first(os.path.dirname(indexing.path))
    path = next((path for path, _ in files if path.startswith(same_scorers)), None)
    return open_index(path, indexing) if path else None


def build_index(indexing: Indexing, earlier: CatalogIndex | None) -> CatalogIndex:
    known = {key: _File(*file) for key, file in earlier.store["files"].items()} if earlier else {}
    unchanged = {key: f for key, f in known.items() if f.stamp and f.stamp == stamp(f.path)}
    # Where a SKILL.md has gone, its folder may hold other Skills.
    none_gone = all(os.path.lexists(known[key].path) for key in known.keys() - unchanged)
    if earlier and none_gone and earlier.has_same_folders(indexing):
        folders = _stored_folders(earlier)
    else:
        folders = _find_folders(indexing)
        known = {key: file for key, file in known.items() if not file.failures}
    wanted = {_key(folder): folder for folder in folders.skills}
    # Past half dead slots, starting afresh costs less than carrying them.
    if earlier and earlier.head.slot_count > 2 * len(wanted.keys() & known) + 16:
        earlier, known = None, {}
    files = {key: known[key] for key in wanted if key in known and key in unchanged}
    reader = _Reader(indexing, earlier.head.slot_count if earlier else 0)
    files |= reader.read([folder for key, folder in wanted.items() if key not in files], known)
    summaries = {location: Summary(*file.summary) for (location, _), file in files.items()}
    catalog = assemble(folders.skills, summaries, folders.warnings)

    store = earlier.store.copy() if earlier else Store.empty()
    for additions in reader.additions:
        store.update(additions.items(earlier.store if earlier else None))
    store.update(_catalog_items(catalog, folders, files))
    store.update([("head", tuple(_head(indexing, catalog, folders, files, reader.next_slot)))])
    if indexing.write:
        with suppress(OSError):
            store.save(indexing.path)
            trim(indexing.path)
    return CatalogIndex(store)


def _stored_folders(index: CatalogIndex) -> _Folders:
    skills, warnings = index.store["folders"]
    return _Folders(
        [Skill(*fields) for fields in skills],
        [Notice(*warning) for warning in warnings],
        index.head.watched,
        index.head.resolved,
    )


def _find_folders(indexing: Indexing) -> _Folders:
    from agentkit.core.catalog.roots import find_skills

    found, walk = find_skills(indexing.places)
    return _Folders(found, walk.warnings, walk.watched if walk.settled else None, walk.resolved)


class _Reader:
    """Reads the changed Skills, and collects each scorer's analyses of them."""

    def __init__(self, indexing: Indexing, next_slot: int) -> None:
        self._indexing = indexing
        self.next_slot = next_slot
        self.additions = [Additions(scorer.name) for scorer in indexing.scorers]

    def read(self, changed: Sequence[Skill], known: _Files) -> _Files:
        most, progress = self._indexing.most_changes, self._indexing.progress
        if most is not None and len(changed) > most:
            raise StaleIndexError
        files = {}
        for done, folder in enumerate(changed):
            if progress:
                progress(done, len(changed))
            files[_key(folder)] = self._read(folder, known.get(_key(folder)))
        return files

    def _read(self, folder: Skill, known: _File | None) -> _File:
        path = folder.path
        taken = stamp(path)
        if taken is None:
            path, taken = folder.location, stamp(folder.location)
        taken = taken if is_settled(taken) else None
        content = read_content(folder.location)
        if isinstance(content, Summary):
            taken = taken if content.lasting else None
            return _File(path, taken, b"", UNNUMBERED, tuple(content))
        digest = hashlib.sha256(content).digest()
        if known and known.digest == digest:
            return known._replace(path=path, stamp=taken)
        from agentkit.core.catalog.frontmatter import parse_skill

        document = parse_skill(content)
        summary = summarise(document)
        name = describe(folder, summary).bare_name
        slot, self.next_slot = self.next_slot, self.next_slot + 1
        failures = tuple(self._analyse(slot, document.words(name)))
        return _File(path, taken, digest, slot, tuple(summary), failures, name)

    def _analyse(self, slot: int, words: SkillText) -> Iterator[tuple[str, str]]:
        for scorer, additions in zip(self._indexing.scorers, self.additions, strict=True):
            try:
                additions.add(slot, scorer.analyze(words))
            except PLUGIN_FAULTS as fault:
                additions.add(slot, Analysis({}))
                yield scorer.name, describe_fault(fault)


def _catalog_items(
    catalog: Catalog, folders: _Folders, files: _Files
) -> Iterator[tuple[str, object]]:
    for start in range(0, len(catalog.skills), PAGE):
        yield f"skills/{start // PAGE}", _plain(catalog.skills[start : start + PAGE])
    yield "hidden", _plain(catalog.hidden)
    yield "folders", (_plain(folders.skills), _plain(folders.warnings))
    yield "files", {key: tuple(file) for key, file in files.items()}
    by_parent: defaultdict[str, dict[str, Stamp]] = defaultdict(dict)
    for (location, _), file in files.items():
        parent = location.rpartition("/")[0]
        by_parent[parent][file.path[len(parent) + 1 :]] = file.stamp
    yield "stamps", [(top, "\0".join(held), [*held.values()]) for top, held in by_parent.items()]


def _head(
    indexing: Indexing, catalog: Catalog, folders: _Folders, files: _Files, slots: int
) -> Head:
    analysed = {(location, file.name): file.slot for (location, _), file in files.items()}
    failures = dict(each for key in sorted(files) for each in files[key].failures)
    watched = folders.watched
    if failures and watched is not None:
        # Installing anything may mend the scorer, and a new walk tries its failures again.
        watched = watched | dict(environment_stamps())
    warnings = [*catalog.warnings, *(router_failed(*each) for each in sorted(failures.items()))]
    return Head(
        indexing.scorers_key,
        indexing.places_key,
        watched,
        folders.resolved,
        _plain(warnings),
        len(catalog.skills),
        slots,
        {wide: _packed(catalog.inferable(wide), analysed, slots) for wide in (False, True)},
    )


def _packed(
    offered: Mapping[int, Skill], analysed: Mapping[tuple[str, str], int], slot_count: int
) -> tuple[bytes, bytes, bytes, int]:
    slots = [analysed[skill.location, skill.bare_name] for skill in offered.values()]
    return (
        array("i", offered).tobytes(),
        array("i", slots).tobytes(),
        numbering(slots, slot_count).tobytes(),
        sum(skill.listing_bytes for skill in offered.values()),
    )


def _plain(values: Sequence[tuple[Any, ...]]) -> list[Any]:
    """Named tuples as the bare ones that marshal accepts."""
    return list(map(tuple, values))
