"""Lists and watches the sources that a user names, and gives each file its name."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from conspect.errors import InputError, NotFoundError
from conspect.indexing.readers import read_files
from conspect.indexing.workers import Workers
from conspect.output.provenance import is_output
from conspect.reading.folders import FoundFile, is_clutter, skipped_output, walk
from conspect.records import Columns, Document, Skipped, Source
from conspect.store.roots import Roots, clean_name, is_excluded, longer_names
from conspect.store.source_files import File

STANDARD_INPUT = "-"
FIRST_LOOK_MILLISECONDS = 1000


class Listing(NamedTuple):
    """A source's files, named by their paths below it, and what could not be listed."""

    root: Path | None  # None for standard input
    files: list[FoundFile]
    skipped: list[Skipped]

    def without_outputs(self, known: Container[Path] = ()) -> Listing:
        """Conspect's own outputs are skipped in a folder. Files that are known are not opened."""
        if self.root is None or not self.root.is_dir():
            return self
        new = (file.path for file in self.files if not known or file.path not in known)
        ours = set(filter(is_output, new))
        files = [file for file in self.files if not ours or file.path not in ours]
        return self._replace(
            files=files, skipped=[*self.skipped, *map(skipped_output, sorted(ours))]
        )


@contextmanager
def listed(sources: Iterable[Source]) -> Iterator[list[Listing]]:
    """List every source. One that is missing is an error, before anything is read."""
    with tempfile.TemporaryDirectory() as scratch:
        yield [
            _piped(Path(scratch)) if name == STANDARD_INPUT else _listing(name)
            for name in dict.fromkeys(os.fspath(source) for source in sources)
        ]


class Naming:
    """Takes listed sources into a library's, and gives each file its one path and name there.

    `linked` has the library's files that were reached through links.
    """

    def __init__(
        self,
        roots: Roots,
        listings: Iterable[Listing],
        exclude: Sequence[str] = (),
        linked: Iterable[File] = (),
    ) -> None:
        self._roots = roots
        self._links = dict(_link_to(file.path) for file in linked if file.path.exists())
        self._listings = [(self._reach(it.root) or it.root, it) for it in listings if it.root]
        self.places = {place for place, _ in self._listings}
        self.renamed = dict(roots.add(place for place, _ in self._listings))
        for place in self.places if exclude else ():
            root = roots.known[place]
            kept = () if "" in exclude else root.exclude
            patterns = tuple(dict.fromkeys(filter(None, (*kept, *exclude))))
            roots.known[place] = root._replace(exclude=patterns)
        self._excluding = [root for root in roots.known.values() if root.exclude]

    def files(self) -> Iterator[FoundFile]:
        """Each file once, however many sources and links lead to it."""
        met: set[str] = set()  # a path is slow to hash and compare
        for place, listing in self._listings:
            prefix = self._roots.name_of(place) or ""
            inside = prefix and f"{prefix}/"
            is_folder, is_elsewhere = place.is_dir(), place != listing.root
            for file in listing.files:
                real, path = file.target or file.path, file.path
                name = inside + clean_name(file.name) if is_folder else prefix
                if is_elsewhere:
                    path = place / path.relative_to(listing.root or "")
                if file.target and (known := self._reach(real)):
                    path, name = known, self._roots.name_of(known) or name
                if (key := str(real)) not in met and not is_excluded(name, self._excluding):
                    met.add(key)
                    target = real if key != str(path) else None
                    yield FoundFile(path, name, file.size, file.modified_ns, target)

    def skipped(self) -> Iterator[Skipped]:
        """What could not be listed, unless it is excluded anyway."""
        for _, listing in self._listings:
            for note in listing.skipped:
                if not is_excluded(self._roots.name_of(Path(note.source)) or "", self._excluding):
                    yield note

    def _reach(self, real: Path) -> Path | None:
        """The path by which a known source leads to a file or folder: directly, or by a link."""
        for root in self._roots.around(real)[-1:]:
            if not any(map(is_clutter, real.relative_to(root.path).parts)):
                return real
        target = next((place for place in (real, *real.parents) if place in self._links), None)
        return target and self._links[target] / real.relative_to(target)


def _link_to(path: Path) -> tuple[Path, Path]:
    """The target of the last link in a path, and that link."""
    link = next((place for place in (path, *path.parents) if place.is_symlink()), path)
    return link.resolve(), link


