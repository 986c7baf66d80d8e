"""Findings as the rows of a table: one for each document, or one for each finding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from conspect.extraction.results import Extracted, Rows

Row = dict[str, Any]

SENTENCES = " (sentences)"  # ends the name of a column that backs the one it is named after
HEADERS: dict[Rows, tuple[str, ...]] = {  # of a table without rows
    "document": ("document",),
    "finding": ("document", "role", "text", "start", "end", "confidence", "fired", "sentence"),
}


def table(results: Sequence[Extracted], rows: Rows, roles: Iterable[str] = ()) -> list[Row]:
    """The rows of either kind. The given roles get a column even if nothing fills them."""
    return by_document(results, roles) if rows == "document" else by_finding(results)


def by_document(results: Sequence[Extracted], roles: Iterable[str] = ()) -> list[Row]:
    """A column for each role and relation, and beside it the sentences that back its cells."""
    found = {extraction.role for result in results for extraction in result.extractions}
    found |= {relation.label for result in results for relation in result.relations}
    names = sorted({*roles, *found})
    rows = []
    for result in results:
        cells: dict[str, list[tuple[str, str]]] = {name: [] for name in names}
        for extraction in result.extractions:
            cells[extraction.role].append((extraction.text, extraction.sentence))
        for relation in result.relations:
            pair = f"{relation.head_text} → {relation.tail_text}"
            cells[relation.label].append((pair, relation.sentence))
        row = {"document": result.document}
        for name in names:
            row[_column(name)] = "; ".join(dict.fromkeys(_line(text) for text, _ in cells[name]))
        for name in names:
            row[f"{name}{SENTENCES}"] = "\n".join(
                dict.fromkeys(backing for _, backing in cells[name])
            )
        rows.append(row)
    return rows


def by_finding(results: Iterable[Extracted]) -> list[Row]:
    """A row for each extraction and relation. A relation's head is its `text`."""
    rows: list[Row] = []
    for result in results:
        rows += [
            _row(result.document, e.role, e.text, (e.start, e.end))
            | {"confidence": e.confidence, "fired": e.fired, "sentence": e.sentence}
            for e in result.extractions
        ]
        rows += [
            _row(result.document, r.label, r.head_text, r.head)
            | {"confidence": r.confidence, "fired": "", "sentence": r.sentence}
            | {"tail": _line(r.tail_text), "tail_start": r.tail[0], "tail_end": r.tail[1]}
            for r in result.relations
        ]
    return rows


def _row(document: str, label: str, text: str, span: tuple[int, int]) -> Row:
    return {
        "document": document,
        "role": label,
        "text": _line(text),
        "start": span[0],
        "end": span[1],
    }


def _column(role: str) -> str:
    return f"{role} (role)" if role == "document" else role


def _line(text: str) -> str:
    return " ".join(text.split())
