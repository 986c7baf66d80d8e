"""A question taken apart: what it is about, and what kind of answer it wants."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, replace

from conspect.answering.classifiers import Floats
from conspect.answering.mentions import Forms
from conspect.language.scanner import hash_words
from conspect.language.terms import content_stems
from conspect.records import KINDS, Kind
from conspect.search.query import Query, parse
from conspect.search.request import Request

# Words that say how to answer, not what about. They would match passages on other subjects.
_SCAFFOLD = re.compile(
    r"""^\W*(?:please\ )?(?:(?:can|could)\ you\ )?(?:explain|define|describe|(?:tell|show)\ me)\b
    | ^\W*(?:the\ )?(?:definition|meaning)\ of\b | \b(?:meaning|definition|help|please)\W*$
    | \bexactly\W*$ | \bmeant\ by\b
    | \b(?:differences?\ between|vs|versus)\b | \bdiffers?\ from\b
    | \bwhat\ (?:happens|will\ happen|happened|is\ happening)\b
    | \bwhat(?:'s|\ is)\ (?:going\ )?(?:wrong|on)\b | \bfix\ (?:it|this)\b
    | \b(?:i|we)\ (?:need|want|keep\ getting|get)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_HOW_IT_WORKS = re.compile(r"^(\W*how do(?:es)? (?!i\b|you\b|we\b).+?) work\W*$", re.IGNORECASE)
_WHAT_IT_MEANS = re.compile(r"^(\W*what do(?:es)? .+?) (?:mean|stand for)\W*$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Question:
    """`subject` holds the stems that it is about, in order, and `shares` their weights out of 1.

    `wants` is the probability that it asks for each kind, and `kinds` the same as an array.
    """

    text: str
    kinds: Floats
    wants: dict[Kind, float]
    subject: tuple[str, ...]
    shares: dict[str, float]
    forms: Forms

    def coverage(self, stems: Container[str]) -> float:
        """How much of the subject some stems hold, with rare ones counting more."""
        return sum([share for term, share in self.shares.items() if term in stems])


def subject_of(text: str) -> str:
    """The question without the words that only frame it."""
    bare = _WHAT_IT_MEANS.sub(r"\1", _HOW_IT_WORKS.sub(r"\1", text))
    bare = _SCAFFOLD.sub(" ", bare)
    return bare if bare != text and '"' not in text and content_stems(bare) else text


def query_of(text: str) -> Query:
    """The subject's terms, with the whole question left for the embedding."""
    return replace(parse(subject_of(text)), text=text)


def question_of(request: Request, kinds: Floats) -> Question:
    """Weigh the terms of a request's question by their rarity in the collection."""
    text = request.query.text
    subject = content_stems(subject_of(text))
    rarities = dict(zip(subject, request.statistics.idf(hash_words(subject)).tolist(), strict=True))
    total = sum(rarities.values())
    shares = {term: rarity / total for term, rarity in rarities.items()}
    wants = dict(zip(KINDS, kinds.tolist(), strict=True))
    forms = Forms(request.snapshot, request.query.terms)
    return Question(text, kinds, wants, tuple(subject), shares, forms)
