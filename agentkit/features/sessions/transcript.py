"""One transcript, opened safely and read as a stream of turns."""

from __future__ import annotations

import errno
import os
import posixpath
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from agentkit.core.locations import is_within
from agentkit.core.plugins import PLUGIN_FAULTS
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
            yield
        except OSError as error:
            raise unreadable(self.id, error.strerror) from None
        except PLUGIN_FAULTS as fault:
            # Only the type is given: the fault's own words may quote the transcript.
            cause = f'the reader "{self.host}" failed ({type(fault).__name__})'
            raise unreadable(self.id, cause) from None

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
