"""Credentials known by their structure, and runs too random to be anything readable.

To stay linear, a pattern that can fail after a long run bounds that run, or may only
start where the run does.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from agentkit.sdk.redaction import SECRET, PatternRule, Span
from agentkit_redactor_secrets.values import is_literal, is_random, is_real, stands_out

# Turns each character that a token may hold into an x, and any other into a blank.
_TOKEN_CHARACTERS = bytes(b" x"[bool(re.match(rb"[\w$%+./=~-]", bytes([n])))] for n in range(256))
_KEY_KIND = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?"
# Up to the last line, or for a key that was cut short, as far as it looks like one.
_PRIVATE_KEY = (
    rf"-{{4,5}} ?BEGIN {_KEY_KIND} ?-{{4,5}}"
    rf"(?:(?:[^-]++|-(?!---))*+-{{4,5}} ?END {_KEY_KIND} ?-{{4,5}}"
    r"|(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|[A-Z][\w-]{1,16}: [^\n\\]{1,80}+))++"
    r"(?:(?:\s|\\[nr])++[A-Za-z0-9+/]{1,15}=+)?)"
)
# `user:password@host` with no scheme. `npm:react@next` and `node:22@sha256:...` have that form too,
# so a plain word counts only for a well-known user, or before what is surely a server.
_LOGIN = r":(?<=\w:)(?<!mailto:)(?!//)"
_THEN_AT = r"([^\s\"]{1,128})@(?!sha256)"
_SERVER = r"(?:tcp|unix)\(|localhost|[\w.-]{1,128}+:\d{2,5}\b|\d{1,3}(?:\.\d{1,3}){3}"
_AT_SERVER = rf"{_LOGIN}{_THEN_AT}(?:{_SERVER})"
_OF_ADMIN = rf"{_LOGIN}(?:(?<=root:)|(?<=admin:)){_THEN_AT}\w"
_AT_ANY_HOST = rf"{_LOGIN}([^\s\"/]{{6,128}})@(?!sha256|v\d)[A-Za-z]"
_PUTTY_KEY = r"Private-Lines: \d+((?:\s+[A-Za-z0-9+/=]{16,})+)"
_URL_PASSWORD = (
    r"://[^\s:/\[]{0,128}+:(?!\d{1,5}(?:[/?#,)\s]|$))"
    r"((?:[^\s\"<>:]|:(?!//)){1,256}?)@(?![^\s\"<>@/]{0,64}+@)[\w\[$<{]"
)
# A password may hold `@`, `/` or `#` unescaped, so all up to the last `@` may be part of it. Digits
# after a host's name are its port.
_WHOLE_URL_PASSWORD = (
    r"://(?!(?:localhost|[\w-]{1,64}+\.[\w.-]{1,128}+):\d{1,5}(?:[/?#,)\s]|$))[^\s:/\[]{0,128}+:"
    r"((?:[^\s\":]|:(?!//)){1,256})(?<!/)@[\w\[$<{/]"
)
# UTF-16 that was read as UTF-8 hides every word from the other rules. In JSON, too.
_WIDE_TEXT = r"[^\0]?(?:\0[^\0]){4,}+\0?|[^\\]?(?:\\u0000(?:\\[nrt\"\\]|[^\\])){4,}+"


@lru_cache(maxsize=1)
def long_runs(text: str) -> dict[str, list[int]]:
    """The little of a text that could hold a token: each such run, with its places."""
    shape = text.encode("ascii", "replace").translate(_TOKEN_CHARACTERS) + b" "
    runs: dict[str, list[int]] = {}
    end = 0
    while (start := shape.find(b"x" * 16, end)) >= 0:
        end = shape.find(b" ", start)
        runs.setdefault(text[start:end], []).append(start)
    return runs


@lru_cache(maxsize=1)
def long_words(text: str) -> str:
    return " ".join(long_runs(text))


class _Run(NamedTuple):
    """A pattern within a long run. Most are not certain, as hashes and ids look the same."""

    name: str
    pattern: str
    accept: Callable[[str], bool] | None = None
    cue: str = ""
    certain: bool = False
    category: str = SECRET

    def find(self, text: str) -> Iterable[Span]:
        runs = long_runs(text)
        if not runs or self.cue not in long_words(text):
            return ()
        pattern = re.compile(self.pattern)
        return [
            (place + match.start(), place + match.end())
            for run, places in runs.items()
            if self.cue in run
            for match in pattern.finditer(run)
            if self.accept is None or self.accept(match[0])
            for place in places
        ]


def _is_opaque(run: str) -> bool:
    """Random, and with an unbroken stretch that paths and slugs do not have."""
    return re.search(r"[A-Za-z0-9+]{12}", run) is not None and is_random(unquote(run))


def _token(name: str, pattern: str, cue: str) -> _Run:
    return _Run(name, pattern, cue=cue, certain=True)


def _shape(name: str, pattern: str, *cues: str) -> PatternRule:
    return PatternRule(name, SECRET, pattern, cues, by_line=True)


def _before_at(name: str, pattern: str, accept: Callable[[str], bool]) -> PatternRule:
    return PatternRule(name, SECRET, pattern, ("@",), accept, certain=False, by_line=True)


RULES = (
    PatternRule("private-key", SECRET, _PRIVATE_KEY, ("PRIVATE KEY",)),
    PatternRule("putty-key", SECRET, _PUTTY_KEY, ("Private-Lines",)),
    _shape("jwt", r"(?a)eyJ(?:[\w-](?!eyJ)){8,}+(?:\.[\w-]*+){1,4}(?<!\.)", "eyJ"),
    _token("airtable-token", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}", "pat"),
    _token("azure-client-secret", r"(?a)[\w~.-]{3}\dQ~[\w~.-]{30,}", "Q~"),
    _token("azure-key", r"(?a)\b\w{52}JQQJ9\w{23,}", "JQQJ9"),
    _token("discord-token", r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}", "."),
    _token("mailchimp-key", r"[0-9a-f]{32}-us\d{1,2}", "-us"),
    _token("onepassword-key", r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}", "A3-"),
    _token("resend-key", r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b", "re_"),
    _shape("telegram-token", r"(?a)\d{6,12}(?::|%3A)AA[\w-]{30,}", ":AA", "%3AAA"),
    _token("terraform-token", r"(?a)\w{14}\.atlasv1\.[\w=-]{40,}", ".atlasv1."),
    PatternRule("password-hash", SECRET, r"\$(?:2[aby]|argon2id?|[56y])\$[\w$./+=,]{40,}", ("$",)),
    PatternRule(
        "webhook-url",
        SECRET,
        r"(?:hooks\.slack\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks|hooks\.zapier\.com/hooks"
        r"|webhook\.office\.com/webhookb2)/([\w@/-]{16,})",
        ("hooks.slack.", "hooks.zapier.", ".com/api/webhooks/", "/webhookb2/"),
        is_real,
    ),
    PatternRule("url-password", SECRET, _URL_PASSWORD, ("@",), is_real),
    _before_at("possible-url-password", _URL_PASSWORD, is_literal),
    _before_at("whole-url-password", _WHOLE_URL_PASSWORD, is_literal),
    _before_at("possible-dsn-password", f"{_AT_SERVER}|{_OF_ADMIN}", is_literal),
    _before_at("possible-host-password", _AT_ANY_HOST, stands_out),
    PatternRule("wide-text", SECRET, _WIDE_TEXT, ("\0", "\\u0000"), certain=False),
    _Run("long-hex", r"[0-9A-Fa-f]{32,}(?:\.[A-Za-z0-9]{16,})?"),
    _Run("long-base64", r"[A-Za-z0-9+/_%-][A-Za-z0-9+/_%-]{31,}+={0,2}", _is_opaque),
    _Run("random-string", r"[A-Za-z0-9]{20,}", is_random),
)
