"""The index's file: checksummed values in SQLite, never changed once written.

An update is made on a copy in memory, which then replaces the file in one step. So readers
need no lock, racing writers cannot mix their work, and a cache that cannot be written just
leaves that copy in use.
"""

from __future__ import annotations

import marshal
import os
import sqlite3
import zlib
from collections.abc import Iterable
from typing import Any

from agentkit.core.files import write_atomic


class DamagedIndexError(BaseException):
    """A value is missing or fails its checksum.

    Not an Exception, so that it passes through a scorer's own handlers and ours.
    """


_DAMAGE = (sqlite3.Error, ValueError, MemoryError)


class Store:
    """Maps keys to anything that `marshal` can hold."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def __del__(self) -> None:
        self._connection.close()

    @classmethod
    def open(cls, path: str) -> Store:
        if not os.path.isfile(path):
            raise DamagedIndexError
        quoted = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        try:
            return cls(_connect(f"file://{quoted}?mode=ro&immutable=1"))
        except _DAMAGE:
            raise DamagedIndexError from None

    @classmethod
    def empty(cls) -> Store:
        store = cls(_connect(":memory:"))
        store._connection.execute("CREATE TABLE item (key TEXT PRIMARY KEY, crc INT, value BLOB)")
        return store

    def copy(self) -> Store:
        connection = _connect(":memory:")
        try:
            self._connection.backup(connection)
        except _DAMAGE:
            raise DamagedIndexError from None
        return Store(connection)

    def __getitem__(self, key: str) -> Any:
        try:
            query = "SELECT crc, value FROM item WHERE key = ?"
            crc, value = self._connection.execute(query, (key,)).fetchone()
            if crc == _checksum(key, value):
                return marshal.loads(value)
        except (*_DAMAGE, TypeError):
            pass
        raise DamagedIndexError

    def update(self, items: Iterable[tuple[str, Any]]) -> None:
        encoded = ((key, marshal.dumps(value)) for key, value in items)
        rows = ((key, _checksum(key, value), value) for key, value in encoded)
        try:
            with self._connection:
                self._connection.executemany("REPLACE INTO item VALUES (?, ?, ?)", rows)
        except sqlite3.Error:
            raise DamagedIndexError from None

    def save(self, path: str) -> None:
        write_atomic(path, self._connection.serialize(), durable=False)


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, uri=True, check_same_thread=False)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))
