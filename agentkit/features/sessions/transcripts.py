"""Finding a project's transcripts, opening one safely, and reading it as a stream of turns."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import stat
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, TypeVar

from agentkit import core
from agentkit.core.cache import STAMP, is_settled
from agentkit.core.config.projects import Project
from agentkit.core.plugins import COMMANDS, HOSTS, READERS, PluginError, guard, load_quickly
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import (
    WHOLE_OUTPUT,
    Directory,
    Event,
    HostNote,
    LineInfo,
    Place,
    SessionFile,
    Skipped,
    Topic,
    TranscriptReader,
    UnreadableError,
    UserWords,
)
from agentkit.sdk.files import is_within
from agentkit.sdk.output import Progress
from agentkit.sdk.system import is_link, is_mine, open_unfollowed
from agentkit.sdk.text import plural

T = TypeVar("T")

LONGEST_LINE = 16 << 20
"""A longer line counts as broken. Lines that hold screenshots reach a few megabytes."""
LONGEST_WORDS = 20_000
"""Characters kept of one message. The rest of a longer one is a paste."""
OPENINGS = (Place.PROMPT, Place.ARGUMENTS)
# An agent can work for hours on one prompt; cutting such a turn into parts bounds memory.
_MOST_EVENTS = 200
_BUFFER = 1 << 18
_LINES_PER_REPORT = 256
_LINE = itemgetter(0)
SHORTEST_PREFIX = 8
_READERS_ERRORS = (OSError, UnreadableError)
SEE_LIST = "See `ak sessions list`."


class OpenTranscript:
    """One session's file. Its counts are complete once `turns` is exhausted."""

    def __init__(
        self, reader: TranscriptReader, file: SessionFile, sessions: Sessions, parent: str = ""
    ) -> None:
        self.id, self.host, self.filed_here = file.id, reader.name, file.filed_here
        self.status = os.lstat(file.path)
        self.modified = datetime.fromtimestamp(file.updated or self.status.st_mtime, UTC)
        changed = file.updated or STAMP(self.status)
        self.stamp = ascii((self.host, self.id, file.filed_here, changed, file.depends_on))
        """Changes whenever the session does, provided that it `is_settled`."""
        self.is_settled = bool(file.updated) or is_settled(STAMP(self.status))
        self.pinned: int | None = None
        """The last line to read."""
        self.last_line = self.turn_count = self.dropped_turns = 0
        self.broken_lines = self.unknown_lines = 0
        self.infos: list[LineInfo] = []
        self.visited: set[str] = set()
        """The working directories of the turns that were read."""
        self._reader, self._file, self._sessions = reader, file, sessions
        self._filed_under, self._unfinished_line = parent, 0

    def again(self) -> OpenTranscript:
        """The same session as it is now, with nothing counted."""
        try:
            fresh = OpenTranscript(self._reader, self._file, self._sessions, self._filed_under)
        except OSError as error:
            raise unreadable(self.id, error.strerror) from None
        fresh.origin, fresh.pinned = self.origin, self.pinned
        return fresh

    @cached_property
    def origin(self) -> tuple[str, str]:
        """Its `directory` and its `parent`. Only the head of the file is read for this."""
        parent = self._filed_under
        with self._reading() as events:
            for event in events:
                if type(event) is HostNote and event.topic is Topic.PARENT:
                    parent = parent or event.text
                elif type(event) is Directory and parent != self.id:
                    return os.fspath(event.path), parent
        return "", ""

    @property
    def directory(self) -> str:
        """Where it started."""
        return self.origin[0]

    @property
    def parent(self) -> str:
        """For a subagent, the id of its session."""
        return self.origin[1]

    @property
    def started_inside(self) -> bool:
        return bool(self.directory) and self._sessions.covers(self.directory)

    def turns(self, *, whole: bool = False) -> Iterator[list[Event]]:
        """The events of each turn that was recorded inside the project, up to the pinned line.

        Unless they are wanted `whole`, long texts are shortened.
        """
        context = copy_context()
        context.run(WHOLE_OUTPUT.set, whole)
        with self._reading() as events:
            turns = self._split(events)
            while turn := context.run(next, turns, None):
                yield turn
        if self.last_line < (self.pinned or 0):
            raise unreadable(self.id, f"it ends before line {self.pinned}")

    def _split(self, read: Iterable[Event]) -> Iterator[list[Event]]:
        inside, parent = False, self.parent
        events: list[Event] = []
        for event in read:
            if type(event) is Directory:
                if inside := self._sessions.covers(event.path):
                    self.visited.add(os.fspath(event.path))
            elif type(event) is LineInfo:
                self._note(event)
            elif type(event) is Skipped:
                self._skip(event)
            elif inside:
                opens = type(event) is UserWords and event.place in OPENINGS
                self.turn_count += opens
                if (opens and events) or len(events) >= _MOST_EVENTS:
                    yield sorted(events, key=_LINE)
                    events = []
                events.append(_own(event, parent) if type(event) is UserWords else event)
            elif type(event) is UserWords and not parent:
                self.dropped_turns += 1
        if events:
            yield sorted(events, key=_LINE)

    def _note(self, info: LineInfo) -> None:
        """A line with no id of its own goes by the last one."""
        self.infos.append(info._replace(id=info.id or self._info(info.line).id))

    def _skip(self, skipped: Skipped) -> None:
        self.broken_lines += skipped.broken
        self.unknown_lines += not skipped.broken
        if skipped.broken and skipped.line == self._unfinished_line:
            self.last_line = skipped.line - 1  # a pin must stop short of it

    def key(self, line: int, *what: object) -> str:
        """Stands for something at a line, and is the same in a copy of the session."""
        origin = self._info(line).id or (self.id, line)
        return hashlib.sha256(ascii((origin, what)).encode()).hexdigest()[:16]

    def time(self, line: int) -> datetime:
        """When a line was written, at the earliest. Else, when the file was."""
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(self._info(line).time).astimezone(UTC)
        return self.modified

    def _info(self, line: int) -> LineInfo:
        at = bisect_right(self.infos, line, key=_LINE)
        return self.infos[at - 1] if at else LineInfo(line)

    def warnings(self, foreign_messages: int) -> Iterator[Notice]:
        """What could not be read. Hosts keep adding bookkeeping, so unknown lines alone pass.

        `foreign_messages` counts those after a Skill's use whose language no scanner knows.
        """
        name = f"Session {short_id(self.id)}"
        broken = self.broken_lines - (self.last_line < self._unfinished_line)
        # A session that holds only built-in commands, or a machine's prompts, has lost nothing.
        understood = any(info.id for info in self.infos) or self.turn_count or self.dropped_turns
        if (self.unknown_lines or broken) and not understood:
            version = re.match(r"\d[\w.+-]{0,31}", self.infos[0].version if self.infos else "")
            yield Notice(
                "session.no_turns",
                f"{name}: NO TURN COULD BE READ, so it gives no evidence. It was written by "
                f"{self.host} {version[0] if version else 'of an unknown version'}, whose format "
                "may have changed. Upgrade ak and its plugins, or report that version.",
            )
        elif broken:
            message = f"{name}: skipped {plural(broken, 'broken line')}."
            yield Notice("session.lines_skipped", message)
        if self.dropped_turns:
            turns = plural(self.dropped_turns, "turn")
            message = f"{name}: dropped {turns} from outside the project."
            yield Notice("session.turns_dropped", message)
        if foreign_messages:
            messages = plural(foreign_messages, "message")
            yield Notice(
                "evidence.language_unknown",
                f"{name}: no installed scanner reads the language of {messages} after a Skill's "
                "use, so corrections may be missing.",
            )

    @contextmanager
    def _reading(self) -> Iterator[Iterable[Event]]:
        """The reader's events. A fault in handling them is the reader's too."""
        self._check(self.status)
        try:
            with open(self._file.path, "rb", _BUFFER, opener=open_unfollowed) as file:
                self._check(os.fstat(file.fileno()))  # the name may lead elsewhere by now
                with guard("reader", self.host, passing=_READERS_ERRORS):
                    yield self._reader.events(self._lines(file))
        except OSError as error:
            raise unreadable(self.id, error.strerror) from None
        except UnreadableError as error:
            raise AkError("session.unreadable", str(error)) from None
        except PluginError as error:
            raise unreadable(self.id, f'the reader "{self.host}" failed ({error.why})') from None

    def _check(self, status: os.stat_result) -> None:
        refusals = (
            (is_link(self._file.path, status), "session.linked", "is a symbolic link"),
            (not is_mine(self._file.path, status), "session.not_owned", "belongs to another user"),
            (not stat.S_ISREG(status.st_mode), "session.not_regular", "is not a regular file"),
            (status.st_nlink > 1, "session.linked", "is hard-linked"),
        )
        for refused, code, cause in refusals:
            if refused:
                remedy = f"Only your own plain transcript files are read. {SEE_LIST}"
                raise AkError(code, f"Session {self.id} {cause}.", Exit.REFUSED, remedy)

    def _lines(self, file: BinaryIO) -> Iterator[bytes]:
        if hasattr(self._reader, "lines"):
            records = islice(self._reader.lines(self._file), self.pinned)
            for self.last_line, record in enumerate(records, 1):
                yield record
            return
        text = self._reader.unpack(file) if hasattr(self._reader, "unpack") else file
        lines = iter(partial(text.readline, LONGEST_LINE), b"")
        for number, line in enumerate(islice(lines, self.pinned), 1):
            self.last_line = number
            if not number % _LINES_PER_REPORT:
                self._sessions.advance(file.tell())
            if line[-1] == 0x0A:
                yield line
            elif len(line) < LONGEST_LINE:
                self._unfinished_line = number  # the host may still be writing it
                yield line
                return
            else:
                while line and line[-1] != 0x0A:
                    line = text.readline(_BUFFER)
                yield b"\0\n"


