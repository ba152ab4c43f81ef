"""A personal kit on disk.

    personal-kit.yaml       which Skills it changes
    foundations/<alias>/    each Skill as it was first found
    overlays/<alias>/       the change to it, in the draft layout (`forks/<alias>/` for a fork)

The kit keeps its own copy of each foundation, so it still composes when the original has been
updated, uninstalled, or is only visible from another project.
"""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints, ValidationError

from agentkit.core.catalog.tree import File, Tree, read_files, read_tree
from agentkit.core.locations import shorten
from agentkit.core.records import JsonModel, describe, plain
from agentkit.core.yamltext import load_yaml
from agentkit.features.improve.overlay.draft import DRAFT_TREES, as_draft, compile_draft
from agentkit.features.improve.overlay.operations import Overlay
from agentkit.features.improve.storage import places
from agentkit.features.improve.storage.disk import Blob, Write, look, tree_writes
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
        return (places.personal_kits() / self.name).resolve()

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
    manifests = sorted(places.personal_kits().glob(f"*/{MANIFEST}"))
    return [PersonalKit(m.parent.name) for m in manifests if _NAME.fullmatch(m.parent.name)]


def files_in(folder: Path) -> dict[str, File]:
    return read_files(folder, trees=DRAFT_TREES) if folder.exists() else {}


def _invalid(path: Path, why: str) -> AkError:
    return AkError("kit.invalid", f"{shorten(path)} is not valid: {why}")
