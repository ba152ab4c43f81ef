"""A draft's folder: starting one, and reading back its edits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from agentkit.core.catalog.tree import File, Mode, Tree
from agentkit.core.config.projects import find_project
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, Notices, digest, plain
from agentkit.features.improve.base import Base, BaseDigests, Landing, SkillInfo, resolve_base
from agentkit.features.improve.kits import files_in
from agentkit.features.improve.overlays import Overlay, compile_draft
from agentkit.features.improve.store import encode
from agentkit.features.improve.tidying import tidied
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.writes import look, resolved, tree_writes
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.inputs import decode
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.system import HAS_MODE_BITS, StrPath

START_FILE = "origin.json"

Edits = Mapping[str, str | bytes | None]
"""The whole new content of each file that changes, by its path in the Skill. None deletes it."""


class Start(JsonModel):
    """What a draft started with. Without it, an old copy would pass for an edit."""

    format: Literal["agentkit.skill-draft/v1", "agentkit.skill-draft/v2"] = Field(
        "agentkit.skill-draft/v2", alias="schema"
    )
    skill: str
    sha256: dict[str, str]
    executable: tuple[str, ...] | None = None
    """None in version 1, where neither removing a file nor `chmod` changes anything."""
    origin: str | None = None
    """A digest of where the Skill belongs, which tells it from another project's namesake."""

    def with_copies(self, copies: Mapping[str, File]) -> Start:
        """The same Skill's draft, as started with these files."""
        scripts = sorted(path for path, file in copies.items() if file.executable)
        return Start(
            skill=self.skill,
            sha256={path: file.sha256 for path, file in copies.items()},
            executable=tuple(scripts) if HAS_MODE_BITS else (),
            origin=self.origin,
        )

    def is_of(self, copies: Mapping[str, File]) -> bool:
        """Whether the draft started with exactly these files."""
        return self == self.with_copies(copies)


class Draft(JsonModel):
    skill: SkillInfo
    base: BaseDigests
    kind: Landing
    dir: Path
    files: tuple[str, ...]
    warnings: Notices


def start_draft(
    skill: str,
    folder: StrPath,
    *,
    project: str | None = None,
    kits_dir: StrPath | None = None,
    runtime: str = DEFAULT_HOST,
) -> Draft:
    """Copy a Skill's base, less its private files, into `files/` of a new or empty folder."""
    cwd = find_project(project).dir if project else None
    base = resolve_base(skill, kits_dir=kits_dir, cwd=cwd, runtime=runtime)
    folder = resolved(folder)
    if folder.is_relative_to(base.folder):
        message = "A draft inside the Skill's folder would become part of the Skill."
        raise AkError("validation_failed", message, Exit.USAGE, "Choose a folder outside it.")
    if folder.exists() and (not folder.is_dir() or any(folder.glob("*"))):
        message = f"{shorten(folder)} is already in use."
        raise AkError("conflict", message, Exit.CONFLICT, "Choose a new or an empty folder.")
    write_draft(base, folder)
    return Draft(
        skill=base.skill,
        base=base.digests,
        kind=base.landing,
        dir=folder,
        files=tuple(f"files/{path}" for path in base.files),
        warnings=base.warnings,
    )


def write_draft(base: Base, folder: Path) -> None:
    """Write the copies and `origin.json`: all of them, or none."""
    start = Start(skill=base.skill.alias, sha256={}, origin=digest(base.origin))
    entries = {f"files/{path}": file for path, file in base.files.items()}
    entries[START_FILE] = File(encode(plain(start.with_copies(base.files))))
    with exclusive():
        commit(tree_writes(folder.joinpath, {}, entries))


def read_start(folder: Path) -> Start:
    """What a draft's `origin.json` says. Raises if there is none that `ak` wrote."""
    found = look(folder / START_FILE)
    return _parse_start(found.content if found else b"")


def read_draft(folder: StrPath, base: Base) -> Overlay:
    """The edits in a draft. None of them may undo a change made to the Skill since it started."""
    if not resolved(folder).is_dir():
        raise _invalid(f"{shorten(resolved(folder))} is not a folder.")
    with compiling():
        entries = files_in(resolved(folder))
    return _overlay_of(entries, base)


def read_edits(edits: Edits, base: Base) -> Overlay:
    """The same for a draft that is given as values."""
    entries = {}
    for path, content in edits.items():
        if content is not None:
            with compiling():
                entries[f"files/{path}"] = File(_encoded(path, content))
    removed = [path for path, content in edits.items() if content is None]
    return _overlay_of(entries, base, removed)


def _encoded(path: str, content: str | bytes) -> bytes:
    try:
        return content.encode() if isinstance(content, str) else content
    except UnicodeEncodeError as error:
        raise AkError("overlay.invalid", f"The text of {path!r} is not valid Unicode.") from error


