"""The `ak` program: it finds the command, runs it, and turns any failure into one message."""

from __future__ import annotations

import gc
import io
import os
import sys

from agentkit.core import resolve
from agentkit.core.plugins import COMMANDS, PluginError, frames_of, load, recall, remember
from agentkit.sdk.errors import AkError
from agentkit.sdk.output import out
from agentkit.sdk.system import is_closed_pipe


def main() -> None:
    status = _run(sys.argv[1:])
    if "atexit" not in sys.modules and "threading" not in sys.modules:
        # Nothing waits for the end, and freeing every module is a twentieth of a route's time.
        os._exit(status)
    gc.freeze()  # nor is there any point in collecting on the way out
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    """Run a command, and turn whatever stops it into one message and an exit status."""
    # httpx would import its own command line, and with it click, pygments and rich.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    _prepare_streams()
    # Known before parsing, so that a parsing error is JSON too.
    out.json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    try:
        try:
            return _dispatch(arguments)
        except SystemExit as ending:
            return int(ending.code or 0)
        finally:
            _flush()
    except KeyboardInterrupt:
        failure = out.interruption
    except AkError as error:
        failure = error
        if out.verbose and isinstance(error, PluginError):
            out.note("\n".join(frames_of(error.fault)))
    except OSError as error:
        if is_closed_pipe(error):
            return 1
        failure = AkError("io_error", _describe(error))
    except Exception as error:
        if out.verbose:
            raise
        # Only the type is told: the error's own words may quote a secret or a transcript.
        message = f"ak met a fault of its own ({type(error).__name__})."
        failure = AkError("internal_error", message, remedy="Add --verbose to see where.")
    out.error(failure)
    return failure.exit_code


def _prepare_streams() -> None:
    # A stream that the caller closed (`2>&-`) is None.
    sys.stdout, sys.stderr = sys.stdout or _nowhere(), sys.stderr or _nowhere()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the same bytes on every system and in any locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try to write the same bytes on its way out, and complain in its own words.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _nowhere() -> io.TextIOWrapper:
    return open(os.devnull, "w", errors="replace")


def _dispatch(arguments: list[str]) -> int:
    """Take the command's shortcut if it has one that applies; otherwise parse with typer."""
    recalled = recall(COMMANDS)
    commands = recalled or load(COMMANDS)
    wants_help = not arguments or not {"-h", "--help"}.isdisjoint(arguments)
    quick = [
        command
        for command in commands.declarations
        if command.shortcut and arguments[: command.name.count(" ") + 1] == command.name.split()
    ]
    # Only what must start at once fills the cache, so a preview or a refusal writes nothing.
    if not recalled and (quick or wants_help):
        remember(commands)
    if quick and not wants_help:
        with out.reserving_stdout():
            status = resolve(quick[0].shortcut)(arguments[quick[0].name.count(" ") + 1 :])
        if status is not None:
            return int(status)
    from agentkit.core.cli.app import run

    # A plugin that was broken gets another try, now that a few milliseconds do not matter.
    return run(load(COMMANDS) if recalled and recalled.failures else commands, arguments)


def _describe(error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and not error.filename:  # as `os.getcwd` raises it
        return "The working directory no longer exists."
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}." if error.filename else f"{cause}."
