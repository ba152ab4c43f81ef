"""Lines as tools print them: behind a line number, a file's name or a diff's sign."""

import re
from collections.abc import Iterator

from agentkit.sdk.redaction import Span

# `  12→`, `12<tab>`, `12 | `, `12:`, `a.csv:12:`, `a.csv-12-`, `a.csv:`, `web-1  | `, `+` and `> `.
GUTTER = (
    r"(?: {0,8}+\d{1,7}(?:→|\t|\\t| ?[|│] |[:-](?!\d\d[:-]))"
    r"|[\w./~-]{0,200}?\.\w{1,12}+(?::\d{1,7}:|-\d{1,7}-|:(?![\s\d/]))"
    r"|[\w.-]{1,64}[-_]\d {1,32}+\| |[<>] )?(?:[+-](?!-))?"
)


def contents(text: str, start: int = 0) -> Iterator[Span]:
    """Each line from `start` on, without its gutter and its ending, which may be escaped."""
    line = re.compile(rf"{GUTTER}((?:[^\r\n\\]++|\\(?!n|r\\n))*+)(?:\r\n?|\n|(?:\\r)?\\n|\Z)")
    return (match.span(1) for match in line.finditer(text, start))
