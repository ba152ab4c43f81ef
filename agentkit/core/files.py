"""Where our files and the project are, reading what the user names, and locks.

Paths are plain strings, since pathlib is too slow to import on every prompt.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import AnyStr, BinaryIO

from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import STAGING_PREFIX as STAGING_PREFIX
from agentkit.sdk.files import is_within as is_within
from agentkit.sdk.files import read_regular as read_regular
from agentkit.sdk.files import write_atomic as write_atomic
from agentkit.sdk.files import write_new as write_new
from agentkit.sdk.system import StrPath as StrPath
from agentkit.sdk.system import is_link
from agentkit.sdk.text import byte_size, without_bom


def user_home() -> str:
    return os.path.abspath(os.path.expanduser("~"))


def agentkit_home() -> str:
    """The folder of the user's config and state.

    A relative value is refused: it would let whatever folder we run in supply the consent.
    """
    home = os.path.expanduser(os.environ.get("AGENTKIT_HOME") or "~/.agentkit")
    if not os.path.isabs(home):
        raise AkError(
            "config.home_invalid",
            "AGENTKIT_HOME is a relative path.",
            remedy="Set it to an absolute path, or unset it.",
        )
    return os.path.normpath(home)


def examples_path() -> str:
    return os.path.join(agentkit_home(), "examples.json")


def cache_dir() -> str:
    """Our disposable cache. As XDG asks, a relative `XDG_CACHE_HOME` is ignored."""
    base = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else absolute("~/.cache"), "agentkit")


def absolute(path: StrPath) -> str:
    return os.path.abspath(os.path.expanduser(path))


def project_folders(cwd: str) -> list[str]:
    """`cwd` and its parents up to the repository root; just `cwd` outside a repository.

    The home directory and its parents are never part of a project.
    """
    home = os.path.realpath(user_home())
    folders: list[str] = []
    folder = os.path.realpath(cwd)
    while not is_within(home, folder):
        folders.append(folder)
        if os.path.lexists(os.path.join(folder, ".git")):
            return folders
        if folder == os.path.dirname(folder):  # the top of a drive that the home is not on
            break
        folder = os.path.dirname(folder)
    return folders[:1]


def shorten(path: StrPath) -> str:
    """The path as `./...` or `~/...` where it lies below those."""
    path = os.fspath(path)
    cwd, home = os.getcwd(), user_home()
    if is_within(path, cwd) and not is_within(home, cwd):
        return "." + path[len(cwd) :]
    return "~" + path[len(home) :] if is_within(path, home) and home != os.sep else path


def entries_below(
    top: str, skip: Callable[[os.DirEntry[str]], bool] | None = None
) -> Iterator[os.DirEntry[str]]:
    """All that a folder holds at any depth, less `.git` and what `skip` names.

    No link is followed, and a subfolder that may not be read is not entered.
    """
    pending = [top]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in (e for e in entries if e.name != ".git" and not (skip and skip(e))):
                yield entry
                if not is_link(entry) and entry.is_dir() and os.access(entry, os.R_OK | os.X_OK):
                    pending.append(entry.path)


def _open(source: str, code: str, exit_code: Exit) -> BinaryIO:
    """The file that the user named, or standard input for `-`."""
    try:
        return open(0 if source == "-" else source, "rb", closefd=source != "-")
    except OSError as error:
        raise AkError(code, f"Cannot read {source}: {error.strerror}.", exit_code) from error


def read_input(source: str, limit: int, code: str, exit_code: Exit = Exit.FAILURE) -> str:
    """The UTF-8 text, without a BOM, of the file that the user named (`-` is standard input)."""
    with _open(source, code, exit_code) as file:
        data = file.read(limit + 1)
    name = "The input" if source == "-" else source
    if len(data) > limit:
        raise AkError(code, f"{name} is larger than {byte_size(limit)}.", exit_code)
    return decode(data, name, code, exit_code)


def read_lines(
    source: str, limit: int, code: str, exit_code: Exit = Exit.FAILURE
) -> Iterator[tuple[int, bytes]]:
    """The `numbered` lines of a JSON Lines file as they arrive, each of at most `limit` bytes."""
    with _open(source, code, exit_code) as file:
        for number, data in enumerate(iter(partial(file.readline, limit + 2), b""), 1):
            if len(data.removesuffix(b"\n").removesuffix(b"\r")) > limit:
                raise AkError(code, f"Line {number} is larger than {byte_size(limit)}.", exit_code)
            yield from numbered([data], number)


def numbered(lines: Iterable[AnyStr], start: int = 1) -> Iterator[tuple[int, AnyStr]]:
    """The records of JSON Lines, each with its line's number, without BOMs and blank lines."""
    for number, line in enumerate(lines, start):
        if record := without_bom(line).strip():
            yield number, record


def decode(data: bytes, name: str, code: str, exit_code: Exit = Exit.FAILURE) -> str:
    """UTF-8 as text, without a BOM; an error that names the line for anything else."""
    if (nul := data.find(b"\0")) >= 0:  # valid UTF-8, yet it hides each word from every rule
        line = data.count(b"\n", 0, nul) + 1
        message = f"{name} is not UTF-8 text: it has NUL bytes (line {line}), as UTF-16 does."
        raise AkError(code, message, exit_code, "Save it as UTF-8.")
    try:
        return without_bom(data.decode())
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"{name} is not UTF-8 text (line {line})."
        raise AkError(code, message, exit_code, "Save it as UTF-8.") from None


def require_writable(path: StrPath, code: str) -> None:
    """Refuse a file that its owner made read-only, which a rename would replace regardless."""
    if os.path.exists(path) and not os.stat(path).st_mode & stat.S_IWUSR:
        message = f"{shorten(path)} is read-only, so it was left as it is."
        raise AkError(code, message, remedy="Run `chmod u+w` on it, or change it at its source.")


@contextmanager
def locked(path: StrPath, patience: float, busy: AkError) -> Iterator[None]:
    """Hold the lock file at `path`. Raises `busy` after waiting `patience` seconds for it."""
    import filelock  # slow to import, and most commands only read

    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    try:
        held = filelock.FileLock(path, patience, 0o600).acquire()
    except filelock.Timeout:
        raise busy from None
    with held:
        yield
