"""Credentials known only by what they are called: in config, headers, commands and prose."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets.values import is_literal, is_password, is_random, is_token

_PASSWORD_CUES = ("pass", "pwd", "_pw", "mật khẩu", "mat khau")
_PASSWORD = (
    r"(?:pass(?:word|wd(?<!/passwd)|phrase|code)|[_.-](?:pass|pwd?)|pwd(?<!\$pwd)"
    r"|mật khẩu|mat khau)"
)
_SECRET_CUES = ("secret", "token", "key", "credential", "auth")
_SECRET = (
    r"(?:secret(?:[ _-]?key(?:_base)?)?|token|credentials?|auth"
    r"|(?:api|access|account|app|auth|client|encryption|license|master|private|signing)[ _-]?key)"
)
# `":`, `\": `, `"] =`, `** =>`, `: str =`, `%3D`, but not `==` or `::`.
_GETS = (
    r"(?:\\?[\"'`]\]?|\*\*)?[ \t]{0,16}+"
    r"(?:: ?str(?:ing)? ?=|:=|=>|=(?!=)|:(?!:)(?:\*\*(?= ))?|%3d)[ \t]{0,16}+"
)
_IS = r"(?: (?:for|of|on|to)(?: [\w.@-]{1,32}){1,3}?)?(?: (?:is|was|to|là|la)(?: now)?:?|:)\s{1,4}"
_QUOTED = r"\\?(?P<quote>[\"'`])(?P<quoted>(?:(?!\\?(?P=quote)).){1,512}+)\\?(?P=quote)"
# A bare value ends at a blank, or where the next `&name=` or `;name=` begins.
_BARE = (
    r"(?![\w-]{1,40}:\s)[\"'`]?"
    r"(?P<bare>(?:[^\s\"'`&;,\\]|[&;,](?![\w-]{1,40}=|[\s\"']|$)|\\(?![nrt\"'\s]))++)"
)
_VALUE = f"(?:{_QUOTED}|{_BARE})"
# What follows "password:" or "the password is" when the sentence is about one.
_DESCRIPTION = r"""(?ix)
    .{0,3} | \w+(?:ed|ing|ly|ble|less|ive) | (?:new|old|user|db|hashed)?_?(?:password|passwd)
  | string|text|varchar.*|bytes|bool(?:ean)?|true|false|null|none|undefined|optional|empty|blank
  | wrong|(?:in)?correct|(?:in)?valid|(?:in)?secure|weak|strong|short|long|reset|forgot(?:ten)?
  | that|this|your|their|what|when|with|from|must|should|never|always|still|same|only|also|just
  | unknown|different|mandatory|necessary|present|hidden|shown|sent|known|written|given|plaintext
"""


@lru_cache(maxsize=1)
def _lowered(text: str) -> str:
    """Lower case with every position kept; `re` is far slower when it ignores case."""
    return text.replace("İ", "i").replace("\xa0", " ").replace("：", ":").lower()


class Labelled(NamedTuple):
    """A lower-case pattern whose last group is a value, removed if it is accepted."""

    name: str
    cues: tuple[str, ...]
    pattern: str
    accept: Callable[[str], bool]
    certain: bool = True
    category: str = SECRET

    def find(self, text: str) -> Iterable[Span]:
        lowered = _lowered(text)
        if not any(map(lowered.__contains__, self.cues)):
            return
        for match in re.finditer(self.pattern, lowered):
            start, end = match.span(match.lastindex or 0)
            value = text[start:end]
            if match.lastgroup == "bare":
                value = value.rstrip(".)}")
            if self.accept(value):
                yield start, start + len(value)


def _could_be_password(value: str) -> bool:
    return is_literal(value) and not re.fullmatch(_DESCRIPTION, value.rstrip("?!:"))


def _could_be_token(value: str) -> bool:
    return len(value) >= 8 and " " not in value and _could_be_password(value)


def _is_key(value: str) -> bool:
    """Most things called a key are not secret, so the value has to speak for itself."""
    return len(value) >= 16 and is_token(value) and is_random(value)


RULES = (
    Labelled("password", _PASSWORD_CUES, rf"{_PASSWORD}(?:{_GETS}|{_IS}| ){_VALUE}", is_password),
    Labelled("labelled-secret", _SECRET_CUES, rf"{_SECRET}(?:{_GETS}|{_IS}| ){_VALUE}", is_token),
    Labelled(
        "authorization-header",
        ("authorization",),
        rf"authorization{_GETS}\\?[\"']?(?:[a-z-]{{3,16}} )?(?P<bare>[\w.~+/=:%|-]{{8,}}+)",
        lambda value: is_password(value) or is_random(value),
    ),
    Labelled("bearer-token", ("bearer",), r"bearer(?: |%20)(?P<bare>[\w.~+/=|-]++)", is_token),
    Labelled(
        "cookie-header",
        ("cookie",),
        rf"cookie{_GETS}\\?[\"']?([\w.-]{{1,64}}=[^\s\"';]++(?:; ?[\w.-]{{1,64}}=[^\s\"';]++)*)",
        lambda value: any(is_token(pair.partition("=")[2]) for pair in value.split(";")),
    ),
    Labelled("url-signature", ("sig",), rf"[?&;-]sig(?:nature)?={_BARE}", _is_key),
    Labelled(
        "command-password",
        ("curl", "mysql", "sshpass", "login", "redis-cli"),
        r"(?:curl\b.{0,200}? (?:-u ?|--user[ =])[\"']?[^\s:]{1,64}:|mysql.{0,200}? -p(?! )"
        rf"|sshpass -p ?|login\b.{{0,200}}? -p |redis-cli.{{0,200}}? -a ){_VALUE}",
        is_password,
    ),
    Labelled("sql-password", ("identified by",), rf"identified by {_QUOTED}", is_password),
    Labelled(
        "xml-secret",
        ("</",),
        r"(?:password|secret|token|apikey)>([^<\s]{1,512}+)</",
        is_password,
    ),
    # A plain word may be the password or may just follow the label, so these refuse nothing.
    Labelled(
        "possible-password",
        _PASSWORD_CUES,
        rf"{_PASSWORD}(?:{_GETS}|(?: is| là) (?=[\"'`]|\S{{1,64}}(?:[.,;]\s|\n|$))){_VALUE}",
        _could_be_password,
        certain=False,
    ),
    Labelled(
        "possible-passphrase",
        ("pass",),
        r"pass(?:phrase is|phrase:|word:) ((?:[a-z]{3,12} ){2,23}[a-z]{3,12})"
        r"(?=[ \t\r]{0,8}(?:\n|$))",
        lambda words: sum(map(_could_be_password, words.split())) >= 3,
        certain=False,
    ),
    Labelled(
        "possible-secret",
        _SECRET_CUES,
        rf"{_SECRET}(?:=|{_GETS}(?=\\?[\"']|\S{{1,128}}+\r?(?:\n|$))){_VALUE}",
        _could_be_token,
        certain=False,
    ),
    Labelled("possible-key", ("key",), rf"key(?:{_GETS}|{_IS}| ){_VALUE}", _is_key, certain=False),
)
