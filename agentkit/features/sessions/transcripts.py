"""Finding a project's transcripts, opening one safely, and reading it as a stream of turns."""

from __future__ import annotations

import errno
import os
import posixpath
import re
import stat
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple

from agentkit.core.config.projects import Project
from agentkit.core.locations import is_within
from agentkit.core.plugins import READERS, PluginError, guard, load
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.evidence import (
    Directory,
    Event,
    Place,
    SessionFile,
    Skipped,
    TranscriptReader,
    Turn,
    UserWords,
)
from agentkit.sdk.output import Progress

LONGEST_LINE = 16 << 20
"""A longer line counts as broken. Lines that hold screenshots reach a few megabytes."""
LONGEST_WORDS = 20_000
"""Characters kept of one message. The rest of a longer one is a paste."""
OPENINGS = (Place.PROMPT, Place.ARGUMENTS)
# An agent can work for hours on one prompt; cutting such a turn into parts bounds memory.
_MOST_EVENTS = 200
_BUFFER = 1 << 16
_LINES_PER_REPORT = 256
_LINE = itemgetter(0)


class Meter:
    """Progress through several files."""

    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress, self._done, self._total = progress, 0, total

    def advance(self, position: int) -> None:
        """So much of the current file is read."""
        if self._progress:
            self._progress(min(self._done + position, self._total), self._total)

    def finish(self, size: int) -> None:
        """A file of this size is done with."""
        self._done += size
        self.advance(0)


class Transcript:
    """A checked, open file. Its counts are complete once `turns` is exhausted."""

    def __init__(
        self, reader: TranscriptReader, session: SessionFile, file: BinaryIO, project: Path
    ) -> None:
        self.id = session.id
        self.host = reader.name
        self.last_line = 0
        self.broken_lines = 0
        self.unknown_lines = 0
        self.turn_count = 0
        self.dropped_turns = 0
        self._reader = reader
        self._file = file
        self._project = unicodedata.normalize("NFC", str(project))
        self._ends_mid_line = False

    def started_in_project(self) -> bool | None:
        """Read only as far as the first working directory. None if there is none."""
        with self._reading():
            for event in self._reader.events(self._lines(Meter(None, 0), None)):
                if isinstance(event, Directory):
                    return self._inside(event)
        return None

    def turns(self, meter: Meter, pinned: int | None = None) -> Iterator[Turn]:
        """The turns recorded inside the project, up to the pinned line."""
        before: list[Event] = []
        with self._reading():
            for events in self._parts(self._reader.events(self._lines(meter, pinned))):
                events.sort(key=_LINE)
                yield Turn(events, before)
                before = events
        if pinned and self.last_line < pinned:
            raise unreadable(self.id, f"it ends before line {pinned}")

    def _parts(self, stream: Iterator[Event]) -> Iterator[list[Event]]:
        inside = False
        events: list[Event] = []
        for event in stream:
            if type(event) is Directory:
                inside = self._inside(event)
            elif type(event) is Skipped:
                self._skip(event)
            elif inside:
                opens = False
                if type(event) is UserWords:
                    opens = event.place in OPENINGS
                    self.turn_count += opens
                    if len(event.text) > LONGEST_WORDS:
                        event = event._replace(text=event.text[:LONGEST_WORDS])
                if (opens and events) or len(events) >= _MOST_EVENTS:
                    yield events
                    events = []
                events.append(event)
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

    def _inside(self, directory: Directory) -> bool:
        # Compared as text: a path that a transcript mentions is never resolved.
        path = posixpath.normpath(unicodedata.normalize("NFC", directory.path))
        return is_within(path, self._project)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with guard("reader", self.host, passing=(OSError,)):
                yield
        except OSError as error:
            raise unreadable(self.id, error.strerror) from None
        except PluginError as error:
            raise unreadable(self.id, f'the reader "{self.host}" failed ({error.why})') from None

    def _lines(self, meter: Meter, pinned: int | None) -> Iterator[bytes]:
        self._file.seek(0)
        self.last_line, self._ends_mid_line = 0, False
        read = self._file.readline
        while self.last_line != pinned and (line := read(LONGEST_LINE)):
            self.last_line += 1
            if not self.last_line % _LINES_PER_REPORT:
                meter.advance(self._file.tell())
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


