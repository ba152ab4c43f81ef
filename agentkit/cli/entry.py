"""The `ak` program. The commands that other programs call in a loop start without typer."""

from __future__ import annotations

import gc
import io
import os
import sys


def main() -> None:
    # Start-up allocates many objects and frees none, so early collections are wasted time.
    gc.set_threshold(100_000, 20, 100)
    arguments = sys.argv[1:]
    if arguments[:2] == ["hook", "prompt"] and not {"-h", "--help"} & set(arguments):
        from agentkit.hook.prompt import main as answer_prompt

        answer_prompt()
        status = 0
    else:
        status = _run(arguments)
    gc.freeze()  # nor is there any point in collecting on the way out
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    """Run a command, and turn whatever stops it into one message and an exit status."""
    from agentkit.cli.output import out
    from agentkit.errors import AkError

    # httpx would import its own command line, and with it click, pygments and rich.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # A pydantic plugin, such as a tracer, would be shown everything that we parse.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    # A stream that the caller closed (`2>&-`) is None.
    sys.stdout, sys.stderr = sys.stdout or _nowhere(), sys.stderr or _nowhere()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Known before parsing, so that a parsing error is JSON too.
    out.json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    try:
        try:
            return _dispatch(arguments)
        except SystemExit as ending:
            return int(ending.code or 0)
        finally:
            _flush()
    except BrokenPipeError:
        return 1
    except KeyboardInterrupt:
        failure = AkError("cancelled", "Cancelled.")
    except AkError as error:
        failure = error
    except OSError as error:
        failure = AkError("io_error", _describe(error))
    except Exception as error:
        if out.verbose:
            raise
        # Only the type is told: the error's own words may quote a secret or a transcript.
        message = f"ak met a fault of its own ({type(error).__name__})."
        failure = AkError("internal_error", message, remedy="Add --verbose to see where.")
    out.error(failure)
    return failure.exit_code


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
    from agentkit.cli.output import out

    words = [argument for argument in arguments[2:] if argument != "--json"]
    named = words[1] if len(words) == 2 and words[0] == "--explicit" else None
    if arguments[:2] == ["skills", "route"] and not any(map(_is_option, words[bool(named) :])):
        from agentkit.cli.route_output import route_and_print

        with out.reserving_stdout():
            return route_and_print([] if named else words, explicit=named)
    files = [word for word in words if word != "--validate-only"]
    if arguments[:2] == ["eval", "decision"] and len(files) == 1 and not _is_option(files[0]):
        from agentkit.cli.decision_output import compare_and_print

        with out.reserving_stdout():
            return compare_and_print(files[0], validate_only=files != words)
    from agentkit.cli.app import run

    return run(arguments)


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _describe(error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and not error.filename:  # as `os.getcwd` raises it
        return "The working directory no longer exists."
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}." if error.filename else f"{cause}."
