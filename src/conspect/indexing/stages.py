"""Costly results for each document, computed on first need and kept in the library."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from conspect.indexing.workers import Workers, batched
from conspect.records import Document
from conspect.store.catalogue import Catalogue
from conspect.store.connection import Connection, UnwritableError
from conspect.store.snapshot import Snapshot

BATCH_CHARACTERS = 100_000  # about half a second of sentence analysis
COMMIT_SECONDS = 2.0  # the most work that a killed run loses
_KEPT = "FROM analyses WHERE document = ? AND stage = ? AND version = ?"


@dataclass(frozen=True, slots=True)
class Stage:
    """A module-level task that gives bytes for each of a list of documents.

    With `needs`, the task gets pairs of a document and that stage's result instead. A result is
    computed again when its stage's version changes, or that of a stage that it needs.
    """

    name: str
    version: int | str
    task: Callable[[list[Any]], list[bytes]]
    needs: Stage | None = None
    threaded: bool = False  # as `Workers.map` takes it

    @property
    def stamp(self) -> str:
        """The versions behind a result."""
        return f"{self.version}/{self.needs.stamp}" if self.needs else str(self.version)


def stage_results(
    snapshot: Snapshot, stage: Stage, workers: Workers, ids: Sequence[str] | None = None
) -> Iterator[tuple[Document, bytes]]:
    """The given documents, or all, each with its result."""
    wanted = snapshot.ids if ids is None else ids
    with closing(Catalogue(snapshot.catalogue.folder).sql) as kept:
        kept.freeze()  # later than the snapshot, so it has what was computed since
        missing = _missing(snapshot, stage, kept, wanted)
        computed, lacking = _compute(snapshot, stage, workers, missing), set(missing)
        for id in wanted:
            if id in lacking:
                yield next(computed)
            else:
                key = (snapshot.key_of(id), stage.name, stage.stamp)
                yield snapshot.document(id), kept.value(f"SELECT result {_KEPT}", *key)


def complete(snapshot: Snapshot, stage: Stage, workers: Workers) -> None:
    """Compute and keep the result of every document that has none."""
    with closing(Catalogue(snapshot.catalogue.folder).sql) as kept:
        missing = _missing(snapshot, stage, kept, snapshot.ids)
    for _ in _compute(snapshot, stage, workers, missing):
        pass


def _missing(snapshot: Snapshot, stage: Stage, kept: Connection, ids: Sequence[str]) -> list[str]:
    ask = f"SELECT 1 {_KEPT}"
    return [id for id in ids if not kept.value(ask, snapshot.key_of(id), stage.name, stage.stamp)]


def _compute(
    snapshot: Snapshot, stage: Stage, workers: Workers, ids: list[str]
) -> Iterator[tuple[Document, bytes]]:
    def document_of(item: Any) -> Document:
        document: Document = item[0] if stage.needs else item
        return document

    inputs: Iterator[Any] = (
        stage_results(snapshot, stage.needs, workers, ids)
        if stage.needs
        else snapshot.documents(ids)
    )
    batches = batched(inputs, lambda item: len(document_of(item).text), BATCH_CHARACTERS)
    unsaved: list[tuple[int, str, str, bytes]] = []
    saved, done = time.monotonic(), 0
    for batch, results in workers.map_paired(
        stage.task, batches, stage.name, len(ids), stage.threaded
    ):
        pairs = list(zip(map(document_of, batch), results, strict=True))
        unsaved += [(snapshot.key_of(d.id), stage.name, stage.stamp, result) for d, result in pairs]
        done += len(pairs)
        if done == len(ids) or time.monotonic() - saved > COMMIT_SECONDS:
            _keep(snapshot, unsaved)
            unsaved, saved = [], time.monotonic()
        yield from pairs


def _keep(snapshot: Snapshot, results: list[tuple[int, str, str, bytes]]) -> None:
    with (
        suppress(UnwritableError),  # they are computed again when next needed
        closing(Catalogue(snapshot.catalogue.folder).sql) as sql,
        sql.transaction(),
    ):
        sql.run_many(
            "INSERT OR REPLACE INTO analyses"
            " SELECT ?1, ?2, ?3, ?4 FROM documents WHERE key = ?1",  # unless removed meanwhile
            results,
        )
