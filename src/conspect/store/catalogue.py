"""The library's only truth: its files, documents, passages and costly analyses, in SQLite.

A document's text is kept in its passages, with the gaps between them, so a hit reads one row
however long its document is. Keys are never used twice: a document's passages have consecutive
keys, and the document has the key of the first.
"""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from conspect.language.hub import Reference
from conspect.records import Document, Extent, Heading, Passage
from conspect.store.connection import Connection
from conspect.store.source_files import FILE_TABLES, File, SourceFiles, migrate

EMBEDDING_STEPS = 20  # more bring new vectors into searches sooner, and read them all more often
FILE = "library.sqlite"
_IF_DAMAGED = "Restore it from a backup, or delete it and index the sources again."
_STORED = "SELECT key, id, file, digest FROM documents"

_SCHEMA = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value);
CREATE TABLE commits (generation INTEGER PRIMARY KEY, token TEXT NOT NULL, next_key INTEGER);
INSERT INTO commits VALUES (0, lower(hex(randomblob(6))), 0);
{FILE_TABLES};
CREATE TABLE documents (
    key INTEGER PRIMARY KEY, passages INTEGER NOT NULL, id TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL, digest BLOB NOT NULL, title TEXT NOT NULL, tail TEXT NOT NULL,
    metadata TEXT NOT NULL, layout TEXT NOT NULL
);
CREATE INDEX documents_by_file ON documents (file);
CREATE TABLE passages (
    key INTEGER PRIMARY KEY, document INTEGER NOT NULL, start INTEGER NOT NULL,
    heading TEXT NOT NULL, page INTEGER, lead TEXT NOT NULL, text TEXT NOT NULL, vector BLOB
);
CREATE TABLE removals (generation INTEGER, document INTEGER, PRIMARY KEY (generation, document));
CREATE TABLE analyses (
    document INTEGER, stage TEXT, version TEXT NOT NULL, result BLOB NOT NULL,
    PRIMARY KEY (document, stage)
)
"""


class Commit(NamedTuple):
    """A state of the library. The token tells it from the same generation of a restored copy."""

    generation: int
    token: str
    next_key: int


class Stored(NamedTuple):
    """A document, without its text."""

    key: int
    id: str
    file: str
    digest: bytes


Piece = tuple[int, str, int | None, str, str]
"""A stored passage: its start, heading and page, the gap before it, and its text.

A plain tuple, since these cross between processes by the million and a named one is slow to.
"""


@dataclass(slots=True)
class Prepared:
    """A document cut into passages, with whatever embeddings and analyses it already has."""

    id: str
    title: str
    digest: bytes
    pieces: list[Piece]
    tail: str
    metadata: str
    layout: str
    restricted: bool = False
    file: str = ""
    vectors: Sequence[bytes | None] = ()
    analyses: Sequence[tuple[str, str, bytes]] = ()  # stage, version and result

    def __reduce__(self) -> tuple[type[Prepared], tuple[Any, ...]]:
        return Prepared, _FIELDS(self)  # several times quicker to pickle than its slots by name


_FIELDS = attrgetter(*Prepared.__slots__)


def prepare(document: Document, extents: Sequence[Extent]) -> Prepared:
    """Cut a document at its passages' extents."""
    pieces: list[Piece] = []
    done, text = 0, document.text
    for start, end, heading, page in extents or [Extent(0, 0, "", None)]:
        pieces.append((start, heading, page, text[done:start], text[start:end]))
        done = end
    metadata, layout = _described(document)
    digest = _digest(document, metadata, layout)
    id, title, tail = document.id, document.title, text[done:]
    return Prepared(id, title, digest, pieces, tail, metadata, layout, document.restricted)


def digest_of(document: Document) -> bytes:
    """A fingerprint of all that a document holds."""
    return _digest(document, *_described(document))


def _described(document: Document) -> tuple[str, str]:
    layout = [
        document.headings,
        document.pages,
    ]  # most records have none, and they come by the million
    metadata = json.dumps(document.metadata) if document.metadata else "{}"
    return metadata, json.dumps(layout) if any(layout) else "[[], []]"


