"""The names of categories, labelled examples and corrections, read from what users give."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from conspect.errors import InputError, LimitError
from conspect.reading.jsonl import JSON_LINES, read_objects
from conspect.reading.tables.sheets import TABLES, Sheet, column_key, read_sheets, read_table
from conspect.reading.text import read_text, suffix_of
from conspect.records import Document, Source
from conspect.sorting.results import Names

LABEL_COLUMNS = ("label", "labels", "category", "categories", "track", "track name", "class")
NAME_COLUMNS = (
    "name",
    "names",
    "track name",
    "category name",
    *LABEL_COLUMNS,
    "tracks",
    "topic",
    "title",
)
DESCRIPTION_COLUMNS = ("description", "descriptions", "scope", "keywords", "topics")
MOST_CATEGORIES = 500
LONGEST_SUBTITLE = 4  # words after a dash that still belong to the name, as in "AI - Games"

_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_NUMBERING = re.compile(  # "Track 1: ", "Area B - ", "T3. "
    r"^(?:(?:track|area|topic|theme|session|category)\s+(?:\d+|[a-z]|[ivx]+)|t\d+)"
    r"\s*(?::|[.)]\s|\s[-–—]\s)\s*(?=\S)",
    re.IGNORECASE,
)
_COLON = re.compile(r"\s*(?::\s|:$|\t)\s*")
_DASH = re.compile(r"\s+[-–—]\s+")


def category_key(name: str) -> str:
    """A category's name, without the numbering, case, spacing and marks that people vary."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return _DASH.sub(" - ", _NUMBERING.sub("", plain)).rstrip(",`").removesuffix(".")


@dataclass(slots=True)
class TrainingSet:
    """Names with their descriptions, labelled examples, and examples that have no label yet."""

    names: dict[str, str] = field(default_factory=dict)
    examples: list[tuple[Document, list[str]]] = field(default_factory=list)
    unlabelled: list[Document] = field(default_factory=list)

    def categories(self) -> dict[str, str]:
        """Each category's key and spelling: as it was named, or else as most examples have it."""
        counts = Counter(label for _, labels in self.examples for label in labels)
        spellings = [*sorted(counts, key=lambda label: (counts[label], label)), *self.names]
        return dict(sorted({category_key(name): name for name in spellings}.items()))

    def check(self) -> None:
        count = len(self.categories())
        if count < 2:
            raise InputError(
                f"sorting needs two categories or more, not {count}. Give `names`, or "
                "`examples` with a folder for each category or a `label` for each record."
            )
        if count > MOST_CATEGORIES:
            raise LimitError(
                f"there are {count:,} categories, and {MOST_CATEGORIES} is the most. "
                "Check which column holds them, and name it with `label_column`."
            )

    def add_examples(self, documents: Iterable[Document], column: str | None) -> None:
        """Take documents with their labels. They are put in order, so that file order is moot."""
        ordered = sorted(documents, key=lambda document: (document.id, document.text))
        for document, labels in zip(ordered, labels_of(ordered, column), strict=True):
            if labels:
                self.examples.append((document, labels))
            else:
                self.unlabelled.append(document)


def labels_of(documents: Sequence[Document], column: str | None) -> list[list[str]]:
    """Each document's labels: from a column, or else the folder in which the files part ways."""
    fields = {column_key(name): name for document in documents for name in document.metadata}
    wanted = [
        key for key in map(column_key, [column] if column else LABEL_COLUMNS) if key in fields
    ]
    if wanted:
        return [
            [
                label
                for name, value in document.metadata.items()
                if column_key(name) == wanted[0]
                for label in _split(value)
            ]
            for document in documents
        ]
    labels = [[]] if column else _folders([document.id for document in documents])
    if not any(labels):
        raise InputError(
            f"the examples have no `{column or 'label'}` (their fields: "
            f"{', '.join(fields.values()) or 'none'}). Name the column with `label_column`, "
            "or put the files in a folder for each category."
        )
    return labels


def _split(value: object) -> list[str]:
    parts = value if isinstance(value, list) else [] if value is None else str(value).split(";")
    labels = (_NUMBERING.sub("", " ".join(str(part).split())) for part in parts)
    return list(filter(category_key, labels))


def _folders(ids: list[str]) -> list[list[str]]:
    paths = [id.split("/")[:-1] for id in ids]
    for level in range(max(map(len, paths), default=0)):
        if len({path[level] for path in paths if len(path) > level}) > 1:
            return [path[level : level + 1] for path in paths]
    return [[]]


