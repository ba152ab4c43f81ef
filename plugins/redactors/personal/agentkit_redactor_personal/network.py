"""Emails, URLs and network addresses."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from agentkit.sdk.redaction import ADDRESS, EMAIL, URL, Span

_LABEL = r"[^\W_][\w-]{0,62}+"
_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_PORT = r"(?::\d{1,5}\b)?"
# Sentence punctuation at the end belongs to the sentence.
_REST = r"(?:[.,;:!?]*+(?:[^\s<>\"'`().,;:!?]|\([^\s()]{0,200}+\)))*+"
_HOST_START = r"(?<![\w.@-])"
# Endings that are no common file extension or attribute; any other needs a path after it.
_PUBLIC = "com|net|org|edu|gov|io|ai|dev|co|xyz|uk|de|fr|vn|jp|cn"
_AMBIGUOUS = "app|cloud|me|info|sh|site|tech"


def _is_ipv6(text: str) -> bool:
    from ipaddress import IPv6Address  # few texts get this far

    try:
        IPv6Address(text)
    except ValueError:
        return False
    # `a::b` and `x[::2]` are valid addresses too, and far more often code.
    return text == "::1" or (len(text) > 6 and any(map(str.isdigit, text)))


@cache
def _compiled(anchors: str) -> list[re.Pattern[str]]:
    """Each anchor, with the rest of its word."""
    return [re.compile(rf'{anchor}[^\s"]*+') for anchor in anchors.split()]


class _InWord(NamedTuple):
    """A pattern without blanks or quotes, searched only in the words that hold an anchor.

    The anchors, parted by blanks, are patterns that start with a literal, which `re` finds
    many times sooner.
    """

    name: str
    category: str
    pattern: str
    anchors: str
    accept: Callable[[str], bool] | None = None
    certain: bool = True

    def find(self, text: str) -> Iterable[Span]:
        spans: set[Span] = set()
        for anchor in _compiled(self.anchors):
            if first := anchor.search(text):
                spans.update(self._find(anchor.finditer(text, first.start()), text))
        return spans

    def _find(self, anchored: Iterable[re.Match[str]], text: str) -> Iterable[Span]:
        searched = 0
        for rest in anchored:
            start = searched
            for blank in ' "\n':
                start = max(start, text.rfind(blank, start, rest.start()))
            searched = rest.end()
            for match in re.compile(self.pattern).finditer(text, start, searched):
                if self.accept is None or self.accept(match[0]):
                    yield match.span()


RULES = (
    _InWord(
        "email",
        EMAIL,
        # `icon@2x.png` and `react@18.2.0` are no addresses.
        rf"(?<![\w.%+-])[\w.%+-]++(?:'[\w.+-]{{1,32}}+)?(?:@|%40)(?!\dx\.)"
        rf"(?:{_LABEL}\.){{1,8}}[^\W\d_]{{2,24}}",
        "@",
    ),
    _InWord("escaped-email", EMAIL, rf"[\w.+-]{{1,64}}+%40(?:{_LABEL}\.){{1,8}}\w+", "%40"),
    _InWord("url", URL, rf"(?<![A-Za-z0-9])[A-Za-z][A-Za-z0-9+]{{1,24}}+://{_REST}", "://"),
    _InWord("git-remote", URL, rf"git@(?:{_LABEL}\.){{1,8}}\w{{2,24}}:{_REST}", "git@"),
    _InWord(
        "bare-url",
        URL,
        rf"{_HOST_START}(?:www\.\w|(?:{_LABEL}\.){{1,8}}"
        rf"(?:(?:{_PUBLIC})(?![\w(-]|\.\w)|(?:{_AMBIGUOUS})(?=/)))"
        rf"(?:(?<=www\.\w){_REST}|{_PORT}(?:[/?#](?=\w){_REST})?)",
        rf"\.(?:(?<=www\.)|(?:{_PUBLIC}|{_AMBIGUOUS})\b)",
        lambda host: host.lower() not in {"asp.net", "vb.net", "ado.net", "socket.io"},
    ),
    _InWord(
        "ipv4-address",
        ADDRESS,
        rf"(?=\d{{1,3}}\.)(?<![\dvV.])(?:{_OCTET}\.){{3}}{_OCTET}"
        rf"(?!\.?\d)(?:/\d\d?\b)?{_PORT}",
        r"\.\d{1,3}\.\d{1,3}\.\d",
    ),
    _InWord(
        "ipv6-address",
        ADDRESS,
        r"(?<![\w:])(?:[0-9A-Fa-f]{0,4}+:){2,8}[0-9A-Fa-f]{0,4}+(?<![^:]:)(?!\w)",
        r":[0-9A-Fa-f]{0,4}+:(?::|[0-9A-Fa-f]{1,4}+:|(?<=::))",
        _is_ipv6,
    ),
    _InWord(
        "mac-address",
        ADDRESS,
        r"[0-9A-Fa-f](?<!\w.)[0-9A-Fa-f](?:(?::[0-9A-Fa-f]{2}){5}|(?:-[0-9A-Fa-f]{2}){5})\b",
        r":\w\w:\w\w:\w\w: -\w\w-\w\w-\w\w-",
    ),
    _InWord(
        "private-host",
        ADDRESS,
        rf"{_HOST_START}(?:(?:{_LABEL}\.){{1,8}}(?:internal|local|lan|corp|intranet)(?![\w(-]|\.\w)"
        rf"{_PORT}|localhost:\d{{1,5}})",
        r"\.(?:int|local|lan|corp) localhost:",
    ),
)
