"""The overlay: the operations that turn one exact tree of files into another.

A draft (`files/`, `patches/`, `delete.txt`, `modes.txt`) compiles to an overlay.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Literal, cast

from pydantic import Field

from agentkit.core.catalog.tree import File, Mode, Tree, TreeError, check_path
from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.improve.patches import apply_patch
from agentkit.features.improve.writes import Base64
from agentkit.sdk.errors import AkError
from agentkit.sdk.inputs import decode
from agentkit.sdk.skills import SKILL_FILE

MAX_PATCH_BYTES = 1 << 20
MAX_OPERATIONS = 4096
DRAFT_TREES = 2
"""A draft's folder has room for a copy of the largest Skill, and for the changes beside it."""
_NEW = File(b"")
"""What a path that the base lacks starts from."""


class Operation(JsonModel):
    op: Literal["add", "replace", "patch", "delete"]
    path: str
    expect_sha256: str | None = None
    content: Base64 | None = Field(None, alias="contentBase64")
    patch: str | None = None
    mode: Mode | None = None


class Overlay(JsonModel):
    """One operation for each path that differs, in path order."""

    format: Literal["agentkit.skill-overlay/v1"] = Field(
        "agentkit.skill-overlay/v1", alias="schema"
    )
    base_tree_digest: str
    ops: tuple[Operation, ...]

    @property
    def digest(self) -> str:
        return digest(plain(self))

    def compose(self, base: Tree) -> Tree:
        """The result of this overlay on the tree that it was compiled against."""
        files: dict[str, File | None] = dict(base)
        # A new or renamed file can be read by those who can read SKILL.md.
        blank = replace(_NEW, permissions=base.get(SKILL_FILE, _NEW).permissions & 0o666)
        for op in self.ops:
            old, new = base.get(op.path, blank), None
            if op.patch is not None:
                new, _ = apply_patch(old, op.patch)
            elif op.content is not None:
                new = replace(old, content=op.content, mode=op.mode or old.mode)
            files[op.path] = new
        return Tree({path: file for path, file in files.items() if file})


def _operations(base: Tree, result: Tree, patches: Mapping[str, str]) -> Iterator[Operation]:
    """`patches` has the hunks for those paths whose new content was given as a patch."""
    for path in sorted({*base, *result}):
        old, new = base.get(path), result.get(path)
        if old == new:
            continue
        operation = partial(Operation, path=path, expect_sha256=old.sha256 if old else None)
        mode = new.mode if new and new.mode != (old or _NEW).mode else None
        if new is None:
            yield operation(op="delete")
        elif old and patches.get(path) and not mode:  # only whole contents can carry a mode
            yield operation(op="patch", patch=patches[path])
        else:
            yield operation(op="replace" if old else "add", content=new.content, mode=mode)


def compile_draft(
    draft: Mapping[str, File],
    base: Tree,
    removed: Iterable[str] = (),
    modes: Mapping[str, Mode] | None = None,
) -> Overlay:
    """The overlay that a draft's files describe. Whatever equals the base compiles to nothing.

    `removed` and `modes` add to `delete.txt` and `modes.txt` what the user did with `rm` and
    `chmod`. Raises `overlay.invalid`, `overlay.conflict`, or the code of a tree rule.
    """
    changes: dict[str, File | None] = dict.fromkeys(removed)
    for path in changes:
        _require(path, base, "A deletion")
    patches: dict[str, str] = {}

    def change(path: str, file: File | None, entry: str) -> None:
        check_path(path)
        if file != base.get(path) and changes.setdefault(path, file) != file:
            raise _invalid(f"{entry} changes {path}, which the draft also changes another way.")

    for entry in sorted(draft.keys() - {"delete.txt", "modes.txt"}):
        folder, _, path = entry.partition("/")
        if folder == "files" and path:
            change(path, File(draft[entry].content, base.get(path, _NEW).mode), entry)
        elif folder == "patches" and path.endswith(".diff"):
            path = path.removesuffix(".diff")
            check_path(path)
            file, hunks = _patched(entry, draft[entry], base.get(path))
            change(path, file, entry)
            patches[path] = hunks if file != base.get(path) else ""
        else:
            raise _invalid(
                f"{entry!r} is not part of the layout: files/<path>, patches/<path>.diff, "
                "delete.txt, modes.txt."
            )
    for where, path in _list_lines(draft, "delete.txt"):
        _require(path, base, where)
        change(path, None, where)

    files = {path: file for path, file in {**base, **changes}.items() if file}
    for path, mode in {**(modes or {}), **_listed_modes(draft, files)}.items():
        _require(path, files, "a changed mode")
        files[path] = File(files[path].content, mode)
    result = Tree(files)
    _check_names(base, result)
    ops = tuple(_operations(base, result, patches))
    if len(ops) > MAX_OPERATIONS:
        raise _invalid(f"A draft may change at most {MAX_OPERATIONS} files.")
    return Overlay(base_tree_digest=base.digest, ops=ops)


