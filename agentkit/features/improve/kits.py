"""A personal kit on disk.

    personal-kit.yaml       which Skills it changes
    foundations/<alias>/    each Skill as it was first found
    overlays/<alias>/       the change to it, in the draft layout (`forks/<alias>/` for a fork)

The kit keeps its own copy of each foundation, so it still composes when the original has been
updated, uninstalled, or is only visible from another project.

Receipts: which installed folders a personal kit owns, and what was there before.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints, ValidationError

from agentkit.core.catalog.tree import File, Tree, read_files, read_tree
from agentkit.core.locations import claude_home, project_folders, shorten
from agentkit.core.records import JsonModel, describe, digest, plain
from agentkit.core.yamltext import load_yaml
from agentkit.features.improve.overlays import DRAFT_TREES, Overlay, as_draft, compile_draft
from agentkit.features.improve.writes import (
    Blob,
    Undo,
    Write,
    kits_folder,
    load,
    look,
    private,
    receipts_folder,
    seal,
    tree_writes,
)
from agentkit.sdk.errors import AkError, Exit

DEFAULT_KIT = "mine"
MANIFEST = "personal-kit.yaml"

_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
FolderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9._-]{0,127}$")]


class Original(JsonModel):
    """The Skill that an overlay or a fork was made from."""

    identity: str
    alias: str
    kit: str = ""
    version: str = ""
    shared: bool = False


class Entry(JsonModel):
    """What the manifest says of one changed Skill."""

    kind: Literal["overlay", "fork"]
    original: Original
    foundation_tree_digest: str
    composition_digest: str
    """What ak last wrote. A composition that differs was edited by hand."""


class Manifest(JsonModel):
    model_config = ConfigDict(extra="ignore")

    format: Literal["agentkit.personal-kit/v1"] = Field(alias="schema")
    changes: dict[FolderName, Entry] = Field(default_factory=dict)


@dataclass(frozen=True)
class PersonalKit:
    """A kit by name. It need not exist yet."""

    name: str

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            message = "A kit's name is lower-case letters and digits, joined by single hyphens."
            raise AkError("validation_failed", message, Exit.USAGE)

    @property
    def id(self) -> str:
        return f"local/{self.name}"

    @cached_property
    def folder(self) -> Path:
        return (kits_folder() / self.name).resolve()

    @property
    def exists(self) -> bool:
        return (self.folder / MANIFEST).exists()

    @cached_property
    def packages(self) -> dict[str, Package]:
        """The Skills that the kit changes, by the alias that they are installed under."""
        try:
            manifest = Manifest.model_validate(load_yaml(self._text()))
        except ValueError as error:
            why = describe(error) if isinstance(error, ValidationError) else str(error)
            raise _invalid(self.folder / MANIFEST, f"{why}.") from error
        return {alias: Package(self, alias, e) for alias, e in sorted(manifest.changes.items())}

    def set_entry(self, alias: str, entry: Entry | None) -> Write:
        """The write that lists a Skill, or drops it. All else, comments too, is kept."""
        from ruamel.yaml import YAML  # slow to import, and only a write needs it
        from ruamel.yaml.error import YAMLError

        editor = YAML()
        editor.width = 200
        try:
            document = editor.load(self._text())
        except YAMLError as error:  # stricter than the reader
            raise _invalid(self.folder / MANIFEST, "it repeats a key, or is not YAML.") from error
        changes = document.setdefault("changes", {})
        if entry:
            changes[alias] = plain(entry)
        else:
            changes.pop(alias, None)
        if not changes:
            del document["changes"]
        editor.dump(document, text := io.StringIO())
        before = look(self.folder / MANIFEST)
        after = Blob(
            content=text.getvalue().encode(), permissions=before.permissions if before else 0o644
        )
        return Write(
            self.folder / MANIFEST, before, None if text.getvalue() == self._blank else after
        )

    @property
    def _blank(self) -> str:
        """The manifest of a kit that holds nothing, which is as good as no kit."""
        return f"schema: agentkit.personal-kit/v1\nname: {self.id}\n"

    def _text(self) -> str:
        found = look(self.folder / MANIFEST)
        return found.content.decode("utf-8-sig") if found else self._blank


@dataclass(frozen=True)
class Package:
    """One overlay or fork in a kit."""

    kit: PersonalKit
    alias: str
    entry: Entry

    @property
    def identity(self) -> str:
        forked = self.entry.kind == "fork"
        return f"@local/{self.alias.lower()}" if forked else self.entry.original.identity

    @property
    def foundation_folder(self) -> Path:
        return self.kit.folder / "foundations" / self.alias

    @property
    def overlay_folder(self) -> Path:
        return self.kit.folder / f"{self.entry.kind}s" / self.alias

    @cached_property
    def foundation(self) -> Tree:
        try:
            tree = read_tree(self.foundation_folder)
        except AkError as error:
            raise _invalid(self.foundation_folder, error.message) from error
        if tree.digest != self.entry.foundation_tree_digest:
            raise _invalid(self.foundation_folder, "it was edited; changes belong in the overlay.")
        return tree

    @cached_property
    def overlay(self) -> Overlay:
        foundation = self.foundation
        try:
            return compile_draft(files_in(self.overlay_folder), foundation)
        except AkError as error:
            raise _invalid(self.overlay_folder, error.message) from error

    @cached_property
    def composition(self) -> Tree:
        return self.overlay.compose(self.foundation)

    @property
    def hand_edited(self) -> bool:
        return self.composition.digest != self.entry.composition_digest

    def writes(self, foundation: Tree, composition: Tree) -> list[Write]:
        """Store a composition. A new package takes over no file that is already there."""
        listed = self.alias in self.kit.packages
        old_overlay = files_in(self.overlay_folder) if listed else {}
        new_overlay = as_draft(foundation, composition)
        return [
            *tree_writes(self.foundation_folder, foundation if listed else {}, foundation),
            *tree_writes(self.overlay_folder, old_overlay, new_overlay),
        ]


def personal_kits() -> list[PersonalKit]:
    manifests = sorted(kits_folder().glob(f"*/{MANIFEST}"))
    return [PersonalKit(m.parent.name) for m in manifests if _NAME.fullmatch(m.parent.name)]


def files_in(folder: Path) -> dict[str, File]:
    return read_files(folder, trees=DRAFT_TREES) if folder.exists() else {}


def _invalid(path: Path, why: str) -> AkError:
    return AkError("kit.invalid", f"{shorten(path)} is not valid: {why}")


Scope = Literal["project", "global"]


class Receipt(JsonModel):
    format: Literal["agentkit.kit-receipt/v1"] = Field("agentkit.kit-receipt/v1", alias="schema")
    owner: str
    scope: Scope
    folder: Path
    composition_digest: str
    generation: int = 0
    """Numbers the run of `kit apply` that wrote it."""
    undo: Undo

    @property
    def kit(self) -> str:
        return self.owner.removeprefix("personal:")


def installed_copies(cwd: Path | None = None) -> dict[Path, Receipt]:
    """Every receipt, by where its copy is now.

    One whose folder is gone, as when a project or the home was moved, follows the very files
    that it lists into a root that is visible from here.
    """
    stored = (load(path, Receipt) for path in receipts_folder().glob("*.json"))
    copies = {receipt.folder: receipt for receipt in sorted(stored, key=lambda r: r.folder)}
    homes = [claude_home(), *(f"{up}/.claude" for up in project_folders(str(cwd or os.getcwd())))]
    for old in [folder for folder in copies if not folder.exists() or folder.resolve() != folder]:
        for new in (Path(home, "skills").resolve() / old.name for home in homes):
            if new not in copies and copies[old].undo.is_intact(new):
                copies[new] = copies.pop(old)
                break
    return copies


def receipt_writes(dropped: Iterable[Receipt], kept: Iterable[Receipt]) -> list[Write]:
    writes = {r.folder: Write(_receipt_file(r), look(_receipt_file(r)), None) for r in dropped}
    return list((writes | {r.folder: private(_receipt_file(r), seal(r)) for r in kept}).values())


def _receipt_file(receipt: Receipt) -> Path:
    return receipts_folder() / f"{digest(str(receipt.folder))[-32:]}.json"
