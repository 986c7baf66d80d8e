"""Answer sentence selection: which of a passage's segments answers a question?

A linear model scores each segment by its words and form. Where the cross-encoder has read the
passage, a probe of its hidden states adds to that, and it then reads the best few on their own.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

import numpy as np

from conspect.answering.fitted import Floats, linear
from conspect.answering.question import Question, asks_why
from conspect.answering.segments import Segment, segments_of
from conspect.language.markup import WORD
from conspect.numeric import TINY
from conspect.records import Passage

BY_WORDS = "sentence by words"
FULL_SENTENCE = 30  # characters; anything shorter is a label, an item or a caption
LONG_SENTENCE = 200  # characters, beyond which length says nothing more
LONGEST_NAME = 4  # terms; a longer subject is nothing that a sentence defines
IN_HEADING = 0.4  # what a term still counts for in a sentence, if the headings have it too
UNREAD = -30.0  # the score of what cannot answer, and of what the cross-encoder was not shown

ANNOUNCES = re.compile(
    r"\b(?:this|next|previous|following|last) (?:\w+ )?"
    r"(?:chapter|section|module|lecture|feature|document|article)s?\b"
    r"|\bwe(?: will|'ll|’ll) (?:now )?(?:discuss|cover|see|learn|look|explore)"
)
_POINTS_AWAY = re.compile(
    r"see |refer to |for (?:more|details|further|a fuller)\b"
    r"|(?:now,? )?let['’]s (?:now )?(?:look|see|explore|examine|talk|discuss|turn)\b"
)
_COUNTS = re.compile(
    r"(?:\A(?:\S+ ){0,6}|\bthere are )"  # more than this before it tells something too
    r"(?:several|many|some|two|three|four|five|a few|a number of|a variety of|various) (?:\w+ )?"
    r"(?:reasons|ways|advantages|benefits|drawbacks|problems|factors|differences|options|steps)"
    r"(?: \w+){0,8}\W*\Z"
)
_REASON = re.compile(
    r"\b(?:because|since|reasons?|so that|due to|in order to|rationale|otherwise|advantages?"
    r"|to (?:avoid|prevent|ensure|allow|keep)|allows?|mak(?:es|ing)|make it|leads? to"
    r"|benefits?|purpose|would|could|helps?|prevents?|avoids?|ensures?|lets)\b"
)
_WANTS_DATE = re.compile(r"\b(?:when|wh(?:at|ich) (?:year|date|day|month|century))\b")
_DATE = re.compile(r"\b(?:1\d{3}|20\d\d|centur|january|february|april|june|july|august|\w+ber \d)")
_WANTS_AMOUNT = re.compile(r"\bhow (?:many|much|long|old|far|large|big|often|tall|high)\b|percent")
_AMOUNT = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|half|hundred|thousand)\b"
)
_DEFINES_AFTER = (
    r"(?: \S+){0,3}? (?:is|are"
    r"|(?:refer|mean|describe|denote|occur|arise|exist|happen|state|consist|measure|return)s?)\b"
)
_DEFINES_BEFORE = (
    r"\b(?:call\w*(?: \S+){0,4}?|known as|term\w*|defin\w+|refer\w*(?: \S+){1,4}? as)"
    r"(?: an?| the)? "
)


@dataclass(frozen=True, slots=True)
class Candidates:
    """A passage's segments, the question's terms in each, and how well each answers.

    `scores` compare all of them, and `choice` is the last word, which may know only the best few.
    `evidence` is what the cross-encoder made of the passage, if it read it.
    """

    passage: Passage
    segments: Sequence[Segment]
    terms: Sequence[set[str]]
    features: dict[str, Floats]
    scores: Floats
    choice: Floats
    evidence: dict[str, float] = field(default_factory=dict)


def candidates_in(passage: Passage, question: Question) -> Candidates:
    """A passage's segments, scored by their words and form."""
    segments, terms = (
        segments_of(passage.text, passage.heading),
        terms_by_segment(passage, question),
    )
    if not segments:
        return Candidates(passage, (), (), {}, np.empty(0), np.empty(0))
    features = _features(passage, question, terms)
    scores = linear(BY_WORDS, features) + UNREAD * features["barred"]
    return Candidates(passage, segments, terms, features, scores, scores)


def terms_by_segment(passage: Passage, question: Question) -> list[set[str]]:
    """The stems of the question that each segment of a passage has."""
    found = question.forms.mentions(passage.text)
    return [
        {one.term for one in found[bisect_left(found, (start,)) : bisect_left(found, (end,))]}
        for start, end, *_ in segments_of(passage.text, passage.heading)
    ]