class Sessions:
    """The files that the installed readers offer, newest first. No project means all of them."""

    def __init__(
        self, project: Project | None, progress: Progress | None = None, *, cache: bool = False
    ) -> None:
        if cache:  # discovering these again would be a sixth of the next run's time
            load_quickly(HOSTS, write_cache=True)
            if core.owns_process:
                load_quickly(COMMANDS, write_cache=True)
        readers = load_quickly(READERS, write_cache=cache)
        if not readers.declarations:
            readers.named("claude-code")  # raises, and says what to install
        self.warnings = list(readers.warnings)
        self.folders = (
            [unicodedata.normalize("NFC", str(f)) for f in project.checkouts] if project else []
        )
        self.where = f'the project "{project.name}"' if project else "any project"
        self.progress, self._done, self._total = progress, 0, 0
        found = dict(each for reader in readers.declarations for each in self._locate(reader))
        self.newest_first = sorted(
            found.values(), key=lambda each: (each.modified, each.id), reverse=True
        )

    def covers(self, directory: str) -> bool:
        """Whether a recorded directory is the project's. It is compared as text, never resolved.

        Both slashes part folders, since a history may have been written on Windows.
        """
        path = posixpath.normpath(unicodedata.normalize("NFC", directory).replace("\\", "/"))
        folders = [folder.replace("\\", "/") for folder in self.folders]
        return not folders or any(is_within(path, folder) for folder in folders)

    def reopen(self, session: str) -> OpenTranscript:
        """The transcript with exactly this id, yet unread."""
        return self._by_id[session].again()

    @cached_property
    def _by_id(self) -> dict[str, OpenTranscript]:
        # A session that moved leaves a shorter file behind, and that one counts as the copy.
        return {each.id: each for each in sorted(self.newest_first, key=lambda t: t.status.st_size)}

    def subagents_of(self, sessions: Sequence[OpenTranscript]) -> Iterator[OpenTranscript]:
        """The transcripts that are part of these."""
        keys = {(each.host, each.id) for each in sessions}
        hosts = {host for host, _ in keys}
        for each in self.newest_first:
            with suppress(AkError):
                if each.host in hosts and (each.host, each.parent) in keys:
                    yield each

    def read(
        self,
        chosen: Sequence[OpenTranscript],
        reading: Callable[[OpenTranscript], T],
        strict: bool = False,
    ) -> Iterator[T]:
        """Call `reading` with each session that started in the project.

        One that cannot be read is an error with `strict`, and else a warning if it is ours.
        """
        self._done, self._total = 0, sum(transcript.status.st_size for transcript in chosen)
        for transcript in chosen:
            try:
                if transcript.started_inside:
                    yield reading(transcript)
            except AkError as error:
                if strict or not error.code.startswith("session."):
                    raise
                warning = Notice(error.code, error.message)
                if (transcript.filed_here or not self.folders) and warning not in self.warnings:
                    self.warnings.append(warning)
            self._done += transcript.status.st_size
            self.advance(0)

    def started_inside(self, chosen: Sequence[OpenTranscript]) -> Iterator[OpenTranscript]:
        """Those that `read` would read. This much is no progress to report."""
        progress, self.progress = self.progress, None
        try:
            yield from self.read(chosen, lambda transcript: transcript)
        finally:
            self.progress = progress

    def advance(self, position: int) -> None:
        """So much of the current file is read."""
        if self.progress and self._total:
            self.progress(min(self._done + position, self._total), self._total)

    def _locate(
        self, reader: TranscriptReader
    ) -> Iterator[tuple[tuple[Path, str], OpenTranscript]]:
        try:
            with guard("reader", reader.name, passing=_READERS_ERRORS, warnings=self.warnings):
                for folder in self.folders or [os.sep]:
                    for file, parent in _files(reader, Path(folder)):
                        with suppress(FileNotFoundError):
                            yield (file.path, file.id), OpenTranscript(reader, file, self, parent)
        except UnreadableError as error:
            self.warnings.append(Notice("session.unreadable", str(error)))
        except OSError as error:
            message = f"Cannot list the sessions of {reader.name}: {error.strerror}."
            self.warnings.append(Notice("session.unreadable", message))


def short_id(id: str) -> str:
    """An id's first characters, unless a label such as `ses_` takes up part of them."""
    start = id[:SHORTEST_PREFIX]
    return id if "_" in start or "-" in start else start


def _files(reader: TranscriptReader, project: Path) -> Iterator[tuple[SessionFile, str]]:
    """Each file that a reader offers, with the id of its session if it is a subagent's."""
    for session in reader.locate(project):
        yield session, ""
        if hasattr(reader, "subagents"):
            yield from ((file, session.id) for file in reader.subagents(session))


def _own(words: UserWords, parent: str) -> UserWords:
    if parent:
        return words._replace(text="")  # a subagent's prompts are a model's words
    whole = len(words.text) <= LONGEST_WORDS or WHOLE_OUTPUT.get()
    return words if whole else words._replace(text=words.text[:LONGEST_WORDS])


def unreadable(session: str, cause: str | None) -> AkError:
    return AkError("session.unreadable", f"Cannot read session {session}: {cause}.")
