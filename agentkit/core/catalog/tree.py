"""A Skill's files in memory: the rules for their paths, safe reading, and the tree digest."""

import hashlib
import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from agentkit.sdk.errors import AkError
from agentkit.sdk.files import STAGING_PREFIX, name_fault, read_regular
from agentkit.sdk.skills import SKILL_FILE, Skill
from agentkit.sdk.system import StrPath, is_executable, is_link

MAX_FILES = 4096
MAX_ENTRIES = 10_000
MAX_FILE_BYTES = 32 << 20
MAX_TREE_BYTES = 256 << 20

Mode = Literal["100644", "100755"]

_IGNORED_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", ".pytest_cache"})
_IGNORED_FILES = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})
# What a package manager puts at the top of a folder that is full of links and made for one machine.
_PACKAGE_MARKS = ("node_modules/.bin", "pyvenv.cfg")
_CREDENTIAL_NAMES = (
    r"(?i)(.*/)?(?!.*\.(example|sample|template|dist|md|pub)$)(.*\.env([.~].*)?|\.(env|net|npm|pypi)rc"
    r"|\.(pgpass|htpasswd|dev\.vars|git-credentials)|id_(dsa|rsa|ecdsa|ed25519).*|credentials"
    r"|.*\.(pem|key|p12|pfx|jks|keystore)|(client_secret|.*service.account).*\.json"
    r"|\.?(credentials|secrets?|token|cookies)\.(json|ya?ml|toml|ini|txt|pickle))"
)


class TreeError(AkError):
    """Files that break a rule of Skill trees, or cannot be read. The code is `tree.*`."""


@dataclass(frozen=True)
class File:
    """One file of a Skill."""

    content: bytes
    mode: Mode = "100644"
    permissions: int = field(default=0o644, compare=False)
    """Who could read it where it was found. A copy keeps that; a digest does not include it."""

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
    """A Skill's files by path, in path order. Making one checks every rule.

    `aside` names what else its folder holds, such as links. Those are never read or changed.
    """

    def __init__(self, files: Mapping[str, File], aside: Iterable[str] = ()) -> None:
        self.aside = tuple(sorted(aside))
        if not files:
            raise TreeError("tree.empty", "A Skill needs at least one file.")
        total = 0
        for count, (path, file) in enumerate(files.items(), 1):
            check_path(path)
            total += len(file.content)
            _check_limits(path, len(file.content), count, total)
        # Code point order is the order of the UTF-8 bytes, which the digest is defined on.
        self._files = {path: files[path] for path in sorted(files)}
        _check_entries(self._files)

    @classmethod
    def empty(cls) -> "Tree":
        """What a Skill that does not exist yet starts from. No other tree is without files."""
        tree = cls.__new__(cls)
        tree.aside, tree._files = (), {}
        return tree

    def __getitem__(self, path: str) -> File:
        return self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    @cached_property
    def shareable(self) -> dict[str, File]:
        """All but its private files, which must not be copied to where git might take them.

        A file is private if it is named like a store of credentials, or is no program and only
        its owner may read it though others may read SKILL.md.
        """
        open_to_others = SKILL_FILE in self and self[SKILL_FILE].permissions & 0o044
        return {
            path: file
            for path, file in self.items()
            if (file.permissions & 0o044 or file.executable or not open_to_others)
            and not re.fullmatch(_CREDENTIAL_NAMES, path)
        }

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


def read_skill(skill: Skill) -> Tree:
    """A Skill's files. A command file is a Skill that has only its SKILL.md."""
    return read_tree(skill.location, skill.file)


def read_tree(folder: StrPath, text: str = "") -> Tree:
    """The Skill in a folder. `text` is the real path of its SKILL.md, if that lies elsewhere."""
    files, aside = read_files(folder, text=text)
    odd = {path for path in files if _fault(path)}
    return Tree({path: files[path] for path in files.keys() - odd}, [*aside, *odd])


