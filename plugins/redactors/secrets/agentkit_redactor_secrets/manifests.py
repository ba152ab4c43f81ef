"""Credentials that a document itself marks: a Kubernetes Secret's data, a sensitive output."""

import re
from collections.abc import Iterable, Iterator

from agentkit.sdk.redaction import SECRET, Span, may_hold
from agentkit_redactor_secrets import lines
from agentkit_redactor_secrets.values import is_filled_in

_DATA = ("data:", "stringData:")


class _Marked:
    name, category, certain = "marked-secret", SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        if may_hold(text, "sensitive") and '"sensitive": true' in text:
            marked = r'"sensitive": true,[^{}]{0,200}?"value": "([^"\n]{1,2000}+)"'
            yield from (value.span(1) for value in re.finditer(marked, text))
        if "Secret" in text and re.search(r'kind\\?"?: ?\\?"?Secret\b', text):
            yield from _json_data(text)
            yield from _yaml_data(text)


def _json_data(text: str) -> Iterator[Span]:
    for data in re.finditer(r'[dD]ata(?<!metadata)\\?": ?\{[^{}]*+', text):
        values = re.compile(r'": ?\\?"([^"\\]++)').finditer(text, *data.span())
        yield from (value.span(1) for value in values)


def _yaml_data(text: str) -> Iterator[Span]:
    """The value of each line under `data:` or `stringData:`, up to a field that is no deeper."""
    depth = None
    for start, end in lines.contents(text):
        field = re.compile(r"( *+)([\w.-]++:(?: ++|$))?[\"']?(.*?)[\"']?").fullmatch(
            text, start, end
        )
        if not field:
            continue
        if depth is not None and len(field[1]) > depth:
            if is_filled_in(field[3]):
                yield field.span(3)
        elif field[2] or field[3][:1] not in ("", "#"):  # a blank line or a comment ends no block
            depth = len(field[1]) if (field[2] or "").rstrip() in _DATA else None


RULES = (_Marked(),)
