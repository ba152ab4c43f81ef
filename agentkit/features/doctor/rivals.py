"""Pairs of Skills that compete for the same requests.

Routing every Skill's tasks would cost many times a route. So similar wording only nominates a
pair, and the router decides, on a request that the user can try too.

The requests that a Skill claims in its own words, to route where no real ones are known.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from math import hypot, log
from typing import NamedTuple

from agentkit.core.catalog.skill import Skill
from agentkit.core.routing.router import Router
from agentkit.features.doctor.problems import Kind, Problem
from agentkit.sdk.routing import CLOSE
from agentkit.sdk.terms import terms_of, words_of
from agentkit.sdk.text import one_line

# The cosines from which a pair is tried on its names, and on its descriptions' first sentences.
# Lower ones find a few more pairs, for many more routes.
_RELATED, _ALIKE = 0.2, 0.7
# A term of more Skills than this says little of any two, and would cost its count squared.
_MOST_HOLDERS = 30


class _Wording(NamedTuple):
    skill: Skill
    name: set[str]
    terms: set[str]


def rival_problems(router: Router) -> Iterator[Problem]:
    if not router.routers.scorers:
        message = "Competing Skills were not looked for, as no router is installed."
        yield Problem(Kind.NOT_CHECKED, message, "Add the agentkit-router-lexical plugin.")
        return

    @cache
    def leaders(request: str) -> set[str]:
        """The Skills that score within reach of the best."""
        ranking = router.route(request).ranking
        return {each.skill.alias for each in ranking[:3] if each.score >= CLOSE * ranking[0].score}

    wordings = [
        _Wording(
            s, terms_of(s.bare_name), terms_of(f"{s.bare_name} {s.description} {s.when_to_use}")
        )
        for s in router.inferable
    ]
    for similarity, one, other in _related_pairs(wordings):
        pair = one.skill.alias, other.skill.alias
        contested = next(
            (
                request
                for owner, rival in ((one, other), (other, one))
                for request in _requests(owner, rival, similarity)
                if rival.skill.alias in leaders(request)
            ),
            None,
        )
        if contested and pair[0].lower() != pair[1].lower():
            yield Problem(
                Kind.COMPETING,
                f'{" and ".join(pair)} compete for "{one_line(contested, 100)}".',
                "Say in each description what only that Skill is for, or keep just one.",
                pair,
                (one.skill.path, other.skill.path),
                similarity,
            )


def _requests(owner: _Wording, rival: _Wording, similarity: float) -> Iterator[str]:
    """What should plainly go to the owner, where the rival claims the same."""
    # A name of one word, such as `setup`, is in many descriptions that do not claim its job.
    if owner.name and owner.name <= (rival.terms if len(owner.name) > 1 else rival.name):
        yield " ".join(words_of(owner.skill.bare_name))
    if similarity >= _ALIKE:
        yield from (task.rstrip(".") for task in own_tasks(owner.skill)[:1])


def _related_pairs(wordings: Sequence[_Wording]) -> Iterator[tuple[float, _Wording, _Wording]]:
    """With the cosine of their terms, each weighing more the fewer Skills have it."""
    holders = defaultdict[str, list[int]](list)
    for number, wording in enumerate(wordings):
        for term in wording.terms:
            holders[term].append(number)
    weights = {term: log(1 + len(wordings) / len(numbers)) for term, numbers in holders.items()}

    def length(terms: set[str]) -> float:
        return hypot(*sorted(map(weights.__getitem__, terms)))

    lengths = [length(wording.terms) for wording in wordings]
    telling = (numbers for numbers in holders.values() if len(numbers) <= _MOST_HOLDERS)
    for first, second in {pair for numbers in telling for pair in combinations(numbers, 2)}:
        one, other = wordings[first], wordings[second]
        cosine = length(one.terms & other.terms) ** 2 / (lengths[first] * lengths[second])
        if cosine >= _RELATED:
            yield cosine, one, other


_SHORTEST, _LONGEST = 3, 400
"""In words and in characters. A word or two could be any Skill's."""
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.)\s+|\n\s*(?:\n|[-*] )")
_QUOTED = re.compile(r"""(?<!\w)["'“‘]([^"“”\n]{1,200}?)[,.]?["'”’](?!\w)""")
# What follows names the requests that the Skill leaves to others.
_DISCLAIMER = re.compile(
    r"(?is)\b(?:do not|don['’]t|not|never) (?:use|for|trigger|invoke)\b.*"
    r"|(?<![^\s])for [^.]{1,200}, (?:see|use)\b.*"
)


def own_tasks(skill: Skill) -> list[str]:
    """The sentences of its description and `when_to_use`, and the phrases that they quote."""
    claims = (claim for text in (skill.description, skill.when_to_use) for claim in _claims(text))
    tasks = (" ".join(claim.split())[:_LONGEST] for claim in claims)
    return list(dict.fromkeys(task for task in tasks if task.count(" ") + 1 >= _SHORTEST))


def _claims(text: str) -> Iterator[str]:
    claimed = _DISCLAIMER.sub("", text[:2048])
    yield from _SENTENCE_END.split(claimed)
    yield from _QUOTED.findall(claimed)
