"""Reducing an intent to the few plain words that a search may carry."""

import re
import unicodedata
from typing import NamedTuple

from agentkit.core.redaction import Redactor
from agentkit.sdk.redaction import CODE, NUMBER, PATH
from agentkit.sdk.terms import STOP_WORDS

MOST_BYTES = 128

# Redaction spares short commands so that excerpts stay readable; a search needs none of them.
_BACKTICKS = re.compile(r"`[^`]*`")
_BREAKS = re.compile(r"\[redacted-\w+\]|['’](?:s|re|ve|ll|d|m)\b|[\s,;。、]")
_PUNCTUATION = "\"'“”‘’«»()[]*.!?:…"
# Names of technologies that would otherwise pass for numbers or code: s3, k8s, next.js, c++.
_TECHNOLOGY = re.compile(r"(?!v\d)[a-z]{1,2}\d\d?[a-z]?|[a-z]{3,5}\.js|c\+\+|[cf]#")
_IDENTIFIER = re.compile(r"^[a-z]{2,}[A-Z][a-z]|[A-Za-z]{25}|^-")
# "help me" and "I would like" are courtesy here, and Go is a language.
_UNSENT = STOP_WORDS.union(["help", "like"]) - {"go"}


class Keywords(NamedTuple):
    """What may be sent, and the kinds of thing that were taken out."""

    text: str
    redactions: tuple[str, ...]


def keywords(intent: str, redactor: Redactor) -> Keywords:
    """Redact, then keep only plain words: what no rule knows must not leave either."""
    visible = "".join(c for c in intent if unicodedata.category(c) != "Cf")
    redacted = redactor.redact(unicodedata.normalize("NFKC", visible))
    prose, commands = _BACKTICKS.subn(" ", redacted.text)
    removed = {*redacted.counts, *([CODE] if commands else [])}
    words: list[str] = []
    for piece in _BREAKS.split(prose):
        word = piece.strip(_PUNCTUATION)
        lowered = word.lower()
        if lowered in _UNSENT or lowered in words or re.search(r"^\W*$|n['’]t$", lowered):
            continue
        if kind := _unfit(word):
            removed.add(kind)
        elif len(" ".join([*words, lowered]).encode()) <= MOST_BYTES:
            words.append(lowered)
    return Keywords(" ".join(words), tuple(sorted(removed)))


def _unfit(word: str) -> str | None:
    """What it is, unless it is a plain word."""
    if _TECHNOLOGY.fullmatch(word.lower()):
        return None
    if "/" in word or "\\" in word:
        return PATH
    if any(map(str.isdigit, word)):
        return NUMBER
    letters = all(c == "-" or unicodedata.category(c)[0] in "LM" for c in word)
    return None if letters and not _IDENTIFIER.search(word) else CODE
