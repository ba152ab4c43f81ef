"""OpenCode's SQLite database, read while it runs, with nothing written to it or beside it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import orjson

from agentkit.sdk.evidence import UnreadableError

from .config import in_home

_LOCK_WAIT_SECONDS = 0.5
_WAL_VERSION_OFFSET = 18
_NEWER = "it has a layout that this ak does not know. Upgrade ak"

# A session's own time stands still while the agent works, so its last message counts too.
_SESSIONS = """
    SELECT session.id, session.directory, max(
        session.time_updated,
        coalesce(last.time_updated, 0),
        coalesce((SELECT max(time_updated) FROM part WHERE message_id = last.id), 0)
    ) / 1000.0
    FROM session LEFT JOIN message AS last ON last.id = (
        SELECT id FROM message WHERE session_id = session.id
        ORDER BY time_created DESC, id DESC LIMIT 1
    )
"""
_SESSION = "SELECT directory, parent_id, version, permission, revert FROM session WHERE id = ?"
_MESSAGES = """
    SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id
"""
_PARTS = "SELECT id, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"


class StoredSession(NamedTuple):
    id: str
    directory: str
    updated: float


def database_paths() -> list[Path]:
    """The released program's database, and those of builds from other channels."""
    folder = Path(os.environ.get("XDG_DATA_HOME") or in_home(".local", "share"), "opencode")
    paths = [folder / "opencode.db", *sorted(folder.glob("opencode-*.db"))]
    if named := os.environ.get("OPENCODE_DB"):
        paths = [folder / named]
    return [path.resolve() for path in paths if os.path.isfile(path) and os.path.getsize(path)]


def list_sessions(path: Path) -> list[StoredSession]:
    with _reading(path) as database:
        return [StoredSession(*row) for row in database.execute(_SESSIONS)]


def session_records(path: Path, session: str) -> Iterator[bytes]:
    """JSON for the session, and then for each message, followed by each of its parts.

    What the user undid is left out: OpenCode deletes it at their next prompt.
    """
    with _reading(path) as database:
        row = database.execute(_SESSION, [session]).fetchone()
        if row is None:
            return  # deleted since it was listed
        directory, parent, version, permission, revert = row
        # `opencode run` forbids questions, as nobody is there to answer them.
        headless = '"question"' in (permission or "")
        about = {"directory": directory, "parent": parent, "version": version, "headless": headless}
        yield orjson.dumps({"session": {"id": session, **about}})

        undone = json.loads(revert or "{}")  # orjson refuses a diff that ends in half an emoji
        first_undone = undone.get("partID") or undone.get("messageID")
        message_id = None
        for message_id, message in database.execute(_MESSAGES, [session]):
            if message_id == first_undone:
                return
            key = orjson.dumps(message_id)
            yield b'{"id":%b,"message":%b}' % (key, message)
            for part_id, part in database.execute(_PARTS, [message_id]):
                if part_id == first_undone:
                    return
                yield b'{"of":%b,"part":%b}' % (key, part)
        if message_id is None and _is_stored_the_next_way(database, session):
            raise UnreadableError(path, _NEWER)


def _is_stored_the_next_way(database: sqlite3.Connection, session: str) -> bool:
    """OpenCode 1.19 already has the table that is to replace `message` and `part`."""
    table = "SELECT 1 FROM sqlite_master WHERE name = 'session_message'"
    prompt = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user'"
    return any(database.execute(table)) and any(database.execute(prompt, [session]))


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view of the database.

    Even read-only, SQLite makes a log and an index beside a database in WAL mode. So if there
    is a log, its index is only read. If there is none, nobody has the file open, and it is read
    without locks, and checked afterwards.
    """
    try:
        before = path.stat().st_mtime_ns
        with path.open("rb") as file:
            in_wal_mode = file.read(_WAL_VERSION_OFFSET + 1).endswith(b"\x02")
        at_rest = in_wal_mode and not os.path.exists(f"{path}-wal")
        uri = f"{path.as_uri()}?mode=ro&{'immutable' if at_rest else 'readonly_shm'}=1"
        with closing(sqlite3.connect(uri, _LOCK_WAIT_SECONDS, uri=True)) as database:
            database.execute("BEGIN")
            yield database
        if at_rest and path.stat().st_mtime_ns != before:
            raise UnreadableError(path, "it changed while it was read. Try again")
    except OSError as error:
        raise UnreadableError(path, error.strerror or str(error)) from error
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise UnreadableError(path, _explain(error)) from error


def _explain(error: Exception) -> str:
    if str(error).startswith("no such"):
        return _NEWER
    if "locked" in str(error):
        return "another program has locked it. Try again"
    return f"it is damaged or incomplete ({error})"
