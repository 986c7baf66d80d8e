"""The catalogue's notes on its sources and their files: where they lie, and how they were read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from conspect.errors import LibraryError
from conspect.records import Columns, Skipped
from conspect.store.connection import Connection
from conspect.store.roots import UPLOADS, Root, Roots

FILE_TABLES = """
CREATE TABLE roots (path BLOB PRIMARY KEY, name TEXT NOT NULL, exclude TEXT NOT NULL);
CREATE TABLE files (
    name TEXT PRIMARY KEY, path BLOB NOT NULL, stamp TEXT, skipped TEXT NOT NULL,
    columns TEXT NOT NULL, removed TEXT NOT NULL, target BLOB
);
CREATE INDEX files_by_path ON files (path);
CREATE INDEX files_by_target ON files (target) WHERE target NOT NULL
"""
SAMPLED_FILES = 100  # of a source, to tell whether a folder is that source


class File(NamedTuple):
    """A source file. `stamp` is that of its last whole reading, and None if it must be read."""

    name: str
    path: Path
    stamp: str | None = None  # its size and time come first
    skipped: tuple[Skipped, ...] = ()
    columns: Columns = Columns()  # as the user last named them, for runs that do not
    removed: frozenset[str] = frozenset()  # its removed rows or members, by `local_id`
    target: Path | None = None  # where the links in its path lead

    @property
    def size_and_time(self) -> tuple[int, ...]:
        """As they were when it was read, which a rename leaves as they are."""
        return tuple(map(int, (self.stamp or "").split()[:2]))

    def removed_from(self, size: int, modified_ns: int) -> frozenset[str]:
        """What stays out of the file as it is now. One left out whole returns when it changes."""
        changed = self.size_and_time != (size, modified_ns)
        return self.removed - {self.local_id(self.name)} if changed else self.removed

    def local_id(self, id: str) -> str:
        """The id of one of its documents, less the part that changes with the file's name."""
        return id.removeprefix(self.name)


class SourceFiles:
    """Reads and writes the notes."""

    def __init__(self, sql: Connection) -> None:
        self._sql = sql
        self._library = sql.path.parent.resolve()

    def __bool__(self) -> bool:
        return bool(self._sql.value("SELECT 1 FROM files LIMIT 1"))

    def named(self, name: str) -> File | None:
        """The file with this name in the library."""
        return next(iter(self._select("name = ?", name)), None)

    def below(self, place: Path) -> list[File]:
        """The files at and below a path, and those reached by links that lead there."""
        return self._select(f"{_below('path')} OR {_below('target')}", *_bounds(place))

    def linked(self) -> list[File]:
        """The files that were reached through links."""
        return self._select("target NOT NULL")

    def missing(self, present: Iterable[str]) -> list[File]:
        """The files that are no longer where they were read. Those `present` are not looked for."""
        known = set(present)
        rows = self._sql.run("SELECT name, path FROM files")
        names = [name for name, path in rows if name not in known and not os.path.exists(path)]  # noqa: PTH110
        files = self._select("name IN (SELECT value FROM json_each(?))", json.dumps(names))
        return [file for file in files if file.path.is_absolute()]

    def skipped(self) -> list[Skipped]:
        """What could not be read when each file was last tried."""
        return [note for file in self._select("skipped != '[]'") for note in file.skipped]

    def is_as_read(self, file: File) -> bool:
        """Whether a file on disk is the one whose text the library holds."""
        if any(note.source == file.name for note in file.skipped):
            return False
        try:
            status = file.path.stat()
        except OSError:
            return False
        compared = 1 if file.path.is_relative_to(self._library) else 2  # copying changes times
        return file.size_and_time[:compared] == (status.st_size, status.st_mtime_ns)[:compared]

    def note(self, files: Iterable[File]) -> None:
        """Add or replace notes."""
        self._sql.insert("files", list(map(_row, files)), replacing=True)

    def forget(self, names: Iterable[str]) -> None:
        """Drop the notes on files that have no documents, and on sources that have no files."""
        with self._sql.transaction():
            dropped = self._sql.run_many(
                "DELETE FROM files WHERE name = ?1"
                " AND NOT EXISTS (SELECT 1 FROM documents WHERE file = ?1) RETURNING 1",
                [(name,) for name in names],
            )
            for root in self.roots().known.values() if dropped else ():
                held = f"SELECT 1 FROM files WHERE {_below('path')} LIMIT 1"
                if not (root.exclude and root.path.exists()) and not self._sql.value(
                    held, *_bounds(root.path)
                ):
                    self._sql.run("DELETE FROM roots WHERE path = ?", os.fsencode(root.path))

    def roots(self) -> Roots:
        """The sources."""
        rows = self._sql.run("SELECT * FROM roots")
        roots = (Root(_path(path), name, tuple(json.loads(ex))) for path, name, ex in rows)
        return Roots(roots, self._library)

    def keep_roots(self, roots: Roots) -> None:
        """Store the sources, in place of those before."""
        rows = [(os.fsencode(r.path), r.name, json.dumps(r.exclude)) for r in roots.known.values()]
        with self._sql.transaction():
            self._sql.run("DELETE FROM roots")
            self._sql.run_many("INSERT INTO roots VALUES (?, ?, ?)", rows)

    def repoint(self, moves: Mapping[Path, Path]) -> None:
        """Note that sources now lie elsewhere. Their names stay until they are next indexed."""

        def moved(path: Path) -> Path:
            old = next((place for place in (path, *path.parents) if place in moves), None)
            return moves[old] / path.relative_to(old) if old else path

        with self._sql.transaction():
            files = {file.name: file for old in moves for file in self.below(old)}
            self.note(file._replace(path=moved(file.path)) for file in files.values())
            roots = self.roots().known.values()
            self.keep_roots(Roots(root._replace(path=moved(root.path)) for root in roots))

    def follow_library(self) -> None:
        """If the library was moved or copied, turn to the uploads and sources that came along."""
        asking, here = "SELECT value FROM settings WHERE name = 'place'", self._library
        if self._sql.value(asking) == os.fsencode(here):
            return
        with suppress(LibraryError), self._sql.transaction():  # it may be read-only
            old = _path(self._sql.value(asking) or os.fsencode(here))
            moves = {old / UPLOADS: here / UPLOADS}
            for path in self.roots().known:
                if path in old.parents or path.is_relative_to(old.parent):
                    new = Path(os.path.normpath(here / os.path.relpath(path, old)))
                    if new != path and self._holds_same(path, new):
                        moves.setdefault(path, new)
            self.repoint(moves)
            self._sql.run("INSERT OR REPLACE INTO settings VALUES ('place', ?)", os.fsencode(here))

    def _holds_same(self, old: Path, new: Path) -> bool:
        """Whether most of a source's files are found elsewhere, by name and size."""
        files = self._select(_below("path"), *_bounds(old))[:SAMPLED_FILES]
        alike = 0
        for file in files:
            with suppress(OSError):
                size = (new / file.path.relative_to(old)).stat().st_size
                alike += file.size_and_time[:1] == (size,)
        return 2 * alike > len(files)

    def _select(self, condition: str, *values: Any) -> list[File]:
        rows = self._sql.run(f"SELECT * FROM files WHERE {condition}", *values)
        return [_file(*row) for row in sorted(rows)]


