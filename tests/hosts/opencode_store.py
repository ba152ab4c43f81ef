"""Writes sessions into a database with the columns of OpenCode 1.19 that `ak` reads."""

import itertools
import json
import sqlite3
from contextlib import closing

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, version, revert, permission,
    time_updated);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, message_id, time_updated, data);
CREATE TABLE session_message (session_id, type);
CREATE INDEX message_order ON message (session_id, time_created, id);
CREATE INDEX part_order ON part (message_id, id);
"""


def user(words, **fields):
    return {"role": "user"}, [{"type": "text", "text": words, **fields}]


def agent(*parts, **fields):
    return {"role": "assistant", **fields}, list(parts)


def tool(name, input, output="", error="", **metadata):
    result = {"status": "error", "error": error} if error else {"status": "completed"}
    state = {"input": input, "output": output, "metadata": metadata, **result}
    return {"type": "tool", "tool": name, "state": state}


def use(skill):
    return agent(tool("skill", {"name": skill}))


class Store:
    def __init__(self, home):
        self.path = home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True)
        self._clock = itertools.count(1_780_000_000_000, 1000)
        with closing(self.connect()) as database:
            database.executescript(SCHEMA)

    def connect(self):
        database = sqlite3.connect(self.path)
        database.execute("PRAGMA synchronous = OFF")
        return database

    def execute(self, *statement):
        with closing(self.connect()) as database, database:
            database.execute(*statement)

    def add(self, session, directory, *messages, parent=None):
        """Start a session, or go on with it. Returns the messages' ids."""
        row = session, parent, str(directory), next(self._clock)
        start = "INSERT OR IGNORE INTO session VALUES (?, ?, ?, '1.19.5', NULL, NULL, ?)"
        with closing(self.connect()) as database, database:
            database.execute(start, row)
            return [self._insert(database, session, *message) for message in messages]

    def _insert(self, database, session, message, parts):
        now = next(self._clock)
        id, data = f"msg_{now}", json.dumps({"time": {"created": now}, **message})
        database.execute(
            "INSERT INTO message VALUES (?, ?, ?, ?, ?)", (id, session, now, now, data)
        )
        for number, part in enumerate(parts):
            row = f"prt_{now}_{number}", id, now, json.dumps(part)
            database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", row)
        return id
