"""The catalog with the changed Skill left out, as it was and as it would be."""

from __future__ import annotations

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.identity import identity_of
from agentkit.core.routing.router import Router
from agentkit.features.doctor import document_of
from agentkit.features.improve.evaluation.inputs import Change
from agentkit.features.improve.evaluation.result import Routed
from agentkit.sdk.routing import SkillText
from agentkit.sdk.skills import Skill


class Variant:
    """One state of the catalog. It shares the index, and analyses the changed Skill alone."""

    def __init__(self, router: Router, alias: str) -> None:
        self.router = router
        self._alias = alias

    def route(self, text: str) -> Routed:
        route = self.router.route(text)
        first = route.candidates[0].skill.alias if route.candidates else None
        for rank, each in enumerate(route.ranking, 1):
            if each.skill.alias == self._alias:
                among = len(route.candidates) if each in route.candidates else None
                return Routed(to=first, rank=rank, score=each.score, among=among)
        return Routed(to=first)

    def wins(self, text: str) -> bool:
        return self.route(text).to == self._alias

    def is_sure_of(self, text: str, alias: str) -> bool:
        """Whether that Skill is offered, and no other beside it."""
        return [each.skill.alias for each in self.router.route(text).candidates] == [alias]


class Variants:
    """A fork takes its original's place in these, so that a new name is no difference."""

    def __init__(self, router: Router, change: Change) -> None:
        self._router = router
        self._fork_alias = change.fork_alias
        self.skill = _skill(change.alias)
        base, candidate = document_of(change.base), document_of(change.candidate)
        self.base_words = base.words(self.skill.bare_name)
        self.words = candidate.words(self.skill.bare_name)
        self._document = candidate
        self._copies = [self.skill, *([_skill(change.fork_alias)] if change.fork_alias else [])]
        self.none = Variant(router.substitute(self._copies), change.alias)
        self.baseline = self._with(change.alias, self.base_words, base)
        self.candidate = self.reworded(self.words)

    def reworded(self, words: SkillText) -> Variant:
        """The candidate, if it had these words."""
        return self._with(self.skill.alias, words, self._document)

    def applied(self) -> Variant:
        """The catalog once the change is applied: a fork is scored under its own name."""
        if not self._fork_alias:
            return self.candidate
        words = self.words._replace(name=_skill(self._fork_alias).bare_name)
        return self._with(self._fork_alias, words, self._document)

    def is_named(self, name: str) -> bool:
        """Whether a name in a case's `expect` means the changed Skill."""
        return any(name.lower() in names_of(copy.alias) for copy in self._copies)

    def _with(self, alias: str, words: SkillText, document: Document) -> Variant:
        skill = _skill(alias)._replace(exposure=document.exposure, model_only=document.model_only)
        return Variant(self._router.substitute(self._copies, [(skill, words)]), alias)


def names_of(alias: str) -> set[str]:
    return {alias.lower(), alias.rpartition(":")[2].lower(), identity_of(alias)}


def _skill(alias: str) -> Skill:
    """Substitutions go by alias. Where the Skill lies makes no difference to a score."""
    return Skill(identity_of(alias), alias, "user", root="", location="")
