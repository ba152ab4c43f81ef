"""From scores to an outcome."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agentkit.core.catalog.skill import Skill
from agentkit.sdk.errors import Notice
from agentkit.sdk.routing import CLOSE, CUT_OFF, HIGH, MEDIUM, Phrase, Reason

Outcome = Literal["NONE", "selected", "clarify", "error"]
Confidence = Literal["exact", "high", "medium", "low"]

_MOST_TO_CLARIFY = 3


class Candidate(NamedTuple):
    skill: Skill
    score: float
    confidence: Confidence
    reasons: tuple[Reason, ...] = ()
    """The largest share first."""


class Roster(NamedTuple):
    entries: int = 0
    scored: int = 0
    """The Skills that may be inferred from an intent."""
    listing_bytes: int = 0
    """The size of their names and descriptions."""


class Route(NamedTuple):
    """The answer to one request."""

    outcome: Outcome
    candidates: tuple[Candidate, ...] = ()
    ranking: tuple[Candidate, ...] = ()
    """The best twenty, whether or not they pass the cut-off."""
    explicit: bool = False
    runtime: str = ""
    phrases: tuple[Phrase, ...] = ()
    """What the expanders added to the intent."""
    roster: Roster = Roster()
    warnings: tuple[Notice, ...] = ()
    errors: tuple[Notice, ...] = ()


def confidence_of(score: float) -> Confidence:
    return "high" if score >= HIGH else "medium" if score >= MEDIUM else "low"


def decide(
    ranking: Sequence[Candidate], limit: int | None
) -> tuple[Outcome, tuple[Candidate, ...]]:
    """The outcome and its candidates. A `limit` changes how many are listed, and nothing else."""
    if not ranking or ranking[0].score < CUT_OFF:
        return "NONE", ()
    bar = round(ranking[0].score * CLOSE, 8)
    close = [each for each in ranking[:_MOST_TO_CLARIFY] if each.score >= bar]
    passing = [each for each in ranking if each.score >= min(bar, CUT_OFF)]
    listed = close if limit is None else passing[:limit]
    return "clarify" if len(close) > 1 else "selected", tuple(listed)
