"""Text as terms, for comparing one wording with another."""

from __future__ import annotations

import re
import unicodedata

from Stemmer import Stemmer

_LINKING_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also an and any are as at be been before between but by can could d
        did do does don each for from had has have how i if in into is it its just ll m me more my
        no not of on onto or our out over please re s should so some such t than that the their
        them then there these they this those through to up us ve via was we were what when where
        whether which while who why will with without would you your""",
    )
)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def stems_of(words: list[str]) -> list[str]:
    stems: list[str] = Stemmer("english").stemWords(words)
    return stems


def is_linking(word: str) -> bool:
    """Whether a word holds a sentence together, rather than naming anything."""
    return word in _LINKING_WORDS


def terms_of(text: str) -> set[str]:
    """The stems of the words that name something."""
    return set(stems_of([word for word in words_of(text) if not is_linking(word)]))
