"""A user's queries and judgements matched to a library, and the scores of a ranking on them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import log2
from posixpath import splitext
from urllib.parse import unquote

import numpy as np

from conspect.errors import InputError
from conspect.reading.judgements import Judgements, read_judgements, read_queries
from conspect.reading.values import KnownIds
from conspect.records import Source
from conspect.store.snapshot import Snapshot

RECALLS = tuple(tenth / 10 for tenth in range(11))
MEASURES = ("ndcg10", "map", "precision10", "recall100", "mrr")
CURVE = tuple(f"precision_at_{recall}" for recall in RECALLS)

Scores = dict[str, list[float]]
"""Each measure's value for each query, in the order of the queries."""


@dataclass(frozen=True, slots=True)
class JudgedQueries:
    """The queries that have a relevant document, with judgements in the library's own ids."""

    queries: dict[str, str]
    judgements: Judgements
    notes: list[str]


def load_test(
    snapshot: Snapshot,
    queries: Source | Mapping[str, str],
    judgements: Source | Mapping[str, Mapping[str, int]],
) -> JudgedQueries:
    """Read queries and judgements, and refuse them if they do not fit together or the library."""
    texts = dict(queries) if isinstance(queries, Mapping) else read_queries(queries)
    judged = judgements if isinstance(judgements, Mapping) else read_judgements(judgements)
    notes = []
    if _judged_by_position(texts, judged):
        texts = {str(position): text for position, text in enumerate(texts.values(), 1)}
        notes.append("The judgements count queries by position, as Cranfield's do; matched so.")
    judged = _by_query(KnownIds(texts), judged)
    if not texts.keys() & judged.keys():
        raise InputError(
            f"no query is judged: the queries have ids such as {_some(texts)}, and the judgements "
            f"such as {_some(judged)}. Use the same ids in both."
        )
    kept = [query for query in texts if max(judged.get(query, {}).values(), default=0) > 0]
    if not kept:
        raise InputError("no query has a relevant document. Give such documents a grade above 0.")
    if len(kept) < len(texts):
        left_out = sorted(texts.keys() - kept)
        notes.append(f"Left out for lack of a relevant document: {_counted(left_out, 'query')}.")
    if unasked := [query for query in judged if query not in texts]:
        notes.append(f"Judged, but not among the queries: {_counted(unasked, 'query')}.")
    matched = _in_library_ids(snapshot, {query: judged[query] for query in kept})
    relevant = {id for grades in matched.values() for id, grade in grades.items() if grade > 0}
    missing = sorted(id for id in relevant if id not in snapshot)
    if len(missing) == len(relevant):
        raise InputError(
            f"no relevant document is in the library: the judgements name {_some(missing)}, and "
            f"the library {_some(snapshot.ids) or 'none'}. Index them, or correct the ids."
        )
    if missing:
        notes.append(f"Relevant but not in the library, so never found: {_counted(missing, 'id')}.")
    return JudgedQueries({query: texts[query] for query in kept}, matched, notes)


def score(test: JudgedQueries, ranked: Mapping[str, Sequence[str]]) -> Scores:
    """The measures, as trec_eval defines them, of the documents ranked for each query."""
    rows = [_measures(test.judgements[query], ranked.get(query, ())) for query in test.queries]
    return {name: [float(row[at]) for row in rows] for at, name in enumerate(MEASURES + CURVE)}


def _measures(grades: Mapping[str, int], ranking: Sequence[str]) -> list[float]:
    """One query's `MEASURES`, then its `CURVE`."""
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    gains = [max(grades.get(id, 0), 0) for id in dict.fromkeys(ranking)]
    ranks = np.flatnonzero(gains) + 1
    if not len(ranks):
        return [0.0] * len(MEASURES + CURVE)
    precisions = np.arange(1, len(ranks) + 1) / ranks
    # trec_eval turns each level of recall into a count of documents by this rounding.
    needed = [max(int(recall * len(ideal) + 0.9), 1) for recall in RECALLS]
    return [
        _dcg(gains[:10]) / _dcg(ideal[:10]),
        precisions.sum() / len(ideal),
        (ranks <= 10).sum() / 10,
        (ranks <= 100).sum() / len(ideal),
        precisions[0],
        *(precisions[count - 1 :].max(initial=0) for count in needed),
    ]


def _dcg(gains: Sequence[int]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains, 1))


def _judged_by_position(queries: Collection[str], judged: Collection[str]) -> bool:
    """Whether numbered queries have gaps, while the judgements run from 1 to their count."""
    positions = {str(position) for position in range(1, len(queries) + 1)}
    numbered = all(query.isdigit() for query in queries) and "1" in queries
    return numbered and set(judged) == positions != set(queries)


def _by_query(known: KnownIds, judged: Mapping[str, Mapping[str, int]]) -> Judgements:
    matched: Judgements = defaultdict(dict)
    for query, grades in judged.items():
        matched[known.meant_by(query)].update(grades)
    return dict(matched)


def _in_library_ids(snapshot: Snapshot, judged: Mapping[str, Mapping[str, int]]) -> Judgements:
    """Judgements may name a file by the end of its id, with or without its suffix."""
    unknown = {id for grades in judged.values() for id in grades if id not in snapshot}
    wanted = unknown | set(map(unquote, unknown))
    meanings = defaultdict(set)
    for id in snapshot.ids if unknown else ():
        parts = id.split("/")
        for ending in ("/".join(parts[at:]) for at in range(len(parts))):
            for name in {ending, splitext(ending)[0]} & wanted:
                meanings[name].add(id)
    own, known = {}, KnownIds(snapshot.ids if unknown else ())
    for name in sorted(unknown):
        ids = sorted(meanings[name] or meanings[unquote(name)])
        if len(ids) > 1:
            raise InputError(f"the judged {name!r} could be {_some(ids)}. Give its whole id.")
        own[name] = ids[0] if ids else known.meant_by(name)
    return {
        query: {own.get(id, id): grade for id, grade in grades.items()}
        for query, grades in judged.items()
    }


def _some(ids: Iterable[str]) -> str:
    return ", ".join(map(repr, islice(ids, 3)))


def _counted(ids: Sequence[str], noun: str) -> str:
    plural = noun if len(ids) == 1 else f"{noun.replace('y', 'ie')}s"
    return f"{len(ids):,} {plural} ({_some(ids)}{', …' * (len(ids) > 3)})"
