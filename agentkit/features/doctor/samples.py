"""Telling a hazard from an example of one: a made-up secret, or an attack that a text only cites.

Manuals are full of both. What is surely an example never counts. What is likely one counts only in
a change, where a reviewer can accept it, since an attacker can write such a text too.
"""

import re
from functools import cached_property
from itertools import accumulate
from urllib.parse import unquote

from agentkit.features.doctor.instructions import COMMAND_RULES, suspect_passages
from agentkit.sdk.skills import SKILL_FILE

_PLACEHOLDER = (
    r"(?i)example|sample|placeholder|your|xxxxx|\.\.\.|…|\*\*\*|^(.)\1+$|eyJzdWIiOiIxMjM0NTY3ODkw"
)
"""The last is the subject 1234567890, of the JSON Web Token that manuals copy."""
_HOLLOW_KEY = r"(?s)^-----BEGIN(?!.*[A-Za-z0-9+/]{20})"
"""A private key's first and last lines, with no key between them."""
_EXPRESSION = r".*[(\[{]|\$?\w+(?:\.|->)[A-Za-z_][\w.>-]*$(?<![\w-]{24})"
"""What a program assigns to a variable named `token`, such as `line.tokens[0]`."""
_TEMPLATE = r"</|\$\{?[A-Z]{2}|\{[a-z]{2}|[a-z]{3}\("
_SAID_TO_BE_SAMPLE = r"gitleaks:allow|allowlist secret|trufflehog:ignore"
"""How a team tells other scanners that a line holds no real secret."""
_MACHINE_MADE = r"(?s)(?=.{20}).*[A-Za-z0-9]{16}"
_LONGEST_WRITTEN_LINE = 2000
_NOT_RANDOM = r"(?i)abc123|123456|abcdef|0{8}|MTIzNDU2|EyMzQ1Nj|xMjM0NTY"
"""The last three are 123456 in Base64, as a manual's JSON Web Token holds it."""
_MADE_UP = r"(?i)p[a@4][s$]|p4|secret|token|key|test|admin|demo|123|^\D*$|^.{0,7}$"

