"""Accounting for a `Shadow`'s observations, even if its process is killed.

No code runs on a signal, so each process keeps a note on disk, in the folder
`<results>.pending`: how many of its observations no line of the results yet accounts for. A report
counts those as dropped. The next `Shadow` moves the count of a process that has ended into the
results. A process keeps its note locked for as long as it lives, which is how the others can tell.
"""

import os
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agentkit.sdk import system
from agentkit.sdk.system import StrPath

_VERSION = 1
_NOTE = struct.Struct("<5Q")
"""The version and the count. Then, of the line that is being appended: how many observations it
accounts for, the size of the results before it, and its checksum."""
_SEARCHED_BYTES = 8 << 20
"""How far after that size the line is looked for, since other processes append too."""


class PendingNote:
    """This process's note. Making it raises OSError if the disk refuses."""

    def __init__(self, results: StrPath) -> None:
        _folder_of(results).mkdir(0o700, exist_ok=True)
        self._path = _folder_of(results) / f"{os.urandom(8).hex()}.count"
        self._appending = 0, 0, 0
        self._file = open(self._path, "xb", 0, opener=system.open_private)  # noqa: SIM115
        try:
            system.lock_until_closed(self._file.fileno())
            # Written once in full, so that no later change needs more room.
            self._file.write(_NOTE.pack(_VERSION, 0, *self._appending))
        except OSError:
            self.remove()
            raise
        self._overwrite = system.overwriter(self._file.fileno())

    def update(self, unaccounted: int) -> None:
        """It takes microseconds, and never fails."""
        self._overwrite(_NOTE.pack(_VERSION, unaccounted, *self._appending))

    def announce(self, line: bytes, observations: int, size: int) -> None:
        """From the next update: this line is about to be appended to results of that size.

        If the process dies now, whether the line is there tells whether its observations count.
        """
        self._appending = observations, size, zlib.crc32(line.strip())

    def retract(self) -> None:
        """From the next update: no line is being appended."""
        self._appending = 0, 0, 0

    def remove(self) -> None:
        self._file.close()
        _remove(self._path)


def unwritten(results: StrPath) -> int:
    """The observations that are in no line of the results, of running and ended processes."""
    return sum(_count_in(note, results) for note in _folder_of(results).glob("*.count"))


def collect_ended(results: StrPath, record: Callable[[int], object]) -> None:
    """Pass each ended process's count to `record`, and remove its note unless that raises."""
    for note in _folder_of(results).glob("*.count"):
        with suppress(OSError):
            if not note.stat().st_size:
                continue  # its process has yet to lock it
            with open(note, "r+b", buffering=0) as file:
                system.lock_until_closed(file.fileno())
                if count := _count_in(note, results):
                    record(count)
                file.truncate(0)  # under the lock, so that no other process records it too
            _remove(note)


def _count_in(note: Path, results: StrPath) -> int:
    try:
        version, count, appended, size, checksum = _NOTE.unpack(note.read_bytes())
    except (OSError, struct.error):
        return 0  # it has just been removed, or is not yet written
    if appended:
        with suppress(OSError), open(results, "rb") as file:
            file.seek(size)
            if any(
                zlib.crc32(line.strip()) == checksum for line in file.readlines(_SEARCHED_BYTES)
            ):
                count -= appended
    return int(count) if version == _VERSION else 0


def _folder_of(results: StrPath) -> Path:
    return Path(f"{os.path.realpath(results)}.pending")


def _remove(note: Path) -> None:
    with suppress(OSError):
        note.unlink(missing_ok=True)
        note.parent.rmdir()  # only if it was the last
