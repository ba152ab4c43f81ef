"""A prompt as phrases: short runs of terms, by which one wording is compared with another."""

import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

from agentkit.sdk.common_words import EVERYDAY
from agentkit.sdk.terms import is_linking, normalized, stems_of

Phrase = tuple[str, ...]
"""Distinct terms, sorted."""

# A job is named at the start of a sentence, and an instruction is tacked on at its end.
_LONGEST_PHRASE = 6
# The same holds for a prompt, whose middle is mostly what was pasted into it.
_FIRST_SENTENCES, _LAST_SENTENCES = 6, 3
_CHARACTERS_AT_EACH_END = 1500
# There is no stemmer here for other alphabets. Their words mostly change at the end.
_LETTERS_OF_A_STEM = 5

_FENCED = re.compile(r'(?s)(```|""").*?(?:\1|\Z)')
_SENTENCE_END = re.compile(r"[.!?;:](?:\s+|$)|[\n\u3002]")
_SIGN = re.compile(r"[=|{}\[\]<>$%\\\u2500-\u27bf]|\d[:.]\d+[:.]\d|(?<!\S)--?\w")
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3400-\u9fff"  # Thai to Chinese
_TOKEN = re.compile(
    r"(?P<address>https?://[!-~]+|[a-z0-9_.@~-]{0,80}/[a-z0-9_./-]+)"
    rf"|(?P<unspaced>[{_UNSPACED}]+)"
    r"|(?P<korean>[\uac00-\ud7af]+)"
    r"|(?P<katakana>[\u30a1-\u30ff]+)"
    # Hiragana is left out, as it writes grammar. The vowel signs of Indian scripts are letters.
    rf"|(?P<word>(?:[^\W_{_UNSPACED}\u3040-\u30ff\uac00-\ud7af]|[\u0900-\u0963\u0970-\u0dff])+)"
)


def sentences_of(prompt: str) -> list[str]:
    """Those at its start and its end, without fenced text, logs and code."""
    text = _FENCED.sub("\n", prompt)
    if len(text) > 2 * _CHARACTERS_AT_EACH_END:
        text = f"{text[:_CHARACTERS_AT_EACH_END]}\n{text[-_CHARACTERS_AT_EACH_END:]}"
    parts = _SENTENCE_END.split(normalized("NFKC", text))
    sentences = [part.strip() for part in parts if _is_prose(part)]
    del sentences[_FIRST_SENTENCES:-_LAST_SENTENCES]
    return sentences


def _is_prose(text: str) -> bool:
    """A line of a log or of code has more signs in it than people type."""
    signs = len(_SIGN.findall(text))
    return any(map(str.isalpha, text)) and (signs < 3 or signs * 4 < len(text.split()))


def phrases_of(sentence: str) -> list[Phrase]:
    """One, or the two ends of a long sentence. None if no word in it names anything."""
    terms = terms_in(sentence)
    if len(terms) <= _LONGEST_PHRASE:
        return [tuple(sorted(terms))] if terms else []
    return [tuple(sorted(terms[:_LONGEST_PHRASE])), tuple(sorted(terms[-_LONGEST_PHRASE:]))]


def terms_in(text: str) -> list[str]:
    """In order, each once. Numbers do not count, so "issue 7" and "issue 12" are alike."""
    tokens = _TOKEN.finditer(text.casefold())
    return list(dict.fromkeys(term for each in tokens for term in _terms(each.lastgroup, each[0])))


@lru_cache(maxsize=1 << 15)
def _terms(kind: str | None, token: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, _split(kind, token)))


def _split(kind: str | None, token: str) -> Iterator[str]:
    if kind == "address":
        yield re.sub(r"\d+", "0", token.partition("#")[0].rstrip("./,)"))
    elif kind == "unspaced":
        yield from map("".join, pairwise(token))
    elif kind == "korean":
        yield token[:2]  # most stems have two syllables, and endings follow without a space
    elif kind == "katakana":
        yield token
    elif token.isascii():
        if len(token) > 1 and not is_linking(token) and not any(map(str.isdigit, token)):
            yield stems_of([token])[0]
    elif not is_linking(token):
        yield token[:_LETTERS_OF_A_STEM]


def is_everyday(term: str) -> bool:
    """Whether it turns up in requests on any subject."""
    return term in _everyday()


@cache
def _everyday() -> frozenset[str]:
    return frozenset(stems_of(EVERYDAY.split()))
