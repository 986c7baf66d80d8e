"""One SQLite file, opened safely: stamped with its format, and failing with plain messages."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import apsw

from conspect.errors import DamageError, LibraryError

FORMAT = 2
WAIT_MILLISECONDS = 30_000  # writers hold the file for a fraction of a second at a time
ROWS_AT_ONCE = 128  # longer statements take longer to prepare, and are not kept prepared
_ROOM_BYTES = 1 << 20  # a disk with less than this free counts as full


class UnwritableError(LibraryError):
    """The library is read-only, or its disk is full."""


class Connection:
    """A connection that threads may share. Creates the file with `schema` if it has none yet.

    `remedy` tells the user what to do if the file is damaged. A file on a read-only or full disk
    is opened for reading. `migrate` brings a file of an earlier format up to this one.
    """

    _sql: apsw.Connection
    _immutable: bool

    def __init__(
        self,
        path: Path,
        schema: str,
        remedy: str,
        migrate: Callable[[Connection], None],
        *,
        synced: bool = False,
    ) -> None:
        self.path, self._remedy = path, remedy
        self._guard = _Guard(path, remedy)
        with self._guard:
            self._open()
            stamp = self.value("PRAGMA user_version")
            if stamp > FORMAT:
                self.close()
                raise LibraryError(
                    f"{path.parent} has format {stamp}, from a newer Conspect. Upgrade to open it."
                )
            self.run(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            self.run("PRAGMA journal_size_limit = 16000000; PRAGMA wal_autocheckpoint = 900")
            self.run("PRAGMA temp_store = MEMORY")  # or each long INSERT has a journal on disk
            if not stamp:
                self.run("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
                with self.transaction():
                    if not self.value("PRAGMA user_version"):
                        self.run(f"{schema}; PRAGMA user_version = {FORMAT}")
            elif stamp < FORMAT:
                self._upgrade(migrate)
        self._identity = _identity(path)

    def run(self, statement: str, *values: Any) -> list[Any]:
        """Run a statement and return its rows."""
        with self._guard:
            return self._sql.execute(statement, values).fetchall()

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> list[Any]:
        """Run a statement once for each row of values, and return all its rows."""
        with self._guard:
            return self._sql.executemany(statement, rows).fetchall()

    def insert(self, table: str, rows: Sequence[Sequence[Any]], *, replacing: bool = False) -> None:
        """Add rows, many to a statement, so that other threads run while SQLite works."""
        verb = "REPLACE" if replacing else "INSERT"
        for first in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[first : first + ROWS_AT_ONCE]
            row = f"({', '.join('?' * len(some[0]))})"
            statement = f"{verb} INTO {table} VALUES {', '.join([row] * len(some))}"
            self.run(statement, *chain.from_iterable(some))

    def value(self, statement: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(statement, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all or nothing. An inner transaction joins the outer one."""
        with self._guard:
            if self._sql.in_transaction:
                yield
                return
            self._sql.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._sql.execute("COMMIT")
            finally:
                if self._sql.in_transaction:
                    self._sql.execute("ROLLBACK")

    def freeze(self) -> None:
        """From now on, see the file as it stands, whatever others commit."""
        self.run("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1")

    def log_bytes(self) -> int:
        """The size of the write-ahead log."""
        try:
            return os.stat(f"{self.path}-wal").st_size  # noqa: PTH116 (each request asks)
        except OSError:
            return 0

    def empty_log(self) -> None:
        """Move the log into the file, unless another connection is using it."""
        if self._immutable or not self.log_bytes():
            return
        with suppress(LibraryError), self._guard:
            self._emptying = True
            self._sql.set_busy_timeout(0)
            try:
                self._sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            except apsw.LockedError:  # this thread is inside a transaction
                pass
            finally:
                self._sql.set_busy_timeout(WAIT_MILLISECONDS)
                self._identity, self._emptying = _identity(self.path), False

    def replaced(self) -> bool:
        """Whether the path needs a new connection: another file was moved or copied there.

        SQLite itself only changes the file by copying from its log, and leaves the log standing.
        """
        if self._emptying:
            return False
        now = _identity(self.path)
        if self._immutable:  # it sees nothing that others write, and cannot write
            return (
                now != self._identity
                or bool(self.log_bytes())
                or is_writable(self.path, self.path.parent)
            )
        if now != self._identity and now[0] == self._identity[0] and self.log_bytes():
            self._identity = now
        return now != self._identity

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file."""
        found = self.run("PRAGMA integrity_check(5)")
        return [self.damaged(line) for (line,) in found if line != "ok"]

    def damaged(self, how: str) -> str:
        """The message that the file is damaged in this way, with the remedy."""
        return f"{self.path} is damaged ({how}). {self._remedy}"

    def close(self) -> None:
        """Release the file."""
        with self._guard:
            self._sql.close()

    def _upgrade(self, migrate: Callable[[Connection], None]) -> None:
        """Migrate the file, or if it cannot be written, a private copy that is then only read."""

        def upgrade() -> None:
            with self.transaction():
                if self.value("PRAGMA user_version") < FORMAT:
                    migrate(self)
                    self.run(f"PRAGMA user_version = {FORMAT}")

        try:
            upgrade()
        except UnwritableError:
            original, self._sql = self._sql, apsw.Connection("")
            self.run("PRAGMA page_size = 16384")
            with closing(original), self._sql.backup("main", original, "main") as backup:
                backup.step()
            upgrade()
            self.run("PRAGMA query_only = ON")

    def _open(self) -> None:
        """Even a reader makes files beside the database, unless it is told that none can change."""
        self._immutable = self._emptying = False
        try:
            self._sql = apsw.Connection(str(self.path))
            self._sql.set_busy_timeout(WAIT_MILLISECONDS)
            self._sql.execute("PRAGMA user_version").fetchall()
        except _UNWRITABLE:
            if self.log_bytes() or not self.path.exists():
                raise
            flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
            self._sql = apsw.Connection(f"{self.path.absolute().as_uri()}?immutable=1", flags)
            self._immutable = True


def _identity(path: Path) -> tuple[int, int]:
    """A file's inode, and when it was last written."""
    try:
        status = path.stat()
    except OSError:
        return -1, 0
    return status.st_ino, status.st_mtime_ns


