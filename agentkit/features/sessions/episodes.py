"""`read_episodes`: the user's whole history, from a cache wherever a transcript is unchanged."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from agentkit.core.config.projects import Project, find_project
from agentkit.features.sessions.episode import Episode, Opening, PastSession
from agentkit.features.sessions.installed import Setting, Settings
from agentkit.features.sessions.merging import merge
from agentkit.features.sessions.recorded import Recording
from agentkit.features.sessions.steps import Step, steps_of
from agentkit.features.sessions.store import Store, sharing_lists
from agentkit.features.sessions.target import Target
from agentkit.features.sessions.transcripts import OpenTranscript, Sessions
from agentkit.features.sessions.versions import Version, dated, versions_of
from agentkit.sdk.errors import Notice
from agentkit.sdk.evidence import UserWords
from agentkit.sdk.output import Progress
from agentkit.sdk.text import plural

if TYPE_CHECKING:
    from agentkit.core.redaction import Redactor
    from agentkit.features.sessions.failures import FailureGroup

# A few broken lines or dropped turns hardly matter to counts over months.
_WARNINGS = ("session.no_turns", "evidence.language_unknown")


@dataclass(frozen=True)
class Episodes:
    """A history. Iterate over it for its episodes: the newest session first, each in order."""

    sessions: tuple[PastSession, ...]
    warnings: tuple[Notice, ...]
    _files: Sessions
    _settings: Settings
    _write_cache: bool

    def __iter__(self) -> Iterator[Episode]:
        return (episode for session in self.sessions for episode in session.episodes)

    def of(self, skill: str) -> list[Episode]:
        """The uses of the Skills of that name. `Episode.path` tells two such Skills apart."""
        names = Target.from_reference(skill).meant_among(each.skill for each in self if each.skill)
        return [each for each in self if each.skill in names]

    @property
    def catalog_memory(self) -> dict[str, object]:
        """For `load_catalog(memory=)`, which then reads none of the sessions' Skills again."""
        return self._settings.memory

    def setting(self, session: PastSession) -> Setting:
        """The `folder` and the `skills` that a session's host would have if it started now."""
        return self._settings.at(session.host, session.directory)

    def steps(
        self, episodes: Iterable[Episode], *, more_turns: int = 0
    ) -> Iterator[tuple[Episode, list[Step]]]:
        """What was said and done in these episodes, neither shortened nor redacted.

        Only their own transcripts are read, each once, so they come session by session.
        `more_turns` reads on for that many of the user's turns past an episode's end.
        """
        by_session: dict[str, list[Episode]] = {}
        for episode in episodes:
            by_session.setdefault(episode.session, []).append(episode)
        for session, chosen in by_session.items():
            yield from steps_of(self._files.reopen(session), chosen, more_turns)

    def prompts(self, session: PastSession) -> Iterator[tuple[Opening, str]]:
        """A session's prompts in order, each with its unredacted text. Cheaper than `steps`."""
        openings = {each.line: each for episode in session.episodes for each in episode.prompts}
        for turn in self._files.reopen(session.id).turns():
            for event in turn:
                if type(event) is UserWords and event.line in openings:
                    yield openings.pop(event.line), event.text

    def redactors_for(self, episodes: Iterable[Episode], redactor: Redactor) -> dict[str, Redactor]:
        """By each episode's `session`, a redactor that also knows that whole session's secrets.

        What `printenv DB_PASSWORD` printed an hour earlier is a secret in the episode too. A
        subagent's episode is read with the session that started it.
        """
        from agentkit.features.sessions.secrets import SessionSecrets  # slow to import

        secrets = SessionSecrets(self._files, (e.id for e in self.sessions), self._write_cache)
        return {
            session: redactor.with_literals(*found) if found else redactor
            for session, found in secrets.of(each.session for each in episodes).items()
        }

    def failures(self, uses: Iterable[Episode]) -> list[FailureGroup]:
        """What failed in these uses, grouped by command and error line, with secrets removed."""
        from agentkit.features.sessions.failures import group_failures  # slow to import

        own = (moment for use in uses for moment in use.moments if moment.skill == use.skill)
        return group_failures(own, self._files)

    def versions(self, path: str) -> list[Version]:
        """The versions of the Skill whose SKILL.md is `path`. The last is the current one."""
        return versions_of(path, self)


