"""The files that a chair hands in: exports, papers, tables of authors, and corrections.

They are kept in the library's folder. An export is known by the papers in it and not by its name,
so a newer one takes the older one's place.
"""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, astuple, replace
from functools import reduce
from io import BytesIO
from itertools import count
from pathlib import Path

from conspect.errors import InputError, NotFoundError
from conspect.indexing import uploads, writer
from conspect.indexing.results import IndexReport
from conspect.indexing.sources import nothing_read, read_sources
from conspect.indexing.uploads import Sent
from conspect.indexing.workers import Workers
from conspect.reading.tables.row_documents import header_names
from conspect.reading.tables.sheets import TABLES, Table, read_sheets
from conspect.reading.text import suffix_of
from conspect.reading.values import plain_id
from conspect.records import Columns, Document, Skipped
from conspect.sorting.categories.stored import SortingStore
from conspect.sorting.categories.training_set import read_corrections
from conspect.sorting.conference.papers import AUTHOR_TABLE, Author, authors_in
from conspect.sorting.results import FileRole, Submitted, SubmittedFile, by_number
from conspect.store.entries import Entries
from conspect.store.roots import UPLOADS
from conspect.store.snapshot import Snapshot

FOLDERS: dict[FileRole, str] = {
    "papers": UPLOADS,
    "needs_columns": "pending",
    "authors": "authors",
    "examples": "examples",
}
TOPIC = "submissions"  # of entries: what the latest files changed
CLEARED = (TOPIC, "assignment", "programme")  # topics that go with the papers, as the sorting does
FEWEST_COMPARED = 3  # shared numbers, from which two exports can be told to be of two conferences

_RECORDS = (*TABLES, ".json", ".jsonl", ".gz", ".txt")  # files that may hold many papers

Index = Callable[[list[Path], Columns], IndexReport]


