"""Text as a host's parser hands it on: YAML, JSON and TOML can write any character as an escape."""

import re

_STRUCTURED = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_HEAD = re.compile(r"(?s)\ufeff?\s*---[ \t\r]*\n.*?\n---[ \t\r]*(?:\n|\Z)")
# A backslash at the end of a line joins the next one to it.
_ESCAPE = re.compile(
    r"\\(?:\\|[nt]|\r?\n\s*|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4})"
)
_ESCAPED_LINE = re.compile(r"(?m)^(?=.*\\)(?:.*\\\r?\n\s*)*+.*")


def unescaped(name: str, text: str) -> str:
    """With the escapes of a structured file, or of frontmatter, written out. No line moves."""
    if "\\" not in text:
        return text
    head = _HEAD.match(text)
    end = len(text) if name.lower().endswith(_STRUCTURED) else head.end() if head else 0
    return _ESCAPED_LINE.sub(_written_out, text[:end]) + text[end:]


def _written_out(lines: re.Match[str]) -> str:
    text = _ESCAPE.sub(_character, lines[0]).replace("\n", " ")
    # JSON writes a character above U+FFFF as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text + "\n" * lines[0].count("\n")


def _character(escape: re.Match[str]) -> str:
    mark, digits = escape[0][1], escape[0][2:]
    if mark in "xuU":
        return chr(int(digits, 16))
    return {"\\": "\\", "n": " ", "t": " "}.get(mark, "")
