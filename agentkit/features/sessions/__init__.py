"""Evidence about a Skill, drawn from the transcripts of a project."""

from typing import TYPE_CHECKING

from agentkit.core.lazy import exports
from agentkit.sdk.commands import Command

if TYPE_CHECKING:
    from agentkit.features.sessions.attribution import Confidence
    from agentkit.features.sessions.collection import (
        BOUNDS,
        Collected,
        SessionReport,
        collect,
        shortcomings,
    )
    from agentkit.features.sessions.evidence import (
        Basis,
        Citation,
        Conflict,
        Evidence,
        Flag,
        Item,
        without_markers,
    )
    from agentkit.features.sessions.excerpts import hide_held_out
    from agentkit.features.sessions.target import Target
    from agentkit.features.sessions.transcripts import Sessions, parse_selectors, short_ids
else:
    __getattr__ = exports(
        __name__,
        {
            "attribution": "Confidence",
            "collection": "BOUNDS Collected SessionReport collect shortcomings",
            "evidence": "Basis Citation Conflict Evidence Flag Item without_markers",
            "excerpts": "hide_held_out",
            "target": "Target",
            "transcripts": "Sessions parse_selectors short_ids",
        },
    )


def ak_commands() -> list[Command]:
    return [
        Command("sessions", "Your Claude Code and Codex sessions."),
        Command(
            "sessions list",
            "List sessions, Skills and corrections.",
            f"{__name__}.commands:list_sessions",
        ),
    ]
