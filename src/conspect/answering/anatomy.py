"""What a passage is made of: its sentences, and whether it explains anything or only points."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from conspect.answering.question import Question
from conspect.answering.signs import density, own_heading
from conspect.language.scanner import scan
from conspect.language.sentences import split_sentences
from conspect.language.stopwords import STOP_WORDS
from conspect.language.terms import content_stems, stem
from conspect.records import Kind, Passage

REMEMBERED = 4096  # passages: memory against reading a popular one again
FULL_SENTENCE = 6  # words; anything shorter is a label, an item or a caption
FULL_PASSAGE = 60  # words of prose
LONG_PASSAGE = 300  # words; up to here, a longer passage is likelier to hold the answer
DEFINING_WEIGHT = 0.6  # in choosing the answering sentence, against the share of the subject held
CUE_WEIGHT = 0.25
LATENESS = 1e-4  # for each character before a sentence: of two alike, the first makes the point
EXCERPT_CHARACTERS = 850  # ranks nearly as well as the whole passage, and is quicker to read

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
    r"by the end of this|you (?:will|should) (?:be able to|learn about)|learning objectives", re.I
)
_ANNOUNCES = re.compile(
    r"\b(?:this|next|previous|following|last) (?:\w+ )?"
    r"(?:chapter|section|module|lecture|feature)s?\b"
    r"|\bwe(?: will|'ll|’ll) (?:now )?(?:discuss|cover|see|learn|look|explore)",
    re.IGNORECASE,
)
_CUE_WORDS: dict[Kind, str] = {
    "procedural": "to by use using first step formula syntax call calculate follows",
    "problem_solving": "if error fix bug cause wrong result will suppose mistake",
    "conceptual": "because reason since why whereas unlike difference therefore thus so",
}
_CUES = {kind: frozenset(stem(words.split())) for kind, words in _CUE_WORDS.items()}
_DEFINES_AFTER = r"(?: \S+){0,3}? (?:is|are|refer|mean|describ|occur|state|consist|measur|return)\b"
_DEFINES_BEFORE = (
    r"\b(?:call(?: \S+){0,4}?|known as|term|defin|refer(?: \S+){1,4}? as)(?: an?| the)? "
)


class Sentence(NamedTuple):
    """Offsets in the passage, the stems as one spaced line, and what kind of sentence it is."""

    start: int
    end: int
    line: str
    stems: frozenset[str]
    tells: bool  # a full statement: no heading, question or announcement


@dataclass(frozen=True, slots=True)
class Anatomy:
    """`stubs` says, from 0 to 1, how far the passage is each thing that is not an explanation."""

    sentences: tuple[Sentence, ...]
    stems: frozenset[str]
    pairs: frozenset[tuple[str, str]]
    heading: frozenset[str]
    stubs: dict[str, float]
    length: float  # the logarithm of its words, over those of a long passage
    explains_terms: float  # how dense its wording of definitions is


@lru_cache(REMEMBERED)
def anatomy_of(passage: Passage) -> Anatomy:
    """Take a passage apart."""
    text, heading = passage.text, own_heading(passage)
    spans = split_sentences(text)
    found = scan([text[start:end] for start, end in spans], compounds=False)
    stems, tokens = stem(found.words), found.tokens.tolist()
    sentences = []
    for (start, end), (first, last) in zip(spans, pairwise(found.bounds.tolist()), strict=True):
        own, written = [stems[token] for token in tokens[first:last]], text[start:end].strip("*_")
        tells = len(own) >= FULL_SENTENCE and written != heading and not written.endswith("?")
        tells = tells and not _ANNOUNCES.search(written)
        sentences.append(Sentence(start, end, " ".join(own), frozenset(own), tells))
    content = [stems[token] for token in tokens if stems[token] not in STOP_WORDS]
    return Anatomy(
        tuple(sentences),
        frozenset(content_stems(text)),
        frozenset(pairwise(content)),
        frozenset(term for term in content_stems(heading) if not term.isdigit()),
        _stubs(passage, sentences),
        math.log(min(max(len(text.split()), 20), LONG_PASSAGE) / LONG_PASSAGE),
        density("definition", text),
    )


def _stubs(passage: Passage, sentences: list[Sentence]) -> dict[str, float]:
    text, heading = passage.text, own_heading(passage).lower()
    stubs = {name: float(bool(sign.search(heading))) for name, sign in _HEADING_SIGNS.items()}
    size = max(len(text), 1)
    entries = _ENTRY.findall(text)
    if len(entries) > 2 and sum(map(len, entries)) > 0.8 * size:
        stubs["glossary"] = max(stubs["glossary"], 0.5)
    asking = sum(one.end - one.start for one in sentences if text[one.end - 1] == "?") / size
    stubs["exercises"] = max(stubs["exercises"], asking)
    stubs["objectives"] = max(stubs["objectives"], 0.5 * bool(_OBJECTIVES.search(text)))
    told = sum(one.line.count(" ") + 1 for one in sentences if one.tells)
    stubs["little prose"] = max(1 - told / FULL_PASSAGE, 0.0)
    stubs["announcement"] = min(len(_ANNOUNCES.findall(text)) * FULL_PASSAGE / (told + 30), 2) / 2
    return stubs


def unwanted(anatomy: Anatomy, question: Question) -> dict[str, float]:
    """The passage's stubs, less any that the question asks for: "homework on loops"."""
    asked = question.text.lower()
    wanted = {name: 0.0 for name, sign in _HEADING_SIGNS.items() if sign.search(asked)}
    return anatomy.stubs | wanted


