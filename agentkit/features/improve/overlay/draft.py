"""The draft layout (`files/`, `patches/`, `delete.txt`, `modes.txt`) and its compiler."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import cast

from agentkit.core.catalog.tree import File, Mode, Tree, check_distinct, check_path
from agentkit.features.improve.overlay.operations import Overlay
from agentkit.features.improve.overlay.patch import MisfitError, PatchError, parse_patch
from agentkit.sdk.errors import AkError

MAX_PATCH_BYTES = 1 << 20
MAX_OPERATIONS = 4096
DRAFT_TREES = 2
"""A draft's folder has room for a copy of the largest Skill, and for the changes beside it."""


def compile_draft(draft: Mapping[str, File], base: Tree) -> Overlay:
    """The overlay that a draft's files describe. Whatever equals the base compiles to nothing.

    Raises `overlay.invalid`, `overlay.conflict`, or the code of a tree rule.
    """
    changes: dict[str, File | None] = {}
    patches: dict[str, str] = {}

    def change(path: str, file: File | None, entry: str) -> None:
        check_path(path)
        if file != base.get(path) and changes.setdefault(path, file) != file:
            raise _invalid(f"{entry} changes {path}, which the draft also changes another way.")

    for entry in sorted(draft.keys() - {"delete.txt", "modes.txt"}):
        folder, _, path = entry.partition("/")
        if folder == "files" and path:
            # The mode of a draft's own file is an accident of editors and file systems.
            change(path, File(draft[entry].content, base.get(path, File(b"")).mode), entry)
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
    for where, path in _lines(draft, "delete.txt"):
        _require(path, base, where)
        change(path, None, where)

    files = {path: file for path, file in {**base, **changes}.items() if file}
    for path, mode in _modes(draft, files).items():
        files[path] = File(files[path].content, mode)
    result = Tree(files)
    # On disk, one name cannot turn into another spelling of itself, or into a folder, in one step.
    check_distinct([*base, *result])
    overlay = Overlay.between(base, result, patches)
    if len(overlay.ops) > MAX_OPERATIONS:
        raise _invalid(f"A draft may change at most {MAX_OPERATIONS} files.")
    return overlay


def as_draft(base: Tree, result: Tree) -> dict[str, File]:
    """The files of a draft that compiles to `result`."""
    draft: dict[str, File] = {}
    lists = {"delete.txt": "", "modes.txt": ""}
    for op in Overlay.between(base, result, {}).ops:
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
    text = _text(entry, diff)
    # No diff program ends a header in CRLF. An editor did, and for an LF file that means nothing.
    if text.count("\n") == text.count("\r\n") and target and b"\r\n" not in target.content:
        text = text.replace("\r\n", "\n")
    try:
        patch = parse_patch(text)
        if target is None and not patch.creates and any(hunk.old for hunk in patch.hunks):
            raise MisfitError("the Skill has no such file")
        if target and patch.creates:
            raise MisfitError("it creates a file that the Skill has")
        target = target or File(b"")
        if target.text is None:
            raise MisfitError("the file is not UTF-8 text; put it under files/ instead")
        content = patch.apply(target.text).encode()
        if patch.deletes and content:
            raise MisfitError("it deletes the file, but not all of its lines")
    except MisfitError as error:
        raise AkError("overlay.conflict", f"{entry} does not fit: {error}.") from error
    except PatchError as error:
        raise _invalid(f"{entry} is malformed: {error}.") from error
    return None if patch.deletes else File(content, patch.mode or target.mode), patch.text


def _modes(draft: Mapping[str, File], files: Mapping[str, File]) -> dict[str, Mode]:
    modes: dict[str, Mode] = {}
    for where, line in _lines(draft, "modes.txt"):
        mode, *rest = line.split(maxsplit=1)
        if mode not in ("100644", "100755") or not rest:
            raise _invalid(f"{where} must be `100644 <path>` or `100755 <path>`.")
        _require(rest[0], files, where)
        if modes.setdefault(rest[0], cast("Mode", mode)) != mode:
            raise _invalid(f"{where} gives {rest[0]} a second mode.")
    return modes


def _lines(draft: Mapping[str, File], name: str) -> Iterator[tuple[str, str]]:
    """The lines of a list that are not blank, each with its place."""
    lines = map(str.strip, _text(name, draft.get(name, File(b""))).splitlines())
    filled = ((number, line) for number, line in enumerate(lines, 1) if line)
    for count, (number, line) in enumerate(filled, 1):
        if count > MAX_OPERATIONS:
            raise _invalid(f"{name} may list at most {MAX_OPERATIONS} paths.")
        yield f"{name} line {number}", line


def _text(entry: str, file: File) -> str:
    if file.text is None:
        raise _invalid(f"{entry} is not UTF-8 text.")
    return file.text.removeprefix("\ufeff")


def _require(path: str, files: Mapping[str, File], where: str) -> None:
    check_path(path)
    if path not in files:
        raise AkError("overlay.conflict", f"{where} names {path}, which is no file of the Skill.")


def _invalid(message: str) -> AkError:
    return AkError("overlay.invalid", message)
