"""Evidence that disagrees from one session to another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from agentkit.features.sessions.findings import Finding
from agentkit.features.sessions.model import Conflict, Item
from agentkit.features.sessions.terms import overlap, terms
from agentkit.sdk.evidence import Kind

MOST_CONFLICTS = 20
# A conflict holds up `apply`, so both need most of their terms in common, not just some.
_OPPOSED = 0.6
_SAME_TASK = 0.75


class _Stance(NamedTuple):
    item: Item
    favours: frozenset[str]
    opposes: frozenset[str]


class _Attempt(NamedTuple):
    task: frozenset[str]
    outcome: Item


def find_conflicts(found: Sequence[tuple[Item, Finding]]) -> tuple[Conflict, ...]:
    """Opposite corrections, and one task that ended well here and badly there."""
    return (*_opposite_corrections(found), *_mixed_outcomes(found))[:MOST_CONFLICTS]


def _opposite_corrections(found: Sequence[tuple[Item, Finding]]) -> Iterator[Conflict]:
    stances = [_stance(*pair) for pair in found if pair[0].kind is Kind.CORRECTION]
    for one, other in combinations(stances, 2):
        clash = max(overlap(one.favours, other.opposes), overlap(one.opposes, other.favours))
        if clash >= _OPPOSED and one.item.citation.session != other.item.citation.session:
            yield Conflict(
                kind="opposite_corrections",
                evidence=(one.item.id, other.item.id),
                summary="One correction asks for what the other rules out.",
            )


def _stance(item: Item, finding: Finding) -> _Stance:
    favours, opposes = (
        terms(" ".join(finding.text[start:end] for start, end in spans))
        for spans in (finding.signal.favours, finding.signal.opposes)
    )
    # In "the test database, not the live database" the database is common ground.
    return _Stance(item, favours - opposes, opposes - favours)


def _mixed_outcomes(found: Sequence[tuple[Item, Finding]]) -> Iterator[Conflict]:
    attempts = list(_attempts(found))
    good = [each for each in attempts if each.outcome.kind is Kind.VERIFIED_SUCCESS]
    bad = [each for each in attempts if each.outcome.kind is not Kind.VERIFIED_SUCCESS]
    for (task, success), (other, trouble) in product(good, bad):
        alike = len(task & other) >= _SAME_TASK * len(task | other)
        if alike and success.citation.session != trouble.citation.session:
            yield Conflict(
                kind="mixed_outcomes",
                evidence=(success.id, trouble.id),
                summary="The same task ended well in one session and badly in the other.",
            )


def _attempts(found: Sequence[tuple[Item, Finding]]) -> Iterator[_Attempt]:
    """Each use of the Skill with a stated task, and the last thing known of how it went.

    A success that took corrections agrees with another session's corrections, so it is left out.
    """
    uses: dict[tuple[str, int], list[tuple[Item, Finding]]] = defaultdict(list)
    for item, finding in found:
        if finding.use:
            uses[item.citation.session, finding.use].append((item, finding))
    for use in uses.values():
        task = next((terms(finding.text) for _, finding in use if finding.task), None)
        results = [item for item, _ in use if item.kind is not Kind.INTENDED_OUTCOME]
        if task and results:
            last = max(results, key=lambda item: item.citation.last)
            corrected = any(item.kind is Kind.CORRECTION for item in results)
            if not (corrected and last.kind is Kind.VERIFIED_SUCCESS):
                yield _Attempt(task, last)
