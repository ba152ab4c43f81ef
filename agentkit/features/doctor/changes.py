"""What a person should look at before accepting a new Skill, or a change to one."""

import codecs
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel

from agentkit.core.catalog.frontmatter import Document, parse_skill
from agentkit.core.catalog.permissions import is_script
from agentkit.core.catalog.tree import File
from agentkit.core.hosts import list_hosts
from agentkit.features.doctor.escapes import unescaped
from agentkit.features.doctor.grants import (
    SHELL_LINES,
    Files,
    PermissionChange,
    field_as_text,
    grants_of,
    permission_delta,
    skill_text,
)
from agentkit.features.doctor.instructions import instruction_rules
from agentkit.features.doctor.references import references
from agentkit.sdk.output import Heading, wrap
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import one_line

Category = Literal[
    "script_changed",
    "mode_changed",
    "capability_changed",
    "permission_changed",
    "exposure_changed",
    "license_changed",
    "reference_missing",
    "instruction_text",
    "shared_skill",
]

# What is watched whichever the host. Each installed host adds its own fields and files.
_WATCHED_FIELDS = {"license_changed": ("license",)}
_WATCHED_FILES = {
    "capability_changed": (
        r"skill\.yaml|.+/skill\.md|(.*/)?(package\.json|(pyproject|cargo)\.toml|go\.mod|[^/]*\.mk"
        r"|requirements[^/]*\.txt|(make|just|docker|gem|rake)file|taskfile\.ya?ml|\.(env|npm)rc)",
        "declares packages, servers, agents or commands",
    ),
    "license_changed": (r"(.*/)?(licen[cs]es?|copying|notice)([.-][^/]*)?", "holds license terms"),
}


class Finding(BaseModel, frozen=True, defer_build=True):
    """One thing to review."""

    category: Category
    path: str
    detail: str


class FileChange(NamedTuple):
    path: str
    old: File | None
    new: File | None

    @property
    def verb(self) -> str:
        return "added" if not self.old else "changed" if self.new else "deleted"


def review(before: Files | None, after: Files, *, instructions: bool = True) -> tuple[Finding, ...]:
    """The findings on what `after` changes. With no `before`, all of it is new.

    Without `instructions`, the slow search for instruction-like text is left to the caller.
    """
    before = before or {}
    changes = changed_files(before, after)
    named = _named_by_commands(after)
    return (
        *(finding for change in changes for finding in _file_findings(change, named)),
        *_mode_findings(before, after),
        *map(_permission_finding, permission_delta(before, after)),
        *_field_findings(document_of(before), document_of(after)),
        *_reference_findings(before, after),
        *(finding for change in changes if instructions for finding in _steering(change)),
    )


def document_of(files: Files) -> Document:
    """The parsed SKILL.md; an empty one if there is none."""
    return parse_skill(skill_text(files))


def changed_files(before: Files, after: Files) -> list[FileChange]:
    """The files whose content differs, in path order."""
    pairs = (
        FileChange(path, before.get(path), after.get(path)) for path in sorted({*before, *after})
    )
    return [p for p in pairs if not (p.old and p.new and p.old.content == p.new.content)]


def readable(file: File | None) -> str:
    """A file's text. Of any other file, the stretches of text: a stray byte hides nothing."""
    if file is None:
        return ""
    if file.text is not None:
        return file.text
    # A host may heed the mark of UTF-16 or not, so such a file is read both ways.
    texts = [file.content.replace(b"\0", b"").decode(errors="replace")]
    if file.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        texts.append(file.content.decode("utf-16", "replace"))
    stretches = re.findall(r"[^\0-\x08\x0e-\x1f\ufffd]{8,}", "\0".join(texts))
    return "\n".join(dict.fromkeys(stretches))


def missing_references(files: Files, *, only_certain: bool = False) -> dict[str, str]:
    """Each path that the Markdown refers to and the Skill lacks, with the file that does.

    `only_certain` leaves out a mention such as `scripts/build.sh`, which may be the project's.
    """
    return {
        path: source
        for source, file in files.items()
        if source.lower().endswith(".md")
        for path, certain in references(readable(file), source)
        if path not in files and (certain or not only_certain)
    }


def _is_script(path: str, file: File) -> bool:
    return is_script(path, file.executable) or file.content.startswith(b"#!")


