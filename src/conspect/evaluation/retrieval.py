"""A user's queries and judgements matched to a library, and the scores of a ranking on them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from posixpath import splitext
from urllib.parse import unquote

import ir_measures

from conspect.errors import InputError
from conspect.reading.judgements import Judgements, read_judgements, read_queries
from conspect.records import Source
from conspect.store.snapshot import Snapshot

RECALLS = tuple(tenth / 10 for tenth in range(11))
MEASURES = {
    "ndcg10": ir_measures.nDCG @ 10,
    "map": ir_measures.AP,
    "precision10": ir_measures.P @ 10,
    "recall100": ir_measures.R @ 100,
    "mrr": ir_measures.RR,
}
CURVE = {f"precision_at_{recall}": ir_measures.IPrec @ recall for recall in RECALLS}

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
    # trec_eval's C code would cut an id at a NUL, so it is given numbers instead.
    numbers: dict[str, str] = defaultdict(lambda: str(len(numbers)))
    grades, run = {}, {}
    for position, query in enumerate(test.queries):
        if order := dict.fromkeys(ranked.get(query, ())):
            judged = test.judgements[query].items()
            grades[str(position)] = {numbers[id]: max(grade, 0) for id, grade in judged}
            run[str(position)] = {numbers[id]: -float(rank) for rank, id in enumerate(order)}
    names = {measure: name for name, measure in (MEASURES | CURVE).items()}
    scores = {name: [0.0] * len(test.queries) for name in names.values()}
    for result in ir_measures.pytrec_eval.iter_calc(names, grades, run):
        scores[names[result.measure]][int(result.query_id)] = result.value
    return scores


def _judged_by_position(queries: Collection[str], judged: Collection[str]) -> bool:
    """Whether numbered queries have gaps, while the judgements run from 1 to their count."""
    positions = {str(position) for position in range(1, len(queries) + 1)}
    numbered = all(query.isdigit() for query in queries) and "1" in queries
    return numbered and set(judged) == positions != set(queries)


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
    own = {}
    for name in sorted(unknown):
        ids = sorted(meanings[name] or meanings[unquote(name)])
        if len(ids) > 1:
            raise InputError(f"the judged {name!r} could be {_some(ids)}. Give its whole id.")
        own[name] = ids[0] if ids else name
    return {
        query: {own.get(id, id): grade for id, grade in grades.items()}
        for query, grades in judged.items()
    }


def _some(ids: Iterable[str]) -> str:
    return ", ".join(map(repr, islice(ids, 3)))


def _counted(ids: Sequence[str], noun: str) -> str:
    plural = noun if len(ids) == 1 else f"{noun.replace('y', 'ie')}s"
    return f"{len(ids):,} {plural} ({_some(ids)}{', …' * (len(ids) > 3)})"