def locate(folder: StrPath, path: str, real_skill_file: str = "") -> Path:
    """Where a file of a Skill really is.

    Dotfile managers link a Skill file by file. So where SKILL.md is a link, `real_skill_file` says
    where it leads, and a link to the same name beside that is followed too. No other link is.
    """
    here = Path(folder, path)
    if not real_skill_file:
        return here
    if path == SKILL_FILE:
        return Path(real_skill_file)
    beside = Path(real_skill_file).parent / path
    return beside if os.path.realpath(here) == str(beside) else here


def read_files(
    folder: StrPath, *, trees: int = 1, text: str = ""
) -> tuple[dict[str, File], list[str]]:
    """Every regular file under a folder, within the limits of so many trees, and all else."""
    files: dict[str, File] = {}
    aside: list[str] = []
    total = 0
    try:
        for path, real, readers in _walk(Path(folder), trees, text):
            status = real.lstat()
            if not stat.S_ISREG(status.st_mode) or is_link(real, status):
                aside.append(path)
                continue
            total += status.st_size
            _check_limits(path, status.st_size, len(files) + 1, total, trees)
            mode: Mode = "100755" if is_executable(real, status) else "100644"
            files[path] = File(read_regular(real, MAX_FILE_BYTES), mode, status.st_mode & readers)
    except OSError as error:
        name = os.path.relpath(error.filename or folder, Path(folder).parent)
        raise TreeError("tree.unreadable", f"Cannot read {name!r}: {error.strerror}.") from error
    return files, aside


def _walk(folder: Path, trees: int, text: str) -> Iterator[tuple[str, Path, int]]:
    """Each entry that is not to be entered, its real path, and the bits that its folders allow."""
    pending, seen = [("", 0o777)], 0
    while pending:
        prefix, readers = pending.pop()
        names = [SKILL_FILE] if str(folder) == text else sorted(os.listdir(folder / prefix))
        seen += len(names)
        if seen > trees * MAX_ENTRIES:
            raise _too_much(f"{MAX_ENTRIES} files and folders")
        for name in (name for name in names if name not in _IGNORED_FILES):
            real = locate(folder, prefix + name, text)
            status = real.lstat()
            is_folder = stat.S_ISDIR(status.st_mode) and not is_link(real, status)
            if is_folder and name in _IGNORED_FOLDERS:
                continue
            marks = (real / mark.removeprefix(f"{name}/") for mark in _PACKAGE_MARKS)
            if is_folder and not any(map(os.path.lexists, marks)):
                closed = folder.stat().st_mode & 0o055 and not status.st_mode & 0o055
                pending.append((f"{prefix}{name}/", 0o700 if closed else readers))
            else:
                yield prefix + name, real, readers


def _check_entries(files: Iterable[str]) -> None:
    """Each file and folder keeps a name of its own where case and Unicode form are ignored."""
    spellings: dict[str, str] = {}
    for path in files:
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        for name in (*folders, path):
            folded = unicodedata.normalize("NFC", name.rstrip("/")).casefold()
            if (other := spellings.setdefault(folded, name)) != name:
                raise TreeError("tree.case_collision", f"The paths {other!r} and {name!r} collide.")
    # Counted here too, or a change could make a Skill that cannot be read back.
    if len(spellings) > MAX_ENTRIES:
        raise _too_much(f"{MAX_ENTRIES} files and folders")


def _fault(path: str) -> str | None:
    if any(unicodedata.category(character) in ("Cc", "Cf", "Cs") for character in path):
        return "a control or format character, or is not UTF-8"
    segments = path.split("/")
    if len(path.encode()) > 512 or len(segments) > 32:
        return "more than 512 bytes or 32 parts"
    for segment in segments:
        if len(segment.encode()) > 255:
            return "a part of more than 255 bytes"
        if fault := name_fault(segment):  # a Skill travels between systems
            return fault
        if segment.lower().startswith(STAGING_PREFIX):
            return f"the reserved prefix {STAGING_PREFIX}"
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
