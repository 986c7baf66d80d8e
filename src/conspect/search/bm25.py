"""BM25 straight from the postings: for every passage, every document, or only the best few."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.kernels import kernel
from conspect.search.query import Query
from conspect.search.request import Mask, Parts, Request, Scored, Statistics
from conspect.store.arrays import starts_of
from conspect.store.segment import Hashes, Rows, Segment, find
from conspect.store.snapshot import Snapshot

MOST_PRUNED = 100  # hits; for more, keeping them sorted costs more than skipping postings saves
LOOK_UP_COST = 16  # postings that can be scanned in the time of one binary search

Floats = NDArray[np.float32]


class _Curve(NamedTuple):
    """A passage's half-way count is `base + slope * length`. Context terms count `1 + extra`."""

    base: np.float32
    slope: np.float32
    extra: np.float32


class _Postings(NamedTuple):
    starts: Rows
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]
    lengths: Floats


class _Field(NamedTuple):
    """A segment's rows as contestants. Those of one group yield one hit between them."""

    allowed: Mask
    ties: Hashes
    groups: NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class Bm25:
    """BM25 over a snapshot. A term in the title or headings counts `context` times."""

    snapshot: Snapshot
    statistics: Statistics
    k1: float
    b: float
    context: float = 1.0

    @classmethod
    def of(cls, request: Request) -> Bm25:
        """With the parameters that a request names."""
        parameters = request.options.parameters
        return cls(request.snapshot, request.statistics, parameters.k1, parameters.b)

    def passages(self, query: Query) -> Floats:
        """Every row's score, dead rows too."""
        scores = np.zeros(self.snapshot.rows, np.float32)
        weights = self._weights(query.terms, query.weights)
        for segment in self.snapshot.segments:
            terms = segment.find_terms(query.terms)
            _add(scores[segment.first :], _postings(segment), terms, weights, self._curve())
        return scores

    def documents(self, query: Query) -> Floats:
        """Every numbered document's score, with its passages taken as one text."""
        snapshot = self.snapshot
        lengths, mean = snapshot.memo("document lengths", lambda: _document_lengths(snapshot))
        scores = np.zeros(len(lengths), np.float32)
        weights, curve = self._weights(query.terms, query.weights), self._curve(mean)
        for segment in snapshot.segments:
            postings = _postings(segment)._replace(lengths=lengths)
            terms, owners = segment.find_terms(query.terms), snapshot.owners[segment.first :]
            _add_by_document(scores, postings, owners, terms, weights, curve)
        return scores

    def parts(self, query: Query, rows: Rows) -> Parts:
        """What each term adds to these rows."""
        parts: Parts = {}
        lengths, curve = self.snapshot.lengths[rows], self._curve()
        weights = self._weights(query.terms, query.weights)
        for term, weight in zip(query.terms.tolist(), weights, strict=True):
            holders, counts = self.snapshot.postings(term)
            places, parts[term] = find(holders, rows), np.zeros(len(rows))
            for at in np.flatnonzero(places >= 0):
                (count, in_context), (length, context) = counts[places[at]], lengths[at]
                parts[term][at] = weight * _gain(count, in_context, length, context, curve)
        return parts

    def best(
        self, queries: Sequence[Query], allowed: Mask, n: int, *, by_document: bool = False
    ) -> tuple[Rows, Floats]:
        """Each query's best `n` rows, at most `MOST_PRUNED`, in order. Unused places score 0."""
        snapshot = self.snapshot
        terms = np.concatenate([query.terms for query in queries])
        weights = self._weights(terms, np.concatenate([query.weights for query in queries]))
        bounds = starts_of(np.array([len(query.terms) for query in queries]))
        rows = np.zeros((len(snapshot.segments), len(queries), n), np.int64)
        scores = np.zeros(rows.shape, np.float32)
        for at, segment in enumerate(snapshot.segments):
            own = slice(segment.first, segment.first + segment.size)
            groups = snapshot.owners[own] if by_document else np.empty(0, np.int32)
            field = _Field(allowed[own], snapshot.ties[own], groups)
            asked = (bounds, segment.find_terms(terms), weights)
            _best(_postings(segment), self._curve(), field, asked, (rows[at], scores[at]))
            rows[at] += segment.first
        flat_rows, flat_scores = np.hstack(list(rows)), np.hstack(list(scores))
        if len(snapshot.segments) < 2:
            return flat_rows, flat_scores
        order = np.lexsort((snapshot.ties[flat_rows], -flat_scores))[:, :n]
        return np.take_along_axis(flat_rows, order, 1), np.take_along_axis(flat_scores, order, 1)

    def _weights(self, terms: Hashes, weights: NDArray[np.float64]) -> Floats:
        return (weights * self.statistics.idf(terms)).astype(np.float32)

    def _curve(self, mean_length: float | None = None) -> _Curve:
        slope = self.k1 * self.b / (mean_length or self.statistics.mean_length)
        return _Curve(*np.array([self.k1 * (1 - self.b), slope, self.context - 1], np.float32))


