"""Reading the user's sessions for a program: what happened to each Skill, prompts, or some lines.

Each file is read once for all the Skills in it, into a summary that holds nobody's words.
`read_history` caches the summaries by their files' stamps.
"""

import hashlib
import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import chain, islice
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from agentkit.core.cache import STAMP, cache_path, is_settled, trim, versioned
from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.config.projects import Project, find_project
from agentkit.core.files import read_regular, write_atomic
from agentkit.core.plugins import environment_stamps
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.attribution import LEAD_TURNS, Attribution
from agentkit.features.sessions.scanning import LazyTurn, Scanners
from agentkit.features.sessions.target import Basis, Target, spoken_of, without_plugin
from agentkit.features.sessions.transcripts import OPENINGS, Sessions, Transcript
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import WHOLE_OUTPUT, Event, HostNote, Kind, SkillUse, Topic, UserWords
from agentkit.sdk.output import Progress
from agentkit.sdk.redaction import NUMBER, SECRET
from agentkit.sdk.text import plural

_MomentKind = Literal["use", "refused", "correction", "complaint", "failure", "miss", "note"]

_LARGEST_CACHE = 64 << 20
_MOST_FOLLOWED = 200
# A few broken lines or dropped turns hardly matter to counts over months.
_WARNINGS = ("session.no_turns", "evidence.language_unknown")
# A name that the host loaded may hold spaces. One that it refused may be anything at all.
_LOADED_NAME = re.compile(r"[\w.][\w .:-]{0,127}")
# The note of `ak hook prompt`, and that of its first release.
_NOTE = (
    r'Skills that may bear on this request\..*((?:\n- ".*)+)|The installed Skill (".*?") may fit'
)


class Moment(NamedTuple):
    """One thing that happened to a Skill, at lines `first` to `last` of a session."""

    kind: _MomentKind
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


class _Summary(NamedTuple):
    """One file, before it is compared with the others."""

    stamp: tuple[int, int, int, int]
    """Inode, size and times."""
    session: PastSession
    """Still without its project and its moments."""
    moments: dict[str, Moment]
    """By `Transcript.key`. A name that was only spoken of is hashed."""
    prompts: list[str]
    """The ids of its prompts, which a copy shares."""
    warnings: list[Notice]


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
    path, stored = cache_path("history", *sessions.folders), TypeAdapter(dict[str, list[_Summary]])
    kept = {}
    with suppress(OSError, ValueError, KeyError):
        kept = {s.stamp: s for s in stored.validate_json(read_regular(path, _LARGEST_CACHE))[key]}
    chosen = _since(sessions, since)
    changed = [each for each in chosen if STAMP(each.status) not in kept]
    fresh = {summary.stamp: summary for summary in _summarise(sessions, changed, whole=False)}
    kept |= fresh
    if fresh and not any(warning.code.startswith("plugin.") for warning in sessions.warnings):
        stamps = (STAMP(each.status) for each in sessions.newest_first)
        settled = [kept[stamp] for stamp in stamps if stamp in kept and is_settled(stamp)]
        with suppress(OSError, ValueError):
            write_atomic(path, stored.dump_json({key: settled}), durable=False)
            trim(path)
    summaries = [summary for each in chosen if (summary := kept.get(STAMP(each.status)))]
    return _merge(summaries, sessions.warnings, names, since)


def read_project(project: Project, limit: int | None, progress: Progress | None) -> History:
    """A project's newest sessions, uncached. Each correction is also a moment with no Skill."""
    sessions = Sessions(project, progress)
    summaries = list(islice(_summarise(sessions, sessions.newest_first, whole=True), limit))
    return _merge(summaries, sessions.warnings, (), None)


def _summarise(sessions: Sessions, chosen: list[Transcript], *, whole: bool) -> Iterator[_Summary]:
    if chosen:  # a repeat needs no scanner and no redactor
        yield from sessions.read(chosen, _Summariser(sessions.warnings, whole=whole).summarise)


