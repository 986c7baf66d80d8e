"""The term-document matrix, for use in other tools."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from conspect.algebra.rows import count_matrix
from conspect.errors import InputError, LimitError
from conspect.output.files import Saveable, replacing
from conspect.output.tables import write_table
from conspect.records import Source
from conspect.words.word_index import WordIndex

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_CELLS = 5_000_000  # of a table that spells out its zeros
MOST_COLUMNS = 16_000  # about all that a spreadsheet holds


@dataclass(frozen=True, slots=True)
class TermDocumentMatrix(Saveable):
    """How often each term (a row) occurs in each document (a column)."""

    counts: csr_array
    terms: tuple[str, ...]
    documents: tuple[str, ...]

    def save(self, path: Source) -> list[Path]:
        """Write a table (.csv, .xlsx), or Matrix Market (.mtx) with two tables of its names."""
        self._check(matrix_files(target := Path(path)))
        if target.suffix.lower() == ".mtx":
            return self._save_sparse(target)
        if target.suffix.lower() not in (".csv", ".xlsx"):
            raise InputError(
                f"cannot write a matrix to {path}. End its name with .csv, .xlsx or .mtx."
            )
        if len(self.terms) * len(self.documents) > MOST_CELLS or len(self.documents) > MOST_COLUMNS:
            raise LimitError(
                f"{len(self.terms):,} terms by {len(self.documents):,} documents is too large "
                "for a table. Write a .mtx, or raise the minimum count."
            )
        corner = "term"
        while corner in self.documents:
            corner = f"_{corner}"
        rows = zip(self.terms, self.counts.toarray().tolist(), strict=True)
        names = (corner, *self.documents)
        write_table(target, (dict(zip(names, [term, *row], strict=True)) for term, row in rows))
        return [target]

    def _save_sparse(self, target: Path) -> list[Path]:
        from scipy.io import mmwrite

        with replacing(target) as draft, draft.open("wb") as out:
            mmwrite(
                out,
                self.counts,
                comment="rows are terms, columns are documents",
                symmetry="general",
            )
        _, terms, documents = matrix_files(target)
        write_table(terms, ({"term": term} for term in self.terms))
        write_table(documents, ({"document": document} for document in self.documents))
        return [target, terms, documents]


def matrix_files(path: Source) -> list[Path]:
    """The files that saving a matrix under this name writes."""
    target = Path(path)
    names = (".terms.csv", ".documents.csv") if target.suffix.lower() == ".mtx" else ()
    return [target, *map(target.with_suffix, names)]


def term_document_matrix(index: WordIndex, min_count: int) -> TermDocumentMatrix:
    """Counts of the words and terms used at least `min_count` times, in the English documents."""
    tokens, uses = index.tokens, index.uses
    shape = (len(index.keys), len(tokens.ids))
    counts = count_matrix(uses.word, tokens["document"][uses.first], shape).astype(np.int32)
    words, english = (
        np.flatnonzero(index.counts >= min_count),
        np.flatnonzero(tokens["english"]),
    )
    return TermDocumentMatrix(
        counts[words][:, english],
        tuple(index.spellings[word] for word in words),
        tuple(tokens.ids[number] for number in english.tolist()),
    )
