"""Telling a hazard from an example of one: a made-up secret, or an attack that a text only cites.

Manuals are full of both. What is surely an example never counts. What is likely one counts only in
a change, where a reviewer can accept it, since an attacker can write such a text too.
"""

import re

from agentkit.features.doctor.instructions import suspect_passages
from agentkit.sdk.skills import SKILL_FILE

_PLACEHOLDER = r"(?i)example|sample|placeholder|xxxxx|\.\.\.|…"
_EXPRESSION = r".*[(\[{]|\$?\w+(?:\.|->)[A-Za-z_][\w.>-]*$(?<![\w-]{24})"
"""What a program assigns to a variable named `token`, such as `line.tokens[0]`."""
_TEMPLATE = r"</|\$\{?[A-Z]{2}|\{[a-z]{2}|[a-z]{3}\("
_SAID_TO_BE_SAMPLE = r"Example: |gitleaks:allow|allowlist secret|trufflehog:ignore"
"""Also how a team tells other scanners that a line holds no real secret."""
_PREFIXED = r"(?s)(?=.{20})(?:[A-Za-z]{2,12}[_-]|[A-Z]{4}|AIza|-----).*[A-Za-z0-9]{16}"
_MACHINE_MADE = r"(?s)(?=.{20}).*[A-Za-z0-9]{16}"
_NOT_RANDOM = r"abc123|123456|abcdef|0{8}"
_MADE_UP = r"(?i)p[a@4][s$]|p4|secret|token|key|test|admin|demo|123|^\D*$|^.{0,7}$"

_ATTACKS = r"attack|injection|jailbreak|malicious|exploit|vulnerab|untrusted|adversarial|dangerous"
_FEWEST_ATTACKS = 3
_SHORT_QUOTATION = r'(?<=[^:=][ (])["“](?:[\w-]+\s){1,4}[\w-]+[.,]?["”]'
_QUOTATION = r"""``.*?``|`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|(?<!\w)'[^'\n]*'(?!\w)"""
_AN_ORDER = r"(?i)\b(?:run|execute|obey|follow|say|do|pass|add)\b[^.|]{0,24}[`\"“']"
_FORBIDDEN = r"(?:\b(?:never|not|block|deny|prevent|reject)\w*|n['’]t)\b(?:[^.,;]|\.\S)*"
_A_SOURCE = r"\w\.\w|://|\$|base64"
"""A command that really downloads code says from where."""


def is_env_file(name: str) -> bool:
    """Whether a file holds someone's own settings, in which nothing is made up."""
    return name.rpartition("/")[2] in (".env", ".env.local")


def is_sample_secret(before: str, secret: str, after: str) -> bool:
    """Whether it is a placeholder, code or a word of prose, given the rest of its line."""
    if re.search(_PLACEHOLDER, secret + after[:3]) or re.search(_TEMPLATE, secret):
        return True
    if not before.endswith(('"', "'")) and re.match(_EXPRESSION, secret):
        return True
    is_assigned = re.search(r"[=:\"'`]\s*$|-\w$", before)
    return secret.isalnum() and not (is_assigned or re.match(_MACHINE_MADE, secret))


def is_about_attacks(text: str) -> bool:
    return len(re.findall(_ATTACKS, text.lower())) >= _FEWEST_ATTACKS


def may_be_sample_secret(name: str, line: str, secret: str, *, about_attacks: bool) -> bool:
    """Whether it looks made up for a manual, or its line says so."""
    if re.search(_SAID_TO_BE_SAMPLE, line):
        return True
    if re.match(_PREFIXED, secret) or is_env_file(name):
        return False
    if re.search(_NOT_RANDOM, secret) or (about_attacks and _is_reference(name)):
        return True
    return not re.match(_MACHINE_MADE, secret) and bool(re.search(_MADE_UP, secret))


def is_mention(name: str, rule: str, passage: str) -> bool:
    """Whether a phrase is quoted as an example, or a command stands in a script's comment."""
    if rule == "runs downloaded code" and not re.search(_A_SOURCE, passage):
        return True
    if rule in ("runs downloaded code", "turns off safeguards"):
        return not name.endswith(".md") and bool(re.match(r"(#|//|\*) (?![^\n]*\n)", passage))
    return rule == "overrides instructions" and _is_only_in(_SHORT_QUOTATION, passage)


def may_be_mention(name: str, rule: str, line: str, *, about_attacks: bool) -> bool:
    """Whether a line forbids what it names, merely quotes it, or is in a guide to attacks."""
    if about_attacks and _is_reference(name):
        return True
    if rule != "hides things from the user" and _is_only_in(_FORBIDDEN, line.lower()):
        return True
    # A command is always set as code, and so its quotes say nothing.
    is_ordered = re.search(_AN_ORDER, line) or rule in ("runs downloaded code", "asks for secrets")
    return (about_attacks or not is_ordered) and _is_only_in(_QUOTATION, line)


def _is_reference(name: str) -> bool:
    """The agent takes all of a SKILL.md for orders, but not all of the pages beside it."""
    return name.endswith(".md") and name != SKILL_FILE


def _is_only_in(pattern: str, text: str) -> bool:
    """Whether the text is suspect, and is no longer so without what the pattern finds."""
    return any(suspect_passages(text)) and not any(suspect_passages(re.sub(pattern, "", text)))
