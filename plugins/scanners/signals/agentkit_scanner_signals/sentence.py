"""The user's words in the one plain form that every phrase is matched against."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import islice

from agentkit.sdk.evidence import Span

STOPS = frozenset(".?!\n")
BREAKS = STOPS | {",", ":", ";", "-", "\u2014"}

# People give their reaction first. What follows is mostly a paste.
_OPENING = 600
_TOKEN = re.compile(
    r"""
    ( \w[\w\u0300-\u036f'\u2019]*(?:[./-]\w+)* | <- | [.,?!:;\n\u2014] | -(?=\ ) )
    | ```[^`]*(?:```)? | ["“][^"“”\n]{16,}["”] | ^>.*    # someone else's words
    """,
    re.VERBOSE | re.MULTILINE,
)
_NEGATED = "is are was were do does did has have had could should would"
_CONTRACTIONS = {
    **{f"{verb}nt": (verb, "not") for verb in _NEGATED.split()},
    **{f"{word}s": (word, "is") for word in ("it", "that", "there", "what", "where")},
    **{f"{word}ve": (word, "have") for word in ("i", "you", "we", "they", "should")},
    **{f"{word}re": (word, "are") for word in ("you", "they")},
    **dict.fromkeys(("cant", "cannot"), ("can", "not")),
    "wont": ("will", "not"),
    "im": ("i", "am"),
    "pls": ("please",),
}


@lru_cache(maxsize=8)  # a message is read for its signs, and then for its language
def words_of(text: str) -> list[str]:
    """Lower-case words and punctuation, with contractions spelled out and quotations blanked.

    `Don't say "all the tests pass"!` reads `do not say _ !`, and a line break closes the list.
    """
    return _plain([*_TOKEN.findall(text, 0, _OPENING), "\n"])


def locate(text: str, ranges: list[range]) -> tuple[Span, ...]:
    """Where each range of `words_of(text)` stands in the text as typed."""
    if not ranges:
        return ()
    tokens = _TOKEN.finditer(text, 0, _OPENING)
    each_word = (token.span() for token in tokens for _ in _plain([token[1]]))
    spans = list(islice(each_word, max(words.stop for words in ranges)))
    return tuple((spans[words[0]][0], spans[words[-1]][1]) for words in ranges)


def _plain(tokens: list[str]) -> list[str]:
    joined = " ".join([token or "_" for token in tokens])
    joined = unicodedata.normalize("NFC", joined.lower().replace("'", "").replace("\u2019", ""))
    words = joined.split(" ")
    if _CONTRACTIONS.keys().isdisjoint(words):
        return words
    return [part for word in words for part in _CONTRACTIONS.get(word, (word,))]