class SubmittedFiles:
    """The files of one library. `snapshot` gives its latest commit, and `index` reads files."""

    def __init__(
        self, folder: Path, entries: Entries, snapshot: Callable[[], Snapshot], index: Index
    ) -> None:
        self._folder, self._entries, self._snapshot, self._index = folder, entries, snapshot, index

    def add(
        self, files: Mapping[str, Path], columns: Columns, *, replace: bool, skip_existing: bool
    ) -> Submitted:
        """Take files in, by name. A refused one is kept only if choosing its columns would help."""
        sent = [Sent(name, BytesIO()) for name in files]  # each is opened only to be copied
        places, refused = uploads.places(self._folder / UPLOADS, sent)
        reports, papers = [], {}
        for place, file in places.items():
            name, source = place.relative_to(self._folder / UPLOADS).as_posix(), files[file.name]
            try:
                if report := self._take(source, name, columns):
                    reports.append(report)
                else:
                    papers[place] = file
            except InputError as error:
                refused.append(Skipped(name, "ambiguous", str(error).replace(str(source), name)))
        if not (reports or papers):
            raise nothing_read(refused)
        taken = {place for place in papers if place.exists()}
        if kept := uploads.without_taken(
            papers, taken, replace=replace, skip_existing=skip_existing
        ):
            reports.append(self._add_whole({place: files[kept[place].name] for place in kept}))
        return self._noted(reduce(_joined, reports, Submitted(skipped=refused)))

    def listed(self) -> Iterator[SubmittedFile]:
        catalogue = self._snapshot().catalogue
        for name, role in self._roles().items():
            note, tables = catalogue.files.named(name), _tables(self._folder / name)
            chosen = note.columns if note else Columns()
            headings = list(dict.fromkeys(each for table in tables for each in table.columns))
            yield SubmittedFile(
                name, role, catalogue.count_in(name), headings, chosen.text, chosen.id
            )

    def read_again(self, name: str, columns: Columns) -> Submitted:
        """Read a kept table by other columns."""
        role, path = self._role(name), self._folder / name
        if role not in ("papers", "needs_columns") or suffix_of(name) not in _RECORDS:
            raise InputError(f"{name} is no table of papers. Choose one that is.")
        documents, _ = _read(path, columns)
        own = name if role == "papers" else None
        report = self._add_export(path, name.partition("/")[2], documents, columns, own)
        if role == "needs_columns":
            path.unlink(missing_ok=True)
        return self._noted(report)

    def remove(self, name: str) -> None:
        """Delete a file and its papers. Their decisions wait for them to come back."""
        role = self._role(name)
        self._drop([name])
        if role == "examples" and "examples" not in self._roles().values():
            self.clear_examples()
        self._entries.delete(TOPIC, "latest")

    def clear_examples(self) -> None:
        """Delete the examples. Their categories' names stay."""
        if (folder := self._folder / FOLDERS["examples"]).exists():
            shutil.rmtree(folder)
            SortingStore(self._entries, self._snapshot()).forget_examples()

    def latest(self) -> Submitted | None:
        """What the files that came last changed."""
        if (kept := self._entries.get(TOPIC, "latest")) is None:
            return None
        return Submitted(**kept | {"skipped": [Skipped(**each) for each in kept["skipped"]]})

    def clear(self) -> None:
        """Delete every file but the examples, and all that was decided or planned."""
        self._drop([name for name, role in self._roles().items() if role != "examples"])
        with self._entries.transaction():
            SortingStore(self._entries, self._snapshot()).clear()
            for topic in CLEARED:
                for key in self._entries.keys(topic):
                    self._entries.delete(topic, key)

    def _noted(self, report: Submitted) -> Submitted:
        self._entries.put(TOPIC, "latest", asdict(report))
        return report

    def _take(self, source: Path, name: str, columns: Columns) -> Submitted | None:
        """Deal with a table or a file of records. Returns None for a file that is one paper."""
        if suffix_of(source) not in _RECORDS:
            return None
        tables = _tables(source)
        if any(table.find("correction") is not None for table in tables):
            store = SortingStore(self._entries, self._snapshot())
            store.correct(corrections := store.checked(read_corrections(source)))
            return Submitted(corrections=len(corrections))
        if tables and all(map(authors_in, tables)):
            _copy(source, self._folder / FOLDERS["authors"] / name)
            return Submitted()
        columns = self._chosen_before(tables) if tables and columns == Columns() else columns
        if tables and all(table.find(*header_names(columns)[2:]) is None for table in tables):
            _copy(source, self._folder / FOLDERS["needs_columns"] / name)
            raise InputError(
                f"{name} has no column called {columns.text or 'Abstract or Text'} (it has: "
                f"{', '.join(tables[0].columns[:12])}). Choose its `text_column`."
            )
        documents, whole = _read(source, columns)
        if whole:
            return None
        (self._folder / FOLDERS["needs_columns"] / name).unlink(missing_ok=True)
        return self._add_export(source, name, documents, columns)

    def _add_export(
        self,
        source: Path,
        name: str,
        documents: list[Document],
        columns: Columns,
        own: str | None = None,
    ) -> Submitted:
        """An export replaces each file of whose papers it has half, and else updates its own."""
        snapshot = self._snapshot()
        before = {document.id: document for document in snapshot.documents()}
        if own is None:
            _require_same_conference(name, documents, before)
        earlier = _earlier_versions(documents, before)
        file_of = {id: one.file for id in before if (one := snapshot.catalogue.stored(id))}
        sizes, shared = Counter(file_of.values()), Counter(map(file_of.get, earlier.values()))
        replaced = {file for file in sizes if 2 * shared[file] >= sizes[file] or file == own}
        leaving = {id for id, file in file_of.items() if file in replaced} | {*earlier.values()}
        uploaded = replaced & self._roles().keys()
        path = self._free_path(name, uploaded)
        if lent := [id for id in leaving if file_of[id] not in uploaded]:
            writer.supersede(self._folder, dict.fromkeys(lent))
        kept = path.relative_to(self._folder).as_posix()
        if (note := snapshot.catalogue.files.named(kept)) and note.columns != columns:
            writer.remove(
                self._folder, snapshot.catalogue.ids_in(kept)
            )  # or its columns would stay
        _copy(source, path)
        for old in uploaded - {kept}:
            (self._folder / old).unlink()
        writer.forget(self._folder, [kept])
        skipped = self._index([path], columns).skipped
        self._drop(sorted(uploaded - {kept}))
        return replace(self._changes(kept, {id: before[id] for id in leaving}), skipped=[*skipped])

    def _changes(self, name: str, before: dict[str, Document]) -> Submitted:
        """How a file's papers differ from those that they replace, whose decisions they get."""
        snapshot = self._snapshot()
        now = sorted(
            snapshot.documents(snapshot.catalogue.ids_in(name)), key=lambda it: by_number(it.id)
        )
        earlier = _earlier_versions(now, before)
        self._entries.follow({old: id for id, old in earlier.items() if old not in snapshot})
        versions = [(each, before[earlier[each.id]]) for each in now if each.id in earlier]
        updated = sum(replace(new, id=old.id) != old for new, old in versions)
        gone = sorted(before.keys() - earlier.values(), key=by_number)
        return Submitted(
            added=len(now) - len(versions),
            updated=updated,
            removed=len(gone),
            unchanged=len(versions) - updated,
            new=[each.id for each in now if each.id not in earlier],
            changed=[new.id for new, old in versions if _marks(new) != _marks(old)],
            withdrawn=gone,
        )

    def _chosen_before(self, tables: list[Table]) -> Columns:
        """The columns that were chosen for an earlier table, if these tables have them too."""
        for note in self._snapshot().catalogue.files.below((self._folder / UPLOADS).resolve()):
            names = list(filter(None, astuple(note.columns)))
            if names and any(None not in map(table.find, names) for table in tables):
                return note.columns
        return Columns()

    def _add_whole(self, files: dict[Path, Path]) -> Submitted:
        before = self._snapshot()
        names = [path.relative_to(self._folder).as_posix() for path in files]
        digests = {name: one.digest for name in names if (one := before.catalogue.stored(name))}
        known = set(before.ids)
        for path, file in files.items():
            _copy(file, path)
        report, after = self._index(list(files), Columns()), self._snapshot()
        stored = filter(None, map(after.catalogue.stored, digests))
        return Submitted(
            *(report.added, report.updated, report.removed, report.unchanged, list(report.skipped)),
            new=sorted(set(after.ids) - known, key=by_number),
            changed=[one.id for one in stored if one.digest != digests[one.id]],
        )

    def _free_path(self, name: str, replaced: set[str]) -> Path:
        """Two tracks' exports may well have one name."""
        path = self._folder / UPLOADS / name
        paths = (path.with_stem(f"{path.stem} ({n})") if n > 1 else path for n in count(1))
        free = {self._folder / file for file in replaced}
        return next(path for path in paths if path in free or not path.exists())

    def _drop(self, names: list[str]) -> None:
        catalogue = self._snapshot().catalogue
        if ids := [id for name in names for id in catalogue.ids_in(name)]:
            writer.remove(self._folder, ids)
        for name in names:
            (self._folder / name).unlink(missing_ok=True)
        writer.forget(self._folder, names)

    def _roles(self) -> dict[str, FileRole]:
        return {
            path.relative_to(self._folder).as_posix(): role
            for role, folder in FOLDERS.items()
            for path in sorted((self._folder / folder).rglob("*"))
            if path.is_file()
        }

    def _role(self, name: str) -> FileRole:
        if (role := self._roles().get(name)) is None:
            raise NotFoundError(f"no submitted file is named {name!r}. Give its name as listed.")
        return role


