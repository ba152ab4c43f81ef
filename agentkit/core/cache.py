"""The cache folder's files, and the stamps that tell whether what they hold is still true."""

from __future__ import annotations

import errno
import os
import sys
import time
import zlib
from contextlib import suppress
from operator import attrgetter

from agentkit.core import __version__
from agentkit.core.files import cache_dir
from agentkit.sdk.system import user_key

Stamp = tuple[int, int, int, int] | None
"""Inode, size, mtime and ctime; None for a path that is absent or out of reach."""
STAMP = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")

_SECOND = 1_000_000_000
_TICK = _SECOND // 20
_LASTING = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ELOOP, errno.EINVAL, errno.EFBIG)
_FORMAT = 5
_MOST_BYTES = 256 * 1024 * 1024
_MOST_FILES = 64


def versioned(*parts: object) -> str:
    """A key that no other build, Python or user shares. Cached values are never migrated."""
    # Installs from git differ in code while they share a version; this file's time tells them.
    build = __version__, _FORMAT, os.path.getmtime(__file__)
    return ascii((build, user_key(), sys.version_info[:2], sys.byteorder, *parts))


def cache_path(kind: str, *keys: str) -> str:
    """The keys are only checksummed here, so the file must hold them too."""
    sums = (f"{zlib.crc32(key.encode()):08x}" for key in keys)
    return os.path.join(cache_dir(), "routing", "-".join([kind, *sums]))


def newest_first(folder: str) -> list[tuple[str, int]]:
    """The path and size of each file there."""
    files = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                files.append((status.st_mtime_ns, entry.path, status.st_size))
    return [(path, size) for _, path, size in sorted(files, reverse=True)]


def trim(kept: str) -> None:
    """Delete the oldest files past the bounds, but never the one just written."""
    total = 0
    for count, (path, size) in enumerate(newest_first(os.path.dirname(kept)), 1):
        total += size
        if path != kept and (count > _MOST_FILES or total > _MOST_BYTES):
            with suppress(OSError):
                os.unlink(path)


def stamp(path: str, *, follow_links: bool = False) -> Stamp:
    """What changes whenever the file or folder does."""
    try:
        return STAMP(os.stat(path, follow_symlinks=follow_links))
    except OSError:
        return None


def is_settled(taken: Stamp) -> bool:
    """Whether any later change is sure to alter this fresh stamp.

    File times advance in ticks, so a file written within the current tick can change again
    unseen. Whole-second times betray a file system whose tick is up to two seconds.
    On Windows, ctime tells only when the file was made.
    """
    if taken is None:  # there is no such file
        return True
    _inode, _size, mtime, ctime = taken
    # An mtime in the future was set by hand, and says nothing of when the file was written.
    changed = max(mtime, ctime) if mtime <= time.time_ns() else ctime
    return abs(time.time_ns() - changed) > (_TICK if changed % _SECOND else 2 * _SECOND)


def is_lasting(error: OSError) -> bool:
    """Whether reading will fail in this way until a stamp changes, unlike a network's hiccup."""
    return error.errno in _LASTING
