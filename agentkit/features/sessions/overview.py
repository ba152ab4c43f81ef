"""Which Skills a project's sessions used, and how often the user corrected them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import NamedTuple

from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.config.projects import find_project
from agentkit.core.records import JsonModel
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.attribution import Attribution
from agentkit.features.sessions.findings import Scanners
from agentkit.features.sessions.target import Target
from agentkit.features.sessions.transcripts import Meter, Session, Sessions, Transcript
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.evidence import Kind, SkillUse
from agentkit.sdk.output import Progress
from agentkit.sdk.redaction import SECRET

# A name comes from the transcript, so anything but a plain name is left unsaid.
_SKILL_NAME = re.compile(r"\w[\w.:-]{0,127}")
_MOST_SKILLS = 100


class SkillInSession(JsonModel):
    """One Skill's part in a session. Only strong evidence counts."""

    name: str
    uses: int
    corrections: int
    failures: int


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
        """The Skills that were used, the most corrected first."""
        parts: dict[str, list[tuple[SkillInSession, str]]] = defaultdict(list)
        for session in self.sessions:
            for skill in session.skills:
                parts[skill.name].append((skill, session.id))
        summaries = (
            SkillSummary(
                name=name,
                uses=sum(part.uses for part, _ in found),
                corrections=sum(part.corrections for part, _ in found),
                failures=sum(part.failures for part, _ in found),
                sessions=tuple(id for _, id in sorted(found, key=lambda f: -f[0].corrections)),
            )
            for name, found in parts.items()
        )
        return tuple(sorted(summaries, key=lambda s: (-s.corrections, -s.failures, s.name)))


def list_sessions(
    *,
    project: str | None = None,
    skill: str | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> Overview:
    """Summarise the newest `limit` sessions, or those of them that used `skill`."""
    sessions, scanners = Sessions(find_project(project)), Scanners()
    summaries = _summaries(sessions, scanners, progress)
    if skill is not None:
        summaries = _using(Target.from_reference(skill), summaries)
    listed = tuple(islice(summaries, limit))
    return Overview(sessions.project.name, listed, (*sessions.warnings, *scanners.warnings))


def _summaries(
    sessions: Sessions, scanners: Scanners, progress: Progress | None
) -> Iterator[SessionSummary]:
    redactor = load_redactor(SECRET)
    plain = cache(lambda name: _SKILL_NAME.fullmatch(name) and not redactor.find(name))
    meter = Meter(progress, sum(session.size for session in sessions.newest_first))
    for session in sessions.newest_first:
        try:
            if sessions.belongs(session):
                with sessions.open(session) as transcript:
                    summary = _summarise(transcript, session, scanners, plain, meter)
                yield summary
        except AkError as error:
            if not error.code.startswith("session."):
                raise
            sessions.warnings.append(Notice(error.code, error.message))
        meter.finish(session.size)


def _using(target: Target, summaries: Iterable[SessionSummary]) -> Iterator[SessionSummary]:
    for summary in summaries:
        if skills := tuple(skill for skill in summary.skills if target.is_named(skill.name)):
            yield summary.model_copy(update={"skills": skills})


def _summarise(
    transcript: Transcript,
    session: Session,
    scanners: Scanners,
    plain: Callable[[str], object],
    meter: Meter,
) -> SessionSummary:
    corrections = 0
    skills: dict[str, Attribution] = {}
    for turn in transcript.turns(meter):
        signals = scanners.scan(turn)
        corrections += sum(signal.kind is Kind.CORRECTION for signal in signals.values())
        for name in [canonical_alias(e.name) for e in turn.events if type(e) is SkillUse]:
            if name not in skills and len(skills) < _MOST_SKILLS:
                skills[name] = Attribution(Target(name))
        for attribution in skills.values():
            attribution.read(turn, signals)
    return SessionSummary(
        id=transcript.id,
        host=transcript.host,
        time=datetime.fromtimestamp(int(session.modified), UTC),
        turns=transcript.turn_count,
        corrections=corrections,
        skills=tuple(
            SkillInSession(
                name=name,
                uses=found.uses,
                corrections=found.findings.counts[Kind.CORRECTION],
                failures=found.findings.counts[Kind.FAILURE],
            )
            for name, found in skills.items()
            if plain(name)
        ),
    )
