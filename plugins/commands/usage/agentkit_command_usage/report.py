"""Setting what happened in the user's sessions against the Skills that are installed now."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta

from agentkit import (
    AkError,
    Moment,
    PastSession,
    find_project,
    list_candidates,
    list_hosts,
    load_catalog,
    names_called,
    read_episodes,
    read_last_uses,
    read_listing,
)
from agentkit.sdk.errors import Notice
from agentkit.sdk.hosts import Host
from agentkit.sdk.output import Progress
from agentkit.sdk.skills import Skill
from agentkit_command_usage.advice import Crowding, advise
from agentkit_command_usage.model import Change, Counts, SkillUsage, Usage, Week


class _Setting:
    """The Skills that one host has in one project, each with its row of the report."""

    def __init__(
        self,
        host: Host,
        project: str,
        skills: Sequence[Skill],
        rows: dict[str, SkillUsage],
        last_uses: Mapping[str, float],
    ) -> None:
        self.host, self.project = host, project
        self.skills = [skill for skill in skills if skill.installed]
        self.waiting = {s.bare_name.lower(): s for s in skills if not s.installed}
        self.listing = read_listing(self.skills, project, runtime=host.name)
        rows.update((s.path, self._new_row(s)) for s in self.skills if s.path not in rows)
        self.rows = {skill.command: rows[skill.path] for skill in self.skills}
        # Later names win: a folder's name is what the host calls, whatever another is labelled.
        self.by_name = {
            getattr(skill, field).lower(): self.rows[skill.command]
            for field in ("fork_of", "name", "bare_name", "alias", "command")
            for skill in self.skills
        }
        for command, seconds in last_uses.items():
            if command in self.rows:
                _used_at(self.rows[command], datetime.fromtimestamp(seconds, UTC))
        for command, row in self.rows.items():
            if host.name not in row.hosts:
                row.hosts.append(host.name)
            if not row.listing_characters:
                row.listing_characters = self.listing.sizes.get(command, 0)
                row.described = command in self.listing.described

    def _new_row(self, skill: Skill) -> SkillUsage:
        own = skill.root.startswith(self.project + os.sep) and skill.scope in ("project", "shared")
        return SkillUsage(
            name=skill.command,
            installed=True,
            project=self.project if own and self.project != os.path.expanduser("~") else None,
            path=skill.path,
            description=skill.description,
        )

    def note_callers(self, called: dict[str, list[str]]) -> None:
        """A Skill that one in use calls is in use too, whether or not a transcript shows it.

        `called` keeps the names in each file, since most Skills are in every project.
        """
        by_path = {skill.path: skill for skill in self.skills}
        callers = [skill for skill in self.skills if not self.rows[skill.command].unused]
        for caller in callers:
            if caller.path not in called:
                called[caller.path] = sorted(names_called(caller))
            for row in filter(None, map(self.by_name.get, called[caller.path])):
                if row.path and row.unused:
                    callers.append(by_path[row.path])
                if row.path != caller.path and caller.command not in row.called_by:
                    row.called_by.append(caller.command)

    def crowding(self, history: Sequence[PastSession], own_only: bool) -> Crowding:
        """What the unused Skills cost. One project's sessions can condemn only its own."""
        listed = {name: row for name, row in self.rows.items() if name in self.listing.sizes}
        idle = {n: row for n, row in listed.items() if row.unused and (row.project or not own_only)}
        kept = [skill for skill in self.skills if skill.command not in idle]
        described = read_listing(kept, self.project, runtime=self.host.name).described
        freed = sorted(described - self.listing.described, key=lambda n: (-self.rows[n].uses, n))
        # Only a session that had these Skills could have used them.
        anywhere = not any(row.project for row in idle.values())
        sessions = sum(
            each.host == self.host.name and (anywhere or each.project == self.project)
            for each in history
        )
        return Crowding(self.host.name, self.project, list(idle.values()), freed, sessions)


