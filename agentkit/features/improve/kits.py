"""A personal kit on disk.

    personal-kit.yaml     which Skills it changes, and where each belongs
    foundations/<key>/    each Skill as it was first found
    overlays/<key>/       the change to it, in the draft layout (`forks/<key>/` for a fork)

The key is the alias, numbered where Skills of several projects share one. The kit keeps its own
copy of each foundation, so it still composes when the original has been updated or uninstalled.
"""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, ValidationError

from agentkit.core.catalog.identity import identity_of
from agentkit.core.catalog.tree import File, Tree, TreeError, read_files, read_tree
from agentkit.core.files import shorten
from agentkit.core.records import JsonModel, describe, plain
from agentkit.core.yamltext import load_yaml
from agentkit.features.improve.overlays import DRAFT_TREES, Overlay, compile_draft
from agentkit.features.improve.store import kits_folder
from agentkit.features.improve.tidying import is_dropping, tidied
from agentkit.features.improve.writes import Blob, Write, look
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import name_fault
from agentkit.sdk.inputs import decode
from agentkit.sdk.system import is_link

DEFAULT_KIT = "mine"
MANIFEST = "personal-kit.yaml"
USER_WIDE = "user"
"""The origin of a Skill that every project sees. Any other origin is a project's folder."""
_FORMAT = "agentkit.personal-kit/v2"

_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")


def _one_name(name: str) -> str:
    """Refuse what this system would read as a path, as Windows does `a\\b` and `C:a`."""
    if Path(name).name != name:
        raise ValueError("should be a name, not a path")
    return name


FolderName = Annotated[
    str, StringConstraints(pattern=r"^[^./\x00-\x1f][^/\x00-\x1f]*$"), AfterValidator(_one_name)
]


class Original(JsonModel):
    """The Skill that an overlay or a fork was made from."""

    identity: str
    alias: str
    kit: str = ""
    version: str = ""
    shared: bool = False


class KitEntry(JsonModel):
    """What the manifest says of one changed Skill."""

    kind: Literal["overlay", "fork"]
    original: Original
    foundation_tree_digest: str
    composition_digest: str
    """What ak last wrote. A composition that differs was edited by hand."""
    alias: FolderName | None = None
    """What it is installed as, where that is not its key."""
    origin: str | None = Field(None, pattern=rf"^({USER_WIDE}$|/|[A-Za-z]:[/\\]|\\\\)")
    """`user`, or an absolute path. Version 1 has none; `Where.packages_of` finds it."""
    remote: str | None = None
    """A git remote of that project, since another repository may later take its folder."""


class Manifest(JsonModel):
    model_config = ConfigDict(extra="ignore")

    format: Literal["agentkit.personal-kit/v1", "agentkit.personal-kit/v2"] = Field(alias="schema")
    changes: dict[FolderName, KitEntry] = Field(default_factory=dict)


@dataclass(frozen=True)
class PersonalKit:
    """A kit by name. It need not exist yet."""

    name: str

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            message = "A kit's name is lower-case letters and digits, joined by single hyphens."
            raise AkError("validation_failed", message, Exit.USAGE)
        if (fault := name_fault(self.name)) and not self.manifest.is_file():
            raise AkError("validation_failed", f'The name "{self.name}" is {fault}.', Exit.USAGE)

    @property
    def id(self) -> str:
        return f"local/{self.name}"

    @cached_property
    def folder(self) -> Path:
        return (kits_folder() / self.name).resolve()

    @property
    def manifest(self) -> Path:
        return self.folder / MANIFEST

    @cached_property
    def packages(self) -> dict[str, Package]:
        """The Skills that the kit changes, by their keys."""
        try:
            manifest = Manifest.model_validate(load_yaml(self._text()))
        except ValueError as error:
            why = describe(error) if isinstance(error, ValidationError) else str(error)
            raise _invalid(self.manifest, f"{why}.") from error
        return {key: Package(self, key, e) for key, e in sorted(manifest.changes.items())}

    def set_entries(self, entries: Mapping[str, KitEntry | None]) -> Write:
        """The write that lists these Skills, or drops them. All else, comments too, is kept."""
        from ruamel.yaml import YAML  # slow to import, and only a write needs it
        from ruamel.yaml.error import YAMLError

        editor = YAML()
        editor.preserve_quotes, editor.width = True, 200
        try:
            document = editor.load(self._text())
        except YAMLError as error:  # stricter than the reader
            raise _invalid(self.manifest, "it repeats a key, or is not YAML.") from error
        document["schema"] = _FORMAT
        changes = document.setdefault("changes", {})
        for key, entry in entries.items():
            if entry:
                # PyYAML reads the kit, so it says what needs quotes: to it, `on` is a boolean.
                changes.update(
                    editor.load(
                        yaml.safe_dump({key: plain(entry)}, sort_keys=False, allow_unicode=True)
                    )
                )
            else:
                changes.pop(key, None)
        if not changes:
            del document["changes"]
        editor.dump(document, text := io.StringIO())
        before = look(self.manifest)
        if text.getvalue() == self._blank:
            return Write(self.manifest, before, None)
        permissions = before.permissions if before else 0o644
        return Write(
            self.manifest, before, Blob(content=text.getvalue().encode(), permissions=permissions)
        )

    @property
    def _blank(self) -> str:
        """The manifest of a kit that holds nothing, which is as good as no kit."""
        return f"schema: {_FORMAT}\nname: {self.id}\n"

    def _text(self) -> str:
        found = look(self.manifest)
        return decode(found.content, MANIFEST, "kit.invalid") if found else self._blank