def read_names(names: Names) -> dict[str, str]:
    """Names and descriptions, from a list, a mapping, lines of text, JSON Lines or a table."""
    if isinstance(names, Mapping):
        pairs = list(names.items())
    elif isinstance(names, Sequence) and not isinstance(names, str):
        pairs = [(name, "") for name in names]
    elif suffix_of(names) in TABLES:
        pairs = _names_in_table(names)
    elif suffix_of(names) in (*JSON_LINES, ".json"):
        pairs = [_name_in_record(names, line, record) for line, record in read_objects(names)]
    elif suffix_of(names) in ("", ".txt", ".md", ".text"):
        return names_in_text(read_text(names))
    else:
        raise InputError(f"cannot read names from {names}. Save it as .txt, .csv, .xlsx or .jsonl.")
    return _distinct(pairs)


def names_in_text(text: str) -> dict[str, str]:
    """A name on each line, with any description after it.

    Lines that begin alike and go on differently, such as "AI: Games" and "AI: Language", are so
    many categories, and what they have in common is part of each name.
    """
    lines = (_LIST_MARK.sub("", line.strip()) for line in text.replace("**", "").splitlines())
    listed = [_NUMBERING.sub("", line) for line in lines if not line.startswith("#")]
    pairs = [_described(line) for line in listed]
    endings = Counter(key for key, about in {(category_key(n), d) for n, d in pairs} if about)
    return _distinct(
        _described(line, len(line) - len(about))
        if endings[category_key(name)] > 1
        else (name, about)
        for line, (name, about) in zip(listed, pairs, strict=True)
    )


def _described(line: str, start: int = 0) -> tuple[str, str]:
    """A line cut at a colon or tab, or else at a dash that no short title follows."""
    if not (cut := _COLON.search(line, start)) and (cut := _DASH.search(line, start)):
        rest = line[cut.end() :]
        if rest[:1].isupper() and "," not in rest and len(rest.split()) <= LONGEST_SUBTITLE:
            cut = None
    return (line[: cut.start()], line[cut.end() :]) if cut else (line, "")


def _distinct(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    described: dict[str, tuple[str, str]] = {}
    for name, description in pairs:
        if key := category_key(name):
            first, earlier = described.get(key, (_NUMBERING.sub("", " ".join(name.split())), ""))
            described[key] = first, " ".join(f"{earlier} {description}".split())
    return dict(described.values())


def _names_in_table(path: Source) -> list[tuple[str, str]]:
    expected = (*NAME_COLUMNS, *DESCRIPTION_COLUMNS)
    table = read_table(path, expected)
    name = table.find(*NAME_COLUMNS)
    if name is None:
        return _names_without_header(path, read_sheets(path)[0])
    described = [at for column in DESCRIPTION_COLUMNS if (at := table.find(column)) is not None]
    if not described and name == 0 and len(table.columns) == 2:
        described = [1]
    for line, row in zip(table.lines, table.rows, strict=True):
        if not row[name] and any(row[at] for at in described):
            raise InputError(f"{path}, line {line}, has a description but no name. Add the name.")
    return [(row[name], " ".join(row[at] for at in described)) for row in table.rows]


def _names_without_header(path: Source, sheet: Sheet) -> list[tuple[str, str]]:
    """Only a plain list can do without a header: a wider table's first row might be one."""
    if any(len(cells) > 1 for _, cells in sheet.rows):
        raise InputError(f"{path} has no column called `name`. Head it with `name,description`.")
    return [(cells[0], "") for _, cells in sheet.rows]


def _name_in_record(path: Source, line: int, record: Mapping[str, object]) -> tuple[str, str]:
    fields = {column_key(key): value for key, value in record.items() if value is not None}
    name = next((fields[key] for key in map(column_key, NAME_COLUMNS) if key in fields), None)
    if name is None:
        raise InputError(f"{path}, line {line}, has no `name`. Give each category one.")
    return str(name), str(fields.get("description", ""))


def read_corrections(path: Source) -> dict[str, str]:
    """The filled cells of a table's `correction` column, by its `document` or `id` column."""
    table = read_table(path, ("document", "id", "correction"))
    document, correction = table.require("document", "id"), table.require("correction")
    # A CSV file's apostrophe keeps a spreadsheet from running such a cell as a formula.
    rows = (
        [re.sub(r"^'(?=[=+@-])", "", row[at]) for at in (document, correction)]
        for row in table.rows
    )
    corrections = {id: category for id, category in rows if category}
    if not corrections:
        raise InputError(
            f"{Path(path)} has no corrections. Write the right category in its `correction` column."
        )
    return corrections
