"""Routing: load a catalog once, then route any number of intents."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from agentkit.core.files import examples_path
from agentkit.core.hosts import DEFAULT_HOST, find_places
from agentkit.core.routing.index import (
    DamagedIndexError,
    Indexing,
    IndexValues,
    ScorerIndex,
    skill_at,
    skills_in,
)
from agentkit.core.routing.scoring import (
    MAX_INTENT_BYTES,
    RankedSkill,
    Roster,
    Route,
    Routers,
    decide,
    expand,
    installed_routers,
    rank,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.routing import MOST_MATCHES, SkillText
from agentkit.sdk.skills import Skill
from agentkit.sdk.system import StrPath

if TYPE_CHECKING:
    from agentkit.core.catalog.catalog import Catalog
    from agentkit.sdk.output import Progress

T = TypeVar("T")

_NO_SCORER = Notice(
    "route.no_scorer",
    "No working router is installed, so only --explicit can be answered. "
    "Add the agentkit-router-lexical plugin.",
)

_Substitutes = dict[str, tuple[Skill, SkillText] | None]
"""By lower-case alias: the Skill to infer in its place, or None to infer none."""


class Router:
    """The Skills visible from one directory, as they were when it was loaded."""

    def __init__(
        self,
        indexing: Indexing,
        routers: Routers,
        index: IndexValues,
        include_internal: bool,
        substitutes: _Substitutes,
    ) -> None:
        self.routers = routers
        self._indexing, self._index = indexing, index
        self._include_internal, self._substitutes = include_internal, substitutes
        self._reading(self._open)

    @classmethod
    def load(
        cls,
        cwd: StrPath | None = None,
        *,
        runtime: str = DEFAULT_HOST,
        kits_dir: StrPath | None = None,
        as_host: bool = False,
        include_internal: bool = False,
        examples: bool = True,
        routers: Routers | None = None,
        write_cache: bool = True,
        progress: Progress | None = None,
        most_changes: int | None = None,
    ) -> Router:
        """Bring the index up to date and open it.

        `as_host` infers exactly the Skills that the host offers its model. `include_internal`
        also infers those that only the model may invoke and, with `as_host`, those that the host
        lacks or withholds. Without `examples`, the user's are ignored. `routers` replaces the
        installed ones. With `most_changes`, StaleIndexError is raised rather than reading more
        than that many Skills.
        """
        places = find_places(cwd, runtime, kits_dir, as_host=as_host, write_cache=write_cache)
        routers = routers or installed_routers(remember=write_cache)
        indexing = Indexing(
            places,
            routers.scorers,
            write=write_cache,
            progress=progress,
            most_changes=most_changes,
            examples=_examples_file() if examples else "",
        )
        index = indexing.open(indexing.path)
        if index is None or not indexing.is_fresh(index):
            from agentkit.core.routing.indexer import update_index

            index = update_index(indexing, index)
        return cls(indexing, routers, index, include_internal, {})

    @classmethod
    def over(
        cls, skills: Iterable[tuple[Skill, SkillText]], routers: Routers | None = None
    ) -> Router:
        """A router that infers these Skills alone, model-only ones too. They need be on no disk."""
        from agentkit.core.routing.indexer import blank_index, substituted

        routers = routers or installed_routers(remember=False)
        indexing = Indexing(find_places(), routers.scorers, write=False)
        given = list(skills)
        index = blank_index(routers.scorers, [skill for skill, _ in given])
        # They are analysed into the index, so that `substitute` does not analyse them again.
        by_name = {skill.alias.lower(): (skill, words) for skill, words in given}
        return cls(indexing, routers, substituted(indexing, index, by_name, True), True, {})

    @property
    def size(self) -> int:
        """How many Skills the catalog holds. None of them is read."""
        return self._blank.roster.entries

    @property
    def skills(self) -> tuple[Skill, ...]:
        """The catalog's Skills, for a caller that cannot wait for `Catalog` to be imported."""
        return tuple(self._reading(lambda: skills_in(self._index)))

    @property
    def catalog(self) -> Catalog:
        """The catalog on disk, without substitutions."""
        from agentkit.core.catalog.catalog import Catalog

        hidden = tuple(map(Skill._make, self._stored("hidden")))
        warnings = tuple(map(Notice._make, self._stored("warnings")))
        return Catalog(self.skills, hidden, warnings, self._indexing.places.as_host)

    @property
    def examples(self) -> list[str]:
        """The example requests that are indexed with its Skills."""
        return list(self._stored("examples"))

    @property
    def inferable(self) -> list[Skill]:
        """The Skills of that catalog that an intent may lead to."""
        return list(self.catalog.inferable(self._include_internal).values())

    def measures(self) -> object:
        """What `Host.measure` gave for the catalog; None outside the host's view."""
        return self._stored("measures")

    def widened(self) -> Router | None:
        """The router that `include_internal` would give; None if it would infer no more."""
        places, *_ = self._stored("offer/True")
        if len(places) == len(self._places):
            return None
        return Router(self._indexing, self.routers, self._index, True, self._substitutes)

    def route(self, intent: str, *, limit: int | None = None) -> Route:
        """Infer the Skill that fits an intent. A Skill's name in it is just a word."""
        check_request(intent, limit)
        return self._reading(lambda: self._infer(intent, limit))

    def explicit(self, reference: str) -> Route:
        """Confirm the Skill that the user named."""
        base = self._blank._replace(explicit=True)
        try:
            skill = self.catalog.find(reference)
        except AkError as error:
            if error.exit_code == Exit.USAGE:
                raise
            return base._replace(errors=(Notice(error.code, str(error)),))
        if skill.exposure == "INTERNAL":
            why = "it sets `user-invocable: false`, or the host's settings turn it off"
            message = f"{skill.alias} cannot be invoked: {why}."
            return base._replace(errors=(Notice("route.not_invocable", message),))
        chosen = (RankedSkill(skill, 1.0, "exact"),)
        return base._replace(outcome="selected", candidates=chosen, ranking=chosen)

    def substitute(
        self, remove: Iterable[Skill] = (), add: Iterable[tuple[Skill, SkillText]] = ()
    ) -> Router:
        """A router that infers as if Skills were gone from the catalog, and others in it.

        An added Skill replaces the one with its alias. Only the added ones are analysed, nothing
        is written, and the scores are those of a catalog that really had these Skills.
        """
        changed = self._substitutes | dict.fromkeys(skill.alias.lower() for skill in remove)
        changed |= {skill.alias.lower(): (skill, words) for skill, words in add}
        return Router(self._indexing, self.routers, self._index, self._include_internal, changed)

    def _open(self) -> None:
        """Give each scorer its view of the Skills on offer."""
        index, scorers = self._index, self.routers.scorers
        if self._substitutes:
            from agentkit.core.routing.indexer import substituted

            index = substituted(self._indexing, index, self._substitutes, self._include_internal)
        self._places, slots, listing_bytes = index[f"offer/{self._include_internal}"]
        self._skill = cache(partial(skill_at, index))
        self._views = [ScorerIndex(index, scorer.name, slots) for scorer in scorers]
        self._blank = Route(
            "error",
            runtime=self._indexing.places.runtime,
            roster=Roster(index["size"], len(slots), listing_bytes),
            warnings=(*self.routers.warnings, *map(Notice._make, index["warnings"])),
        )

    def _infer(self, intent: str, limit: int | None) -> Route:
        warnings = list(self._blank.warnings)
        query = expand(intent, self.routers.expanders, warnings)
        matches = rank(query, self.routers.scorers, self._views, warnings)
        base = self._blank._replace(warnings=tuple(dict.fromkeys(warnings)))
        if matches is None:
            return base._replace(errors=(_NO_SCORER,))
        ranking = tuple(RankedSkill(self._skill(self._places[n]), *fit) for n, fit in matches)
        outcome, candidates = decide(ranking, limit)
        return base._replace(
            outcome=outcome, candidates=candidates, ranking=ranking, phrases=query.phrases
        )

    def _stored(self, key: str) -> Any:
        return self._reading(lambda: self._index[key])

    def _reading(self, read: Callable[[], T]) -> T:
        """Damage shows only when the damaged part is read. Then index afresh, and read again."""
        try:
            return read()
        except DamagedIndexError:
            from agentkit.core.routing.indexer import build_index

            # A caller that will not wait for the rebuild must not leave the file to look fresh.
            if self._indexing.write:
                with suppress(OSError):
                    os.unlink(self._indexing.path)
            self._index = build_index(self._indexing, None)
            self._open()
            return read()


def _examples_file() -> str:
    """Empty if the user has none. A home that is refused holds none."""
    with suppress(AkError):
        if os.path.lexists(examples_path()):
            return examples_path()
    return ""


def check_request(intent: str, limit: int | None = None) -> None:
    """Refuse an intent or a limit that cannot be routed."""
    problem = ""
    try:
        if not intent.strip():
            problem = "There is no intent. Say what you want to do, or pass --explicit <name>."
        elif len(intent.encode()) > MAX_INTENT_BYTES:
            problem = "The intent is larger than 8 KiB."
    except UnicodeEncodeError:
        problem = "The intent is not valid UTF-8."
    if problem:
        raise AkError("route.invalid_request", problem, Exit.USAGE)
    check_limit(limit)


def check_limit(limit: int | None) -> None:
    if limit is not None and not 1 <= limit <= MOST_MATCHES:
        message = f"The limit must be from 1 to {MOST_MATCHES}."
        raise AkError("route.invalid_request", message, Exit.USAGE)
