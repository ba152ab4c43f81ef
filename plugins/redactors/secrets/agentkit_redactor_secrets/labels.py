"""Credentials that follow their name: in config, headers, commands and prose."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agentkit.sdk import redaction
from agentkit.sdk.redaction import Span
from agentkit_redactor_secrets.values import (
    could_be_login,
    could_be_password,
    could_be_token,
    is_filled_in,
    is_key,
    is_password,
    is_phrase,
    is_random,
    is_token,
    stands_out,
)
from agentkit_redactor_secrets.vocabulary import (
    PASSWORD,
    PASSWORD_CUES,
    SECRET,
    SECRET_CUES,
    lowered,
    places,
)

# `":`, `\": `, `"] =`, `** =>`, `: str =`, `%3D`, but not `==` or `::`. In a list of pairs, the
# name is followed by the field `value`, and in YAML the value may be a block.
_GETS = (
    r"(?:\\?[\"']?,?\s{1,40}+\\?[\"']?value)?(?:\\?[\"'`]\]?|\*\*)?[ \t]{0,16}+"
    r"(?:: ?str(?:ing)? ?=|:=|=>|=(?!=)|:(?!:)(?:\*\*(?= ))?|%3d)[ \t]{0,16}+"
    r"(?:[|>]-?\r?\n[ \t]{1,40}+)?"
)
_OWNER = r"(?: [\w.@-]{1,32}){0,5}?"
_IS = (
    rf"(?:(?: (?:for|of|on|to|của|cho){_OWNER})?(?: (?:is|was)(?: now)?:?|:)"
    rf"|{_OWNER} (?:là|la\u0300?):?)\s{{1,4}}"
)
_QUOTED = r"\\?(?P<quote>[\"'`])(?P<quoted>(?:(?!\\?(?P=quote)).){1,512}+)\\?(?P=quote)"
# A bare value ends at a blank, or where the next `&name=` or `;name=` begins.
_BARE = (
    r"(?![\w-]{1,40}:\s)[\"'`]?"
    r"(?P<bare>(?:[^\s\"'`&;,\\]|[&;,](?![\w-]{1,40}=|[\s\"']|$)|\\(?![nrt\"'\s]))++)"
)
_VALUE = f"(?:{_QUOTED}|{_BARE})"
# After "app password", or a password in a language whose grammar is not known here.
_APP = r"(?:(?<=app.password)|(?<=(?:ation|cific).password)|(?<!password))"
_QUOTE_AHEAD = r"(?=\\?[\"'])"

_TOOLS = ("curl", "mysql", "mariadb", "mongo", "sqlcmd", "sshpass", "redis-cli", "ldap", "login")
_ARGUMENTS = r"(?:[^\n|]|(?<=\\)\n|(?<=\\\r)\n){0,300}?\s"
_COMMAND = (
    rf"(?:curl\b{_ARGUMENTS}(?:-u ?|--user[ =])[\"']?[^\s:]{{1,64}}:"
    rf"|(?:mysql|mariadb){_ARGUMENTS}-p(?!\s|\d{{1,5}}\s)|sshpass -p ?"
    rf"|(?:mongo|sqlcmd|login(?=(?: \S{{1,64}})? -)){_ARGUMENTS}-p "
    rf"|redis-cli{_ARGUMENTS}-a |ldap{_ARGUMENTS}-w "
    rf"|(?<=--)pass(?:word|wd|phrase)? (?!-)){_VALUE}"
)
_ACCOUNTS = (
    *("login", "log in", "sign in", "account", "credential", "auth", "user"),
    *("đăng nhập", "dang nhap", "tài khoản", "tai khoan", "tk "),
)
# `admin / X`, `admin:X`, `admin pass X` and `("admin", "X")`.
_ACCOUNT = (
    rf"(?:{'|'.join(_ACCOUNTS)})(?:\S{{0,8}}+(?: \S{{1,64}}+){{0,4}}? (?:/|pass|mk) "
    rf"|\S{{0,8}}+(?: \S{{1,64}}+){{0,3}}? [\w.@-]{{3,64}}+:(?!\s)"
    rf"|\w{{0,8}}+ ?=? ?[(\[][\"'][\w.@-]{{1,64}}+[\"'], ?{_QUOTE_AHEAD}){_VALUE}"
)
_LOG_IN = (
    r"(?:(?:log(?:ged)?|sign(?:ed)?)[ -]?(?:in|on)(?:to)?|ssh|authenticate|connect)"
    r"(?: \S{1,64}+){0,4}?"
)
_LOG_IN_CUES = ("log", "sign", "ssh", "auth", "connect")
# A word that could be part of a sentence is taken for a password only where its clause ends.
_LAST_WORD = (
    r"[\"'`]?(?P<bare>[^\s\"'`,;\\]{4,64}+)"
    r"(?:(?<=\.)|(?=[\"'`,;\\]| (?:and|then|to) |[ \t\r]{0,8}(?:\n|$)))"
)


class Labelled(NamedTuple):
    """A lower-case pattern that starts at a cue. Its last group is removed, if accepted."""

    name: str
    cues: tuple[str, ...]
    pattern: str
    accept: Callable[[str], bool]
    certain: bool = True
    category: str = redaction.SECRET

    def find(self, text: str) -> Iterable[Span]:
        found = places(text, self.cues)
        return self._values(text, found) if found else ()

    def _values(self, text: str, found: list[int]) -> Iterable[Span]:
        lower, end = lowered(text), 0
        match_at = re.compile(self.pattern).match  # compiled only if needed
        for place in found:
            if place >= end and (match := match_at(lower, place)):
                start, end = match.span(match.lastindex or 0)
                value = text[start:end]
                if match.lastgroup == "bare":
                    value = value.rstrip(".)}")
                if self.accept(value):
                    yield start, start + len(value)


def _possible(
    name: str, cues: tuple[str, ...], pattern: str, accept: Callable[[str], bool]
) -> Labelled:
    return Labelled(f"possible-{name}", cues, pattern, accept, certain=False)


def _password(name: str, cues: tuple[str, ...], pattern: str) -> tuple[Labelled, Labelled]:
    """Nothing but a password stands there, though a plain word may be a manual's example."""
    return Labelled(name, cues, pattern, is_password), _possible(name, cues, pattern, is_filled_in)


