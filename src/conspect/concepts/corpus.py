"""The documents that one question is asked of: a whole library, or some of it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import TYPE_CHECKING

from conspect.concepts.phrases import MENTIONS
from conspect.concepts.results import Quote
from conspect.concepts.tables import Survey, Table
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

    def table(self, survey: Survey) -> Table:
        """A survey's rows of these documents."""

        def build() -> Arrays:
            results = stage_results(self.snapshot, _stage(survey), self.workers, self.ids)
            return survey.join(packed for _, packed in results)

        return Table(self.ids, self.cached("table", survey, build))

    def not_english(self) -> list[str]:
        """The documents that have no sentence analysis."""
        return list(compress(self.ids, ~self.table(MENTIONS)["english"]))

    def cached(self, name: str, survey: Survey, build: Callable[[], Arrays]) -> Arrays:
        """Arrays that derive from a survey's table, built once."""
        name = f"{name} of {survey.name} {_stage(survey).stamp}"
        if name not in self._built:
            self._built[name] = self.snapshot.cached(name, build) if self.whole else build()
        return self._built[name]

    def quote(self, table: Table, row: int) -> Quote:
        """The sentence of a row of a table that has `sentence` and `sentence_end` columns."""
        document = self.document(self.ids[table["document"][row]])
        return quote(document, int(table["sentence"][row]), int(table["sentence_end"][row]))


def quote(document: Document, start: int, end: int) -> Quote:
    """A span of a document, with its page."""
    page = bisect_right(document.pages, start) or None
    return Quote(document.id, page, start, end, document.text[start:end])


def _stage(survey: Survey) -> Stage:
    from conspect.indexing.frames import FRAMES

    return Stage(survey.name, survey.version, partial(_survey, survey), needs=FRAMES)


def _survey(survey: Survey, analysed: list[tuple[Document, bytes]]) -> list[bytes]:
    from conspect.language.analysis import unpack

    return [survey.pack(document, unpack(document.id, packed)) for document, packed in analysed]
