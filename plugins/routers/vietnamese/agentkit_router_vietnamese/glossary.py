"""Word-for-word translation, of text typed with or without diacritics."""

from __future__ import annotations

import re
from functools import cache
from unicodedata import normalize

from agentkit.sdk.routing import Phrase

_LONGEST_ENTRY = 6
# An entry's first translation is the usual one; the others count for this much.
_ALTERNATIVE = 0.5


class Glossary:
    def __init__(self, text: str) -> None:
        self._exact: dict[str, str] = {}
        self._plain: dict[str, list[str]] = {}
        """By spelling without diacritics, which several entries may share."""
        for line, plain in zip(text.splitlines(), _plain(text).splitlines(), strict=True):
            entries, equals, english = line.partition("=")
            if equals and not line.startswith("#"):
                for entry, spelling in zip(entries.split(","), plain.split(","), strict=False):
                    self._exact[entry.strip()] = english
                    self._plain.setdefault(spelling.partition("=")[0].strip(), []).append(english)
        self._words = frozenset(" ".join(self._exact).split())

    def translate(self, intent: str, cues: frozenset[str]) -> list[Phrase]:
        """The English for the longest entries, left to right; none for another language."""
        words = re.findall(r"[^\W_]+", normalize("NFC", intent).lower())
        marked = {word for word in words if not word.isascii() and word in self._words}
        # One borrowed word or name does not make a long English request foreign.
        if len(marked | cues.intersection(words)) < min(2, len(words) / 5):
            return []
        phrases: list[Phrase] = []
        start = 0
        while start < len(words):
            for end in range(min(len(words), start + _LONGEST_ENTRY), start, -1):
                source = " ".join(words[start:end])
                if senses := self._senses(source, typed_with_marks=bool(marked)):
                    phrases += _phrases(source, senses)
                    break
            start = end
        return list(dict.fromkeys(phrases))

    def _senses(self, source: str, typed_with_marks: bool) -> list[str]:
        if typed_with_marks and source in self._exact:
            return [self._exact[source]]
        # Whoever types diacritics means a lone word as it stands. Several words are recognisable
        # even with a mark left out or misplaced.
        if typed_with_marks and " " not in source:
            return []
        return list(dict.fromkeys(self._plain.get(_plain(source), ())))


@cache
def read_glossary(path: str) -> Glossary:
    with open(path, encoding="utf-8-sig") as file:
        return Glossary(normalize("NFC", file.read()))


def _phrases(source: str, senses: list[str]) -> list[Phrase]:
    """The senses that one spelling may have share its weight."""
    return [
        Phrase(english.strip(), (_ALTERNATIVE if rank else 1.0) / len(senses), source)
        for sense in senses
        for rank, english in enumerate(sense.split(","))
        if english.strip()
    ]


def _plain(text: str) -> str:
    # Unicode does not take the stroke of đ for a mark.
    return re.sub(r"[\u0300-\u036f]", "", normalize("NFD", text)).replace("đ", "d")
