"""The Skills that scorers see: an index's, with any substitutions laid over them.

Routing: load a catalog once, then route any number of intents.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from agentkit.core.catalog.places import CLAUDE_CODE, find_places
from agentkit.core.catalog.skill import Skill
from agentkit.core.locations import StrPath
from agentkit.core.routing.index import (
    UNNUMBERED,
    CatalogIndex,
    DamagedIndexError,
    Indexing,
    ScorerIndex,
    load_index,
    numbering,
    stored_form,
)
from agentkit.core.routing.scoring import (
    Candidate,
    Roster,
    Route,
    Routers,
    confidence_of,
    decide,
    installed_routers,
    score_intent,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.routing import MOST_MATCHES, Scorer, SkillText


class Substitution(NamedTuple):
    removed: tuple[Skill, ...]
    added: tuple[tuple[Skill, SkillText], ...]


class _Offered(NamedTuple):
    skill: Skill
    slot: int
    words: SkillText | None = None
    """Only for a Skill that is not in the store."""


class View:
    def __init__(
        self,
        index: CatalogIndex,
        scorers: Sequence[Scorer],
        include_internal: bool,
        changes: Sequence[Substitution] = (),
    ) -> None:
        self.index = index
        self.include_internal = include_internal
        self.offer = offer = index.offer(include_internal)
        self._scorers, self._changes = scorers, changes
        self._offered = self._substituted() if changes else []
        slots: Sequence[int] = [each.slot for each in self._offered] if changes else offer.slots
        numbers = numbering(slots, index.head.slot_count) if changes else offer.numbers
        added = {number: each.words for number, each in enumerate(self._offered) if each.words}
        self.scorer_indexes = [
            ScorerIndex(
                index.store,
                scorer.name,
                slots,
                numbers,
                {number: stored_form(scorer.analyze(words)) for number, words in added.items()},
            )
            for scorer in scorers
        ]

    def skill(self, number: int) -> Skill:
        if self._changes:
            return self._offered[number].skill
        return self.index.skill(self.offer.positions[number])

    def substituted(self, change: Substitution) -> View:
        return View(self.index, self._scorers, self.include_internal, (*self._changes, change))

    def over(self, index: CatalogIndex) -> View:
        """The same substitutions, over another index."""
        return View(index, self._scorers, self.include_internal, self._changes)

    def _substituted(self) -> list[_Offered]:
        offered = list(map(_Offered, map(self.index.skill, self.offer.positions), self.offer.slots))
        for removed, added in self._changes:
            gone = {skill.alias.lower() for skill in (*removed, *(skill for skill, _ in added))}
            offered = [each for each in offered if each.skill.alias.lower() not in gone]
            offered += [
                _Offered(skill, UNNUMBERED, words)
                for skill, words in added
                if skill.is_inferable(self.include_internal)
            ]
        return sorted(offered, key=lambda each: each.skill.alias.lower())


if TYPE_CHECKING:
    from agentkit.core.catalog.catalog import Catalog

T = TypeVar("T")

MAX_INTENT_BYTES = 8 * 1024
_NO_SCORER = Notice(
    "route.no_scorer",
    "No working router is installed, so only --explicit can be answered. "
    "Add the agentkit-router-lexical plugin.",
)


class Router:
    """The Skills visible from one directory, as they were when it was loaded."""

    def __init__(self, indexing: Indexing, routers: Routers, view: View) -> None:
        self.routers = routers
        self._indexing = indexing
        self._view = view

    @classmethod
    def load(
        cls,
        cwd: StrPath | None = None,
        *,
        runtime: str = CLAUDE_CODE,
        kits_dir: StrPath | None = None,
        include_internal: bool = False,
        routers: Routers | None = None,
        write_cache: bool = True,
        progress: Progress | None = None,
        most_changes: int | None = None,
    ) -> Router:
        """Bring the index up to date and open it.

        `include_internal` also infers the Skills that only the host's model may invoke. `routers`
        replaces the installed ones. With `most_changes`, StaleIndexError is raised rather than
        reading more than that many Skills.
        """
        places = find_places(cwd, runtime, kits_dir)
        routers = routers or installed_routers(remember=write_cache)
        indexing = Indexing(places, routers.scorers, write_cache, progress, most_changes)
        return cls(indexing, routers, View(load_index(indexing), routers.scorers, include_internal))

    @property
    def catalog(self) -> Catalog:
        """The catalog on disk, without substitutions."""
        return self._reading(lambda: self._view.index.catalog())

    @property
    def inferable(self) -> list[Skill]:
        """The Skills of that catalog that an intent may lead to."""
        return list(self.catalog.inferable(self._view.include_internal).values())

    def route(self, intent: str, *, limit: int | None = None) -> Route:
        """Infer the Skill that fits an intent. A Skill's name in it is just a word."""
        check_request(intent, limit)
        return self._reading(lambda: self._infer(intent, limit))

    def explicit(self, reference: str) -> Route:
        """Confirm the Skill that the user named."""
        base = self._blank()._replace(explicit=True)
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
        chosen = (Candidate(skill, 1.0, "exact"),)
        return base._replace(outcome="selected", candidates=chosen, ranking=chosen)

    def substitute(
        self, remove: Iterable[Skill] = (), add: Iterable[tuple[Skill, SkillText]] = ()
    ) -> Router:
        """A router that infers as if Skills were gone from the catalog, and others in it.

        An added Skill replaces the one with its alias. Only the added ones are analysed, nothing
        is written, and the scores are those of a catalog that really had these Skills.
        """
        change = Substitution(tuple(remove), tuple(add))
        view = self._reading(lambda: self._view.substituted(change))
        return Router(self._indexing, self.routers, view)

    def _infer(self, intent: str, limit: int | None) -> Route:
        base = self._blank()
        scores = score_intent(intent, self.routers, self._view.scorer_indexes)
        warnings = tuple(dict.fromkeys([*base.warnings, *scores.warnings]))
        if not scores.answered:
            return base._replace(warnings=warnings, errors=(_NO_SCORER,))
        ranking = tuple(
            Candidate(self._view.skill(number), score, confidence_of(score), tuple(reasons))
            for number, (score, reasons) in scores.matches
        )
        outcome, candidates = decide(ranking, limit)
        return base._replace(
            outcome=outcome,
            candidates=candidates,
            ranking=ranking,
            phrases=scores.query.phrases,
            warnings=warnings,
        )

    def _blank(self) -> Route:
        index, offer = self._view.index, self._view.offer
        return Route(
            "error",
            runtime=self._indexing.places.runtime,
            roster=Roster(index.head.entries, len(offer.slots), offer.listing_bytes),
            warnings=self.routers.warnings + index.warnings,
        )

    def _reading(self, read: Callable[[], T]) -> T:
        """Damage shows only when the damaged part is read. Then index afresh, and read again."""
        try:
            return read()
        except DamagedIndexError:
            from agentkit.core.routing.indexer import build_index

            self._view = self._view.over(build_index(self._indexing, None))
            return read()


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
