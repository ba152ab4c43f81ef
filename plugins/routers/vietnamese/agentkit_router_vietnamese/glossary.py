"""Word-for-word translation, of text typed with or without diacritics."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from unicodedata import normalize

from agentkit.sdk.routing import Phrase

_LONGEST_ENTRY = 6
# An entry's first translation is the usual one; the others count for this much.
_ALTERNATIVE = 0.5


class Glossary:
    """Entries with their English, which is empty for a word of grammar."""

    def __init__(self, text: str) -> None:
        lines = (line.partition("=") for line in text.splitlines() if not line.startswith("#"))
        self._english = {
            entry.strip(): english
            for entries, equals, english in lines
            if equals
            for entry in entries.lower().split(",")
        }
        self._entries = "\n".join(self._english)
        self._words = frozenset(self._entries.split())
        self._by_plain: dict[str, list[str]] = {}
        plain_entries = _plain(self._entries).splitlines()
        for plain, english in zip(plain_entries, self._english.values(), strict=False):
            self._by_plain.setdefault(plain, []).append(english)

    def translate(self, intent: str, cues: frozenset[str]) -> list[Phrase]:
        """The English for the longest entries, left to right; none for another language."""
        text = " ".join(normalize("NFC", intent).lower().split())
        spans = list(_spans(text))
        words = [text[start:end] for start, end in spans]
        marked = set(filter(self._is_marked_word, words))
        # One borrowed word or name does not make a long English request foreign.
        if len(marked | cues.intersection(words)) < min(2, len(words) / 5):
            return []
        phrases: list[Phrase] = []
        done = 0
        for first, (start, _) in enumerate(spans):
            for _, end in reversed(spans[first : first + _LONGEST_ENTRY]) if start >= done else ():
                if senses := self._senses(text[start:end], typed_with_marks=bool(marked)):
                    phrases += _phrases(text[start:end], senses)
                    done = end
                    break
        return list(dict.fromkeys(phrases))

    def _is_marked_word(self, word: str) -> bool:
        return not word.isascii() and word in (self._entries if _unspaced(word) else self._words)

    def _senses(self, source: str, typed_with_marks: bool) -> list[str]:
        if typed_with_marks and source in self._english:
            return [self._english[source]]
        # Whoever types diacritics means a lone word as it stands. Several words are recognisable
        # even with a mark left out or misplaced.
        if typed_with_marks and " " not in source:
            return []
        return list(dict.fromkeys(self._by_plain.get(_plain(source), ())))


@cache
def read_glossary(path: str) -> Glossary:
    with open(path, encoding="utf-8-sig") as file:
        return Glossary(normalize("NFC", file.read()))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each word starts and ends. In Chinese and Japanese every letter may."""
    start = 0
    for is_word, run in groupby(text, lambda c: c.isalnum() and not _unspaced(c)):
        end = start + len(list(run))
        if is_word:
            yield start, end
        else:
            yield from ((at, at + 1) for at in range(start, end) if _unspaced(text[at]))
        start = end


def _unspaced(letters: str) -> bool:
    return "\u3040" <= letters <= "\u9fff"


def _phrases(source: str, senses: list[str]) -> list[Phrase]:
    """The senses that one spelling may have share its weight."""
    if not all(map(str.strip, senses)):
        return []  # Grammar is far more frequent than any word that is spelt like it.
    return [
        Phrase(english.strip(), (_ALTERNATIVE if rank else 1.0) / len(senses), source)
        for sense in senses
        for rank, english in enumerate(sense.split(","))
    ]


def _plain(text: str) -> str:
    # Unicode does not take the stroke of đ for a mark.
    return re.sub(r"[\u0300-\u036f]", "", normalize("NFD", text)).replace("đ", "d")
