"""The user's words in the one plain form that every phrase is matched against."""

from __future__ import annotations

import re
import unicodedata

from agentkit.sdk.evidence import Span

# People give their reaction first. What follows is mostly a paste, and is slow to search.
_OPENING = 600
_TOKEN = re.compile(
    r"""
      ```[^`]*(?:```)? | ["“][^"“”\n]{16,}["”] | ^>.*    # someone else's words
    | \w[\w\u0300-\u036f'\u2019]*(?:[./-]\w+)*
    | <- | -> | [.,?!:;\n]
    """,
    re.VERBOSE | re.MULTILINE,
)
_STAND_INS = dict.fromkeys('`"“>', "_") | {"\n": "."}


class Sentence:
    """Lower-case words and punctuation, one space apart, with quotations blanked out.

    `Don't say "all the tests pass"!` reads `. dont say _ ! . `.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        tokens = [_STAND_INS.get(token[0], token) for token in _TOKEN.findall(text, 0, _OPENING)]
        joined = " ".join(tokens).lower().replace("'", "").replace("\u2019", "")
        self.plain = f". {unicodedata.normalize('NFC', joined)} . "
        self.length = sum(token[0].isalnum() for token in tokens)

    def locate(self, start: int, end: int) -> Span:
        """Where the words at `plain[start:end]` stand in the text as typed."""
        tokens = list(_TOKEN.finditer(self._text, 0, _OPENING))
        first, last = (self.plain.count(" ", 0, offset) - 1 for offset in (start, end))
        return tokens[first].start(), tokens[last].end()
