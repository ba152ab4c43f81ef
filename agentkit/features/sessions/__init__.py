"""Evidence about a Skill, drawn from the transcripts of a project."""

from typing import TYPE_CHECKING

from agentkit.core import exports

if TYPE_CHECKING:
    from agentkit.features.sessions.choosing import ALL
    from agentkit.features.sessions.collection import BOUNDS, SessionReport, collect
    from agentkit.features.sessions.episode import Counts, Moment, PastSession
    from agentkit.features.sessions.episodes import read_episodes
    from agentkit.features.sessions.evidence import (
        Conflict,
        Evidence,
        Flag,
        Item,
        describe_evidence,
        grouped,
        hide_held_out,
        sessions_of,
        short_ids,
        without_markers,
    )
    from agentkit.features.sessions.failures import FailureGroup
    from agentkit.features.sessions.target import Basis, Target, without_plugin
else:
    __getattr__ = exports(__name__)
