"""A person's numbers: cards, bank accounts, national ids, phones, one-time codes and PINs.

One scan finds every number in the text. Each is then known by its form, or by a name before it,
after it or above its column. None is certain: a Skill may well give a support line or a test card.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from agentkit.sdk.redaction import NUMBER, Span
from agentkit_redactor_personal.formats import FORMATS, compiled
from agentkit_redactor_personal.labels import LABELS, Label

# Groups of digits and capitals, from the first digit on. Hashes and ids have small letters too.
_NUMBER = (
    r"(?a)[0-9](?<![0-9].)(?:(?<![a-z].)|(?<=\\[nt].)|(?<=\b[a-z]{2}.)(?=\d{6}))"
    r"(?=[\dA-Z ./()-]{2})[\dA-Z]*+(?:(?:[./-]| ?[ )-] ?| ?\()\d[\dA-Z]*+){0,12}+(?![a-wyz])"
)
# Dates, fractions, versions, addresses and ranges of years.
_NOT_PERSONAL = (
    r"(?:(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)(?:[ T]\d\d?)?"
    r"|\d+\.\d+Z?|\d\d?\.\d+\.\d\d?|\d{1,3}(?:\.\d{1,3}){3}|(?:19|20)\d\d ?- ?(?:19|20)\d\d"
)
_UNIT = r"[a-z_%]|-[a-z]| (?i:ms|s|seconds|times|bytes|[kmg]b|px|rows|lines|tokens|users)\b"
_LEAD = r"(?a)(?:[+(]{1,2}|\b[A-Z]-|(?<!\\)\b[A-Za-z]{1,3})\Z"
_NEXT_IN_LIST = r"[\s,;/*•-]*(?:and |or |\d\d?[.)] )?"
_YEAR = r".*\b(?:in|since|from|of|by|until) (?:19|20)\d\d"
_NAMED_AFTER = r"(?: (?:is|as|es|est|ist|é|è|là) | ?[是为がは])([^.,;\n]{2,40})"
_CONTEXT = 64
_DELIMITERS = "|\t,;"


def _fold(text: str) -> str:
    """Lower case, without the accents of Latin, Greek and Cyrillic letters."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    return unicodedata.normalize("NFC", bare).replace("đ", "d")


@cache
def _pattern(label: Label) -> re.Pattern[str]:
    """A name, then the few words before the number. Unspaced scripts have no word boundary."""
    names = "|".join(name.strip() for name in _fold(label.names).split(","))
    letter = "a-zа-я"
    words = rf"(?:(?:[^\W\d_]|['’]){{1,12}}+(?:[^\w\n!?]|_){{0,6}}+){{0,{label.reach}}}"
    name = rf"(?:(?<![{letter}])|(?![{letter}]))(?:{names.replace(' ', '[ _.-]?')})"
    return re.compile(rf"{name}(?:(?<![{letter}])|(?![{letter}]))[\W_]{{0,8}}+{words}\s{{0,8}}\Z")


@lru_cache(maxsize=1024)
def _labels(before: str) -> list[Label]:
    """The labels that a text ends with. A full stop ends their reach, unless it shortens a word."""
    before = re.sub(r"(?<=[a-z])(?=[A-Z])|\\[nt]|\[redacted-\w+\]", " ", before)
    sentence = _fold(re.split(r"(?<=\w{5})\. |。", before)[-1])
    return [label for label in LABELS if sentence and _pattern(label).search(sentence)]


def _plain(text: str) -> str:
    """With ASCII digits, blanks and dashes for their look-alikes, each in its place."""
    if text.isascii():
        return text
    for character in set(text.encode(errors="ignore").translate(None, bytes(range(128))).decode()):
        kind = unicodedata.category(character)
        plain = {"Zs": " ", "Pd": "-"}.get(kind, "+" if character == "＋" else "")
        if plain := str(int(character)) if kind == "Nd" else plain:
            text = text.replace(character, plain)
    return text


def _by_form(text: str, start: int, end: int) -> Iterator[tuple[str, Span]]:
    """The formats that overlap a number. Letters and brackets may reach beyond its digits."""
    first, last = max(0, start - 20), end + 36
    near = text[first:last].replace("\\n", "  ").replace("\\t", "  ")
    for form in FORMATS:
        for match in compiled(form).finditer(near):
            span = first + match.start(), first + match.end()
            overlaps = span[0] < end and start < span[1] and first < span[0] + (not first)
            if overlaps and form.is_valid(re.sub(r"\W", "", match[0]).upper()):
                yield form.kind, span


def _heading(text: str, start: int, end: int, headers: dict[str, str]) -> str:
    """The heading over a number that fills a cell. `headers` keeps each delimiter's last header."""
    if text[start - 1 : start] == ":":  # a field of JSON, as most numbers are
        return ""
    opening = text.rfind("\n", max(0, start - 1000), start) + 1
    left, right = text[max(opening, start - 1000) : start], text[end : end + 8].lstrip(" \"'`")
    delimiter = left.rstrip(" \"'`+(")[-1:] or right[:1]
    if not delimiter or delimiter not in _DELIMITERS or right[:1] not in f"{delimiter}\r\n":
        return ""
    for line in reversed(text[max(0, opening - 4000) : opening].splitlines()):
        if delimiter not in line:
            break
        if not re.search(r"\d{3}|---", line):
            headers[delimiter] = line
    cells = headers.get(delimiter, "").split(delimiter)
    column = re.sub(r'"[^"]*"', "", left).count(delimiter)
    return cells[column] if column < len(cells) else ""


@lru_cache(maxsize=1)
def _numbers(text: str) -> list[tuple[str, Span]]:
    """Each personal number's kind and place."""
    text = _plain(text)
    found: list[tuple[str, Span]] = []
    labels: list[Label] = []
    headers: dict[str, str] = {}
    previous = 0
    not_personal, unit, lead, named_after = map(
        re.compile, (_NOT_PERSONAL, _UNIT, _LEAD, _NAMED_AFTER)
    )
    for number in re.finditer(_NUMBER, text):
        start, end = number.span()
        if end - start < 3 or not_personal.fullmatch(number[0]):
            continue
        if end - start >= 8 or text[start - 1 : start].isupper():
            found += _by_form(text, start, end)
        if unit.match(text, end):
            continue
        if leading := lead.search(text, max(previous, start - 3), start):
            start = leading.start()
        before = text[max(previous, start - _CONTEXT) : start]
        if not (labels and re.fullmatch(_NEXT_IN_LIST, before)):
            labels = _labels(before)
        previous = end
        after = named_after.match(text, end)
        fitting = labels + _labels(_heading(text, start, end, headers))
        for label in fitting + _labels(after[1] if after else ""):
            fits = sum(map(str.isdigit, number[0])) in label.digits
            if fits and not re.fullmatch(_YEAR, before + number[0]):
                found.append((label.kind, (start, end)))
    return found


class _Numbers(NamedTuple):
    name: str
    category: str = NUMBER
    certain: bool = False

    def find(self, text: str) -> Iterable[Span]:
        return [span for kind, span in _numbers(text) if kind == self.name]


RULES = tuple(map(_Numbers, dict.fromkeys(label.kind for label in LABELS)))
