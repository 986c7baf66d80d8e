"""The evidence that a passage answers a question, beyond its place in the first ranking."""

from __future__ import annotations

import re
from itertools import pairwise

import numpy as np

from conspect.answering.anatomy import anatomy_of, unwanted
from conspect.answering.classifiers import Floats
from conspect.answering.kinds import Kinds
from conspect.answering.question import Question
from conspect.answering.statements import cued, defines, statements_on
from conspect.language.stopwords import STOP_WORDS
from conspect.numeric import TINY
from conspect.records import Passage
from conspect.search.bm25 import Bm25
from conspect.search.dense import cosines, vector_of
from conspect.search.request import Request, Scored
from conspect.store.snapshot import Snapshot

_WORD = re.compile(r"[^\W_]+")


def evidence_of(
    request: Request, question: Question, first: Scored, kinds: Kinds
) -> dict[str, Floats]:
    """Each named piece of evidence, for each of the first stage's best rows."""
    snapshot, rows = request.snapshot, first.rows
    passages = snapshot.passages(rows)
    before = snapshot.passages(
        np.maximum(rows - 1, snapshot.document_starts[snapshot.owners[rows]])
    )
    each = [
        _in_text(question, passage) | _in_turn(question, passage, previous)
        for passage, previous in zip(passages, before, strict=True)
    ]
    found = {name: np.array([one[name] for one in each]) for name in each[0]}
    found["kind"] = kinds.of_rows(rows) @ question.kinds
    found["leads on"] = _scores_of_next(snapshot, first)
    matches = sum(Bm25.of(request).parts(request.query, rows).values(), np.zeros(len(rows)))
    found["words"] = matches / (matches.max() or 1.0)
    if snapshot.model:
        closeness = cosines(snapshot, vector_of(request), rows).astype(float)
        found["closeness"] = closeness - closeness.min()
    return found


def _scores_of_next(snapshot: Snapshot, first: Scored) -> Floats:
    """How well the document's next passage matches. An explanation begins before its best match."""
    rows, owners = first.rows, snapshot.owners[first.rows]
    follows = (rows[:, None] + 1 == rows) & (owners[:, None] == owners)
    return np.asarray(follows @ first.scores / max(first.scores[0], TINY), float)


def _in_turn(question: Question, passage: Passage, previous: Passage) -> dict[str, float]:
    """What a passage begins. A document's first passage is given as its own `previous`."""
    terms_in = question.forms.terms_in
    return {
        "opens section": float(previous == passage or previous.heading != passage.heading),
        "introduces": question.coverage(terms_in(passage.text) - terms_in(previous.text)),
    }


def _in_text(question: Question, passage: Passage) -> dict[str, float]:
    anatomy = anatomy_of(passage)
    telling = statements_on(passage, question)
    held = [question.coverage(sentence.terms) for sentence in telling]
    in_heading = len(anatomy.heading & question.shares.keys()) / max(len(anatomy.heading), 1)
    defining = any(defines(sentence, question) for sentence in telling)
    return unwanted(anatomy, question) | {
        "length": anatomy.length,
        "heading": question.coverage(anatomy.heading) * in_heading,
        "phrase": _in_a_row(question, passage.text),
        "sentence": max(held, default=0.0),
        "definition": question.wants["factual"] * defining,
        "cue": max(
            (h * cued(one, question) for h, one in zip(held, telling, strict=True)), default=0
        ),
    }


def _in_a_row(question: Question, text: str) -> float:
    """The share of the subject's pairs of terms that follow each other, but for stop words."""
    wanted = set(pairwise(question.subject))
    found = {
        (first.term, second.term)
        for first, second in pairwise(question.forms.mentions(text))
        if (first.term, second.term) in wanted
        and STOP_WORDS.issuperset(_WORD.findall(text[first.end : second.start].lower()))
    }
    return len(found) / max(len(wanted), 1)
