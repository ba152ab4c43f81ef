"""Paths and files, alike on every system: comparing, bounded reading, writing whole, locks.

Paths are plain strings, since pathlib is too slow to import on every prompt.
"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agentkit.sdk import system
from agentkit.sdk.errors import AkError
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import byte_size

STAGING_PREFIX = ".ak-tmp."
"""Starts the name of a file that `ak` is still writing, so no Skill may use it."""

_CACHE_PATIENCE = 0.05
"""Seconds to wait for a reader to close a cache, which the next command can write as well."""

_UNPORTABLE_NAMES = {
    r"\.{0,2}": "an empty, `.` or `..` part",
    r'.*[/\\:<>"|?*].*': 'one of the characters \\/:<>"|?*',
    r".*[ .]": "a part that ends in a space or a dot",
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?": "a Windows device name",
    r"(?=[^.]{2,8}(\.|$))[^.]*~[0-9].*": "a Windows short name",
}


def is_within(path: str, folder: str) -> bool:
    """Whether a normalised path is the folder or lies below it. Resolves nothing.

    On Windows, neither letter case nor the kind of slash makes a difference.
    """
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def with_slashes(path: StrPath) -> str:
    """A path of this system with `/` between its parts, as git, digests and patterns have it."""
    return os.fspath(path).replace(os.sep, "/")


def name_fault(name: str) -> str | None:
    """What in a file's name some system reserves, or reads as another name. None if nothing."""
    import re  # a route needs none of this

    for pattern, fault in _UNPORTABLE_NAMES.items():
        if re.fullmatch(pattern, name, re.IGNORECASE | re.DOTALL):
            return fault
    return None


def read_regular(path: StrPath, limit: int, *, follow: bool = False) -> bytes:
    """A regular file's bytes. Never blocks on a FIFO, and follows a link only if asked.

    Raises OSError, whose `strerror` names the cause in plain words.
    """
    descriptor = system.open_followed(path) if follow else system.open_unfollowed(path)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"Larger than {byte_size(limit)}", os.fspath(path))
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(status.st_size)
    finally:
        os.close(descriptor)


def write_new(path: StrPath, data: bytes, mode: int, *, durable: bool = True) -> None:
    """Create a file that must not exist yet."""
    with open(system.create(path, mode), "wb") as file:
        file.write(data)
        file.flush()
        if durable:
            os.fsync(file.fileno())


def write_whole(path: StrPath, data: bytes, mode: int = 0o644) -> None:
    """Write a file of the user's whole or not at all. Raises OSError.

    A link stays, and what it leads to is written; so check first that a clone's link does not
    lead out of it. A file that exists keeps its access rights, and a read-only one is refused.
    A new file gets `mode`, and its missing folders are made.
    """
    real = os.path.realpath(path)
    if not os.path.exists(real):
        os.makedirs(os.path.dirname(real), 0o777 if mode & 0o077 else 0o700, exist_ok=True)
        _swap_in(real, data, mode)
    elif not os.path.isfile(real):
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    elif not os.stat(real).st_mode & stat.S_IWUSR:  # a rename would replace it regardless
        raise OSError(errno.EACCES, "The file is read-only", os.fspath(path))
    else:
        _swap_in(real, data, 0o600, keep_access=True)


def write_atomic(path: StrPath, data: bytes, mode: int = 0o600, *, durable: bool = True) -> None:
    """Write a file of our own, such as a cache, in one step. A link there is replaced.

    Missing parent folders are made, the last one private. Without `durable` the content may
    not survive a power cut, which only a cache can afford.
    """
    path = os.path.abspath(path)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    _swap_in(path, data, mode, durable=durable)


def _swap_in(
    path: str, data: bytes, mode: int, *, durable: bool = True, keep_access: bool = False
) -> None:
    """Write beside the file and rename, so that a reader sees the old content or the new."""
    staged = os.path.join(os.path.dirname(path), STAGING_PREFIX + os.urandom(8).hex())
    try:
        write_new(staged, data, mode, durable=durable)
        if keep_access:
            system.copy_access(path, staged)
        system.replace(staged, path, system.PATIENCE_SECONDS if durable else _CACHE_PATIENCE)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(staged)
        if isinstance(error, OSError):
            error.filename = path  # the staged file's name means nothing to the user
        raise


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