def _features(passage: Passage, question: Question, terms: list[set[str]]) -> dict[str, Floats]:
    segments, asked = segments_of(passage.text, passage.heading), question.text.lower()
    form = _form_features(passage.text, passage.heading)
    terms = [
        set() if one.form == "heading" else own for one, own in zip(segments, terms, strict=True)
    ]
    above = question.forms.terms_in(f"{passage.title} {passage.heading}")
    # A term that few of the passage's sentences have tells them apart best.
    telling = {
        term: question.shares.get(term, 0) / math.sqrt(count) * (IN_HEADING if term in above else 1)
        for term, count in Counter(chain.from_iterable(terms)).items()
    }
    held = np.array([question.coverage(own) for own in terms], float)
    before, why = np.append(0, held[:-1]), asks_why(question)
    factual = question.wants["factual"] if question.english else 1.0
    so_far = [question.coverage(set().union(*terms[: at + 1])) for at in range(len(terms))]
    defining = [defines(one.text, own, question) for one, own in zip(segments, terms, strict=True)]
    silent = [bool(question.operators) and question.operators.isdisjoint(own) for own in terms]
    return form | {
        "barred": np.maximum(form["heading"], silent),
        "subject": held,
        "subject, if no fact is wanted": held * (1 - factual),
        "telling terms": np.array([sum(map(telling.__getitem__, own)) for own in terms])
        / max(sum(telling.values()), TINY),
        "new terms": np.diff(so_far, prepend=0.0),
        "subject before": before,
        "subject before, if asked why": before * why,
        "reason, if asked why": form["reason"] * why,
        "lead-in, if asked how": form["lead-in"] * question.wants["procedural"] * question.english,
        "definition": factual * np.array(defining, float),
        "answer type": form["date"] * bool(_WANTS_DATE.search(asked))
        + form["amount"] * bool(_WANTS_AMOUNT.search(asked)),
    }


@lru_cache(1024)
def _form_features(text: str, heading: str) -> dict[str, Floats]:
    """What is known of each segment before anything is asked."""
    segments = segments_of(text, heading)
    each = [
        {
            "place": math.log1p(at),
            "length": math.log(min(len(one.text), LONG_SENTENCE) / LONG_SENTENCE),
            "fragment": len(one.text) < FULL_SENTENCE,
            "opens paragraph": not at or segments[at - 1].block != one.block,
            "follows signature": at and segments[at - 1].form == "signature",
            **{form: one.form == form for form in ("heading", "code", "signature", "item")},
            "lead-in": one.text.endswith(":"),
            "empty": says_nothing(one),
            "reason": bool(_REASON.search(lowered := one.text.lower())),
            "date": bool(_DATE.search(lowered)),
            "amount": bool(_AMOUNT.search(lowered)),
        }
        for at, one in enumerate(segments)
    ]
    return dict(zip(each[0], np.array([list(one.values()) for one in each], float).T, strict=True))


def says_nothing(segment: Segment) -> bool:
    """Whether a segment only asks, announces what follows, names a figure or points elsewhere."""
    if segment.form != "prose":
        return segment.form == "caption"
    text = segment.text.lower()
    asks = text.endswith(("?", "？"))
    return asks or bool(_POINTS_AWAY.match(text) or ANNOUNCES.search(text) or _COUNTS.search(text))


def defines(text: str, terms: set[str], question: Question) -> bool:
    """Whether a sentence with these terms says what the subject is, or gives something its name."""
    if not 0 < len(question.subject) <= LONGEST_NAME or not terms.issuperset(question.subject):
        return False
    # With the subject's words numbered, one pattern serves every subject of that shape.
    numbers = {term: f"<{number}>" for number, term in enumerate(question.shares)}
    stems = question.forms.stems
    line = " ".join(numbers.get(stems.get(word, word), word) for word in WORD.findall(text.lower()))
    return bool(_definition(tuple(numbers[term] for term in question.subject)).search(line))


@lru_cache
def _definition(subject: tuple[str, ...]) -> re.Pattern[str]:
    name = r"(?: \S+)?? ".join(subject)
    opening = r"^(?:(?:in \S+ )?(?:an?|the|term) )*"
    return re.compile(
        rf"{opening}{name}{_DEFINES_AFTER}|{_DEFINES_BEFORE}{name}|{name} which (?:is|mean)"
    )
