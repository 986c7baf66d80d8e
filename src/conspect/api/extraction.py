"""The verb that applies dictionaries, entities and relations to documents."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

from conspect.api.base import LibraryBase, Sources, as_list, without_library
from conspect.api.outputs import check_outputs
from conspect.errors import InputError, NotFoundError
from conspect.extraction.results import Extracted, ModelKind, RowKind
from conspect.indexing.workers import Workers
from conspect.records import Columns, Document, Skipped, Source
from conspect.verbs import Option, output_file, verb

NAMES = "names"
"""The shipped model of people, organizations and places."""

SHIPPED_NAMES = Path(__file__).parent.parent / "extraction" / f"{NAMES}.model"
_KINDS: tuple[ModelKind, ...] = ("dictionary", "entities", "relations")

Using = Annotated[
    Sources,
    Option(
        "A model's file, a model learned into the library, or names (the default) for people, "
        "organizations and places. Several may be used at once.",
        metavar="MODEL",
    ),
]


class ExtractionVerbs(LibraryBase):
    """Extraction. A model is a file, or a string that `models` lists."""

    @verb
    def models(self) -> list[str]:
        """The models that have been learned into the library, and the shipped `names`."""
        return [*(kind for kind in _KINDS if self._kept(kind).is_file()), NAMES]

    @verb
    def extract(
        self,
        *sources: Annotated[
            Sources,
            Option("Files, folders, or -. Default: the library.", positional=True, local=True),
        ],
        using: Using = (NAMES,),
        documents: Annotated[
            Sources | None,
            Option("Only these documents or folders of the library.", flags=("--document",)),
        ] = None,
        output: Annotated[
            Sources, output_file("Write a .csv or .xlsx table, or an .html page.")
        ] = (),
        rows: Annotated[RowKind, Option("What each row of a table holds.")] = "document",
        merge: Annotated[
            bool, Option("Give one row to an event that several documents tell.")
        ] = False,
        keep: Annotated[bool, Option("Pass findings in the library on to facts and graph.")] = True,
        columns: Columns | None = None,
        on_skip: Callable[[Skipped], None] | None = None,
    ) -> list[Extracted]:
        """What the models find in each document of the sources, or else of the library.

        A model of relations pairs the other models' findings, or alone, noun phrases. With the
        library's dictionary, a document whose roles were accepted yields those.
        """
        from conspect.extraction import applying
        from conspect.extraction.examples.accepted import with_accepted
        from conspect.extraction.tables import OutputFiles
        from conspect.store.selection import select

        paths = self._models(using)
        reports = OutputFiles([Path(name) for name in as_list(output)], rows, merge)
        workers = Workers(self.workers.jobs, None, self.workers.progress)  # models are local files
        if sources and documents:
            raise InputError("name either sources or documents of the library, not both.")
        named = as_list(*sources)
        check_outputs(self, reports.paths, [*named, *paths])
        if sources:
            found = applying.extract_all(self._documents(named, columns, on_skip), paths, workers)
        else:
            snapshot = self.snapshot()
            ids = snapshot.ids if documents is None else select(snapshot, as_list(documents))
            found = applying.extract_from_library(snapshot, ids, paths, workers)
            if (own := self._kept("dictionary")) in paths:
                found = with_accepted(found, applying.labels_of([own]), self.entries, snapshot)
            if keep and not self.for_learner:
                found = applying.kept(found, paths, self.entries)
        return reports.write(found, applying.labels_of(paths))

    @verb
    def model_roles(self, using: Using = ("dictionary",)) -> list[str]:
        """The roles and entity types that models find, in the order of a table's columns."""
        from conspect.extraction.applying import labels_of

        return labels_of(self._models(using))

    def findings_revision(self, model: str) -> tuple[int, int]:
        """A value that changes when one of `models` is learned again, or annotations change."""
        from conspect.extraction.examples.accepted import ACCEPTED
        from conspect.extraction.examples.annotations import TOPIC

        written = self._model(model).stat().st_mtime_ns if model in self.models() else 0
        return written, sum(map(self.entries.revision, (ACCEPTED, TOPIC)))

    def _documents(
        self,
        sources: Sequence[Source],
        columns: Columns | None = None,
        on_skip: Callable[[Skipped], None] | None = None,
    ) -> Iterator[Document]:
        from conspect.indexing.sources import read_sources

        if not sources:
            return self.snapshot().documents()
        return read_sources(sources, columns or Columns(), self.workers, on_skip)

    def _models(self, using: Sources) -> list[Path]:
        if not (named := as_list(using)):
            raise InputError(f"no model is named. Name a learned one, or `{NAMES}`.")
        return list(dict.fromkeys(map(self._model, named)))

    def _model(self, name: Source) -> Path:
        if isinstance(name, str) and name in self.models():
            return SHIPPED_NAMES if name == NAMES else self._kept(name)
        if self._remote:
            raise NotFoundError(f"no {name} model is learned yet. Annotate, and then learn it.")
        if not os.path.isfile(name):  # noqa: PTH113 - unlike Path's, it takes any string
            raise NotFoundError(
                f"there is no model {os.fspath(name)!r}. "
                "Check the path, or make one with `conspect learn`."
            )
        return Path(name)

    def _kept(self, name: str) -> Path:
        return self.path / "models" / name


extract = without_library(ExtractionVerbs, ExtractionVerbs.extract)
