"""Rankers that join several kinds of evidence: `hybrid`, and the first stage of `auto`.

Each kind puts a pool of candidates forward, and is scaled so that its best candidate scores 1.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from conspect.language.folding import is_unspaced
from conspect.search import dense
from conspect.search.bm25 import Bm25
from conspect.search.exact import HALF_WAY, MATCHES
from conspect.search.expansion import centroid, unit_vectors
from conspect.search.query import Query
from conspect.search.request import Parts, Request, Scored, Scores
from conspect.search.usable_vectors import with_usable_vectors
from conspect.store.arrays import ranges
from conspect.store.matrices import passage_vectors, term_cells
from conspect.store.segment import Rows, find

K1, B = 0.85, 0.5  # passages are short and much alike in length, so both are lower than usual
CONTEXT_WEIGHT = 3.0  # a word of the title or headings, against one of the text
REPEAT_POWER = 0.7  # a long query's repeats say less than their number
EMBEDDING_SHARE = 0.54  # embeddings, against words
MULTILINGUAL_SHARE = 0.25  # the same in other languages, whose models are weaker at search
LITERAL_SHARE = 0.1  # the same for an identifier, which an embedding cannot tell from its parts
DOCUMENT_SHARE = 0.45  # of the words' score: the whole document's subject, against the passage's
FEEDBACK_SHARE = 0.5  # more finds more of many answers, and loses more of single ones
FEEDBACK_PASSAGES = 10
FEEDBACK_TERMS = 120
TEMPERATURE = 0.11  # how far behind the best a passage may score and still give feedback
NEIGHBOUR_SHARE = 0.3  # passages alike tend to be relevant alike; more blurs a single answer
NEIGHBOURS = 5
NEIGHBOURHOOD = 100  # the best passages, among which neighbours are sought
SELF_SIMILARITY = 0.05  # a passage with no neighbour much nearer than this keeps its own score
VECTOR_SIMILARITY = 0.6  # embeddings, against words, in telling which passages are alike
NEAREST = 30  # passages nearest by embedding, which show what it already understands
RESIDUAL_POWER = 0.25  # how far the words' score turns to the terms that those passages lack
RESIDUAL_FLOOR = 0.2  # bounds the gain of a term that none of them has
LEAST_SPREAD = 0.1  # of cosines: a tiny library's best must not seem certain
SYMBOL_SHARE = 0.4  # an operator in a question, against its words and embedding together
MENTION_SHARE = 0.6  # the same for a document that it names; the answer may lie in another
NAME_SHARE = 2.0  # a query that is only a name wants that document, whatever else matches
LATER_PASSAGES = 0.1  # of that share, beyond the document's opening

NAME = "(document's name)"
DOCUMENT, FEEDBACK, SIMILAR = "(document)", "(feedback terms)", "(similar passages)"


class _Evidence(NamedTuple):
    """One kind of evidence: its share, its candidates, its score for any rows, and its name.

    Evidence from the query's own terms has a function that splits the score instead of a name.
    """

    share: float
    pool: Rows
    score: Callable[[Rows], Scores]
    name: str | Callable[[Rows], Parts]
    least: float = 1e-9


@with_usable_vectors
def hybrid(request: Request) -> Scored:
    """BM25 and the cosine of embeddings, in nearly equal parts. Without embeddings, BM25 alone."""
    return _joined([_words(request, request.query, 1 - EMBEDDING_SHARE), *_embeddings(request)])


@with_usable_vectors
def auto(request: Request) -> Scored:
    """Passage, document and embedding; then pseudo feedback; then smoothing among neighbours."""
    query, words, embeddings = _topical(request), 1 - EMBEDDING_SHARE, _embeddings(request)
    if embeddings:
        query = _residual(request, query, _joined(embeddings).top(request.snapshot, NEAREST).rows)
    evidence = [
        _words(request, query, words * (1 - DOCUMENT_SHARE)),
        _documents(request, query, words * DOCUMENT_SHARE),
        *embeddings,
        *_looked_up(request),
    ]
    top = _joined(evidence).top(request.snapshot, FEEDBACK_PASSAGES)
    if request.query.lookup and request.query.lookup.is_name:  # feedback would only blur it
        return _joined(evidence)
    if len(top.rows) < 2:
        return top
    cells = unit_vectors(request.snapshot, request.statistics, top.rows, CONTEXT_WEIGHT)
    trust = np.exp((top.scores / max(top.scores[0], 1e-9) - 1) / TEMPERATURE)
    feedback = Query("", *centroid(cells, trust, FEEDBACK_TERMS))
    share = sum(kind.share for kind in evidence) * FEEDBACK_SHARE / (1 - FEEDBACK_SHARE)
    evidence.append(_words(request, feedback, share)._replace(name=FEEDBACK))
    return _smoothed(request, _joined(evidence))


def _topical(request: Request) -> Query:
    """Weigh each term by how often it recurs where it occurs, as a subject's words do."""
    query = request.query
    if not query.english and any(map(is_unspaced, query.text)):  # characters recur in any text
        return query
    df, occurrences = request.statistics.frequencies(query.terms)
    return replace(query, weights=query.weights**REPEAT_POWER * (occurrences + 1) / (df + 0.5))


