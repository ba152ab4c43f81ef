"""Credentials that are the value of a field: in config, dumps, headers, markup and code."""

import re
from collections.abc import Iterable

from agentkit.sdk import redaction
from agentkit.sdk.redaction import Span
from agentkit_redactor_secrets.lines import GUTTER
from agentkit_redactor_secrets.syntax import BARE, GETS, LINE_END, QUOTE_AHEAD, Labelled
from agentkit_redactor_secrets.values import (
    could_be_password,
    could_be_token,
    is_filled_in,
    is_key,
    is_password,
    is_random,
    is_real,
    is_setting,
    is_token,
)
from agentkit_redactor_secrets.vocabulary import KEY, PASS, PASSWORD, SECRET, SecretLabel, names

# Code also gives a value as a default, or compares with one; YAML may give it a tag.
_ASSIGNED = (
    rf"=(?!=)| ?\?= ?|:-|(?:{GETS}(?:!\w++ |[$bru])?"
    rf"|[\"'\])]{{0,2}}+ (?:\|\||\?[?:]|or|[=!]==?) ){QUOTE_AHEAD}"
)
_NEXT_LINE = rf"\r?(?:\n|\\n){GUTTER}[ \t]{{0,40}}+"
_ENDS_ITS_LINE = rf"(?=\S{{1,128}}+{LINE_END})"
# The ways to pair a name with its value that have no `:` or `=` between the two.
_PAIRED = "|".join(
    (
        # `define("NAME", "x")`
        r"[\"'], ?(?=[\"'][^\n]{1,128}?[\"'] ?\))",
        # A changed value
        r" ?= \"[^\"\n]{1,128}+\" -> ",
        # A later field of the same object
        r"\",(?:\s{0,40}+\"\w{1,32}+\": ?[^,{}\n]{1,64}+,){1,3}?\s{0,40}+\"value\": ?",
        # A list of names and values, behind a gutter
        rf"[\"']?,?{_NEXT_LINE}[\"']?value[\"']? ?[:=] ?",
        # The value alone on the next line, as after a prompt or in a reply of Redis
        rf":[ \t]{{0,8}}+{_NEXT_LINE}(?=[^\s:]{{1,128}}+{LINE_END})",
        r"\"\r?\n ?\d{1,3}\) |:\r?\n-{3,40}+\r?\n",
        # Two aligned columns
        rf"(?: {{1,8}}+reg_sz)?(?: {{2,60}}+|\t)(?=[^\s,;{{]{{1,128}}+{LINE_END})(?!role|email"
        r"|name)",
    )
)
# The last cell of a row, unless that row is a header; or the next element of XML or HTML.
_CELL = (
    r"(?:[*`:]{0,3} {0,40}+[|│] {0,40}+`?([^\s|`]{1,128}+)`? {0,40}+[|│]?"
    r"(?=[ \r]{0,8}+(?:\Z|(?:\n|\\n)(?![|: ]{0,4}-[^\[]{2})))"
    r"|</(?:t[dh]|key|name)>\s{0,40}+<(?:td|string|value)[^<>]{0,200}+>([^\s<]{1,128}+)</"
    r"(?!td>\s{0,40}+<td))"
)
_AUTHORIZATION = SecretLabel(("authorization",))
_COOKIE = SecretLabel(("cookie",))
_COOKIES = r"([\w.-]{1,64}=[^\s\"';]++(?:; ?[\w.-]{1,64}=[^\s\"';]++)*)"
_ELEMENT = SecretLabel(("password>", "secret>", "token>", "apikey>"))
_ELEMENT_TEXT = r"([^<\s]{1,512}+)</"