def skill_usage(
    project: str | None = None, since: datetime | None = None, progress: Progress | None = None
) -> Usage:
    """How each Skill has fared in all projects and hosts, or in one project (a name or folder)."""
    rows: dict[str, SkillUsage] = {}
    settings: dict[tuple[str, str], _Setting] = {}
    warnings: list[Notice] = []
    memory: dict[str, object] = {}
    hosts = {host.name: host for host in list_hosts()}
    last_uses = {name: {} if project or since else read_last_uses(name) for name in hosts}

    def enter(host: str, folder: str) -> None:
        try:
            if host in hosts and (host, folder) not in settings:
                skills = load_catalog(folder, runtime=host, as_host=True, memory=memory).skills
                settings[host, folder] = _Setting(
                    hosts[host], folder, skills, rows, last_uses[host]
                )
        except AkError as error:
            warnings.append(Notice(error.code, error.message))

    here = _folder(project)
    for name in [name for name, host in hosts.items() if os.path.isdir(host.home())] or hosts:
        enter(name, here)
    names = [row.name for row in rows.values()]
    history = read_episodes(project=project, since=since, names=names, progress=progress)
    warnings += history.warnings
    for session in history.sessions:
        enter(session.host, history.setting(session).folder)
    _note_changes(rows.values())
    weeks: dict[date, Week] = {}
    for session in history.sessions:
        setting = settings.get((session.host, history.setting(session).folder))
        named = [(_row(each.skill, session, setting, rows), each) for each in session.moments]
        _add_tokens(session, setting, rows)
        used_until = {id(row): each.first for row, each in named if each.kind == "use"}
        for row, moment in named:
            monday = moment.time.date() - timedelta(days=moment.time.weekday())
            _count(moment, row, weeks.setdefault(monday, Week(start=monday)))
            row.notes_followed += (
                moment.kind == "note" and used_until.get(id(row), 0) >= moment.first
            )
    called: dict[str, list[str]] = {}
    for setting in settings.values():
        setting.note_callers(called)
    skills = sorted(rows.values(), key=lambda row: (-row.uses, row.unused, row.name))
    waiting = {name: s for each in settings.values() for name, s in each.waiting.items()}
    crowdings = [each.crowding(history.sessions, project is not None) for each in settings.values()]
    return Usage(
        sessions=len(history.sessions),
        projects=len({session.project for session in history.sessions}),
        first_activity=min((session.started for session in history.sessions), default=None),
        last_activity=max((session.ended for session in history.sessions), default=None),
        actions=advise(skills, crowdings, waiting),
        skills=skills,
        weeks=_without_gaps(weeks),
        warnings=[warning.to_json() for warning in dict.fromkeys(warnings)],
    )


def _folder(project: str | None) -> str:
    """The chosen project's folder; without a choice, the one around here, or else the home."""
    try:
        return str(find_project(project, or_folder=True).main)
    except AkError:
        if project:
            raise
        return os.path.expanduser("~")


def _row(
    name: str, session: PastSession, setting: _Setting | None, rows: dict[str, SkillUsage]
) -> SkillUsage:
    """The Skill that a session meant by a name. One that is not installed gets a row too."""
    if setting and name in setting.by_name:
        return setting.by_name[name]
    row = rows.setdefault(f"\0{name}", SkillUsage(name=name, installed=False))
    if session.host not in row.hosts:
        row.hosts.append(session.host)
    return row


def _note_changes(rows: Iterable[SkillUsage]) -> None:
    """Give each Skill the latest change that is still applied to it."""
    for event in list_candidates().in_force:
        for row in rows:
            project = str(event.project) if event.project else None
            if row.name in event.names and row.project == project:
                row.change = Change(candidate=event.candidate_id, applied_at=event.at)


def _count(moment: Moment, row: SkillUsage, week: Week) -> None:
    tallies: list[Counts] = [row, week]
    if change := row.change:
        tallies.append(change.after if moment.time >= change.applied_at else change.before)
    for tally in tallies:
        tally.uses += moment.kind == "use"
        tally.corrections += moment.kind in ("correction", "complaint")
        tally.failures += moment.kind == "failure"
        tally.misses += moment.kind == "miss"
    row.refusals += moment.kind == "refused"
    row.notes += moment.kind == "note"
    if moment.kind == "failure":
        row.failure_classes[moment.detail] = row.failure_classes.get(moment.detail, 0) + 1
    elif moment.kind == "use":
        row.by_user += moment.detail == "user"
        row.by_model += moment.detail == "model"
        row.by_skill += moment.detail == "skill"
        _used_at(row, moment.time)


def _add_tokens(
    session: PastSession, setting: _Setting | None, rows: dict[str, SkillUsage]
) -> None:
    for use in session.episodes:
        if use.skill and use.tokens:
            total = _row(use.skill, session, setting, rows).tokens
            total.input = (total.input or 0) + use.tokens.input
            total.cached = (total.cached or 0) + use.tokens.cached
            total.output = (total.output or 0) + use.tokens.output


def _used_at(row: SkillUsage, time: datetime) -> None:
    row.last_use = max(time, row.last_use or time)


def _without_gaps(weeks: dict[date, Week]) -> list[Week]:
    """The last year's weeks up to the newest, the quiet ones included."""
    if not weeks:
        return []
    mondays = (max(weeks) - timedelta(weeks=back) for back in reversed(range(52)))
    return [weeks.get(day) or Week(start=day) for day in mondays if day >= min(weeks)]
