"""The re-ranker's features: what says that a passage answers, beyond its first score."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from conspect.answering.fitted import Floats
from conspect.answering.kinds.kind_features import own_heading
from conspect.answering.kinds.prediction import Kinds
from conspect.answering.question import Question, has_phrase
from conspect.answering.segments import segments_of
from conspect.answering.sentence import ANNOUNCES, FULL_SENTENCE, defines, terms_by_segment
from conspect.language.languages import ENGLISH
from conspect.language.markup import WORD
from conspect.numeric import TINY
from conspect.records import Passage
from conspect.search.bm25 import Bm25
from conspect.search.dense import cosines, vector_of
from conspect.search.keywords import keywords_of
from conspect.search.query import QUOTED
from conspect.search.request import Request, Scored
from conspect.store.snapshot import Snapshot

REMEMBERED = 4096  # passages: memory against reading a popular one again
FULL_PASSAGE = 60  # words of prose
LONG_PASSAGE = 300  # words; up to here, a longer passage is likelier to hold the answer

_HEADINGS = {
    "glossary": r"\b(?:key terms|key words|glossary|vocabulary|index of|references|bibliography)\b",
    "objectives": r"\b(?:objectives|learning (?:outcomes|goals)|contents|chapter outline|agenda)\b",
    "exercises": r"\b(?:(?:review|thinking|check|discussion|study) questions|exercises|homework"
    r"|quiz)\b|^(?:practice )?(?:problems|questions)$",
    "summary": r"\b(?:summary|key (?:concepts|points|takeaways)|recap|chapter review)\b",
}
_HEADING_SIGNS = {name: re.compile(source) for name, source in _HEADINGS.items()}
_ENTRY = re.compile(r"^(?:[-*] )?\**[\w ()'’/-]{2,50}\**(?::|\s[–—])\** \S.*", re.MULTILINE)
_OBJECTIVES = re.compile(
    r"by the end of this|you (?:will|should) (?:be able to|learn about)|learning objectives"
)


def ranking_features(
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
    found["leads on"], found["comes after"] = _scores_around(snapshot, first)
    matches = sum(Bm25.of(request).parts(request.query, rows).values(), np.zeros(len(rows)))
    found["words"] = matches / (matches.max() or 1.0)
    if snapshot.model:
        closeness = cosines(snapshot, vector_of(request), rows).astype(float)
        found["closeness"] = closeness - closeness.min()
    return found


def _scores_around(snapshot: Snapshot, first: Scored) -> tuple[Floats, Floats]:
    """How well the document's next passage matches, and the best of its earlier ones.

    An explanation begins before its best match.
    """
    rows, owners = first.rows, snapshot.owners[first.rows]
    scores = (owners[:, None] == owners) * first.scores / max(first.scores[0], TINY)
    following, earlier = rows[:, None] + 1 == rows, rows[:, None] > rows
    return (scores * following).sum(axis=1), (scores * earlier).max(axis=1)


def _in_turn(question: Question, passage: Passage, previous: Passage) -> dict[str, float]:
    """What a passage begins. A document's first passage is given as its own `previous`."""
    terms_in = question.forms.terms_in
    return {
        "opens section": float(previous == passage or previous.heading != passage.heading),
        "introduces": question.coverage(terms_in(passage.text) - terms_in(previous.text)),
    }


def _in_text(question: Question, passage: Passage) -> dict[str, float]:
    traits = traits_of(passage)
    segments = segments_of(passage.text, passage.heading)
    telling = [
        (one.text, terms)
        for one, terms in zip(segments, terms_by_segment(passage, question), strict=True)
        if terms and one.form != "heading" and not one.text.endswith("?")
    ]
    defining = any(defines(text, terms, question) for text, terms in telling)
    return unwanted(traits, question) | {
        "length": traits.length,
        "heading": heading_match(question, passage),
        "phrase": _in_a_row(question, passage.text),
        "quoted": _quoted(question, passage),
        "sentence": max((question.coverage(terms) for _, terms in telling), default=0.0),
        "definition": question.wants["factual"] * defining,
    }


def heading_match(question: Question, passage: Passage) -> float:
    """The share of the subject in the nearest heading, times the share of that heading in it."""
    heading = traits_of(passage).heading
    return question.coverage(heading) * len(heading & question.shares.keys()) / max(len(heading), 1)


def _quoted(question: Question, passage: Passage) -> float:
    """The share of what the question has in quotes that a passage or its title has as written."""
    text, quotes = f"{passage.title} {passage.text}", QUOTED.findall(question.text)
    return sum(has_phrase(text, one) for one in quotes) / max(len(quotes), 1)


def _in_a_row(question: Question, text: str) -> float:
    """The share of the subject's pairs of terms that follow each other, but for stop words."""
    wanted = set(pairwise(question.subject))
    found = {
        (first.term, second.term)
        for first, second in pairwise(question.forms.mentions(text))
        if (first.term, second.term) in wanted
        and question.forms.language.stop_words.issuperset(
            WORD.findall(text[first.end : second.start].lower().replace("_", " "))
        )
    }
    return len(found) / max(len(wanted), 1)


@dataclass(frozen=True, slots=True)
class PassageTraits:
    """`stubs` says, from 0 to 1, how far the passage is each thing that is not an explanation."""

    heading: frozenset[str]
    stubs: dict[str, float]
    length: float  # the logarithm of its words, over those of a long passage


@lru_cache(REMEMBERED)
def traits_of(passage: Passage) -> PassageTraits:
    """Take a passage apart."""
    heading = own_heading(passage)
    terms = (*ENGLISH.content_stems(heading), *keywords_of(heading))
    return PassageTraits(
        frozenset(term for term in terms if not term.isdigit()),
        _stubs(passage),
        math.log(min(max(len(passage.text.split()), 20), LONG_PASSAGE) / LONG_PASSAGE),
    )


def _stubs(passage: Passage) -> dict[str, float]:
    text, heading = passage.text, own_heading(passage).lower()
    stubs = {name: float(bool(sign.search(heading))) for name, sign in _HEADING_SIGNS.items()}
    size = max(len(text), 1)
    sentences = [one.text for one in segments_of(text, passage.heading) if one.form != "code"]
    entries = _ENTRY.findall(text)
    if len(entries) > 2 and sum(map(len, entries)) > 0.8 * size:
        stubs["glossary"] = max(stubs["glossary"], 0.5)
    stubs["exercises"] = max(
        stubs["exercises"], sum(len(one) for one in sentences if one[-1] == "?") / size
    )
    stubs["objectives"] = max(stubs["objectives"], 0.5 * bool(_OBJECTIVES.search(text.lower())))
    stubs["announcement"] = _announcing(sentences)
    return stubs


def _announcing(sentences: list[str]) -> float:
    """From 0 to 1, how far a text says what other parts do, and tells nothing itself."""
    if not (announcements := len(ANNOUNCES.findall("\n".join(sentences).lower()))):
        return 0.0
    full = (one for one in sentences if len(one) >= FULL_SENTENCE and one[-1] != "?")
    told = sum(len(one.split()) for one in full if not ANNOUNCES.search(one.lower()))
    return min(announcements * FULL_PASSAGE / (2 * told + FULL_PASSAGE), 1)


def unwanted(traits: PassageTraits, question: Question) -> dict[str, float]:
    """The passage's stubs, less any that the question asks for: "homework on loops"."""
    asked = question.text.lower()
    wanted = {name: 0.0 for name, sign in _HEADING_SIGNS.items() if sign.search(asked)}
    return traits.stubs | wanted