RULES = (
    Labelled(
        "password",
        PASSWORD_CUES,
        rf"{PASSWORD}(?:{_GETS}|{_IS}|(?<!=password) (?:to )?){_VALUE}",
        is_password,
    ),
    Labelled("labelled-secret", SECRET_CUES, rf"{SECRET}(?:{_GETS}|{_IS}| ){_VALUE}", is_token),
    Labelled(
        "authorization-header",
        ("authorization",),
        rf"authorization{_GETS}\\?[\"']?(?:[a-z-]{{3,16}} )?(?P<bare>[\w.~+/=:%|-]{{8,}}+)",
        lambda value: is_password(value) or is_random(value),
    ),
    Labelled("bearer-token", ("bearer",), rf"bearer(?: |%20){_BARE}", is_token),
    Labelled(
        "cookie-header",
        ("cookie",),
        rf"cookie{_GETS}\\?[\"']?([\w.-]{{1,64}}=[^\s\"';]++(?:; ?[\w.-]{{1,64}}=[^\s\"';]++)*)",
        lambda value: any(is_token(pair.partition("=")[2]) for pair in value.split(";")),
    ),
    Labelled("url-signature", ("sig",), rf"(?<=[?&;-])sig(?:nature)?={_BARE}", is_key),
    *_password("command-password", (*_TOOLS, "pass"), _COMMAND),
    *_password(
        "sql-password",
        ("identified by", "password '"),
        rf"(?:identified by|password) (?!`){_QUOTED}",
    ),
    *_password(
        "xml-secret",
        ("password>", "secret>", "token>", "apikey>"),
        r"\w++>([^<\s]{1,512}+)</",
    ),
    _possible(
        "assigned-password",
        PASSWORD_CUES,
        rf"(?:{PASSWORD}|pass(?<!bypass))(?:=(?!=)|{_GETS}{_QUOTE_AHEAD}){_VALUE}",
        is_filled_in,
    ),
    # A plain word may be the password or may just follow the label. In mid-sentence it has to
    # be longer than the words that sentences are held together with.
    _possible(
        "password",
        PASSWORD_CUES,
        rf"{PASSWORD}(?:{_GETS}|{_IS}(?=[\"'`]|\S{{7}}|\S{{1,7}}(?:[.,;]\s|\r?\n|$))"
        rf"| (?:to )?{_QUOTE_AHEAD}|(?<=with password) (?=\S{{8}})){_VALUE}",
        could_be_password,
    ),
    _possible(
        "passphrase",
        PASSWORD_CUES,
        rf"(?:passphrase is |{PASSWORD}{_GETS})((?:[a-z]{{3,12}} ){{2,23}}[a-z]{{3,12}})"
        r"(?=[ \t\r]{0,8}(?:\n|$))",
        lambda words: sum(map(could_be_password, words.split())) >= 3,
    ),
    _possible(
        "spoken-passphrase",
        (*PASSWORD_CUES, "phrase", "mnemonic"),
        rf"(?:{PASSWORD}|(?:(?<=seed.)|(?<=recovery.)|(?<=secret.))phrase|mnemonic(?: phrase)?)"
        rf"(?:{_GETS}|{_IS})[\"'`]?((?:[a-z]{{3,12}} ){{11,23}}[a-z]{{3,12}}"
        r"|(?:[a-z]{3,12} ){2,10}[a-z]{3,12}(?=[.,;\"'`]|[ \t\r]{0,8}(?:\n|$)))",
        is_phrase,
    ),
    # Google, WordPress and others show an app password as groups of four.
    _possible(
        "app-password",
        PASSWORD_CUES,
        rf"{PASSWORD}(?:{_GETS}|{_IS}|{_APP}[^\n]{{0,48}}?)(?<![a-z0-9])[\"'`]?"
        r"((?:[a-z0-9]{4} ){3,7}[a-z0-9]{4})(?![a-z0-9])",
        is_phrase,
    ),
    _possible(
        "login-password",
        _LOG_IN_CUES,
        rf"{_LOG_IN} (?:as \S{{1,64}}+(?: \S{{1,64}}+){{0,3}}? (?:with|using|and)"
        rf"|(?:with|using)(?: \S{{1,64}}+){{1,2}}? and) {_VALUE}",
        stands_out,
    ),
    # Beside a user's name even a plain word is one: "as ann with X", "user ann, pass X", "ann/X".
    _possible(
        "plain-login",
        (*_LOG_IN_CUES, "user", "cred"),
        rf"(?:{_LOG_IN} as (?:user )?\S{{1,64}}+ (?:with|using) (?:password )?"
        rf"|(?:user(?:name)?|login)(?:(?:{_GETS}| is )\S{{1,64}}+| \S{{1,64}}+(?<=,)"
        rf"|(?<=name) (?!and |or )\w\S{{1,64}}+)\s{{1,4}}(?:and )?(?:{PASSWORD}|pass)(?:{_GETS}| )"
        r"|login(?::| is) \S{2,64}+ / |cred(?:ential)?s(?::| are) [\w.@-]{2,64}+(?: / |[/:]))"
        + _LAST_WORD,
        could_be_login,
    ),
    # `| Password | X |` in a table of names and values, unless that row is a header.
    _possible(
        "password-row",
        PASSWORD_CUES,
        rf"{PASSWORD}[*`:]{{0,3}} {{0,40}}+(?:\| {{0,40}}+`?([^\s|`]{{1,128}}+)`? {{0,40}}+\|"
        r"(?=[ \r]{0,8}+(?:\Z|(?:\n|\\n)(?![|: ]{0,4}-)))"
        r"|</t[dh]>\s{0,40}+<td[^<>]{0,200}+>([^\s<]{1,128}+)</td>\s{0,40}+</tr)",
        could_be_password,
    ),
    _possible(
        "oracle-password",
        ("sqlplus ", "thin:"),
        r"(?:sqlplus (?:-\w+ )?|thin:)\w{1,64}/(\S{1,128}(?=@)|\S{1,128})",
        is_filled_in,
    ),
    _possible(
        "translated-password",
        PASSWORD_CUES,
        rf"{PASSWORD}(?: (?:es|est|ist|lautet|é|è|adalah) | ?[是为は는은] ?)[\"'`「]?"
        r"(?P<bare>[!#-&(-+\--_a-~]{6,}+)(?=[\"'`,」，。で입이]|[ \t\r]{0,8}(?:\n|$))",
        could_be_password,
    ),
    _possible(
        "access-code",
        ("code",),
        r"code(?:(?<=verification.code)|(?<=recovery.code)|(?<=security.code)"
        rf"|(?<=(?:backup|access).code)|(?<=(?:2fa|mfa).code))s?(?:{_GETS}|{_IS}| ){_VALUE}",
        lambda value: is_password(value) and not value.isdigit(),
    ),
    # Tests pass too, and `mk` is short for "mật khẩu".
    _possible(
        "short-label",
        ("pass", "mk"),
        rf"(?:(?:pass|(?<![\w.])mk)(?:{_GETS}|{_IS})|(?<=[a-z])pass(?<!bypass) |\bmk ){_VALUE}",
        stands_out,
    ),
    _possible("account-password", _ACCOUNTS, _ACCOUNT, stands_out),
    _possible(
        "secret",
        SECRET_CUES,
        rf"{SECRET}(?:=|{_GETS}(?=\\?[\"']|\S{{1,128}}+\r?(?:\n|$))){_VALUE}",
        could_be_token,
    ),
    _possible("key", ("key",), rf"key(?:{_GETS}|{_IS}| ){_VALUE}", is_key),
)