def _digest(document: Document, metadata: str, layout: str) -> bytes:
    """Of one JSON list of title, metadata, headings and pages, then the text, as is stored."""
    digest = sha256(f"[{json.dumps(document.title)}, {metadata}, {layout[1:]}".encode())
    digest.update(document.text.encode())
    return digest.digest()[:16]


class Catalogue:
    """Reads and writes the library's main file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sql = Connection(folder / FILE, _SCHEMA, _IF_DAMAGED, migrate)
        self.files = SourceFiles(self.sql)

    @property
    def model(self) -> str | None:
        """The embedding model's shortest reference, or None in a library that uses none."""
        return (stored := self.stored_model) and Reference.of(stored).shortest

    @property
    def stored_model(self) -> str | None:
        """The model with its revision and digest. Format 1 recorded only its name."""
        name: str | None = self.sql.value("SELECT value FROM settings WHERE name = 'model'")
        return name

    @property
    def settled(self) -> bool:
        """Whether the model, or its absence, has been chosen."""
        return bool(self.sql.value("SELECT 1 FROM settings WHERE name = 'model'"))

    def settle(self, model: str | None) -> None:
        """Choose the model, whose embeddings the passages have if they have any."""
        self._set("model", model)

    def change_model(self, model: str) -> None:
        """Choose another model, and drop the embeddings."""
        with self.sql.transaction():
            self.sql.run("UPDATE passages SET vector = NULL WHERE vector NOT NULL")
            self.settle(model)
            self._set("embedded key", 0)
            self._commit(self.latest().next_key)

    @property
    def embedded_key(self) -> int:
        """Every passage before this key has its embedding."""
        key = self.sql.value("SELECT value FROM settings WHERE name = 'embedded key'")
        return self.latest().next_key if key is None else int(key)

    def unembedded(self) -> int:
        """At most how many passages still wait for their embeddings."""
        return self.latest().next_key - self.embedded_key if self.stored_model else 0

    def embedded_steps(self) -> int:
        """How many of `EMBEDDING_STEPS` the embedding has come. Searches take up each in turn."""
        return EMBEDDING_STEPS * self.embedded_key // max(self.latest().next_key, 1)

    def state(self) -> tuple[str, int]:
        """A value that changes whenever a new snapshot would hold more or less."""
        return self.latest().token, self.embedded_steps()

    def lacking_vectors(self, start: int, end: int, most: int) -> list[tuple[int, str, str, str]]:
        """The key, title, heading and text of the first passages in a range that have no vector."""
        return self.sql.run(
            "SELECT p.key, d.title, p.heading, p.text FROM passages AS p"
            " CROSS JOIN documents AS d ON d.key = p.document"
            " WHERE p.key >= ? AND p.key < ? AND p.vector IS NULL ORDER BY p.key LIMIT ?",
            *(start, end, most),
        )

    def keep_vectors(
        self, model: str, vectors: Iterable[tuple[int, bytes]], start: int, end: int
    ) -> bool:
        """Store the embeddings that were missing in a range of keys. The last ones make a commit.

        Returns False, and stores nothing, if the library has changed its model meanwhile.
        """
        with self.sql.transaction():
            if (self.model, self.embedded_key) != (model, start):
                return False
            self.sql.run_many("UPDATE passages SET vector = ?2 WHERE key = ?1", vectors)
            waited = self.unembedded()
            self._set("embedded key", end)
            if waited and not self.unembedded():
                self._commit(end)
        return True

    @property
    def level_key(self) -> int:
        """The next key as of the last `index` that ran to its end."""
        return int(self.sql.value("SELECT value FROM settings WHERE name = 'level key'") or 0)

    def mark_level(self) -> None:
        """Note that `index` has run to its end."""
        self._set("level key", self.latest().next_key)

    def latest(self) -> Commit:
        """The last commit."""
        return Commit(*self.sql.run("SELECT * FROM commits ORDER BY generation DESC LIMIT 1")[0])

    def commit_at(self, generation: int) -> Commit | None:
        """An earlier commit."""
        rows = self.sql.run("SELECT * FROM commits WHERE generation = ?", generation)
        return Commit(*rows[0]) if rows else None

    def removed_since(self, generation: int) -> list[int]:
        """The keys of the documents that later commits removed."""
        rows = self.sql.run("SELECT document FROM removals WHERE generation > ?", generation)
        return [key for (key,) in rows]

    def path_of(self, file: str) -> Path | None:
        """Where the file of this name was read."""
        note = self.files.named(file)
        return note.path if note else None

    def ids_in(self, file: str) -> list[str]:
        """The documents that came from a file."""
        return [id for (id,) in self.sql.run("SELECT id FROM documents WHERE file = ?", file)]

    def ids_under(self, names: Iterable[str]) -> frozenset[str]:
        """The documents that have one of these ids, or come from a file or folder so named."""
        statement = (
            "SELECT id FROM documents WHERE id = ?1 OR file = ?1"
            " OR (id >= ?1 || '/' AND id < ?1 || '0') OR (file >= ?1 || '/' AND file < ?1 || '0')"
        )  # "0" is the character after "/"
        return frozenset(id for name in names for (id,) in self.sql.run(statement, name))

    def count_in(self, file: str) -> int:
        """How many documents came from a file."""
        return int(self.sql.value("SELECT count(*) FROM documents WHERE file = ?", file))

    def stored(self, id: str) -> Stored | None:
        """The document with this id."""
        rows = self.sql.run(f"{_STORED} WHERE id = ?", id)
        return Stored(*rows[0]) if rows else None

    def stored_in(self, file: str) -> list[Stored]:
        """The documents that came from a file."""
        return [Stored(*row) for row in self.sql.run(f"{_STORED} WHERE file = ?", file)]

    def stored_from(self, key: int) -> list[Stored]:
        """The documents with this key or a later one."""
        return [Stored(*row) for row in self.sql.run(f"{_STORED} WHERE key >= ?", key)]

    def texts_of(self, key: int) -> list[str]:
        """The text of each of a document's passages, or its title if it has nothing else."""
        rows = self.sql.run(
            "SELECT iif(p.text = '', d.title, p.text) FROM documents AS d CROSS JOIN passages"
            " AS p ON p.key >= d.key AND p.key < d.key + d.passages WHERE d.key = ?",
            key,
        )
        return [text for (text,) in rows]

    def vectors_in(self, file: str) -> dict[int, int]:
        """The keys of a file's embedded passages, by the hash of their title, heading and text."""
        rows = self.sql.run(
            "SELECT p.key, d.title, p.heading, p.text FROM documents AS d CROSS JOIN passages AS p"
            " ON p.key >= d.key AND p.key < d.key + d.passages"
            " WHERE d.file = ? AND p.vector NOT NULL",
            file,
        )
        return {hash(row[1:]): row[0] for row in rows}

    def vector(self, key: int) -> bytes:
        """A passage's embedding."""
        return bytes(self.sql.value("SELECT vector FROM passages WHERE key = ?", key))

    def analyses_of(self, key: int) -> list[tuple[str, str, bytes]]:
        """The stage, version and result of each of a document's analyses."""
        return self.sql.run("SELECT stage, version, result FROM analyses WHERE document = ?", key)

    def key_of(self, id: str) -> int | None:
        """The key of the document with this id."""
        key: int | None = self.sql.value("SELECT key FROM documents WHERE id = ?", id)
        return key

    def document(self, key: int) -> Document:
        """A whole document."""
        ((count, id, title, tail, metadata, layout),) = self.sql.run(
            "SELECT passages, id, title, tail, metadata, layout FROM documents WHERE key = ?", key
        )
        pieces = self.sql.run(
            "SELECT lead, text FROM passages WHERE key >= ? AND key < ?", key, key + count
        )
        text = "".join(part for piece in pieces for part in piece) + tail
        headings, pages = json.loads(layout)
        marks = tuple(Heading(*heading) for heading in headings)
        return Document(id, text, title, json.loads(metadata), marks, tuple(pages))

    def description(self, key: int) -> tuple[dict[str, Any], list[int]]:
        """A document's metadata and the offsets of its pages, without reading its text."""
        ((metadata, pages),) = self.sql.run(
            "SELECT metadata, layout -> 1 FROM documents WHERE key = ?", key
        )
        return json.loads(metadata), json.loads(pages)

    def first_lines(self, key: int) -> dict[int, int]:
        """The line on which each passage of a document begins, from 1, by the passage's start."""
        pieces = self.sql.run(
            "SELECT start, lead, text FROM passages WHERE key >= ?1"
            " AND key < ?1 + (SELECT passages FROM documents WHERE key = ?1)",
            key,
        )
        lines, line = {}, 1
        for start, lead, text in pieces:
            lines[start] = line + lead.count("\n")
            line = lines[start] + text.count("\n")
        return lines

    def passages(self, keys: Sequence[int]) -> list[Passage]:
        """Passages, in the order of their keys as given."""
        rows = self.sql.run(
            "SELECT d.id, d.title, p.heading, p.page, p.start, p.text FROM json_each(?) AS asked"
            " CROSS JOIN passages AS p ON p.key = asked.value"
            " CROSS JOIN documents AS d ON d.key = p.document",
            json.dumps(keys),
        )
        return [
            Passage(id, title, heading, page, start, start + len(text), text)
            for id, title, heading, page, start, text in rows
        ]

    def write(
        self,
        documents: Sequence[Prepared] = (),
        removed: Iterable[str] = (),
        notes: Iterable[File] = (),
    ) -> None:
        """Add or replace documents, remove others and note files, as one commit."""
        with self.sql.transaction():
            last, embedded = self.latest(), self.embedded_key
            gone = self._remove([*removed, *(d.id for d in documents)], last.generation + 1)
            key = self._insert(documents, last.next_key)
            self.files.note(notes)
            if documents or gone:
                whole = all(d.vectors and all(d.vectors) for d in documents)
                self._set("embedded key", key if whole and embedded == last.next_key else embedded)
                self._commit(key)

    def _commit(self, next_key: int) -> None:
        new = Commit(self.latest().generation + 1, secrets.token_hex(6), next_key)
        self.sql.run("INSERT INTO commits VALUES (?, ?, ?)", *new)

    def _set(self, setting: str, value: object) -> None:
        self.sql.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", setting, value)

    def _insert(self, documents: Sequence[Prepared], first_key: int) -> int:
        """Store documents under keys from this one on, and return the next free key."""
        keys = list(accumulate((len(d.pieces) for d in documents), initial=first_key))
        keyed = list(zip(keys, documents, strict=False))
        self.sql.insert(
            "documents",
            [
                (key, len(d.pieces), d.id, d.file, d.digest, d.title, d.tail, d.metadata, d.layout)
                for key, d in keyed
            ],
        )
        self.sql.insert(
            "passages",
            [
                (key + number, key, *piece, d.vectors[number] if d.vectors else None)
                for key, d in keyed
                for number, piece in enumerate(d.pieces)
            ],
        )
        self.sql.insert("analyses", [(key, *row) for key, d in keyed for row in d.analyses])
        return keys[-1]

    def _remove(self, ids: list[str], generation: int) -> bool:
        found = self.sql.run(
            "DELETE FROM documents WHERE id IN (SELECT value FROM json_each(?))"
            " RETURNING key, passages",
            json.dumps(ids),
        )
        for key, count in found:
            self.sql.run("DELETE FROM passages WHERE key >= ? AND key < ?", key, key + count)
            self.sql.run("DELETE FROM analyses WHERE document = ?", key)
            self.sql.run("INSERT INTO removals VALUES (?, ?)", generation, key)
        return bool(found)
