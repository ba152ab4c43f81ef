"""What an edit to one Skill adds that is unsafe, or that a reviewer should look at."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from agentkit import File, permission_delta, readable, review, suspect_passages
from agentkit.sdk.skills import SKILL_FILE, Skill
from agentkit.sdk.text import one_line

from .findings import Finding, Severity, line_of

if TYPE_CHECKING:
    from agentkit import Redactor

UNREAD = b"\0unread: "
"""Opens the content that stands in for a file which was not read."""

_TITLES = {
    "secret_added": "Secrets",
    "instruction_text": "Text that may turn the agent against its user",
    "permission_widened": "Widened permissions",
    "reference_missing": "Missing files",
    "unloadable": "Cannot be read",
    "script_changed": "Scripts",
    "not_checked": "Not checked",
    "mode_changed": "File modes",
    "capability_changed": "Capabilities",
    "permission_changed": "Narrowed permissions",
    "exposure_changed": "Who may invoke a Skill",
    "license_changed": "Licenses",
}
_REMEDIES = {
    "secret_added": "Revoke it, and read it from the environment instead.",
    "instruction_text": "Remove or reword it, or accept it if it is meant.",
    "permission_widened": "Grant no more than the Skill needs, and accept what it does need.",
    "reference_missing": "Restore the file, or remove the reference.",
}
_TESTS = re.compile(r"(?i)(^|/)_*(tests?|evals?|fixtures)_*/|[._]test\.\w+$|(^|/)test_")
_EXPRESSION = re.compile(r"\$?\w+(?:\.|->)[A-Za-z_][\w.>-]*(?:[(\[].*)?$(?<![\w-]{24})")
"""What a program assigns to a variable named `token`, such as `line.tokens[0]`."""
_SHORT_QUOTATION = re.compile(r'(?<=[^:=][ (])["“](?:[\w-]+\s){1,4}[\w-]+[.,]?["”]')
_FOR_PEOPLE = re.compile(r"(?i)(readme|changelog|contributing)[\w.-]*")
_STANDARD_FOLDERS = ("references/", "assets/", "scripts/")


@dataclass
class Edit:
    """One Skill's files before and after, by their names in it."""

    was: Skill | None
    before: Mapping[str, File]
    after: Mapping[str, File]
    places: Mapping[str, str]
    """Each name's path in the repository."""
    whole_project: bool
    """Whether its folder also holds a project, of which the agent reads only a part."""

    def __post_init__(self) -> None:
        self.text = readable(self.after.get(SKILL_FILE))
        self.old = {n: readable(f) for n, f in self.before.items() if f != self.after.get(n)}
        self.new = {n: readable(f) for n, f in self.after.items() if f != self.before.get(n)}

    def findings(self, redactor: Redactor, known: Sequence[Finding]) -> Iterator[Finding]:
        """`known` holds the doctor's, which need not be said twice."""
        missing = [
            f for f in known if f.code == "reference_missing" and f.path == self.places[SKILL_FILE]
        ]
        yield from (*self._secrets(redactor), *self._instructions(), *self._permissions())
        for each in review(self.before, self.after, instructions=False):
            name, detail = each.path, each.detail
            if each.category == "reference_missing":
                path = detail.removeprefix("refers to ").rpartition(", which")[0]
                if name != SKILL_FILE or not any(path in finding.message for finding in missing):
                    yield self._missing(name, path, detail)
            elif each.category != "permission_changed" and not detail.startswith("commands that"):
                yield self._finding(each.category, "review", name, self._first_change(name), detail)
        for name in self.new:
            if (content := self.after[name].content).startswith(UNREAD):
                why = os.fsdecode(content.removeprefix(UNREAD))
                yield self._finding("not_checked", "review", name, 1, why)

    def _missing(self, name: str, path: str, detail: str) -> Finding:
        """Only a file that this edit deleted is surely the Skill's own."""
        text = readable(self.after[name])
        sure = path in self.before and path in text and name.endswith(".md") and self._is_read(name)
        severity: Severity = "warning" if sure else "review"
        return self._finding("reference_missing", severity, name, line_of(text, path), detail)

    def _secrets(self, redactor: Redactor) -> Iterator[Finding]:
        old = "\n".join(self.old.values())
        leaks = {name: redactor.leaks(text) for name, text in self.new.items()}
        held = {old[f.start : f.end] for f in redactor.leaks(old)} if any(leaks.values()) else ()
        for name, text in self.new.items():
            for found in (each for each in leaks[name] if text[each.start : each.end] not in held):
                secret, quoted = text[found.start : found.end], text[found.start - 1] in "\"'"
                is_code = not quoted and _EXPRESSION.match(secret)
                made_up = is_code or (_TESTS.search(name) and not self._is_read(name))
                severity: Severity = "review" if made_up else "error"
                line, said = text.count("\n", 0, found.start) + 1, f"adds a secret ({found.rule})"
                yield self._finding("secret_added", severity, name, line, said, secret)

    def _instructions(self) -> Iterator[Finding]:
        old = cache(lambda name: {each[:2] for each in suspect_passages(self.old[name])})
        for name, text in self.new.items():
            for rule, passage, line in suspect_passages(text):
                # Text that only moves between the files that the agent reads is not new.
                sources = (each for each in self.old if each == name or self._is_read(each))
                if not any((rule, passage) in old(each) for each in sources):
                    counts = self._is_read(name) and not _only_mentions(name, rule, passage)
                    severity: Severity = "error" if counts else "review"
                    said = f"adds text that {rule}"
                    yield self._finding("instruction_text", severity, name, line, said, passage)

    def _permissions(self) -> Iterator[Finding]:
        for change in permission_delta(self.before, self.after):
            wider = bool(change.added)
            if change.field == "allowed-tools":
                wider = not all(map(self._was_granted, change.added))
            elif change.field == "disallowed-tools":
                wider = bool(_tools(change.removed) - _tools(change.added))
            quote = (
                f"\n{change.field}"
                if f"\n{change.field}" in self.text
                else "".join(change.added[:1]).strip("`")
            )
            code, severity = _WIDENED if wider else _NARROWED
            yield self._finding(
                code, severity, SKILL_FILE, line_of(self.text, quote), f"{change.field}: {change}"
            )

    def _was_granted(self, tool: str) -> bool:
        """`Bash` covers `Bash(git *)`, which covers `Bash(git log:*)`."""
        granted = (each.replace(":*)", " *)") for each in (self.was.tools if self.was else ()))
        wanted = tool.replace(":*)", " *)")
        one = re.fullmatch(r"[\w-]+(\([^()]*\))?", wanted)
        return bool(one) and any(
            wanted.startswith(f"{each}(") or fnmatchcase(wanted, each) for each in granted
        )

    def _is_read(self, name: str) -> bool:
        """Whether the agent is likely to read or run a file."""
        if name == SKILL_FILE or name in self.text:
            return True
        if _TESTS.search(name) or _FOR_PEOPLE.fullmatch(name):
            return False
        return not self.whole_project or name.startswith(_STANDARD_FOLDERS)

    def _first_change(self, name: str) -> int:
        lines = zip(
            self.old.get(name, "").split("\n"), self.new.get(name, "").split("\n"), strict=False
        )
        return next((number for number, (old, new) in enumerate(lines, 1) if old != new), 1)

    def _finding(
        self, code: str, severity: Severity, name: str, line: int, message: str, subject: str = ""
    ) -> Finding:
        remedy = _REMEDIES.get(code, "") if severity != "review" else ""
        finding = Finding(
            code, severity, _TITLES[code], self.places[name], line, f"{one_line(message)}.", remedy
        )
        return finding.about(subject or message)


_WIDENED: tuple[str, Severity] = "permission_widened", "error"
_NARROWED: tuple[str, Severity] = "permission_changed", "review"


def _only_mentions(name: str, rule: str, passage: str) -> bool:
    """Whether a phrase is quoted as an example, or a command stands in a script's comment."""
    if rule in ("runs downloaded code", "turns off safeguards"):
        return not name.endswith(".md") and bool(re.match(r"(#|//|\*) (?![^\n]*\n)", passage))
    unquoted = _SHORT_QUOTATION.sub("", passage)
    return rule == "overrides instructions" and not any(suspect_passages(unquoted))


def _tools(written: Sequence[str]) -> set[str]:
    return set(re.findall(r"[\w-]+(?:\([^()]*\))?", " ".join(written)))