def is_writable(*paths: Path) -> bool:
    """Whether these files or folders of one disk may be changed, and the disk has room."""
    allowed = all(os.access(path, os.W_OK) for path in paths)
    return allowed and shutil.disk_usage(paths[0]).free > _ROOM_BYTES


class _Guard:
    """Lets one thread in at a time, and puts SQLite's errors into the user's words."""

    def __init__(self, path: Path, remedy: str) -> None:
        self._path, self._remedy, self._lock = path, remedy, threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, kind: type | None, error: BaseException | None, _: object) -> None:
        self._lock.release()
        if kind in (apsw.CorruptError, apsw.NotADBError):
            raise DamageError(f"{self._path} is damaged. {self._remedy}") from error
        if kind in _REMEDIES:
            failure = UnwritableError if kind in _UNWRITABLE else LibraryError
            raise failure(f"{self._path} {_REMEDIES[kind]}") from error


_UNWRITABLE = (apsw.FullError, apsw.IOError, apsw.CantOpenError, apsw.ReadOnlyError)
_CLOSED = "cannot be opened for writing. Check its folder's permissions, and the disk's space."
_REMEDIES: dict[type, str] = {
    apsw.FullError: "cannot grow: the disk is full. Free some space; the last commit stands.",
    apsw.IOError: "cannot be read or written. Check the disk's space; the last commit stands.",
    apsw.BusyError: "is held by another program. Try again when it has finished.",
    apsw.CantOpenError: _CLOSED,
    apsw.ReadOnlyError: _CLOSED,
}
