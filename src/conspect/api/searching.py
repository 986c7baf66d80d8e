"""The verbs that find passages and documents."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack

from conspect.answering.results import SearchResult
from conspect.api.base import LibraryBase
from conspect.records import Source
from conspect.search.options import Expansion, Options, Parameters, Smoothing, smoothed
from conspect.search.results import Similar


class Choices(TypedDict, total=False):
    """How to rank.

    `ranker` is one of `conspect.search.options.RANKERS`. `expand` adds terms from the best passages
    (True or "rm3") or from the "thesaurus". `where` holds conditions such as "year>=2020", or maps
    fields to their values. `weights` ranks by several attributes, such as {"title": 1, "year": .5}.
    `parameters` sets k1, b, mu and delta, and `smoothing` chooses the Poisson ranker's.
    """

    ranker: str
    expand: bool | Expansion | None
    where: str | Sequence[str] | Mapping[str, object] | None
    weights: Mapping[str, float] | None
    parameters: Mapping[str, float] | None
    smoothing: Smoothing | None


def options_of(choices: Choices) -> Options:
    """Check a caller's choices, and fill in the defaults."""
    if unknown := sorted(choices.keys() - Choices.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    where, expand = choices.get("where") or (), choices.get("expand")
    if isinstance(where, Mapping):
        where = [f"{name}={value}" for name, value in where.items()]
    return Options(
        ranker=smoothed(choices.get("ranker", "auto"), choices.get("smoothing")),
        expand="rm3" if expand is True else expand or None,
        where=(where,) if isinstance(where, str) else tuple(where),
        weights=dict(choices.get("weights") or {}),
        parameters=Parameters.of(choices.get("parameters")),
    )


class Searching(LibraryBase):
    """Searching, ranking and finding similar documents."""

    def search(
        self,
        query: str,
        n: int = 10,
        *,
        id: str | None = None,
        explain: bool = False,
        **choices: Unpack[Choices],
    ) -> SearchResult:
        """The `n` passages that best answer a query. `id` is handed back in the result."""
        from conspect.answering.answer import answer
        from conspect.search.retrieval import request_for

        request = request_for(self.snapshot(), query, options_of(choices), self.workers)
        return answer(request, n, id=id, explain=explain)

    def rank(
        self, queries: Sequence[str], n: int = 10, **choices: Unpack[Choices]
    ) -> list[list[tuple[str, float]]]:
        """For each query, the ids and scores of its best `n` documents. Batches are quickest."""
        from conspect.search.retrieval import rank_documents

        texts = [queries] if isinstance(queries, str) else queries
        return rank_documents(self.snapshot(), texts, options_of(choices), self.workers, n)

    def similar(self, document: Source, n: int = 10, *, ranker: str = "hybrid") -> list[Similar]:
        """The `n` documents most like one, by its words and meaning or as another ranker has it."""
        from conspect.search.similar import similar
        from conspect.store.selection import select_one

        snapshot = self.snapshot()
        return similar(snapshot, self.workers, select_one(snapshot, document), ranker, n)
