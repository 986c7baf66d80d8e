"""Searching and ranking with the peers' passages among the library's own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from conspect.answering.results import SearchResult
from conspect.peers.federation import Federation
from conspect.peers.pool import pooled
from conspect.search.request import Request
from conspect.search.results import PeerStatus
from conspect.search.retrieval import Ranking, ranking_of
from conspect.store.entries import Entries


def search_peers(
    request: Request, federation: Federation, n: int, answer: Callable[[Request], SearchResult]
) -> SearchResult:
    """What `answer` makes of all the libraries' candidates, with each hit's library named."""
    federation.gather(request, n, by_document=False)
    with pooled(request, federation) as (joint, origins):
        result = answer(joint)
    hits = tuple(replace(hit, **origins[hit.document]._asdict()) for hit in result.hits)
    return replace(result, hits=hits, peers=federation.conclude({hit.library for hit in hits}))


def rank_peers(
    request: Request, entries: Entries, n: int
) -> tuple[Ranking, tuple[PeerStatus, ...]]:
    """The best `n` documents of all the libraries. An id that several use names its library."""
    federation = Federation(entries)
    federation.gather(request, n, by_document=True)
    with pooled(request, federation) as (joint, origins):
        ranking = ranking_of(joint, n)
    return ranking, federation.conclude({origins[id].library for id, _ in ranking})
