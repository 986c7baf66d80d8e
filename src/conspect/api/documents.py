"""The verbs that fill a library, empty it, and tell what it holds."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from conspect.api.base import LibraryBase, as_list
from conspect.errors import ConspectError, DamageError, InputError, LibraryError, UsageError
from conspect.indexing.results import Health, IndexReport, Listed, Status
from conspect.indexing.workers import Workers
from conspect.records import Columns, Document, Passage, Source
from conspect.store import hiding
from conspect.verbs import OneDocument, Option, Sources, verb

EMBEDDING_POLL_SECONDS = 0.5
EMBEDDING_RETRY_SECONDS = 30
BRIEF_EMBEDDING_SECONDS = 1.2  # before an answer: enough to finish a few hundred passages

NamedDocuments = Annotated[
    Sources, Option("Ids, folders, or paths on disk.", positional=True, metavar="DOCUMENT")
]
TextColumn = Annotated[
    str | None, Option("The column that holds each row's text.", local=True, metavar="NAME")
]
IdColumn = Annotated[
    str | None, Option("The column that identifies each row.", local=True, metavar="NAME")
]


class DocumentVerbs(LibraryBase):
    """Indexing, removing, hiding, listing and checking."""

    def create(self, *, fast: bool = False, model: str | None = None) -> None:
        """Make the library if there is none. `index` does this by itself."""
        from conspect.indexing import writer

        writer.create(self.path, fast=fast, model=model)

    @verb
    def index(
        self,
        *sources: Annotated[
            Sources,
            Option(
                "Files, folders, or - for input.", positional=True, local=True, metavar="SOURCE"
            ),
        ],
        fast: Annotated[bool, Option("Use no downloaded model.", local=True)] = False,
        model: Annotated[
            str | None,
            Option(
                "Change to this embedding model: a name or a folder.", local=True, metavar="NAME"
            ),
        ] = None,
        embed: Annotated[
            bool, Option("Give a fast library embeddings, or finish them.", local=True)
        ] = False,
        text_column: TextColumn = None,
        id_column: IdColumn = None,
        frames: Annotated[
            bool | None,
            Option(
                "Analyse sentences now, not on first need. That is the default on a cluster.",
                local=True,
                flags=("--frames/--no-frames",),
            ),
        ] = None,
        exclude: Annotated[
            str | Iterable[str],
            Option("Leave out such files and folders, from now on.", local=True, metavar="PATTERN"),
        ] = (),
        embed_seconds: float | None = None,
    ) -> IndexReport:
        """Read what is new or changed in files and folders, and drop what is gone from them.

        All the words are committed first, and can be searched while the passages are embedded.
        `embed_seconds` leaves for later the embedding that takes longer than that. With `embed` or
        `model`, no source need be named.
        """
        from conspect.indexing.background import is_inverted, standing_by

        named = as_list(*sources) if (embed or model) and self.exists else _at_least_one(sources)
        with standing_by(self.path, self.workers.jobs) as follower, ExitStack() as stack:
            from conspect.indexing import writer  # while the follower imports what it needs
            from conspect.indexing.sources import listed

            listings = stack.enter_context(listed(named))
            writer.create(self.path, fast=fast, model=model, embed=embed)
            columns = Columns(text_column, id_column)
            patterns = [exclude] if isinstance(exclude, str) else list(exclude)
            report = IndexReport(0, 0, 0, 0 if named else self.status().documents, ())
            if named:
                report = writer.index(
                    self.path, listings, columns, self.workers, patterns, follower
                )
        deadline = time.monotonic() + (math.inf if embed_seconds is None else embed_seconds)
        if failure := self._embed(lambda: time.monotonic() >= deadline):
            if embed or isinstance(failure, LibraryError):
                raise failure
            report = replace(report, notes=(f"Indexed by words alone for now: {failure}",))
        catalogue = self._handles.stores().catalogue
        if catalogue.model or not is_inverted(catalogue):
            self.snapshot()  # so that the next command finds its arrays ready
        report = replace(report, embedded=self.embedded_share())
        if self.workers.scheduler if frames is None else frames:
            from conspect.indexing.frames import FRAMES
            from conspect.indexing.stages import complete

            complete(self.snapshot(), FRAMES, self.workers)
        return report

    def keep_embedding(self, stop: threading.Event) -> None:
        """Embed whatever any program adds, until `stop` is set. A server runs this in a thread."""
        view = self.view()
        view.workers = Workers(max(self.workers.cores() - 1, 1))  # a core is left for searches
        while not stop.is_set():
            failed = True
            with suppress(ConspectError, OSError):  # searches report it
                failed = view._embed(stop.is_set) is not None
            stop.wait(EMBEDDING_RETRY_SECONDS if failed else EMBEDDING_POLL_SECONDS)

    def watch(
        self,
        *sources: Sources,
        text_column: str | None = None,
        id_column: str | None = None,
        stop: threading.Event | None = None,
    ) -> Iterator[IndexReport | InputError | LibraryError]:
        """Index the sources again whenever they change, yielding each report or passing error."""
        from conspect.indexing.sources import changes

        paths = [Path(source) for source in _at_least_one(sources)]
        for _ in changes(paths, self.path, stop):
            try:
                report = self.index(paths, text_column=text_column, id_column=id_column)
            except (InputError, LibraryError) as error:
                yield error
            else:
                if any(
                    (report.added, report.updated, report.removed, report.moved, report.skipped)
                ):
                    yield report

    @verb
    def remove(self, *documents: NamedDocuments) -> list[str]:
        """Drop documents, named by id, folder or path, and return their ids. Files are kept."""
        from conspect.indexing import writer
        from conspect.store.selection import select

        ids = select(self.snapshot(), _at_least_one(documents))
        writer.remove(self.path, ids)
        self.snapshot()
        return ids

    @verb
    def hide(self, *documents: NamedDocuments) -> list[str]:
        """Keep documents, or folders and all that they later gain, from learners."""
        from conspect.store.selection import select_standing

        ids, names = select_standing(self.snapshot(), _at_least_one(documents))
        hiding.hide(self.entries, names)
        return ids

    @verb
    def unhide(self, *documents: NamedDocuments) -> list[str]:
        """Let learners see what `hide` kept from them. A hidden folder above them stays hidden."""
        from conspect.store.selection import select_standing

        snapshot = self.snapshot()
        ids, names = select_standing(snapshot, _at_least_one(documents))
        hiding.release(self.entries, snapshot.catalogue, names, ids)
        return ids

    @verb
    def show(self, document: OneDocument) -> Document:
        """One document, named by its id, the end of its id, or its path."""
        from conspect.store.selection import select_one

        snapshot = self.snapshot()
        return snapshot.document(select_one(snapshot, document))

    @verb
    def passages(self, document: OneDocument) -> list[Passage]:
        """A document's passages, in reading order."""
        from conspect.store.selection import select_one

        snapshot = self.snapshot()
        return snapshot.passages(snapshot.rows_of(select_one(snapshot, document)))

    @verb
    def export(self) -> Iterator[Document]:
        """Every document, in the order of their ids."""
        return self.snapshot().documents()

    @verb
    def list_documents(
        self, name: Annotated[str, Option("Words that the id or the title must hold.")] = ""
    ) -> list[Listed]:
        """The documents' ids, titles and sizes, in the order of their ids."""
        words = name.casefold().split()
        snapshot, hidden = self.snapshot(), self._hidden_ids()
        rows = snapshot.catalogue.sql.run("SELECT id, title, passages FROM documents ORDER BY id")
        return [
            Listed(id, title, size, id in hidden)
            for id, title, size in rows
            if id not in snapshot.hidden and all(w in f"{id} {title}".casefold() for w in words)
        ]

    @verb
    def status(self) -> Status:
        """The library's size and model, and the files that it could not read."""
        from conspect.language.hub import Reference

        snapshot, owner = self.snapshot(), not self.for_learner
        files = [path for path in self.path.rglob("[!.]*") if path.is_file()] if owner else []
        model = Reference.of(snapshot.chosen_model) if snapshot.chosen_model else None
        return Status(
            library=str(self.path) if owner else "",
            documents=int(snapshot.live[snapshot.document_starts[:-1]].sum()),
            passages=snapshot.size,
            hidden=len(self._hidden_ids()) if owner else 0,
            model=model.name if model else None,
            generation=snapshot.commit.generation,
            bytes=sum(path.stat().st_size for path in files),
            skipped=tuple(self._handles.stores().catalogue.files.skipped()) if owner else (),
            embedded=self.embedded_share(),
            model_revision=(model and model.revision) or None,
            model_digest=(model and model.digest) or None,
        )

    @verb
    def check(self) -> Health:
        """Read the whole library for damage. Damaged derived arrays are rebuilt."""
        from conspect.store import health

        try:
            problems = self.entries.sql.damage() + health.damage(self.path)
        except DamageError as error:
            problems = [str(error)]
        rebuilt = not problems and health.discard_damaged_arrays(self.path)
        if rebuilt:
            self._handles.drop_snapshots()
            self.snapshot()
        return Health(not problems, tuple(problems), rebuilt)

    def _hidden_ids(self) -> frozenset[str]:
        return hiding.Rules.of(self.entries).ids_in(self.snapshot().catalogue)


def _at_least_one(groups: tuple[Sources, ...]) -> list[Source]:
    sources = as_list(*groups)
    if not sources:
        raise UsageError("no file or folder was named. Name at least one.")
    return sources
