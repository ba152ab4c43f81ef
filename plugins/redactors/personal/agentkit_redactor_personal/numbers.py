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
from agentkit_redactor_personal.labels import LABELS, NumberLabel

# Groups of digits and capitals, from the first digit on. Hashes and ids have small letters too.
_GROUP = r"[\dA-Z]*+(?![a-wyz]|-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})"
_NUMBER = re.compile(
    r"(?a)[0-9](?<![0-9].)(?=[ ./()\dA-Z-]{2})"
    r"(?:(?<![a-z].)|(?<=\\[nt].)|(?=\d{6})(?<=\b[a-z]{2}.))"
    r"(?=(?:[ ./()-]{0,3}+[\dA-Z]){2})(?<![0-9a-f]{4}-[0-9a-f]{4}-.)(?<![0-9a-f]{8}-.)"
    # Neither a line's number, nor a time's seconds.
    r"(?!\d{0,3}+(?:→|\\t)|(?<=[\n ].)\d\d\t|(?<= {2}.)\d{3}\t|(?<=\n.)\d{2,3}[:-]\D"
    r"|(?<=[a-z]:.)\d{2,3}:|(?<=\d\d:\d\d:.)|(?<=:\d\d:\d\d\..))"
    rf"{_GROUP}(?:(?:[./-]| ?[ )-] ?| ?\(| / )\d{_GROUP})*+"
)
# Dates, fractions, versions, addresses and ranges of years.
_NOT_PERSONAL = re.compile(
    r"(?:(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)(?:[ T]\d\d?)?"
    r"|(?!\d{7,}\.0$)\d+\.\d+Z?|\d\d?\.\d+\.\d\d?|\d{1,3}(?:\.[12]?\d?\d){3}"
    r"|(?:19|20)\d\d ?- ?(?:19|20)\d\d"
)
_UNIT = re.compile(
    r"[a-z_%]|-[a-z]| (?i:ms|s|seconds|times|bytes|[kmg]b|px|rows|lines|tokens|users)\b"
)
_LEAD = re.compile(r"(?a)(?:[+(]{1,2}|\b[A-Z]-|(?<!\\)\b[A-Za-z]{1,3})\Z")
_NEXT_IN_LIST = r"[\s,;/*•-]*(?:and |or |\d\d?[.)] )?"
_YEAR = r".*\b(?:in|since|from|of|by|to|until) (?:19|20)\d\d"
_NAMED_AFTER = re.compile(r"(?: (?:is|as|es|est|ist|é|è|là) | ?[是为がは(（])([^.,;\n]{2,40})")
# A full stop after a short word may only shorten it ("tel. no."). A name may end the line before.
_CLAUSE_END = re.compile(r'[;!?。]|\.(?<=\w{5}\.) |",|\[redacted-number\]|\n(?=\W*\w)')
_CONTEXT = 64
_DELIMITERS = "|\t,;"


def _fold(text: str) -> str:
    """Lower case, without the accents of Latin, Greek and Cyrillic letters."""
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    return unicodedata.normalize("NFC", bare).replace("đ", "d")


@cache
def _pattern(label: NumberLabel) -> re.Pattern[str]:
    """A name, then the few words before the number. Unspaced scripts have no word boundary."""
    names = "|".join(name.strip() for name in _fold(label.names).split(","))
    letter = "a-zа-я"
    words = rf"(?:(?:[^\W\d_]|['’]){{1,12}}+(?:[^\w\n!?]|_){{0,6}}+){{0,{label.reach}}}"
    name = rf"(?:(?<![{letter}])|(?![{letter}]))(?:{names.replace(' ', '[ _.-]?')})"
    return re.compile(rf"{name}(?:(?<![{letter}])|(?![{letter}]))[\W_]{{0,8}}+{words}\s{{0,8}}\Z")


@lru_cache(maxsize=8192)
def _labels(before: str, digits: int) -> list[NumberLabel]:
    """The labels for so many digits that a text ends with, within its last clause."""
    clause = _CLAUSE_END.split(before.replace("\\n", "\n"))[-1]
    return _labels_of_clause(clause, digits) if clause.strip() else []


@lru_cache(maxsize=8192)
def _labels_of_clause(clause: str, digits: int) -> list[NumberLabel]:
    words = _fold(re.sub(r"(?<=[a-z])(?=[A-Z])|\\t|(?<=\[)redacted-\w+", " ", clause))
    return [label for label in LABELS if digits in label.digits and _pattern(label).search(words)]


