"""Brings a library level with its sources, in commits that a killed run can resume from."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from conspect.indexing.background import OnCommit
from conspect.indexing.moves import MoveTracker
from conspect.indexing.plan import Plan
from conspect.indexing.readers import cut, read_files
from conspect.indexing.results import IndexReport
from conspect.indexing.sources import duplicate
from conspect.indexing.workers import Workers
from conspect.records import Skipped
from conspect.store.catalogue import Prepared, Stored
from conspect.store.source_files import File

COMMIT_SECONDS = 1.5  # the most work that a killed run loses
COMMIT_PASSAGES = 2048  # bounds memory, and how long other writers and the postings wait
_SETTLED = ("empty", "duplicate_id")  # these skips hide no document that the library had
_PASSING = ("unreadable", "duplicate_id")  # these can end without a change to the file


class Update:
    """One run of `index`. Documents are dropped last, so that one may move between files."""

    def __init__(
        self, tracker: MoveTracker, plan: Plan, workers: Workers, on_commit: OnCommit | None
    ) -> None:
        self._tracker, self._plan, self._workers = tracker, plan, workers
        self._catalogue, self._before = tracker.catalogue, tracker.before
        self._on_commit = on_commit
        self._releasing = {*plan.notes, *plan.gone, *plan.deleted}
        self._changing = set() if plan.is_first else {*plan.notes, *plan.leaving}
        self._files: dict[str, str] = {}  # of the documents read, by id
        self._thinned: list[File] = []  # files that no longer hold some document of theirs
        self._added = self._updated = 0
        self._unchanged, self._skipped = plan.unchanged, list(plan.skipped)

    def run(self) -> IndexReport:
        """Read and store what changed, follow what moved, then drop what is gone."""
        plan, catalogue = self._plan, self._catalogue
        self._tracker.begin()
        self._store(self._changes())
        gone = plan.gone if self._files or self._unchanged else ()
        left = [*gone, *(note.name for note in self._thinned)]
        lost = [document for name in left for document in self._lost(name)]
        absent = [document for name in plan.absent for document in self._lost(name)]
        moves = self._tracker.finish(lost, absent)
        dropped = {*lost, *(document for document in absent if document in moves)}
        with catalogue.sql.transaction():
            catalogue.write(removed=[document.id for document in dropped], notes=self._thinned)
            catalogue.files.forget([*gone, *{old.file for old in moves} & plan.absent])
            catalogue.mark_level()
        pairs = ((old, new) for old, new in moves.items() if new.id in self._tracker.added)
        arrived = [old.digest == new.digest for old, new in pairs if old in dropped]
        return IndexReport(
            added=self._added - len(arrived),
            updated=self._updated + arrived.count(False),
            removed=sum(document not in moves for document in lost),
            unchanged=self._unchanged + sum(arrived),
            skipped=(*self._skipped, *self._unmounted()),
            moved=sum(old.id != new.id for old, new in moves.items()),
            hidden=tuple(self._tracker.hidden),
        )

    def _changes(self) -> Iterator[Prepared | File]:
        """The documents to store, and the note on each file once it is read to its end."""
        files, columns = self._plan.to_read, self._plan.columns
        roots, library = self._plan.roots, self._catalogue.folder
        results = read_files(files, columns, self._workers, cut, roots, library)
        for done, (file, items) in enumerate(results):
            self._workers.report("reading", done, len(files))
            skipped, held, note = [], len(self._files), self._plan.notes[file.name]
            for item in items:
                if isinstance(item, Skipped):
                    skipped.append(item)
                    continue
                self._keep_columns(file.name)
                if note.removed and note.local_id(item.id) in note.removed:
                    continue
                item.file = file.name
                old = None if self._plan.is_first else self._before.stored(item.id)
                if rival := self._rival(item, old):
                    skipped.append(duplicate(item.id, file.name, rival))
                elif self._is_change(item, old):
                    yield item
            if finished := self._finish(file.name, skipped, len(self._files) > held):
                yield finished
        self._workers.report("reading", len(files), len(files))

    def _keep_columns(self, file: str) -> None:
        """Columns that gave a document stand for later runs. Misspelt ones never do."""
        note, columns = self._plan.notes[file], self._plan.columns[file]
        if note.columns is not columns:
            self._plan.notes[file] = note._replace(columns=columns)

    def _rival(self, document: Prepared, old: Stored | None) -> str | None:
        """The file whose document keeps this id."""
        if document.id in self._files:
            return self._files[document.id]
        if old is None or old.file in self._releasing:
            return None
        return None if old.file in self._plan.absent and old.digest == document.digest else old.file

    def _is_change(self, document: Prepared, old: Stored | None) -> bool:
        self._files[document.id] = document.file
        if old is None:
            self._added += 1
        elif old.digest != document.digest:
            self._updated += 1
        else:
            self._unchanged += 1
            if old.file == document.file:
                return False
        if (key := self._keys_by_digest.get(document.digest)) is not None:
            document.analyses = self._before.analyses_of(key)
        if self._embedded_keys:
            document.vectors = self._kept_vectors(document)
        return True

    @cached_property
    def _keys_by_digest(self) -> dict[bytes, int]:
        """Of the documents that this run may replace, drop or find elsewhere."""
        files = self._changing
        return {one.digest: one.key for file in files for one in self._before.stored_in(file)}

    @cached_property
    def _embedded_keys(self) -> dict[int, int]:
        """The same for their embedded passages."""
        files = self._changing if self._before.model else set()
        return {text: key for file in files for text, key in self._before.vectors_in(file).items()}

    def _kept_vectors(self, document: Prepared) -> list[bytes | None]:
        texts = ((document.title, heading, text) for _, heading, _, _, text in document.pieces)
        keys = (self._embedded_keys.get(hash(text)) for text in texts)
        return [None if key is None else self._before.vector(key) for key in keys]

    def _finish(self, name: str, skipped: list[Skipped], readable: bool) -> File | None:
        """A file's note, unless that has to wait until its lost documents are dropped."""
        lost = name not in self._plan.piped and self._lost(name)
        if not (skipped or lost):
            return self._plan.notes[name]
        causes = {note.cause for note in skipped}
        doubtful = causes & {"damaged", "unreadable"} if readable else causes - {*_SETTLED}
        if lost and doubtful and not readable:
            kept = " The library keeps the text that it had."
            skipped[0] = replace(skipped[0], message=skipped[0].message + kept)
        self._skipped += skipped
        note = self._unread(name) if causes & {*_PASSING} else self._plan.notes[name]
        note = note._replace(skipped=tuple(skipped))
        if lost and not doubtful:
            self._thinned.append(note)
            return None
        return note

    def _lost(self, file: str) -> list[Stored]:
        held = [] if self._plan.is_first else self._before.stored_in(file)
        return [document for document in held if document.id not in self._files]

    def _unmounted(self) -> Iterator[Skipped]:
        """A note on each empty folder whose documents are kept."""
        empty = self._plan.unmounted
        for folder in sorted({empty[name] for name in empty if self._catalogue.count_in(name)}):
            name = self._plan.roots.name_of(folder) or str(folder)
            message = (
                f"{name} is empty, as if its drive were not mounted, so its documents are kept. "
                "If they are gone for good, remove them from the library."
            )
            yield Skipped(name, "empty", message)

    def _unread(self, file: str) -> File:
        return self._plan.notes[file]._replace(stamp=None)

    def _store(self, changes: Iterable[Prepared | File]) -> None:
        documents: list[Prepared] = []
        notes: dict[str, File] = {}
        passages, stored, saved = 0, 0, time.monotonic()
        for change in changes:
            if isinstance(change, File):
                notes[change.name] = change
                continue
            documents.append(change)
            passages += len(change.pieces)
            if passages >= COMMIT_PASSAGES or time.monotonic() - saved > COMMIT_SECONDS:
                self._commit(documents, notes)
                stored += len(documents)
                self._workers.report("documents stored", stored, None)
                documents, notes, passages, saved = [], {}, 0, time.monotonic()
        self._commit(documents, notes)

    def _commit(self, documents: list[Prepared], notes: dict[str, File]) -> None:
        unfinished = dict.fromkeys(each.file for each in documents if each.file not in notes)
        self._tracker.admit(documents)
        self._catalogue.write(documents, notes=[*notes.values(), *map(self._unread, unfinished)])
        if self._on_commit:
            self._on_commit(self._catalogue.latest().next_key)
