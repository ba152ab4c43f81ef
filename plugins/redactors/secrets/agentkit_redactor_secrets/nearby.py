"""Credentials that stand a few words from their name, in no fixed form.

Sentences, tables and calls are too many to list: "use X as the password", `| password | X |`,
`setPassword("X")`. So here the value has to speak for itself.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agentkit.sdk.redaction import SECRET, Span, lines_with
from agentkit_redactor_secrets import vocabulary
from agentkit_redactor_secrets.values import is_key, stands_out

# Counted in words, so that a marker, being one word, brings nothing new within reach.
_BEFORE, _AFTER = 5, 12
_WORD = r"[^\s\"'`,;:=()|<>\\，。是为は]++"
_HINTS = ("creds", "securestring", "sudo -s", "net user")
_NO_VALUE = ("=", "(")


class Nearby(NamedTuple):
    """The accepted words around a label, on its line."""

    name: str
    cues: tuple[str, ...]
    label: str
    accept: Callable[[str], bool]
    certain: bool = False
    category: str = SECRET

    def find(self, text: str) -> Iterable[Span]:
        lowered = vocabulary.lowered(text)
        for line in lines_with(lowered, self.cues):
            labels = [match.end() for match in re.compile(self.label).finditer(lowered, *line)]
            if not labels:
                continue
            words = [match.span() for match in re.compile(_WORD).finditer(lowered, *line)]
            named = {bisect(words, (end,)) - 1 for end in labels}
            around = {
                word for at in named for word in words[max(0, at - _BEFORE) : at + _AFTER + 1]
            }
            for start, end in around - {words[at] for at in named}:
                value = text[start:end].rstrip(".?]}")
                if not text.startswith(_NO_VALUE, end) and self.accept(value):
                    yield start, start + len(value)


RULES = (
    Nearby(
        "near-password",
        (*vocabulary.PASSWORD_CUES, *_HINTS),
        "|".join((vocabulary.PASSWORD, *_HINTS)),
        stands_out,
    ),
    Nearby("near-secret", vocabulary.SECRET_CUES, rf"{vocabulary.SECRET}|key\b", is_key),
)
