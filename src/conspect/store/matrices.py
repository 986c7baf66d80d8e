"""A snapshot's documents and passages as matrices of terms and of embeddings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conspect.numeric import unit
from conspect.records import Document
from conspect.store.segment import Hashes, Rows
from conspect.store.snapshot import Snapshot

Vectors = NDArray[np.float32]


class TermCells(NamedTuple):
    """A sparse matrix of some passages by their terms, without stop words, sorted by passage."""

    owners: Rows
    columns: Rows
    counts: NDArray[np.float64]
    terms: Hashes


def whole_text(document: Document) -> str:
    """A document's text, after its title unless it begins with that."""
    if document.text.lstrip("# ").startswith(document.title):
        return document.text
    return f"{document.title}\n{document.text}"


def term_cells(snapshot: Snapshot, rows: Rows, context_weight: float = 1.0) -> TermCells:
    """The indexed counts of a few passages: quick enough for every query."""
    owners, terms, counts = [np.empty(0, np.int64)], [np.empty(0, np.uint64)], [np.empty(0)]
    for segment, places, local in snapshot.split(rows):
        cells = segment.cells(local)
        numbers = segment.arrays["term_of"][cells.words]
        kept = ~segment.arrays["stops"][numbers]
        owners.append(places[cells.owners[kept]])
        terms.append(segment.arrays["terms"][numbers[kept]])
        counts.append((cells.counts + (context_weight - 1.0) * cells.context_counts)[kept])
    distinct, columns = np.unique(np.concatenate(terms), return_inverse=True)
    width = max(len(distinct), 1)
    merged, cell_of = np.unique(np.concatenate(owners) * width + columns, return_inverse=True)
    totals = np.bincount(cell_of, np.concatenate(counts)).astype(np.float64)
    return TermCells(merged // width, merged % width, totals, distinct)


def passage_vectors(snapshot: Snapshot, rows: ArrayLike) -> Vectors | None:
    """Unit embeddings of passages. None in a library without embeddings, or an empty one."""
    if snapshot.model is None or not snapshot.segments:
        return None
    wanted = np.asarray(rows, np.int64)
    vectors = np.empty((len(wanted), snapshot.segments[0].arrays["vectors"].shape[1]), np.float32)
    for segment, places, local in snapshot.split(wanted):
        vectors[places] = segment.vectors(local)
    return vectors


def document_vectors(snapshot: Snapshot, ids: Sequence[str] | None = None) -> Vectors | None:
    """Unit embeddings of documents: the mean of their passages', weighted by length."""
    none = passage_vectors(snapshot, [])
    if none is None:
        return None
    wanted = snapshot.ids if ids is None else ids
    vectors = np.empty((len(wanted), none.shape[1]), np.float32)
    for number, id in enumerate(wanted):
        rows = np.array(snapshot.rows_of(id))
        vectors[number] = (snapshot.lengths[rows, 0] + 1) @ passage_vectors(snapshot, rows)
    return unit(vectors)
