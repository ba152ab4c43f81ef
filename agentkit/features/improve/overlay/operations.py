"""The overlay: the operations that turn one exact tree into another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from agentkit.core.catalog.tree import File, Mode, Tree
from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.improve.overlay.patch import parse_patch
from agentkit.features.improve.storage.disk import Base64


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

    @classmethod
    def between(cls, base: Tree, result: Tree, patches: Mapping[str, str]) -> Overlay:
        """`patches` has the hunks for those paths whose new content was given as a patch."""
        ops = (
            _operation(path, base.get(path), result.get(path), patches.get(path))
            for path in sorted({*base, *result})
            if base.get(path) != result.get(path)
        )
        return cls(base_tree_digest=base.digest, ops=tuple(ops))

    @property
    def digest(self) -> str:
        return digest(plain(self))

    def compose(self, base: Tree) -> Tree:
        """The result of this overlay on the tree that it was compiled against."""
        files = dict(base)
        for op in self.ops:
            old = files.pop(op.path, File(b""))
            if op.patch is not None:
                files[op.path] = File(
                    parse_patch(op.patch).apply(old.content.decode()).encode(), old.mode
                )
            elif op.content is not None:
                files[op.path] = File(op.content, op.mode or old.mode)
        return Tree(files)


def _operation(path: str, old: File | None, new: File | None, patch: str | None) -> Operation:
    expected = old.sha256 if old else None
    if new is None:
        return Operation(op="delete", path=path, expect_sha256=expected)
    mode = None if new.mode == (old or File(b"")).mode else new.mode
    if old and patch and not mode:  # only whole contents can carry a mode
        return Operation(op="patch", path=path, expect_sha256=expected, patch=patch)
    op: Literal["add", "replace"] = "replace" if old else "add"
    return Operation(op=op, path=path, expect_sha256=expected, content=new.content, mode=mode)
