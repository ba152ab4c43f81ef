"""Credentials known by their structure, and runs too random to be anything readable.

To stay linear, a pattern that can fail after a long run bounds that run, or may only
start where the run does.
"""

import re
from urllib.parse import unquote

from agentkit.sdk.redaction import SECRET, PatternRule
from agentkit_redactor_secrets.values import is_literal, is_random, is_real

_KEY_KIND = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?"
# Up to the last line, or for a key that was cut short, as far as it looks like one.
_PRIVATE_KEY = (
    rf"-{{4,5}} ?BEGIN {_KEY_KIND} ?-{{4,5}}"
    rf"(?:(?:[^-]++|-(?!---))*+-{{4,5}} ?END {_KEY_KIND} ?-{{4,5}}"
    r"|(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|[A-Z][\w-]{1,16}: [^\n\\]{1,80}+))++"
    r"(?:(?:\s|\\[nr])++[A-Za-z0-9+/]{1,15}=+)?)"
)
_GO_DSN = r":([^\s:]{1,128}?)@tcp\("
_PUTTY_KEY = r"Private-Lines: \d+((?:\s+[A-Za-z0-9+/=]{16,})+)"
_URL_PASSWORD = (
    r"://[^\s:/\[]{0,128}+:(?!\d{1,5}(?:[/?#,)\s]|$))"
    r"((?:[^\s\"<>:]|:(?!//)){1,256}?)@(?![^\s\"<>@/]{0,64}+@)[\w\[$<{]"
)


def _is_opaque(run: str) -> bool:
    """Random, and with an unbroken stretch that paths and slugs do not have."""
    return re.search(r"[A-Za-z0-9+]{12}", run) is not None and is_random(unquote(run))


def _shape(name: str, pattern: str, *cues: str) -> PatternRule:
    return PatternRule(name, SECRET, pattern, cues, by_line=True)


RULES = (
    PatternRule("private-key", SECRET, _PRIVATE_KEY, ("PRIVATE KEY",)),
    PatternRule("putty-key", SECRET, _PUTTY_KEY, ("Private-Lines",)),
    _shape("jwt", r"(?a)eyJ(?:[\w-](?!eyJ)){8,}+(?:\.[\w-]*+){1,4}(?<!\.)", "eyJ"),
    _shape("airtable-token", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}", "pat"),
    _shape("azure-client-secret", r"(?a)[\w~.-]{3}\dQ~[\w~.-]{30,}", "Q~"),
    _shape("azure-key", r"(?a)\b\w{52}JQQJ9\w{23,}", "JQQJ9"),
    _shape("discord-token", r"(?a)[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    _shape("mailchimp-key", r"[0-9a-f]{32}-us\d{1,2}", "-us"),
    _shape("onepassword-key", r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}", "A3-"),
    _shape("resend-key", r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b", "re_"),
    _shape("telegram-token", r"(?a)\d{6,12}(?::|%3A)AA[\w-]{30,}", ":AA", "%3AAA"),
    _shape("terraform-token", r"(?a)\w{14}\.atlasv1\.[\w=-]{40,}", ".atlasv1."),
    _shape("password-hash", r"\$(?:2[aby]|argon2id?|[56y])\$[\w$./+=,]{40,}", "$2", "$a", "$6"),
    PatternRule(
        "webhook-url",
        SECRET,
        r"(?:hooks\.slack\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks|hooks\.zapier\.com/hooks"
        r"|webhook\.office\.com/webhookb2)/([\w@/-]{16,})",
        ("hook",),
        is_real,
    ),
    PatternRule("url-password", SECRET, _URL_PASSWORD, ("@",), is_real),
    PatternRule("possible-url-password", SECRET, _URL_PASSWORD, ("@",), is_literal, certain=False),
    PatternRule("possible-dsn-password", SECRET, _GO_DSN, ("@tcp(",), is_literal, certain=False),
    # Commit hashes, checksums and ids look just like these, so none of them is certain.
    PatternRule("long-hex", SECRET, r"[0-9A-Fa-f]{32,}(?:\.[A-Za-z0-9]{16,})?", certain=False),
    PatternRule(
        "long-base64",
        SECRET,
        r"[A-Za-z0-9+/_%-][A-Za-z0-9+/_%-]{31,}+={0,2}",
        accept=_is_opaque,
        certain=False,
    ),
    PatternRule("random-string", SECRET, r"[A-Za-z0-9]{20,}", accept=is_random, certain=False),
)