def listed_authors(snapshot: Snapshot) -> dict[str, list[Author]]:
    """Papers' authors, from the tables of authors and from such a sheet of an exported workbook."""
    catalogue = snapshot.catalogue
    files = {one.file for id in snapshot.ids if (one := catalogue.stored(id)) and one.file != id}
    handed_in = (catalogue.folder / FOLDERS["authors"]).rglob("*")
    paths = [
        *filter(None, map(catalogue.path_of, sorted(files))),
        *sorted(handed_in, key=lambda path: path.stat().st_mtime_ns),
    ]
    tables = (table for path in paths for table in _tables(path))
    return {id: authors for table in tables for id, authors in authors_in(table).items()}


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as content:
        uploads.save(Sent(target.name, content), target)


def _tables(path: Path) -> list[Table]:
    """A file's sheets, if it is a table that can be read."""
    expected = [*header_names(Columns()), *AUTHOR_TABLE, "correction"]
    with suppress(InputError):
        if suffix_of(path) in TABLES:
            return [sheet.table(expected) for sheet in read_sheets(path, expected)]
    return []


def _read(path: Path, columns: Columns) -> tuple[list[Document], bool]:
    """A file's documents, and whether the file is just one."""
    documents = list(read_sources([path], columns, Workers(1)))
    return documents, len(documents) == 1 and documents[0].id.endswith(path.name)


def _require_same_conference(
    name: str, documents: list[Document], before: dict[str, Document]
) -> None:
    """Decisions go by number, so they must not pass to other papers that are numbered alike."""
    shared = [each for each in documents if each.id in before]
    alike = [each for each in shared if _marks(each) & _marks(before[each.id])]
    if len(shared) >= FEWEST_COMPARED and 2 * len(alike) < len(shared):
        raise InputError(
            f"{name} has other papers under the numbers that are in use, such as "
            f"{next(each.id for each in shared if each not in alike)}. If it is of another "
            "conference, delete these submissions first; if it is last year's, give it as examples."
        )


def _earlier_versions(documents: list[Document], before: dict[str, Document]) -> dict[str, str]:
    """The id that each paper had before. One with no number is known by its title or abstract."""
    earlier = {each.id: each.id for each in documents if each.id in before}
    others = {
        mark: old.id for old in before.values() if old.id not in earlier for mark in _marks(old)
    }
    taken = set(earlier)
    for each in (each for each in documents if each.id not in earlier):
        olds = (others[mark] for mark in sorted(_marks(each)) if mark in others)
        old = next((id for id in olds if id not in taken), None)
        # Two numbers are two papers, however alike.
        if old and ("#" in old or "#" in each.id or plain_id(old) == plain_id(each.id)):
            earlier[each.id] = old
            taken.add(old)
    return earlier


def _marks(document: Document) -> set[str]:
    return {" ".join(part.casefold().split()) for part in (document.title, document.text)} - {""}


def _joined(one: Submitted, other: Submitted) -> Submitted:
    return Submitted(*(getattr(one, name) + getattr(other, name) for name in Submitted.__slots__))
