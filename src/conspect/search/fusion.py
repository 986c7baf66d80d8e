"""Rankers that join several kinds of evidence: `hybrid`, and the first stage of `auto`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from conspect.search.bm25 import Bm25
from conspect.search.dense import (
    MEANING,
    cosines,
    mean_cosine,
    nearest,
    pool_size,
    strongest,
    vector_of,
)
from conspect.search.request import Parts, Request, Scored, Scores
from conspect.store.segment import Rows

K1, B = 0.9, 0.6
CONTEXT_WEIGHT = 2.0
FEEDBACK_PASSAGES = 10
FEEDBACK_TERMS = 100
TEMPERATURE = 0.15


def hybrid(request: Request) -> Scored:
    """BM25 and the cosine of embeddings in equal parts. Without embeddings, BM25 alone."""
    snapshot, query = request.snapshot, request.query
    scorer = replace(Bm25.of(request), k1=K1, b=B)
    every = scorer.passages(query)
    rows = strongest(every, request.allowed, pool_size(request))
    others: Parts = {}
    if snapshot.model:
        vector = vector_of(request)
        rows = np.union1d(rows, nearest(request, vector))
        others[MEANING] = scaled(cosines(snapshot, vector, rows), mean_cosine(request, vector)) / 2
    scale = (0.5 if others else 1.0) / (every[rows].max(initial=0) or 1)

    def parts(some: Rows) -> Parts:
        terms = {term: scale * part for term, part in scorer.parts(query, some).items()}
        return terms | {name: part[rows.searchsorted(some)] for name, part in others.items()}

    return Scored(rows, sum(others.values(), scale * every[rows]), parts)


def auto(request: Request) -> Scored:
    """The best measured first stage."""
    return hybrid(request)


def scaled(scores: Scores, mean: float) -> Scores:
    """Scores on a scale where the collection's mean is 0 and the best is 1."""
    return (scores - mean) / max(float(scores.max(initial=mean)) - mean, 0.1)
