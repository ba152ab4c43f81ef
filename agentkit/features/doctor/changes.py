"""What a person should look at before accepting a new Skill, or a change to one."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel

from agentkit.core.catalog.frontmatter import Document, parse_skill, shell_lines
from agentkit.core.catalog.permissions import is_script
from agentkit.core.catalog.tree import File
from agentkit.core.hosts import list_hosts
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
Files = Mapping[str, File]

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

_SHELL_LINES = "shell lines"
# `<<` is YAML's merge key, which can bring in any of the others.
_GRANTING_FIELDS = ("allowed-tools", "disallowed-tools", "hooks", "permissions", "<<")
# The host fills these in first, perhaps with nothing, which joins what stands on either side.
_ARGUMENT = r"\$\w+(?:\[\d+\])?"
# Some versions of the host ask for no space before the `!`. A span such as `vec!` is passed over.
_MARK_OR_SPAN = r"(!`[^`]+`)|`[^`\n]*`"


class Finding(BaseModel, frozen=True, defer_build=True):
    """One thing to review."""

    category: Category
    path: str
    detail: str


class PermissionChange(BaseModel, frozen=True, defer_build=True):
    """What a frontmatter field, or the body's shell lines, gain and lose."""

    field: str
    added: tuple[str, ...]
    removed: tuple[str, ...]

    def __str__(self) -> str:
        sides = (("adds", self.added), ("removes", self.removed))
        return "; ".join(f"{verb} {', '.join(items)}" for verb, items in sides if items)


class _Grant(NamedTuple):
    """What one field grants, or what the shell lines run.

    A host's parser is not published, and it reads awkward text differently from ours. So what
    is written is compared too, and not only the `items` that we take it to mean.
    """

    items: set[str]
    written: str
    words: list[str]
    """What counts of `written`."""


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


def permission_delta(before: Files | None, after: Files) -> tuple[PermissionChange, ...]:
    """How the tools that a Skill is granted, and the commands that it runs, differ."""
    changes, old_grants = [], _grants(before or {})
    for field, new in _grants(after).items():
        old = old_grants[field]
        added, removed = new.items - old.items, old.items - new.items
        if not (added or removed) and old.words != new.words:
            added, removed = {new.written} - {""}, {old.written} - {""}
        if added or removed:
            gained, lost = (tuple(map(one_line, sorted(side))) for side in (added, removed))
            changes.append(PermissionChange(field=field, added=gained, removed=lost))
    return tuple(changes)


def document_of(files: Files) -> Document:
    """The parsed SKILL.md; an empty one if there is none."""
    return parse_skill(_skill_text(files))


def changed_files(before: Files, after: Files) -> list[FileChange]:
    """The files whose content differs, in path order."""
    pairs = (
        FileChange(path, before.get(path), after.get(path)) for path in sorted({*before, *after})
    )
    return [p for p in pairs if not (p.old and p.new and p.old.content == p.new.content)]


def readable(file: File | None) -> str:
    """A file's text. Of any other file, the stretches of ASCII: a stray byte hides nothing."""
    if file is None:
        return ""
    if file.text is not None:
        return file.text
    return b"\n".join(re.findall(rb"[\t\r\n -~]{16,}", file.content.replace(b"\0", b""))).decode()


def missing_references(files: Files) -> dict[str, str]:
    """Each path that the Markdown refers to and the Skill lacks, with the file that does."""
    return {
        path: source
        for source, file in files.items()
        if source.lower().endswith(".md")
        for path, _ in references(readable(file), source)
        if path not in files
    }


def _skill_text(files: Files) -> str:
    return files[SKILL_FILE].content.decode(errors="replace") if SKILL_FILE in files else ""


def _shown(document: Document, field: str) -> str:
    """A field of any shape as text; empty if it is absent."""
    value = document.fields.get(field, "")
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _grants(files: Files) -> dict[str, _Grant]:
    text = re.sub(r"\r\n?", "\n", _skill_text(files))
    document = parse_skill(text)
    head = text.removesuffix(document.body) or (text if document.problem else "")
    grants = {}
    for field in _GRANTING_FIELDS:
        items = {_shown(document, field)} if document.fields.get(field) else set()
        if field == "allowed-tools":
            items = set(document.tools)
        entries = re.findall(rf"""(?m)^[ \t"']*{field}[ \t"']*:(.*(?:\n[ \t-].*)*)""", head)
        written = " ".join(entries).strip().removesuffix("---")
        # The order of tools means nothing, nor does the way that their list is written.
        grants[field] = _Grant(items, written, sorted(re.findall(r"""[^\s,\[\]"'-]+""", written)))
    commands = [f"`{command}`" for command in _commands(text)]
    return grants | {_SHELL_LINES: _Grant(set(commands), " then ".join(commands), commands)}


def _commands(text: str) -> list[str]:
    """From the whole file, as the host may end the frontmatter at a `---` within a line."""
    commands = shell_lines(text)
    joined = re.sub(_ARGUMENT, "", text)
    joined = re.sub(_MARK_OR_SPAN, lambda found: f" {found[0]}" if found[1] else found[0], joined)
    known = {re.sub(_ARGUMENT, "", command).strip() for command in commands}
    return commands + [command for command in shell_lines(joined) if command not in known]


def _is_script(path: str, file: File) -> bool:
    return is_script(path, file.executable) or file.content.startswith(b"#!")


def _named_by_commands(files: Files) -> set[str]:
    """The file names in its commands and scripts: `sh setup.txt` runs a file of any name."""
    scripts = (readable(file) for path, file in files.items() if _is_script(path, file))
    in_scripts = {name for text in scripts for name in _file_names(text) if name[-3:] != ".md"}
    granted = " ".join(item for grant in _grants(files).values() for item in grant.items)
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
    if change.field == _SHELL_LINES:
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
            if (was := _shown(old, field)) != (now := _shown(new, field))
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
    if rules := instruction_rules(readable(change.new), readable(change.old)):
        detail = f"added text that {' and '.join(rules)}"
        yield Finding(category="instruction_text", path=change.path, detail=detail)


def describe_findings(findings: Sequence[Finding]) -> list[str]:
    return section("To review", [f"{finding.path}: {finding.detail}" for finding in findings])


def section(title: str, entries: Sequence[str]) -> list[str]:
    """A heading and its entries; nothing if there are none."""
    lines = [line for entry in entries for line in wrap(entry, "  ", "    ")]
    return [Heading(title), *lines] if lines else []
