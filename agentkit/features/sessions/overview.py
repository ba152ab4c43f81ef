"""Which Skills a project's sessions used, and how often the user corrected them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import Field

import agentkit
from agentkit.core.config.projects import Project, find_project
from agentkit.core.locations import agentkit_home
from agentkit.core.records import JsonModel
from agentkit.features.sessions.history import Moment, PastSession, read_project
from agentkit.features.sessions.target import Target
from agentkit.sdk.errors import Notice
from agentkit.sdk.output import Progress


class SkillInSession(JsonModel):
    """One Skill's part in a session."""

    name: str
    uses: int
    corrections: int
    failures: int
    unanswered: tuple[int, int] = Field(exclude=True)
    """The corrections and the failures that came after the last change to the Skill."""


class SessionSummary(JsonModel):
    """A session at a glance. It holds no text from the transcript but Skills' names."""

    id: str
    host: str
    time: datetime
    """When it was last written to."""
    turns: int
    corrections: int
    """In the whole session, whatever Skill was in use."""
    skills: tuple[SkillInSession, ...]


class SkillSummary(SkillInSession):
    """One Skill over all the sessions."""

    sessions: tuple[str, ...]
    """The most corrected first, then the newest."""


class Overview(NamedTuple):
    """A project's sessions, newest first."""

    project: str
    sessions: tuple[SessionSummary, ...]
    warnings: tuple[Notice, ...]

    @property
    def skills(self) -> tuple[SkillSummary, ...]:
        """The Skills that were used, first the most corrected since it was last changed."""
        parts: dict[str, list[tuple[SkillInSession, str]]] = defaultdict(list)
        for session in self.sessions:
            for skill in session.skills:
                parts[skill.name].append((skill, session.id))
        summaries = [
            SkillSummary(
                name=name,
                uses=sum(part.uses for part, _ in found),
                corrections=sum(part.corrections for part, _ in found),
                failures=sum(part.failures for part, _ in found),
                unanswered=tuple(sum(part.unanswered[n] for part, _ in found) for n in (0, 1)),
                sessions=tuple(id for _, id in sorted(found, key=lambda f: -f[0].corrections)),
            )
            for name, found in sorted(parts.items())
        ]
        return tuple(sorted(summaries, key=lambda s: (-s.unanswered[0], -s.unanswered[1])))


def list_sessions(
    *,
    project: str | None = None,
    skill: str | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> Overview:
    """Summarise the newest `limit` sessions, or that many of those which used `skill`."""
    place, target = find_project(project), Target.from_reference(skill) if skill else None
    history = read_project(place, None if target else limit, progress)
    changes = _last_changes(place)
    summaries = (_summary(session, target, changes) for session in history.sessions)
    listed = [summary for summary in summaries if summary.skills or not target]
    return Overview(place.name, tuple(listed[:limit]), history.warnings)


def _last_changes(project: Project) -> dict[str, datetime]:
    """When each Skill of this project or of the user was changed, by its name without a plugin."""
    if not os.path.isdir(os.path.join(agentkit_home(), "state")):
        return {}  # no change was ever recorded, and the store is slow to import
    in_force = {event.candidate_id: event for event in agentkit.list_candidates().history}
    return {
        name.lower().rpartition(":")[2]: event.at
        for event in sorted(in_force.values(), key=lambda event: event.at)
        if event.action == "applied" and event.project in (None, *project.checkouts)
        for name in event.names
    }


def _summary(
    session: PastSession, target: Target | None, changes: Mapping[str, datetime]
) -> SessionSummary:
    by_skill: dict[str, list[Moment]] = defaultdict(list)
    for moment in session.moments:
        if moment.kind in ("use", "correction", "complaint", "failure"):
            by_skill[moment.skill].append(moment)
    corrections, skills = len(by_skill.pop("", ())), []
    for name, moments in by_skill.items():
        changed = changes.get(name.rpartition(":")[2])
        own, failures = _troubles(moments)
        if target is None or target.is_named(name):
            skill = SkillInSession(
                name=name,
                uses=sum(moment.kind == "use" for moment in moments),
                corrections=own,
                failures=failures,
                unanswered=_troubles([m for m in moments if not changed or m.time > changed]),
            )
            skills.append(skill)
    return SessionSummary(
        id=session.id,
        host=session.host,
        time=session.ended.replace(microsecond=0),
        turns=session.turns,
        corrections=corrections,
        skills=tuple(skills),
    )


def _troubles(moments: Sequence[Moment]) -> tuple[int, int]:
    corrections = sum(moment.kind in ("correction", "complaint") for moment in moments)
    return corrections, sum(moment.repeats for moment in moments if moment.kind == "failure")