@contextmanager
def open_transcript(
    reader: TranscriptReader, session: SessionFile, project: Path
) -> Iterator[Transcript]:
    """Open a session's file, and check the file that was opened, not its name."""
    try:
        descriptor = os.open(session.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise _refused("session.linked", session, "is a symbolic link") from None
        if error.errno == errno.EACCES and os.path.lexists(session.path):
            _check(session, os.lstat(session.path))
        raise unreadable(session.id, error.strerror) from None
    try:
        _check(session, os.fstat(descriptor))
        with open(descriptor, "rb", _BUFFER, closefd=False) as file:
            yield Transcript(reader, session, file, project)
    finally:
        os.close(descriptor)


def unreadable(session: str, cause: str | None) -> AkError:
    """The error for a session that was chosen and cannot be read."""
    return AkError("session.unreadable", f"Cannot read session {session}: {cause}.")


def _check(session: SessionFile, status: os.stat_result) -> None:
    if status.st_uid != os.geteuid():
        raise _refused("session.not_owned", session, "belongs to another user")
    if not stat.S_ISREG(status.st_mode):
        raise _refused("session.not_regular", session, "is not a regular file")
    if status.st_nlink > 1:
        raise _refused("session.linked", session, "is hard-linked")


def _refused(code: str, session: SessionFile, cause: str) -> AkError:
    remedy = "Only your own plain transcript files are read. See `ak sessions list`."
    return AkError(code, f"Session {session.id} {cause}.", Exit.REFUSED, remedy)


MOST_SESSIONS = 5
LATEST = "latest"
_SHORTEST_PREFIX = 8
_SELECTOR = re.compile(r"([A-Za-z0-9][A-Za-z0-9_-]{0,127})(?:@([1-9][0-9]{0,11}))?")
_SEE_LIST = "See `ak sessions list`."


class Selector(NamedTuple):
    """`latest`, an id or its first characters, and the last line to read."""

    name: str
    pinned: int | None


class Session(NamedTuple):
    """A transcript file that has not been opened yet."""

    reader: TranscriptReader
    file: SessionFile
    modified: float
    size: int


def parse_selectors(texts: Sequence[str]) -> list[Selector]:
    """Check the values of `--session`."""
    if not 1 <= len(texts) <= MOST_SESSIONS:
        message = f"Choose 1 to {MOST_SESSIONS} sessions, with --session <id> or --session latest."
        raise AkError("validation_failed", message, Exit.USAGE, _SEE_LIST)
    selectors = []
    for text in texts:
        found = _SELECTOR.fullmatch(text)
        if found is None or (found[1] == LATEST and found[2]):
            message = "--session takes `latest`, a session's id, or <id>@<last line>."
            raise AkError("session.invalid_selector", message, Exit.USAGE, _SEE_LIST)
        selectors.append(Selector(found[1], int(found[2]) if found[2] else None))
    return selectors


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Each id's first characters, or the whole id where those are not its own."""
    starts = Counter(id[:_SHORTEST_PREFIX] for id in ids)
    return {id: id[:_SHORTEST_PREFIX] if starts[id[:_SHORTEST_PREFIX]] == 1 else id for id in ids}


class Sessions:
    """The files that the installed readers offer for a project, newest first."""

    def __init__(self, project: Project) -> None:
        readers = load(READERS)
        if not readers.declarations:
            readers.named("claude-code")
        self.project = project
        self.warnings = list(readers.warnings)
        found = (session for reader in readers.declarations for session in self._locate(reader))
        self.newest_first = sorted(found, key=lambda s: (s.modified, s.file.id), reverse=True)

    def choose(self, selectors: Sequence[Selector]) -> list[tuple[Session, int | None]]:
        """The sessions with their pins, each once, in the order given."""
        chosen: dict[str, tuple[Session, int | None]] = {}
        for name, pinned in selectors:
            session = self._latest() if name == LATEST else self._named(name)
            chosen.setdefault(session.file.id, (session, pinned))
        return list(chosen.values())

    @contextmanager
    def open(self, session: Session) -> Iterator[Transcript]:
        """Open a session, unless it is unsafe or did not start in the project."""
        with open_transcript(session.reader, session.file, self.project.dir) as transcript:
            started_here = transcript.started_in_project()
            if started_here is None:
                raise unreadable(transcript.id, "it holds no conversation")
            if not started_here and session.file.filed_here:
                message = f"Session {transcript.id} was recorded outside {self._where}."
                raise AkError("session.out_of_scope", message, Exit.REFUSED, _SEE_LIST)
            if not started_here:
                raise self._not_found(transcript.id)
            yield transcript

    def belongs(self, session: Session) -> bool:
        """Whether a session started in the project, going by the head of its file.

        One that cannot be opened raises if it is filed under the project, and is a
        stranger's otherwise.
        """
        try:
            with open_transcript(session.reader, session.file, self.project.dir) as transcript:
                return bool(transcript.started_in_project())
        except AkError:
            if session.file.filed_here:
                raise
            return False

    def _latest(self) -> Session:
        for session in filter(self.belongs, self.newest_first):
            return session
        raise AkError(
            "session.not_found",
            f"No session was recorded in {self._where}.",
            Exit.NOT_FOUND,
            "Run this where your agent ran, or name a registered project with --project.",
        )

    def _named(self, name: str) -> Session:
        wanted = name.lower()
        matches = [s for s in self.newest_first if s.file.id.lower() == wanted]
        if not matches and len(name) >= _SHORTEST_PREFIX:
            matches = [s for s in self.newest_first if s.file.id.lower().startswith(wanted)]
        if len(matches) > 1:
            matches = list(filter(self.belongs, matches))
        if not matches:
            raise self._not_found(name)
        if len({session.file.id for session in matches}) > 1:
            message = f"Several sessions begin with {name}."
            raise AkError("session.invalid_selector", message, Exit.USAGE, "Give the whole id.")
        return matches[0]

    def _locate(self, reader: TranscriptReader) -> Iterator[Session]:
        try:
            with guard("reader", reader.name, passing=(OSError,), warnings=self.warnings):
                for file in reader.locate(self.project.dir):
                    with suppress(FileNotFoundError):
                        status = os.lstat(file.path)
                        yield Session(reader, file, status.st_mtime, status.st_size)
        except OSError as error:
            message = f"Cannot list the sessions of {reader.name}: {error.strerror}."
            raise AkError("session.unreadable", message) from None

    def _not_found(self, name: str) -> AkError:
        message = f"No session {name} was recorded in {self._where}."
        remedy = f"Give an id from `ak sessions list`, or its first {_SHORTEST_PREFIX} characters."
        return AkError("session.not_found", message, Exit.NOT_FOUND, remedy)

    @property
    def _where(self) -> str:
        return f'the project "{self.project.name}"'
