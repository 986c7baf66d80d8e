"""The evidence that a passage answers a question, beyond its place in the first ranking."""

from __future__ import annotations

import re
from itertools import pairwise

import numpy as np

from conspect.answering.anatomy import anatomy_of, unwanted
from conspect.answering.classifiers import Floats
from conspect.answering.question import Question
from conspect.answering.statements import cued, defines, sentences_of, tells
from conspect.language.stopwords import STOP_WORDS
from conspect.records import Passage
from conspect.search.bm25 import Bm25
from conspect.search.dense import cosines, vector_of
from conspect.search.request import Request
from conspect.store.segment import Rows

COMPANY = 12  # the best passages; a document that has several of them is on the subject

_WORD = re.compile(r"[^\W_]+")


def evidence_of(
    request: Request, question: Question, rows: Rows, kinds: Floats
) -> dict[str, Floats]:
    """Each named piece of evidence, for each of these rows. `kinds` are their probabilities."""
    snapshot = request.snapshot
    passages = snapshot.passages(rows)
    before = snapshot.passages(
        np.maximum(rows - 1, snapshot.document_starts[snapshot.owners[rows]])
    )
    each = [
        _in_text(question, passage) | {"opens section": float(_opens(passage, previous))}
        for passage, previous in zip(passages, before, strict=True)
    ]
    found = {name: np.array([one[name] for one in each]) for name in each[0]}
    found["kind"] = kinds @ question.kinds
    owners = snapshot.owners[rows]
    found["company"] = np.log(np.maximum((owners[:, None] == owners[:COMPANY]).sum(axis=1), 1))
    matches = sum(Bm25.of(request).parts(request.query, rows).values(), np.zeros(len(rows)))
    found["words"] = matches / (matches.max() or 1.0)
    if snapshot.model:
        closeness = cosines(snapshot, vector_of(request), rows).astype(float)
        found["closeness"] = closeness - closeness.min()
    return found


def _opens(passage: Passage, previous: Passage) -> bool:
    return previous.start == passage.start or previous.heading != passage.heading


def _in_text(question: Question, passage: Passage) -> dict[str, float]:
    anatomy = anatomy_of(passage)
    telling = [one for one in sentences_of(passage, question) if one.terms and tells(one, passage)]
    held = [question.coverage(sentence.terms) for sentence in telling]
    in_heading = len(anatomy.heading & question.shares.keys()) / max(len(anatomy.heading), 1)
    defining = any(defines(sentence, question) for sentence in telling)
    return unwanted(anatomy, question) | {
        "length": anatomy.length,
        "explains terms": anatomy.explains_terms,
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
