"""What a passage is made of, whatever is asked: does it explain anything, or only point?"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from conspect.answering.question import Question
from conspect.answering.signs import own_heading
from conspect.answering.statements import ANNOUNCES, is_statement, spans_of
from conspect.language.terms import content_stems
from conspect.records import Passage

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


@dataclass(frozen=True, slots=True)
class Anatomy:
    """`stubs` says, from 0 to 1, how far the passage is each thing that is not an explanation."""

    heading: frozenset[str]
    stubs: dict[str, float]
    length: float  # the logarithm of its words, over those of a long passage


@lru_cache(REMEMBERED)
def anatomy_of(passage: Passage) -> Anatomy:
    """Take a passage apart."""
    return Anatomy(
        frozenset(term for term in content_stems(own_heading(passage)) if not term.isdigit()),
        _stubs(passage),
        math.log(min(max(len(passage.text.split()), 20), LONG_PASSAGE) / LONG_PASSAGE),
    )


def _stubs(passage: Passage) -> dict[str, float]:
    text, heading = passage.text, own_heading(passage).lower()
    stubs = {name: float(bool(sign.search(heading))) for name, sign in _HEADING_SIGNS.items()}
    size = max(len(text), 1)
    entries = _ENTRY.findall(text)
    if len(entries) > 2 and sum(map(len, entries)) > 0.8 * size:
        stubs["glossary"] = max(stubs["glossary"], 0.5)
    stubs["exercises"] = max(stubs["exercises"], _asking(text) / size)
    stubs["objectives"] = max(stubs["objectives"], 0.5 * bool(_OBJECTIVES.search(text.lower())))
    stubs["announcement"] = _announcing(text)
    return stubs


def _asking(text: str) -> int:
    """How many characters lie in questions."""
    spans = spans_of(text) if "?" in text else []
    return sum(end - start for start, end in spans if text[end - 1] == "?")


def _announcing(text: str) -> float:
    """From 0 to 1, how far the text says what other parts do, and tells nothing itself."""
    if not (announcements := len(ANNOUNCES.findall(text.lower()))):
        return 0.0
    sentences = (text[start:end] for start, end in spans_of(text))
    told = sum(len(one.split()) for one in sentences if is_statement(one))
    return min(announcements * FULL_PASSAGE / (2 * told + FULL_PASSAGE), 1)


def unwanted(anatomy: Anatomy, question: Question) -> dict[str, float]:
    """The passage's stubs, less any that the question asks for: "homework on loops"."""
    asked = question.text.lower()
    wanted = {name: 0.0 for name, sign in _HEADING_SIGNS.items() if sign.search(asked)}
    return anatomy.stubs | wanted