def bm25(request: Request) -> Scored:
    """The `bm25` ranker."""
    scorer, query = Bm25.of(request), request.query
    if request.depth <= MOST_PRUNED:
        (rows,), (scores,) = scorer.best([query], request.allowed, request.depth)
        rows, scores = rows[scores > 0], scores[scores > 0]
    else:
        every = scorer.passages(query)
        rows = np.flatnonzero((every > 0) & request.allowed)
        scores = every[rows]
    return Scored(rows, scores, lambda some: scorer.parts(query, some))


def _postings(segment: Segment) -> _Postings:
    names = ("posting_starts", "posting_rows", "posting_counts", "lengths")
    return _Postings(*(segment.arrays[name] for name in names))


def _document_lengths(snapshot: Snapshot) -> tuple[Floats, float]:
    firsts = snapshot.document_starts[:-1]
    lengths = np.add.reduceat(snapshot.lengths, firsts)
    return lengths, max(float(lengths[snapshot.live[firsts], 0].mean(dtype=float)), 1.0)


@kernel
def _gain(count: float, in_context: float, length: float, context: float, curve: _Curve) -> float:
    """The share of a term's weight that a passage earns: below 1, and less when it is long."""
    weighted = np.float32(count) + curve.extra * np.float32(in_context)
    half_way = curve.base + curve.slope * (length + curve.extra * context)
    return weighted / (weighted + half_way)  # type: ignore[return-value]


@kernel
def _gain_at(postings: _Postings, place: int, curve: _Curve) -> float:
    at = np.uint64(place)  # an unsigned index spares the check for a negative one
    row = np.uint32(postings.rows[at])
    counts, lengths = postings.counts, postings.lengths
    return _gain(counts[at, 0], counts[at, 1], lengths[row, 0], lengths[row, 1], curve)


@kernel
def _add(scores: Floats, postings: _Postings, terms: Rows, weights: Floats, curve: _Curve) -> None:
    for number in np.argsort(-weights, kind="mergesort"):  # as `_best` adds, for the same sums
        if terms[number] >= 0:
            for at in range(postings.starts[terms[number]], postings.starts[terms[number] + 1]):
                row = np.uint32(postings.rows[np.uint64(at)])
                scores[row] += weights[number] * _gain_at(postings, at, curve)


@kernel
def _add_by_document(
    scores: Floats,
    postings: _Postings,
    owners: NDArray[np.int32],
    terms: Rows,
    weights: Floats,
    curve: _Curve,
) -> None:
    for number in range(len(terms)):
        if terms[number] < 0:
            continue
        at, end = postings.starts[terms[number]], postings.starts[terms[number] + 1]
        while at < end:
            owner, count, in_context = owners[postings.rows[at]], 0, 0
            while at < end and owners[postings.rows[at]] == owner:
                count += postings.counts[at, 0]
                in_context += postings.counts[at, 1]
                at += 1
            length, context = postings.lengths[owner, 0], postings.lengths[owner, 1]
            scores[owner] += weights[number] * _gain(count, in_context, length, context, curve)


