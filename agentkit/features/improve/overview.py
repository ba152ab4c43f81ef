"""`ak sessions list`: which Skills were used, and which most needs a change."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from pydantic import Field

from agentkit.core.cli.app import Project as ProjectName
from agentkit.core.config.projects import Project, find_project
from agentkit.core.files import agentkit_home
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, plain
from agentkit.features.sessions import (
    Counts,
    Moment,
    PastSession,
    Target,
    read_episodes,
    short_ids,
    without_plugin,
)
from agentkit.sdk.errors import Notice
from agentkit.sdk.output import Progress, out, pasteable, table, wrap

_SESSIONS_IN_A_ROW = 3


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
    newest = None if target else limit
    history = read_episodes(project=place, newest=newest, write_cache=False, progress=progress)
    changes = _last_changes(place)
    shown = (moment.skill for episode in history for moment in episode.moments)
    names = target.meant_among(shown) if target else None
    summaries = (_summary(session, names, changes) for session in history.sessions)
    listed = [summary for summary in summaries if summary.skills or not target]
    return Overview(place.name, tuple(listed[:limit]), history.warnings)


def _last_changes(project: Project) -> dict[str, datetime]:
    """When `ak` changed each Skill of this project or of the user, by its name without a plugin."""
    if not any(Path(agentkit_home()).glob("state/*/candidates/*")):
        return {}  # the store is slow to import
    from agentkit.features.improve.candidates import stored_candidates

    return {
        without_plugin(name.lower()): event.at
        for event in stored_candidates().in_force
        if event.project in (None, *project.checkouts)
        for name in event.names
    }


def _summary(
    session: PastSession, names: set[str] | None, changes: Mapping[str, datetime]
) -> SessionSummary:
    by_skill: dict[str, list[Moment]] = defaultdict(list)
    for moment in session.moments:
        if moment.kind in ("use", "correction", "complaint", "failure"):
            by_skill[moment.skill].append(moment)
    skills = []
    for name, moments in by_skill.items():
        changed = changes.get(without_plugin(name))
        counts = Counts.of(moments)
        now = Counts.of(m for m in moments if m.current and (not changed or m.time > changed))
        if names is None or name in names:
            skill = SkillInSession(
                name=name,
                uses=counts.uses,
                corrections=counts.corrections,
                failures=counts.failures,
                unanswered=(now.corrections, now.failures),
            )
            skills.append(skill)
    return SessionSummary(
        id=session.id,
        host=session.host,
        time=session.ended.replace(microsecond=0),
        turns=session.turns,
        corrections=session.corrections,
        skills=tuple(skills),
    )


def list_all(
    skill: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only sessions that used this Skill.")
    ] = None,
    by_skill: Annotated[
        bool, typer.Option("--by-skill", help="A row for each Skill, the most corrected first.")
    ] = False,
    project: ProjectName = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Only this many sessions.")
    ] = None,
) -> None:
    """List this project's sessions, newest first, with their Skills and corrections.

    It quotes nothing from a transcript, and writes nothing.
    """
    with out.progress("Reading sessions") as progress:
        found = list_sessions(project=project, skill=skill, limit=limit, progress=progress)
    data = plain(found)
    if by_skill:
        data["skills"] = plain(found.skills)
    out.warn(*found.warnings)
    out.result("sessions.list", data, _describe(found, by_skill, skill is not None, project))


def _describe(
    found: Overview, by_skill: bool, filtered: bool, project: str | None
) -> Iterator[str]:
    ids = short_ids([session.id for session in found.sessions])
    if not (found.skills if by_skill else found.sessions):
        what = "used that Skill" if filtered else "used a Skill" if by_skill else "was found"
        yield f'No session of the project "{found.project}" {what}.'
        return
    if by_skill:
        header = ("SKILL", "USES", "CORRECTIONS", "FAILURES", "SESSIONS")
        yield from table(header, _rows(found, ids))
    else:
        rows = (_row(session, ids[session.id], filtered) for session in found.sessions)
        yield from table(("SESSION", "HOST", "TIME", "CORRECTIONS", "SKILLS"), rows)
    if found.skills and any((worst := found.skills[0]).unanswered):
        chosen = ["--session", "all", *(["--project", project] if project else [])]
        host = next(each.host for each in found.sessions if each.id == worst.sessions[0])
        if host != DEFAULT_HOST:
            chosen += ["--runtime", host]
        yield ""
        yield from wrap(f"To see what went wrong with {worst.name}:")
        yield from pasteable(["ak", "skills", "improve", worst.name, *chosen, "--dry-run"])


def _row(session: SessionSummary, id: str, filtered: bool) -> tuple[str, ...]:
    own = sum(skill.corrections for skill in session.skills)
    return (
        id,
        session.host,
        f"{session.time.astimezone():%Y-%m-%d %H:%M}",
        str(own if filtered else session.corrections),
        ", ".join(skill.name for skill in session.skills) or "-",
    )


def _rows(found: Overview, ids: dict[str, str]) -> Iterator[tuple[str, ...]]:
    for skill in found.skills:
        shown = [ids[id] for id in skill.sessions[:_SESSIONS_IN_A_ROW]]
        if more := len(skill.sessions) - len(shown):
            shown.append(f"+{more}")
        counts = (skill.uses, skill.corrections, skill.failures)
        yield skill.name, *map(str, counts), " ".join(shown)
