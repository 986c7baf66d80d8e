"""Finds the passages whose embeddings lie nearest to a query's."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from conspect.errors import InputError
from conspect.language.embeddings import embedder
from conspect.native import native
from conspect.numeric import unit
from conspect.search.request import Mask, Request, Scored
from conspect.store.segment import Rows
from conspect.store.snapshot import Snapshot
from conspect.store.vectors import signs_of

MEANING = "(meaning)"
POOL = 300  # candidates from each kind of evidence; beyond them, a passage never wins
EXACT_ROWS = 50_000  # up to here every vector is compared; beyond, their signs are compared first
SHORTLIST = 5_000  # rows that the signs pass on: recall against the time to score them exactly
FEW_ROWS = 50  # a library this small is centred half-way, or its own passages would cancel out
QUERY_CENTRING = 0.75  # a query has less of the collection's common subject than a passage has
_BINS = 2048
_STEPS = 32_000  # a query's vector is rounded to 16 bits, so that sums are exact in any order

Floats = NDArray[np.float32]


@lru_cache(maxsize=256)
def embed_query(model: str, text: str) -> Floats:
    """A query's unit vector. The later stages of one search ask for it again."""
    return np.asarray(embedder(model).embed([text])[0])


def vector_of(request: Request) -> Floats:
    """The vector that a request searches with."""
    if request.snapshot.model is None:
        raise InputError(
            "this library has no embeddings yet. Choose another `ranker`, or index with `embed`."
        )
    query = request.query
    return embed_query(request.snapshot.model, query.text) if query.vector is None else query.vector


def pool_size(request: Request) -> int:
    """How many candidates each kind of evidence puts forward."""
    return max(POOL, request.depth)


def cosines(snapshot: Snapshot, vector: Floats, rows: Rows) -> Floats:
    """The cosine of each of these passages with a unit vector."""
    found = np.empty(len(rows), np.float32)
    rounded = np.rint(vector * _STEPS).astype(np.int16)
    for segment, places, local in snapshot.split(rows):
        dots = np.empty(len(local), np.float32)
        _dots(segment.arrays["vectors"], segment.arrays["scales"], local, rounded, dots)
        found[places] = dots
    return found


class Centred:
    """Embeddings less the collection's mean, which says only what all its passages are about."""

    def __init__(self, request: Request) -> None:
        self._snapshot, size = request.snapshot, request.statistics.passages
        self._centre = (request.statistics.centre() * size / (size + FEW_ROWS)).astype(np.float32)

    def query(self, vector: Floats) -> Floats:
        """A query's unit vector in this space."""
        return unit(vector - QUERY_CENTRING * self._centre)

    def passages(self, vectors: Floats) -> Floats:
        """Passages' unit vectors in this space."""
        return unit(vectors - self._centre)

    def cosines(self, query: Floats, rows: Rows) -> Floats:
        """The cosine of each of these passages with a query that is in this space."""
        centre = np.broadcast_to(self._centre, query.shape)
        squares = 1 - 2 * cosines(self._snapshot, centre, rows) + centre @ centre
        above = cosines(self._snapshot, query, rows) - centre @ query
        return np.asarray(above / np.sqrt(np.maximum(squares, 1e-6)))


def nearest(request: Request, vector: Floats) -> Rows:
    """A pool of the allowed rows nearest to a vector, ascending."""
    snapshot, count = request.snapshot, pool_size(request)
    if snapshot.size <= EXACT_ROWS:
        rows = np.flatnonzero(request.allowed)
    else:
        planes = signs_of(np.array([vector, np.abs(vector) - np.median(np.abs(vector))]))
        agreement = np.empty(snapshot.rows, np.float32)
        for segment in snapshot.segments:
            _agree(segment.arrays["signs"], planes, agreement[segment.first :])
        rows = strongest(agreement, request.allowed, max(SHORTLIST, 4 * count))
    return rows[strongest(cosines(snapshot, vector, rows) + 1, np.ones(len(rows), np.bool_), count)]


def dense(request: Request) -> Scored:
    """The `dense` ranker: the cosine of embeddings."""
    vector = vector_of(request)
    rows = nearest(request, vector)
    return Scored(
        rows,
        cosines(request.snapshot, vector, rows),
        lambda some: {MEANING: cosines(request.snapshot, vector, some)},
    )


def strongest(scores: Floats, allowed: Mask, count: int) -> Rows:
    """The allowed places with the highest positive scores: `count`, and any that nearly tie."""
    places, bins = np.empty(len(scores) + 1, np.int64), np.zeros(_BINS + 1, np.int64)
    scores, allowed = np.ascontiguousarray(scores), np.ascontiguousarray(allowed)
    return places[: _strongest(scores, allowed, count, bins, places)].copy()


@native
def _strongest(scores: Floats, allowed: Mask, count: int, bins: Rows, places: Rows) -> int:
    highest, size = np.float32(0), 0
    for at in range(len(scores)):
        kept = allowed[at] & (scores[at] > 0)
        places[np.uint64(size)] = at
        size += kept
        highest = max(highest, scores[at] * kept)
    if size <= count:
        return size
    scale = np.float32(_BINS) / highest
    for at in places[:size]:
        bins[np.uint32(scores[np.uint64(at)] * scale)] += 1
    lowest = _BINS
    while bins[lowest] < count:
        bins[lowest - 1] += bins[lowest]
        lowest -= 1
    chosen = 0
    for number in range(size):
        if np.uint32(scores[np.uint64(places[number])] * scale) >= lowest:
            places[chosen] = places[number]
            chosen += 1
    return chosen


@native
def _dots(
    vectors: NDArray[np.int8], scales: Floats, rows: Rows, query: NDArray[np.int16], dots: Floats
) -> None:
    for at in range(len(rows)):
        vector, total = vectors[rows[at]], np.int32(0)
        for dimension in range(len(query)):
            total = np.int32(total + np.int32(vector[dimension]) * np.int32(query[dimension]))
        dots[at] = total * scales[rows[at]] / _STEPS


@native
def _ones(bits: np.uint64) -> np.uint64:
    """Count the bits that are set. LLVM knows this idiom, and emits one instruction for it."""
    bits = bits - ((bits >> np.uint64(1)) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (bits * np.uint64(0x0101010101010101)) >> np.uint64(56)


@native
def _agree(signs: NDArray[np.uint64], planes: NDArray[np.uint64], out: Floats) -> None:
    """Count the signs that agree with the query's, thrice where its value is large."""
    for row in range(len(signs)):
        total = np.uint64(1)
        for word in range(signs.shape[1]):
            same = ~(signs[row, word] ^ planes[0, word])
            total += _ones(same) + np.uint64(2) * _ones(same & planes[1, word])
        out[row] = total
