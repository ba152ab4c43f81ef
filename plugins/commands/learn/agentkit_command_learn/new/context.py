"""What a model must know of a project to judge a job: when it was worked on, and its rules."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from agentkit.sdk.files import read_regular
from agentkit.sdk.text import without_bom
from agentkit_command_learn.new.turns import WorkedTurn

_RULE_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_LARGEST_RULES = 256 << 10


class Timeline:
    """When each project's sessions began."""

    def __init__(self, turns: Iterable[WorkedTurn]) -> None:
        self.starts: dict[str, dict[str, datetime]] = {}
        for turn in turns:
            self.starts.setdefault(turn.episode.project, {}).setdefault(turn.session, turn.time)

    def sessions_after(self, turns: Sequence[WorkedTurn]) -> int:
        """How many sessions of their projects began after the last of these turns."""
        last = max(turn.time for turn in turns)
        projects = {turn.episode.project for turn in turns}
        return sum(start > last for each in projects for start in self.starts[each].values())


def standing_rules(project: str) -> str:
    """What the project tells every agent, unredacted. A link is not followed: it may lead out."""
    texts = []
    for name in _RULE_FILES:
        with suppress(OSError):
            content = read_regular(os.path.join(project, name), _LARGEST_RULES, follow=False)
            texts.append(without_bom(content).decode(errors="replace"))
    return "\n".join(dict.fromkeys(texts))


def span(times: Sequence[datetime]) -> str:
    return f"from {min(times):%Y-%m-%d} to {max(times):%Y-%m-%d}"
