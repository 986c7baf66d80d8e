"""Reads source files into documents, so that a file that hangs or crashes costs only itself.

It imports no numeric library, so that worker processes start quickly.
"""

from __future__ import annotations

import io
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Generic, NamedTuple, TypeVar

from conspect.indexing.linked_papers import LinkedPapers
from conspect.indexing.scanned_pages import ScannedPages
from conspect.indexing.watchdog import Watchdog
from conspect.indexing.workers import Workers, batched
from conspect.language.access_tokens import without_tokens
from conspect.reading.archives import Member
from conspect.reading.files import described, is_streamed, read_file
from conspect.reading.folders import FoundFile
from conspect.reading.limits import MAX_FILE_BYTES, read_within
from conspect.reading.passages import split_passages
from conspect.reading.scans import Pieces, Scans, has_ocr
from conspect.records import Columns, Document, Skipped
from conspect.store.catalogue import Prepared, prepare
from conspect.store.roots import Roots

Result = TypeVar("Result")

READ_SECONDS = 300  # for one file; a PDF of ten thousand pages takes about a minute
BATCH_BYTES = 1_000_000  # small files travel together, to save trips to the workers
MOST_PAGES = 10  # that a worker gives OCR at a time, which is well within READ_SECONDS
FILE_BYTES = 4_000  # what opening a file costs, counted as bytes read
SMALL_FILE_BYTES = 1 << 16  # fetched ahead of its reader; of a larger file, so much is read twice


_Content = str | bytes | Skipped  # a path travels as a string, which is quicker to pickle


class _Job(NamedTuple):
    """A file to read. A cluster's workers share no disk with us, so they get its bytes."""

    name: str
    content: _Content
    columns: Columns
    linked: Mapping[str, _Content]  # the PDFs that a bibliography reads
    entry: Document | None  # what a bibliography says of this file
    known: Mapping[str, Pieces]  # the pages that OCR has read
    wanted: Container[str] | None  # the pages for it to read now, if not all


class _Read(NamedTuple, Generic[Result]):
    items: list[Result | Skipped]
    recognized: Mapping[str, Pieces]
    waiting: Sequence[str]  # pages


def read_files(
    files: Sequence[FoundFile],
    columns: Mapping[str, Columns],
    workers: Workers,
    finish: Callable[[Document], Result],
    roots: Roots,
    library: Path | None = None,
) -> Iterator[tuple[FoundFile, Iterable[Result | Skipped]]]:
    """Each file, with what `finish`, a module-level function, makes of its documents.

    `columns` has each file's, by its name. JSON Lines is streamed in this process. Use up one
    file's results before taking the next. Files come in order, but those that need OCR last.
    """
    papers = LinkedPapers(files, roots, library)
    staying = {file.name for file in files if _stays_here(file, workers)}

    def job(file: FoundFile, known: Mapping[str, Pieces], wanted: Container[str] | None) -> _Job:
        as_bytes = bool(workers.scheduler) and file.name not in staying
        links = papers.outside.get(file.name, {}).items()
        linked = {link: _content(link, path, as_bytes) for link, path in links}
        entry = papers.entries.get(file.target or file.path) if papers.entries else None
        content = _content(file.name, file.path, as_bytes)
        return _Job(file.name, content, columns[file.name], linked, entry, known, wanted)

    def read(batches: Iterable[Sequence[_Job]]) -> Iterator[_Read[Result]]:
        return workers.map_guarded(partial(_read_batch, finish, READ_SECONDS), batches, _crashed)

    whole = (file for file in files if file.name not in staying)
    batches = batched(whole, lambda file: FILE_BYTES + file.size, BATCH_BYTES)
    results = read([job(file, {}, ()) for file in batch] for batch in batches)
    waiting: dict[FoundFile, list[str]] = {}
    for file in files:
        if file.name in staying:
            own = job(file, {}, None)
            yield file, (_finished(finish, item) for item in _read(own, own.content))
        elif (result := next(results)).waiting:
            waiting[file] = list(dict.fromkeys(result.waiting))
        else:
            yield file, result.items
    next(results, None)  # lets the workers go
    kept = ScannedPages(library)
    shares = list(_shares(waiting, kept)) if has_ocr() else []
    done, total = 0, sum(len(pages) for _, pages in shares)
    for result in read([job(file, {}, pages)] for file, pages in shares):
        kept.keep(result.recognized)
        workers.report("recognizing pages", done := done + len(result.recognized), total)
    results = read([job(file, kept.get(pages), None)] for file, pages in waiting.items())
    yield from ((file, result.items) for file, result in zip(waiting, results, strict=True))


