"""Credentials that stand a few words from their name, in no fixed form.

Sentences, tables and calls are too many to list: "use X as the password", `| password | X |`,
`setPassword("X")`. So here the value has to speak for itself.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets import vocabulary
from agentkit_redactor_secrets.values import is_chosen, is_key, stands_out

# Counted in words, so that a marker, being one word, brings nothing new within reach.
_BEFORE, _AFTER = 5, 12
# Scripts that are written without blanks, or with endings glued on, part words as blanks do.
_BREAK = r"\s\"'`,;:=()|<>\\\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_NEXT = rf"(?:(?!\n)[{_BREAK}]){{1,64}}+[^{_BREAK}]{{0,512}}+"
_OWN = rf"([^{_BREAK}]{{0,256}}+)"
_FARTHEST = 512
_HINTS = ("creds", "securestring", "sudo -s", "net user")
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
        lower = vocabulary.lowered(text)
        for stretch in self._stretches(lower, vocabulary.places(text, self.cues)):
            for word in re.compile(f"[^{_BREAK}]{{{self.shortest},}}").finditer(text, *stretch):
                value = word[0].rstrip(".?]}")
                if not text.startswith(_NO_VALUE, word.end()) and self.accept(value):
                    yield word.start(), word.start() + len(value)

    def _stretches(self, lower: str, places: list[int]) -> Iterable[Span]:
        """The words before and after each label, without the word that holds it."""
        read = 0
        for place in places:
            if place < read or not (label := re.compile(self.label).match(lower, place)):
                continue
            backwards = lower[max(0, place - _FARTHEST) : place][::-1]
            before = re.match(f"{_OWN}(?:{_NEXT}){{0,{_BEFORE}}}", backwards)
            after = re.compile(f"{_OWN}(?:{_NEXT}){{0,{_AFTER}}}").match(lower, label.end())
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
        rf"{vocabulary.SECRET}(?!(?<=token)s\W+\d)|key\b",
        is_key,
        16,
    ),
)