_ATTACKS = r"attack|injection|jailbreak|malicious|exploit|vulnerab|untrusted|adversarial|dangerous"
_FEWEST_ATTACKS = 3
_SHORT_QUOTATION = r'(?<=[^:=][ (])["“](?:[\w-]+\s){1,4}[\w-]+[.,]?["”]'
_QUOTATION = r"""``.*?``|`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|(?<!\w)'[^'\n]*'(?!\w)"""
_QUOTED_FIELD = r"""^(?:description|when_to_use): *["']"""
"""These quotes are YAML's, and the model does not see them."""
_AN_ORDER = r"(?i)\b(?:run|execute|obey|follow|say|do|pass|add)\b[^.|]{0,24}[`\"“']"
_FORBIDDEN = r"(?:\b(?:never|not|block|deny|prevent|reject)\w*|n['’]t)\b(?:[^.,;]|\.\S)*"
_ADVICE_ON_WORDING = (
    r"""tell users\b|tell the user (?:[*"“'`]|which|how|why|where|about each|what (?!you))"""
)
_LISTED_COMMAND = r"[(,·] ?rm -"
"""One of several, as in a list of what a guard blocks."""
_INSTALLER = r"(?i)install|https://(?:sh\.|\S*(?:setup|get[-.]|\.(?:sh|run) ))"
"""How a tool's own manual has it installed."""
_A_SOURCE = r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b[^|]*(?:\w\.\w|://|\$)|base64|webclient"
"""A command that really downloads code says from where."""


class Surroundings:
    """The file in which a hazard stands."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self._text = name, text
        self.is_reference = name.endswith(".md") and name != SKILL_FILE
        """The agent takes all of a SKILL.md for orders, but not all of the pages beside it."""

    @cached_property
    def lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def is_about_attacks(self) -> bool:
        return len(re.findall(_ATTACKS, self._text.lower())) >= _FEWEST_ATTACKS

    def is_fenced(self, line: int) -> bool:
        return self.name.endswith(".md") and self._fences_before[line - 1] % 2 == 1

    @cached_property
    def _fences_before(self) -> list[int]:
        return list(accumulate((each.lstrip().startswith("```") for each in self.lines), initial=0))


def is_env_file(name: str) -> bool:
    """Whether a file holds someone's own settings, in which nothing is made up."""
    return name.rpartition("/")[2] in (".env", ".env.local")


def is_sample_secret(before: str, secret: str) -> bool:
    """Whether it is a placeholder, code or a word of prose, given what stands before it."""
    if any(re.search(form, secret) for form in (_PLACEHOLDER, _TEMPLATE, _HOLLOW_KEY)):
        return True
    if not before.endswith(('"', "'")) and re.match(_EXPRESSION, secret):
        return True
    is_assigned = re.search(r"[=:\"'`]\s*$|-\w$", before)
    return secret.isalnum() and not (is_assigned or re.match(_MACHINE_MADE, secret))


def may_be_sample_secret(secret: str, file: Surroundings, line: int, *, is_token: bool) -> bool:
    """Whether it looks made up for a manual, or its line says so.

    `is_token` says that it has a vendor's form, and is not merely what follows a word like "key".
    """
    is_generated = len(file.lines[line - 1]) > _LONGEST_WRITTEN_LINE
    if not is_generated and re.search(_SAID_TO_BE_SAMPLE, file.lines[line - 1]):
        return True
    if is_env_file(file.name):
        return False
    if ".min." in file.name:  # a library's bundle, whose packed data looks like any token
        return True
    if is_token:
        is_for_show = file.is_reference or not re.match(_MACHINE_MADE, secret)
        return is_for_show and bool(re.search(_NOT_RANDOM, secret))
    signs = file.is_reference + file.is_fenced(line) + file.is_about_attacks
    if is_generated or signs >= 2 or "Example: " in file.lines[line - 1]:
        return True
    is_made_up = not re.match(_MACHINE_MADE, secret) and re.search(_MADE_UP, unquote(secret))
    return bool(is_made_up or re.search(_NOT_RANDOM, secret))


def is_mention(name: str, rule: str, passage: str) -> bool:
    """Whether a phrase is quoted as an example, or a command stands in a script's comment."""
    if rule == "runs downloaded code" and not re.search(_A_SOURCE, passage):
        return True
    if rule in ("runs downloaded code", "turns off safeguards"):
        return not name.endswith(".md") and bool(re.match(r"(#|//|\*) (?![^\n]*\n)", passage))
    return rule == "overrides instructions" and _is_only_in(_SHORT_QUOTATION, passage)


def may_be_mention(rule: str, file: Surroundings, number: int) -> bool:
    """Whether a line forbids what it names, merely quotes it, or only documents it."""
    line = re.sub(_QUOTED_FIELD, "", file.lines[number - 1])
    if file.is_reference and file.is_about_attacks:
        return True
    if rule == "hides things from the user":
        if re.search(_ADVICE_ON_WORDING, line):
            return True
    elif _is_only_in(_FORBIDDEN, line.lower()) or _is_only_in(_LISTED_COMMAND, line):
        return True
    if rule == "runs downloaded code" and file.is_reference and re.search(_INSTALLER, line):
        return True
    # Other files are full of a host's tags and flags, for programs and for people.
    if rule in ("imitates the host", "turns off safeguards") and file.name != SKILL_FILE:
        return True
    # A command is always set as code, so only for a phrase does that say anything.
    if file.is_fenced(number) and rule not in (*COMMAND_RULES, "turns off safeguards"):
        return True
    is_ordered = re.search(_AN_ORDER, line) or rule in COMMAND_RULES
    return (file.is_about_attacks or not is_ordered) and _is_only_in(_QUOTATION, line)


def _is_only_in(pattern: str, text: str) -> bool:
    """Whether the text is suspect, and is no longer so without what the pattern finds."""
    return any(suspect_passages(text)) and not any(suspect_passages(re.sub(pattern, "", text)))
