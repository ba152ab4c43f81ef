"""Every kind of problem that the doctor knows, worst first."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Literal

Severity = Literal["error", "warning", "note"]


class Kind(Enum):
    """The lower-cased name is the problem's code."""

    UNLOADABLE = "error", "Cannot be read"
    DANGLING_LINK = "error", "Dangling links"
    FRONTMATTER_UNREADABLE = "error", "Unreadable frontmatter"
    NAME_COLLISION = "error", "Colliding names"
    DESCRIPTION_MISSING = "error", "No description"
    CATALOG_EMPTY = "warning", "No Skills"
    TOO_DEEP = "warning", "Skills in subfolders"
    LISTING_OVERRUN = "warning", "Over the host's listing budget"
    SHADOWED = "warning", "Shadowed Skills"
    DESCRIPTION_CUT = "warning", "Descriptions that lose their end"
    DESCRIPTION_TOO_LONG = "warning", "Descriptions too long for other hosts"
    FRONTMATTER_NOT_PORTABLE = "warning", "Frontmatter that other hosts reject"
    COMPETING = "warning", "Skills that compete for the same requests"
    REFERENCE_MISSING = "warning", "Missing files"
    NOT_INSTALLED = "note", "Not visible to the host"
    NOT_CHECKED = "note", "Not checked"
    FIELD_NOT_STANDARD = "note", "Fields that uploads to claude.ai reject"

    def __init__(self, severity: Severity, title: str) -> None:
        self.severity = severity
        self.title = title


@dataclass(frozen=True)
class Problem:
    """One finding: what is wrong, where, and what to do about it."""

    kind: Kind
    message: str
    remedy: str
    skills: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Absolute. There are none for a problem of the whole catalog."""
    weight: float = 0
    """Among problems of one kind, the heavier is the worse."""

    @property
    def code(self) -> str:
        return self.kind.name.lower()

    @property
    def severity(self) -> Severity:
        return self.kind.severity
