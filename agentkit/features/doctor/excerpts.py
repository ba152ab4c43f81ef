"""Narrowing long texts to the few lines that slow rules need to read.

Python's own patterns read a few megabytes a second, and a thousand Skills hold some forty. RE2
reads hundreds, in one pass, but cannot look around a match. So it finds the lines where a rule
may match, and the rule itself then reads only those. RE2 does not install everywhere, so a caller
with that much to read brings it.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

Engine = Callable[[bytes], re.Pattern[bytes]]
"""Compiles a pattern, as `re.compile` and `re2.compile` do."""


class TextLines(NamedTuple):
    """Some whole lines of a text."""

    line: int
    """The number of the first, from 1."""
    content: bytes


class Sieve:
    """A pattern for UTF-8, in the syntax of its engine."""

    def __init__(
        self, pattern: str, engine: Engine, *, lines_before: int = 0, lines_after: int = 0
    ) -> None:
        self._pattern = engine(f"(?:{pattern}).*".encode())
        self._before, self._after = lines_before, lines_after

    def matches(self, content: bytes) -> bool:
        return self._pattern.search(content) is not None

    def excerpts(self, content: bytes) -> Iterator[TextLines]:
        """The lines of each match with those around them. Any that touch are joined."""
        line, counted_to = 1, 0
        for start, end in self._spans(content):
            line += content.count(b"\n", counted_to, start)
            counted_to = start
            yield TextLines(line, content[start:end])

    def _spans(self, content: bytes) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for found in self._pattern.finditer(content):
            start, end = found.span()
            start = content.rfind(b"\n", 0, start) + 1
            for _ in range(self._before):
                start = content.rfind(b"\n", 0, max(0, start - 1)) + 1
            for _ in range(self._after):
                end = content.find(b"\n", end + 1) % (len(content) + 1)
            if spans and start <= spans[-1][1] + 1:
                start = spans.pop()[0]
            spans.append((start, end))
        return spans
