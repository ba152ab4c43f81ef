"""Credentials that stand a few words from their name, in no fixed form.

Sentences, tables and calls are too many to list: "use X as the password", `| password | X |`,
`setPassword("X")`. So here the value has to speak for itself.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets import vocabulary
from agentkit_redactor_secrets.values import is_chosen, is_key, stands_out

# Counted in words, so that a marker, being one word, brings nothing new within reach.
_BEFORE, _AFTER = 5, 12
# Scripts that are written without blanks, or with endings glued on, part words as blanks do.
_GAP = r" \t\r\"'`,;:=()|<>\\\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_BREAK = rf"\s{_GAP}"
_NEXT = rf"[{_GAP}]{{1,64}}+[^{_BREAK}]{{0,512}}+"
_BACKWARDS, _FORWARDS = (
    rf"([^{_BREAK}]{{0,256}}+)(?:{_NEXT}){{0,{words}}}+" for words in (_BEFORE, _AFTER)
)
_FARTHEST = 512
_HINTS = ("creds", "securestring", "sudo -s", "net user", "wifi", "wi-fi")
_NO_VALUE = ("=", "(")


class Nearby(NamedTuple):
    """The accepted words around a label, on its line."""

    name: str
    cues: tuple[str, ...]
    label: str
    accept: Callable[[str], bool]
    shortest: int = 6
    certain: bool = False
    category: str = SECRET

    def find(self, text: str) -> Iterable[Span]:
        if not (places := vocabulary.places(text, self.cues)):
            return
        words = re.compile(f"[^{_BREAK}]{{{self.shortest},}}")
        accept = cache(self.accept)
        for stretch in self._stretches(vocabulary.lowered(text), places):
            for word in words.finditer(text, *stretch):
                value = word[0].rstrip(".?]}")
                if not text.startswith(_NO_VALUE, word.end()) and accept(value):
                    yield word.start(), word.start() + len(value)

    def _stretches(self, lower: str, places: list[int]) -> Iterable[Span]:
        """The words before and after each label, without the word that holds it."""
        labels, read = re.compile(self.label), 0
        for label in filter(None, (labels.match(lower, place) for place in places)):
            if (place := label.start()) < read:
                continue
            before = re.match(_BACKWARDS, lower[max(0, place - _FARTHEST) : place][::-1])
            after = re.compile(_FORWARDS).match(lower, label.end())
            if before and after:
                read = after.end(1)
                yield place - before.end(), place - before.end(1)
                yield read, after.end()


RULES = (
    Nearby(
        "near-password",
        (*vocabulary.PASSWORD_CUES, *_HINTS),
        "|".join((vocabulary.PASSWORD, *_HINTS)),
        stands_out,
    ),
    Nearby("near-login", vocabulary.LOGIN_CUES, "|".join(vocabulary.LOGIN_CUES), is_chosen),
    Nearby(
        "near-secret",
        vocabulary.SECRET_CUES,
        rf"{vocabulary.SECRET}(?!(?<=token)s\W+\d+\b)|key\b",
        is_key,
        16,
    ),
)
