"""What a check finds, and the report that it returns."""

import hashlib
import posixpath
import re
from contextlib import suppress
from typing import Literal, NamedTuple, Self

from agentkit import Problem
from agentkit.sdk.errors import Notice
from agentkit.sdk.folder import Folder
from agentkit.sdk.text import one_line

ACCEPTED_FILE = ".ak-check.toml"

Severity = Literal["error", "warning", "review", "note"]
"""`review` is for a person to look at, and never fails a check."""
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "review", "note")

# The title and the remedy of each kind of finding that is not the doctor's.
_KINDS = {
    "permission_widened": (
        "Widened permissions",
        "Grant no more than the Skill needs, and accept what it does need.",
    ),
    "case_lost": (
        "Cases that no longer reach their Skill",
        "Put the request's words back in the description, or set the other Skill apart.",
    ),
    "caller_broken": (
        "Calls of a Skill that the model cannot use",
        "Change the caller, or let the model use the Skill by that name.",
    ),
    "reference_missing": ("Missing files", "Restore the file, or remove the reference."),
    "unloadable": ("Cannot be read", "Correct it."),
    "case_taken": ("Near misses", ""),
    "script_changed": ("Scripts", ""),
    "not_checked": ("Not checked", ""),
    "mode_changed": ("File modes", ""),
    "capability_changed": ("Capabilities", ""),
    "permission_changed": ("Permissions", ""),
    "exposure_changed": ("Who may invoke a Skill", ""),
    "license_changed": ("Licenses", ""),
    "skill_removed": ("Removed Skills", ""),
    "accepted_changed": ("Accepted findings", ""),
    "accepted_unused": (
        "Accepted findings that are gone",
        "Delete the entry, unless a change that is not yet merged needs it.",
    ),
    "may_do": ("What each may do", ""),
}
_HABITS = ("argument_replaced", "argument_like", "variable_unset")
"""Each of these kinds is one mistake, whatever text it is made in."""
_AS_THEY_STAND = {"reference_missing", "unloadable", "not_checked", "may_do", "caller_broken"}
CHANGE_CODES = {*_KINDS, "requests_lost", "requests_taken", "requests_reworded"} - _AS_THEY_STAND
"""The codes that only a check with a base gives."""


class CheckFinding(NamedTuple):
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
    mistake: str = ""
    """Findings that repeat one mistake share this, and are shown as one."""
    fixable: bool = False
    """Whether `--fix` corrects it."""

    @classmethod
    def of(cls, code: str, severity: Severity, path: str, line: int, message: str) -> Self:
        """One of the check's own kinds, known by its message."""
        title, remedy = _KINDS[code]
        return cls(code, severity, title, path, line, f"{one_line(message)}.", remedy).about(
            message
        )

    def about(self, *subject: object) -> Self:
        """With the id that its code, its path and these make."""
        return self._replace(id=digest(self.code, self.path, *subject))


class CheckReport(NamedTuple):
    top: str
    """The folder that the paths start from."""
    skills: int
    """How many Skills and commands were checked."""
    findings: tuple[CheckFinding, ...]
    """Worst first. With a base, only those that the change brings."""
    base: str | None = None
    """The commit that was compared with; empty before the first one."""
    changed: int = 0
    """How many Skills and commands the change adds, edits or removes."""
    cases: int = 0
    """How many shipped cases were routed before and after."""
    warnings: tuple[Notice, ...] = ()
    descriptions: int = 0
    """How many Skills the change describes or names anew, adds or removes."""
    requests: int = 0
    """How many requests were taken from descriptions, to judge those changes by."""

    @property
    def passed(self) -> bool:
        return not any(finding.fails for finding in self.findings)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def relative(folder: Folder, path: str) -> str:
    return path[len(folder.top) + 1 :]


def line_of(text: str, quote: str) -> int:
    """The line on which a quotation's first visible character stands; 1 if it is not there."""
    start = text.find(quote)
    return 1 if start < 0 else 1 + text.count("\n", 0, start + quote.startswith("\n"))


def finding_of(problem: Problem, folder: Folder, path: str = "") -> CheckFinding:
    """One of the doctor's problems, at its line in one of its files; by default the first."""
    path, line, message = path or problem.paths[0], 1, problem.message
    if stated := re.search(r"(?:YAML|JSON) \(line (\d+)\)", message):
        line = int(stated[1])
    elif problem.quote:
        with suppress(OSError):
            line = line_of(folder.read(path).decode(errors="replace"), problem.quote)
    if not problem.skills:  # the message then opens with the path
        message = message.partition(f"{posixpath.basename(path)}: ")[2] or message
    is_for_review = problem.code in ("not_checked", "requests_reworded")
    severity: Severity = "review" if is_for_review else problem.severity
    place, title = relative(folder, path), problem.kind.title
    finding = CheckFinding(problem.code, severity, title, place, line, message, problem.remedy)
    # The remedy and the quotation say what the mistake is, whichever Skill has made it.
    is_one_habit = problem.code in _HABITS
    mistake = digest(problem.code, problem.remedy, "" if is_one_habit else problem.quote)
    finding = finding.about(problem.skills, problem.quote)
    return finding._replace(mistake=mistake, fixable=problem.edit is not None)
