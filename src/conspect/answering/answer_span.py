"""The run of segments to mark: as likely to hold the answer as its length is worth, and whole.

The sentence most like a question often only repeats it, and the answer comes next. So each segment
first passes some of its probability on.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from conspect.answering.fitted import Floats
from conspect.answering.question import Question, asks_why, compared
from conspect.answering.segments import Segment
from conspect.answering.sentence import FULL_SENTENCE, Candidates
from conspect.numeric import softmax

BYTE_COST = 0.001  # probability that each byte must add; less holds more answers, in longer marks
LEAST_COST = 0.08  # that any segment must add, so that a short one is not taken in for nothing
PARAGRAPH_COST = 0.05  # that each further paragraph must add, since it starts another thought
TO_THE_NEXT = 0.2  # of a segment's probability, where the question wants more than a fact
TO_THE_REASON = 0.8  # of a claim's probability, where the question asks why
REACH = 3  # segments on each side of the likeliest, and after a claim, that a mark may take in
LONGEST_MARK = 600  # characters, beyond which a mark takes in no further segment

_CONSEQUENCE = re.compile(
    r"(?:so|thus|hence|therefore|consequently|as a result|because of this|for (?:this|that) reason"
    r"|(?:this|that) is why)\b"
)
_DIFFERENCE = re.compile(r"\b(?:differ|distinct)")
_REFERS_BACK = re.compile(r"(?:this|these|that|it|they|he|she|his|her|their|its|such)\b")


def answering_segments(candidates: Candidates, question: Question) -> range:
    """The places of the segments that answer. Empty if the passage has no text."""
    if not (segments := candidates.segments):
        return range(0)
    sizes = np.array([len(one.text.encode(errors="replace")) for one in segments])
    chances = _passed_on(candidates, question)
    best = int(chances.argmax())
    first, last = _best_run(segments, chances - np.maximum(BYTE_COST * sizes, LEAST_COST), best)
    if asks_why(question) and _follows_from(segments, first):
        first -= 1
    if _DIFFERENCE.search(segments[first].text) and compared(question):  # a sentence for each side
        sides = [one for one in segments[first + 1 : first + 3] if _together(segments[first], one)]
        last = max(last, first + len(sides))
    shows_how = _continues(segments, last) and segments[last + 1].form == "code"
    return completed(segments, first, last + (shows_how and question.wants["procedural"] > 0.5))


def _passed_on(candidates: Candidates, question: Question) -> Floats:
    """Each segment's probability of being the answer, and not only of leading to it."""
    segments, chances = candidates.segments, softmax(candidates.choice)
    received, why = np.zeros(len(segments)), asks_why(question)
    onward = TO_THE_NEXT * (1 - question.wants["factual"]) * question.english
    for at, one in enumerate(segments):
        if not _continues(segments, at):
            continue
        if candidates.features["empty"][at] and not one.text.endswith(":"):
            chances[at + 1] += chances[at] + received[at]
            chances[at] = received[at] = 0
            continue
        if why and (_follows_from(segments, at) or candidates.features["reason"][at]):
            continue
        reason = _reason_for(candidates, at) if why else None
        passed = chances[at] * (TO_THE_REASON if reason else onward)
        received[reason or at + 1] += passed
        chances[at] -= passed
    return chances + received


def _reason_for(candidates: Candidates, claim: int) -> int | None:
    """The place of a reason soon after a claim, unless that leads in its own."""
    segments, reasons = candidates.segments, candidates.features["reason"]
    if segments[claim].text.endswith(":"):
        return None
    for at in range(claim + 1, claim + REACH + 1):
        if not _continues(segments, at - 1):
            break
        if reasons[at] and segments[at].form != "code":
            return at
    return None


def _best_run(segments: Sequence[Segment], gains: Floats, likeliest: int) -> tuple[int, int]:
    """The ends of the run with the greatest gain, which starts in the likeliest's paragraph."""
    runs = [
        (first, last)
        for first in range(max(likeliest - REACH, 0), likeliest + 1)
        for last in range(likeliest, likeliest + REACH + 1)
        if _together(segments[first], segments[likeliest])
        and all(_continues(segments, at) for at in range(first, last))
        and (first == last or _fits(segments, first, last))
    ]

    def gain(run: tuple[int, int]) -> float:
        first, last = run
        paragraphs = {one.block for one in segments[first : last + 1] if one.form != "code"}
        return float(gains[first : last + 1].sum()) - PARAGRAPH_COST * max(len(paragraphs), 1)

    return max(runs, key=gain)


def completed(segments: Sequence[Segment], first: int, last: int) -> range:
    """Add what some segments cannot be read without: a lead-in, what it leads to, an antecedent."""
    if (
        first
        and _leans_on(segments[first], segments[first - 1])
        and _fits(segments, first - 1, last)
    ):
        first -= 1
    while _continues(segments, last) and _leads_to(segments[last], segments[last + 1]):
        last += 1
        if not _fits(segments, first, last):
            break
    if any(_leads_to(segments[at], segments[at + 1]) for at in range(first, last)):
        while _continues(segments, last) and _fits(segments, first, last + 1):
            if not segments[last].form == segments[last + 1].form in ("item", "row"):
                break
            last += 1
    return range(first, last + 1)


def _leads_to(one: Segment, following: Segment) -> bool:
    leads = one.form == "signature" or (one.form != "code" and one.text.endswith((":", "：")))
    if leads or one.form != "prose":
        return leads
    if following.form == "code":
        return one.text[-1] != "."
    # A glossary's term, or a label such as "Warning", stands above its sentence.
    return one.text[-1].isalnum() and len(one.text) < FULL_SENTENCE <= len(following.text)


def _leans_on(one: Segment, previous: Segment) -> bool:
    if previous.form == "heading":
        return False
    refers = _together(previous, one) and _REFERS_BACK.match(one.text.lower())
    return bool(refers) or _leads_to(previous, one)


def _continues(segments: Sequence[Segment], at: int) -> bool:
    """Whether the same section, and the same entry of a reference, has another segment."""
    return at + 1 < len(segments) and segments[at + 1].form not in ("heading", "signature")


def _follows_from(segments: Sequence[Segment], at: int) -> bool:
    """Whether a segment draws a consequence from the one before it."""
    after_text = at > 0 and segments[at - 1].form != "heading"
    return after_text and bool(_CONSEQUENCE.match(segments[at].text.lower()))


def _together(one: Segment, other: Segment) -> bool:
    return one.block == other.block


def _fits(segments: Sequence[Segment], first: int, last: int) -> bool:
    return segments[last].end - segments[first].start <= LONGEST_MARK
