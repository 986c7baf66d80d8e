"""BM25 straight from the postings: for every passage, every document, or only the best few."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conspect.algebra.threads import in_threads
from conspect.search import bm25_kernels
from conspect.search.bm25_kernels import Curve, Eligible, Floats, Postings
from conspect.search.query import Queries, Query
from conspect.search.request import Mask, Parts, Request, Scored, Statistics
from conspect.store.segment import Hashes, Rows, Segment, find
from conspect.store.snapshot import Snapshot

MOST_PRUNED = 100  # hits; for more, keeping them sorted costs more than skipping postings saves
FEW_ROWS = 150_000  # scoring all of these is as quick as pruning
MANY_QUERIES = 100  # in a batch, for which it pays to work out every posting's gain first
THREAD_QUERIES = 256  # that a thread takes at a time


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
        order = np.argsort(-weights, kind="stable")  # as `best` adds, for the same sums
        for segment in self.snapshot.segments:
            asked = (segment.find_terms(query.terms[order]), weights[order])
            bm25_kernels.add(scores[segment.first :], _postings(segment), *asked, self._curve())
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
            bm25_kernels.add_by_document(scores, postings, owners, (terms, weights), curve)
        return scores

    def parts(self, query: Query, rows: Rows) -> Parts:
        """What each term adds to these rows."""
        parts: Parts = {}
        lengths, curve = self.snapshot.lengths[rows], self._curve()
        weights = self._weights(query.terms, query.weights)
        for term, weight in zip(query.terms.tolist(), weights, strict=True):
            held, counts = self.snapshot.postings(term)
            places, parts[term] = find(held, rows), np.zeros(len(rows))
            for at in np.flatnonzero(places >= 0):
                (count, in_context), (length, context) = counts[places[at]], lengths[at]
                parts[term][at] = weight * bm25_kernels.gain(
                    count, in_context, length, context, curve
                )
        return parts

    def best(
        self,
        queries: Queries,
        allowed: Mask,
        n: int,
        *,
        by_document: bool = False,
        jobs: int | None = 1,
    ) -> tuple[Rows, Floats]:
        """Each query's best `n` rows, at most `MOST_PRUNED`, in order. Unused places score 0."""
        snapshot = self.snapshot
        terms, places = np.unique(queries.terms, return_inverse=True)
        weights = (queries.weights * self.statistics.idf(terms)[places]).astype(np.float32)
        sizes = np.diff(queries.bounds)
        # Each query's terms, heaviest first. This is `lexsort`, in a third of its time.
        order = np.argsort(np.repeat(np.arange(len(sizes)), sizes) - 1j * weights, kind="stable")
        rows = np.zeros((len(snapshot.segments), len(sizes), n), np.int64)
        scores = np.zeros(rows.shape, np.float32)
        for at, segment in enumerate(snapshot.segments):
            own = slice(segment.first, segment.first + segment.size)
            groups = snapshot.owners[own] if by_document else np.empty(0, np.int32)
            eligible = Eligible(allowed[own], snapshot.ties[own], groups)
            asked = (queries.bounds, segment.find_terms(terms)[places[order]], weights[order])
            self._fill(segment, eligible, asked, (rows[at], scores[at]), jobs)
            rows[at] += segment.first
        flat_rows, flat_scores = np.hstack(list(rows)), np.hstack(list(scores))
        if len(snapshot.segments) < 2:
            return flat_rows, flat_scores
        order = np.lexsort((snapshot.ties[flat_rows], -flat_scores))[:, :n]
        return np.take_along_axis(flat_rows, order, 1), np.take_along_axis(flat_scores, order, 1)

    def _fill(
        self,
        segment: Segment,
        eligible: Eligible,
        asked: tuple[Rows, Rows, Floats],
        out: tuple[Rows, Floats],
        jobs: int | None,
    ) -> None:
        """Write each query's best rows in one segment. Threads share a large batch."""
        postings, curve, count = _postings(segment), self._curve(), len(out[0])
        is_ahead = count >= MANY_QUERIES and segment.size <= FEW_ROWS
        gains = self._gains(segment) if is_ahead else None
        share = count if is_ahead and jobs == 1 else THREAD_QUERIES  # each call awaits the GIL

        def fill(first: int) -> None:
            end = first + share
            some, top = (
                (asked[0][first : end + 1], *asked[1:]),
                (out[0][first:end], out[1][first:end]),
            )
            if gains is None:
                bm25_kernels.best(postings, curve, eligible, some, top)
            else:
                totals = np.zeros(segment.size, np.float32)
                bm25_kernels.best_from_gains(postings, gains, eligible, some, totals, top)

        if count <= share:
            fill(0)
        else:
            list(in_threads(fill, range(0, count, share), jobs))

    def _gains(self, segment: Segment) -> Floats:
        """Every posting's gain, kept for the last parameters that were used."""
        curve, last = (
            self._curve(),
            self.snapshot.memo(f"gains {segment.first}", dict[Curve, Floats]),
        )
        if (gains := last.get(curve)) is None:
            last.clear()
            gains = np.empty(len(segment.arrays["posting_rows"]), np.float32)
            bm25_kernels.gains(_postings(segment), curve, gains)
            last[curve] = gains
        return gains

    def _weights(self, terms: Hashes, weights: NDArray[np.float64]) -> Floats:
        return (weights * self.statistics.idf(terms)).astype(np.float32)

    def _curve(self, mean_length: float | None = None) -> Curve:
        slope = self.k1 * self.b / (mean_length or self.statistics.mean_length)
        return Curve(*np.array([self.k1 * (1 - self.b), slope, self.context - 1], np.float32))


def bm25(request: Request) -> Scored:
    """The `bm25` ranker."""
    scorer, query = Bm25.of(request), request.query
    if request.depth <= MOST_PRUNED and request.snapshot.rows > FEW_ROWS:
        (rows,), (scores,) = scorer.best(Queries.of(query), request.allowed, request.depth)
        rows, scores = rows[scores > 0], scores[scores > 0]
    else:
        every = scorer.passages(query)
        rows = np.flatnonzero((every > 0) & request.allowed)
        scores = every[rows]
    return Scored(rows, scores, lambda some: scorer.parts(query, some))


def best_documents(request: Request, queries: Queries, n: int) -> tuple[Rows, Floats]:
    """The best row of each of the best `n` documents for each query."""
    return Bm25.of(request).best(
        queries, request.allowed, n, by_document=True, jobs=request.workers.jobs
    )


def _postings(segment: Segment) -> Postings:
    names = ("posting_starts", "posting_rows", "posting_counts", "lengths")
    return Postings(*(segment.arrays[name] for name in names))


def _document_lengths(snapshot: Snapshot) -> tuple[Floats, float]:
    firsts = snapshot.document_starts[:-1]
    lengths = np.add.reduceat(snapshot.lengths, firsts)
    return lengths, max(float(lengths[snapshot.live[firsts], 0].mean(dtype=float)), 1.0)
