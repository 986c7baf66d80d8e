"""The concept-based similarity of a query to passages, and of a document to the others."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.corpus import Corpus
from conspect.concepts.counting import OCCURRENCES
from conspect.concepts.tables import Table
from conspect.concepts.weights import (
    ConceptCounts,
    concept_counts,
    concept_weights,
    document_counts,
    grouped_counts,
)
from conspect.language.analysis import analyze
from conspect.numeric import idf
from conspect.records import Document
from conspect.store.arrays import Arrays, ranges

if TYPE_CHECKING:
    from conspect.indexing.workers import Workers
    from conspect.store.snapshot import Snapshot

Scores = NDArray[np.float64]


def score_passages(snapshot: Snapshot, workers: Workers, query: str) -> Scores:
    """The query's similarity to each row of the snapshot: 0 where they share no concept."""
    corpus = Corpus(snapshot, workers)
    table = corpus.table(OCCURRENCES)

    def build() -> Arrays:
        counts = grouped_counts(table, _passage_rows(snapshot, table), snapshot.rows)
        return _postings(counts, snapshot.size)

    postings = corpus.cached("postings by passage", OCCURRENCES, build)
    asked = Document("query", query)
    return _scores(concept_counts([(asked, analyze(asked))]), table, postings, snapshot.rows)


def score_documents(snapshot: Snapshot, workers: Workers, document_id: str) -> Scores:
    """A document's similarity to each of `snapshot.ids`, its own included."""
    corpus = Corpus(snapshot, workers)
    own = document_counts(Corpus(snapshot, workers, [document_id]).table(OCCURRENCES))
    table, size = corpus.table(OCCURRENCES), len(snapshot.ids)
    postings = corpus.cached(
        "postings by document", OCCURRENCES, lambda: _postings(document_counts(table), size)
    )
    return _scores(own, table, postings, size)


def _passage_rows(snapshot: Snapshot, table: Table) -> NDArray[np.int64]:
    """The row of the passage in which each occurrence begins."""
    rows = np.empty(len(table["document"]), np.int64)
    bounds = np.searchsorted(table["document"], np.arange(len(table.ids) + 1))
    for number, document in enumerate(table.ids):
        own, span = snapshot.rows_of(document), slice(*bounds[number : number + 2])
        starts = [passage.start for passage in snapshot.passages(own)]
        rows[span] = own.start + np.searchsorted(starts[1:], table["start"][span], "right")
    return rows


def _postings(counts: ConceptCounts, texts: int) -> Arrays:
    rarity = idf(counts.df, texts)  # under the paper's, a concept that all texts hold cannot match
    weights, ratios = concept_weights(counts, "combined", rarity).tocsc(), counts.ratio.tocsc()
    return {
        "idf": rarity,
        "starts": weights.indptr.astype(np.int64),
        "texts": weights.indices.astype(np.int32),
        "weights": weights.data.astype(np.float32),
        "ratios": ratios.data.astype(np.float32),
    }


def _scores(asked: ConceptCounts, table: Table, postings: Arrays, size: int) -> Scores:
    found = [table.names("concept").find(concept) for concept in asked.concepts]
    known = np.array([number is not None for number in found], bool)
    columns = np.array([number for number in found if number is not None], np.int64)
    rarity = np.zeros(len(found))
    rarity[known] = postings["idf"][columns]
    weights, ratios = (
        concept_weights(asked, "combined", rarity).data[known],
        asked.ratio.data[known],
    )
    starts, ends = postings["starts"][columns], postings["starts"][columns + 1]
    entries = ranges(starts, ends)
    shares = np.maximum(np.repeat(ratios, ends - starts), postings["ratios"][entries])
    products = shares * np.repeat(weights, ends - starts) * postings["weights"][entries]
    return np.bincount(postings["texts"][entries], products, size).astype(np.float64)
