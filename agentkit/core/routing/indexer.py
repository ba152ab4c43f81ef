"""Building an index, reading and analysing only the Skills that changed."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agentkit.core.cache import Stamp, is_settled, newest_first, stamp, trim
from agentkit.core.catalog.catalog import (
    Catalog,
    Summary,
    assemble,
    describe,
    read_content,
    summarise,
)
from agentkit.core.catalog.walk import Walk, find_skills
from agentkit.core.plugins import environment_stamps, guard
from agentkit.core.routing.index import (
    BUCKETS,
    NO_SLOT,
    PAGE,
    Analyses,
    CatalogIndex,
    DamagedIndexError,
    Head,
    Indexing,
    Offer,
    StaleIndexError,
    Store,
    bucket_of,
)
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.routing import Analysis
from agentkit.sdk.skills import Skill


class _File(NamedTuple):
    """What is known of one Skill folder's SKILL.md."""

    path: str
    """What was stamped: the file, or the folder if it has none."""
    stamp: Stamp
    """None if the file was too new to trust, so that the next route compares its digest."""
    digest: bytes
    slot: int
    summary: tuple[Any, ...]
    failures: Sequence[tuple[str, str]] = ()
    """A warning for each scorer that could not analyse it."""
    context: tuple[str, ...] = ()
    """The name and then the examples that it was analysed with."""


_Files = dict[tuple[str, str], _File]
"""By location and alias: an analysis depends on the name, and kits can give a folder several."""


def update_index(indexing: Indexing, stored: CatalogIndex | None) -> CatalogIndex:
    """Start from the stored index or, in a new project, from the same host's newest."""
    same_scorers = indexing.path.rpartition("-")[0]
    for path, _ in newest_first(os.path.dirname(indexing.path)):
        if not stored and path.startswith(same_scorers):
            stored = CatalogIndex.open(path, indexing)
    with suppress(DamagedIndexError):
        return build_index(indexing, stored)
    return build_index(indexing, None)


def build_index(indexing: Indexing, earlier: CatalogIndex | None) -> CatalogIndex:
    """Index the Skills as they are now, keeping what still holds of an earlier index."""
    folders, walk = find_skills(indexing.places)
    wanted = {(folder.location, folder.alias): folder for folder in folders}
    contexts = _Contexts(walk, indexing.examples)
    known = {
        key: file
        for key, fields in (earlier.store["files"].items() if earlier else ())
        if key in wanted and not (file := _File._make(fields)).failures
        if file.slot == NO_SLOT or file.context == contexts.of(wanted[key], Summary(*file.summary))
    }
    # Past half dead slots, starting afresh costs less than carrying them.
    if earlier and earlier.head.slot_count > 2 * len(known) + 16:
        earlier, known = None, {}
    ways = {way for folder in folders for way in (folder.link or folder.path, folder.location)}
    files = {
        k: f for k, f in known.items() if f.path in ways and f.stamp and f.stamp == _stamp(f.path)
    }
    changed = [key for key in wanted if key not in files]
    if indexing.most_changes is not None and len(changed) > indexing.most_changes:
        raise StaleIndexError
    reader = _Reader(indexing, earlier)
    for done, key in enumerate(changed):
        if indexing.progress:
            indexing.progress(done, len(changed))
        files[key] = reader.read(wanted[key], known.get(key), contexts)

    summaries = {location: Summary(*file.summary) for (location, _), file in files.items()}
    catalog = assemble(folders, summaries, walk)
    failures = sorted({failure for file in files.values() for failure in file.failures})
    # Installing anything may mend a scorer, so its failures are then tried again.
    watched = walk.watched | dict(environment_stamps() if failures else ())
    head = Head(
        indexing.scorers_key,
        indexing.places_key,
        watched if walk.settled else None,
        walk.resolved,
        _plain(catalog.warnings) + failures,
        len(catalog.skills),
        reader.next_slot,
    )
    items = [("head", tuple(head)), *reader.items(), *_items(catalog, files, head.slot_count)]
    store = (earlier.store if earlier else Store()).updated(items)
    if indexing.write:
        with suppress(OSError):
            store.save(indexing.path)
            trim(indexing.path)
    return CatalogIndex(store)


def empty_index(indexing: Indexing) -> CatalogIndex:
    """An index of no Skills, in memory."""
    head = Head("", "", None, {}, [], 0, 0)
    items = [*_Reader(indexing, None).items(), *_items(Catalog((), (), ()), {}, 0)]
    return CatalogIndex(Store().updated([("head", tuple(head)), *items]))