def _shares(
    waiting: Mapping[FoundFile, list[str]], kept: ScannedPages
) -> Iterator[tuple[FoundFile, list[str]]]:
    """The pages that OCR has yet to read, a few at a time, since each share reopens its file."""
    taken: set[str] = set()
    for file, pages in waiting.items():
        taken.update(kept.get(pages))
        new = [page for page in pages if page not in taken]
        taken.update(new)
        size = min(len(new) // 40 + 1, MOST_PAGES)
        yield from ((file, new[at : at + size]) for at in range(0, len(new), size))


def cut(document: Document) -> Prepared:
    """Split a document into passages."""
    return prepare(document, split_passages(document))


def _stays_here(file: FoundFile, workers: Workers) -> bool:
    """A file too large to send to a cluster is an archive, or will be refused at a glance."""
    return is_streamed(file.name) or bool(workers.scheduler and file.size > MAX_FILE_BYTES)


def _content(name: str, path: Path, as_bytes: bool) -> _Content:
    try:
        return path.read_bytes() if as_bytes else str(path)
    except OSError as error:
        return _unreadable(name, error)


def _read_batch(
    finish: Callable[[Document], Result], seconds: float, jobs: Sequence[_Job]
) -> list[_Read[Result]]:
    """Take all the files through one step, then the next.

    The step's code then stays in the processor's caches, which saves a small file a third.
    """
    with Watchdog(seconds) as watchdog:
        contents = [_fetched(job.content) for job in watchdog.over(jobs)]
        results = list(map(_read_whole, watchdog.over(jobs), contents))
        for items, _, _ in watchdog.over(results):
            for at, item in enumerate(items):  # in place, since an archive may hold a great many
                items[at] = _finished(finish, item)
    return results


def _fetched(content: _Content) -> _Content:
    """A small file's bytes in place of its path. Its reader reports one that cannot be read."""
    if isinstance(content, str):
        with suppress(OSError), io.FileIO(content) as file:
            data = file.read(SMALL_FILE_BYTES)
            return content if file.read(1) else data
    return content


def _read_whole(job: _Job, content: _Content) -> _Read[Any]:
    with Scans(job.known, job.wanted) as scans:
        return _Read(list(_read(job, content)), scans.read, scans.waiting)


def _read(job: _Job, content: _Content) -> Iterator[Document | Skipped]:
    if isinstance(content, Skipped):
        yield content
        return
    try:
        stream = _opened(content)
    except OSError as error:
        yield _unreadable(job.name, error)
        return
    linked = {
        link: Member(f"{job.name}: {PurePosixPath(link).name}", partial(_loaded, paper))
        for link, paper in job.linked.items()
        if not isinstance(paper, Skipped)
    }
    with stream:
        for item in read_file(job.name, stream, job.columns, linked):
            yield described(item, job.entry) if job.entry and isinstance(item, Document) else item


def _finished(finish: Callable[[Document], Result], item: Document | Skipped) -> Result | Skipped:
    return item if isinstance(item, Skipped) else finish(without_tokens(_normalized(item)))


def _opened(content: str | bytes) -> BinaryIO:
    return open(content, "rb") if isinstance(content, str) else io.BytesIO(content)  # noqa: PTH123


def _loaded(content: str | bytes) -> BinaryIO:
    with _opened(content) as stream:
        return io.BytesIO(read_within(stream, MAX_FILE_BYTES))


def _normalized(document: Document) -> Document:
    """The document with its id in Unicode's composed form, which is how people type it."""
    if document.id.isascii():
        return document
    return replace(document, id=unicodedata.normalize("NFC", document.id))


def _unreadable(name: str, error: OSError) -> Skipped:
    return Skipped(name, "unreadable", f"{name} cannot be opened: {error.strerror}. Check it.")


def _crashed(job: _Job) -> _Read[Any]:
    message = (
        f"{job.name} crashed its reader, or took over {READ_SECONDS} seconds. "
        "Save it again from the program that made it."
    )
    return _Read([Skipped(job.name, "damaged", message)], {}, ())
