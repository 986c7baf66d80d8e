"""Is the first hit's mark sure enough to stand alone as the short answer?

A library may well answer a question in some other sentence. Where the cross-encoder has read the
hits, a logistic regression gives the probability that this very mark answers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from conspect.answering.answer_span import answering_segments
from conspect.answering.coverage import MOST_LEAD
from conspect.answering.fitted import probability
from conspect.answering.question import Question
from conspect.answering.sentence import Candidates
from conspect.numeric import softmax

CONFIDENT = 0.5  # the least confidence in the hits; lower gives more short answers, and more wrong
LIKELY_MARK = 0.3  # the least probability of the mark; higher withholds more, right ones too
MARK_ANSWERS = "mark answers"


def is_quotable(question: Question, best: Sequence[Candidates], confidence: float) -> bool:
    """A confidence of 1 comes from an exact look-up or a person's word, and needs no more."""
    if confidence == 1:
        return True
    if confidence < CONFIDENT or question.cross_lingual:
        return False
    if "sentence" not in best[0].evidence:
        return True
    return probability(MARK_ANSWERS, mark_features(question, best, confidence)) >= LIKELY_MARK


def mark_features(
    question: Question, best: Sequence[Candidates], confidence: float
) -> dict[str, float]:
    """What speaks for the first hit's mark, and against its rivals."""
    first, marked = best[0], answering_segments(best[0], question)
    found = {
        "bias": 1.0,
        "confidence": math.log(confidence / (1 - confidence)),
        "share of the passage": float(softmax(first.choice)[marked].sum()) if marked else 0.0,
        "subject in the mark": question.coverage(set().union(*(first.terms[at] for at in marked))),
        "factual": question.wants["factual"],
        "problem": question.wants["problem_solving"],
    }
    for name, own in first.evidence.items():
        leads = (own - one.evidence[name] for one in best[1:] if name in one.evidence)
        found[name], found[f"lead in {name}"] = own, min([MOST_LEAD, *leads])
    return found
