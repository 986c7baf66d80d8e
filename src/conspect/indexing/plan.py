"""Compares the sources' files with the library's notes on them: what is new, changed or gone?"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from conspect.indexing.sources import Listing, Naming
from conspect.reading import files as readers
from conspect.reading.folders import FoundFile, is_vacant
from conspect.reading.limits import INSTALL_OCR
from conspect.reading.scans import has_ocr
from conspect.records import Columns, Skipped
from conspect.store.catalogue import Catalogue
from conspect.store.roots import Roots, is_excluded, longer_names
from conspect.store.source_files import File

_NO_COLUMNS = Columns()


@dataclass(slots=True)
class Plan:
    """What one run of `index` has to do. Files are keyed by their names in the library."""

    is_first: bool  # the library holds nothing yet, so nothing need be looked up in it
    to_read: list[FoundFile] = field(default_factory=list)
    notes: dict[str, File] = field(default_factory=dict)  # as they will be once the file is read
    columns: dict[str, Columns] = field(default_factory=dict)  # to read each file by
    piped: set[str] = field(default_factory=set)  # these only add: what came before is not gone
    gone: set[str] = field(default_factory=set)  # their documents are dropped
    absent: set[str] = field(default_factory=set)  # their documents are dropped if found elsewhere
    deleted: set[str] = field(default_factory=set)  # the absent that cannot be on a missing drive
    unmounted: dict[str, Path] = field(default_factory=dict)  # the absent from empty listed folders
    renamed: dict[str, str] = field(default_factory=dict)  # files that stayed, but not their names
    moved: dict[str, str] = field(default_factory=dict)  # sources and files that seem to have moved
    roots: Roots = field(default_factory=Roots)
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def leaving(self) -> set[str]:
        """The files whose documents may have moved."""
        return self.gone | self.absent


def make_plan(
    catalogue: Catalogue, listings: list[Listing], columns: Columns, exclude: Sequence[str] = ()
) -> Plan:
    """Decide which files to read, by their size and time, and which to drop."""
    return _Planner(catalogue, listings, columns).plan(exclude)


class _Planner:
    def __init__(self, catalogue: Catalogue, listings: list[Listing], columns: Columns) -> None:
        self._catalogue, self._listings, self._columns = catalogue, listings, columns
        self._plan = Plan(not catalogue.latest().next_key and not catalogue.files)
        self._known: dict[str, File] = {}  # the notes on the listed sources' files
        self._names: dict[str, str] = {}  # of the files that are there now, by their paths

    def plan(self, exclude: Sequence[str]) -> Plan:
        plan, files = self._plan, self._catalogue.files
        if moves := _moved_sources(self._catalogue, self._listings):
            files.repoint(moves)
        roots = (listing.root for listing in self._listings if listing.root)
        self._known = {note.name: note for root in roots for note in files.below(root)}
        paths = {note.path for note in self._known.values()}
        listings = [listing.without_outputs(paths) for listing in self._listings]
        plan.roots = files.roots()
        naming = Naming(plan.roots, listings, exclude, files.linked())
        plan.moved |= naming.renamed
        plan.skipped += naming.skipped()
        for file in naming.files():
            self._consider(file)
        for listing in self._listings:
            for file in listing.files if listing.root is None else ():
                plan.piped.add(file.name)
                plan.to_read.append(file)
                plan.notes[file.name] = File(file.name, Path(file.name))
        if absent := self._find_absent(naming.places):
            self._inherit(absent)
        plan.columns = {name: self._columns_for(note.columns) for name, note in plan.notes.items()}
        return plan

    def _consider(self, file: FoundFile) -> None:
        plan = self._plan
        name, note = self._free_name(file)
        if name != file.name:
            plan.moved[file.name] = name  # so it is hidden as its folder is
        self._names[str(file.path)] = name
        if (
            note
            and note.path == file.path
            and note.stamp == self._stamp(file, note.columns)
            and not _awaits_ocr(note)
        ):
            if note.target != file.target:
                self._catalogue.files.note([note._replace(target=file.target)])
            plan.unchanged += self._catalogue.count_in(name)
            plan.skipped += note.skipped
        else:
            removed = note.removed_from(file.size, file.modified_ns) if note else frozenset()
            columns = note.columns if note else _NO_COLUMNS
            stamp = self._stamp(file, columns)
            plan.notes[name] = File(name, file.path, stamp, (), columns, removed, file.target)
            plan.to_read.append(file if name == file.name else file._replace(name=name))

    def _free_name(self, file: FoundFile) -> tuple[str, File | None]:
        """Names clash where they differ only in Unicode form, or where format 1 mixed sources."""
        if self._plan.is_first and file.name not in self._plan.notes:
            return file.name, None
        for name in longer_names(file.path, file.name):
            note = self._known.get(name) or self._catalogue.files.named(name)
            is_free = note is None or note.path == file.path or not note.path.exists()
            if is_free and name not in self._plan.notes:
                break
        return name, note

    def _find_absent(self, places: set[Path]) -> list[File]:
        """Sort the files that the run does not find under their names, and return them."""
        plan, present = self._plan, set(self._names.values())
        closed = {Path(note.source) for listing in self._listings for note in listing.skipped}
        absent = [note for name, note in self._known.items() if name not in present]
        for note in absent:
            if name := self._names.get(str(note.path)) or self._names.get(str(note.path.resolve())):
                plan.renamed[note.name] = name
                plan.gone.add(note.name)
            elif is_excluded(plan.roots.name_of(note.path) or "", plan.roots.around(note.path)):
                plan.gone.add(note.name)
            elif not self._is_listed(note, places, closed):
                continue
            elif not note.path.exists() and is_vacant(folder := _nearest_folder(note.path)):
                plan.unmounted[note.name] = folder
                plan.absent.add(note.name)
            else:
                plan.gone.add(note.name)
        unfinished = self._catalogue.level_key < self._catalogue.latest().next_key
        if not plan.is_first and (plan.to_read or unfinished):
            others = self._catalogue.files.missing([*present, *plan.gone, *plan.unmounted])
            plan.deleted = {note.name for note in others if not is_vacant(note.path.parent)}
            plan.absent.update(note.name for note in others)
            absent += [note for note in others if note.name not in self._known]
        leaving = plan.leaving
        return [note for note in absent if note.name in leaving]

    def _is_listed(self, note: File, places: set[Path], closed: set[Path]) -> bool:
        """Whether the run would have met this file, were it there and fit to be read.

        A source inside another, such as one in a folder that is passed over, is left to itself.
        """
        for place in (note.path, *note.path.parents):
            if place in closed:
                return False
            if place in places:
                return True
            if place in self._plan.roots.known and note.path.exists():
                return False
        return False

    def _inherit(self, absent: list[File]) -> None:
        """Give each new file what was noted of the absent file that it seems to be."""
        plan = self._plan
        by_stamp = defaultdict(list)
        for note in absent:
            by_stamp[note.size_and_time].append(note)
        origins = {plan.renamed[note.name]: note for note in absent if note.name in plan.renamed}
        for file in plan.to_read:
            alike = by_stamp.get((file.size, file.modified_ns), [])
            if len(alike) > 1:
                alike = [note for note in alike if note.path.name == file.path.name]
            if len(alike) == 1:
                origins.setdefault(file.name, alike[0])
        plan.moved |= _namesakes(
            set(absent).difference(origins.values()), plan.to_read, self._known
        )
        arriving = {file.name: file for file in plan.to_read}
        for name, origin in origins.items():
            plan.moved[origin.name] = name
            if heir := plan.notes.get(name):
                file = arriving[name]
                plan.notes[name] = heir._replace(
                    stamp=heir.stamp and self._stamp(file, origin.columns),
                    columns=origin.columns,
                    removed=origin.removed_from(file.size, file.modified_ns),
                )

    def _columns_for(self, kept: Columns) -> Columns:
        named = self._columns
        if not (named.text or named.id):
            return kept
        return Columns(named.text or kept.text, named.id or kept.id)

    def _stamp(self, file: FoundFile, kept: Columns) -> str:
        columns = self._columns_for(kept)
        return f"{file.size} {file.modified_ns} {readers.VERSION} {columns.text} {columns.id}"


def _awaits_ocr(note: File) -> bool:
    """Whether a file was skipped for want of OCR, which has been installed since."""
    return any(INSTALL_OCR in each.message for each in note.skipped) and has_ocr()


def _namesakes(
    absent: Iterable[File], files: list[FoundFile], known: Container[str]
) -> dict[str, str]:
    """Pair the files of a vanished folder with new ones, if one folder has all of their names.

    So a hidden folder stays hidden even if it was renamed and all its files were rewritten.
    """
    vanished: defaultdict[Path, list[File]] = defaultdict(list)
    for note in absent:
        vanished[note.path.parent].append(note)
    by_name: defaultdict[str, dict[Path, str]] = defaultdict(dict)
    for file in files if vanished else ():
        if file.name not in known:
            by_name[file.path.name][file.path.parent] = file.name
    pairs: dict[str, str] = {}
    for old, notes in vanished.items():
        folders = set.intersection(*(set(by_name[note.path.name]) for note in notes))
        if len(folders) == 1 and not old.exists():
            (new,) = folders
            pairs |= {note.name: by_name[note.path.name][new] for note in notes}
    return pairs


def _nearest_folder(path: Path) -> Path:
    return next(folder for folder in path.parents if folder.is_dir() or folder == folder.parent)


def _moved_sources(catalogue: Catalogue, listings: list[Listing]) -> dict[Path, Path]:
    """A vanished source has moved to a folder that has half its files, by path and size."""
    roots = catalogue.files.roots()
    outermost = (root for root in roots.known.values() if roots.around(root.path)[0] is root)
    vanished = [root.path for root in outermost if not root.path.exists()]
    by_size = defaultdict(list)
    for file in _unknown(catalogue, listings) if vanished else ():
        by_size[file.size].append(file)
    moves: dict[Path, Path] = {}
    for old in vanished if by_size else ():
        notes = [note for note in catalogue.files.below(old) if note.path.is_relative_to(old)]
        votes = Counter(
            place
            for note in notes
            for size in note.size_and_time[:1]
            for file in by_size.get(size, ())
            if (place := _place_of(old, note, file))
        )
        for new, alike in votes.most_common(1):
            if 2 * alike >= len(notes) and new not in (*roots.known, *moves.values()):
                moves[old] = new
    return moves


def _unknown(catalogue: Catalogue, listings: list[Listing]) -> Iterable[FoundFile]:
    for listing in listings:
        if listing.root:
            known = {note.path for note in catalogue.files.below(listing.root)}
            yield from (file for file in listing.files if file.path not in known)


def _place_of(source: Path, note: File, file: FoundFile) -> Path | None:
    """Where a source would be, if this file of it were now that one."""
    depth = len(note.path.parts) - len(source.parts)
    if not depth:
        same = file.path.name == source.name or file.modified_ns == note.size_and_time[1]
        return file.path if same else None
    same = file.path.parts[-depth:] == note.path.parts[-depth:]
    return file.path.parents[depth - 1] if same else None