class _Variable:
    """An upper-case variable with such a name anywhere in it: `HMAC_KEY`, `DB_PASSWORD_PROD`."""

    name, category, certain = "secret-variable", redaction.SECRET, False

    def find(self, text: str) -> Iterable[Span]:
        found = [span for label in (PASSWORD, PASS, SECRET, KEY) for span in names(text, label)]
        for start, end in found:
            if text[start:end].isupper() and (variable := self._variable(text, start, end)):
                value = variable[variable.lastindex or 0]
                if could_be_token(value.replace(" ", "_").rstrip(".")):
                    yield variable.span(variable.lastindex or 0)

    def _variable(self, text: str, start: int, end: int) -> re.Match[str] | None:
        setting = re.compile(
            r"S?(?P<rest>(?:_[A-Z\d]{1,16}+){0,3}+|\d)(?:=|[\"']?(?: ?= ?|: {1,16}+)(?=[\"'])"
            r"|[\"'], {1,16}+(?=[\"'][^\n]{1,200}?[\"'] ?\);)"
            r"| (?:to|is) (?=[a-z]*+[^a-z\s.,])|: {1,16}+(?=\S{1,200}+\r?(?:\n|$)))"
            r"(?:\"([^\"\n]{1,200}+)\"|'([^'\n]{1,200}+)'|([^\s\"'`\\]{1,200}+))"
        ).match(text, end)
        if not setting:
            return None
        name = text[max(0, start - 12) : setting.end("rest")]
        is_variable = setting["rest"] or text[start - 1 : start] == "_" or text[end] == "="
        return setting if is_variable and not is_setting(name, "") else None


def _is_session(cookies: str) -> bool:
    return any(is_token(pair.partition("=")[2]) for pair in cookies.split(";"))


def _could_be_session(cookies: str) -> bool:
    return any(could_be_token(pair.partition("=")[2]) for pair in cookies.split(";"))


RULES = (
    Labelled(
        "authorization-header",
        _AUTHORIZATION,
        GETS,
        lambda value: is_password(value) or is_random(value),
        r"\\?[\"']?(?:[a-z-]{3,16} )?(?P<bare>[\w.~+/=:%|-]{8,}+)",
        certain=True,
    ),
    Labelled(
        "possible-authorization",
        _AUTHORIZATION,
        rf"{GETS}\\?[\"']?(?:bearer|basic|token|apikey) ",
        lambda value: could_be_token(value) and is_real(value),
    ),
    Labelled("bearer-token", SecretLabel(("bearer",)), " |%20", is_token, BARE, certain=True),
    Labelled("cookie-header", _COOKIE, rf"{GETS}\\?[\"']?", _is_session, _COOKIES, certain=True),
    Labelled("possible-cookie", _COOKIE, rf"(?:{GETS}| )\\?[\"']?", _could_be_session, _COOKIES),
    Labelled(
        "url-signature",
        SecretLabel(("sig",), "(?<=[?&;-])sig(?:nature)?="),
        "",
        is_key,
        BARE,
        certain=True,
    ),
    Labelled("xml-secret", _ELEMENT, "", is_password, _ELEMENT_TEXT, certain=True),
    Labelled(
        "possible-xml-password", PASSWORD, r">(?:\s{0,40}+<value>)?", is_filled_in, _ELEMENT_TEXT
    ),
    Labelled("possible-xml-secret", SECRET, ">", is_filled_in, _ELEMENT_TEXT),
    Labelled("possible-assigned-password", PASSWORD, _ASSIGNED, is_filled_in),
    Labelled(
        "possible-assigned-pass", PASS, rf"{_ASSIGNED}| = (?=\S{{6}}){_ENDS_ITS_LINE}", is_filled_in
    ),
    Labelled(
        "possible-pass",
        SecretLabel(("pass",), r"(?<!--- )(?<![a-z] )pass(?<!bypass)(?<!compass)"),
        GETS + _ENDS_ITS_LINE,
        could_be_token,
    ),
    Labelled(
        "possible-paired-pass",
        PASS,
        rf"(?<=[a-z_]pass)(?:{_PAIRED})|(?<=/pass):",
        could_be_password,
    ),
    Labelled("possible-field-password", PASSWORD, GETS + _ENDS_ITS_LINE, could_be_password),
    Labelled("possible-paired-password", PASSWORD, _PAIRED, could_be_password),
    Labelled("possible-password-row", PASSWORD, "", could_be_password, _CELL),
    Labelled(
        "possible-secret",
        SECRET,
        rf"{_ASSIGNED}|{GETS}(?:{_ENDS_ITS_LINE}|(?=[\w-]{{1,128}}+[\"']))|{_PAIRED}",
        could_be_token,
    ),
    Labelled(
        "possible-quoted-secret", SECRET, rf"(?<!token)(?<!auth)(?:{_ASSIGNED})", is_filled_in
    ),
    Labelled("possible-secret-row", SECRET, "(?<!auth)", could_be_token, _CELL),
    _Variable(),
)
