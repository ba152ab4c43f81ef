"""Finding a project's transcripts, opening one safely, and reading it as a stream of turns."""

from __future__ import annotations

import errno
import hashlib
import os
import posixpath
import re
import stat
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeVar

from agentkit.core.files import is_within
from agentkit.core.plugins import READERS, PluginError, guard, load_quickly
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import (
    WHOLE_OUTPUT,
    AgentText,
    Directory,
    Event,
    LineInfo,
    Place,
    SessionFile,
    Skipped,
    ToolRun,
    TranscriptReader,
    Turn,
    UserWords,
)
from agentkit.sdk.output import Progress
from agentkit.sdk.text import plural

if TYPE_CHECKING:
    from agentkit.core.config.projects import Project

T = TypeVar("T")

MOST_SESSIONS = 5
"""How many may be named one by one."""
LATEST, ALL = "latest", "all"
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
_SHORTEST_PREFIX = 8
_SELECTOR = re.compile(r"([A-Za-z0-9][A-Za-z0-9_-]{0,127})(?:@([1-9][0-9]{0,11}))?")
_SEE_LIST = "See `ak sessions list`."


class Session(NamedTuple):
    """A transcript file that has not been opened yet."""

    reader: TranscriptReader
    file: SessionFile
    status: os.stat_result
    pinned: int | None = None
    """The last line to read."""


class Transcript:
    """A checked, open file. Its counts are complete once `turns` is exhausted."""

    def __init__(self, session: Session, file: BinaryIO, sessions: Sessions) -> None:
        self.id, self.host = session.file.id, session.reader.name
        self.last_line = self.turn_count = self.dropped_turns = 0
        self.broken_lines = self.unknown_lines = 0
        self.infos: list[LineInfo] = []
        self._session, self._file, self._sessions = session, file, sessions
        self._ends_mid_line = self._agent_acted = False
        with self._reading():
            self._text: BinaryIO = getattr(session.reader, "unpack", lambda same: same)(file)
            starts = (e.path for e in session.reader.events(self._lines()) if type(e) is Directory)
            self.directory = next(starts, "")
            """Where it started. Only the head of the file is read for this."""

    def turns(self) -> Iterator[Turn]:
        """The turns recorded inside the project, up to the pinned line."""
        before: list[Event] = []
        with self._reading():
            for events in self._parts(self._session.reader.events(self._lines())):
                events.sort(key=_LINE)
                yield Turn(events, before)
                before = events
        if self.last_line < (self._session.pinned or 0):
            raise _unreadable(self.id, f"it ends before line {self._session.pinned}")

    def key(self, line: int, *what: object) -> str:
        """Stands for something at a line, and is the same in a copy of the session."""
        origin = self._info(line).id or (self.id, line)
        return hashlib.sha256(ascii((origin, what)).encode()).hexdigest()[:16]

    def time(self, line: int) -> float:
        """When a line was written, at the earliest. Else, when the file was."""
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(self._info(line).time).astimezone().timestamp()
        return self._session.status.st_mtime

    def _info(self, line: int) -> LineInfo:
        at = bisect_right(self.infos, line, key=_LINE)
        return self.infos[at - 1] if at else LineInfo(line)

    def warnings(self) -> Iterator[Notice]:
        """What could not be read. Hosts keep adding bookkeeping, so unknown lines alone pass."""
        name = f"Session {self.id[:_SHORTEST_PREFIX]}"
        # A session that was opened and closed, or that holds only built-in commands, is healthy.
        idle = self.last_line <= 2 or any(info.id for info in self.infos)
        troubled = self._agent_acted or self.unknown_lines or not idle
        if troubled and not (self.turn_count or self.dropped_turns):
            version = re.match(r"\d[\w.+-]{0,31}", self.infos[0].version if self.infos else "")
            yield Notice(
                "session.no_turns",
                f"{name}: NO TURN COULD BE READ, so it gives no evidence. It was written by "
                f"{self.host} {version[0] if version else 'of an unknown version'}, whose format "
                "may have changed. Upgrade ak and its plugins, or report that version.",
            )
        elif broken := self.broken_lines - (self.last_line < self._lines_read):
            message = f"{name}: skipped {plural(broken, 'broken line')}."
            yield Notice("session.lines_skipped", message)
        if self.dropped_turns:
            turns = plural(self.dropped_turns, "turn")
            message = f"{name}: dropped {turns} from outside the project."
            yield Notice("session.turns_dropped", message)

    def _parts(self, stream: Iterator[Event]) -> Iterator[list[Event]]:
        inside = False
        events: list[Event] = []
        for event in stream:
            if type(event) is Directory:
                inside = self._sessions.covers(event.path)
            elif type(event) is LineInfo:
                self.infos.append(event)
            elif type(event) is Skipped:
                self._skip(event)
            elif inside:
                opens = type(event) is UserWords and event.place in OPENINGS
                self.turn_count += opens
                self._agent_acted = self._agent_acted or type(event) in (AgentText, ToolRun)
                if (opens and events) or len(events) >= _MOST_EVENTS:
                    yield events
                    events = []
                events.append(_shortened(event) if type(event) is UserWords else event)
            elif type(event) is UserWords:
                self.dropped_turns += 1
        if events:
            yield events

    def _skip(self, skipped: Skipped) -> None:
        self.broken_lines += skipped.broken
        self.unknown_lines += not skipped.broken
        if skipped.broken and self._ends_mid_line and skipped.line == self.last_line:
            # The host is still writing it, so a pin must stop short of it.
            self.last_line -= 1

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with guard("reader", self.host, passing=(OSError,)):
                yield
        except OSError as error:
            raise _unreadable(self.id, error.strerror) from None
        except PluginError as error:
            raise _unreadable(self.id, f'the reader "{self.host}" failed ({error.why})') from None

    def _lines(self) -> Iterator[bytes]:
        self._text.seek(0)
        self.last_line, self._lines_read, self._ends_mid_line = 0, 0, False
        read, pinned = self._text.readline, self._session.pinned
        while self._lines_read != pinned and (line := read(LONGEST_LINE)):
            self.last_line = self._lines_read = self._lines_read + 1
            if not self.last_line % _LINES_PER_REPORT:
                self._sessions.advance(self._file.tell())
            if line[-1] == 0x0A:
                yield line
            elif len(line) < LONGEST_LINE:
                self._ends_mid_line = True
                yield line
                return
            else:
                while line and line[-1] != 0x0A:
                    line = read(_BUFFER)
                yield b"\0\n"