def defines(sentence: Sentence, question: Question) -> bool:
    """Whether a sentence says what the question's subject is, or gives that name to something."""
    if not sentence.tells or not 0 < len(question.subject) <= 4:
        return False
    return bool(_definition(question.subject).search(sentence.line))


@lru_cache(64)
def _definition(subject: tuple[str, ...]) -> re.Pattern[str]:
    name = r"(?: \S+)?? ".join(map(re.escape, subject))
    opening = r"^(?:(?:in \S+ )?(?:an?|the|term) )*"
    return re.compile(
        rf"{opening}{name}{_DEFINES_AFTER}|{_DEFINES_BEFORE}{name}\b|{name} which (?:is|mean)"
    )


def cued(sentence: Sentence, question: Question) -> float:
    """The probability that the question wants a kind whose cue words the sentence has."""
    return sum(question.wants(kind) for kind, cues in _CUES.items() if cues & sentence.stems)


def answering_sentence(anatomy: Anatomy, question: Question) -> Sentence | None:
    """The statement that holds most of the subject, in the form that the question's kind wants."""

    def merit(sentence: Sentence) -> tuple[bool, float]:
        form = CUE_WEIGHT * cued(sentence, question) - LATENESS * sentence.start
        return sentence.tells, _directness(sentence, question) + form

    return max(anatomy.sentences, key=merit, default=None)


def excerpt(passage: Passage, question: Question) -> str:
    """The passage's heading, and the stretch of it that holds most of the question's subject."""
    text, sentences = passage.text, anatomy_of(passage).sentences

    def merit(start: int) -> float:
        end = start + EXCERPT_CHARACTERS
        inside = [one for one in sentences if start <= one.start and one.end <= end + 40]
        best = max((_directness(one, question) for one in inside if one.tells), default=0.0)
        return question.coverage(frozenset().union(*(one.stems for one in inside))) + best

    starts = [one.start for one in sentences if one.start <= len(text) - 0.75 * EXCERPT_CHARACTERS]
    start = max([0, *starts], key=merit) if len(text) > EXCERPT_CHARACTERS else 0
    stretch = text[start : start + EXCERPT_CHARACTERS]
    return stretch.lstrip("# ") if stretch.startswith("#") else f"{own_heading(passage)}\n{stretch}"


def _directness(sentence: Sentence, question: Question) -> float:
    defining = question.wants("factual") * defines(sentence, question)
    return question.coverage(sentence.stems) + DEFINING_WEIGHT * defining
