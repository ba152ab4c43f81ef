"""Credentials under their name: a column of a CSV, TSV, Markdown or space-aligned table."""

import re
from collections.abc import Iterable, Iterator

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets import vocabulary
from agentkit_redactor_secrets.values import is_filled_in, is_literal

_LONGEST_HEADER = 1000
# A table may stand in a JSON string, with its line ends and tabs escaped.
_LINE = r"((?:[^\n\\]++|\\[^n]|\\(?=\n))*+)(?:\n|\\n|\Z)"
_DELIMITERS = (r"(?<!\\)\||│", r"\t|\\t", ",", ";", r" {2,}")
_NAME = rf"(?:{vocabulary.PASSWORD}s?|(?<![a-z])pass|{vocabulary.SECRET})"
_COLUMN = rf"[\W_]*(?:\w[\w .-]{{0,31}}?)??{_NAME}(?:[ _-]?(?:hash|value|plain|\(.*\)))?[\W_]*"
_CELL_ENDS = r"[\w ()*\"'`-]{0,24}?(?:[|│,;\t\r\n]|\\[nrt\"]| {2})"
_HEADING = r"[\s\"'*`\\]*+(?:(?:[^\s={};()]{1,40}+|\([^()]*+\)) ?){0,8}+\s*"
_RULE = r"[\s|:+=─-┿-]+"
_PADDING = " \t\r\"'`\\"


class _Column:
    """Every cell below a heading that names a credential, for as long as the rows go on."""

    name, category, certain = "password-column", SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        lower, read = vocabulary.lowered(text), 0
        for place in vocabulary.places(text, vocabulary.PASSWORD_CUES + vocabulary.SECRET_CUES):
            if place < read or not re.compile(_NAME + _CELL_ENDS).match(lower, place):
                continue
            lines = re.compile(_LINE).finditer(lower, _line_start(lower, place))
            header = next(lines)
            read = header.end()
            delimiter, width, columns = _read_header(lower, header.span(1))
            for line in lines if columns else ():
                if not re.fullmatch(_RULE, line[1].strip()):
                    cells = _cells(lower, line.span(1), delimiter)
                    if len(cells) <= max(columns[0], 1):
                        break
                    read = line.end()
                    yield from _values(text, cells, columns, len(cells) - width)


def _line_start(text: str, place: int) -> int:
    """After the last line end, plain or escaped, or the opening of a JSON field's string."""
    earliest = max(0, place - _LONGEST_HEADER)
    openings = {mark: text.rfind(mark, earliest, place) for mark in ("\n", "\\n", '":"', '": "')}
    return max([earliest, *(at + len(mark) for mark, at in openings.items() if at >= 0)])


def _read_header(text: str, line: Span) -> tuple[str, int, list[int]]:
    """Its delimiter, its number of cells, and which name a credential: none, if it is no header."""
    start, end = line
    is_later_row = text.startswith("|", start) and re.search(
        r"\|\s*(?:\n|\\n)\Z", text[max(0, start - 4) : start]
    )
    for delimiter in () if is_later_row or end - start > _LONGEST_HEADER else _DELIMITERS:
        headings = [text[s:e].removesuffix("\\r").strip() for s, e in _cells(text, line, delimiter)]
        if len(headings) > 1 and all(re.fullmatch(_HEADING, each) for each in headings):
            named = [n for n, each in enumerate(headings) if re.fullmatch(_COLUMN, each)]
            return delimiter, len(headings), named
    return "", 0, []


def _cells(text: str, line: Span, delimiter: str) -> list[Span]:
    """A delimiter between double quotes belongs to its cell."""
    start, end = line
    cells = []
    for match in re.compile(rf'(?<!\w)"[^"]*+"|({delimiter})').finditer(text, start, end):
        if match[1]:
            cells.append((start, match.start()))
            start = match.end()
    return [*cells, (start, end)]


def _values(text: str, cells: list[Span], columns: list[int], extra: int) -> Iterator[Span]:
    """A row with `extra` cells has a delimiter inside a value, which may be the password."""
    for column in columns:
        for start, end in cells[column : column + 1 + max(extra, 0)]:
            cell = text[start:end].removesuffix("\\r")
            value = cell.strip(_PADDING)
            if is_filled_in(value) or (extra > 0 and value and is_literal(value)):
                yield start + cell.index(value), start + cell.index(value) + len(value)


RULES = (_Column(),)
