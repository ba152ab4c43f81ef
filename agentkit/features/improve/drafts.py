"""A draft's folder: starting one, reading back its edits, and the gate that they must pass."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from agentkit.core.catalog.tree import File, Tree, read_files
from agentkit.core.config.projects import find_project
from agentkit.core.locations import StrPath, shorten
from agentkit.core.records import JsonModel, Notices, plain
from agentkit.core.redaction import load_redactor
from agentkit.features.doctor import Finding, changed_files, readable, review
from agentkit.features.improve.base import Base, BaseDigests, Landing, SkillInfo, resolve_base
from agentkit.features.improve.overlays import DRAFT_TREES, Overlay, compile_draft
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.writes import encode, resolved, tree_writes
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PATH, SECRET
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import byte_size

ORIGIN_FILE = "origin.json"


class Origin(JsonModel):
    """What a draft started with. Without it, an old copy would pass for an edit."""

    format: Literal["agentkit.skill-draft/v1"] = Field("agentkit.skill-draft/v1", alias="schema")
    skill: str
    sha256: dict[str, str]

    @classmethod
    def of(cls, base: Base) -> Origin:
        return cls(skill=base.skill.alias, sha256={p: f.sha256 for p, f in base.tree.items()})


class Draft(JsonModel):
    skill: SkillInfo
    base: BaseDigests
    kind: Landing
    dir: Path
    files: tuple[str, ...]
    warnings: Notices


def start_draft(
    skill: str, folder: StrPath, *, project: str | None = None, kits_dir: StrPath | None = None
) -> Draft:
    """Copy a Skill's base into `files/` of a new or empty folder."""
    cwd = find_project(project).dir if project else None
    base, folder = resolve_base(skill, kits_dir=kits_dir, cwd=cwd), resolved(folder)
    if folder.is_relative_to(base.folder):
        message = "A draft inside the Skill's folder would become part of the Skill."
        raise AkError("validation_failed", message, Exit.USAGE, "Choose a folder outside it.")
    if folder.exists() and (not folder.is_dir() or any(folder.glob("*"))):
        message = f"{shorten(folder)} is already in use."
        raise AkError("conflict", message, Exit.CONFLICT, "Choose a new or an empty folder.")
    files = {f"files/{path}": file for path, file in base.tree.items()}
    origin = File(encode(plain(Origin.of(base))))
    with exclusive():
        commit(tree_writes(folder, {}, {ORIGIN_FILE: origin, **files}))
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
    try:
        entries = read_files(resolved(folder), trees=DRAFT_TREES)
        origin = _origin(entries.pop(ORIGIN_FILE, None), base)
        copies = {f"files/{path}": sha256 for path, sha256 in origin.sha256.items()}
        edits = {name: file for name, file in entries.items() if file.sha256 != copies.get(name)}
        overlay = compile_draft(edits, base.tree)
    except AkError as error:
        raise _invalid(f"does not compile ({error.code}). {error.message}") from error
    again = "Start a new one with `ak skills draft`, and make the edit there."
    if origin.skill != base.skill.alias:
        raise _invalid(f"is one of {origin.skill}, not of {base.skill.alias}.", again)
    for op in overlay.ops:
        now = base.tree.get(op.path)
        overwrites = op.op != "patch" and op.content != (now and now.content)
        if overwrites and op.expect_sha256 != origin.sha256.get(op.path):
            raise _invalid(f"would undo a change made to {op.path} since it was started.", again)
    if not overlay.ops:
        remedy = "Edit a file under files/, or list one in delete.txt to delete it."
        raise _invalid(f"changes nothing in {base.skill.alias}.", remedy)
    return overlay


def _origin(file: File | None, base: Base) -> Origin:
    """A draft that was made by hand is taken to be of the base as it is now."""
    if file is None:
        return Origin.of(base)
    try:
        return Origin.model_validate_json(file.content)
    except ValidationError as error:
        raise AkError("overlay.invalid", f"{ORIGIN_FILE} is not as ak wrote it.") from error


def _invalid(what: str, remedy: str = "") -> AkError:
    return AkError("evolve.candidate_invalid", f"The draft {what}", Exit.USAGE, remedy)


# Sixteen times the largest SKILL.md. Awkward text takes a second or two a MiB to check.
_MOST_TEXT = 4 << 20


def gate(base: Tree, candidate: Tree, *, shared: bool) -> tuple[Finding, ...]:
    """The findings to review. Raises if the candidate adds a secret or an absolute local path."""
    if sum(len(readable(change.new)) for change in changed_files(base, candidate)) > _MOST_TEXT:
        raise AkError(
            "evolve.candidate_refused",
            f"The draft's new and changed files hold over {byte_size(_MOST_TEXT)} of text, "
            "which is too much to check.",
            Exit.REFUSED,
            "Make the change in smaller steps, or keep large data outside the Skill.",
        )
    if rules := added_leaks(base, candidate):
        raise AkError(
            "evolve.candidate_refused",
            f"The draft adds a secret or an absolute local path (rule: {', '.join(rules)}).",
            Exit.REFUSED,
            "Use a placeholder or a relative path. `ak redact <file>` marks what matched.",
        )
    findings = review(base, candidate)
    if not shared:
        return findings
    detail = "the Skill is shared, so the change becomes a fork and the original stays"
    return (*findings, Finding(category="shared_skill", path=SKILL_FILE, detail=detail))


def added_leaks(base: Tree, candidate: Tree) -> list[str]:
    """The rules that match something in the candidate which the base does not hold already."""
    redactor = load_redactor(SECRET, PATH)

    def leaks(texts: list[str]) -> dict[str, str]:
        # Whole files, since a key can span lines and a password is known by its label.
        return {text[f.start : f.end]: f.rule for text in texts for f in redactor.leaks(text)}

    changes = changed_files(base, candidate)
    new = leaks([f"{change.path}\n{readable(change.new)}" for change in changes if change.new])
    old = leaks([f"{change.path}\n{readable(change.old)}" for change in changes if change.old])
    return sorted({rule for text, rule in new.items() if text not in old})
