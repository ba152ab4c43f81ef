"""Telling a credential from a name, a placeholder or a reference to one."""

import re

_PIECE = r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})\d{0,2}|\d{1,4}[a-z]{0,2}"
_SLUG = rf"(?:{_PIECE})(?:[-_./]++(?:{_PIECE}))+[-_./]*"
_CAMEL_CASE = r"[a-z]{0,12}(?:[A-Z][a-z]{2,14}){2,}"
_INTERLEAVED = r"[A-Za-z](?:\d++[A-Za-z]{1,12}+){4}"
_SYLLABLES = r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])"
_UNSPEAKABLE = r"[^aeiouy]{5}|^[^aeiouy]+$|q[^ul]|[jvwxz][bdfgjkmqvwxz]|[bfgkmp][jqvxz]"
_REFERENCE = r"""(?x)
    \\?\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d|env:\w+)(?:\[\d\])?
  | .*(?:\$\{|\]\().* | \$\(.* | \{\{.* | %\(?\w+[%)]s?
  | [<\[{(][A-Za-z][A-Za-z _./|-]*+\d?[>\]})]? | \[redacted-.* | [\w-]{0,12}(?:\.\.\.|…|\*\*\*).*
  | [A-Za-z_]{2,}+\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,3})*+(?:[(\[<][a-zA-Z_ .,()\[\]<>]*+\d*)
  | [a-z_][A-Za-z_]*+(?:\??\.[A-Za-z_]++\d{0,3})+(?:!|\(.*)? | [A-Z]+(?:_[A-Z0-9]+)+
  | (?:https?|op|vault|arn):.* | [~.]{0,2}/[a-z_./-]+ | \*\*[\w ]+\*\*\W? | \d?>[&/].* | \W+
"""
_SAMPLE = r"""(?ix)
    your | example | sample | placeholder | change.?(?:me|this|it) | replace | dummy | xxxx
  | ^(?:my|test|fake|db|new|old)?.?(?:pass(?:w(?:or)?d)?|pwd?|secret|token|key|test)[\d!]{0,4}$
  | ^(?:postgres|root|admin|guest|user)$
"""


def is_slug(text: str) -> bool:
    """Words and small numbers joined by separators, such as `hub_download_v2`."""
    return re.fullmatch(_SLUG, text) is not None


def is_random(text: str) -> bool:
    """Whether digits keep breaking up the text, or less than half of it reads as words.

    Entropy cannot tell these apart at a key's length: a long identifier has as much.
    """
    if re.fullmatch(_CAMEL_CASE, text):
        return False
    if re.search(_INTERLEAVED, text):
        return True
    readable = sum(
        len(word)
        for word in re.findall(_SYLLABLES, text)
        if len(word) <= 20 and not re.search(_UNSPEAKABLE, word.lower())
    )
    return readable * 2 < sum(map(str.isalnum, text))


def is_literal(value: str) -> bool:
    """A value that is written out: no variable, call, location or `<placeholder>`."""
    return re.fullmatch(_REFERENCE, value) is None


def is_real(value: str) -> bool:
    """A literal that is not one of the stand-ins of documentation."""
    return is_literal(value) and not re.search(_SAMPLE, value)


def is_password(value: str) -> bool:
    """A real value that no sentence would hold: it has a digit or a symbol, or is random."""
    unusual = re.search(r"\d|[!#$%&*+=?@^~]\w|\w[#$%&+@^~]", value)
    return (
        len(value) >= 6
        and " " not in value
        and bool(unusual or _is_jumble(value))
        and is_real(value)
    )


def _is_jumble(value: str) -> bool:
    """Letters alone: short ones need capitals in their midst, or any acronym would do."""
    enough = len(value) >= 12 or (len(value) >= 8 and re.search("[a-z][A-Z]", value))
    return bool(enough) and is_random(value) and not is_slug(value)


def is_token(value: str) -> bool:
    """Like a password, but made by a machine, so neither short nor made of words."""
    return len(value) >= 10 and value.isascii() and is_password(value) and not is_slug(value)
