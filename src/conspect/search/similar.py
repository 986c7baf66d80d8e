"""Which documents are like this one?"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from conspect.errors import InputError
from conspect.indexing.workers import Workers
from conspect.search import expansion
from conspect.search.options import Options, require_count
from conspect.search.query import Query
from conspect.search.request import Request, Statistics
from conspect.search.results import Similar
from conspect.search.retrieval import retrieve
from conspect.store.matrices import document_vectors
from conspect.store.snapshot import Snapshot

QUERY_TERMS = 60  # a document's strongest terms: more blur its subject, and cost time


def similar(snapshot: Snapshot, workers: Workers, id: str, ranker: str, n: int) -> list[Similar]:
    """The documents that a ranker finds when a document's terms and embedding are the query."""
    require_count(n)
    if ranker == "concept":
        return _by_concepts(snapshot, workers, id, n)
    if ranker == "boolean":
        raise InputError("the boolean ranker needs a typed query. Choose another ranker.")
    rows, statistics = np.array(snapshot.rows_of(id)), Statistics.of(snapshot)
    cells = expansion.unit_vectors(snapshot, statistics, rows)
    terms, weights = expansion.centroid(cells, snapshot.lengths[rows, 0], QUERY_TERMS)
    query = Query("", terms, weights / (weights.mean() if len(weights) else 1))
    if (vectors := document_vectors(snapshot, [id])) is not None:
        query = replace(query, vector=vectors[0])
    others = snapshot.live.copy()
    others[rows] = False
    request = Request(snapshot, query, Options(ranker), others, statistics, workers)
    top = retrieve(request, n, by_document=True)
    return [
        Similar(passage.document, passage.title, score)
        for passage, score in zip(snapshot.passages(top.rows), top.scores.tolist(), strict=True)
    ]


def _by_concepts(snapshot: Snapshot, workers: Workers, id: str, n: int) -> list[Similar]:
    from conspect.concepts.ranking import score_documents

    scores, ids = score_documents(snapshot, workers, id), snapshot.ids
    order = np.argsort(-scores, kind="stable")[: n + 1]
    found = [(ids[at], float(scores[at])) for at in order if scores[at] > 0 and ids[at] != id]
    return [Similar(other, snapshot.document(other).title, score) for other, score in found[:n]]
