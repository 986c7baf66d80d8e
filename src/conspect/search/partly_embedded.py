"""Ranking while only some passages have their embeddings.

A score with an embedding cannot be weighed fairly against one without. So words alone decide which
places go to passages that have no vector: each keeps the rank that a fast library would give it.
The embedded passages fill the other places, in the order that words and embeddings give them.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps

import numpy as np

from conspect.errors import ModelError
from conspect.search.request import Mask, Parts, Request, Scored, Statistics
from conspect.store.segment import Rows
from conspect.store.snapshot import Snapshot

PLACE = "(place among all passages)"

Rank = Callable[[Request], Scored]


def with_vectors_so_far(rank: Rank) -> Rank:
    """Let a ranker that can do without embeddings use those that are made."""

    @wraps(rank)
    def ranker(request: Request) -> Scored:
        scored = rank(request)
        if partly := request.snapshot.partly_embedded():
            among = _among_embedded(request, *partly)
            if among.snapshot.model and among.allowed.any():
                with suppress(ModelError):  # the result already says that embeddings are lacking
                    return _interleaved(*partly, scored, rank(among))
        return scored

    return ranker


def _among_embedded(request: Request, snapshot: Snapshot, embedded: Mask) -> Request:
    centre = Statistics.of(snapshot).centre() * snapshot.size / np.count_nonzero(embedded)
    statistics = replace(request.statistics, centre=lambda: centre)
    allowed = request.allowed & embedded
    among = replace(request, snapshot=snapshot, allowed=allowed, statistics=statistics)
    return among.with_fit_models()


def _interleaved(snapshot: Snapshot, embedded: Mask, by_words: Scored, by_both: Scored) -> Scored:
    """Give the embedded passages' scores by words to those that are best by both, in order."""
    by_words, by_both = (each.top(snapshot, len(each.rows)) for each in (by_words, by_both))
    waiting = ~embedded[by_words.rows]
    places = by_words.scores[~waiting][: len(by_both.rows)]
    beyond = by_both.scores[len(places) :] * by_words.scores.min(initial=1)
    given = np.concatenate([places, beyond])
    shift = dict(zip(by_both.rows.tolist(), given - by_both.scores, strict=True))

    def explain(some: Rows) -> Parts:
        parts: Parts = {PLACE: np.array([shift.get(row, 0.0) for row in some.tolist()])}
        for scored, own in ((by_words, ~embedded[some]), (by_both, embedded[some])):
            for name, part in scored.parts(some[own]).items():
                parts.setdefault(name, np.zeros(len(some)))[own] = part
        return parts

    rows = np.concatenate([by_words.rows[waiting], by_both.rows])
    return Scored(rows, np.concatenate([by_words.scores[waiting], given]), explain)