class _Summariser:
    """With `whole`, every turn is scanned, and each correction is also a moment of no Skill."""

    def __init__(self, warnings: list[Notice], *, whole: bool) -> None:
        self._scanners, self._whole = Scanners(warnings), whole
        secrets = load_redactor(SECRET, NUMBER)
        self._is_name = cache(lambda name: _LOADED_NAME.fullmatch(name) and not secrets.find(name))

    def summarise(self, transcript: Transcript) -> _Summary:
        """Follows each Skill from the turn in which it is first used or spoken of."""
        moments: dict[str, Moment] = {}
        used: set[str] = set()
        followed: dict[str, Attribution] = {}
        recent: deque[LazyTurn] = deque(maxlen=LEAD_TURNS)
        for turn in self._scanners.lazily(transcript.turns()):
            for event, kind, skill, detail in self._recorded(turn):
                line = event.line
                # A correction has no Skill here, so its words tell it from the next.
                key = transcript.key(line, kind, skill or event[1:])
                moments[key] = Moment(kind, skill, transcript.time(line), line, line, detail)
                if kind == "use":
                    used.add(skill)
            spoken = {n for e in turn.events if type(e) is UserWords for n in spoken_of(e.text)}
            if spoken:
                spoken -= set(map(without_plugin, chain(followed, used)))
            for name in sorted((used | spoken).difference(followed)):
                if len(followed) < _MOST_FOLLOWED:
                    followed[name] = Attribution(Target(name), recent)
            for attribution in followed.values():
                attribution.offer(turn)
            recent.append(turn)
        # One Skill may be followed both as `plugin:x` and as `x`. The name that was used wins.
        for name in sorted(followed, key=used.__contains__):
            moments.update(_troubles(transcript, followed[name], name in used))
        foreign = max((each.foreign_messages for each in followed.values()), default=0)
        lines = [info.line for info in transcript.infos] or [0]
        session = PastSession(
            transcript.id,
            transcript.host,
            transcript.directory,
            project="",
            started=transcript.time(lines[0]),
            ended=transcript.time(lines[-1]),
            turns=transcript.turn_count,
            moments=(),
        )
        prompts = [info.id for info in transcript.infos if info.id]
        warnings = [each for each in transcript.warnings(foreign) if each.code in _WARNINGS]
        return _Summary(STAMP(transcript.status), session, moments, prompts, warnings)

    def _recorded(self, turn: LazyTurn) -> Iterator[tuple[Event, _MomentKind, str, str]]:
        """What the turn itself records, each with its event, kind, Skill and detail."""
        caller = "model"
        for event in turn.events:
            if type(event) is SkillUse and self._is_name(name := canonical_alias(event.name)):
                yield event, "use", name, "user" if event.by_user else caller
                caller = "skill"
            elif type(event) is HostNote and event.topic is Topic.UNKNOWN_SKILL:
                if " " not in event.text and self._is_name(event.text):
                    yield event, "refused", canonical_alias(event.text), ""
            elif type(event) is HostNote and event.topic is Topic.HOOK_CONTEXT:
                for name in filter(self._is_name, _reminded_of(event.text)):
                    yield event, "note", canonical_alias(name), ""
        for signal in turn.signals.values() if self._whole else ():
            if signal.kind is Kind.CORRECTION:
                yield signal.event, "correction", "", ""


def _reminded_of(context: str) -> list[str]:
    """The Skills that our own hook's note names, if a hook's output holds one."""
    note = re.search(_NOTE, context)
    return re.findall(r'(?:^|\n- )"([^"]+)"', note[1] or note[2]) if note else []


def _troubles(
    transcript: Transcript, attribution: Attribution, used: bool
) -> Iterator[tuple[str, Moment]]:
    name = attribution.target.name
    for found in attribution.finish():
        kind: _MomentKind
        if found.basis.is_miss and found.signal.kind is Kind.INTENDED_OUTCOME:
            kind = "miss"
        elif found.signal.kind is Kind.FAILURE:
            kind = "failure"
        elif found.signal.kind is Kind.CORRECTION and not found.basis.is_miss:
            kind = "complaint" if found.basis is Basis.COMPLAINT else "correction"
        else:
            continue
        key = transcript.key(found.first, kind, without_plugin(name), found.identity)
        skill, time = name if used else _hashed(name), transcript.time(found.first)
        error = str(found.signal.error or "")
        yield key, Moment(kind, skill, time, found.first, found.last, error, found.repeats)