def _plain(text: str) -> str:
    """With ASCII digits, blanks, dashes and newlines for their look-alikes, each in its place."""
    text = re.sub("\r(?!\n)", "\n", text)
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
    if end - start > 40 and text[start:end].isalnum():
        return  # a format is made of whole groups, and none has one so long
    first, last = max(0, start - 20), end + 36
    near = text[first:last].replace("\\n", "  ").replace("\\t", "  ")
    for kind, opening, closing in _formats_in(near):
        span = first + opening, first + closing
        if span[0] < end and start < span[1] and (opening or not first):
            # In a long row of digits, who knows where it began? The rest would match in turn.
            yield kind, (min(start, span[0]), max(end, span[1])) if end - start > 40 else span


@lru_cache(maxsize=4096)
def _formats_in(near: str) -> list[tuple[str, int, int]]:
    """The kind, start and end of each valid number. Logs repeat the same few."""
    return [
        (form.kind, *match.span())
        for form in FORMATS
        for match in compiled(form).finditer(near)
        if form.is_valid(re.sub(r"\W", "", match[0]).upper())
    ]


def _name_after(text: str, end: int) -> list[str]:
    """The words that say what a number is, as in "493817 is your code"."""
    match = _NAMED_AFTER.match(text, end)
    return [match[1]] if match else []


def _headings(text: str, start: int, end: int, headers: dict[str, list[str]]) -> list[str]:
    """What may head a number that fills a cell. `headers` keeps the last lines without numbers."""
    right = text[end : end + 8].lstrip(" \"'`")[:1]
    if right not in f"{_DELIMITERS}\r\n" or text[start - 1 : start] == ":":  # or JSON's field
        return []
    opening = text.rfind("\n", max(0, start - 1000), start) + 1
    left = text[max(opening, start - 1000) : start]
    delimiter = left.rstrip(" \"'`+(")[-1:] or right
    if not delimiter or delimiter not in _DELIMITERS or right not in f"{delimiter}\r\n":
        return []
    above = text[max(0, opening - 1000) : opening].splitlines()[-4:]
    if lines := [line for line in above if delimiter in line and not re.search(r"\d{3}|---", line)]:
        headers[delimiter] = list(dict.fromkeys([*lines, *headers.get(delimiter, ())]))[:8]
    column = re.sub(r'"[^"]*"', "", left).count(delimiter)
    cells = (line.split(delimiter)[column : column + 1] for line in headers.get(delimiter, ()))
    return list(dict.fromkeys(heading for cell in cells for heading in cell))


@lru_cache(maxsize=1)
def _numbers(text: str) -> list[tuple[str, Span]]:
    """Each personal number's kind and place."""
    text = _plain(text)
    found: list[tuple[str, Span]] = []
    labels: list[NumberLabel] = []
    headers: dict[str, list[str]] = {}
    previous = 0
    for number in _NUMBER.finditer(text):
        (start, end), written = number.span(), number[0]
        if len(written) < 3 or (not written.isdigit() and _NOT_PERSONAL.fullmatch(written)):
            continue
        if len(written) >= 8 or (len(written) >= 4 and text[start - 1 : start].isupper()):
            found += _by_form(text, start, end)
        if _UNIT.match(text, end):
            continue
        if lead := _LEAD.search(text, max(previous, start - 3), start):
            start = lead.start()
        before, previous = text[max(previous, start - _CONTEXT) : start], end
        digits = len(written) if written.isdigit() else sum(map(str.isdigit, written))
        if not (labels and digits in labels[0].digits and re.fullmatch(_NEXT_IN_LIST, before)):
            labels = _labels(before, digits)
        first = written.partition(" ")[0]  # as in "cvv 123 12/27"
        if not labels and first != written and (labels := _labels(before, len(first))):
            end = number.start() + len(first)
        if not labels:
            names = _name_after(text, end) + _headings(text, start, end, headers)
            labels = [label for name in names for label in _labels(name, digits)]
        if labels and not re.fullmatch(_YEAR, before + written):
            found.append((labels[0].kind, (start, end)))
    return found


class _Numbers(NamedTuple):
    name: str
    category: str = NUMBER
    certain: bool = False

    def find(self, text: str) -> Iterable[Span]:
        return [span for kind, span in _numbers(text) if kind == self.name]


RULES = tuple(map(_Numbers, dict.fromkeys(label.kind for label in LABELS)))
