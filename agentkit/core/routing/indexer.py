"""Writing an index, reading and analysing only the Skills that changed."""

import marshal
import os
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from struct import pack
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
    PAGE,
    DamagedIndexError,
    IndexFile,
    Indexing,
    IndexValues,
    StaleIndexError,
    hash_of,
    skills_in,
    terms_key,
)
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.routing import Scorer, SkillText
from agentkit.sdk.skills import Skill


class _File(NamedTuple):
    """What is known of one Skill folder's SKILL.md."""

    path: str
    """What was stamped: the file, or the folder if it has none."""
    stamp: Stamp
    """None if the file was too new to trust, so that the next route reads it again."""
    summary: tuple[Any, ...]
    slot: int = -1
    context: tuple[str, ...] = ()
    """The name and then the examples that it was analysed with; empty if it is no Skill."""
    failures: Sequence[tuple[str, str]] = ()
    """A warning for each scorer that could not analyse it."""
    digest: bytes = b""
    """Of its content, so that a file which was only touched keeps its slot."""


def update_index(indexing: Indexing, stored: IndexFile | None) -> IndexFile:
    """Start from the stored index or, in a new project, from the same host's newest."""
    same_host = indexing.path.rpartition("-")[0]
    for path, _ in newest_first(os.path.dirname(indexing.path)):
        if stored is None and path.startswith(same_host):
            stored = indexing.open(path)
    with suppress(DamagedIndexError):
        return build_index(indexing, stored)
    return build_index(indexing, None)


def build_index(indexing: Indexing, earlier: IndexFile | None) -> IndexFile:
    """IndexValues the Skills as they are now, keeping what still holds of an earlier index."""
    found, walk = find_skills(indexing.places)
    # An analysis depends on the name, and kits can give one folder several.
    folders = {(folder.location, folder.alias): folder for folder in found}
    contexts = _Contexts(walk, indexing.examples)
    index = blank_index(indexing.scorers) if earlier is None else earlier
    known = {key: _File(*fields) for key, fields in index["files"].items() if key in folders}
    files = {
        key: file
        for key, file in known.items()
        if file.stamp
        and (file.path, file.stamp) == _stamped(folders[key])
        and _fits(file, folders[key], contexts)
    }
    # Past half dead slots, starting afresh costs less than carrying them.
    if index["slots"] > 2 * len(known) + 16:
        index, known, files = blank_index(indexing.scorers), {}, {}
    changed = [key for key in folders if key not in files]
    if indexing.most_changes is not None and len(changed) > indexing.most_changes:
        raise StaleIndexError
    analyses = _Analyses(index, indexing.scorers)
    for done, key in enumerate(changed):
        if indexing.progress:
            indexing.progress(done, len(changed))
        files[key] = _read(folders[key], known.get(key), contexts, analyses)
    analyses.store()

    summaries = {location: Summary(*file.summary) for (location, _), file in files.items()}
    catalog = assemble(found, summaries, walk, contexts.described)
    failures = sorted({failure for file in files.values() for failure in file.failures})
    with guard("host", walk.host.name, quote=True):
        listed = (skill for skill in catalog.skills if skill.listed)
        index["measures"] = walk.host.measure(walk, listed) if walk.as_host else None
    # Installing anything may mend a scorer, so its failures are then tried again.
    walk.watched.update(environment_stamps() if failures else ())
    index.update(
        scorers=indexing.scorers_key,
        places=indexing.places_key,
        checks=_checks(walk, list(files.values())),
        hidden=_plain(catalog.hidden),
        warnings=_plain(catalog.warnings) + failures,
        examples=[text for file in files.values() for text in file.context[1:]],
        files={key: tuple(file) for key, file in files.items()},
    )
    _store_skills(index, catalog, files)
    if indexing.write:
        with suppress(OSError):
            index.save(indexing.path)
            trim(indexing.path)
    return index


def blank_index(scorers: Sequence[Scorer], skills: Sequence[Skill] = ()) -> IndexFile:
    """An index in memory that offers nothing, and whose catalog is these Skills."""
    index = IndexFile()
    index.update(files={}, slots=0, measures=None, hidden=[], warnings=[], examples=[])
    index.update(_pages(skills), size=len(skills))
    _offer(index, True, {})
    index.update({f"{each.name}/terms/{n}": {} for each in scorers for n in range(BUCKETS)})
    return index


def substituted(
    indexing: Indexing,
    earlier: IndexValues,
    substitutes: Mapping[str, tuple[Skill, SkillText] | None],
    internal: bool,
) -> IndexValues:
    """An index in memory whose offer has, for each lower-case alias, another Skill or none."""
    index: IndexValues = ChainMap({}, earlier)
    places, slots, _ = earlier[f"offer/{internal}"]
    stored = zip(map(skills_in(earlier).__getitem__, places), slots, strict=True)
    offered = [(skill, slot) for skill, slot in stored if skill.alias.lower() not in substitutes]
    analyses, withheld = _Analyses(index, indexing.scorers), []
    for skill, words in filter(None, substitutes.values()):
        if skill.is_inferable(internal or indexing.places.as_host):
            offered.append((skill, analyses.add(words)))
        else:
            withheld.append(skill)
    analyses.store()
    offered.sort(key=lambda each: each[0].alias.lower())
    index.update(_pages([*(skill for skill, _ in offered), *withheld]))
    _offer(index, internal, dict(enumerate(offered)))
    return index


