"""What a check finds, and the report that it returns."""

import hashlib
from typing import Literal, NamedTuple

from agentkit.sdk.errors import Notice

ACCEPTED_FILE = ".ak-check.toml"

Severity = Literal["error", "warning", "review", "note"]
"""`review` is for a person to look at, and never fails a check."""
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "review", "note")


class Finding(NamedTuple):
    code: str
    severity: Severity
    title: str
    """What all findings of this code are."""
    path: str
    """Relative to the top of the repository."""
    line: int
    message: str
    remedy: str = ""
    id: str = ""
    """Stays the same while the finding does, wherever its line moves."""
    fails: bool = False
    accepted: str = ""
    """The team's reason, if they have accepted it."""

    def about(self, *subject: object) -> "Finding":
        """With the id that its code, its path and these make."""
        digest = hashlib.sha256(ascii((self.code, self.path, *subject)).encode())
        return self._replace(id=digest.hexdigest()[:12])


class Report(NamedTuple):
    top: str
    """The folder that the paths start from."""
    skills: int
    """How many Skills and commands were checked."""
    findings: tuple[Finding, ...]
    """Worst first. With a base, only those that the change brings."""
    base: str | None = None
    """The commit that was compared with; empty before the first one."""
    changed: int = 0
    """How many Skills and commands the change adds, edits or removes."""
    cases: int = 0
    """How many shipped cases were routed before and after."""
    warnings: tuple[Notice, ...] = ()

    @property
    def passed(self) -> bool:
        return not any(finding.fails for finding in self.findings)


def line_of(text: str, quote: str) -> int:
    """The line on which a quotation's first visible character stands; 1 if it is not there."""
    start = text.find(quote)
    return 1 if start < 0 else 1 + text.count("\n", 0, start + quote.startswith("\n"))
