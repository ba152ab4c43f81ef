"""Redaction: apply the installed rules, scan again, and fail closed.

Nothing here knows what a secret looks like, and nothing runs with a part of the rules missing.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from agentkit.core.plugins import REDACTORS, PluginError, guard, load
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import CATEGORIES, SECRET, PatternRule, RedactionRule, Span

MARKER = re.compile(rf"\[redacted-(?:{'|'.join(CATEGORIES)})\]")
# A marker can put a word boundary where there was none, and so uncover a neighbour.
_ROUNDS = 3
# Shorter "keys" are the `test` and `secret` of local servers: ordinary words, not secrets.
_SHORTEST_WORD, _SHORTEST_LITERAL = 8, 6
# Short texts come again: a batch repeats its wording, and the gate scans all once more.
_LONGEST_REMEMBERED = 4096
_UPDATE = "Update or remove the plugin that declares it."


class RedactionError(AkError):
    """Text could not be made safe, so it must be neither shown nor sent."""

    def __init__(self, code: str, message: str, remedy: str) -> None:
        super().__init__(code, message, exit_code=Exit.REFUSED, remedy=remedy)


class RuleHit(NamedTuple):
    """Where a rule matched. It never holds the text."""

    rule: str
    category: str
    start: int
    end: int
    certain: bool


class Redacted(NamedTuple):
    """Text that passed the second scan."""

    text: str
    removed: tuple[RuleHit, ...]
    """One for each marker that was written, placed in the text as it then stood."""

    @property
    def counts(self) -> dict[str, int]:
        """How many spans of each category were removed."""
        return dict(sorted(Counter(found.category for found in self.removed).items()))


class Redactor:
    """A set of rules, ready to apply. Threads may share one."""

    def __init__(self, rules: Iterable[RedactionRule]) -> None:
        self._rules = tuple(rules)
        self._remembered = lru_cache(maxsize=4096)(self._scan)

    def with_literals(self, *secrets: str) -> Redactor:
        """Also remove these exact values, as they are or escaped for JSON or a URL."""
        spellings = {
            spelling
            for secret in secrets
            if len(secret) >= (_SHORTEST_WORD if secret.isalpha() else _SHORTEST_LITERAL)
            for spelling in (secret, json.dumps(secret)[1:-1], quote(secret, "", errors="replace"))
        }
        rules = [PatternRule("known-value", SECRET, re.escape(s), (s,)) for s in sorted(spellings)]
        return Redactor((*self._rules, *rules))

    def knowing(self, steps: Iterable[tuple[str, str]]) -> Redactor:
        """Also remove the secrets that a conversation gives away, wherever they stand bare.

        Each step is something said or a tool's call, with the call's output or an empty text.
        """
        bare = self.repeated_secrets(steps)
        return self.with_literals(*bare) if bare else self

    def repeated_secrets(self, steps: Iterable[tuple[str, str]]) -> list[str]:
        """The values that `knowing` adds: given away in one place, and bare in another."""
        scanner = Redactor(rule for rule in self._rules if rule.category == SECRET)
        secrets: set[str] = set()
        texts = []
        for call, output in steps:
            texts += [call, output] if output else [call]
            if output:
                secrets.update(output[f.start : f.end] for f in scanner._asked_for(call, output))
        # As one text, so that an answer is read with its question.
        text = "\n".join(texts)
        found = scanner.find(text)
        secrets.update(text[f.start : f.end] for f in found)
        # Most, such as hashes, are found wherever they stand, and need no rule of their own.
        rest = _replace(text, _merge(found))
        return [secret for secret in secrets if secret in rest]

    def find(self, text: str) -> tuple[RuleHit, ...]:
        """Every finding in order of position, overlapping ones included."""
        return self._remembered(text) if len(text) <= _LONGEST_REMEMBERED else self._scan(text)

    def _scan(self, text: str) -> tuple[RuleHit, ...]:
        return self._ask_rules(text, lambda rule: rule.find(text))

    def _ask_rules(
        self, text: str, spans_of: Callable[[RedactionRule], Iterable[Span]]
    ) -> tuple[RuleHit, ...]:
        found: list[RuleHit] = []
        try:
            with guard("redactor", "rule"):
                for rule in self._rules:
                    for start, end in spans_of(rule):
                        if not 0 <= start <= end <= len(text):
                            raise IndexError
                        if start < end and not _within_marker(text, start, end):
                            found.append(
                                RuleHit(rule.name, rule.category, start, end, rule.certain)
                            )
        except PluginError as error:
            message = f'The redaction rule "{rule.name}" failed ({error.why}).'
            raise RedactionError("redaction.rule_failed", message, _UPDATE) from None
        return tuple(sorted(found, key=lambda finding: finding.start))

    def leaks(self, text: str) -> tuple[RuleHit, ...]:
        """The findings that are reason to refuse a text which cannot be redacted."""
        return self._ask_rules(text, lambda rule: rule.find(text) if rule.certain else ())

    def redact(self, text: str, found: Sequence[RuleHit] = ()) -> Redacted:
        """Replace every finding with a marker, and prove that none is left.

        `found` spares the first scan, for a caller that has just made it.
        """
        removed: list[RuleHit] = []
        for _ in range(_ROUNDS):
            findings = _merge(found if found and not removed else self.find(text))
            if not findings:
                break
            removed += findings
            text = _replace(text, findings)
        else:
            self.verify(text)
        return Redacted(text, tuple(removed))

    def redact_output(self, call: str, output: str) -> Redacted:
        """Redact what a tool printed, knowing the command that ran or the file that was read.

        A bare word is a secret if `printenv DB_PASSWORD` printed it, and a secret in the call is
        still one where the output repeats it. To redact the call itself, use `redact`.
        """
        given = (call[f.start : f.end] for f in self.find(call) if f.category == SECRET)
        repeated = [secret for secret in given if secret in output]
        redactor = self.with_literals(*repeated) if repeated else self
        found = redactor.find(output) + self._asked_for(call, output)
        return redactor.redact(output, sorted(found, key=lambda finding: finding.start))

    def _asked_for(self, call: str, output: str) -> tuple[RuleHit, ...]:
        def spans_of(rule: RedactionRule) -> Iterable[Span]:
            return rule.find_in_output(call, output) if hasattr(rule, "find_in_output") else ()

        return self._ask_rules(output, spans_of)

    def verify(self, text: str) -> None:
        """Raise `RedactionError` if any rule finds anything."""
        if rules := sorted({finding.rule for finding in self.find(text)}):
            raise RedactionError(
                "redaction.unverified",
                f"Redaction could not be verified: {', '.join(rules)} still matched.",
                "Run `ak redact` on the text to see what matches, and take that out.",
            )


def _within_marker(text: str, start: int, end: int) -> bool:
    opening = text.rfind("[", max(0, start - 32), start + 1)
    marker = MARKER.match(text, opening) if opening >= 0 else None
    return marker is not None and end <= marker.end()


def _merge(findings: Sequence[RuleHit]) -> list[RuleHit]:
    """Join findings that overlap, under the name of the most telling one."""
    merged: list[RuleHit] = []
    for finding in findings:
        if merged and finding.start < merged[-1].end:
            last = merged.pop()
            best = min(last, finding, key=lambda f: (CATEGORIES.index(f.category), not f.certain))
            merged.append(best._replace(start=last.start, end=max(last.end, finding.end)))
        else:
            merged.append(finding)
    return merged


def _replace(text: str, findings: Sequence[RuleHit]) -> str:
    parts, position = [], 0
    for finding in findings:
        parts += [text[position : finding.start], f"[redacted-{finding.category}]"]
        position = finding.end
    return "".join([*parts, text[position:]])


def load_redactor(*categories: str) -> Redactor:
    """The rules of these categories; of every category when none is named."""
    installed = load(REDACTORS)
    # What a broken plugin would have removed is unknown, so its category does not matter.
    if installed.failures:
        raise _unavailable(installed.warnings[0].message, "Repair or remove that plugin.")
    for rule in installed.declarations:
        if rule.category not in CATEGORIES:
            raise _unavailable(f'The rule "{rule.name}" has an unknown category.', _UPDATE)
    needed = categories or CATEGORIES
    rules = [rule for rule in installed.declarations if rule.category in needed]
    for category in needed:
        if not any(rule.category == category for rule in rules):
            plugin = "secrets" if category == SECRET else "personal"
            raise _unavailable(
                f'No installed rule covers the category "{category}".',
                f"Add the agentkit-redactor-{plugin} plugin.",
            )
    return Redactor(rules)


def _unavailable(cause: str, remedy: str) -> RedactionError:
    return RedactionError("redaction.unavailable", f"Nothing can be redacted. {cause}", remedy)