@kernel
def _keep_best(
    candidates: NDArray[np.uint32], totals: Floats, field: _Field, rows: Rows, scores: Floats
) -> None:
    """Fill `rows` and `scores` with the best allowed candidates, in order."""
    scores[:] = 0
    last, floor = len(rows) - 1, np.float32(0)
    for row in candidates:
        score = totals[row]
        if score < floor or not field.allowed[row]:
            continue
        at = last
        for place in range(last if len(field.groups) else 0):
            if not scores[place] or field.groups[rows[place]] == field.groups[row]:
                at = place
                break
        end = at + 1
        while at >= 0 and (
            score > scores[at] or (score == scores[at] and field.ties[row] < field.ties[rows[at]])
        ):
            if at + 1 < end:
                rows[at + 1], scores[at + 1] = rows[at], scores[at]
            at -= 1
        if at + 1 < end:
            rows[at + 1], scores[at + 1] = row, score
            floor = scores[last]


@kernel
def _best(
    postings: _Postings,
    curve: _Curve,
    field: _Field,
    asked: tuple[Rows, Rows, Floats],
    out: tuple[Rows, Floats],
) -> None:
    """MaxScore, a term at a time. Once the terms left cannot lift a new row into the best, they
    are only looked up for the rows that still stand a chance."""
    bounds, terms, weights = asked
    totals = np.zeros(len(field.allowed), np.float32)
    touched = np.empty(len(totals) + 1, np.uint32)
    for number in range(len(bounds) - 1):
        rows, scores = out[0][number], out[1][number]
        own = slice(bounds[number], bounds[number + 1])
        left = np.float32(1.0001) * (weights[own] * (terms[own] >= 0)).sum()  # above any rounding
        count, spent, closed = 0, np.float32(0), False
        for index in bounds[number] + np.argsort(-weights[own], kind="mergesort"):
            if terms[index] < 0:
                continue
            weight = weights[index]
            start, end = postings.starts[terms[index]], postings.starts[terms[index] + 1]
            if spent > left and 4 * (end - start) > count:
                _keep_best(touched[:count], totals, field, rows, scores)
                closed = scores[-1] > left
                count = _prune(touched[:count], totals, scores[-1] - left) if closed else count
            if not closed:
                count = _enter(postings, (start, end), weight, curve, totals, touched, count)
            elif LOOK_UP_COST * count < end - start:
                for row in touched[:count]:
                    at = _place_of(postings.rows, start, end, row)
                    if postings.rows[at] == row:
                        totals[row] += weight * _gain_at(postings, at, curve)
            else:
                for at in range(start, end):
                    row = np.uint32(postings.rows[np.uint64(at)])
                    if totals[row]:
                        totals[row] += weight * _gain_at(postings, at, curve)
            left -= weight
            spent += weight
        _keep_best(touched[:count], totals, field, rows, scores)
        for row in touched[:count]:
            totals[row] = 0


@kernel
def _enter(
    postings: _Postings,
    span: tuple[int, int],
    weight: float,
    curve: _Curve,
    totals: Floats,
    touched: NDArray[np.uint32],
    count: int,
) -> int:
    """Add a term to every row that has it, list the rows that are new, and count all listed."""
    for at in range(span[0], span[1]):
        row = np.uint32(postings.rows[np.uint64(at)])
        touched[np.uint64(count)] = row
        count += totals[row] == 0
        totals[row] += weight * _gain_at(postings, at, curve)
    return count


@kernel
def _place_of(rows: NDArray[np.int32], start: int, end: int, row: int) -> int:
    """The last place that holds this row or a lower one, found without a branch to mispredict."""
    size = end - start
    while size > 1:
        half = size >> 1
        start += half * (rows[np.uint64(start + half)] <= row)
        size -= half
    return start


@kernel
def _prune(candidates: NDArray[np.uint32], totals: Floats, floor: float) -> int:
    """Move the candidates that reach the floor to the front, count them, and clear the others."""
    count = 0
    for at in range(len(candidates)):
        row = candidates[at]
        kept = totals[row] >= floor
        candidates[count] = row
        totals[row] *= kept
        count += kept
    return count
