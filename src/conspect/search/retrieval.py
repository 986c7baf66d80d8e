"""From a query to ranked rows: filter, score, expand and score again, weigh, cut."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from conspect.algebra.threads import in_threads
from conspect.indexing.workers import Workers
from conspect.search import expansion, models
from conspect.search.attributes import among, passing, weighed
from conspect.search.bm25 import MOST_PRUNED, Bm25, bm25
from conspect.search.boolean import boolean
from conspect.search.dense import dense
from conspect.search.fusion import auto, hybrid
from conspect.search.options import Options, require_count, require_query
from conspect.search.phrases import holding
from conspect.search.query import Query, parse, parse_all
from conspect.search.request import Request, Scored, Statistics
from conspect.store.snapshot import Snapshot

Ranker = Callable[[Request], Scored]
Ranking = list[tuple[str, float]]
"""Documents' ids with their scores, best first."""

WEIGHED_CANDIDATES = 1000  # other attributes can lift a passage from this far down
BATCH_QUERIES = 640  # ranked in one call of the kernel
_NOTHING = Scored(np.empty(0, np.int64), np.empty(0))

_LIKELIHOODS: dict[str, models.Model] = {
    "dirichlet": partial(models.query_likelihood, models.dirichlet),
    "rm3": partial(models.query_likelihood, models.dirichlet),
    "jelinek-mercer": partial(models.query_likelihood, models.jelinek_mercer),
    "add-one": partial(models.query_likelihood, models.add_one),
    "two-stage": partial(models.query_likelihood, models.two_stage),
    "document-likelihood": models.document_likelihood,
    "bernoulli": models.bernoulli,
    "poisson": models.poisson,
    "poisson-interpolated": partial(models.poisson_mixture, models.raw, 1.0),
    "poisson-two-stage": partial(models.poisson_mixture, models.dirichlet, models.SECOND_STAGE),
    "poisson-per-term": models.poisson_per_term,
}


def _concept(request: Request) -> Scored:
    from conspect.concepts.ranking import score_passages

    scores = score_passages(request.snapshot, request.workers, request.query.text)
    rows = np.flatnonzero((scores > 0) & request.allowed)
    return Scored(rows, scores[rows], lambda some: {"(concepts)": scores[some]})


_RANKERS: dict[str, Ranker] = {
    "auto": auto,
    "hybrid": hybrid,
    "dense": dense,
    "bm25": bm25,
    "tfidf": partial(models.score, models.tfidf),
    "concept": _concept,
    "boolean": boolean,
    **{name: partial(models.score, model) for name, model in _LIKELIHOODS.items()},
}


def request_for(snapshot: Snapshot, text: str, options: Options, workers: Workers) -> Request:
    """The request for a query as typed, among the passages that pass the options' filters."""
    require_query(text)
    allowed = passing(snapshot, options.where)
    if options.documents:
        allowed = allowed & among(snapshot, options.documents)
    return Request(snapshot, parse(text), options, allowed, Statistics.of(snapshot), workers)


def retrieve(request: Request, n: int, *, by_document: bool = False) -> Scored:
    """The best `n` passages in order, or the best passage of each of the best `n` documents."""
    require_count(n)
    snapshot, options = request.snapshot, request.options
    if options.ranker != "boolean":
        for phrase in dict.fromkeys(request.query.phrases):
            request = replace(request, allowed=holding(snapshot, phrase, among=request.allowed))
    if not request.allowed.any():
        return _NOTHING
    if options.ranker == "rm3" or options.expand:
        request = replace(request, query=expanded(request))
    depth = max(n, WEIGHED_CANDIDATES) if options.weights else n
    while True:
        scored = _RANKERS[options.ranker](replace(request, depth=depth))
        top = (weighed(request, scored) if options.weights else scored).top(
            snapshot, n, by_document=by_document
        )
        if len(top.rows) == n or len(scored.rows) < depth or depth >= snapshot.size:
            return top
        depth = 2 * len(scored.rows) * n // len(top.rows)  # too few documents had all the passages


def expanded(request: Request) -> Query:
    """The query with the terms that its best passages, or the thesaurus, add to it."""
    ranker = request.options.ranker
    if request.options.expand == "thesaurus":
        return expansion.by_thesaurus(request)
    first = _RANKERS[ranker](replace(request, depth=expansion.RM3_PASSAGES))
    return expansion.rm3(request, first, likelihoods=ranker in _LIKELIHOODS)


def rank_documents(
    snapshot: Snapshot, texts: Sequence[str], options: Options, workers: Workers, n: int
) -> list[Ranking]:
    """Each query's best `n` documents."""
    require_count(n)
    for text in texts:
        require_query(text)
    if not texts or not snapshot.size:
        return [[] for _ in texts]
    first = request_for(snapshot, texts[0], options, workers)
    if options == Options("bm25", None, options.where, {}, options.parameters) and n <= MOST_PRUNED:
        # While one thread is in the kernel, another parses its queries or builds its results.
        batches = [texts[at : at + BATCH_QUERIES] for at in range(0, len(texts), BATCH_QUERIES)]
        ranked = in_threads(partial(_rank_together, first, n), batches, workers.jobs)
        return [ranking for batch in ranked for ranking in batch]
    rankings = []
    for query in parse_all(texts):
        rankings.append(ranking_of(replace(first, query=query), n))
        workers.report("queries", len(rankings), len(texts))
    return rankings


def ranking_of(request: Request, n: int) -> Ranking:
    """One query's best `n` documents."""
    top = retrieve(request, n, by_document=True)
    return list(zip(request.snapshot.ids_of(top.rows), top.scores.tolist(), strict=True))


def _rank_together(request: Request, n: int, texts: Sequence[str]) -> list[Ranking]:
    queries = parse_all(texts)
    rows, scores = Bm25.of(request).best(queries, request.allowed, n, by_document=True)
    found = scores > 0
    pairs = list(zip(request.snapshot.ids_of(rows[found]), scores[found].tolist(), strict=True))
    ends = np.cumsum(found.sum(axis=1)).tolist()
    rankings = [pairs[start:end] for start, end in pairwise([0, *ends])]
    for number in queries.phrases:
        rankings[number] = ranking_of(replace(request, query=queries[number]), n)
    return rankings


def explanations(snapshot: Snapshot, scored: Scored) -> list[dict[str, float]]:
    """For each row, what each word or other evidence added to its score, most first."""
    parts = scored.parts(scored.rows) if len(scored.rows) else {}
    terms = [name for name in parts if isinstance(name, int)]
    words = dict(zip(terms, snapshot.spellings(np.array(terms, np.uint64)), strict=True))
    labels = [words[name] if isinstance(name, int) else name for name in parts]
    return [
        dict(sorted(((k, v) for k, v in zip(labels, row, strict=True) if v), key=lambda p: -p[1]))
        for row in np.array(list(parts.values())).reshape(len(parts), len(scored.rows)).T.tolist()
    ]
