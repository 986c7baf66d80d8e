"""Annotations as a spreadsheet: a column for each role, or a relation in each row."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from conspect.errors import InputError
from conspect.extraction.examples.example import Example, Filler, Link, label_key, occurrences
from conspect.extraction.examples.json_records import relation_label, truth
from conspect.extraction.tables import COMPANIONS, ROLE, SENTENCES
from conspect.reading.tables.row_documents import TEXT_COLUMNS
from conspect.reading.tables.sheets import Table, column_key, read_table
from conspect.records import Columns, Document

NAME_COLUMNS = ("document", "file", "filename", "id")
FOUND_SHARE = 0.5  # a column with fewer of its strings in the texts holds notes, not a role

_NOTHING = frozenset({"", "-", "–", "—", "n/a", "#n/a", "none", "null"})

Finder = Callable[[str], Document]
"""Gives the document that a row names. The message of its `InputError` follows a line number."""


def read_example_table(
    path: Path, columns: Columns, find: Finder, roles: Sequence[str]
) -> tuple[list[Example], list[str]]:
    """An example for each row, and notes on the columns that were left out."""
    text_names = [columns.text] if columns.text else TEXT_COLUMNS
    id_names = [columns.id] if columns.id else NAME_COLUMNS
    table = read_table(path, [*text_names, *id_names, *roles, "head", "tail", "label"])
    text, name = table.find(*text_names), table.find(*id_names)
    if text is None and (name is None or columns.text):
        raise InputError(f"{path} {table.lacks(text_names[0])}")
    if name is not None and text is None and table.find("event") is not None:
        table = _by_document(table, name)
    relevance = table.find("relevant")
    relation = [table.find(column) for column in ("head", "tail", "label")]
    examples = []
    for line, row in zip(table.lines, table.rows, strict=True):
        try:
            own = f"{path.name}:{line}" if name is None or not row[name] else row[name]
            quoted = "" if text is None else row[text]
            # A row with no text names its document, unless it marks nothing either.
            blank = text is not None and not any(c for at, c in enumerate(row) if at != name)
            document = Document(own, quoted) if quoted or blank else find(own)
            cells = [row[at] for at in relation if at is not None]
            links = (_link(document.text, *cells),) if len(cells) == len(relation) else ()
            relevant = None if relevance is None else truth(row[relevance])
        except InputError as error:
            raise InputError(f"{path}, line {line}, {error}") from None
        examples.append(Example(document, links=links, relevant=relevant, asked=bool(links)))
    if None not in relation:
        return examples, []
    others = {at for at, column in enumerate(table.columns) if not column.endswith(COMPANIONS)}
    if any(column.endswith(SENTENCES) for column in table.columns):  # one that `extract` wrote
        others -= {table.find("event"), table.find("confidence")}
    others -= {text, name, relevance, table.find("title")}
    return _with_fillers(table, examples, [table.require(role) for role in roles], sorted(others))


def _by_document(table: Table, name: int) -> Table:
    """An event that was merged across documents is an example in each of them."""
    lines, rows = [], []
    for line, row in zip(table.lines, table.rows, strict=True):
        for document in row[name].split("; "):
            lines.append(line)
            rows.append([*row[:name], document, *row[name + 1 :]])
    return replace(table, lines=lines, rows=rows)


def _link(text: str, head: str, tail: str, label: str) -> Link:
    """The relation between the two strings' closest occurrences."""
    for wanted in (head, tail):
        if not occurrences(wanted, text):
            raise InputError(f"has {wanted[:40]!r}, which is not in its text. Copy it from there.")
    pairs = [(a, b) for a in occurrences(head, text) for b in occurrences(tail, text) if a != b]
    if not label or not pairs:
        raise InputError("lacks a label, or has one span twice. Give a head, a tail and a label.")
    return Link(relation_label(label), *min(pairs, key=lambda pair: abs(pair[0][0] - pair[1][0])))


def _with_fillers(
    table: Table, examples: list[Example], named: list[int], others: list[int]
) -> tuple[list[Example], list[str]]:
    fillers: list[list[Filler]] = [[] for _ in examples]
    left_out = []
    for column in named or others:
        cells = [
            list(_fillers(table.columns[column].removesuffix(ROLE), row[column]))
            for row in table.rows
        ]
        found = [
            any(occurrences(mention, example.document.text) for mention in filler.mentions)
            for example, cell in zip(examples, cells, strict=True)
            for filler in cell
        ]
        if not named and sum(found) < FOUND_SHARE * len(found):
            left_out.append(table.columns[column])
            continue
        for own, cell in zip(fillers, cells, strict=True):
            own += cell
    notes = [
        f"left out the column {name!r}: most of its strings are not in the texts. "
        "Separate strings with semicolons, or name the columns to learn as `roles`."
        for name in left_out
    ]
    return [
        Example(example.document, fillers=tuple(own), relevant=example.relevant)
        for example, own in zip(examples, fillers, strict=True)
    ], notes


def _fillers(role: str, cell: str) -> Iterator[Filler]:
    """Semicolons and line breaks separate fillers, and bars the mentions of one filler."""
    for part in re.split(r"[;\n]", cell):
        mentions = tuple(
            m for each in part.split("|") if (m := each.strip()).lower() not in _NOTHING
        )
        if mentions:
            yield Filler(role, mentions)


def read_word_lists(path: Path) -> dict[str, list[str]]:
    """A table with a column for each class, or with the columns `class` and `word`."""
    table = read_table(path, ("class", "word"))
    name, word = table.find("class", "role", "type"), table.find("word", "seed", "phrase")
    if name is None or word is None:
        pairs = [pair for row in table.rows for pair in zip(table.columns, row, strict=True)]
    else:
        pairs = [(row[name], row[word]) for row in table.rows]
    spellings: dict[str, str] = {}
    lists: dict[str, list[str]] = {}
    for label, cell in pairs:
        for filler in _fillers(label, cell) if label else ():
            own = spellings.setdefault(column_key(label_key(label)), label)
            lists.setdefault(own, []).extend(filler.mentions)
    return lists
