"""What the verbs that sort have in common: their options, and the documents to work on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TextIO, TypedDict

from conspect.api.base import LibraryBase, as_list
from conspect.api.documents import DocumentVerbs
from conspect.api.search import Where, conditions_of
from conspect.errors import InputError
from conspect.indexing.workers import Workers
from conspect.records import Columns, Document, Skipped, Source
from conspect.verbs import Option, Sources, output_file

if TYPE_CHECKING:
    from conspect.sorting.conference.papers import Paper
    from conspect.sorting.features.collection import LibraryCollection

ToSort = Annotated[
    Sources,
    Option(
        "Files, folders or -. Default: the library.",
        local=True,
        positional=True,
        metavar="SOURCE",
    ),
]
Only = Annotated[
    Sources | None,
    Option("Only this document or folder of the library.", flags=("--only",), metavar="DOCUMENT"),
]
OutputTable = Annotated[
    Source | TextIO | None, output_file("Write a .csv or .xlsx with your own columns kept.")
]
Folders = Annotated[
    Source | None, Option("Copy the documents into sorted folders here.", local=True, metavar="DIR")
]
LabelColumn = Annotated[
    str | None,
    Option("The column of labels. Default: label, category or track.", metavar="NAME"),
]


class ReadingOptions(TypedDict, total=False):
    """`columns` names a table's text and id, and `on_skip` is told of each unreadable file."""

    fast: Annotated[bool, Option("Use no downloaded model.", default=False)]
    columns: Columns
    on_skip: Callable[[Skipped], None]


class SortingBase(LibraryBase):
    """Sources are sorted in a scratch library, so that they take the same path as a library."""

    @contextmanager
    def _collection(
        self,
        sources: Sequence[Sources],
        reading: ReadingOptions,
        documents: Sources | None = None,
        where: Where = None,
    ) -> Iterator[LibraryCollection]:
        """The sources' documents, or else the library's, or those that are named and pass."""
        from conspect.store.selection import select

        if sources and documents is not None:
            raise InputError("name either sources or documents of the library, not both.")
        with self._opened(sources, reading) as (_, collection):
            if documents is not None:
                collection.ids = select(collection.snapshot, as_list(documents))
            yield collection.passing(conditions_of(where))

    @contextmanager
    def _opened(
        self, sources: Sequence[Sources], reading: ReadingOptions
    ) -> Iterator[tuple[LibraryBase, LibraryCollection]]:
        """The library that holds the documents to work on, and all of them."""
        from conspect.sorting.delivery import refuse_lone_table
        from conspect.sorting.features.collection import LibraryCollection

        model, columns = self._embedding(reading), reading.get("columns", Columns())
        if not sources:
            snapshot = self.embedded_snapshot() if model else self.snapshot()
            refuse_lone_table(snapshot)
            yield self, LibraryCollection(snapshot, self.workers, model and snapshot.model)
            return
        with DocumentVerbs.temporary(self.workers) as scratch:
            report = scratch.index(
                *sources, fast=True, text_column=columns.text, id_column=columns.id
            )
            if on_skip := reading.get("on_skip"):
                for skipped in report.skipped:
                    on_skip(skipped)
            refuse_lone_table(scratch.snapshot())
            yield scratch, LibraryCollection(scratch.snapshot(), self.workers, model)

    def _embedding(self, reading: ReadingOptions) -> str | None:
        """The library's embedding model, or the default one where there is no library."""
        from conspect.language.embeddings import DEFAULT_MODEL

        if reading.get("fast"):
            return None
        return self.snapshot().chosen_model if self.exists else DEFAULT_MODEL

    def _papers(self, collection: LibraryCollection) -> list[Paper]:
        """The documents as papers, with the authors that any table of authors gives them."""
        from conspect.sorting.conference.papers import papers_of
        from conspect.sorting.conference.submissions import listed_authors

        return papers_of(collection.documents(), listed_authors(collection.snapshot))

    def _people(self, text: str) -> list[str]:
        """The people that a text names, for cluster labels to avoid."""
        from conspect.api.extraction import SHIPPED_NAMES
        from conspect.extraction.applying import extract_all

        ((_, found),) = extract_all([Document("", text)], [SHIPPED_NAMES], Workers(1))
        return [each.text for each in found.extractions if each.role == "PER"]
