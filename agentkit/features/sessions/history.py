"""Reading the user's sessions for a program: what happened to each Skill, prompts, or some lines.

`read_history` caches each file's summary by the file's stamp. A repeat needs no scanner and no
redactor, so `summaries` is imported only when a file has to be read.
"""

import hashlib
import marshal
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import Any, Literal, NamedTuple

from agentkit.core.cache import STAMP, Stamp, cache_path, is_settled, trim, versioned
from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.config.projects import Project, find_project
from agentkit.core.files import read_regular, write_atomic
from agentkit.core.plugins import environment_stamps
from agentkit.features.sessions.transcripts import OPENINGS, Session, Sessions, Transcript
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import WHOLE_OUTPUT, Event, HostNote, SkillUse, Topic, UserWords
from agentkit.sdk.output import Progress
from agentkit.sdk.text import plural

_LARGEST_CACHE = 64 << 20


class Moment(NamedTuple):
    """One thing that happened to a Skill, at lines `first` to `last` of a session."""

    kind: Literal["use", "refused", "correction", "complaint", "failure", "miss", "note"]
    """`refused`: the host knew no such Skill. `complaint`: a correction that names the Skill.
    `note`: the prompt hook named it."""
    skill: str
    """Its name as called, in lower case."""
    time: datetime
    first: int
    last: int
    detail: str = ""
    """Who used it (`user`, `model` or `skill`), or a failure's class."""
    repeats: int = 1


class PastSession(NamedTuple):
    """A session, less whatever it shares with a longer copy of it."""

    id: str
    host: str
    directory: str
    """Where it started."""
    project: str
    """The main checkout of the project around there, or the directory itself if that is gone."""
    started: datetime
    ended: datetime
    turns: int
    moments: tuple[Moment, ...]


class History(NamedTuple):
    """Sessions, newest first."""

    sessions: tuple[PastSession, ...]
    warnings: tuple[Notice, ...]


class Prompt(NamedTuple):
    """What the user typed to open a turn. It is not redacted."""

    session: str
    host: str
    directory: str
    line: int
    time: datetime
    text: str
    """After a slash command, its arguments."""
    command: str
    """The Skill that the user invoked with it, if any."""
    skills: tuple[str, ...]
    """All that were used in its turn."""
    compacted: bool
    """The host compacted the conversation in its turn."""


class Summary(NamedTuple):
    """One file, in values that `marshal` can store."""

    directory: str
    times: tuple[float, float]
    turns: int
    prompts: list[str]
    """The ids of its prompts, which a copy shares."""
    moments: dict[str, tuple[Any, ...]]
    """Each one's time and other fields, by `Transcript.key`. A name only spoken of is hashed."""
    warnings: list[tuple[str, str]]


def hashed(name: str) -> str:
    """Stands for a word that may be a Skill's name, since the cache holds no word of a prompt."""
    return "#" + hashlib.sha256(name.rpartition(":")[2].encode(errors="replace")).hexdigest()[:12]


def read_history(
    *,
    project: str | None = None,
    since: datetime | None = None,
    names: Iterable[str] = (),
    progress: Progress | None = None,
) -> History:
    """Every use of a Skill, and how it went, in all sessions or those of one project.

    `project` is a registered name or a folder. A Skill that the user only spoke of is reported if
    it is among `names`, or was ever used.
    """
    sessions = Sessions(_project(project), progress, cache=True)
    key = versioned(os.path.getmtime(__file__), environment_stamps(), sessions.folders)
    path = cache_path("history", *sessions.folders)
    kept: dict[Stamp, Summary] = {}
    with suppress(OSError, ValueError, EOFError, TypeError):
        stored_key, stored = marshal.loads(read_regular(path, _LARGEST_CACHE))
        stamps = (STAMP(session.status) for session in sessions.newest_first)
        kept = {at: Summary(*stored[at]) for at in stamps if stored_key == key and at in stored}
    chosen = _since(sessions, since)
    changed = [session for session in chosen if STAMP(session.status) not in kept]
    fresh: dict[Stamp, Summary] = {
        STAMP(s.status): summary for s, summary in _summarise(sessions, changed, whole=False)
    }
    if fresh and not any(warning.code.startswith("plugin.") for warning in sessions.warnings):
        settled = {at: tuple(each) for at, each in (kept | fresh).items() if is_settled(at)}
        with suppress(OSError):
            write_atomic(path, marshal.dumps((key, settled)), durable=False)
            trim(path)
    kept |= fresh
    summaries = [(s, kept[STAMP(s.status)]) for s in chosen if STAMP(s.status) in kept]
    return _merge(sessions, summaries, names, since)


def read_project(project: Project, limit: int | None, progress: Progress | None) -> History:
    """A project's newest sessions, uncached. Each correction is also a moment with no Skill."""
    sessions = Sessions(project, progress)
    summaries = islice(_summarise(sessions, sessions.newest_first, whole=True), limit)
    return _merge(sessions, list(summaries), (), None)


