"""Added text that is written for a router and not for a reader: copied, or stuffed with words."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from math import ceil

from agentkit.features.improve.evaluation import Discount
from agentkit.sdk.routing import SkillText
from agentkit.sdk.terms import is_linking, stems_of, terms_of

# A word, and what follows it. Each part of a camelCase word is one, and so is each character of a
# script that is written without spaces.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"([{_UNSPACED}]|[A-Z]?[a-z]+(?=[A-Z])|[A-Z]+(?=[A-Z][a-z])|[^\W_{_UNSPACED}]+)([\W_]*)"
)
# Over a text's shape (n: a word that names something, l: a linking word, and a comma for any
# punctuation), three things that prose is not: a heap of nouns, single words, an endless clause.
_LIST = re.compile(r"n{9}|(?:n,){8}|[nl]{30}")
# A short sentence may well consist mostly of the requests' topic words, though not wholly.
_FEW, _SENTENCE, _MOSTLY, _WHOLLY = 6, 15, 0.55, 0.85


def copies(base: SkillText, candidate: SkillText, tasks: Mapping[str, str]) -> Iterator[Discount]:
    """The tasks whose wording the candidate newly repeats: 80% of the words, or 8, in a row."""
    pairs = zip(_fields(base), _fields(candidate), strict=True)
    changed = [(before, after) for before, after in pairs if before != after]
    old = stems_of(_words("\n".join(before for before, _ in changed)))
    new = stems_of(_words("\n".join(after for _, after in changed)))
    added = {size: _runs(new, size) - _runs(old, size) for size in range(3, 9)}
    for name, text in tasks.items():
        stems = stems_of(_words(text))
        size = min(ceil(0.8 * len(stems)), 8)
        if _runs(stems, size) & added.get(size, set()):
            yield Discount(source=name, words=size)


def wording_doubts(
    added: tuple[str, str], tasks: Sequence[str], neighbours: Mapping[str, str]
) -> Iterator[str]:
    """How `added_text` looks written for a router, not a reader. `neighbours` are descriptions."""
    listed, _ = added
    asked = _terms(" ".join(tasks)) | terms_of(" ".join(tasks))  # PowerShell, in parts and whole
    for text in added:
        terms = _terms(text)
        length = len(_words(text))
        share = _MOSTLY if length >= _SENTENCE else _WHOLLY
        if length >= _FEW and len(terms & asked) > share * len(terms):
            yield "is made mostly of the requests' own words"
    # Only English linking words are known, so any word of another alphabet counts as one.
    shape = "".join(
        ("n" if word.isascii() and not is_linking(word.lower()) else "l")
        + ("," if re.search(r"[,;:()|\n—]|\.\s", gap) else "")
        for word, gap in _WORD.findall(listed)
    )
    words, held = _words(listed), _terms(listed)
    if _LIST.search(shape) or len(words) > 2 * len(set(words)):
        yield "reads like a list of keywords"
    for name, description in neighbours.items():
        claimed = _terms(description)
        if len(held & claimed) >= max(4, _MOSTLY * len(claimed)):
            yield f"repeats most of the description of {name}, so the two may compete"


def added_text(base: SkillText, candidate: SkillText) -> tuple[str, str]:
    """What the listing and the body each say anew: all but the three-word runs that they had."""
    listing, body = map(_new_text, _fields(base), _fields(candidate))
    return listing, body


def _fields(text: SkillText) -> tuple[str, str]:
    """A host lists the description and the triggers as one text."""
    return "\n".join([text.description, *text.triggers]), text.body


def _new_text(old_text: str, new_text: str) -> str:
    if old_text == new_text:
        return ""
    old, new = _words(old_text), _words(new_text)
    size = min(3, len(old)) or 1
    known = _runs(old, size)
    starts = (start for start in range(len(new)) if tuple(new[start : start + size]) in known)
    kept = {place for start in starts for place in range(start, start + size)}
    written = _WORD.findall(unicodedata.normalize("NFKC", new_text))
    return "".join(word + (gap or " ") for n, (word, gap) in enumerate(written) if n not in kept)


def _words(text: str) -> list[str]:
    return [word.casefold() for word, _ in _WORD.findall(unicodedata.normalize("NFKC", text))]


def _terms(text: str) -> set[str]:
    return terms_of(" ".join(_words(text)))


def _runs(words: list[str], size: int) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(size)), strict=False))