def _residual(request: Request, query: Query, nearest: Rows) -> Query:
    """Weigh up the terms that the embedding overlooks, so that words and vectors err apart."""
    cells = term_cells(request.snapshot, nearest)
    df = np.append(np.bincount(cells.columns), 0)[find(cells.terms, query.terms)]
    understood = df / df.max(initial=1)
    return replace(query, weights=query.weights / (understood + RESIDUAL_FLOOR) ** RESIDUAL_POWER)


def _scorer(request: Request) -> Bm25:
    return Bm25(request.snapshot, request.statistics, K1, B, CONTEXT_WEIGHT)


def _words(request: Request, query: Query, share: float) -> _Evidence:
    scorer = _scorer(request)
    every = scorer.passages(query)
    pool = dense.strongest(every, request.allowed, dense.pool_size(request))
    return _Evidence(share, pool, lambda rows: every[rows], lambda rows: scorer.parts(query, rows))


def _documents(request: Request, query: Query, share: float) -> _Evidence:
    every, owners = _scorer(request).documents(query), request.snapshot.owners
    return _Evidence(share, np.empty(0, np.int64), lambda rows: every[owners[rows]], DOCUMENT)


def _embeddings(request: Request) -> list[_Evidence]:
    if request.snapshot.model is None:
        return []
    space = dense.Centred(request)
    vector = space.query(dense.vector_of(request))
    usual = EMBEDDING_SHARE if request.query.english else MULTILINGUAL_SHARE
    share = LITERAL_SHARE if request.query.literal else usual
    score = partial(space.cosines, vector)
    return [_Evidence(share, dense.nearest(request, vector), score, dense.MEANING, LEAST_SPREAD)]


def _looked_up(request: Request) -> Iterator[_Evidence]:
    """The passages that have the query's symbols, and those of the documents that it names."""
    if (lookup := request.query.lookup) is None:
        return
    size, starts = dense.pool_size(request), request.snapshot.document_starts
    if lookup.matches is not None:
        scores = lookup.matches / (lookup.matches + HALF_WAY)
        pool = dense.strongest(scores, request.allowed, size)
        yield _Evidence(SYMBOL_SHARE * bool(len(pool)), pool, scores.__getitem__, MATCHES)
    if len(lookup.documents):
        named = np.zeros(request.snapshot.rows, np.float32)
        named[ranges(starts[lookup.documents], starts[lookup.documents + 1])] = LATER_PASSAGES
        named[starts[lookup.documents]] = 1
        pool = dense.strongest(named, request.allowed, size)
        share = NAME_SHARE if lookup.is_name else MENTION_SHARE
        if not lookup.is_name:
            named = np.sign(named)
        yield _Evidence(share, pool, named.__getitem__, NAME)


def _joined(evidence: Sequence[_Evidence]) -> Scored:
    rows = np.unique(np.concatenate([kind.pool for kind in evidence]))
    values = [kind.score(rows) for kind in evidence]
    total = sum(kind.share for kind in evidence)
    scales = [
        kind.share / total / float(value.max(initial=kind.least))
        for kind, value in zip(evidence, values, strict=True)
    ]

    def explain(some: Rows) -> Parts:
        parts: Parts = {}
        for kind, scale in zip(evidence, scales, strict=True):
            own: Parts = (
                {kind.name: kind.score(some)} if isinstance(kind.name, str) else kind.name(some)
            )
            parts |= {name: scale * part for name, part in own.items()}
        return parts

    return Scored(rows, np.array(scales) @ np.array(values), explain)


def _similarity(request: Request, rows: Rows) -> Scores:
    """How alike each two passages are, by their words and any embeddings."""
    cells = unit_vectors(request.snapshot, request.statistics, rows, CONTEXT_WEIGHT)
    shared = np.bincount(cells.columns, minlength=len(cells.terms)) > 1
    kept = shared[cells.columns]
    words = np.zeros((len(rows), shared.sum()), np.float32)
    words[cells.owners[kept], np.cumsum(shared)[cells.columns[kept]] - 1] = cells.counts[kept]
    similarity: Scores = words @ words.T
    if (vectors := passage_vectors(request.snapshot, rows)) is None:
        return similarity
    centred = dense.Centred(request).passages(vectors)
    near = np.maximum(centred @ centred.T, 0) ** 3  # cubed, cosines are as sparse as those of words
    return np.asarray((1 - VECTOR_SIMILARITY) * similarity + VECTOR_SIMILARITY * near)


def _smoothed(request: Request, scored: Scored) -> Scored:
    """Mix each of the best passages' scores with those of its like in other documents."""
    top = scored.top(request.snapshot, NEIGHBOURHOOD)
    owners = request.snapshot.owners[top.rows]
    similarity = _similarity(request, top.rows) * (owners[:, None] != owners)
    similarity *= similarity >= np.sort(similarity, axis=1)[:, -NEIGHBOURS:][:, :1]
    np.fill_diagonal(similarity, SELF_SIMILARITY)
    shift = np.zeros(len(scored.rows))
    around = similarity @ top.scores / similarity.sum(axis=1)
    shift[scored.rows.searchsorted(top.rows)] = NEIGHBOUR_SHARE * (around - top.scores)
    return Scored(
        scored.rows,
        scored.scores + shift,
        lambda some: scored.parts(some) | {SIMILAR: shift[scored.rows.searchsorted(some)]},
    )
