"""The right passage first: the first stage's best are weighed again, as answers to a question."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conspect.answering.classifiers import Floats
from conspect.answering.evidence import evidence_of
from conspect.answering.kinds import Kinds
from conspect.answering.question import Question
from conspect.answering.reranker import reranker
from conspect.answering.statements import excerpt
from conspect.answering.steering import Verdicts
from conspect.search.request import Parts, Request, Scored
from conspect.store.segment import Rows

WEIGHED = 24  # passages; the right one is hardly ever further down
READ = 7  # passages that the re-ranker reads, at about 15 milliseconds each
LONG_QUESTION = 8  # terms; a longer query describes a topic, and the evidence counts for less

# What each piece of evidence adds to a first-stage score whose best is 1, with embeddings and
# without. `training/answer_weights.py` fits these on model-written questions to two courses, from a
# prior that glossaries, objectives and exercises should never lead an explanation.
WEIGHTS = {
    "closeness": (2.14, 0.0),
    "words": (0.0, 0.93),
    "phrase": (0.3, 0.4),
    "sentence": (-0.01, 0.07),
    "heading": (0.17, 0.58),
    "opens section": (0.17, 0.19),
    "company": (0.15, 0.07),
    "length": (0.22, 0.1),
    "kind": (0.21, 0.32),
    "cue": (0.02, 0.16),
    "definition": (0.21, 0.37),
    "explains terms": (0.11, 0.12),
    "glossary": (-1.31, -1.18),
    "objectives": (-1.22, -1.14),
    "exercises": (-0.82, -0.74),
    "summary": (-0.15, 0.03),
    "announcement": (-0.2, -0.16),
    "little prose": (0.03, -0.03),
}
READER_WEIGHT = 0.069  # for each unit of the re-ranker's log-odds
MARK_LIFT = 4.0  # for a passage that was marked for this very question; more than all the rest
VOUCHING = 0.7  # the likeness of questions from which a mark proves that there is an answer


@dataclass(frozen=True, slots=True)
class Ranked:
    """Rows in their final order, and the re-ranker's highest log-odds if it read any."""

    top: Scored
    reading: float | None = None
    vouched: bool = False  # someone marked one of them as the answer to much the same question


def weighed_as_answers(request: Request, question: Question, kinds: Kinds, first: Scored) -> Scored:
    """Add the evidence to the best rows. Those beyond them keep their order, below."""
    rows = first.rows[:WEIGHED]
    evidence = evidence_of(request, question, rows, kinds.of_rows(rows))
    trust = LONG_QUESTION / max(len(question.shares), LONG_QUESTION)
    column, scale = request.snapshot.model is None, trust * max(float(first.scores[0]), 1e-9)
    added = {f"({name})": scale * WEIGHTS[name][column] * part for name, part in evidence.items()}
    return _adjusted(first, added)


def read_closely(request: Request, question: Question, top: Scored) -> Ranked:
    """Let the cross-encoder read the pertinent part of each of the best passages."""
    if (model := reranker()) is None:
        return Ranked(top)
    passages = request.snapshot.passages(top.rows[:READ])
    odds = model.score(question.text, [excerpt(passage, question) for passage in passages])
    lifts = READER_WEIGHT * (odds - odds.min())
    return Ranked(_adjusted(top, {"(re-ranker)": lifts}), float(odds.max()))


def marked(ranked: Ranked, verdicts: Verdicts) -> Ranked:
    """Lift or sink the passages that people have judged."""
    given = np.array([verdicts.rows.get(row, 0.0) for row in ranked.top.rows.tolist()])
    if not given.any():
        return ranked
    top = _adjusted(ranked.top, {"(marks)": MARK_LIFT * given * np.abs(given)})
    return Ranked(top, ranked.reading, vouched=bool(given.max() > VOUCHING))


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
