"""Credentials under their name: a column of CSV, Markdown, HTML, aligned text or an SQL insert."""

import re
from collections.abc import Iterable, Iterator

from agentkit.sdk import redaction
from agentkit.sdk.redaction import Span
from agentkit_redactor_secrets.lines import GUTTER
from agentkit_redactor_secrets.values import could_be_password, is_literal, is_slug
from agentkit_redactor_secrets.vocabulary import PASS, PASSWORD, SECRET, lowered, names

_LONGEST_HEADER = 1000
_QUOTED_CELL = r'"(?<![^,;\t\r\n]")(?:[^"]|""){0,2000}+"'
# A quoted cell may hold line ends. A table may stand in a JSON string, with its own escaped.
_LINE = rf'((?:{_QUOTED_CELL}|[^\r\n\\"]++|"|\\[^\r\nn]|\\(?!n))*+)(?:\r\n?|\n|\\n|\Z)'
_DELIMITERS = (r"(?<!\\)\||│", r"\t|\\t", ",", ";", r" {2,}")
_NAME = rf"(?:{PASSWORD.pattern}s?|(?<![a-z])pass|{SECRET.pattern})"
_COLUMN = rf"[\W_]*(?:\w[\w .-]{{0,31}}?)??{_NAME}(?:[ _-]?(?:hash|value|plain|\(.*\)))?[\W_]*"
_CELL_ENDS = r"[\w ()*\"'`-]{0,24}?(?:[|│,;\t\r\n]|\\[nrt\"]| {2})"
_HEADING = (
    r"[\\]?[\"'*`]*+(?<!\\)(?=[^\W\d]|#)(?:(?:[^\s={};:()]{1,40}+|:(?= \S)|\([^()]*+\)) ?){1,8}+"
)
# The fields of a struct are aligned like a table's columns.
_DECLARED = r"^(?:string|bool|int\d*|\*.*)$|[a-z]\.[a-z]"
_RULE = r"[\s|:+=─-┿-]*"
_SQL_VALUE = r"(?:'[^']{0,512}+'|\([^()]{0,512}+\)|[^'(),]{1,512}+){1,8}+"
_ROW = rf"[\s,]*+\(((?:{_SQL_VALUE},?){{1,100}}+)\)"
# A table, a row, or a cell with its first text, which may stand within other tags.
_HTML = r"<(table|tr|td|th)\b[^<>]*+>(?:\s|\\n|<(?!/?t(?:able|[rdh])\b)[^<>]*+>)*+([^<]*+)"
_PADDING = " \t\r\n\"'`\\"


class _Column:
    """Every cell below a heading that names a credential, for as long as the rows go on."""

    name, category, certain = "password-column", redaction.SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        found = sorted(span for label in (PASSWORD, PASS, SECRET) for span in names(text, label))
        lower, read = lowered(text), 0
        for place, name_end in found:
            if place < read or not re.compile(_CELL_ENDS).match(lower, name_end):
                continue
            start = _line_start(lower, place)
            # A row may well begin with a number and a tab: it is a gutter if the header has one.
            has_gutter = re.compile(rf"(?>{GUTTER})(?<!\n)(?<!\\n)(?<=.)| ").match(lower, start)
            lines = re.compile((GUTTER if has_gutter else "") + _LINE).finditer(lower, start)
            header = next(lines)
            read = header.end()
            delimiter, headings = _read_header(lower, header.span(1))
            columns, after_gap = _columns(headings), False
            for line in lines if columns else ():
                if re.fullmatch(_RULE, line[1]):
                    after_gap = not line[1].strip()
                    continue
                cells = _cells(lower, line.span(1), delimiter)
                extra = len(cells) - len(headings)
                # After a blank line, only a row of the table's width and no prose goes on with it.
                if len(cells) <= max(min(columns), 1) or (after_gap and (extra or ", " in line[1])):
                    break
                read, after_gap = line.end(), False
                yield from _values(text, cells, columns, extra)


