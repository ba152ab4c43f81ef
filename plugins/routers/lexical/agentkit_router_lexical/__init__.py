"""The lexical router: matches a request's words and phrases with those of each Skill."""

from __future__ import annotations

from agentkit.sdk.routing import Scorer

from .profile import analyze
from .scorer import score


class LexicalScorer:
    """Needs no model and no network, and gives the same scores on every run."""

    name = "lexical"
    version = "3"
    weight = 1.0
    analyze = staticmethod(analyze)
    score = staticmethod(score)


def ak_routing_scorers() -> list[Scorer]:
    return [LexicalScorer()]