class _Analyses:
    """Collects each scorer's analyses of new Skills, to add them to an index."""

    def __init__(self, index: IndexValues, scorers: Sequence[Scorer]) -> None:
        self._index, self._scorers = index, scorers
        self._postings = {each.name: defaultdict[str, bytearray](bytearray) for each in scorers}

    def add(self, words: SkillText, failures: list[Notice] | None = None) -> int:
        """Analyse a Skill into a new slot. Given `failures`, a scorer's fault only goes there."""
        slot: int = self._index["slots"]
        self._index["slots"] = slot + 1
        for scorer in self._scorers:
            key, postings = f"{scorer.name}/note/{slot}", self._postings[scorer.name]
            self._index[key] = b""
            with guard("router", scorer.name, quote=True, warnings=failures):
                analysis = scorer.analyze(words)
                # These two raise, with nothing added, unless all is of the promised types.
                pairs = [pack("If", slot, weight) for weight in analysis.terms.values()]
                "".join(analysis.terms)
                self._index[key] = bytes(analysis.note)
                for term, pair in zip(analysis.terms, pairs, strict=True):
                    postings[term] += pair
        return slot

    def store(self) -> None:
        buckets: dict[str, dict[str, bytes]] = {}
        for scorer, postings in self._postings.items():
            for term, pairs in postings.items():
                if (key := terms_key(scorer, term)) not in buckets:
                    buckets[key] = dict(self._index[key])
                buckets[key][str(term)] = buckets[key].get(term, b"") + pairs
        self._index.update(buckets)


class _Contexts:
    """What an analysis depends on besides SKILL.md: the name that the host gives, and examples."""

    def __init__(self, walk: Walk, examples: str) -> None:
        self._walk = walk
        self._texts: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self.described: dict[Skill, Skill] = {}
        """The Skill that each folder was found to be, so that the catalog need not ask again."""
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
        skill = self.described[folder] = describe(folder, summary, self._walk)
        own = self._texts[self._root_of(skill), skill.alias.lower()] if self._texts else ()
        return skill.bare_name, *own, *self._texts.get(("", skill.fork_of), ())


def _fits(file: _File, folder: Skill, contexts: _Contexts) -> bool:
    """Whether analysing the same text again would give the same."""
    return not file.failures and (
        not file.context or file.context == contexts.of(folder, Summary(*file.summary))
    )


def _stamped(folder: Skill) -> tuple[str, Stamp]:
    """A path and its stamp, through any links: the inode then vouches for the whole way."""
    if taken := stamp(path := folder.link or folder.path, follow_links=True):
        return path, taken
    return folder.location, stamp(folder.location, follow_links=True)


def _read(folder: Skill, old: _File | None, contexts: _Contexts, analyses: _Analyses) -> _File:
    from hashlib import sha256  # an update may read nothing

    path, taken = _stamped(folder)
    taken = taken if is_settled(taken) else None
    content = read_content(folder)
    if isinstance(content, Summary):
        return _File(path, taken if content.lasting else None, tuple(content))
    digest = sha256(content).digest()
    if old and old.digest == digest and _fits(old, folder, contexts):
        return old._replace(path=path, stamp=taken)
    from agentkit.core.catalog.frontmatter import parse_skill  # an update may parse nothing

    document = parse_skill(content)
    summary = summarise(document, content)
    context = contexts.of(folder, summary)
    failures: list[Notice] = []
    slot = analyses.add(document.words(context[0])._replace(examples=context[1:]), failures)
    return _File(path, taken, tuple(summary), slot, context, _plain(failures), digest)


def _checks(walk: Walk, files: Sequence[_File]) -> object:
    """What `Indexing.is_fresh` looks at. The many paths come in two halves, for two processes."""
    if not (walk.settled and all(file.stamp for file in files)):
        return None
    present = {path: taken for path, taken in walk.watched.items() if taken}
    absent = [path for path in walk.watched if path not in present]
    paths, stamps = [file.path for file in files], [file.stamp for file in files]
    roots = Counter(path.rsplit(os.sep, 2)[0] + os.sep for path in paths)
    top = max(roots, key=roots.__getitem__, default=os.sep)

    def joined(paths: list[str]) -> bytes:
        return os.fsencode("".join(f"{path.removeprefix(top)}\0" for path in paths))

    halves = [
        (top, joined(paths[n::2]), hash_of(stamps[n::2]), joined(absent[n::2])) for n in (0, 1)
    ]
    return present, walk.resolved, halves


def _store_skills(
    index: IndexValues, catalog: Catalog, files: Mapping[tuple[str, str], _File]
) -> None:
    index.update(_pages(catalog.skills), size=len(catalog.skills))
    slots = {(location, *file.context[:1]): file.slot for (location, _), file in files.items()}
    for internal in False, True:
        inferable = catalog.inferable(internal).items()
        _offer(index, internal, {n: (s, slots[s.location, s.bare_name]) for n, s in inferable})


def _pages(skills: Sequence[Skill]) -> dict[str, object]:
    packed = [marshal.dumps(tuple(skill)) for skill in skills]
    starts = range(0, len(packed), PAGE)
    return {f"skills/{start // PAGE}": packed[start : start + PAGE] for start in starts}


def _offer(index: IndexValues, internal: bool, skills: Mapping[int, tuple[Skill, int]]) -> None:
    """Store what may be inferred, given each Skill and its slot by its place in the catalog."""
    size = sum(skill.listing_bytes for skill, _ in skills.values())
    index[f"offer/{internal}"] = list(skills), [slot for _, slot in skills.values()], size


def _plain(values: Iterable[tuple[Any, ...]]) -> list[Any]:
    """Named tuples as the bare ones that marshal accepts."""
    return list(map(tuple, values))
