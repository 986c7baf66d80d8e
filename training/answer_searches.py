"""Examples as searches, for the scripts that fit the stages of answering."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from answer_examples import ENCYCLOPEDIA, Example

import conspect
from conspect.answering import rerank
from conspect.answering.answer import corrected
from conspect.answering.fitted import Floats
from conspect.answering.kinds.prediction import kinds_of
from conspect.answering.question import Question, about_subject, question_of, subject_of
from conspect.answering.sentence import Candidates
from conspect.language.languages import ENGLISH
from conspect.search.options import Options
from conspect.search.request import Request
from conspect.search.retrieval import request_for, retrieve
from conspect.store.snapshot import Snapshot

# Features of sentences whose weights are fixed, or that are only parts of others.
NOT_FITTED = ("barred", "heading", "reason", "date", "amount")


@dataclass(slots=True)
class Search:
    """An example on its way through the stages."""

    example: Example
    request: Request
    question: Question
    ranked: rerank.Ranked

    def weight(self, of_encyclopedia: float) -> float:
        return of_encyclopedia if self.example.collection == ENCYCLOPEDIA else 1.0

    def rank_by_features(self) -> None:
        kinds = kinds_of(self.request.snapshot, None)
        self.ranked = rerank.Ranked(
            rerank.by_features(self.request, self.question, kinds, self.ranked.top)
        )

    def passage_credit(self, count: int) -> Floats:
        passages = self.request.snapshot.passages(self.ranked.top.rows[:count])
        found = map(self.example.found_in, passages)
        return np.array([max((credit for _, credit in one), default=0.0) for one in found])

    def segment_credit(self, candidates: Candidates) -> Floats:
        starts, credit = (
            [one.start for one in candidates.segments],
            np.zeros(len(candidates.segments)),
        )
        for offset, earned in self.example.found_in(candidates.passage) if starts else ():
            credit[max(np.searchsorted(starts, offset, "right") - 1, 0)] = earned
        return credit


def written(texts: dict[str, str], folder: Path) -> Path:
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def searched(
    library: conspect.Library, snapshot: Snapshot, examples: list[Example]
) -> Iterator[Search]:
    """Each example with a subject in words and any hit, after a default search's first stage."""
    for example in examples:
        request, correction = corrected(
            request_for(snapshot, example.text, Options(), library.workers)
        )
        request = about_subject(request, correction.text)
        question = question_of(request, kinds_of(snapshot, None).of_question(correction.text))
        in_words = question.subject and ENGLISH.content_words(subject_of(question.text))
        if in_words and len((first := retrieve(request, rerank.RERANKED)).rows):
            yield Search(example, request, question, rerank.Ranked(first))


def fitted_features(candidates: Candidates) -> dict[str, Floats]:
    return {name: one for name, one in candidates.features.items() if name not in NOT_FITTED}
