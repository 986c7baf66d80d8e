"""Ranking where only some passages have an embedding that can be used.

The others still wait for theirs, or are in a language that the model does not know. A score with
an embedding cannot be weighed fairly against one without. So words alone decide which places go to
those passages: each keeps the rank that a fast library would give it. The rest fill the other
places, in the order that words and embeddings give them.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps

import numpy as np

from conspect.errors import ModelError
from conspect.language.embeddings import DEFAULT_MODEL
from conspect.language.languages import ENGLISH
from conspect.search.request import Mask, Parts, Request, Scored, Statistics
from conspect.store.segment import Rows
from conspect.store.snapshot import Snapshot

PLACE = "(place among all passages)"

Rank = Callable[[Request], Scored]


def with_usable_vectors(rank: Rank) -> Rank:
    """Let a ranker that can do without embeddings use those that it may."""

    @wraps(rank)
    def ranker(request: Request) -> Scored:
        among = _among_understood(_among_embedded(request))
        if among is request:
            return rank(request)
        by_words = rank(replace(request, snapshot=request.snapshot.without_embeddings()))
        if among.snapshot.model and among.allowed.any():
            with suppress(ModelError):  # the result already says that embeddings are lacking
                return interleaved(among.snapshot, among.allowed, by_words, rank(among))
        return by_words

    return ranker


def _among_embedded(request: Request) -> Request:
    if not (partly := request.snapshot.partly_embedded()):
        return request
    snapshot, embedded = partly
    centre = Statistics.of(snapshot).centre() * snapshot.size / np.count_nonzero(embedded)
    statistics = replace(request.statistics, centre=lambda: centre)
    allowed = request.allowed & embedded
    among = replace(request, snapshot=snapshot, allowed=allowed, statistics=statistics)
    return among.with_fit_models()


def _among_understood(request: Request) -> Request:
    snapshot = request.snapshot
    if snapshot.model != DEFAULT_MODEL or snapshot.languages.keys() <= {ENGLISH}:
        return request
    return replace(request, allowed=request.allowed & snapshot.written_in(ENGLISH))


def interleaved(snapshot: Snapshot, movable: Mask, first: Scored, better: Scored) -> Scored:
    """Give the movable rows' first scores to those that a better ranking of them prefers."""
    first, better = (each.top(snapshot, len(each.rows)) for each in (first, better))
    fixed = ~movable[first.rows]
    places = first.scores[~fixed][: len(better.rows)]
    beyond = better.scores[len(places) :] * first.scores.min(initial=1)
    given = np.concatenate([places, beyond])
    shift = dict(zip(better.rows.tolist(), given - better.scores, strict=True))

    def explain(some: Rows) -> Parts:
        parts: Parts = {PLACE: np.array([shift.get(row, 0.0) for row in some.tolist()])}
        for scored, own in ((first, ~movable[some]), (better, movable[some])):
            for name, part in scored.parts(some[own]).items():
                parts.setdefault(name, np.zeros(len(some)))[own] += part
        return parts

    rows = np.concatenate([first.rows[fixed], better.rows])
    return Scored(rows, np.concatenate([first.scores[fixed], given]), explain)
