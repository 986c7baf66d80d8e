"""Does the library hold an answer at all?"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from conspect.answering.phrasing import phrasing
from conspect.answering.question import Question, subject_of
from conspect.answering.ranking import Ranked
from conspect.language.embeddings import DEFAULT_MODEL
from conspect.language.stopwords import STOP_WORDS
from conspect.language.terms import content_words, words_of
from conspect.records import Passage, context_of
from conspect.search.dense import cosines, embed_query
from conspect.search.query import terms_of
from conspect.search.request import Request
from conspect.store.segment import Rows

EXAMINED = 5  # the best hits, among which an answer is looked for
UNKNOWN_SHARE = 2e-7  # of English, for a word that its model lacks
MOST_KEYNESS = 3.0  # nats that one word gives by being commoner, or rarer, here than in English
LONG_QUESTION = 12  # terms; up to here, the more a question has, the fewer any passage holds

# Logistic regressions, each for the evidence that a search has. The bias sets the trade between
# refusing a course's own questions and accepting another's. `training/answer_weights.py` fits them.
BY_WORDS = {"bias": -5.74, "subject": 4.76, "keyness": 1.51, "length": 1.74}
BY_MEANING = {"bias": -8.88, "subject": 3.2, "keyness": 0.65, "length": 1.22, "closeness": 12.43}
BY_READING = {
    "bias": -5.99,
    "subject": 2.03,
    "keyness": 0.49,
    "length": 1.37,
    "closeness": 7.58,
    "reading": 0.25,
}


def is_covered(
    request: Request, question: Question, ranked: Ranked, passages: Sequence[Passage]
) -> bool:
    """Whether an answer is among the best passages, of which `passages` are the first."""
    exact = bool(request.query.phrases) or request.options.ranker == "boolean"
    if not passages or not question.subject or exact or ranked.vouched:
        return bool(passages)
    found = signals(request, question, ranked.top.rows, passages)
    if math.isclose(found["subject"], 1) and STOP_WORDS.isdisjoint(words_of(question.text)):
        return True  # keywords ask only for a passage that has them
    weights = BY_MEANING if "closeness" in found else BY_WORDS
    if ranked.reading is not None:
        found["reading"], weights = ranked.reading, BY_READING
    found["bias"] = 1.0
    return sum(weight * found[name] for name, weight in weights.items()) > 0


def signals(
    request: Request, question: Question, rows: Rows, passages: Sequence[Passage]
) -> dict[str, float]:
    """What speaks for an answer among the best hits, short of the re-ranker's reading."""
    terms_in = question.forms.terms_in
    held = [
        terms_in(one.text) | terms_in(context_of(one.title, one.heading))
        for one in passages[:EXAMINED]
    ]
    words = content_words(subject_of(question.text))
    statistics = request.statistics
    uses = statistics.frequencies(terms_of(words))[1]
    usual = np.array([phrasing().in_english.get(word, UNKNOWN_SHARE) for word in words])
    keyness = np.log(np.maximum(uses, 1e-9) / max(statistics.length, 1.0) / usual)
    found = {
        "subject": max(map(question.coverage, held)),
        "keyness": float(np.clip(keyness, -MOST_KEYNESS, MOST_KEYNESS).mean()),
        "length": float(np.log(min(len(words), LONG_QUESTION))),
    }
    if request.snapshot.model == DEFAULT_MODEL:  # another model's cosines have another scale
        vector = embed_query(DEFAULT_MODEL, question.text)
        found["closeness"] = float(cosines(request.snapshot, vector, rows[:EXAMINED]).max())
    return found
