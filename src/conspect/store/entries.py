"""What people entered: judgements, corrections, annotations, tokens.

It cannot be computed again, so it has a file of its own, every write is synced, and no write
waits for `index`.
"""

from __future__ import annotations

import json
import threading
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from conspect.store.connection import Connection

FILE = "entries.sqlite"

_SCHEMA = """
CREATE TABLE entries (
    number INTEGER PRIMARY KEY, topic TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
    UNIQUE (topic, key)
);
CREATE TABLE revisions (topic TEXT PRIMARY KEY, revision INTEGER NOT NULL)
"""
_IF_DAMAGED = (
    "Restore it from a backup, or delete it to go on without what people entered: "
    "feedback, corrections, tokens and which documents are hidden."
)
_CREATING = threading.Lock()


class Entries:
    """Topics of JSON values under text keys. Only the file's owner can read it."""

    def __init__(self, folder: Path) -> None:
        path = folder / FILE
        with _CREATING:  # closing any handle of an open database would drop SQLite's locks on it
            if not path.exists():
                path.touch(mode=0o600)
            self.sql = Connection(path, _SCHEMA, _IF_DAMAGED, synced=True)

    def get(self, topic: str, key: str, default: Any = None) -> Any:
        """The value under a key."""
        value = self.sql.value("SELECT value FROM entries WHERE topic = ? AND key = ?", topic, key)
        return default if value is None else json.loads(value)

    def keys(self, topic: str) -> list[str]:
        """A topic's keys, oldest first."""
        rows = self.sql.run("SELECT key FROM entries WHERE topic = ? ORDER BY number", topic)
        return [key for (key,) in rows]

    def items(self, topic: str) -> list[tuple[str, Any]]:
        """A topic's keys and values, oldest first."""
        rows = self.sql.run("SELECT key, value FROM entries WHERE topic = ? ORDER BY number", topic)
        return [(key, json.loads(value)) for key, value in rows]

    def put(self, topic: str, key: str, value: Any) -> None:
        """Set the value under a key."""
        with self.transaction():
            self.sql.run(
                "INSERT INTO entries (topic, key, value) VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE SET value = excluded.value",
                *(topic, key, json.dumps(value)),
            )
            self._revise(topic)

    def add(self, topic: str, value: Any) -> str:
        """Keep a value under a new key: a number that the topic never uses again."""
        with self.transaction():
            key = str(self.revision(topic) + 1)
            self.put(topic, key, value)
        return key

    def delete(self, topic: str, key: str) -> bool:
        """Remove a key, and say whether it was there."""
        with self.transaction():
            self._revise(topic)
            statement = "DELETE FROM entries WHERE topic = ? AND key = ? RETURNING 1"
            return bool(self.sql.run(statement, topic, key))

    def revision(self, topic: str) -> int:
        """A number that grows with every change to the topic, in any process."""
        return int(self.sql.value("SELECT revision FROM revisions WHERE topic = ?", topic) or 0)

    def transaction(self) -> AbstractContextManager[None]:
        """Make several changes as one."""
        return self.sql.transaction()

    def _revise(self, topic: str) -> None:
        self.sql.run(
            "INSERT INTO revisions VALUES (?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1",
            topic,
        )


def now() -> str:
    """The time, as entries record it."""
    return datetime.now(UTC).isoformat(timespec="seconds")
