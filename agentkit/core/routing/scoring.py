"""Running the routers on an intent, and combining what they say."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agentkit.core.plugins import PLUGIN_FAULTS, describe_fault
from agentkit.core.routing.routers import Routers, router_failed
from agentkit.sdk.errors import Notice
from agentkit.sdk.routing import MOST_MATCHES, Index, Match, Phrase, Query, Reason, Scorer


class Scores(NamedTuple):
    matches: list[tuple[int, Match]]
    """Skill numbers with their matches, best first."""
    query: Query
    warnings: list[Notice]
    answered: bool
    """Whether any scorer ran to its end."""


def score_intent(intent: str, routers: Routers, indexes: Sequence[Index]) -> Scores:
    """`indexes` holds each scorer's own. A router that fails is left out, with a warning."""
    warnings: list[Notice] = []
    phrases: list[Phrase] = []
    for expander in routers.expanders:
        try:
            phrases += [_checked_phrase(*phrase) for phrase in expander.expand(intent)]
        except PLUGIN_FAULTS as fault:
            warnings.append(router_failed(expander.name, describe_fault(fault)))
    query = Query(intent, tuple(phrases))
    opinions = []
    for scorer, index in zip(routers.scorers, indexes, strict=True):
        try:
            opinions.append((scorer.weight, _ask(scorer, query, index)))
        except PLUGIN_FAULTS as fault:
            warnings.append(router_failed(scorer.name, describe_fault(fault)))
    return Scores(_combine(opinions), query, warnings, bool(opinions))


def _checked_phrase(text: str, weight: float, source: str) -> Phrase:
    if not 0 < weight < float("inf"):
        raise ValueError("a phrase's weight must be above 0")
    return Phrase(str(text), float(weight), str(source))


def _ask(scorer: Scorer, query: Query, index: Index) -> dict[int, Match]:
    matches = {}
    for number, (score, reasons) in scorer.score(query, index).items() if index.size else ():
        if number not in range(index.size) or not all(
            0 <= value <= 1 + 1e-9 for value in (score, *(reason.share for reason in reasons))
        ):
            raise ValueError("it must give Skills of the index scores and shares from 0 to 1")
        checked = [Reason(str(term), str(field), float(share)) for term, field, share in reasons]
        matches[int(number)] = Match(min(float(score), 1.0), checked)
    return matches


def _combine(opinions: Sequence[tuple[float, Mapping[int, Match]]]) -> list[tuple[int, Match]]:
    """The weighted mean of the scorers that did not abstain. Ties go to the earlier name."""
    total = sum(weight for weight, matches in opinions if matches)
    parts: defaultdict[int, list[tuple[float, Match]]] = defaultdict(list)
    for weight, matches in opinions:
        for number, match in matches.items():
            parts[number].append((match.score * weight / total, match))
    # Rounded, so that the last bits of a sum cannot reorder Skills between machines.
    scores = {number: round(sum(part for part, _ in held), 4) for number, held in parts.items()}
    best = sorted(filter(scores.get, scores), key=lambda number: (-scores[number], number))
    return [
        (number, Match(scores[number], _reasons(parts[number]))) for number in best[:MOST_MATCHES]
    ]


def _reasons(parts: Sequence[tuple[float, Match]]) -> tuple[Reason, ...]:
    whole = sum(part for part, _ in parts)
    reasons = (
        Reason(term, field, round(share * part / whole, 4))
        for part, match in parts
        for term, field, share in match.reasons
    )
    return tuple(sorted(reasons, key=lambda reason: (-reason.share, reason)))
