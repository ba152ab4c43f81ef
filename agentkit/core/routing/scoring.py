"""Asking the installed routers about an intent, and turning their scores into an outcome."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, cast

from agentkit.core.plugins import ROUTERS, guard, load_quickly
from agentkit.sdk.errors import Notice
from agentkit.sdk.routing import (
    CLOSE,
    CUT_OFF,
    HIGH,
    MEDIUM,
    MOST_MATCHES,
    Expander,
    Index,
    Phrase,
    Query,
    Reason,
    Scorer,
)
from agentkit.sdk.skills import Skill

Outcome = Literal["NONE", "selected", "clarify", "error"]
Confidence = Literal["exact", "high", "medium", "low"]

MAX_INTENT_BYTES = 8 * 1024
_MOST_TO_CLARIFY = 3
_Opinion = Mapping[int, tuple[float, list[tuple[str, str, float]]]]
"""One scorer's matches, checked and as bare tuples."""
_Fit = tuple[float, Confidence, tuple[Reason, ...]]
"""What a `RankedSkill` holds besides its Skill."""


class RankedSkill(NamedTuple):
    """A Skill, how well it fits, and why."""

    skill: Skill
    score: float
    confidence: Confidence
    reasons: tuple[Reason, ...] = ()
    """The largest share first."""


class Roster(NamedTuple):
    """The size of the catalog that was asked."""

    entries: int = 0
    scored: int = 0
    """The Skills that may be inferred from an intent."""
    listing_bytes: int = 0
    """The size of their names and descriptions."""


class Route(NamedTuple):
    """The answer to one request."""

    outcome: Outcome
    candidates: tuple[RankedSkill, ...] = ()
    ranking: tuple[RankedSkill, ...] = ()
    """The best twenty, whether or not they pass the cut-off."""
    explicit: bool = False
    runtime: str = ""
    phrases: tuple[Phrase, ...] = ()
    """What the expanders added to the intent."""
    roster: Roster = Roster()
    warnings: tuple[Notice, ...] = ()
    errors: tuple[Notice, ...] = ()


class Routers(NamedTuple):
    """Scorers and expanders, with a warning for each plugin that could not be used."""

    scorers: tuple[Scorer, ...]
    expanders: tuple[Expander, ...] = ()
    warnings: tuple[Notice, ...] = ()


def installed_routers(*, remember: bool = True) -> Routers:
    """The scorers and expanders of the installed plugins, sorted by name."""
    loaded = load_quickly(ROUTERS, write_cache=remember)
    scorers, expanders, warnings = [], [], list(loaded.warnings)
    for each in loaded.declarations:
        with guard("router", each.name, quote=True, warnings=warnings):
            if not isinstance(each.version, str):
                raise TypeError("its version must be a string")
            if hasattr(each, "expand"):
                expanders.append(cast(Expander, each))
            elif isinstance(each.weight, int | float) and 0 < each.weight < 1e9:
                scorers.append(each)
            else:
                raise ValueError("its weight must be a number above 0")
    return Routers(tuple(scorers), tuple(expanders), tuple(warnings))


def expand(intent: str, expanders: Sequence[Expander], warnings: list[Notice]) -> Query:
    """The intent with each expander's phrases. One that fails adds only a warning."""
    phrases: list[Phrase] = []
    for expander in expanders:
        with guard("router", expander.name, quote=True, warnings=warnings):
            added = [Phrase(str(t), float(w), str(s)) for t, w, s in expander.expand(intent)]
            if not all(0 < phrase.weight < float("inf") for phrase in added):
                raise ValueError("a phrase's weight must be above 0")
            phrases += added
    return Query(intent, tuple(phrases))


def rank(
    query: Query, scorers: Sequence[Scorer], indexes: Sequence[Index], warnings: list[Notice]
) -> list[tuple[int, _Fit]] | None:
    """Skill numbers with their fit, best first; None if no scorer ran to its end.

    `indexes` holds each scorer's own. A scorer that fails is left out, with a warning.
    """
    opinions = []
    for scorer, index in zip(scorers, indexes, strict=True):
        with guard("router", scorer.name, quote=True, warnings=warnings):
            opinions.append((scorer.weight, _ask(scorer, query, index)))
    return _combine(opinions) if opinions else None


def _ask(scorer: Scorer, query: Query, index: Index) -> _Opinion:
    if not index.size:
        return {}
    matches = {}
    for number, (score, given) in scorer.score(query, index).items():
        reasons = [(str(term), str(field), float(share)) for term, field, share in given]
        amounts = [score, *[share for _, _, share in reasons]]
        if number not in range(index.size) or not all(0 <= each <= 1 + 1e-9 for each in amounts):
            raise ValueError("it must give Skills of the index scores and shares from 0 to 1")
        matches[int(number)] = min(float(score), 1.0), reasons
    return matches


def _combine(opinions: Sequence[tuple[float, _Opinion]]) -> list[tuple[int, _Fit]]:
    """The weighted mean of the scorers that did not abstain. Ties go to the earlier name."""
    total = sum(weight for weight, matches in opinions if matches)
    means: defaultdict[int, float] = defaultdict(float)
    for weight, matches in opinions:
        for number, (score, _) in matches.items():
            means[number] += score * weight / total
    # Rounded, so that the last bits of a sum cannot reorder Skills between machines.
    scores = {number: round(mean, 4) for number, mean in means.items()}
    best = sorted(scores, key=lambda number: (-scores[number], number))[:MOST_MATCHES]
    ranked = []
    for number in best:
        if scores[number] > 0:
            reasons = _reasons(opinions, number, total, means[number])
            ranked.append((number, (scores[number], _confidence(scores[number]), reasons)))
    return ranked


def _reasons(
    opinions: Sequence[tuple[float, _Opinion]], number: int, total_weight: float, mean: float
) -> tuple[Reason, ...]:
    """All scorers' reasons for one Skill, each as a share of its mean score, the largest first."""
    reasons = []
    for weight, matches in opinions:
        score, given = matches.get(number, (0.0, []))
        for term, field, share in given:
            of_mean = share * score * weight / total_weight / mean
            reasons.append(Reason(term, field, round(of_mean, 4)))
    return tuple(sorted(reasons, key=lambda each: (-each.share, each.term, each.field)))


def _confidence(score: float) -> Confidence:
    if score >= HIGH:
        return "high"
    return "medium" if score >= MEDIUM else "low"


def decide(
    ranking: Sequence[RankedSkill], limit: int | None
) -> tuple[Outcome, tuple[RankedSkill, ...]]:
    """The outcome and its candidates. A `limit` changes how many are listed, and nothing else."""
    if not ranking or ranking[0].score < CUT_OFF:
        return "NONE", ()
    bar = round(ranking[0].score * CLOSE, 8)
    close = [each for each in ranking[:_MOST_TO_CLARIFY] if each.score >= bar]
    passing = [each for each in ranking if each.score >= min(bar, CUT_OFF)]
    listed = close if limit is None else passing[:limit]
    return "clarify" if len(close) > 1 else "selected", tuple(listed)
