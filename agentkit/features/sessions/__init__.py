"""Evidence about a Skill, drawn from the transcripts of a project."""

from typing import TYPE_CHECKING

from agentkit.core.lazy import exports
from agentkit.sdk.commands import Command

if TYPE_CHECKING:
    from agentkit.features.sessions.attribution import Confidence
    from agentkit.features.sessions.collection import BOUNDS, Collected, SessionReport, collect
    from agentkit.features.sessions.commands import describe_evidence
    from agentkit.features.sessions.evidence import (
        Basis,
        Citation,
        Conflict,
        Evidence,
        Flag,
        Item,
        grouped,
        sessions_of,
        without_markers,
    )
    from agentkit.features.sessions.excerpts import hide_held_out
    from agentkit.features.sessions.history import Prompt, read_history, read_prompts
    from agentkit.features.sessions.target import Target
    from agentkit.features.sessions.transcripts import ALL
else:
    __getattr__ = exports(
        __name__,
        {
            "attribution": "Confidence",
            "collection": "BOUNDS Collected SessionReport collect",
            "commands": "describe_evidence",
            "evidence": "Basis Citation Conflict Evidence Flag Item grouped sessions_of "
            "without_markers",
            "excerpts": "hide_held_out",
            "history": "Prompt read_history read_prompts",
            "target": "Target",
            "transcripts": "ALL",
        },
    )


def ak_commands() -> list[Command]:
    return [
        Command("sessions", "Your past sessions with your agents."),
        Command(
            "sessions list",
            "List sessions, Skills and corrections.",
            f"{__name__}.commands:list_sessions",
        ),
    ]
