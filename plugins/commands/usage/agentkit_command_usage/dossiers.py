"""Setting a history against the Skills that are installed now: a dossier for each Skill."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache

from agentkit import (
    Episode,
    Episodes,
    Moment,
    PastSession,
    list_hosts,
    load_catalog,
    names_called,
    read_last_uses,
)
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.files import is_within
from agentkit.sdk.skills import Skill
from agentkit_command_usage.model import Status
from agentkit_command_usage.places import HostFolder, home_folder


@dataclass
class Activity:
    """What happened to one Skill in some sessions."""

    uses: list[Episode] = field(default_factory=list)
    moments: list[tuple[PastSession, Moment]] = field(default_factory=list)


def activity_in(sessions: Iterable[PastSession]) -> dict[str, Activity]:
    """By each Skill's path or, for one that is not installed, by its name."""
    found: dict[str, Activity] = defaultdict(Activity)
    for session in sessions:
        for episode in session.episodes:
            if episode.skill:
                found[episode.path or episode.skill].uses.append(episode)
        for moment in session.moments:
            found[moment.path or moment.skill].moments.append((session, moment))
    return dict(found)


@dataclass(eq=False)
class Dossier:
    """One Skill: where it is installed, and what the whole history says of it."""

    key: str
    """As `activity_in` has it."""
    name: str
    activity: Activity
    installs: dict[HostFolder, Skill] = field(default_factory=dict)
    """The places that load it, with what it is in each. Those in the home folder come first."""
    hosts: set[str] = field(default_factory=set)
    last_use: datetime | None = None
    called_by: list[str] = field(default_factory=list)
    comes_with_host: bool = False

    @property
    def install(self) -> tuple[HostFolder, Skill] | None:
        """Where it was used most; a command that is run there means this Skill by its name."""
        hosts = [use.host for use in self.activity.uses]
        host = max(sorted(set(hosts)), key=hosts.count, default="")
        return min(self.installs.items(), key=lambda each: each[0].host.name != host, default=None)

    @property
    def is_off(self) -> bool:
        return bool(self.installs) and all(_is_off(skill) for skill in self.installs.values())

    @property
    def is_in_use(self) -> bool:
        return bool(self.last_use or self.called_by)

    def is_named(self, host: str, alias: str, project: str | None) -> bool:
        """Whether a stored record means this Skill. Its `project` is None for a user-wide one."""
        for place, skill in self.installs.items():
            if (host, alias) == (place.host.name, skill.alias):
                if not place.owns(skill):
                    return project is None
                return project is not None and is_within(place.folder, project)
        return False

    def used_at(self, time: datetime) -> None:
        self.last_use = max(time, self.last_use or time)


def _is_off(skill: Skill) -> bool:
    for_no_one = skill.exposure == "INTERNAL" and not skill.model_only
    return for_no_one or bool(skill.withheld)


