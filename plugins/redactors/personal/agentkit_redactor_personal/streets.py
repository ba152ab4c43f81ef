"""Street addresses, which are known by their house number beside a word for a street."""

import re
from collections.abc import Iterable

from agentkit.sdk.redaction import NUMBER, Span

_NAME = r"[A-ZÀ-Þ][^\W\d]{0,20}+\.?"
_ENGLISH = (
    "Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Dr|Boulevard|Blvd|Court|Ct|Way|Terrace|Place|Pl"
    "|Square|Parkway|Pkwy|Crescent|Close|Circle|Gardens|Highway|Trail"
)
_FLAT = r"\.?,? (?:Apt|Apartment|Suite|Unit|Flat|#)\.? ?\w{1,5}"
_TOWN = (
    rf"\.?,(?: {_NAME}){{1,3}},? (?:[A-Z]{{2,3}} \d{{4,5}}|[A-Z]{{1,2}}\d\w? \d[A-Z]{{2}})"
    rf"|, \d{{4,5}} {_NAME}"
)
_NAMED = rf"(?:(?:d[aeiou]s?|del|la) ){{0,2}}{_NAME}(?:[ -](?:d[aeiou] )?{_NAME}){{0,2}}"
_FRENCH = "[Rr]ue|avenue|boulevard|chemin|impasse"
_LEADING = r"Calle|Avenida|Rua|Viale|Via|Piazza|ul\."
_ENDING = r"tra(?:ß|ss)e|tr\.|weg|allee|platz|gasse|straat|gracht|gatan"
# "12 Baker Street", "8 rue de Rivoli", "Calle Mayor 5" and "Lindenstraße 14".
_ADDRESS = (
    r"(?<![\w.])(?:\d{1,5}+[A-Za-z]?(?:"
    rf"(?: (?:{_NAME}|\d{{1,3}}(?:st|nd|rd|th))){{1,3}} (?:{_ENGLISH})\b(?: [NS][EW]\b)?"
    rf"(?:{_FLAT})?"
    rf"|,? (?:{_FRENCH}|Avenue|Boulevard) {_NAMED})"
    rf"|(?:(?:{_LEADING}) {_NAMED},?|[A-ZÄÖÜ][\w-]{{2,24}}?(?: S)?(?:{_ENDING})) \d{{1,4}}[a-z]?\b)"
    rf"(?:{_TOWN})?"
)
# A word for a street, or a number after a word. It starts with a literal, which `re` finds quickly.
_ANCHOR = (
    rf" (?=[A-Zrabci\d])(?:(?:{_ENGLISH}|{_FRENCH})\b|(?<=[a-zß.,] )\d{{1,4}}[a-z]?(?![\w:/%-]"
    r"|\.\d))"
)
_CUE = rf"{_ENGLISH}|{_FRENCH}|{_LEADING}|{_ENDING}"
_REACH = 70


class _StreetAddress:
    """A street with its number, and with its town if a postcode marks that."""

    name, category, certain = "street-address", NUMBER, False

    def find(self, text: str) -> Iterable[Span]:
        for anchor in re.finditer(_ANCHOR, text):
            start, end = max(0, anchor.start() - _REACH), anchor.end()
            if re.compile(_CUE).search(text, max(start, end - 40), end):
                for address in re.compile(_ADDRESS).finditer(text, start, end + _REACH):
                    if address.start() < end <= address.end():
                        yield address.span()


RULES = (_StreetAddress(),)
