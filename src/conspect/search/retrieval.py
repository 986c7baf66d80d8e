"""From a query or a document to ranked rows: filter, score, expand and score again, weigh, cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from math import ceil

import numpy as np

from conspect.algebra.threads import in_threads
from conspect.errors import InputError
from conspect.garbage import collecting_later
from conspect.indexing.workers import Workers
from conspect.language.embeddings import DEFAULT_MODEL
from conspect.language.languages import ENGLISH
from conspect.search import expansion
from conspect.search.attributes import among, passing, weighed
from conspect.search.bm25 import FEW_ROWS, MOST_PRUNED, Bm25
from conspect.search.exact import by_matches, containing, occurrences, symbols_of
from conspect.search.lookups import looked_up
from conspect.search.multilingual import parse_for
from conspect.search.options import Options, require_count, require_query
from conspect.search.query import Query
from conspect.search.rankers import load
from conspect.search.request import Request, Scored, Statistics
from conspect.search.results import Similar
from conspect.store.matrices import document_vectors
from conspect.store.snapshot import Snapshot

Ranking = list[tuple[str, float]]
"""Documents' ids with their scores, best first."""

WEIGHED_CANDIDATES = 1000  # other attributes can lift a passage from this far down
LEAST_HALVED = 3000  # queries; for fewer, a second batch costs more than it saves
BATCH_QUERIES = 20_000  # parsed together, so that each of their words is stemmed once
SIMILAR_TERMS = 60  # a document's strongest terms: more blur its subject, and cost time
FOREIGN_SHARE = 0.9  # under 1, since a name's stem is not as rare in every language
_NO_QUERY = Query("", np.empty(0, np.uint64), np.empty(0))
_NOTHING = Scored(np.empty(0, np.int64), np.empty(0))


def concept(request: Request) -> Scored:
    """The `concept` ranker: the concept-based similarity of a passage to the query."""
    from conspect.concepts.weights import score_passages

    scores = score_passages(request.snapshot, request.workers, request.query.text)
    rows = np.flatnonzero((scores > 0) & request.allowed)
    return Scored(rows, scores[rows], lambda some: {"(concepts)": scores[some]})


def request_for(snapshot: Snapshot, text: str, options: Options, workers: Workers) -> Request:
    """The request for a query as typed, among the passages that pass the options' filters."""
    require_query(text)
    return _filtered(snapshot, options, workers).asking(text)


def _filtered(snapshot: Snapshot, options: Options, workers: Workers) -> Request:
    allowed = passing(snapshot, options.where)
    if options.documents:
        allowed = allowed & among(snapshot, options.documents)
    return Request(snapshot, _NO_QUERY, options, allowed, Statistics.of(snapshot), workers)


def retrieve(request: Request, n: int, *, by_document: bool = False) -> Scored:
    """The best `n` passages in order, or the best passage of each of the best `n` documents."""
    require_count(n)
    snapshot, options = request.snapshot, request.options
    if options.traits.answers:
        request = _without_false_friends(looked_up(request))
    if not options.traits.exact:
        for phrase in dict.fromkeys(request.query.phrases):
            request = replace(request, allowed=containing(snapshot, phrase, among=request.allowed))
    if not request.allowed.any():
        return _NOTHING
    if options.traits.expands or options.expand:
        request = replace(request, query=expanded(request))
    depth = max(n, WEIGHED_CANDIDATES) if options.weights else n
    while True:
        scored = _scored(replace(request, depth=depth))
        top = (weighed(request, scored) if options.weights else scored).top(
            snapshot, n, by_document=by_document
        )
        if len(top.rows) == n or len(scored.rows) < depth or depth >= snapshot.size:
            return top
        depth = 2 * len(scored.rows) * n // len(top.rows)  # too few documents had all the passages


def _without_false_friends(request: Request) -> Request:
    """For an English query, leave out foreign passages with less of it than an English one has.

    They match it by chance. A multilingual model can tell for itself.
    """
    snapshot = request.snapshot
    multilingual = snapshot.chosen_model not in (None, DEFAULT_MODEL)
    if multilingual or not request.query.english or snapshot.languages.keys() <= {ENGLISH}:
        return request
    english = snapshot.written_in(ENGLISH)
    held = Bm25(snapshot, request.statistics, k1=0, b=0).passages(request.query)
    rival = held >= FOREIGN_SHARE * held.max(where=english & request.allowed, initial=0)
    return replace(request, allowed=request.allowed & (english | rival))


def _scored(request: Request) -> Scored:
    """No ranker of words has anything to go by in a query such as `->`."""
    query, ranker = request.query, request.options.traits
    if query.exact and not len(query.terms) and not ranker.exact:
        counts = occurrences(request.snapshot, symbols_of(query.text), request.allowed)
        return by_matches(counts, request.allowed)
    return ranker.score(request)


