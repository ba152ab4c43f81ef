"""A Skill's files in memory: the rules for their paths, safe reading, and the tree digest."""

from __future__ import annotations

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from agentkit.core.files import STAGING_PREFIX, read_regular
from agentkit.core.locations import StrPath
from agentkit.sdk.errors import AkError

MAX_FILES = 4096
MAX_ENTRIES = 10_000
MAX_FILE_BYTES = 32 << 20
MAX_TREE_BYTES = 256 << 20

Mode = Literal["100644", "100755"]

_IGNORED_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", ".pytest_cache"})
_IGNORED_FILES = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})
# A Skill travels between systems, so a name must be safe on all of them.
_UNSAFE_SEGMENTS = {
    r"\.{0,2}": "an empty, `.` or `..` part",
    r'.*[\\:<>"|?*].*': 'one of the characters \\:<>"|?*',
    r".*[ .]": "a part that ends in a space or a dot",
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?": "a Windows device name",
    r"(?=[^.]{2,8}(\.|$))[^.]*~[0-9].*": "a Windows short name",
    re.escape(STAGING_PREFIX) + ".*": f"the reserved prefix {STAGING_PREFIX}",
}


class TreeError(AkError):
    """Files that break a rule of Skill trees, or cannot be read. The code is `tree.*`."""


@dataclass(frozen=True)
class File:
    """One file of a Skill."""

    content: bytes
    mode: Mode = "100644"

    @property
    def executable(self) -> bool:
        return self.mode == "100755"

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def text(self) -> str | None:
        """The content, unless it holds a NUL or is not UTF-8."""
        try:
            return None if b"\0" in self.content else self.content.decode()
        except UnicodeDecodeError:
            return None


class Tree(Mapping[str, File]):
    """A Skill's files by path, in path order. Making one checks every rule."""

    def __init__(self, files: Mapping[str, File]) -> None:
        if not files:
            raise TreeError("tree.empty", "A Skill needs at least one file.")
        total = 0
        for count, (path, file) in enumerate(files.items(), 1):
            check_path(path)
            total += len(file.content)
            _check_limits(path, len(file.content), count, total)
        # Code point order is the order of the UTF-8 bytes, which the digest is defined on.
        self._files = {path: files[path] for path in sorted(files)}
        check_distinct(self._files)
        # Counted here too, or a change could make a Skill that cannot be read back.
        if len({name for path in files for name in _entries(path)}) > MAX_ENTRIES:
            raise _too_much(f"{MAX_ENTRIES} files and folders")

    def __getitem__(self, path: str) -> File:
        return self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    @cached_property
    def digest(self) -> str:
        """Names exactly these paths, contents and modes, on any machine."""
        lines = (f"{f.mode} {f.sha256} {len(f.content)} {path}\n" for path, f in self.items())
        listing = "agentkit.skill-tree/v1\n" + "".join(lines)
        return "sha256:" + hashlib.sha256(listing.encode()).hexdigest()


def check_path(path: str) -> None:
    """Refuse a path that could leave its Skill, or mean something else on another system."""
    if fault := _fault(path):
        raise TreeError("tree.unsafe_path", f"The path {path[:100]!r} has {fault}.")
    if not unicodedata.is_normalized("NFC", path):
        raise TreeError("tree.non_nfc_path", f"The path {path!a} is not in Unicode form NFC.")


def check_distinct(files: Iterable[str]) -> None:
    """Each file and folder keeps a name of its own where letter case is ignored."""
    spellings: dict[str, str] = {}
    for path in files:
        for name in _entries(path):
            other = spellings.setdefault(name.rstrip("/").casefold(), name)
            if other != name:
                raise TreeError("tree.case_collision", f"The paths {other!r} and {name!r} collide.")


def read_tree(folder: StrPath) -> Tree:
    """The Skill in a folder."""
    return Tree(read_files(folder))


def read_files(folder: StrPath, *, trees: int = 1) -> dict[str, File]:
    """Every file under a folder, within the limits of so many trees. No link is followed."""
    files: dict[str, File] = {}
    total = 0
    try:
        for path, entry in _walk(Path(folder), trees):
            status = entry.stat(follow_symlinks=False)
            total += status.st_size
            _check_limits(path, status.st_size, len(files) + 1, total, trees)
            mode: Mode = "100755" if status.st_mode & 0o111 else "100644"
            files[path] = File(read_regular(entry.path, MAX_FILE_BYTES), mode)
    except OSError as error:
        name = os.path.relpath(error.filename or folder, Path(folder).parent)
        raise TreeError("tree.unreadable", f"Cannot read {name!r}: {error.strerror}.") from error
    return files


def _walk(folder: Path, trees: int) -> Iterator[tuple[str, os.DirEntry[str]]]:
    pending, seen = [""], 0
    while pending:
        prefix = pending.pop()
        with os.scandir(folder / prefix) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        seen += len(entries)
        if seen > trees * MAX_ENTRIES:
            raise _too_much(f"{MAX_ENTRIES} files and folders")
        for entry in entries:
            path = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _IGNORED_FOLDERS:
                    pending.append(path + "/")
            elif not entry.is_file(follow_symlinks=False):
                message = f"{path!r} is a link or not a regular file."
                raise TreeError("tree.unsupported_entry", message)
            elif entry.name not in _IGNORED_FILES:
                yield path, entry


def _entries(path: str) -> list[str]:
    """The folders above a file, each with its final slash, and then the file."""
    return [*(path[: slash.end()] for slash in re.finditer("/", path)), path]


def _fault(path: str) -> str | None:
    if any(unicodedata.category(character) in ("Cc", "Cf", "Cs") for character in path):
        return "a control or format character, or is not UTF-8"
    segments = path.split("/")
    if len(path.encode()) > 512 or len(segments) > 32:
        return "more than 512 bytes or 32 parts"
    for segment in segments:
        if len(segment.encode()) > 255:
            return "a part of more than 255 bytes"
        for pattern, fault in _UNSAFE_SEGMENTS.items():
            if re.fullmatch(pattern, segment, re.IGNORECASE):
                return fault
    # Written, such a file would never be read back; and `.GIT` is `.git` on a Mac.
    if segments[-1] in _IGNORED_FILES or any(
        segment.casefold() in _IGNORED_FOLDERS for segment in segments[:-1]
    ):
        return "a name that is never part of a Skill"
    return None


def _check_limits(path: str, size: int, count: int, total: int, trees: int = 1) -> None:
    if size > MAX_FILE_BYTES:
        raise _too_much(f"{MAX_FILE_BYTES >> 20} MiB in one file, and {path!r} is larger")
    if count > trees * MAX_FILES:
        raise _too_much(f"{MAX_FILES} files")
    if total > trees * MAX_TREE_BYTES:
        raise _too_much(f"{MAX_TREE_BYTES >> 20} MiB in all")


def _too_much(limit: str) -> TreeError:
    return TreeError("tree.limit_exceeded", f"A Skill may hold at most {limit}.")
