"""A personal kit on disk.

    personal-kit.yaml     which Skills it changes, and where each belongs
    foundations/<key>/    each Skill as it was first found
    overlays/<key>/       the change to it, in the draft layout (`forks/<key>/` for a fork)

The key is the alias, numbered where Skills of several projects share one. The kit keeps its own
copy of each foundation, so it still composes when the original has been updated or uninstalled.

A fork is a Skill of its own: it has a free alias, and frontmatter that says whose copy it is.
"""

from __future__ import annotations

import io
import itertools
import json
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import ConfigDict, Field, StringConstraints, ValidationError

from agentkit.core.catalog.frontmatter import Document, Value, parse_skill
from agentkit.core.catalog.identity import identity_of
from agentkit.core.catalog.tree import File, Tree, TreeError, read_files, read_tree
from agentkit.core.files import decode, shorten
from agentkit.core.records import JsonModel, describe, plain
from agentkit.core.yamltext import load_yaml
from agentkit.features.improve.overlays import (
    DRAFT_TREES,
    Overlay,
    compile_draft,
    is_dropping,
    tidied,
)
from agentkit.features.improve.writes import Blob, Write, kits_folder, look
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import without_bom

DEFAULT_KIT = "mine"
MANIFEST = "personal-kit.yaml"
USER_WIDE = "user"
"""The origin of a Skill that every project sees. Any other origin is a project's folder."""
_FORMAT = "agentkit.personal-kit/v2"

_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
FolderName = Annotated[str, StringConstraints(pattern=r"^[^./\x00-\x1f][^/\x00-\x1f]*$")]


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
    alias: FolderName | None = None
    """What it is installed as, where that is not its key."""
    origin: str | None = Field(None, pattern=f"^({USER_WIDE}$|/)")
    """Version 1 has none; `Where.packages_of` finds it."""
    remote: str | None = None
    """A git remote of that project, since another repository may later take its folder."""


class Manifest(JsonModel):
    model_config = ConfigDict(extra="ignore")

    format: Literal["agentkit.personal-kit/v1", "agentkit.personal-kit/v2"] = Field(alias="schema")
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

    def set_entries(self, entries: Mapping[str, Entry | None]) -> Write:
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
    entry: Entry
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
        if not (is_dropping(path) or stat.S_ISDIR((folder / path).lstat().st_mode)):
            raise TreeError("tree.unsupported_entry", f"{path!r} is a link or not a regular file.")
    return files


def _invalid(path: Path, why: str) -> AkError:
    return AkError("kit.invalid", f"{shorten(path)} is not valid: {why}")


# Leaves room for the prefix and a number within the 64 bytes of an identity.
_LONGEST_STEM = 56
# Each costs a parse. Only a file that repeats a key over and over needs more.
_MOST_ATTEMPTS = 50

_OPENING = r"\s*---[ \t]*(?=[\r\n])"
# The head is what lies between the fences, so it starts and ends with a line ending.
_HEAD = rf"(?s){_OPENING}(?P<head>.*?[\r\n])---[ \t]*(?![^\r\n])"
# How far a value may reach: one word or quotation, its line, or the indented lines below too.
_EXTENTS = (
    r"""[ \t]*("[^"]*"|'[^']*'|[^\s,}]*)""",
    r"[^\r\n]*",
    r"[^\r\n]*([\r\n]+[ \t]+[^\s#][^\r\n]*)*",
)


def fork_alias(alias: str, taken: Iterable[str]) -> str:
    """`ak-plan` becomes `plan`, and `ops:rollout` becomes `my-rollout`."""
    name = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", alias.lower().rpartition(":")[2]))
    stem = re.sub(r"^(ak-)+", "", name)[:_LONGEST_STEM].strip("-._")
    numbered = (f"my-{stem}-{number}" for number in itertools.count(2))
    choices = itertools.chain([stem] if name.startswith("ak-") else [], [f"my-{stem}"], numbered)
    used = {each.lower() for each in taken}
    return next(choice for choice in choices if choice not in used)