def migrate(sql: Connection) -> None:
    """Format 1 kept columns among the settings, and no sources: the files' names tell them."""
    old = sql.run(
        "SELECT files.name, path, stamp, skipped, value FROM files"
        " LEFT JOIN settings ON settings.name = 'columns of ' || files.name"
    )
    sql.run(f"DROP TABLE files; DELETE FROM settings WHERE name GLOB 'columns of *'; {FILE_TABLES}")
    sql.run("INSERT INTO settings SELECT 'level key', max(next_key) FROM commits")
    library = sql.path.parent.resolve()
    for name, stored, stamp, skipped, columns in old:
        path = _path(stored)
        if name.startswith(f"{UPLOADS}/") and (library / name).is_file():
            path = library / name  # the library may have been moved or copied since
        row = (name, os.fsencode(path), stamp, skipped, columns or "[]")
        sql.run("INSERT INTO files VALUES (?, ?, ?, ?, ?, '[]', NULL)", *row)
        if path.is_absolute():
            root = os.fsencode(Path(*path.parts[: len(path.parts) - name.count("/")]))
            sql.run("INSERT OR IGNORE INTO roots VALUES (?, ?, '[]')", root, name.split("/")[0])


def _below(column: str) -> str:
    return f"({column} = ?1 OR {column} BETWEEN ?2 AND ?3)"


def _bounds(place: Path) -> tuple[bytes, bytes, bytes]:
    path = os.fsencode(place)
    folder = path.rstrip(os.sep.encode()) + os.sep.encode()
    return path, folder, folder + b"\xff\xff"


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def _file(
    name: str,
    path: bytes,
    stamp: str | None,
    skipped: str,
    columns: str,
    removed: str,
    target: bytes | None,
) -> File:
    file = File(name, _path(path), stamp, target=_path(target) if target else None)
    if skipped == columns == removed == "[]":
        return file
    return file._replace(
        skipped=tuple(Skipped(*note) for note in json.loads(skipped)),
        columns=Columns(*json.loads(columns)),
        removed=frozenset(json.loads(removed)),
    )


def _row(file: File) -> tuple[Any, ...]:
    name, path, stamp, skipped, columns, removed, target = file
    return (
        name,
        os.fsencode(str(path)),
        stamp,
        json.dumps([(one.source, one.cause, one.message) for one in skipped]) if skipped else "[]",
        json.dumps([columns.text, columns.id]) if columns.text or columns.id else "[]",
        json.dumps(sorted(removed)) if removed else "[]",
        target and os.fsencode(target),
    )
