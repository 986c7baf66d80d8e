"""Creating a library, and changing it under the lock that allows one writer at a time."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from conspect.errors import InputError, LibraryError, UsageError
from conspect.indexing import moves, uploads
from conspect.indexing.background import Follower
from conspect.indexing.moves import MoveTracker
from conspect.indexing.plan import make_plan
from conspect.indexing.results import IndexReport
from conspect.indexing.sources import Listing, listed, nothing_read
from conspect.indexing.update import Update
from conspect.indexing.workers import Workers
from conspect.language.hub import Reference
from conspect.records import Columns
from conspect.store.catalogue import FILE, Catalogue, Stored
from conspect.store.entries import FILE as ENTRIES_FILE
from conspect.store.entries import Entries
from conspect.store.hiding import HIDDEN, Rules
from conspect.store.roots import UPLOADS

LOCK = "index.lock"
LOCK_SECONDS = 30  # long enough to outlast a small run, short enough not to look hung

_probing = threading.Lock()  # so that one thread's look at the lock is not taken for a writer


def create(folder: Path, *, fast: bool, model: str | None, embed: bool = False) -> None:
    """Make an empty library if there is none, and give it the model that these choices name.

    Another model than the default is fetched first, so that a wrong name changes nothing.
    """
    if fast and (model or embed):
        raise UsageError(
            "a fast library has no embeddings. Leave out `fast`, or `embed` and `model`."
        )
    if folder.exists() and not (folder / FILE).exists() and not _is_ours(folder):
        raise InputError(f"{folder} holds other files and is no library. Name a new folder for it.")
    named = model and _pinned(model)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LibraryError(f"cannot create {folder}: {error.strerror}. Name another.") from error
    with closing((catalogue := Catalogue(folder)).sql):
        wanted = named or _kept_model(catalogue, fast, embed)
        if catalogue.settled and wanted == catalogue.stored_model:
            return
    with _writing(folder) as (catalogue, _):
        kept = catalogue.stored_model
        is_same = kept and wanted and kept == Reference.of(wanted).name  # and now pinned
        if wanted and catalogue.latest().generation and not is_same:
            catalogue.change_model(wanted)
        else:
            catalogue.settle(wanted)


def index(
    folder: Path,
    listings: list[Listing],
    columns: Columns,
    workers: Workers,
    exclude: Sequence[str] = (),
    follower: Follower | None = None,
) -> IndexReport:
    """Bring the library level with the listed sources."""
    with _writing(folder) as (catalogue, entries), closing((before := Catalogue(folder)).sql):
        plan = make_plan(catalogue, listings, columns, exclude)
        if not plan.is_first or entries.keys(HIDDEN):  # it keeps the log from being emptied
            before.sql.freeze()
        tracker = MoveTracker(catalogue, before, entries, plan)
        outdated = uploads.superseded_among(catalogue, plan.to_read)
        with (
            follower()
            if follower and plan.is_first and plan.to_read
            else nullcontext() as on_commit
        ):
            report = Update(tracker, plan, workers, on_commit).run()
            if on_commit:
                catalogue.sql.empty_log()  # while the follower ends, and not after it
        returned = {f"{UPLOADS}/{id}": id for name in outdated for id in catalogue.ids_in(name)}
        followers = uploads.follow_folders(catalogue, entries, plan.moved)
    if returned:
        supersede(folder, returned)
    if followers:
        with listed(followers) as moved:
            index(folder, moved, Columns(), workers)
    if not (report.added or report.updated or report.unchanged or report.removed):
        raise nothing_read(list(report.skipped))
    return report


def remove(folder: Path, ids: Sequence[str]) -> None:
    """Drop documents. A whole file returns when it is indexed again, and a part of one does not."""
    with _writing(folder) as (catalogue, entries):
        documents = list(filter(None, map(catalogue.stored, ids)))
        moves.depart(entries, catalogue, documents)
        with catalogue.sql.transaction():
            _drop(catalogue, documents)
            catalogue.files.forget({document.file for document in documents})


def supersede(folder: Path, successors: Mapping[str, str | None]) -> None:
    """Drop documents in favour of any successors, which take over their hiding and entries.

    The dropped ones return only when their files change.
    """
    with _writing(folder) as (catalogue, entries):
        stored = {
            document: catalogue.stored(new) if new else None
            for old, new in successors.items()
            if (document := catalogue.stored(old)) and old != new
        }
        pairs = {old: new for old, new in stored.items() if new}
        moves.follow(entries, pairs, Rules.of(entries).ids_in(catalogue))
        moves.depart(entries, catalogue, [old for old in stored if old not in pairs])
        _drop(catalogue, list(stored), whole_files=True)


def forget(folder: Path, names: Sequence[str]) -> None:
    """Have these files read anew and whole. Those without documents are forgotten altogether."""
    with _writing(folder) as (catalogue, _), catalogue.sql.transaction():
        notes = filter(None, map(catalogue.files.named, names))
        catalogue.files.note([note._replace(stamp=None, removed=frozenset()) for note in notes])
        catalogue.files.forget(names)


def _drop(catalogue: Catalogue, documents: list[Stored], *, whole_files: bool = False) -> None:
    """Drop documents, and note which rows, members or `whole_files` are to stay out."""
    parts = defaultdict(list)
    for document in documents:
        if whole_files or document.id != document.file:
            parts[document.file].append(document.id)
    notes = [
        note._replace(removed=note.removed.union(map(note.local_id, parts[note.name])))
        for note in map(catalogue.files.named, parts)
        if note and note.path.is_absolute()  # what is piped again is wanted again
    ]
    catalogue.write(removed=[document.id for document in documents], notes=notes)


def is_writing(folder: Path) -> bool:
    """Whether this process or another is changing the library's documents."""
    try:
        with _probing, FileLock(folder / LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # a read-only library
        return False


@contextmanager
def _writing(folder: Path) -> Iterator[tuple[Catalogue, Entries]]:
    try:
        lock = FileLock(folder / LOCK).acquire(LOCK_SECONDS)
    except Timeout as error:
        raise LibraryError(f"another process is indexing {folder}. Try again after it.") from error
    except OSError as error:
        raise LibraryError(f"cannot lock {folder}: {error.strerror}. Check it.") from error
    with (
        lock,
        closing((catalogue := Catalogue(folder)).sql),
        closing((entries := Entries(folder)).sql),
    ):
        catalogue.files.follow_library()
        yield catalogue, entries


def _is_ours(folder: Path) -> bool:
    """Whether a folder is empty, or a library that has lost its main file."""
    traces = (folder / ENTRIES_FILE, folder / LOCK)
    return folder.is_dir() and (any(map(Path.exists, traces)) or not any(folder.iterdir()))


def _kept_model(catalogue: Catalogue, fast: bool, embed: bool) -> str | None:
    """The pinned model of a library for which none is named."""
    kept = catalogue.stored_model
    if fast and kept and catalogue.latest().generation:
        raise InputError(f"{catalogue.folder} has embeddings. Leave out `fast`.")
    if fast or (catalogue.settled and not kept and not embed):
        return None
    return kept if kept and Reference.of(kept).name != kept else _pinned(kept)


def _pinned(model: str | None) -> str:
    """The default's revision is known, so it is not fetched until it is needed."""
    from conspect.language.embeddings import DEFAULT_MODEL, pin

    default = Reference.of(DEFAULT_MODEL)
    return str(default) if model in (None, DEFAULT_MODEL) else pin(model)
