"""Re-ranking: a cascade in which each stage looks more closely at fewer passages.

A linear model weighs the features of the first stage's best. The cross-encoder reads the best of
those, and then the best sentences of the first few.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from conspect.answering.close_reading import read_passages, read_sentences
from conspect.answering.feedback.rocchio import Verdicts
from conspect.answering.fitted import Floats, cross_encoder, weights
from conspect.answering.kinds.prediction import Kinds
from conspect.answering.question import Question
from conspect.answering.ranking_features import ranking_features
from conspect.answering.sentence import Candidates
from conspect.errors import ModelError
from conspect.language.embeddings import DEFAULT_MODEL
from conspect.language.languages import ENGLISH
from conspect.numeric import TINY
from conspect.search.request import Parts, Request, Scored
from conspect.search.usable_vectors import interleaved
from conspect.store.segment import Rows
from conspect.store.snapshot import Snapshot

RERANKED = 24  # passages; the right one is hardly ever further down
CROSS_ENCODED = 9  # passages that the cross-encoder reads, which takes most of a question's time
SENTENCES_READ = (4, 3, 2)  # of each leading passage; five sentences cost as much as a passage
LONG_QUESTION = 8  # terms; a longer query describes a topic, and the features count for less
SHORT_QUESTION = 3  # terms; among records, a longer query describes a topic
RECORD_PASSAGES = 3  # a document with no more, and without headings or pages, is a record
RECORD_CROSS_ENCODER_WEIGHT = 0.025  # of its log-odds among records; more ranks abstracts worse
MARK_LIFT = 4.0  # for a passage that was marked for this very question; more than all the rest
VOUCHING = 0.7  # the similarity of questions from which a mark proves that there is an answer
OF_ANY_LANGUAGE = ("words", "phrase", "sentence")  # the features that need no English
WITH_EMBEDDINGS, BY_WORDS = "ranking with embeddings", "ranking by words"
BY_PASSAGES, BY_SENTENCES = "ranking by passages read", "ranking by sentences read"


@dataclass(frozen=True, slots=True)
class Ranked:
    """Rows in their final order, and by row, the passages that the cross-encoder read."""

    top: Scored
    read: Mapping[int, Candidates] = field(default_factory=dict)
    vouched: bool = False  # someone marked one of them as the answer to much the same question
    notes: tuple[str, ...] = ()


def reranked(
    request: Request, question: Question, kinds: Kinds, first: Scored, *, rerank: bool
) -> Ranked:
    """The whole cascade. Without `rerank`, or without the cross-encoder, its first stage alone."""
    if not question.english:
        return Ranked(by_features(request, question, kinds, first))
    english = request.snapshot.written_in(ENGLISH)
    if (kept := english[first.rows]).all():
        return _in_english(request, question, kinds, first, rerank=rerank)
    # The models know no other language, so such passages keep their places.
    own = Scored(first.rows[kept], first.scores[kept], first.parts)
    ranked = _in_english(request, question, kinds, own, rerank=rerank)
    top = interleaved(request.snapshot, english, first, ranked.top)
    return replace(ranked, top=top.top(request.snapshot, len(top.rows)))


def _in_english(
    request: Request, question: Question, kinds: Kinds, first: Scored, *, rerank: bool
) -> Ranked:
    # The features tell a course's explanation from the passages around it. Among abstracts, a
    # topic has many answers, and they only disturb the order.
    topical = len(question.shares) > SHORT_QUESTION and _are_records(request.snapshot, first.rows)
    top = first if topical else by_features(request, question, kinds, first)
    if not rerank or request.snapshot.chosen_model != DEFAULT_MODEL:
        return Ranked(top)
    try:
        cross_encoder()
    except ModelError as error:
        return Ranked(top, notes=(f"Not re-ranked: {error}",))
    by_passage = {"passage": RECORD_CROSS_ENCODER_WEIGHT} if topical else weights()[BY_PASSAGES]
    ranked = by_passages(request.snapshot, question, top, by_passage)
    return by_sentences(question, ranked, {} if topical else weights()[BY_SENTENCES])


def _are_records(snapshot: Snapshot, rows: Rows) -> bool:
    """Whether most of the best rows belong to short documents without structure."""
    owners, starts = snapshot.owners[rows[:RERANKED]], snapshot.document_starts
    short = starts[owners + 1] - starts[owners] <= RECORD_PASSAGES
    plain = [not one.heading and not one.page for one in snapshot.passages(rows[:RERANKED])]
    return bool(np.mean(short & plain) > 0.5)


def by_features(request: Request, question: Question, kinds: Kinds, first: Scored) -> Scored:
    """Add the weighted features to the best rows. Those beyond them keep their order, below."""
    features = ranking_features(request, question, first.top(request.snapshot, RERANKED), kinds)
    fitted = weights()[WITH_EMBEDDINGS if request.snapshot.model else BY_WORDS]
    if not question.english:
        fitted = {name: weights()[BY_WORDS][name] for name in OF_ANY_LANGUAGE}
    scale = trust_in_features(question) * max(float(first.scores[0]), TINY)
    return _adjusted(first, {f"({name})": scale * fitted[name] * features[name] for name in fitted})


def trust_in_features(question: Question) -> float:
    """From 0 to 1, how far the features count for a question of this length."""
    return LONG_QUESTION / max(len(question.shares), LONG_QUESTION)


def by_passages(
    snapshot: Snapshot, question: Question, top: Scored, fitted: Mapping[str, float]
) -> Ranked:
    """Let the cross-encoder read the best passages."""
    rows = top.rows[:CROSS_ENCODED].tolist()
    read = read_passages(question, snapshot.passages(rows))
    return Ranked(_lifted(top, read, fitted), dict(zip(rows, read, strict=True)))


def by_sentences(question: Question, ranked: Ranked, fitted: Mapping[str, float]) -> Ranked:
    """Let it read the best sentences of the first few."""
    rows = ranked.top.rows[: len(SENTENCES_READ)].tolist()
    read = read_sentences(question, [ranked.read[row] for row in rows], SENTENCES_READ)
    closer = dict(zip(rows, read, strict=True))
    return Ranked(_lifted(ranked.top, read, fitted), {**ranked.read, **closer})


def _lifted(top: Scored, read: list[Candidates], fitted: Mapping[str, float]) -> Scored:
    """No row that was read falls below one that was not."""
    lifts = np.array([sum(fitted[name] * one.evidence[name] for name in fitted) for one in read])
    return _adjusted(top, {"(re-ranker)": lifts - lifts.min()})


def marked(ranked: Ranked, verdicts: Verdicts) -> Ranked:
    """Lift or sink the passages that people have judged."""
    given = np.array([verdicts.rows.get(row, 0.0) for row in ranked.top.rows.tolist()])
    if not given.any():
        return ranked
    top = _adjusted(ranked.top, {"(marks)": MARK_LIFT * given * np.abs(given)})
    return replace(ranked, top=top, vouched=bool(given.max() > VOUCHING))


def _adjusted(top: Scored, added: dict[str, Floats]) -> Scored:
    """Add named parts to the leading rows, and to the rest the least that any of those got."""
    total = np.sum(list(added.values()), axis=0)
    rest = len(top.rows) - len(total)
    parts = {name: np.pad(part, (0, rest)) for name, part in added.items()}
    if rest:
        parts["(further down)"] = np.pad(np.full(rest, total.min()), (len(total), 0))
    scores = top.scores + np.sum(list(parts.values()), axis=0)
    order = np.argsort(-scores, kind="stable")
    return Scored(top.rows[order], scores[order], _explainer(top, parts))


def _explainer(top: Scored, parts: dict[str, Floats]) -> Callable[[Rows], Parts]:
    def explain(some: Rows) -> Parts:
        place = {row: at for at, row in enumerate(top.rows.tolist())}
        places = [place[row] for row in some.tolist()]
        earlier = top.parts(some)
        return earlier | {name: earlier.get(name, 0) + part[places] for name, part in parts.items()}

    return explain