class Dossiers:
    """Every Skill that is installed where the user works, or that the history shows."""

    def __init__(self, history: Episodes, here: str) -> None:
        self.history = history
        self.hosts = {host.name: host for host in list_hosts()}
        self.warnings: list[Notice] = []
        self.sessions: dict[HostFolder, list[PastSession]] = self._places(here)
        """The sessions that began in each place."""
        self.by_key: dict[str, Dossier] = {}
        self._activity = activity_in(history.sessions)
        self._add_installed()
        self._add_activity()
        self._add_hosts_records()
        self._add_callers()

    def __iter__(self) -> Iterator[Dossier]:
        return iter(self.by_key.values())

    def status(self, dossier: Dossier) -> Status:
        if dossier.comes_with_host:
            return "host"
        if not dossier.installs:
            return "absent"
        if dossier.is_off:
            return "off"
        if dossier.activity.uses:
            return "used"
        if dossier.is_in_use:
            return "called" if dossier.called_by else "earlier"
        return "unused" if any(self.sessions_with(dossier)) else "new"

    def sessions_with(self, dossier: Dossier) -> Iterator[PastSession]:
        """The sessions that had a Skill: by the host's record, or else by the age of its files."""
        for place, skill in dossier.installs.items():
            name, installed = skill.command.lower(), _installed_at(skill)
            for session in self.sessions[place]:
                if session.listed is not None and skill.listed:
                    had_it = name in session.listed
                else:
                    had_it = session.started > installed
                if had_it:
                    yield session

    def _places(self, here: str) -> dict[HostFolder, list[PastSession]]:
        """The home folder, this project, and wherever a session began."""
        sessions: dict[tuple[str, str], list[PastSession]] = defaultdict(list)
        for session in self.history.sessions:
            if session.host in self.hosts:  # a reader may come without its host
                sessions[session.host, self.history.setting(session).folder].append(session)
        present = [name for name, host in self.hosts.items() if os.path.isdir(host.home())]
        always = [
            (name, folder) for folder in (home_folder(), here) for name in present or self.hosts
        ]
        places: dict[HostFolder, list[PastSession]] = {}
        memory = self.history.catalog_memory
        for name, folder in dict.fromkeys([*always, *sessions]):
            began = sessions[name, folder]
            try:
                if began:
                    setting = self.history.setting(began[0])
                    place = HostFolder(self.hosts[name], folder, setting.skills)
                    place.preloads = setting.preloads
                else:
                    catalog = load_catalog(folder, runtime=name, as_host=True, memory=memory)
                    place = HostFolder(self.hosts[name], folder, catalog.skills)
                places[place] = began
            except AkError as error:
                self.warnings.append(Notice(error.code, error.message))
        return places

    def _dossier(self, key: str, name: str) -> Dossier:
        if key not in self.by_key:
            self.by_key[key] = Dossier(key, name, self._activity.get(key, Activity()))
        return self.by_key[key]

    def _add_installed(self) -> None:
        for place in self.sessions:
            for skill in place.skills:
                dossier = self._dossier(skill.path, skill.command)
                dossier.installs.setdefault(place, skill)
                dossier.hosts.add(place.host.name)
                # A host keeps the Skills that it brings along in a hidden folder of its own.
                if skill.scope == "synced" and os.path.basename(skill.root).startswith("."):
                    dossier.comes_with_host = True

    def _add_activity(self) -> None:
        for key, activity in self._activity.items():
            for session, moment in activity.moments:
                dossier = self._dossier(key, moment.skill)
                dossier.hosts.add(session.host)
                if moment.kind == "use":
                    dossier.used_at(moment.time)
                host = self.hosts.get(session.host)
                name = moment.skill.removeprefix(f"{session.host}:")
                if host and not dossier.installs and name in host.bundled:
                    dossier.comes_with_host = True

    def _add_hosts_records(self) -> None:
        """A host may remember a last use for longer than it keeps transcripts."""
        last_uses = cache(read_last_uses)
        for dossier in self:
            for place, skill in dossier.installs.items():
                if seconds := last_uses(place.host.name).get(skill.command):
                    with suppress(OverflowError, OSError, ValueError):
                        dossier.used_at(datetime.fromtimestamp(seconds, UTC))

    def _add_callers(self) -> None:
        """What an agent, an instruction file or a Skill in use calls for is in use too."""
        called = cache(lambda skill: sorted(names_called(skill)))  # most are in every place
        for place in self.sessions:
            callers = [*place.preloads.items()]
            callers += [(file, _names_in(text)) for file, text in place.instructions()]
            idle = {skill.path for skill in place.skills if not self.by_key[skill.path].is_in_use}
            callers += [(s.command, called(s)) for s in place.skills if s.path not in idle]
            for caller, names in callers:
                for skill in filter(None, (place.by_name.get(name.lower()) for name in names)):
                    dossier = self.by_key[skill.path]
                    if caller != skill.command and caller not in dossier.called_by:
                        dossier.called_by.append(caller)
                    if skill.path in idle:
                        idle.remove(skill.path)
                        callers.append((skill.command, called(skill)))


def _names_in(instructions: str) -> list[str]:
    """What may be a Skill's name. One plain word is also prose, so it needs a mark before it."""
    found = re.findall(r"([/$`*]?)(\w+(?:[-:]\w+)*)", instructions)
    return [name for mark, name in found if mark or not name.isalnum()]


def _installed_at(skill: Skill) -> datetime:
    """The latest that it can have come. An archive keeps a file's old date, but not a folder's."""
    paths = [skill.path, skill.location]
    if skill.link:
        paths.append(skill.link if skill.is_command_file else os.path.dirname(skill.link))
    try:
        return datetime.fromtimestamp(max(os.lstat(path).st_mtime for path in paths), UTC)
    except OSError:
        return datetime.now(UTC)
