"""Telling from a file's status alone that it has not changed."""

from __future__ import annotations

import errno
import os
import time

Stamp = tuple[int, int, int, int] | None
"""Inode, size, mtime and ctime; None for a path that is absent or out of reach."""

_SECOND = 1_000_000_000
_TICK = _SECOND // 20
_LASTING = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ELOOP, errno.EINVAL, errno.EFBIG)


def stamp(path: str) -> Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_settled(taken: Stamp) -> bool:
    """Whether any later change is sure to alter this fresh stamp.

    File times advance in ticks, so a file written within the current tick can change again
    unseen. Whole-second times betray a file system whose tick is up to two seconds.
    """
    if taken is None:
        return True
    changed = taken[3]
    return abs(time.time_ns() - changed) > (_TICK if changed % _SECOND else 2 * _SECOND)


def is_lasting(error: OSError) -> bool:
    """Whether reading will fail in this way until a stamp changes, unlike a network's hiccup."""
    return error.errno in _LASTING
