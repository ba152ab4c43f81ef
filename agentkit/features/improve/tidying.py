"""Telling the user's edits from what their editor added: spare files, a BOM, line endings."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping
from dataclasses import replace

from agentkit.core.catalog.tree import File, Tree
from agentkit.sdk.errors import AkError
from agentkit.sdk.text import without_bom

_DROPPINGS = (
    r".*(~|\.(sw[n-px]|bak|orig|rej|tmp|save|kate-swp)|\.\w+-e|___jb_\w+___|:Zone\.Identifier)"
    r"|(\._|\.#|\.~|~\$|\.nfs|\.goutputstream-).*|#.*#|4913|__MACOSX"
    r"|\.(idea|vscode|history|obsidian|ipynb_checkpoints|mypy_cache|ruff_cache)"
)
_CRLF_FORMATS = (".bat", ".cmd", ".ps1", ".csv", ".ics", ".eml", ".pdf", ".rtf")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def tidied(draft: Mapping[str, File], base: Tree) -> dict[str, File]:
    """A draft without what editors add: their spare files, a BOM, and other line endings."""
    moved = {file.sha256 for file in base.values()}
    kept = {}
    for entry, file in draft.items():
        path = entry.removeprefix("files/")
        if file.content[:2] in _UTF16_MARKS and path in base and base[path].text is not None:
            raise AkError("overlay.invalid", f"{entry} was saved as UTF-16. Save it as UTF-8.")
        if path in base or not is_dropping(path):
            edited = path != entry and file.text is not None and file.sha256 not in moved
            kept[entry] = _as_before(path, file, base.get(path)) if edited else file
    return kept


def is_dropping(path: str) -> bool:
    """Whether a path is one that editors, archivers and `patch` leave beside a user's work."""
    return any(re.fullmatch(_DROPPINGS, name) for name in path.split("/"))


def _as_before(path: str, file: File, old: File | None) -> File:
    """The text with the BOM and the line endings of the file that it replaces."""
    if old is None and path.lower().endswith(_CRLF_FORMATS):
        return file
    before, content = old.content if old else b"", file.content
    if without_bom(before) == before:
        content = without_bom(content)
    plain_lines = content.replace(b"\r\n", b"\n")
    # In a file with both endings, the first line shows whether the editor has converted them.
    was_crlf, is_crlf = (re.match(rb".*\r\n", text) for text in (before, content))
    if b"\r\n" not in before or (is_crlf and not was_crlf):
        content = plain_lines
    elif before.count(b"\n") == before.count(b"\r\n") and not content.startswith(b"#!"):
        # Where nothing but the endings differs, converting them is the change that was meant.
        converted = plain_lines.replace(b"\n", b"\r\n")
        content = content if converted == before else converted
    return replace(file, content=content)
