"""A batch's results file, written in input order and kept through any interruption.

Results finish out of order, so each goes first to a journal beside the file, and the file grows
as the gaps close. However the run ends, the file then gets all that has finished and the journal
is removed. Only a killed process leaves one behind.
"""

from __future__ import annotations

import fcntl
import json
import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from agentkit.core.files import write_atomic
from agentkit.core.locations import StrPath
from agentkit.features.shadow.result import BatchResult
from agentkit.sdk.errors import AkError, Exit


class Ledger:
    """The results so far. Threads may share it."""

    def __init__(self, output: BinaryIO, journal: BinaryIO, lines: list[int]) -> None:
        self.results: dict[int, BatchResult] = {}
        self._output = output
        self._journal = journal
        self._unwritten = lines[::-1]
        self._waiting: dict[int, bytes] = {}
        self._lock = threading.Lock()

    def add(self, result: BatchResult, *, journalled: bool = False) -> None:
        """Once this returns, the result survives the end of the process."""
        encoded = _encode(result)
        with self._lock:
            if not journalled:
                self._journal.write(encoded)
                self._journal.flush()
            self.results[result.line] = result
            self._waiting[result.line] = encoded
            while self._unwritten and self._unwritten[-1] in self._waiting:
                self._output.write(self._waiting.pop(self._unwritten.pop()))
            self._output.flush()

    def finish(self) -> None:
        """Write the results that wait behind a gap, and take no more."""
        with self._lock:
            self._journal.close()
            self._output.writelines(encoded for _, encoded in sorted(self._waiting.items()))
            self._output.flush()
            os.fsync(self._output.fileno())


def journal_of(output: StrPath) -> Path:
    """The file that exists only while a batch runs, or after it was killed."""
    return Path(f"{os.path.realpath(output)}.journal")


@contextmanager
def open_ledger(
    path: Path, digests: Mapping[int, str], keep: Callable[[BatchResult], bool]
) -> Iterator[Ledger]:
    """Start or resume the results for requests with those digests, by line.

    Of an earlier run's results, those that `keep` refuses are dropped, to be made again.
    """
    if path.exists() and not path.is_file():
        raise conflict(f"{path} is not a regular file.")
    journal_path = journal_of(path)
    # Whoever deleted the output wants a fresh start, whatever its journal still holds.
    interrupted = path.exists() and journal_path.exists()
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as output:
        _lock(output, path)
        stored = {
            (result.line, result.request_digest): result
            for file in ([path, journal_path] if interrupted else [path])
            for result in _read(file, interrupted=interrupted)
        }
        kept = list(filter(keep, _matched(stored.values(), digests, path)))
        write_atomic(journal_path, b"".join(map(_encode, kept)))
        output.truncate(0)
        with journal_path.open("ab") as journal:
            ledger = Ledger(output, journal, list(digests))
            for result in kept:
                ledger.add(result, journalled=True)
            try:
                yield ledger
            finally:
                ledger.finish()
                journal_path.unlink()


def _matched(
    stored: Collection[BatchResult], digests: Mapping[int, str], path: Path
) -> Iterator[BatchResult]:
    """Each result under its request's line, which moves when the batch file is edited."""
    unmoved = {each.line for each in stored if digests.get(each.line) == each.request_digest}
    vacant: defaultdict[str, deque[int]] = defaultdict(deque)
    for line, digest in digests.items():
        if line not in unmoved:
            vacant[digest].append(line)
    for result in stored:
        if digests.get(result.line) == result.request_digest:
            yield result
        elif lines := vacant[result.request_digest]:
            yield result.model_copy(update={"line": lines.popleft()})
        elif result.status == "completed":
            raise conflict(
                f"{path} answers a request (line {result.line}) that is no longer in the batch.",
                "Name another --output, or remove that result from this one.",
            )


def _lock(output: BinaryIO, path: Path) -> None:
    try:
        fcntl.flock(output, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        message = f"Another batch is writing to {path}."
        raise AkError("decision.output_busy", message, Exit.BUSY, "Wait for it to end.") from None


def _read(path: Path, *, interrupted: bool) -> Iterator[BatchResult]:
    with path.open("rb") as file:
        for number, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                result = BatchResult.model_validate_json(text.removeprefix(b"\xef\xbb\xbf"))
            except ValidationError:
                if interrupted and not text.endswith(b"\n"):
                    return  # the line that was being written
                raise conflict(f"Line {number} of {path} is not a batch's result.") from None
            yield result


def conflict(message: str, remedy: str = "Name another --output.") -> AkError:
    """The refusal to touch an output that holds something else."""
    message = f"{message} Nothing was sent."
    return AkError("decision.output_conflict", message, Exit.CONFLICT, remedy)


def _encode(result: BatchResult) -> bytes:
    fields = {"schema_version": result.schema_version, "line": result.line, **result.to_json()}
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"
