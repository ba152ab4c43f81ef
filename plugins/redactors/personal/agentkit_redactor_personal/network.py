"""Emails, URLs and network addresses."""

from functools import partial

from agentkit.sdk.redaction import ADDRESS, EMAIL, URL, PatternRule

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


_rule = partial(PatternRule, by_line=True)
RULES = (
    _rule(
        "email",
        EMAIL,
        # `icon@2x.png` and `react@18.2.0` are no addresses.
        rf"(?<![\w.%+-])[\w.%+-]++(?:'[\w.+-]{{1,32}}+)?(?:@|%40)(?!\dx\.)"
        rf"(?:{_LABEL}\.){{1,8}}[^\W\d_]{{2,24}}",
        ("@",),
    ),
    _rule("escaped-email", EMAIL, rf"[\w.+-]{{1,64}}+%40(?:{_LABEL}\.){{1,8}}\w+", ("%40",)),
    _rule("url", URL, rf"(?<![A-Za-z0-9])[A-Za-z][A-Za-z0-9+]{{1,24}}+://{_REST}", ("://",)),
    _rule("git-remote", URL, rf"git@(?:{_LABEL}\.){{1,8}}\w{{2,24}}:{_REST}", ("git@",)),
    _rule(
        "bare-url",
        URL,
        rf"{_HOST_START}(?:www\.\w|(?:{_LABEL}\.){{1,8}}"
        rf"(?:(?:{_PUBLIC})(?![\w(-]|\.\w)|(?:{_AMBIGUOUS})(?=/)))"
        rf"(?:(?<=www\.\w){_REST}|{_PORT}(?:[/?#](?=\w){_REST})?)",
        ("www.", *(f".{ending}" for ending in f"{_PUBLIC}|{_AMBIGUOUS}".split("|"))),
        lambda host: host.lower() not in {"asp.net", "vb.net", "ado.net", "socket.io"},
    ),
    _rule(
        "ipv4-address",
        ADDRESS,
        rf"(?=\d{{1,3}}\.)(?<![\dvV.])(?:{_OCTET}\.){{3}}{_OCTET}"
        rf"(?!\.?\d)(?:/\d\d?\b)?{_PORT}",
        tuple(f".{digit}" for digit in range(10)),
    ),
    _rule(
        "ipv6-address",
        ADDRESS,
        r"(?<![\w:])(?:[0-9A-Fa-f]{0,4}+:){2,8}[0-9A-Fa-f]{0,4}+(?<![^:]:)(?!\w)",
        (":",),
        _is_ipv6,
    ),
    _rule(
        "mac-address",
        ADDRESS,
        r"[0-9A-Fa-f](?<!\w.)[0-9A-Fa-f](?:(?::[0-9A-Fa-f]{2}){5}|(?:-[0-9A-Fa-f]{2}){5})\b",
        (":", "-"),
    ),
    _rule(
        "private-host",
        ADDRESS,
        rf"{_HOST_START}(?:(?:{_LABEL}\.){{1,8}}(?:internal|local|lan|corp|intranet)(?![\w(-]|\.\w)"
        rf"{_PORT}|localhost:\d{{1,5}})",
        (".int", ".local", ".lan", ".corp", "localhost:"),
    ),
)
