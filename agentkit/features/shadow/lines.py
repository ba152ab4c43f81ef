"""Reading a file of requests or of results, one line at a time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from agentkit.core.files import open_input
from agentkit.sdk.errors import AkError
from agentkit.sdk.text import byte_size


def read_lines(source: str, limit: int, code: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number. `-` is standard input."""
    with open_input(source, code) as file:
        for number, data in enumerate(iter(partial(file.readline, limit + 2), b""), 1):
            if len(data.removesuffix(b"\n").removesuffix(b"\r")) > limit:
                raise AkError(code, f"Line {number} is larger than {byte_size(limit)}.")
            try:
                text = data.decode("utf-8-sig").strip()
            except UnicodeDecodeError:
                message = f"Line {number} is not UTF-8 text."
                raise AkError(code, message, remedy="Save the file as UTF-8.") from None
            if text:
                yield number, text
