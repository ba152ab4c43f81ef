"""What has become of one process's observations, and the file in which it says so."""

import os
import threading
from contextlib import suppress

from agentkit.features.shadow.pending import PendingNote, collect_ended
from agentkit.features.shadow.results import Dropped
from agentkit.sdk import system
from agentkit.sdk.errors import AkError


def open_results(path: str) -> None:
    """Make sure that the file can be written, and add the drops of processes that were killed.

    Whoever deleted the file wants none of those.
    """
    existed = os.path.exists(path)
    _append(path, b"\n" if _lacks_last_line_break(path) else b"")

    def record(count: int) -> None:
        if existed:
            _append(path, _dropped_line(count))

    with suppress(AkError):
        collect_ended(path, record)


class Accounts:
    """The counts of one process. With the `path` of a file, they outlast the process.

    Hold `changed` to read or change a count, and `writing` to use the output.
    """

    def __init__(self, path: str | None) -> None:
        self.accepted = self.written = self.dropped = 0
        self.changed, self.writing = threading.Condition(), threading.RLock()
        self._path = path
        self._in_file = 0
        """The observations that the file's lines account for, as results or as drops."""
        self._note: PendingNote | None = None

    @property
    def pending(self) -> int:
        return self.accepted - self.written - self.dropped

    def accept(self) -> None:
        """Count one more observation."""
        self.accepted += 1
        self._update_note()

    def open_note(self) -> None:
        """Start the note on disk, if there is none yet and the disk allows."""
        if self._note is None and self._path and os.path.isfile(self._path):
            with suppress(OSError):
                note = PendingNote(self._path)
                with self.changed:
                    self._note = note
                    self._update_note()

    def close_note(self) -> None:
        """Remove the note, unless it has drops that the file lacks."""
        with self.changed:
            if self._note and self.accepted == self._in_file:
                self._note.remove()
                self._note = None

    def write_result(self, line: bytes) -> None:
        """Append it, after the drops so far. Raises AkError if the file cannot be written."""
        self.open_note()
        self.write_drops()
        self._write(line, 1)

    def write_drops(self) -> None:
        """Append the number of drops that the file lacks, if there are any."""
        if count := self.written + self.dropped - self._in_file:
            self._write(_dropped_line(count), count)

    def _write(self, line: bytes, observations: int) -> None:
        if self._path is None:
            return
        if note := self._note:
            size = 0
            with suppress(OSError):
                size = os.path.getsize(self._path)
            with self.changed:
                note.announce(line, observations, size)
                self._update_note()
        _append(self._path, line)
        with self.changed:
            self._in_file += observations
            if note:
                note.retract()
            self._update_note()

    def _update_note(self) -> None:
        if self._note:
            self._note.update(self.accepted - self._in_file)


def _lacks_last_line_break(path: str) -> bool:
    """As some editors save a file. The next result would then spoil that line, and itself."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read(1) != b"\n"
    return False


def _dropped_line(count: int) -> bytes:
    return Dropped(count=count).model_dump_json().encode() + b"\n"


def _append(path: str, line: bytes) -> None:
    """One write at the file's end, so that processes can share it and it can be rotated."""
    try:
        with open(path, "ab", buffering=0, opener=system.open_appending) as file:
            written = file.write(line)
            if written < len(line):
                _blank_out(path, file.tell() - written, written)
                raise AkError("io_error", f"Cannot write {path}: the disk is full.")
    except OSError as error:
        raise AkError("io_error", f"Cannot write {path}: {error.strerror}.") from None


def _blank_out(path: str, start: int, length: int) -> None:
    """Turn a part of a line into spaces, which a reader skips and the next line may follow.

    Cutting it off could take another process's line too. That is left for a disk that has no room
    even to overwrite, where no other line can have followed.
    """
    with open(path, "r+b", buffering=0) as file:
        file.seek(start)
        with suppress(OSError):
            if file.write(b" " * length) == length:
                return
        file.truncate(start)