def _named_by_commands(files: Files) -> set[str]:
    """The file names in its commands and scripts: `sh setup.txt` runs a file of any name."""
    scripts = (readable(file) for path, file in files.items() if _is_script(path, file))
    in_scripts = {name for text in scripts for name in _file_names(text) if name[-3:] != ".md"}
    granted = " ".join(item for grant in grants_of(files).values() for item in grant.items)
    return in_scripts | _file_names(granted)


def _file_names(text: str) -> set[str]:
    return set(re.findall(r"[\w.-]+", text.lower()))


def _file_findings(change: FileChange, named: set[str]) -> Iterator[Finding]:
    path = change.path
    if any(_is_script(path, file) for file in (change.old, change.new) if file):
        yield Finding(category="script_changed", path=path, detail=f"a script is {change.verb}")
    elif path != SKILL_FILE and _file_names(posixpath.basename(path)) <= named:
        detail = f"{change.verb}, and a command or a script names it"
        yield Finding(category="script_changed", path=path, detail=detail)
    tables = [*(host.watched_files for host in list_hosts()), _WATCHED_FILES]
    for category in get_args(Category):
        watched = (table[category] for table in tables if category in table)
        if roles := [role for pattern, role in watched if re.fullmatch(pattern, path.lower())]:
            yield Finding(category=category, path=path, detail=f"{change.verb}, and it {roles[0]}")


def _mode_findings(before: Files, after: Files) -> Iterator[Finding]:
    for path, file in after.items():
        if file.executable != (path in before and before[path].executable):
            detail = "becomes executable" if file.executable else "is no longer executable"
            yield Finding(category="mode_changed", path=path, detail=detail)


def _permission_finding(change: PermissionChange) -> Finding:
    if change.field == SHELL_LINES:
        detail = f"commands that run when the Skill loads: {change}"
        return Finding(category="capability_changed", path=SKILL_FILE, detail=detail)
    detail = f"{change.field}: {change}"
    return Finding(category="permission_changed", path=SKILL_FILE, detail=detail)


def _field_findings(old: Document, new: Document) -> Iterator[Finding]:
    tables = [*(host.watched_fields for host in list_hosts()), _WATCHED_FIELDS]
    for category in get_args(Category):
        fields = dict.fromkeys(field for table in tables for field in table.get(category, ()))
        details = [
            f"{field}: {one_line(was, 80) or '(unset)'} -> {one_line(now, 80) or '(unset)'}"
            for field in fields
            if (was := field_as_text(old, field)) != (now := field_as_text(new, field))
        ]
        if category == "exposure_changed" and old.exposure != new.exposure:
            details.insert(0, f"{old.exposure} becomes {new.exposure}")
        if details:
            yield Finding(category=category, path=SKILL_FILE, detail="; ".join(details))


def _reference_findings(before: Files, after: Files) -> Iterator[Finding]:
    missing = missing_references(after)
    # Any mention of a deleted file dangles, in whatever form and from whatever file.
    for deleted in sorted(before.keys() - after.keys()):
        name = re.compile(rf"(?<![\w.-]){re.escape(posixpath.basename(deleted))}(?![\w-])")
        if not any(name.fullmatch(posixpath.basename(path)) for path in after):
            mentions = (path for path, file in after.items() if name.search(file.text or ""))
            if source := next(mentions, None):
                missing[deleted] = source
    for path in sorted(missing.keys() - missing_references(before).keys()):
        detail = f"refers to {one_line(path)}, which the Skill lacks"
        yield Finding(category="reference_missing", path=missing[path], detail=detail)


def _steering(change: FileChange) -> Iterator[Finding]:
    new, old = (unescaped(change.path, readable(file)) for file in (change.new, change.old))
    if rules := instruction_rules(new, old):
        detail = f"added text that {' and '.join(rules)}"
        yield Finding(category="instruction_text", path=change.path, detail=detail)


def describe_findings(findings: Sequence[Finding]) -> list[str]:
    return section("To review", [f"{finding.path}: {finding.detail}" for finding in findings])


def section(title: str, entries: Sequence[str]) -> list[str]:
    """A heading and its entries; nothing if there are none."""
    lines = [line for entry in entries for line in wrap(entry, "  ", "    ")]
    return [Heading(title), *lines] if lines else []
