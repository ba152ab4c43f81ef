"""Text that the user hands to a command, as a file or on standard input: bounded, and UTF-8."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import AnyStr, BinaryIO

from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.text import byte_size, without_bom


def _open(source: str, code: str, exit_code: Exit) -> BinaryIO:
    """The file that the user named, or standard input for `-`."""
    try:
        return open(0 if source == "-" else source, "rb", closefd=source != "-")
    except OSError as error:
        raise AkError(code, f"Cannot read {source}: {error.strerror}.", exit_code) from error


def read_input(source: str, limit: int, code: str, exit_code: Exit = Exit.FAILURE) -> str:
    """The UTF-8 text, without a BOM, of the file that the user named (`-` is standard input)."""
    with _open(source, code, exit_code) as file:
        data = file.read(limit + 1)
    name = "The input" if source == "-" else source
    if len(data) > limit:
        raise AkError(code, f"{name} is larger than {byte_size(limit)}.", exit_code)
    return decode(data, name, code, exit_code)


def read_lines(
    source: str, limit: int, code: str, exit_code: Exit = Exit.FAILURE
) -> Iterator[tuple[int, bytes]]:
    """The `numbered` lines of a JSON Lines file as they arrive, each of at most `limit` bytes."""
    with _open(source, code, exit_code) as file:
        for number, data in enumerate(iter(partial(file.readline, limit + 2), b""), 1):
            if len(data.removesuffix(b"\n").removesuffix(b"\r")) > limit:
                raise AkError(code, f"Line {number} is larger than {byte_size(limit)}.", exit_code)
            yield from numbered([data], number)


def numbered(lines: Iterable[AnyStr], start: int = 1) -> Iterator[tuple[int, AnyStr]]:
    """The records of JSON Lines, each with its line's number, without BOMs and blank lines."""
    for number, line in enumerate(lines, start):
        if record := without_bom(line).strip():
            yield number, record


def decode(data: bytes, name: str, code: str, exit_code: Exit = Exit.FAILURE) -> str:
    """UTF-8 as text, without a BOM; an error that names the line for anything else."""
    if (nul := data.find(b"\0")) >= 0:  # valid UTF-8, yet it hides each word from every rule
        line = data.count(b"\n", 0, nul) + 1
        message = f"{name} is not UTF-8 text: it has NUL bytes (line {line}), as UTF-16 does."
        raise AkError(code, message, exit_code, "Save it as UTF-8.")
    try:
        return without_bom(data.decode())
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"{name} is not UTF-8 text (line {line})."
        raise AkError(code, message, exit_code, "Save it as UTF-8.") from None