class _Insert:
    """The same in `INSERT INTO users (name, password) VALUES ('an', 'secret'), ...`."""

    name, category, certain = "inserted-password", redaction.SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        if "insert into " not in (lower := lowered(text)):
            return
        for insert in re.finditer(r"insert into \S{1,128}? ?\(([^()]{1,1000}+)\)\s*+values", lower):
            columns, end = _columns(insert[1].split(",")), insert.end()
            while columns and (row := re.compile(_ROW).match(lower, end)):
                cells, end = re.compile(_SQL_VALUE).finditer(lower, *row.span(1)), row.end()
                yield from _values(text, [cell.span() for cell in cells], columns, 0)


class _Html:
    """The same in an HTML table, whose first row is its header."""

    name, category, certain = "html-password-column", redaction.SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        if "<t" not in (lower := lowered(text)):
            return
        tables: list[list[list[Span]]] = [[[]]]
        for tag in re.finditer(_HTML, lower):
            if tag[1] == "table":
                tables.append([[]])
            elif tag[1] != "tr":
                tables[-1][-1].append(tag.span(2))
            elif tables[-1][-1]:
                tables[-1].append([])
        for header, *rows in tables:
            columns = _columns([lower[start:end][:_LONGEST_HEADER] for start, end in header[:100]])
            for cells in rows:
                yield from _values(text, cells, columns, 0)


def _columns(headings: list[str]) -> dict[int, bool]:
    """The columns that name a credential, and whether each surely holds one."""
    named = {n: each for n, each in enumerate(headings) if re.fullmatch(_COLUMN, each)}
    return {n: not re.search("token|auth|credential", each) for n, each in named.items()}


def _line_start(text: str, place: int) -> int:
    """After the last line end, plain or escaped, or the opening of a JSON field's string."""
    earliest = max(0, place - _LONGEST_HEADER)
    openings = {
        mark: text.rfind(mark, earliest, place) for mark in ("\n", "\r", "\\n", '":"', '": "')
    }
    return max([earliest, *(at + len(mark) for mark, at in openings.items() if at >= 0)])


def _read_header(text: str, line: Span) -> tuple[str, list[str]]:
    """Its delimiter and its headings: none, if the line is no header."""
    start, end = line
    is_plain_csv = not re.search(
        r"\s|\\t", text[start : min(end, start + _LONGEST_HEADER)].rstrip()
    )
    is_later_row = text.startswith("|", start) and re.search(
        r"\|\s*(?:\n|\\n)\Z", text[max(0, start - 4) : start]
    )
    for delimiter in () if is_later_row or end - start > _LONGEST_HEADER else _DELIMITERS:
        headings = [text[s:e].removesuffix("\\r").strip() for s, e in _cells(text, line, delimiter)]
        # Empty cells beside blanks are the indents and trailing commas of code.
        inner = list(filter(None, headings)) if "|" in delimiter or is_plain_csv else headings
        if delimiter.startswith(" ") and any(re.search(_DECLARED, each) for each in inner):
            break
        if len(inner) > 1 and all(re.fullmatch(_HEADING, each) for each in inner):
            return delimiter, headings
    return "", []


def _cells(text: str, line: Span, delimiter: str) -> list[Span]:
    """A delimiter between double quotes belongs to its cell."""
    start, end = line
    cells = []
    for match in re.compile(rf'(?<!\w)"[^"]*+"|({delimiter})').finditer(text, start, end):
        if match[1]:
            cells.append((start, match.start()))
            start = match.end()
    return [*cells, (start, end)]


def _values(text: str, cells: list[Span], columns: dict[int, bool], extra: int) -> Iterator[Span]:
    """A row with `extra` cells has a delimiter inside a value, which may be the password."""
    for column, is_sure in columns.items():
        for start, end in cells[column : column + 1 + max(extra, 0)]:
            cell = text[start:end].removesuffix("\\r")
            value = cell.strip(_PADDING)
            # Design systems and parsers have tables of tokens too.
            is_secret = is_sure or (could_be_password(value) and not is_slug(value))
            if value and is_literal(value) and is_secret:
                yield start + cell.index(value), start + cell.index(value) + len(value)


RULES = (_Column(), _Insert(), _Html())