def read_episodes(
    *,
    project: str | Project | None = None,
    since: datetime | None = None,
    names: Iterable[str] = (),
    newest: int | None = None,
    write_cache: bool = True,
    progress: Progress | None = None,
) -> Episodes:
    """Every use of a Skill, and every request that none served, in all projects or in one.

    `project` is a registered name or a folder. A Skill that the user only spoke of has moments if
    it is installed, was ever used, or is among `names`. `newest` reads only that many sessions.
    """
    place = find_project(project, or_folder=True) if isinstance(project, str) else project
    files = Sessions(place, progress, cache=write_cache)
    since = since and since.astimezone()
    chosen = [each for each in files.newest_first if not since or each.modified >= since]
    if newest is not None:
        chosen = list(
            islice((each for each in files.started_inside(chosen) if not each.parent), newest)
        )
        chosen += list(files.subagents_of(chosen))
    recordings, settings = _recordings(files, chosen, write_cache)
    sessions = dated(merge(recordings, names))
    if since:
        sessions = [_since(each, since) for each in sessions if each.ended >= since]
    notices = [w for each in recordings for w in each.warnings if w.code in _WARNINGS]
    warnings = (*files.warnings, *_one_of_each(notices))
    files.progress = None  # the caller's bar is gone when a transcript is read again
    return Episodes(tuple(sessions), warnings, files, settings, write_cache)


def _recordings(
    files: Sessions, chosen: Sequence[OpenTranscript], write_cache: bool
) -> tuple[list[Recording], Settings]:
    """A transcript is read again only if it has changed, or a Skill has where it started."""
    store = Store(files.folders)
    kept = store.load()
    for transcript in chosen:
        if recording := kept.get(transcript.stamp):
            transcript.origin = recording.session.directory, recording.parent
    ours = list(files.started_inside(chosen))
    settings = Settings([os.path.abspath(os.curdir), *(each.directory for each in ours)])
    for transcript in ours:
        stamp = settings.at(transcript.host, transcript.directory).stamp
        if transcript.stamp in kept and kept[transcript.stamp].setting != stamp:
            del kept[transcript.stamp]
    if changed := [each for each in ours if each.stamp not in kept]:
        kept.update(_record(files, changed, settings))
        if write_cache and not any(each.code.startswith("plugin.") for each in files.warnings):
            settled = (each.stamp for each in files.newest_first if each.is_settled)
            store.save({stamp: kept[stamp] for stamp in settled if stamp in kept})
    return [kept[each.stamp] for each in ours if each.stamp in kept], settings


def _record(
    files: Sessions, changed: Sequence[OpenTranscript], settings: Settings
) -> Iterator[tuple[str, Recording]]:
    from agentkit.features.sessions.recording import record  # slow to import
    from agentkit.features.sessions.scanning import Scanners
    from agentkit.features.sessions.workers import read_all

    scanners = Scanners(files.warnings)

    def read(transcript: OpenTranscript) -> tuple[str, Recording]:
        setting = settings.at(transcript.host, transcript.directory)
        return transcript.stamp, record(transcript.again(), setting, scanners)[0]

    return sharing_lists(read_all(files, changed, read))


def _since(session: PastSession, since: datetime) -> PastSession:
    """The part of a session from `since` on.

    An episode that began earlier keeps only what happened later. It counts as a use of its Skill
    only if the Skill was invoked in that part.
    """
    episodes = []
    for episode in session.episodes:
        if episode.started >= since:
            episodes.append(episode)
        elif episode.ended >= since:
            moments = tuple(each for each in episode.moments if each.time >= since)
            prompts = tuple(each for each in episode.prompts if each.time >= since)
            if not any(moment.kind == "use" for moment in moments):
                episode = episode._replace(skill=None, invoker=None, tokens=None)
            episodes.append(episode._replace(moments=moments, prompts=prompts))
    return session._replace(episodes=tuple(episodes))


def _one_of_each(notices: Sequence[Notice]) -> Iterator[Notice]:
    """Months of history must not bury the report under warnings, so the newest stands for all."""
    for code, count in Counter(notice.code for notice in notices).items():
        message = next(notice.message for notice in notices if notice.code == code)
        more = f" The same holds for {plural(count - 1, 'more session')}." if count > 1 else ""
        yield Notice(code, message + more)
