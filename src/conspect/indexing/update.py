"""Brings a library level with its sources, in commits that a killed run can resume from."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conspect.indexing.embedding import embedded
from conspect.indexing.following import OnCommit
from conspect.indexing.plan import Plan
from conspect.indexing.reading import read_files
from conspect.indexing.results import IndexReport
from conspect.indexing.sources import duplicate
from conspect.indexing.tasks import cut
from conspect.indexing.workers import Workers
from conspect.records import Skipped
from conspect.store.catalogue import Catalogue, File, Holder, Prepared

COMMIT_SECONDS = 1.5  # the most work that a killed run loses
COMMIT_PASSAGES = 4096  # bounds memory, and how long other writers wait
_SETTLED = ("empty", "duplicate_id")  # these skips hide no document that the library had
_PASSING = ("unreadable", "duplicate_id")  # these can end without a change to the file


class _Finished(NamedTuple):
    """A file has been read to its end."""

    note: File


class Update:
    """One run of `index`. Documents are dropped last, so that one may move between files."""

    def __init__(
        self, catalogue: Catalogue, plan: Plan, workers: Workers, on_commit: OnCommit | None
    ) -> None:
        self._catalogue, self._plan, self._workers = catalogue, plan, workers
        self._on_commit = on_commit
        self._releasing = {*plan.notes, *plan.gone}
        self._holders: dict[str, str] = {}
        self._thinned: list[File] = []  # files that no longer hold some document of theirs
        self._added = self._updated = 0
        self._unchanged, self._skipped = plan.unchanged, list(plan.skipped)

    def run(self) -> IndexReport:
        """Read, embed and store what changed, then drop what is gone."""
        changes = self._changes()
        if model := self._catalogue.model:
            changes = embedded(changes, model, self._catalogue, self._workers)
        self._store(changes)
        gone = self._plan.gone if self._holders or self._unchanged else []
        left = [*gone, *(note.name for note in self._thinned)]
        removed = [id for name in left for id in self._lost(name)]
        self._catalogue.write(removed=removed, files=self._thinned)
        self._catalogue.forget(gone)
        return IndexReport(
            self._added, self._updated, len(removed), self._unchanged, tuple(self._skipped)
        )

    def _changes(self) -> Iterator[Prepared | _Finished]:
        files, columns = self._plan.to_read, self._plan.columns
        for done, (file, items) in enumerate(read_files(files, columns, self._workers, cut)):
            self._workers.report("reading", done, len(files))
            skipped, held = [], len(self._holders)
            for item in items:
                if isinstance(item, Skipped):
                    skipped.append(item)
                    continue
                self._keep_columns(file.name)
                holder = None if self._plan.is_first else self._catalogue.holder(item.id)
                if rival := self._rival(item.id, holder):
                    skipped.append(duplicate(item.id, file.name, rival))
                elif self._is_new(item, file.name, holder):
                    yield item
            self._skipped += skipped
            yield from self._finish(file.name, skipped, len(self._holders) > held)
        self._workers.report("reading", len(files), len(files))

    def _keep_columns(self, file: str) -> None:
        """Columns that gave a document stand for later runs. Misspelt ones never do."""
        note, columns = self._plan.notes[file], self._plan.columns[file]
        if note.columns is not columns:
            self._plan.notes[file] = note._replace(columns=columns)

    def _rival(self, id: str, holder: Holder | None) -> str | None:
        """The file whose document keeps this id."""
        if id in self._holders:
            return self._holders[id]
        return holder.file if holder and holder.file not in self._releasing else None

    def _is_new(self, document: Prepared, file: str, holder: Holder | None) -> bool:
        self._holders[document.id] = document.file = file
        if holder is None:
            self._added += 1
        elif holder.digest != document.digest:
            self._updated += 1
        else:
            self._unchanged += 1
            if holder.file != file:
                self._catalogue.write(files=[self._unread(file)])
                self._catalogue.reassign(document.id, file)
            return False
        return True

    def _finish(self, name: str, skipped: list[Skipped], readable: bool) -> Iterator[_Finished]:
        causes = {note.cause for note in skipped}
        note = self._unread(name) if causes & {*_PASSING} else self._plan.notes[name]
        note = note._replace(skipped=tuple(skipped))
        hiding = causes & {"damaged", "unreadable"} if readable else causes - {*_SETTLED}
        if not hiding and name not in self._plan.piped and self._lost(name):
            self._thinned.append(note)
        else:
            yield _Finished(note)

    def _lost(self, file: str) -> list[str]:
        held = [] if self._plan.is_first else self._catalogue.ids_in(file)
        return [id for id in held if id not in self._holders]

    def _unread(self, file: str) -> File:
        return self._plan.notes[file]._replace(stamp=None)

    def _store(self, changes: Iterable[Prepared | _Finished]) -> None:
        documents: list[Prepared] = []
        notes: dict[str, File] = {}
        passages, stored, saved = 0, 0, time.monotonic()
        for change in changes:
            if isinstance(change, _Finished):
                notes[change.note.name] = change.note
                continue
            documents.append(change)
            if change.file not in notes:
                notes[change.file] = self._unread(change.file)
            passages += len(change.pieces)
            if passages >= COMMIT_PASSAGES or time.monotonic() - saved > COMMIT_SECONDS:
                self._commit(documents, notes.values())
                stored += len(documents)
                self._workers.report("documents stored", stored, None)
                documents, notes, passages, saved = [], {}, 0, time.monotonic()
        self._commit(documents, notes.values())

    def _commit(self, documents: list[Prepared], notes: Iterable[File]) -> None:
        self._catalogue.write(documents, files=notes)
        if self._on_commit:
            self._on_commit(self._catalogue.latest().next_key)
