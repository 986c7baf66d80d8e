"""The verbs that find passages and documents."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, TypedDict, Unpack

from conspect.answering.results import SearchResult
from conspect.api.base import LibraryBase, as_list
from conspect.errors import LibraryError, ModelError, UsageError
from conspect.records import Kind
from conspect.search.options import Expansion, Options, Parameters, Smoothing, smoothed
from conspect.search.rankers import RANKERS
from conspect.search.results import Facet, PeerStatus, Similar
from conspect.verbs import Count, OneDocument, Option, Sources, verb

if TYPE_CHECKING:
    from conspect.store.snapshot import Snapshot

MOST_CONDITIONS = 20  # filters, weights or parameters in a remote caller's search
MOST_BATCH = 100  # queries in a remote caller's request

Numbers = Mapping[str, float] | Sequence[str]
"""Numbers by name, or texts such as "year=0.5"."""
Ranker = Annotated[
    str, Option("How to score passages.", choices=tuple(RANKERS), metavar="NAME", default="auto")
]
Query = Annotated[str, Option("A question, or some words.", positional=True, alias="q")]
Author = Annotated[
    str | None,
    Option("A learner, whose marks change only their searches.", local=True, metavar="NAME"),
]
Where = Annotated[
    str | Sequence[str] | Mapping[str, object] | None,
    Option(
        "Filter by path or metadata, such as year>=2020. Also = != < > and ~ for 'holds'.",
        metavar="FIELD=VALUE",
        most_remote=MOST_CONDITIONS,
    ),
]


class RankingOptions(TypedDict, total=False):
    """The options of every verb that ranks."""

    ranker: Ranker
    expand: Annotated[
        bool | Expansion | None,
        Option("Add terms from the best passages (rm3, or True) or from the library's thesaurus."),
    ]
    where: Where
    documents: Annotated[
        Sources, Option("Keep to these documents or folders of the library.", metavar="NAME")
    ]
    weights: Annotated[
        Numbers | None,
        Option(
            "Rank by text, title, a number or a date, such as year=0.5.",
            flags=("--weight",),
            alias="weight",
            metavar="FIELD=WEIGHT",
            most_remote=MOST_CONDITIONS,
        ),
    ]
    parameters: Annotated[
        Numbers | None,
        Option(
            "Set the ranker's k1, b, mu or delta, such as k1=1.2.",
            flags=("--set",),
            alias="parameter",
            metavar="NAME=VALUE",
            most_remote=MOST_CONDITIONS,
        ),
    ]
    smoothing: Annotated[Smoothing | None, Option("The poisson ranker's smoothing.")]
    regex: Annotated[bool, Option("Take the query as a regular expression.", default=False)]


def ranking_options(given: RankingOptions) -> Options:
    """A caller's options in the one form that the rankers take."""
    expand = given.get("expand")
    return Options(
        ranker=smoothed(given.get("ranker", "auto"), given.get("smoothing")),
        expand="rm3" if expand is True else expand or None,
        where=conditions_of(given.get("where")),
        weights=_by_name(given.get("weights")),
        parameters=Parameters.of(_by_name(given.get("parameters"))),
        documents=tuple(os.fspath(name) for name in as_list(given.get("documents") or ())),
        regex=given.get("regex", False),
    )


def conditions_of(where: Where) -> tuple[str, ...]:
    """Filters as texts, such as "year>=2020"."""
    if isinstance(where, Mapping):
        return tuple(f"{name}={value}" for name, value in where.items())
    return (where,) if isinstance(where, str) else tuple(where or ())


def _by_name(numbers: Numbers | None) -> dict[str, float]:
    if isinstance(numbers, Mapping):
        return dict(numbers)
    try:
        pairs = [pair.rpartition("=") for pair in numbers or ()]
        return {name.strip(): float(value) for name, _, value in pairs}
    except ValueError:
        raise UsageError("write NAME=NUMBER, such as year=0.5.") from None


