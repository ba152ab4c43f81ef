"""Text from and for people: as editors save it, made safe for a terminal, and put into words."""

from typing import AnyStr


def without_bom(text: AnyStr) -> AnyStr:
    """The text, or its UTF-8, without the byte order mark that some editors put first."""
    return text.lstrip("\ufeff") if isinstance(text, str) else text.removeprefix(b"\xef\xbb\xbf")


def neutralise(text: str) -> str:
    """Show control and invisible characters as escapes. Newlines and tabs stay."""
    if text.isprintable():
        return text
    hidden = {c for c in set(text) if not c.isprintable() and c not in "\n\t\xa0"}
    return text.translate({ord(c): c.encode("unicode_escape").decode() for c in hidden})


def printable(text: str) -> str:
    """Without colours and invisible characters. Escaped, they could split a secret in two."""
    import re  # a route needs neither
    import unicodedata

    text = unicodedata.normalize("NFC", re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text))
    unusual = set("".join(re.findall(r"[^\t-\r -~]+", text)))
    hidden = {ord(c): None for c in unusual if not (c.isprintable() or c.isspace())}
    return text.translate(hidden) if hidden else text


def one_line(text: str, width: int | None = None) -> str:
    """Someone else's text as a single safe line, cut to `width` characters."""
    line = neutralise(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 3].rstrip() + "..."


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def byte_size(size: int) -> str:
    """A limit as the docs state it: `256 KiB`."""
    for unit, name in ((1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")):
        if size >= unit and size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size:,} bytes"
