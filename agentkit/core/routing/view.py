"""The Skills that scorers see: an index's, with any substitutions laid over them."""

from collections.abc import Sequence
from typing import NamedTuple

from agentkit.core.catalog.skill import Skill
from agentkit.core.routing.index import CatalogIndex
from agentkit.core.routing.postings import UNNUMBERED, ScorerIndex, numbering, stored_form
from agentkit.sdk.routing import Scorer, SkillText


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

    def substituted(self, change: Substitution) -> "View":
        return View(self.index, self._scorers, self.include_internal, (*self._changes, change))

    def over(self, index: CatalogIndex) -> "View":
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