class _Contexts:
    """What an analysis depends on besides SKILL.md: the name that the host gives, and examples."""

    def __init__(self, walk: Walk, examples: str) -> None:
        self._walk = walk
        self._texts: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        if examples and walk.exists(walk.resolve(examples)):
            from agentkit.core.routing.examples import read_examples, root_of

            self._root_of = root_of
            try:
                for example in read_examples():
                    self._texts[example.root, example.skill].append(example.text)
            except AkError as error:
                walk.warnings.append(Notice(error.code, str(error)))

    def of(self, folder: Skill, summary: Summary) -> tuple[str, ...]:
        """A fork of a user-wide Skill is inferred in its place, so it has its examples too."""
        skill = describe(folder, summary, self._walk)
        own = self._texts[self._root_of(skill), skill.alias.lower()] if self._texts else ()
        return skill.bare_name, *own, *self._texts.get(("", skill.fork_of), ())


class _Reader:
    """Reads the changed Skills, and collects each scorer's analyses of them."""

    def __init__(self, indexing: Indexing, earlier: CatalogIndex | None) -> None:
        self._analyses = [(scorer, Analyses()) for scorer in indexing.scorers]
        self._earlier = earlier
        self.next_slot = earlier.head.slot_count if earlier else 0

    def read(self, folder: Skill, known: _File | None, contexts: _Contexts) -> _File:
        path = folder.link or folder.path
        if (taken := _stamp(path)) is None:
            path, taken = folder.location, _stamp(folder.location)
        taken = taken if is_settled(taken) else None
        content = read_content(folder)
        if isinstance(content, Summary):
            return _File(path, taken if content.lasting else None, b"", NO_SLOT, tuple(content))
        digest = hashlib.sha256(content).digest()
        if known and known.digest == digest:
            return known._replace(path=path, stamp=taken)
        from agentkit.core.catalog.frontmatter import parse_skill

        document = parse_skill(content)
        summary = summarise(document, content)
        context = contexts.of(folder, summary)
        words = document.words(context[0])._replace(examples=context[1:])
        slot, self.next_slot = self.next_slot, self.next_slot + 1
        failures: list[Notice] = []
        for scorer, analyses in self._analyses:
            analyses.add(slot, Analysis({}))
            with guard("router", scorer.name, quote=True, warnings=failures):
                analyses.add(slot, scorer.analyze(words))
        return _File(path, taken, digest, slot, tuple(summary), _plain(failures), context)

    def items(self) -> Iterator[tuple[str, object]]:
        """The keys and values that add these analyses to the earlier store."""
        earlier = self._earlier
        for scorer, analyses in self._analyses:
            buckets: dict[int, Any] = {} if earlier else {n: {} for n in range(BUCKETS)}
            for term, postings in analyses.postings.items():
                number = bucket_of(term)
                if earlier and number not in buckets:
                    buckets[number] = earlier.store[f"{scorer.name}/terms/{number}"]
                buckets[number][str(term)] = buckets[number].get(term, b"") + postings
            yield from ((f"{scorer.name}/terms/{n}", bucket) for n, bucket in buckets.items())
            yield from ((f"{scorer.name}/note/{n}", note) for n, note in analyses.notes.items())


def _items(catalog: Catalog, files: _Files, slot_count: int) -> Iterator[tuple[str, object]]:
    """The keys and values that describe the catalog and its files."""
    for start in range(0, len(catalog.skills), PAGE):
        yield f"skills/{start // PAGE}", _plain(catalog.skills[start : start + PAGE])
    yield "hidden", _plain(catalog.hidden)
    yield "examples", [text for file in files.values() for text in file.context[1:]]
    yield "files", {key: tuple(file) for key, file in files.items()}

    slot_of = {(location, *file.context[:1]): file.slot for (location, _), file in files.items()}
    for include_internal in False, True:
        offered = catalog.inferable(include_internal)
        slots = [slot_of[skill.location, skill.bare_name] for skill in offered.values()]
        yield f"offer/{include_internal}", tuple(Offer.of(offered, slots, slot_count))

    # Stamps are taken relative to an open folder, which spares the kernel most of each path.
    batches: defaultdict[tuple[str, int], dict[str, int]] = defaultdict(dict)
    for number, file in enumerate(files.values()):
        top = file.path.rsplit("/", 2)[0]
        batches[top, number // 256][file.path[len(top) + 1 :]] = hash(file.stamp or ())
    stamps = [
        (f"{top}/", os.fsencode("\0".join(held)), hash(tuple(held.values())))
        for (top, _), held in batches.items()
    ]
    yield "stamps", stamps


def _stamp(path: str) -> Stamp:
    """Through any links: the inode then vouches for the whole way to the file."""
    return stamp(path, follow_links=True)


def _plain(values: Sequence[tuple[Any, ...]]) -> list[Any]:
    """Named tuples as the bare ones that marshal accepts."""
    return list(map(tuple, values))
