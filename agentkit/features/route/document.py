"""A route as JSON: the `agentkit.skill-route/v1` schema."""

from __future__ import annotations

from agentkit.core.catalog.permissions import permissions_of
from agentkit.core.catalog.places import INVOCATION_MARKS
from agentkit.core.catalog.skill import Skill
from agentkit.core.routing.outcome import Candidate, Route

_BYTES_PER_TOKEN = 4
_MOST_REASONS = 6


def route_json(route: Route) -> dict[str, object]:
    return {
        "schema": "agentkit.skill-route/v1",
        "outcome": route.outcome,
        "explicit": route.explicit,
        "candidates": [_candidate_json(each, route.runtime) for each in route.candidates],
        "roster": {
            "entries": route.roster.entries,
            "scored": route.roster.scored,
            "bytes": route.roster.listing_bytes,
            "estimatedTokens": -(-route.roster.listing_bytes // _BYTES_PER_TOKEN),
        },
        "warnings": [warning.to_json() for warning in route.warnings],
        "errors": [error.to_json() for error in route.errors],
    }


def skill_json(skill: Skill, runtime: str) -> dict[str, object]:
    permissions = permissions_of(skill)
    return {
        "identity": skill.identity,
        "alias": skill.alias,
        "intent": skill.description,
        "exposure": skill.exposure,
        "invocation": invocation(skill, runtime) or None,
        "permissions": {
            "sideEffectClass": permissions.side_effect_class,
            "executable": permissions.executable,
        },
        "source": {
            "provider": skill.provider,
            "kit": skill.kit,
            "runtime": runtime,
            "location": skill.location,
            "root": skill.root,
        },
        "cacheState": "local",
        "states": ["installed" if skill.installed else "available"],
    }


def invocation(skill: Skill, runtime: str) -> str:
    """What the user types to invoke it; empty if there is no way to."""
    usable = skill.installed and skill.exposure != "INTERNAL"
    return INVOCATION_MARKS[runtime] + skill.command if usable else ""


def matched_terms(candidate: Candidate) -> list[str]:
    """The terms that count most. A phrase is left out if one of its words is there already."""
    terms = dict.fromkeys(reason.term for reason in candidate.reasons)
    shown = [term for term in terms if " " not in term or terms.keys().isdisjoint(term.split())]
    return shown[:_MOST_REASONS]


def _candidate_json(candidate: Candidate, runtime: str) -> dict[str, object]:
    reasons = [f"{each.field}: {each.term}" for each in candidate.reasons[:_MOST_REASONS]]
    return skill_json(candidate.skill, runtime) | {
        "score": candidate.score,
        "confidence": candidate.confidence,
        "reasons": ["explicit"] if candidate.confidence == "exact" else reasons,
    }
