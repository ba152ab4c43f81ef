"""Personal numbers that are known by their form alone, with the checksum where they have one."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple


class Format(NamedTuple):
    kind: str
    pattern: str
    """`_` stands for a blank or a dash."""
    is_valid: Callable[[str], bool] = bool
    """Is given the letters and digits alone."""


def _luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(d) * (1 + n % 2), 10)) for n, d in enumerate(reversed(digits)))
    return sum(doubled) % 10 == 0


def _is_card(digits: str) -> bool:
    """Its expiry date and security code may follow in the same breath."""
    return _luhn(digits) or (len(digits) > 16 and _luhn(digits[: 15 if digits[0] == "3" else 16]))


def _is_iban(text: str) -> bool:
    """The last groups may be the next words of the sentence."""
    ibans = (text[4:end] + text[:4] for end in (len(text), *range(16, len(text), 4)))
    numbers = ("".join(str(int(character, 36)) for character in iban) for iban in ibans)
    return (
        len(text) >= 15
        and sum(map(str.isdigit, text)) >= 9
        and any(int(n) % 97 == 1 for n in numbers)
    )


def _weighted(digits: str, weights: range | tuple[int, ...]) -> int:
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=False))


def _is_chinese_id(text: str) -> bool:
    weights = tuple(pow(2, 17 - n, 11) for n in range(17))
    return "10X98765432"[_weighted(text, weights) % 11] == text[17]


def _is_cpf(digits: str) -> bool:
    checks = (_weighted(digits, range(n + 1, 1, -1)) * 10 % 11 % 10 for n in (9, 10))
    return "".join(map(str, checks)) == digits[9:]


def _is_dni(text: str) -> bool:
    number = int(text[:-1].translate(str.maketrans("XYZ", "012")))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23] == text[-1]


def _is_my_number(digits: str) -> bool:
    return -_weighted(digits, (6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2)) % 11 % 10 == int(digits[11])


def _verhoeff(digits: str) -> bool:
    """The digits, each shuffled by its place, multiply to 0 in the dihedral group of order 10."""
    product = 0
    for place, digit in enumerate(map(int, reversed(digits))):
        for _ in range(place % 8):
            digit = int("1576283094"[digit])
        turn = (product + digit if product < 5 else product - digit) % 5
        product = turn + 5 * ((product >= 5) != (digit >= 5))
    return product == 0


def _has_digits(fewest: int, most: int) -> Callable[[str], bool]:
    return lambda digits: fewest <= len(digits) <= most and digits != "0123456789"


_IBAN = r"[A-Z]{2}\d\d(?:_?[A-Z\d]{4}){2,7}(?:_?[A-Z\d]{1,3})?"
_BORN = r"\d\d(?:0[1-9]|1[0-2])[0-3]\d"
# Neither a date, nor the last groups of a longer number.
_OWN_START = r"(?!\d\d[./-]\d\d[./-]\d{4})(?:(?<!\d{4} )|(?=\d{10}))"
FORMATS = (
    Format(
        "card",
        r"(?=[3-6]|2[2-7]|9704)\d{4}(?:(?:[ .-]\d{4}){3}(?:_\d{3})?|_\d{6}_\d{4,5}|\d{10,15})"
        r"(?:[ ,|]{1,2}\d\d/\d{2,4}(?:[ ,|]{1,2}\d{3,4})?)?",
        _is_card,
    ),
    Format("bank-account", _IBAN, _is_iban),
    Format("bank-account", _IBAN.lower(), _is_iban),
    # The United States, Canada, Britain, France, Spain, Italy, Sweden and Switzerland
    Format("national-id", r"(?!000)\d{3}(?P<gap>_)(?!00)\d\d(?P=gap)(?!0000)\d{4}"),
    Format("national-id", r"\d{3}-\d{3}-\d{3}", _luhn),
    Format("national-id", r"[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"),
    Format(
        "national-id",
        r"[12] ?\d\d ?[01]\d ?\d\d ?\d{3} ?\d{3} ?\d\d",
        lambda digits: 97 - int(digits[:13]) % 97 == int(digits[13:]),
    ),
    Format("national-id", r"(?:\d|[XYZ]-?)\d{7}-?[A-Z]", _is_dni),
    Format("national-id", r"[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]"),
    Format("national-id", rf"(?:19|20)?{_BORN}-\d{{4}}", lambda digits: _luhn(digits[-10:])),
    Format("national-id", r"756\.\d{4}\.\d{4}\.\d\d"),
    # Brazil, Mexico, China, Japan, Korea and India
    Format("national-id", r"\d{3}\.\d{3}\.\d{3}-\d\d", _is_cpf),
    Format("national-id", rf"[A-Z]{{4}}{_BORN}[HM][A-Z]{{5}}[A-Z\d]\d"),
    Format("national-id", rf"[1-8]\d{{5}}(?:19|20){_BORN}\d{{3}}[\dXx]", _is_chinese_id),
    Format(
        "national-id",
        r"(?<!\d )\d{4}_\d{4}_\d{4}(?!_\d)",
        lambda n: _is_my_number(n) or _verhoeff(n),
    ),
    Format("national-id", rf"{_BORN} ?- ?[1-8]\d{{6}}"),
    Format("national-id", r"[A-Z]{3}[ABCFGHJLPT][A-Z]\d{4}[A-Z]"),
    # International; North American; with an area code in brackets; with a leading 0; Chinese
    Format("phone", r"(?:\+ ?|(?<!\d )00)[1-9](?:[ .()-]{0,2}\d){7,14}", _has_digits(9, 17)),
    Format("phone", r"(?:1[ .-])?[2-9]\d\d(?P<gap>[ .-])\d{3}(?P=gap)\d{4}"),
    Format("phone", r"(?:[18] ?)?\(\d{2,5}\) ?\d{3,5}(?:_\d{2,4}){1,2}", _has_digits(9, 12)),
    Format(
        "phone",
        rf"{_OWN_START}0[1-9]\d{{0,3}}(?:(?:(?:[ ./-]| / )\d{{2,8}}){{1,4}}|\d{{5,6}})",
        _has_digits(10, 12),
    ),
    Format("phone", r"1[3-9]\d(?:_\d{4}_\d{4}|(?<=[\u4e00-\u9fff]\d{3})\d{8})"),
)


@cache
def compiled(form: Format) -> re.Pattern[str]:
    """A format as a whole number: no part of a word, a fraction or a longer id."""
    pattern = form.pattern.replace("_", "[ -]")
    return re.compile(rf"(?a)(?<!\w)(?<!\d[.-]){pattern}(?!\w|[.-]\d|-[0-9a-f]{{4}}\b)")
