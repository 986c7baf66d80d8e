"""The documents that one question is asked of: a whole library, or some of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import TYPE_CHECKING

from conspect.concepts.columns import ColumnTable, TableSpec
from conspect.concepts.phrases import MENTIONS
from conspect.concepts.quotes import quote
from conspect.concepts.results import Quote
from conspect.garbage import collecting_later
from conspect.indexing.stages import Stage, stage_results
from conspect.records import Document
from conspect.store.arrays import Arrays

if TYPE_CHECKING:
    from conspect.indexing.workers import Workers
    from conspect.store.snapshot import Snapshot


class Corpus:
    """Some documents of a snapshot, or all.

    Each document's rows are kept in the library, and so is whatever is built from all of them.
    """

    def __init__(self, snapshot: Snapshot, workers: Workers, ids: Sequence[str] | None = None):
        self.snapshot, self.workers = snapshot, workers
        self.ids = snapshot.ids if ids is None else ids
        self.whole = list(self.ids) == snapshot.ids
        self.document = lru_cache(maxsize=32)(snapshot.document)
        self._built: dict[str, Arrays] = {}

    def table(self, spec: TableSpec) -> ColumnTable:
        """The rows that a spec reads from these documents."""

        def build() -> Arrays:
            results = stage_results(self.snapshot, _stage(spec), self.workers, self.ids)
            return spec.join(packed for _, packed in results)

        return ColumnTable(self.ids, self.cached("table", spec, build))

    def not_english(self) -> list[str]:
        """The documents that have no sentence analysis."""
        return list(compress(self.ids, ~self.table(MENTIONS)["english"]))

    def cached(self, name: str, spec: TableSpec, build: Callable[[], Arrays]) -> Arrays:
        """Arrays that derive from a spec's table, built once."""
        name = f"{name} of {spec.name} {_stage(spec).stamp}"
        if name not in self._built:
            self._built[name] = self.snapshot.cached(name, build) if self.whole else build()
        return self._built[name]

    def quote(self, table: ColumnTable, row: int) -> Quote:
        """The sentence of a row of a table that has `sentence` and `sentence_end` columns."""
        document = self.document(self.ids[table["document"][row]])
        return quote(document, int(table["sentence"][row]), int(table["sentence_end"][row]))


def _stage(spec: TableSpec) -> Stage:
    from conspect.indexing.frames import FRAMES

    return Stage(spec.name, spec.version, partial(_read_rows, spec), needs=FRAMES)


def _read_rows(spec: TableSpec, analysed: list[tuple[Document, bytes]]) -> list[bytes]:
    from conspect.language.analysis import unpack

    with collecting_later():
        return [spec.pack(document, unpack(document.id, packed)) for document, packed in analysed]