def forked(tree: Tree, alias: str, original: str) -> Tree:
    """The tree with this `name`, and with `fork-of` under `metadata`. No other byte changes.

    Frontmatter is often not YAML, so no YAML writer can keep it. Each likely edit is tried, and
    the first that the catalog's parser reads as just that change is taken. With none, as when
    `metadata` is no mapping, the key is left out.
    """
    if SKILL_FILE not in tree:  # such a candidate is blocked, but can still be previewed
        return tree
    file = tree[SKILL_FILE]
    saved = file.content.decode(errors="surrogateescape")
    text = without_bom(saved)
    bom = saved.removesuffix(text)
    if not re.match(_OPENING, text):
        text = f"---\n---\n{text}"
    if not (found := re.match(_HEAD, text)):
        return tree
    head = found["head"]
    head = _having(head, "name", alias, _settings(head, "name", alias, mappings=[0]))
    metadata = {**_parse(head).metadata, "fork-of": original}
    quoted = json.dumps(original, ensure_ascii=False)
    head = _having(head, "metadata", metadata, _markings(head, quoted))
    text = bom + text[: found.start("head")] + head + text[found.end("head") :]
    return Tree({**tree, SKILL_FILE: replace(file, content=text.encode(errors="surrogateescape"))})


def _having(head: str, key: str, value: Value, attempts: Iterable[str]) -> str:
    """The first attempt that sets `key` and changes nothing else; else the head as it is."""
    old = _parse(head)
    if old.fields.get(key) and isinstance(value, dict) != isinstance(old.fields[key], dict):
        return head
    wanted = ({**old.fields, key: value}, old.body, old.exposure)
    for attempt in itertools.islice(itertools.chain([head], attempts), _MOST_ATTEMPTS):
        new = _parse(attempt)
        if (new.fields, new.body, new.exposure) == wanted and (old.repaired or not new.repaired):
            return attempt
    return head


def _markings(head: str, original: str) -> Iterator[str]:
    """Each likely way to set `fork-of`: in the `metadata` that is there, else in a new one."""
    entry = f"fork-of: {original}"
    yield from _settings(head, "fork-of", original, mappings=_values(head, "metadata"))
    yield from _settings(head, "metadata", f"{{{entry}}}", mappings=[])
    if "metadata" not in _parse(head).fields:
        margin, newline = _indent(head), _newline(head)
        yield f"{head}{margin}metadata:{newline}{margin}  {entry}{newline}"
        yield from _settings(head, "metadata", f"{{{entry}}}", mappings=[0])


def _settings(head: str, key: str, value: str, mappings: list[int]) -> Iterator[str]:
    """Each likely way to replace a key's value, or to add the key where a mapping may start."""

    def edited(at: int, pattern: str, replacement: str) -> str:
        return head[:at] + re.sub(pattern, lambda _: replacement, head[at:], count=1)

    for at, extent in itertools.product(_values(head, key), _EXTENTS):
        yield edited(at, extent, f" {value}")
    for at in mappings:
        for indent in (_indent(head[at:]), _indent(head) + "  "):
            yield edited(at, r"(?=[\r\n])", f"{_newline(head)}{indent}{key}: {value}")
        yield edited(at, r"(?<=\{)", f"{key}: {value}, ")


def _values(head: str, key: str) -> list[int]:
    """Each place where this key's value may start."""
    return [found.end() for found in re.finditer(rf"""(?<![\w-]){key}["']?[ \t]*:""", head)]


def _indent(lines: str) -> str:
    """That of the next line which is neither blank nor a comment."""
    found = re.search(r"[\r\n]([ \t]*)[^\s#]", lines)
    return found[1] if found else ""


def _newline(head: str) -> str:
    return "\r\n" if head.startswith("\r\n") else head[0]


def _parse(head: str) -> Document:
    return parse_skill(f"---{head}---".encode(errors="surrogateescape"))
