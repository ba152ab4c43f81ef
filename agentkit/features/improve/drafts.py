"""A draft's folder: starting one, and reading back its edits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from agentkit.core.catalog.tree import File, Mode, Tree
from agentkit.core.config.projects import find_project
from agentkit.core.files import StrPath, decode, shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import JsonModel, Notices, digest, plain
from agentkit.features.improve.base import Base, BaseDigests, Landing, SkillInfo, resolve_base
from agentkit.features.improve.kits import files_in
from agentkit.features.improve.overlays import Overlay, compile_draft, tidied
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.writes import encode, resolved, tree_writes
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.skills import SKILL_FILE

START_FILE = "origin.json"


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
    copied = base.tree.shareable
    files = {f"files/{path}": file for path, file in copied.items()}
    start = Start(
        skill=base.skill.alias,
        sha256={path: file.sha256 for path, file in copied.items()},
        executable=tuple(path for path, file in copied.items() if file.executable),
        origin=digest(base.origin),
    )
    with exclusive():
        commit(tree_writes(folder.joinpath, {}, {START_FILE: File(encode(plain(start))), **files}))
    return Draft(
        skill=base.skill,
        base=base.digests,
        kind=base.landing,
        dir=folder,
        files=tuple(files),
        warnings=base.warnings,
    )


def read_draft(folder: StrPath, base: Base) -> Overlay:
    """The edits in a draft. None of them may undo a change made to the Skill since it started."""
    if not resolved(folder).is_dir():
        raise _invalid(f"{shorten(resolved(folder))} is not a folder.")
    try:
        entries = tidied(files_in(resolved(folder)), base.tree)
        start = _start(entries.get(START_FILE), base)
        overlay = _compile(entries, start, base.tree)
    except AkError as error:
        raise _invalid(f"does not compile ({error.code}). {error.message}") from error
    _check_edits(overlay, start, base)
    return overlay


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
    try:
        return Start.model_validate_json(decode(file.content, START_FILE, "overlay.invalid"))
    except ValidationError as error:
        raise AkError("overlay.invalid", f"{START_FILE} is not as ak wrote it.") from error


def _compile(entries: Mapping[str, File], start: Start, base: Tree) -> Overlay:
    """Compile a draft without the copies that were left alone, but with its `rm` and `chmod`."""
    edits = {name: file for name, file in entries.items() if name != START_FILE}
    copies = {n.removeprefix("files/"): f for n, f in entries.items() if n.startswith("files/")}
    # On some file systems every file looks executable.
    exact = start.executable is not None and not entries[START_FILE].executable
    modes: dict[str, Mode] = {}
    for path, file in copies.items():
        same = file.sha256 == start.sha256.get(path)
        if same:
            del edits[f"files/{path}"]
        if path not in base and not file.permissions & 0o044 and not Tree({path: file}).shareable:
            message = f"files/{path} is private. Put it in the Skill itself."
            raise AkError("overlay.invalid", message)
        was = path in (start.executable or ()) if exact else path in base
        if file.executable and not was and (exact or file.content.startswith(b"#!")):
            modes[path] = "100755"
        elif exact and was and same and not file.executable:  # a rewrite can lose it by accident
            modes[path] = "100644"
    tracked = start.executable is not None and any(path in start.sha256 for path in copies)
    gone = (start.sha256.keys() & base.keys()) - copies.keys() if tracked else ()
    removed = [path for path in gone if f"patches/{path}.diff" not in entries]
    return compile_draft(edits, base, removed, modes)


def _invalid(what: str, remedy: str = "") -> AkError:
    return AkError("evolve.candidate_invalid", f"The draft {what}", Exit.USAGE, remedy)