def _hashed(name: str) -> str:
    """Stands for a word that may be a Skill's name, since the cache holds no word of a prompt."""
    return "#" + hashlib.sha256(without_plugin(name).encode(errors="replace")).hexdigest()[:12]


def _merge(
    summaries: list[_Summary], warnings: list[Notice], names: Iterable[str], since: datetime | None
) -> History:
    """What several files share stays with the largest, and a file with nothing else is left out."""
    used = (m.skill for each in summaries for m in each.moments.values() if m.kind == "use")
    known = {_hashed(name): name for name in (*used, *map(canonical_alias, names))}
    project_of, seen, merged = cache(_main_checkout), set[str](), {}
    for summary in sorted(summaries, key=lambda each: (-each.stamp[1], each.session.id)):
        session = summary.session
        moments = [
            moment._replace(skill=known.get(moment.skill, moment.skill))
            for key, moment in summary.moments.items()
            if key not in seen and (moment.skill in known or not moment.skill.startswith("#"))
        ]
        is_copy = summary.prompts and seen.issuperset(summary.prompts) and not moments
        seen.update(summary.prompts, summary.moments)
        if not is_copy and _after(session.ended, since):
            recent = sorted((m for m in moments if _after(m.time, since)), key=lambda m: m.first)
            project = project_of(session.directory)
            merged[summary.stamp] = session._replace(project=project, moments=tuple(recent))
    in_order = tuple(merged[each.stamp] for each in summaries if each.stamp in merged)
    notices = [warning for summary in summaries for warning in summary.warnings]
    return History(in_order, (*warnings, *_one_of_each(notices)))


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


def read_prompts(
    *, project: str | None = None, since: datetime | None = None, progress: Progress | None = None
) -> Iterator[Prompt]:
    """The user's prompts, session by session from the oldest. A copied one comes once."""
    sessions, seen = Sessions(_project(project), progress), set[str]()
    for prompts in sessions.read(_since(sessions, since)[::-1], _prompts):
        yield from (each for key, each in prompts if key not in seen and _after(each.time, since))
        seen.update(key for key, _ in prompts)


def _prompts(transcript: Transcript) -> list[tuple[str, Prompt]]:
    turns: list[tuple[UserWords, list[SkillUse], list[HostNote]]] = []
    for event in chain.from_iterable(transcript.turns()):
        if type(event) is UserWords and event.place in OPENINGS:
            turns.append((event, [], []))
        elif turns and type(event) is SkillUse:
            turns[-1][1].append(event)
        elif turns and type(event) is HostNote and event.topic is Topic.COMPACTION:
            turns[-1][2].append(event)
    prompts = []
    for (line, text, _), uses, compactions in turns:
        where = transcript.id, transcript.host, transcript.directory, line
        time, command = transcript.time(line), next((u.name for u in uses if u.by_user), "")
        prompt = Prompt(*where, time, text, command, tuple(u.name for u in uses), bool(compactions))
        prompts.append((transcript.key(line), prompt))
    return prompts


def read_session(
    session: str, lines: range, *, project: str | None = None, all_projects: bool = False
) -> list[Event]:
    """The events at some lines of a session, neither shortened nor redacted."""
    (transcript,) = Sessions(None if all_projects else find_project(project)).choose([session])
    whole = WHOLE_OUTPUT.set(True)
    try:
        events = chain.from_iterable(transcript.turns())
        found = [e for e in events if e.line in lines or getattr(e, "call_line", 0) in lines]
    finally:
        WHOLE_OUTPUT.reset(whole)
    if transcript.last_line < lines.start:
        message = f"Session {transcript.id} ends at line {transcript.last_line}."
        raise AkError("session.invalid_selector", message, Exit.USAGE)
    return found


def _project(name: str | None) -> Project | None:
    return None if name is None else find_project(name, or_folder=True)


def _since(sessions: Sessions, since: datetime | None) -> list[Transcript]:
    return [each for each in sessions.newest_first if _after(each.modified, since)]


def _after(time: datetime, since: datetime | None) -> bool:
    return since is None or time >= since.astimezone()