def duplicate(id: str, file: str, rival: str) -> Skipped:
    """The note on a record whose id another record has."""
    if rival == file:
        message = f"{file} has a second record with the id {id!r}. Change one."
    else:
        message = (
            f"{file} has a record with the id {id!r}, which {rival} already uses. "
            f"If it replaces that file, remove {rival} first."
        )
    return Skipped(f"{file}: {id}", "duplicate_id", message)


def nothing_read(skipped: list[Skipped]) -> InputError:
    """The error for sources without one readable document."""
    if not skipped:
        return InputError("found no files to read. Check the folder, or that its drive is mounted.")
    others = f" ({len(skipped) - 1} more could not be read either.)" if len(skipped) > 1 else ""
    return InputError(skipped[0].message + others)


def read_sources(
    sources: Iterable[Source],
    columns: Columns,
    workers: Workers,
    on_skip: Callable[[Skipped], None] | None = None,
    *,
    distinct_ids: bool = True,
) -> Iterator[Document]:
    """The documents of these sources, with the ids that a new library would give them.

    Of two records with one id, the second is skipped if the ids have to be distinct.
    """
    skipped: list[Skipped] = []
    file_of: dict[str, str] = {}
    with listed(sources) as listings:
        naming = Naming(roots := Roots(), [listing.without_outputs() for listing in listings])
        piped = [file for listing in listings if listing.root is None for file in listing.files]
        files: dict[str, FoundFile] = {}
        for file in (*naming.files(), *piped):
            name = next(name for name in longer_names(file.path, file.name) if name not in files)
            files[name] = file._replace(name=name)
        skipped += naming.skipped()
        by_name = dict.fromkeys(files, columns)
        for file, items in read_files(list(files.values()), by_name, workers, _unchanged, roots):
            for item in items:
                if isinstance(item, Skipped):
                    skipped.append(item)
                elif distinct_ids and item.id in file_of:
                    skipped.append(duplicate(item.id, file.name, file_of[item.id]))
                else:
                    file_of[item.id] = file.name
                    yield item
    if not file_of:
        raise nothing_read(skipped)
    if on_skip:
        for note in skipped:
            on_skip(note)


def changes(sources: Sequence[Path], library: Path, stop: threading.Event | None) -> Iterator[None]:
    """Yield once the watch has begun, for what it may have missed, and after every change."""
    import watchfiles

    roots = [source.resolve() for source in sources]
    if missing := [root for root in roots if not root.exists()]:
        raise InputError(f"cannot watch {missing[0].name}. Name files or folders that exist.")
    own = library.resolve()
    while not (stop and stop.is_set()):
        # The system reports a change where a link leads, so those places are watched too.
        places = _with_targets(roots)

        def matters(_: object, name: str, places: set[Path] = places) -> bool:
            path = Path(name)
            return not path.is_relative_to(own) and not places.isdisjoint((path, *path.parents))

        # Editors replace a file rather than write to it, so a file is watched through its folder.
        events = watchfiles.watch(
            *{place if place.is_dir() else place.parent for place in places},
            watch_filter=matters,
            stop_event=stop,
            recursive=any(place.is_dir() for place in places),
            rust_timeout=FIRST_LOOK_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        for number, changed in enumerate(events):
            if changed or not number:
                yield
                if _with_targets(roots) - places:
                    break
        else:
            return


def _with_targets(roots: Sequence[Path]) -> set[Path]:
    """Sources, and the files and folders outside them to which their links lead."""
    found = (item for root in roots for item in walk(root) if isinstance(item, FoundFile))
    targets = {_link_to(file.path)[0] for file in found if file.target}
    return {*roots, *(path for path in targets if not any(map(path.is_relative_to, roots)))}


def _listing(name: str) -> Listing:
    root = Path(name).resolve()
    if not name or not root.exists():
        raise NotFoundError(f"{name} does not exist. Check the path, or that its drive is mounted.")
    listing = Listing(root, [], [])
    for item in walk(root):
        if isinstance(item, Skipped):
            listing.skipped.append(item)
        else:
            listing.files.append(item)
    return listing


def _piped(scratch: Path) -> Listing:
    """Standard input as a file: JSON Lines if it opens with a brace, and else one text."""
    path = scratch / "input"
    with path.open("wb+") as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.seek(0)
        records = copy.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        copy.seek(0)
        name = (
            "(stdin).jsonl"
            if records
            else f"stdin-{file_digest(copy, 'sha256').hexdigest()[:8]}.txt"
        )
    return Listing(None, [FoundFile(path, name, path.stat().st_size, 0)], [])


def _unchanged(document: Document) -> Document:
    return document
