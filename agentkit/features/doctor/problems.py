"""Every kind of problem that the doctor knows, worst first."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Literal, NamedTuple

from agentkit.core.catalog.frontmatter import Document
from agentkit.sdk.hosts import Fault
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

Severity = Literal["error", "warning", "note"]


class SkillFile(NamedTuple):
    """A Skill or command with its text, in which problems are sought."""

    skill: Skill
    text: str
    document: Document


class ProblemKind(Enum):
    """The lower-cased name is the problem's code. A `MILD_` kind shares that of the full one."""

    SECRET_ADDED = "error", "Secrets"
    INVISIBLE_TEXT = "error", "Invisible text"
    UNLOADABLE = "error", "Cannot be read"
    DANGLING_LINK = "error", "Dangling links"
    FRONTMATTER_UNREADABLE = "error", "Unreadable frontmatter"
    NAME_COLLISION = "error", "Colliding names"
    DESCRIPTION_MISSING = "error", "No description"
    REQUESTS_LOST = "error", "Requests that no longer reach their Skill"
    REQUESTS_TAKEN = "error", "Requests that another Skill now claims"
    INSTRUCTION_TEXT = "warning", "Text that may turn the agent against its user"
    CATALOG_EMPTY = "warning", "No Skills"
    NEVER_LOADED = "warning", "Never loaded"
    TOO_DEEP = "warning", "Skills in subfolders"
    RUNS_BY_ACCIDENT = "warning", "Prose that runs as a command"
    VARIABLE_UNSET = "warning", "Variables that the host does not fill in"
    ARGUMENT_REPLACED = "warning", "Code that arguments would change"
    COMMAND_UNDESCRIBED = "warning", "Commands and agents with no description"
    FIELD_IGNORED = "warning", "Fields that the host ignores"
    LISTING_OVERRUN = "warning", "Over the host's listing budget"
    SHADOWED = "warning", "Shadowed Skills"
    FORK_BYPASSED = "warning", "Forks that other Skills bypass"
    DESCRIPTION_CUT = "warning", "Descriptions that lose their end"
    INSTRUCTIONS_CUT = "warning", "Instructions that lose their end"
    DESCRIPTION_TOO_LONG = "warning", "Descriptions too long for other hosts"
    FRONTMATTER_NOT_PORTABLE = "warning", "Frontmatter that other hosts reject"
    COMPETING = "warning", "Skills that compete for the same requests"
    REFERENCE_MISSING = "warning", "Missing files"
    HOST_SPECIFIC = "warning", "What the host's plugin finds"
    REQUESTS_REWORDED = "note", "Requests that a description no longer names"
    MILD_FRONTMATTER_NOT_PORTABLE = "note", "Frontmatter that other hosts reject"
    MILD_REFERENCE_MISSING = "note", "Missing files"
    OVERLAPPING = "note", "Skills that may compete"
    ARGUMENT_LIKE = "note", "Text that arguments may change"
    PATH_UNQUOTED = "note", "Hooks that fail in a path with a space"
    SCRIPT_ASKS = "note", "Scripts that wait for an answer"
    NAME_RESERVED = "note", "Plugin names that the host reserves"
    VERSION_IGNORED = "note", "Versions that a plugin's own overrides"
    COMMAND_BARE = "note", "Commands with no frontmatter"
    LOCAL_PATH = "note", "Paths of one person's machine"
    NOT_INSTALLED = "note", "Not visible to the host"
    NOT_CHECKED = "note", "Not checked"
    FIELD_NOT_STANDARD = "note", "Outside the Agent Skills standard"

    def __init__(self, severity: Severity, title: str) -> None:
        self.severity = severity
        self.title = title


class Problem(NamedTuple):
    """One finding: what is wrong, where, and what to do about it."""

    kind: ProblemKind
    message: str
    remedy: str
    skills: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Absolute. There are none for a problem of the whole catalog."""
    quote: str = ""
    """Text of the first path that shows the place, and tells two problems of a kind apart."""
    edit: tuple[str, str] | None = None
    """If there is one right answer: text of that file, and what to put in its first place."""

    @classmethod
    def of(cls, fault: Fault, subject: str, *skills: str) -> Problem:
        message = one_line(f"{subject}: {fault.message}", 400)
        kind = ProblemKind.__members__.get(fault.code.upper(), ProblemKind.HOST_SPECIFIC)
        return cls(kind, message, fault.remedy, skills, (fault.path,), fault.quote, fault.edit)

    @property
    def code(self) -> str:
        return self.kind.name.lower().removeprefix("mild_")

    @property
    def severity(self) -> Severity:
        return self.kind.severity


def worst_first(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Each problem once, in the order of the kinds."""
    order = {kind: place for place, kind in enumerate(ProblemKind)}
    return tuple(sorted(dict.fromkeys(problems), key=lambda each: (order[each.kind], each.message)))