def expanded(request: Request) -> Query:
    """The query with the terms that its best passages, or the thesaurus, add to it."""
    ranker = request.options.traits
    if request.options.expand == "thesaurus":
        return expansion.by_thesaurus(request)
    first = ranker.score(replace(request, depth=expansion.RM3_PASSAGES))
    return expansion.rm3(request, first, likelihoods=ranker.likelihoods)


def rank_documents(
    snapshot: Snapshot, texts: Sequence[str], options: Options, workers: Workers, n: int
) -> list[Ranking]:
    """Each query's best `n` documents."""
    require_count(n)
    for text in texts:
        require_query(text)
    if not texts or not snapshot.size:
        return [[] for _ in texts]
    first = _filtered(snapshot, options, workers)
    batch = None if options.expand or options.weights else options.traits.batch
    if batch and n <= MOST_PRUNED:
        return _rank_in_batches(batch, first, n, texts)
    rankings = []
    for text in texts:
        rankings.append(ranking_of(first.asking(text), n))
        workers.report("queries", len(rankings), len(texts))
    return rankings


def ranking_of(request: Request, n: int) -> Ranking:
    """One query's best `n` documents."""
    top = retrieve(request, n, by_document=True)
    return list(zip(request.snapshot.ids_of(top.rows), top.scores.tolist(), strict=True))


@collecting_later()
def _rank_in_batches(batch: str, request: Request, n: int, texts: Sequence[str]) -> list[Ranking]:
    """Two batches share the cores, so that Python's work on one overlaps the other's kernel.

    In a large library that work is too small a part to matter, and Ctrl-C would await both.
    """
    if len(texts) < LEAST_HALVED or request.snapshot.rows > FEW_ROWS:
        batches = _cut(texts, BATCH_QUERIES)
        return [ranking for some in batches for ranking in _rank_together(batch, request, n, some)]
    cores, pairs = request.workers.cores(), ceil(len(texts) / BATCH_QUERIES / 2)
    request = replace(request, workers=replace(request.workers, jobs=ceil(cores / 2)))
    batches = _cut(texts, ceil(len(texts) / pairs / 2))
    ranked = in_threads(partial(_rank_together, batch, request, n), batches, min(cores, 2))
    return list(chain.from_iterable(ranked))


def _cut(texts: Sequence[str], size: int) -> list[Sequence[str]]:
    return [texts[at : at + size] for at in range(0, len(texts), size)]


def _rank_together(batch: str, request: Request, n: int, texts: Sequence[str]) -> list[Ranking]:
    queries = parse_for(request, texts)
    rows, scores = load(batch)(request, queries, n)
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


def similar(snapshot: Snapshot, workers: Workers, id: str, ranker: str, n: int) -> list[Similar]:
    """The documents that a ranker finds when a document's terms and embedding are the query."""
    require_count(n)
    options = Options(ranker)
    if options.traits.similar:
        return list(load(options.traits.similar)(snapshot, workers, id, n))
    if options.traits.exact:
        raise InputError(f"the {ranker} ranker needs a typed query. Choose another ranker.")
    rows, statistics = np.array(snapshot.rows_of(id)), Statistics.of(snapshot)
    cells = expansion.unit_vectors(snapshot, statistics, rows)
    terms, weights = expansion.centroid(cells, snapshot.lengths[rows, 0], SIMILAR_TERMS)
    query = Query(
        "",
        terms,
        weights / (weights.mean() if len(weights) else 1),
        english=snapshot.language_of(id) is ENGLISH,
    )
    if (vectors := document_vectors(snapshot, [id])) is not None:
        query = replace(query, vector=vectors[0])
    others = snapshot.live.copy()
    others[rows] = False
    request = Request(snapshot, query, options, others, statistics, workers)
    top = retrieve(request.with_fit_models(), n, by_document=True)
    return [
        Similar(passage.document, passage.title, score)
        for passage, score in zip(snapshot.passages(top.rows), top.scores.tolist(), strict=True)
    ]


def similar_by_concepts(snapshot: Snapshot, workers: Workers, id: str, n: int) -> list[Similar]:
    """The documents most like one by the concept-based similarity of the two as wholes."""
    from conspect.concepts.weights import score_documents

    scores, ids = score_documents(snapshot, workers, id), snapshot.ids
    order = np.argsort(-scores, kind="stable")[: n + 1]
    found = [(ids[at], float(scores[at])) for at in order if scores[at] > 0 and ids[at] != id]
    return [Similar(other, snapshot.document(other).title, score) for other, score in found[:n]]
