"""A line of advice before it is ranked: what it rests on, and the command that carries it out."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentkit import find_host
from agentkit.sdk.system import command_line
from agentkit_command_usage.model import ActionKind, AdviceLine
from agentkit_command_usage.places import HostFolder


class DraftAdvice(NamedTuple):
    kind: ActionKind
    subject: str
    """What it is about, such as a Skill's path. A subject gets one line at most."""
    skills: list[str]
    summary: str
    command: str
    causes: Iterable[str]
    """What it rests on, such as sessions. Once dismissed, it returns only with another cause."""
    gain: float = 0
    """Ranks it among those of its kind."""

    @property
    def id(self) -> str:
        # Advice to learn from a Skill becomes advice to fix it as trouble grows: it is one line.
        kind = "fix" if self.kind == "learn" else self.kind
        return short_digest(f"{kind} {self.subject}")[:6]

    def as_action(self) -> AdviceLine:
        return AdviceLine(
            id=self.id,
            kind=self.kind,
            skills=self.skills,
            summary=self.summary,
            command=self.command,
        )


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def skills_command(verb: str, names: Sequence[str], place: HostFolder, *options: str) -> str:
    """`ak skills VERB NAMES`. It first goes to the place, since a name means a Skill only there."""
    flags = [*options, *runtime_option(place.host.name)]
    if any(name.startswith("-") for name in names):
        return command_line(["ak", "skills", verb, *flags, "--", *names], place.folder)
    return command_line(["ak", "skills", verb, *names, *flags], place.folder)


def runtime_option(host: str) -> list[str]:
    return [] if host == find_host().name else ["--runtime", host]