class SearchVerbs(LibraryBase):
    """Searching, ranking and finding similar documents."""

    @verb
    def search(
        self,
        query: Query,
        n: Count = 10,
        *,
        kind: Annotated[
            Kind | None, Option("Give only passages of this kind.", metavar="KIND")
        ] = None,
        id: Annotated[str | None, Option("Any text, which is handed back in the result.")] = None,
        author: Author = None,
        rerank: Annotated[
            bool, Option("Let the cross-encoder read the best passages, the slowest stage.")
        ] = True,
        record: bool = True,
        peers: Annotated[bool, Option("Search the registered peers too.")] = False,
        explain: Annotated[bool, Option("Split each score by term and other evidence.")] = False,
        **ranking: Unpack[RankingOptions],
    ) -> SearchResult:
        """The passages that best answer a query.

        The default ranker repairs the query, and follows the shared feedback and that of `author`.
        With `record`, a question that is not covered joins `unanswered`.
        """
        from conspect.answering.answer import Asking, answer, corrected
        from conspect.answering.unanswered import note_outcome
        from conspect.search.retrieval import request_for

        options, entries = ranking_options(ranking), self.entries
        asking = Asking(query, n, id, kind or None, author, rerank, explain)
        snapshot, notes = self._searchable(options)
        request = request_for(snapshot, query, options, self.workers)
        if peers:
            from conspect.peers.federation import Federation
            from conspect.peers.pool import search_peers

            federation = Federation(entries)
            request, correction = corrected(federation.informed(request))
            result = search_peers(
                request, federation, n, lambda joint: answer(joint, correction, asking, entries)
            )
        else:
            result = answer(*corrected(request), asking, entries)
        whole = not (peers or notes or options.where or options.documents or kind)
        if record and whole and options.traits.answers:
            with suppress(LibraryError):  # a full or read-only disk must not cost the answer
                note_outcome(entries, result)
        return replace(
            result,
            notes=notes + result.notes,
            embedded=self.embedded_share() if snapshot.model != snapshot.chosen_model else 1.0,
        )

    def _searchable(self, options: Options) -> tuple[Snapshot, tuple[str, ...]]:
        """The snapshot, or while embeddings are lacking, a note of that."""
        from conspect.language.embeddings import embedder

        snapshot = self.embedded_snapshot() if options.traits.needs_embeddings else self.snapshot()
        if not options.traits.uses_embeddings:
            return snapshot, ()
        if snapshot.model != snapshot.chosen_model:
            share = f"{self.embedded_share():.0%} of the passages are embedded so far"
            return snapshot, (f"{share}. The others were searched by their words.",)
        if snapshot.model and not options.traits.needs_embeddings:
            try:
                embedder(snapshot.model)
            except ModelError as error:
                return snapshot.without_embeddings(), (f"Searched by words alone: {error}",)
        return snapshot, ()

    def _complete_for(self, options: Options) -> Snapshot:
        return self.embedded_snapshot() if options.traits.uses_embeddings else self.snapshot()

    @verb
    def rank(
        self,
        queries: Annotated[Sequence[str], Option("The queries.", most_remote=MOST_BATCH)],
        n: Count = 10,
        **ranking: Unpack[RankingOptions],
    ) -> list[list[tuple[str, float]]]:
        """For each query, the ids and scores of its best `n` documents. Batches are quickest.

        Queries are taken as typed and kept feedback is not used, so that runs can be compared.
        """
        from conspect.search.retrieval import rank_documents

        texts = [queries] if isinstance(queries, str) else queries
        options = ranking_options(ranking)
        return rank_documents(self._complete_for(options), texts, options, self.workers, n)

    @verb
    def rank_with_peers(
        self, query: Query, n: Count = 10, **ranking: Unpack[RankingOptions]
    ) -> tuple[list[tuple[str, float]], tuple[PeerStatus, ...]]:
        """A query's best `n` documents in this library and its peers, and how each peer did."""
        from conspect.peers.pool import rank_peers
        from conspect.search.retrieval import request_for

        options = ranking_options(ranking)
        request = request_for(self._complete_for(options), query, options, self.workers)
        return rank_peers(request, self.entries, n)

    @verb
    def facets(self) -> list[Facet]:
        """The folders (as `path`) and the metadata's common values, for use in `where`."""
        from conspect.search.facets import facets_of

        snapshot = self.snapshot()
        return snapshot.memo("facets", lambda: facets_of(snapshot))

    @verb
    def similar(
        self, document: OneDocument, n: Count = 10, *, ranker: Ranker = "hybrid"
    ) -> list[Similar]:
        """The documents most like one, by default in both their words and their embeddings."""
        from conspect.search.retrieval import similar
        from conspect.store.selection import select_one

        snapshot = self._complete_for(Options(ranker))
        return similar(snapshot, self.workers, select_one(snapshot, document), ranker, n)
