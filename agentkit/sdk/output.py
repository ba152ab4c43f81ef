"""Everything that a command prints: results, warnings, progress and the one error format."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

from agentkit.sdk import system
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.text import neutralise

SCHEMA_VERSION = 1
_REDRAW_SECONDS = 0.1

Progress = Callable[[int, int], None]
"""Told how much is done, and of how much (0 when that is unknown)."""


class Heading(str):
    """A line that is bold on a terminal."""


class Output:
    """The shared flags, and the printing that obeys them."""

    def __init__(self) -> None:
        self.json = False
        self.no_interactive = False
        self.quiet = False
        self.verbose = False
        self.yes = False
        self.interruption = AkError("cancelled", "Cancelled.")
        """What Ctrl-C says. A command that is past the point of no return changes it."""
        self._reserved: TextIO | None = None

    @property
    def stream(self) -> TextIO:
        """Where results go."""
        return self._reserved or sys.stdout

    @contextmanager
    def reserving_stdout(self) -> Iterator[None]:
        """Send whatever else is printed, such as a plugin's debugging, to stderr."""
        earlier, self._reserved = self._reserved, self.stream
        try:
            with redirect_stdout(sys.stderr):
                yield
        finally:
            self._reserved = earlier

    def result(self, kind: str, data: object, lines: Iterable[str]) -> None:
        """Print `data` in an envelope with `--json`, else the lines (pass a generator)."""
        if self.json:
            self.envelope(kind, data)
        else:
            self.lines(lines)

    def envelope(self, kind: str, data: object) -> None:
        self.document({"schema_version": SCHEMA_VERSION, "kind": kind, "data": data})

    def document(self, value: object) -> None:
        """One line of JSON, in ASCII so that it is safe in any terminal and locale."""
        print(_json(value), file=self.stream, flush=True)

    def lines(self, lines: Iterable[str]) -> None:
        """Print text, with control characters neutralised."""
        bold = system.is_terminal(self.stream) and not os.environ.get("NO_COLOR")
        for line in lines:
            safe = neutralise(line)
            shown = f"\x1b[1m{safe}\x1b[0m" if bold and isinstance(line, Heading) else safe
            print(shown, file=self.stream)

    def warn(self, *notices: Notice) -> None:
        """Warnings go to stderr. With `--json` they belong in the result instead."""
        if not self.json:
            for notice in notices:
                self.note(f"warning: {notice.message}")

    def note(self, message: str) -> None:
        """A remark on stderr, unless `--quiet`."""
        if not self.quiet:
            _say(message)

    def error(self, error: AkError) -> None:
        if not self.json:
            _say(f"error: {error.message}")
            if error.remedy:
                _say(error.remedy)
            return
        failure: dict[str, object] = {
            "schema_version": SCHEMA_VERSION,
            "error": error.message,
            "error_code": error.code,
            "exit_code": int(error.exit_code),
        }
        if error.remedy:
            failure["remediation"] = {"steps": [error.remedy]}
        print(_json(failure), file=sys.stderr)

    @contextmanager
    def progress(self, label: str) -> Iterator[Progress]:
        """A line on a terminal's stderr that counts up, and is gone afterwards."""
        visible = system.is_terminal(sys.stderr) and not self.quiet
        drawn_at = 0.0

        def report(done: int, total: int) -> None:
            nonlocal drawn_at
            if visible and time.monotonic() - drawn_at > _REDRAW_SECONDS:
                drawn_at = time.monotonic()
                amount = f"{done / total:.0%}" if total else f"{done:,}"
                print(f"\r{label} {amount}\x1b[K", end="", file=sys.stderr, flush=True)

        try:
            yield report
        finally:
            if drawn_at:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _json(value: object) -> str:
    import json  # costs two milliseconds, which text can do without

    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _say(message: str) -> None:
    out.stream.flush()
    lines = wrap(message) if system.is_terminal(sys.stderr) else [message]
    print(neutralise("\n".join(lines)), file=sys.stderr)


def width() -> int:
    """The columns to fill: the terminal's, at most 100, and 80 in a pipe."""
    try:
        return max(40, min(os.get_terminal_size().columns or 80, 100))
    except OSError:
        return 80


def wrap(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    """Prose as lines that fit. `indent` opens the first line and `hanging` the others."""
    if len(indent) + len(text) <= width() and "\n" not in text:
        return [indent + text]
    import textwrap  # costs a millisecond, which most routes can do without

    wrapper = textwrap.TextWrapper(
        width(),
        initial_indent=indent,
        subsequent_indent=" " * len(indent) if hanging is None else hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line for paragraph in text.splitlines() for line in wrapper.wrap(paragraph)]


def pasteable(words: Iterable[str], indent: str = "  ") -> Iterator[str]:
    """A command, quoted for the user's shell, and continued on more lines where it does not fit."""
    program, *rest = words
    line = indent + system.command_line([program])
    for number, word in enumerate(map(system.quote, rest), 1):
        if len(f"{line} {word}") + (2 if rest[number:] else 0) <= width():
            line += f" {word}"
        else:
            yield f"{line} {system.line_continuation()}"
            line = f"{' ' * len(indent)}  {word}"
    yield line


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Rows in aligned columns, under a heading line."""
    cells = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(map(str.ljust, row, widths)).rstrip()
        yield line if number else Heading(line)


out = Output()