@dataclass(frozen=True)
class Package:
    """One overlay or fork in a kit."""

    kit: PersonalKit
    key: str
    entry: KitEntry
    displaced: bool = False
    """Another repository lies where its project was."""

    @property
    def origin(self) -> str | None:
        """Where it belongs. That of a displaced package is no folder."""
        return f"{self.entry.origin} (formerly)" if self.displaced else self.entry.origin

    @property
    def alias(self) -> str:
        return self.entry.alias or self.key

    @property
    def identity(self) -> str:
        forked = self.entry.kind == "fork"
        return identity_of(self.alias) if forked else self.entry.original.identity

    @property
    def foundation_folder(self) -> Path:
        return self.kit.folder / "foundations" / self.key

    @property
    def overlay_folder(self) -> Path:
        return self.kit.folder / f"{self.entry.kind}s" / self.key

    @cached_property
    def foundation(self) -> Tree:
        try:
            tree = read_tree(self.foundation_folder)
        except AkError as error:
            raise _invalid(self.foundation_folder, error.message) from error
        if tree.digest != self.entry.foundation_tree_digest:
            tree = Tree({path: _with_lf(file) for path, file in tree.items()})
        if tree.digest != self.entry.foundation_tree_digest:
            raise _invalid(self.foundation_folder, "it was edited; changes belong in the overlay.")
        return tree

    @cached_property
    def overlay(self) -> Overlay:
        foundation = self.foundation
        try:
            files = files_in(self.overlay_folder)
            with suppress(AkError):
                as_written = compile_draft(files, foundation)
                if as_written.compose(foundation).digest == self.entry.composition_digest:
                    return as_written
            return compile_draft(tidied(files, foundation), foundation)
        except AkError as error:
            raise _invalid(self.overlay_folder, error.message) from error

    @cached_property
    def composition(self) -> Tree:
        return self.overlay.compose(self.foundation)

    @property
    def hand_edited(self) -> bool:
        return self.composition.digest != self.entry.composition_digest


def personal_kits() -> list[PersonalKit]:
    manifests = sorted(kits_folder().glob(f"*/{MANIFEST}"))
    return [PersonalKit(m.parent.name) for m in manifests if _NAME.fullmatch(m.parent.name)]


def files_in(folder: Path) -> dict[str, File]:
    """The files of a draft, or of an overlay in a kit. A link among them is refused."""
    files, aside = read_files(folder, trees=DRAFT_TREES) if folder.exists() else ({}, [])
    for path in aside:
        is_folder = (folder / path).is_dir() and not is_link(folder / path)
        if not (is_folder or is_dropping(path)):
            raise TreeError("tree.unsupported_entry", f"{path!r} is a link or not a regular file.")
    return files


def _with_lf(file: File) -> File:
    """A text file as it was before git checked it out with CRLF."""
    return replace(file, content=file.content.replace(b"\r\n", b"\n")) if file.text else file


def _invalid(path: Path, why: str) -> AkError:
    return AkError("kit.invalid", f"{shorten(path)} is not valid: {why}")
