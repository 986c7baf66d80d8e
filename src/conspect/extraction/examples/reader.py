"""The files and folders in which users bring examples, seed words and word lists."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

from conspect.errors import InputError, NotFoundError
from conspect.extraction.examples.bio_and_brat import BIO, is_bio, read_bio, read_brat
from conspect.extraction.examples.example import Example, with_one_spelling
from conspect.extraction.examples.json_records import example_of
from conspect.extraction.examples.spreadsheets import read_example_table, read_word_lists
from conspect.indexing.sources import read_sources
from conspect.indexing.workers import Workers
from conspect.reading.folders import FoundFile, walk
from conspect.reading.jsonl import JSON_LINES, read_objects
from conspect.reading.tables.row_documents import record_documents
from conspect.reading.tables.sheets import TABLES
from conspect.reading.text import read_text, suffix_of
from conspect.reading.values import KnownIds
from conspect.records import Columns, Document, Skipped, Source

Lists = dict[str, list[str]]


@dataclass
class ExampleReader:
    """Reads examples, and gathers `notes` on what it left out.

    `documents` gives the documents that annotations name instead of quoting. `roles` limits the
    roles that are read.
    """

    workers: Workers
    documents: Callable[[], Iterable[Document]] = tuple
    columns: Columns = field(default_factory=Columns)
    roles: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)

    def examples(self, source: Source) -> list[Example]:
        """The examples in a file or folder, in an order that does not depend on the file's."""
        path = Path(source)
        if not path.exists():
            raise NotFoundError(f"{source} does not exist. Check the path.")
        found = list(self._folder(path) if path.is_dir() else self._file(path))
        if not found:
            raise InputError(f"{source} holds no examples. Add some, or name another file.")
        return in_order(example.only(self.roles) for example in with_one_spelling(found))

    def texts(self, source: Source, relevant: bool | None = None) -> list[Example]:
        """Any documents, as examples with no more than their relevance."""
        documents = read_sources([source], self.columns, self.workers, self._note_skipped)
        return in_order(Example(document, relevant=relevant) for document in documents)

    def _note_skipped(self, skipped: Skipped) -> None:
        self.notes.append(str(skipped))

    def _folder(self, folder: Path) -> Iterator[Example]:
        sides = {child.name.lower(): child for child in folder.iterdir() if child.is_dir()}
        if "relevant" in sides and "irrelevant" in sides:
            yield from self.texts(sides["relevant"], True) + self.texts(sides["irrelevant"], False)
            return
        for file in walk(folder):
            if isinstance(file, FoundFile) and suffix_of(file.name) == ".ann":
                yield read_brat(file.path, file.name.removesuffix(".ann") + ".txt")
            elif isinstance(file, FoundFile) and suffix_of(file.name) in (*BIO, *JSON_LINES):
                yield from self._file(file.path)

    def _file(self, path: Path) -> Iterable[Example]:
        suffix = suffix_of(path)
        if suffix in (*JSON_LINES, ".json"):
            return self._records(path)
        if suffix == ".ann":
            return [read_brat(path, path.with_suffix(".txt").name)]
        if suffix not in TABLES or (suffix == ".tsv" and is_bio(path)):
            return read_bio(path)
        examples, notes = read_example_table(path, self.columns, self._named, self.roles)
        self.notes += notes
        return examples

    def _records(self, path: Path) -> Iterator[Example]:
        for line, record in read_objects(path):
            [read] = record_documents(path.name, [(line, dict(record))], self.columns)
            name = record.get("document", record.get("id"))
            if isinstance(read, Skipped) and name is None:
                raise InputError(read.message)
            try:
                marked = any(record.get(field) for field in ("roles", "spans", "extractions"))
                unquoted = isinstance(read, Skipped) or (marked and not read.text.strip())
                document = self._named(str(name)) if unquoted else read
                assert isinstance(document, Document)
                yield example_of(record, Document(document.id, document.text))
            except InputError as error:
                raise InputError(f"{path}, line {line}, {error}") from None

    def _named(self, name: str) -> Document:
        found = self._by_name.get(name) or self._by_name.get(self._known.meant_by(_loose(name)), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"names {name!r}, as do {found[0].id} and {found[1].id}. Add its folder."
            )
        raise InputError(
            f"has no text, and no document is named {name[:80]!r}. "
            "Add its text, or say where it is with `documents`."
        )

    @cached_property
    def _known(self) -> KnownIds:
        return KnownIds(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, list[Document]]:
        """Each document under its id, and under each end of its path with or without the suffix."""
        documents = list(self.documents())
        names: dict[str, list[Document]] = {}
        for document in documents:
            parts = _loose(document.id).split("/")
            ends = ["/".join(parts[first:]) for first in range(len(parts))]
            for name in {*ends, *(re.sub(r"\.\w{1,5}$", "", end) for end in ends)}:
                names.setdefault(name, []).append(document)
        return names | {document.id: [document] for document in documents}


def _loose(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./").casefold()


def in_order(examples: Iterable[Example]) -> list[Example]:
    """One example for each text, with all that is marked in it, in the order of the texts."""
    merged: dict[str, Example] = {}
    for example in examples:
        text = example.document.text
        merged[text] = merged[text].joined(example) if text in merged else example
    return [merged[text] for text in sorted(merged) if text.strip()]


def word_lists(given: Source | Iterable[Source] | Mapping[str, Sequence[str]]) -> Lists:
    """Words by class, from a mapping, or from tables and text files.

    A text file has lines such as `Vehicle: truck, van`, or else is one class, named as the file,
    with a word or phrase on each line.
    """
    if isinstance(given, Mapping):
        return _filled({name: [w] if isinstance(w, str) else list(w) for name, w in given.items()})
    lists: Lists = {}
    for path in map(Path, [given] if isinstance(given, str | PathLike) else given):
        own = _filled(read_word_lists(path) if suffix_of(path) in TABLES else _text_lists(path))
        if not own:
            raise InputError(f"{path} holds no words. Write lines such as `Vehicle: truck, van`.")
        for name, words in own.items():
            lists.setdefault(name, []).extend(words)
    return lists


def _filled(lists: Lists) -> Lists:
    return {name: kept for name, words in lists.items() if (kept := list(filter(str.strip, words)))}


def _text_lists(path: Path) -> Lists:
    lines = [line.strip() for line in read_text(path).split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    if not lines or ":" not in lines[0]:
        return {path.stem: lines}
    lists: Lists = {}
    name = path.stem
    for line in lines:
        before, colon, words = line.rpartition(":")
        name = before.strip() if colon else name
        lists.setdefault(name, []).extend(word.strip() for word in re.split(r"[,;\t]", words))
    return lists