def _check_names(base: Tree, result: Tree) -> None:
    """A new name is in NFC, and does not turn a file into a folder or back in one step."""
    gone = base.keys() - result.keys()
    folders = {str(up) for path in gone for up in PurePosixPath(path).parents}
    for path in sorted(result.keys() - base.keys()):
        if not unicodedata.is_normalized("NFC", path):
            raise TreeError("tree.non_nfc_path", f"The path {path!a} is not in Unicode form NFC.")
        if path in folders or gone.intersection(map(str, PurePosixPath(path).parents)):
            message = f"{path!r} makes a file a folder, or the reverse, which takes two candidates."
            raise TreeError("tree.case_collision", message)


def as_draft(base: Tree, result: Tree) -> dict[str, File]:
    """The files of a draft that compiles to `result`."""
    draft: dict[str, File] = {}
    lists = {"delete.txt": "", "modes.txt": ""}
    for op in _operations(base, result, {}):
        if op.content is None:
            lists["delete.txt"] += f"{op.path}\n"
        else:
            draft[f"files/{op.path}"] = File(op.content)
        if op.mode:
            lists["modes.txt"] += f"{op.mode} {op.path}\n"
    return draft | {name: File(text.encode()) for name, text in lists.items() if text}


def _patched(entry: str, diff: File, target: File | None) -> tuple[File | None, str]:
    """What a patch makes of its file, and its hunks."""
    if len(diff.content) > MAX_PATCH_BYTES:
        raise _invalid(f"{entry} is larger than {MAX_PATCH_BYTES >> 20} MiB; use files/ instead.")
    text = decode(diff.content, entry, "overlay.invalid")
    # No diff program ends a header in CRLF. An editor did, and for an LF file that means nothing.
    if text.count("\n") == text.count("\r\n") and target and b"\r\n" not in target.content:
        text = text.replace("\r\n", "\n")
    try:
        return apply_patch(target, text)
    except AkError as error:
        raise AkError(error.code, f"{entry} {error.message}") from error


def _listed_modes(draft: Mapping[str, File], files: Mapping[str, File]) -> dict[str, Mode]:
    modes: dict[str, Mode] = {}
    for where, line in _list_lines(draft, "modes.txt"):
        mode, *rest = line.split(maxsplit=1)
        if mode not in ("100644", "100755") or not rest:
            raise _invalid(f"{where} must be `100644 <path>` or `100755 <path>`.")
        _require(rest[0], files, where)
        if modes.setdefault(rest[0], cast("Mode", mode)) != mode:
            raise _invalid(f"{where} gives {rest[0]} a second mode.")
    return modes


def _list_lines(draft: Mapping[str, File], name: str) -> Iterator[tuple[str, str]]:
    """The lines of a list that are not blank, each with its place."""
    lines = decode(draft.get(name, _NEW).content, name, "overlay.invalid").splitlines()
    filled = ((number, line) for number, line in enumerate(map(str.strip, lines), 1) if line)
    for count, (number, line) in enumerate(filled, 1):
        if count > MAX_OPERATIONS:
            raise _invalid(f"{name} may list at most {MAX_OPERATIONS} paths.")
        yield f"{name} line {number}", line


def _require(path: str, files: Mapping[str, File], where: str) -> None:
    check_path(path)
    if path not in files:
        raise AkError("overlay.conflict", f"{where} names {path}, which is no file of the Skill.")


def _invalid(message: str) -> AkError:
    return AkError("overlay.invalid", message)