class Sessions:
    """The files that the installed readers offer, newest first. No project means all of them."""

    def __init__(
        self, project: Project | None, progress: Progress | None = None, *, cache: bool = False
    ) -> None:
        readers = load_quickly(READERS, write_cache=cache)
        if not readers.declarations:
            readers.named("claude-code")
        self.warnings = list(readers.warnings)
        self.folders = (
            [unicodedata.normalize("NFC", str(f)) for f in project.checkouts] if project else []
        )
        self._where = f'the project "{project.name}"' if project else "any project"
        self._progress, self._done, self._total = progress, 0, 0
        found = {s.file.path: s for reader in readers.declarations for s in self._locate(reader)}
        self.newest_first = sorted(
            found.values(), key=lambda s: (s.status.st_mtime, s.file.id), reverse=True
        )

    def covers(self, directory: str) -> bool:
        """Whether a recorded directory is the project's. It is compared as text, never resolved."""
        path = posixpath.normpath(unicodedata.normalize("NFC", directory))
        return not self.folders or any(is_within(path, folder) for folder in self.folders)

    def choose(self, selectors: Sequence[str]) -> list[Session]:
        """The sessions that values of `--session` name, each once, in the order given."""
        if not 1 <= len(selectors) <= MOST_SESSIONS or ALL in selectors:
            message = f"Give --session all, or 1 to {MOST_SESSIONS} times --session <id|latest>."
            raise AkError("validation_failed", message, Exit.USAGE, _SEE_LIST)
        parsed = [found for text in selectors if (found := _SELECTOR.fullmatch(text))]
        if len(parsed) < len(selectors) or any(f[2] and f[1] in (LATEST, ALL) for f in parsed):
            message = "--session takes `all`, `latest`, a session's id, or <id>@<last line>."
            raise AkError("session.invalid_selector", message, Exit.USAGE, _SEE_LIST)
        chosen: dict[str, Session] = {}
        for name, pinned in (found.groups() for found in parsed):
            session = self._latest() if name == LATEST else self._named(name)
            chosen.setdefault(session.file.id, session._replace(pinned=int(pinned or 0) or None))
        return list(chosen.values())

    def read(
        self, chosen: Sequence[Session], reading: Callable[[Transcript], T], *, strict: bool = False
    ) -> Iterator[tuple[Session, T]]:
        """Open each session for `reading`, unless it is unsafe or did not start in the project.

        With `strict` that is an error. Without, it is passed over, with a warning if it is ours.
        """
        self._done, self._total = 0, sum(session.status.st_size for session in chosen)
        for session in chosen:
            try:
                with self._open(session) as transcript:
                    if self._accepts(session, transcript, strict):
                        yield session, reading(transcript)
            except AkError as error:
                if strict or not error.code.startswith("session."):
                    raise
                if session.file.filed_here or not self.folders:
                    self.warnings.append(Notice(error.code, error.message))
            self._done += session.status.st_size
            self.advance(0)

    def advance(self, position: int) -> None:
        """So much of the current file is read."""
        if self._progress and self._total:
            self._progress(min(self._done + position, self._total), self._total)

    def _accepts(self, session: Session, transcript: Transcript, strict: bool) -> bool:
        if transcript.directory and self.covers(transcript.directory):
            return True
        if not strict:
            return False
        if not transcript.directory:
            raise _unreadable(transcript.id, "it holds no conversation in a known format")
        if session.file.filed_here:
            message = f"Session {transcript.id} was recorded outside {self._where}."
            raise AkError("session.out_of_scope", message, Exit.REFUSED, _SEE_LIST)
        raise self._not_found(transcript.id)

    @contextmanager
    def _open(self, session: Session) -> Iterator[Transcript]:
        """Check the file that was opened, not its name."""
        found = session.file
        try:
            descriptor = os.open(found.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise _refused("session.linked", found, "is a symbolic link") from None
            if error.errno == errno.EACCES:
                _check(found, session.status)
            raise _unreadable(found.id, error.strerror) from None
        try:
            _check(found, os.fstat(descriptor))
            with open(descriptor, "rb", _BUFFER, closefd=False) as file:
                yield Transcript(session, file, self)
        finally:
            os.close(descriptor)

    def _belongs(self, session: Session) -> bool:
        """A file that cannot be opened raises if it is filed here, and is a stranger's if not."""
        try:
            with self._open(session) as transcript:
                return self._accepts(session, transcript, strict=False)
        except AkError:
            if session.file.filed_here:
                raise
            return False

    def _latest(self) -> Session:
        for session in filter(self._belongs, self.newest_first):
            return session
        message = f"No session was recorded in {self._where}."
        remedy = "Run this where your agent ran, or give --project or --all-projects."
        raise AkError("session.not_found", message, Exit.NOT_FOUND, remedy)

    def _named(self, name: str) -> Session:
        wanted, ids = name.lower(), [(s.file.id.lower(), s) for s in self.newest_first]
        matches = [session for id, session in ids if id == wanted]
        if not matches and len(name) >= _SHORTEST_PREFIX:
            # Some hosts name a file after the first part of its id alone.
            matches = [s for id, s in ids if id.startswith(wanted) or wanted.startswith(f"{id}-")]
        if len(matches) > 1:
            matches = list(filter(self._belongs, matches))
        if not matches:
            raise self._not_found(name)
        if len({session.file.id for session in matches}) > 1:
            message = f"Several sessions begin with {name}."
            raise AkError("session.invalid_selector", message, Exit.USAGE, "Give the whole id.")
        return matches[0]

    def _locate(self, reader: TranscriptReader) -> Iterator[Session]:
        try:
            with guard("reader", reader.name, passing=(OSError,), warnings=self.warnings):
                for folder in self.folders or [os.sep]:
                    for file in reader.locate(Path(folder)):
                        with suppress(FileNotFoundError):
                            yield Session(reader, file, os.lstat(file.path))
        except OSError as error:
            message = f"Cannot list the sessions of {reader.name}: {error.strerror}."
            raise AkError("session.unreadable", message) from None

    def _not_found(self, name: str) -> AkError:
        message = f"No session {name} was recorded in {self._where}."
        remedy = "Give an id from `ak sessions list`. For another project's, add --all-projects."
        return AkError("session.not_found", message, Exit.NOT_FOUND, remedy)


def _shortened(words: UserWords) -> UserWords:
    whole = len(words.text) <= LONGEST_WORDS or WHOLE_OUTPUT.get()
    return words if whole else words._replace(text=words.text[:LONGEST_WORDS])


def _unreadable(session: str, cause: str | None) -> AkError:
    return AkError("session.unreadable", f"Cannot read session {session}: {cause}.")


def _check(session: SessionFile, status: os.stat_result) -> None:
    if status.st_uid != os.geteuid():
        raise _refused("session.not_owned", session, "belongs to another user")
    if not stat.S_ISREG(status.st_mode):
        raise _refused("session.not_regular", session, "is not a regular file")
    if status.st_nlink > 1:
        raise _refused("session.linked", session, "is hard-linked")


def _refused(code: str, session: SessionFile, cause: str) -> AkError:
    remedy = f"Only your own plain transcript files are read. {_SEE_LIST}"
    return AkError(code, f"Session {session.id} {cause}.", Exit.REFUSED, remedy)