def read_prompts(
    *, project: str | None = None, since: datetime | None = None, progress: Progress | None = None
) -> Iterator[Prompt]:
    """The user's prompts, session by session from the oldest. A copied one comes once."""
    sessions, seen = Sessions(_project(project), progress), set[str]()
    for _, prompts in sessions.read(_since(sessions, since)[::-1], _prompts):
        yield from (
            prompt for key, prompt in prompts if key not in seen and _after(prompt.time, since)
        )
        seen.update(key for key, _ in prompts)


def _prompts(transcript: Transcript) -> list[tuple[str, Prompt]]:
    turns: list[tuple[UserWords, list[SkillUse], list[HostNote]]] = []
    for event in (event for turn in transcript.turns() for event in turn.events):
        if type(event) is UserWords and event.place in OPENINGS:
            turns.append((event, [], []))
        elif turns and type(event) is SkillUse:
            turns[-1][1].append(event)
        elif turns and type(event) is HostNote and event.topic is Topic.COMPACTION:
            turns[-1][2].append(event)
    prompts = []
    for (line, text, _), uses, compactions in turns:
        where = transcript.id, transcript.host, transcript.directory, line
        time, command = _date(transcript.time(line)), next((u.name for u in uses if u.by_user), "")
        prompt = Prompt(*where, time, text, command, tuple(u.name for u in uses), bool(compactions))
        prompts.append((transcript.key(line), prompt))
    return prompts


def read_session(
    session: str, lines: range, *, project: str | None = None, all_projects: bool = False
) -> list[Event]:
    """The events at some lines of a session, neither shortened nor redacted."""
    sessions = Sessions(None if all_projects else find_project(project))

    def read(transcript: Transcript) -> list[Event]:
        events = (event for turn in transcript.turns() for event in turn.events)
        found = [e for e in events if e.line in lines or getattr(e, "call_line", 0) in lines]
        if transcript.last_line < lines.start:
            message = f"Session {transcript.id} ends at line {transcript.last_line}."
            raise AkError("session.invalid_selector", message, Exit.USAGE)
        return found

    whole = WHOLE_OUTPUT.set(True)
    try:
        ((_, events),) = sessions.read(sessions.choose([session]), read, strict=True)
    finally:
        WHOLE_OUTPUT.reset(whole)
    return events


def _project(name: str | None) -> Project | None:
    try:
        return None if name is None else find_project(name)
    except AkError:
        if not os.path.isdir(name or ""):
            raise
        return find_project(cwd=name)


def _since(sessions: Sessions, since: datetime | None) -> list[Session]:
    return [s for s in sessions.newest_first if _after(_date(s.status.st_mtime), since)]


def _after(time: datetime, since: datetime | None) -> bool:
    return since is None or time >= since.astimezone()


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _summarise(
    sessions: Sessions, chosen: Sequence[Session], *, whole: bool
) -> Iterator[tuple[Session, Summary]]:
    if chosen:
        from agentkit.features.sessions.summaries import Summariser

        yield from sessions.read(chosen, Summariser(sessions.warnings, whole=whole).summarise)


def _merge(
    sessions: Sessions,
    summaries: Sequence[tuple[Session, Summary]],
    names: Iterable[str],
    since: datetime | None,
) -> History:
    """What several files share stays with the largest, and a file with nothing else is left out."""
    used = (row[2] for _, each in summaries for row in each.moments.values() if row[1] == "use")
    known = {hashed(name): name for name in (*used, *map(canonical_alias, names))}
    project_of, seen, merged = cache(_main_checkout), set[str](), {}
    for session, summary in sorted(summaries, key=lambda s: (-s[0].status.st_size, s[0].file.id)):
        moments = [
            Moment(kind, known.get(name, name), _date(time), *rest)
            for key, (time, kind, name, *rest) in summary.moments.items()
            if key not in seen and (name in known or not name.startswith("#"))
        ]
        is_copy = summary.prompts and seen.issuperset(summary.prompts) and not moments
        seen.update(summary.prompts, summary.moments)
        started, ended = map(_date, summary.times)
        if not is_copy and _after(ended, since):
            recent = sorted((m for m in moments if _after(m.time, since)), key=lambda m: m.first)
            where = session.file.id, session.reader.name, summary.directory
            past = PastSession(
                *where, project_of(summary.directory), started, ended, summary.turns, tuple(recent)
            )
            merged[session.file.path] = past
    notices = [Notice(*warning) for _, summary in summaries for warning in summary.warnings]
    in_order = tuple(merged[s.file.path] for s, _ in summaries if s.file.path in merged)
    return History(in_order, (*sessions.warnings, *_one_of_each(notices)))


def _main_checkout(directory: str) -> str:
    with suppress(AkError, OSError, ValueError):
        if os.path.isabs(directory) and os.path.isdir(directory):
            return str(find_project(cwd=directory).main)
    return directory


def _one_of_each(notices: Sequence[Notice]) -> Iterator[Notice]:
    """Months of history must not bury the report under warnings, so the newest stands for all."""
    for code, count in Counter(notice.code for notice in notices).items():
        message = next(notice.message for notice in notices if notice.code == code)
        more = f" The same holds for {plural(count - 1, 'more session')}." if count > 1 else ""
        yield Notice(code, message + more)
