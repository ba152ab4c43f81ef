"""Personal details that are more than a number: dates of birth, and emails spelled out."""

import re
from collections.abc import Iterable

from agentkit.sdk.redaction import EMAIL, NUMBER, PatternRule, Span, lines_with

_BIRTH_CUES = ("irth", "IRTH", "DOB", "dob", "orn ", "ebur", "ebor", "issance", "cimient", "nasci")
_OTHER_SCRIPTS = ("ngày sinh", "рождения", "生", "생")
_BIRTH = (
    r"(?i:birth|\bd\.?o\.?b|_dob|\bborn |bday|ge(?:burt|boor|boren)|n(?:aissance|a[cs]\w+)"
    r"|sinh)|рожден|生[日年]|出生|생년"
)
_MONTH = r"(?i:jan|feb|mar|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    r"(?<![\d.])(?:(?:19|20)\d\d[./年년-] ?\d\d?[./月월-] ?\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)?\d\d"
    rf"|(?:{_MONTH} {_DAY},?|{_DAY}[ -](?:of |de )?[^\W\d]{{3,10}}(?: de)?,?)[ -](?:19|20)\d\d)"
    r"(?!\d)"
)
_REACH = 40


class _BirthDate:
    """A date soon after such a word, or in the rows below it."""

    name, category, certain = "birth-date", NUMBER, False

    def find(self, text: str) -> Iterable[Span]:
        read = 0
        for start, end in lines_with(text, _BIRTH_CUES + _OTHER_SCRIPTS):
            dates = [
                date.span()
                for word in re.compile(_BIRTH).finditer(text, start, end)
                if (
                    date := re.compile(_DATE).search(
                        text, word.end(), min(end, word.end() + _REACH)
                    )
                )
            ]
            yield from dates
            is_header = end - start < 300 and re.search(r"[,;|\t]\S|\| |\S  +\S", text[start:end])
            if not dates and is_header and end > read and re.search(_BIRTH, text[start:end]):
                read = text.find("\n\n", end) + 1 or len(text)
                yield from (date.span() for date in re.compile(_DATE).finditer(text, end, read))


RULES = (
    _BirthDate(),
    PatternRule(
        "spelled-email",
        EMAIL,
        r"(?i)(?<![\w.-])[\w.-]{1,40}+(?: ?[\[(]?dot[\])]? ?\w{1,40}+){0,3}(?: at "
        r"| ?[\[(]at[\])] ?)"
        r"[\w-]{1,40}+(?: dot | ?[\[(]dot[\])] ?|(?<=\w)\.(?=com\b))(?:com|org|net|io|edu|co|de"
        r"|dev)\b",
        (" dot ", "[at]", "(at)"),
        certain=False,
        by_line=True,
    ),
)
