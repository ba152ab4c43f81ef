"""Evidence about a Skill, drawn from the transcripts of a project."""

from typing import TYPE_CHECKING

from agentkit.core.lazy import exports
from agentkit.sdk.commands import Command

if TYPE_CHECKING:
    from agentkit.features.sessions.attribution import Confidence
    from agentkit.features.sessions.collection import Collected, SessionReport, collect
    from agentkit.features.sessions.limits import BOUNDS, shortcomings
    from agentkit.features.sessions.model import (
        Basis,
        Conflict,
        Evidence,
        Flag,
        Item,
        without_markers,
    )
    from agentkit.features.sessions.sessions import Sessions, parse_selectors, short_ids
    from agentkit.features.sessions.target import Target
    from agentkit.features.sessions.tasks import hide_held_out
else:
    __getattr__ = exports(
        __name__,
        {
            "attribution": "Confidence",
            "collection": "Collected SessionReport collect",
            "limits": "BOUNDS shortcomings",
            "model": "Basis Conflict Evidence Flag Item without_markers",
            "sessions": "Sessions parse_selectors short_ids",
            "target": "Target",
            "tasks": "hide_held_out",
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
