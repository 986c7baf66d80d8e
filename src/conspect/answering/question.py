"""A question taken apart: what it is about, and what kind of answer it wants."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from conspect.answering.classifiers import Floats
from conspect.language.terms import content_stems, content_words, stem
from conspect.records import KINDS, Kind
from conspect.search.query import Query, parse, terms_of
from conspect.search.request import Statistics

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
    """`subject` holds the stems that it is about, in order, and `shares` their weights out of 1."""

    text: str
    kinds: Floats
    subject: tuple[str, ...]
    shares: dict[str, float]
    pairs: frozenset[tuple[str, str]]

    def wants(self, kind: Kind) -> float:
        """The probability that it asks for this kind."""
        return float(self.kinds[KINDS.index(kind)])

    def coverage(self, stems: frozenset[str]) -> float:
        """How much of the subject some stems hold, with rare ones counting more."""
        return sum(share for term, share in self.shares.items() if term in stems)


def subject_of(text: str) -> str:
    """The question without the words that only frame it."""
    bare = _WHAT_IT_MEANS.sub(r"\1", _HOW_IT_WORKS.sub(r"\1", text))
    bare = _SCAFFOLD.sub(" ", bare)
    return bare if content_stems(bare) and '"' not in text else text


def query_of(text: str) -> Query:
    """The subject's terms, with the whole question left for the embedding."""
    return replace(parse(subject_of(text)), text=text)


def question_of(text: str, kinds: Floats, statistics: Statistics) -> Question:
    """Weigh a question's terms by their rarity in a collection."""
    words = content_words(subject_of(text))
    subject = stem(words)
    rarities = dict(zip(subject, statistics.idf(terms_of(words)).tolist(), strict=True))
    total = sum(rarities.values())
    shares = {term: rarity / total for term, rarity in rarities.items()}
    return Question(text, kinds, tuple(subject), shares, frozenset(pairwise(subject)))