def _overlay_of(entries: Mapping[str, File], base: Base, removed: Sequence[str] = ()) -> Overlay:
    with compiling():
        entries = tidied(entries, base.tree)
        start = _start(entries.get(START_FILE), base)
        overlay = _compile(entries, start, base.tree, removed)
    _check_edits(overlay, start, base)
    return overlay


@contextmanager
def compiling() -> Iterator[None]:
    """Report any fault as the draft's."""
    try:
        yield
    except AkError as error:
        raise _invalid(f"does not compile ({error.code}). {error.message}") from error


def _check_edits(overlay: Overlay, start: Start, base: Base) -> None:
    again = "Start a new one with `ak skills draft`, and make the edit there."
    if start.skill != base.skill.alias:
        raise _invalid(f"is one of {start.skill}, not of {base.skill.alias}.", again)
    copied = {path: file.sha256 for path, file in base.tree.shareable.items()}
    if start.origin not in (None, digest(base.origin)) and start.sha256 != copied:
        raise _invalid(f"is one of another project's {start.skill}.", again)
    for op in overlay.ops:
        now = base.tree.get(op.path)
        if now and op.path not in copied:
            raise _invalid(f"changes {op.path}, which is private.", "Edit that file where it is.")
        if op.path != SKILL_FILE and base.landing == "in_place" and base.folder.is_file():
            raise _invalid(f"adds {op.path}, but {start.skill} is a command, which is one file.")
        if (op.op == "delete" or op.mode) and op.path.strip().splitlines() != [op.path]:
            # A kit keeps these in delete.txt and modes.txt, whose lines are trimmed.
            raise _invalid(f"cannot remove or chmod {op.path!r}, because of its white space.")
        overwrites = op.op != "patch" and op.content != (now and now.content)
        if overwrites and op.expect_sha256 != start.sha256.get(op.path):
            raise _invalid(f"would undo a change made to {op.path} since it was started.", again)
    if not overlay.ops:
        raise _invalid(f"changes nothing in {base.skill.alias}.", "Edit the files under files/.")


def _start(file: File | None, base: Base) -> Start:
    """What `origin.json` says. A draft without one is taken to be of the base as it is now."""
    if file is None:
        return Start(skill=base.skill.alias, sha256={p: f.sha256 for p, f in base.tree.items()})
    return _parse_start(file.content)


def _parse_start(content: bytes) -> Start:
    try:
        return Start.model_validate_json(decode(content, START_FILE, "overlay.invalid"))
    except ValidationError as error:
        raise AkError("overlay.invalid", f"{START_FILE} is not as ak wrote it.") from error


def _compile(
    entries: Mapping[str, File], start: Start, base: Tree, removed: Sequence[str]
) -> Overlay:
    """Compile a draft without the copies that were left alone, but with its `rm` and `chmod`."""
    edits = {name: file for name, file in entries.items() if name != START_FILE}
    copies = {
        name.removeprefix("files/"): file
        for name, file in entries.items()
        if name.startswith("files/")
    }
    for path, file in copies.items():
        if file.sha256 == start.sha256.get(path):
            del edits[f"files/{path}"]
        if path not in base and not file.permissions & 0o044 and not Tree({path: file}).shareable:
            message = f"files/{path} is private. Put it in the Skill itself."
            raise AkError("overlay.invalid", message)
    # On some file systems every file looks executable, and so does origin.json.
    if not HAS_MODE_BITS or start.executable is None or entries[START_FILE].executable:
        modes = _new_scripts(copies, base)
    else:
        modes = _changed_modes(copies, start)
    gone = [path for path in _gone(copies, start, base) if f"patches/{path}.diff" not in entries]
    return compile_draft(edits, base, [*removed, *gone], modes)


def _new_scripts(copies: Mapping[str, File], base: Tree) -> dict[str, Mode]:
    """Where modes cannot be trusted, only a new file with `#!` becomes executable."""
    return {
        path: "100755"
        for path, file in copies.items()
        if path not in base and file.executable and file.content.startswith(b"#!")
    }


def _changed_modes(copies: Mapping[str, File], start: Start) -> dict[str, Mode]:
    """What the user did with `chmod`. A file that was rewritten may lose its mode by accident."""
    modes: dict[str, Mode] = {}
    for path, file in copies.items():
        was_executable = path in (start.executable or ())
        rewritten = file.sha256 != start.sha256.get(path)
        if file.executable != was_executable and (file.executable or not rewritten):
            modes[path] = file.mode
    return modes


def _gone(copies: Mapping[str, File], start: Start, base: Tree) -> list[str]:
    """The copies that the user removed. Removing all of them only clears the draft."""
    if start.executable is None or not any(path in start.sha256 for path in copies):
        return []
    return [path for path in start.sha256 if path in base and path not in copies]


def _invalid(what: str, remedy: str = "") -> AkError:
    return AkError("evolve.candidate_invalid", f"The draft {what}", Exit.USAGE, remedy)
