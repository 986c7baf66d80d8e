"""A question's subject, the kind of answer that it wants, and where a text has its words."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from conspect.answering.fitted import Floats
from conspect.language.folding import is_unspaced
from conspect.language.languages import ENGLISH, language
from conspect.language.scanner import hash_words, scan, word_spans, words_of
from conspect.records import KINDS, Kind
from conspect.search.exact import (
    mention_pattern,
    regular_expression,
    spans_of,
    symbol_pattern,
    symbols_of,
)
from conspect.search.keywords import keywords_of
from conspect.search.lookups import looked_up
from conspect.search.query import Query
from conspect.search.request import Request
from conspect.store.snapshot import Snapshot

Side = dict[str, float]
"""One of two things compared: the weights of its terms that the other lacks."""

LONGEST_COMPARISON = 300  # characters, within which a question names what it compares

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
_WHY = re.compile(r"^\W*(?:why|how come)\b|\b(?:reasons?|purpose|rationale|point of)\b")
_COMPARISONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:differences?|distinction|distinguish|choose) between (.+?) and (.+)",
        r"\b(?:compare|contrast) (.+?) (?:and|with|to) (.+)",
        r"\A(.+?) (?:differs?|different|compares?|compared) (?:from|to|with) (.+)",
        r"\A(.+?) and (.+?) (?:differ|different|compare)\W*\Z",
        r"\A(.+?) (?:vs|versus)\b(.+)",
    )
]

# A run with a letter beyond ASCII, or with parts that the index has apart.
_RUN = re.compile(r"(?:[^\s!-/:-@\[-`{-~]|(?<=\d)[,.](?=\d{3}))++")
_WIDE = re.compile(r"[^\W\x00-\x7f]|[\u0300-\u036f]")
_PARTED = re.compile(
    r"[A-Z](?<=[a-zA-Z].)[a-z]|[A-Z](?<=[a-z].)|\d(?:(?<=[a-zA-Z].)|[a-zA-Z]|[,.]\d{3})"
)


class WordMatch(NamedTuple):
    """A word's offsets in a text, and its stem."""

    start: int
    end: int
    term: str


class WordForms:
    """The words that a library has for a query's terms. With them, no text needs stemming.

    A variant counts as the stems that it respells. A symbol or a pattern is its own stem, and a
    keyword counts only where it is a name.
    """

    def __init__(self, snapshot: Snapshot, query: Query, patterns: Mapping[str, Any]) -> None:
        own = query.language.stem(words_of(query.text, compounds=True)) if query.variants else []
        stem_of = dict(zip(hash_words(own).tolist(), own, strict=True))
        self._stems = {
            form.word: [
                stem_of[term] for term in query.variants.get(form.term, ()) if term in stem_of
            ]
            or language(form.code).stem([form.word])
            for form in snapshot.forms(query.terms)
            if form.word not in map(str.lower, patterns)
        }
        self.language = query.language
        self.stems = {word: stems[0] for word, stems in self._stems.items()}
        self._hashes, self._patterns = hash_words(list(self.stems)), patterns
        self._found: dict[str, list[WordMatch]] = {}

    def mentions(self, text: str) -> list[WordMatch]:
        """Each use of one of the words, in order."""
        if text not in self._found:
            self._found[text] = self._find(text)
        return self._found[text]

    def terms_in(self, text: str) -> set[str]:
        """The stems that a text has."""
        return {mention.term for mention in self.mentions(text)}

    def _find(self, text: str) -> list[WordMatch]:
        # One byte a character keeps the offsets, and shows the scanner each word that is all ASCII.
        plain = text.replace("’", "'").encode("ascii", "replace").lower()
        spans = [(*span, plain[slice(*span)].decode()) for span in word_spans(plain, self._hashes)]
        if (not text.isascii() and _WIDE.search(text)) or _PARTED.search(text):
            runs = _RUN.finditer(text.replace("’", "'"))
            odd = [run for run in runs if _WIDE.search(run[0]) or _PARTED.search(run[0])]
            inside = {at for run in odd for at in range(*run.span())}
            spans = [span for span in spans if span[0] not in inside] + list(self._within(odd))
        found = [
            WordMatch(start, end, stem) for start, end, word in spans for stem in self._stems[word]
        ]
        for stem, pattern in self._patterns.items():
            found += [
                WordMatch(*span, stem) for span in spans_of(pattern, text) if span[0] < span[1]
            ]
        return sorted(found)

    def _within(self, runs: list[re.Match[str]]) -> Iterator[tuple[int, int, str]]:
        """The words in some runs of text. One that folding has respelled spans its whole run."""
        found = scan([run[0] for run in runs], compounds=False, parts=True)
        wanted = np.flatnonzero(np.isin(found.hashes, self._hashes)[found.tokens])
        owners = found.bounds.searchsorted(wanted, side="right") - 1
        for owner, token in set(zip(owners.tolist(), found.tokens[wanted].tolist(), strict=True)):
            run, word = runs[owner], found.words[token]
            uses = re.finditer(re.escape(word), run[0], re.IGNORECASE)
            for start, end in [use.span() for use in uses] or [(0, len(run[0]))]:
                yield run.start() + start, run.start() + end, word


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
    forms: WordForms
    operators: frozenset[str]  # if it asks what these are, so that an answer must speak of one
    english: bool  # and so is its best passage; the fitted models know no other language
    cross_lingual: bool = False  # its best passage is in another language, and may share only names

    @property
    def length(self) -> float:
        """The subject's words. A Chinese word is most often two characters and their pair."""
        return sum(1 / 3 if is_unspaced(stem) else 1 for stem in self.subject)

    def coverage(self, stems: Container[str]) -> float:
        """How much of the subject some stems hold, with rare ones counting more."""
        return sum([share for term, share in self.shares.items() if term in stems])


def subject_of(text: str) -> str:
    """The question without the words that only frame it."""
    bare = _WHAT_IT_MEANS.sub(r"\1", _HOW_IT_WORKS.sub(r"\1", text))
    bare = _SCAFFOLD.sub(" ", bare)
    if bare == text or '"' in text:
        return text
    return bare if ENGLISH.content_stems(bare) or symbols_of(bare) or keywords_of(text) else text


def about_subject(request: Request, text: str) -> Request:
    """The request for a question's subject, with the whole question left for the embedding."""
    request = request.asking(subject_of(text), request.query.language)
    return looked_up(replace(request, query=replace(request.query, text=text)))


def question_of(request: Request, kinds: Floats) -> Question:
    """Weigh the terms of a request's question by their rarity in the collection."""
    query, patterns = request.query, _patterns(request)
    words = [] if request.options.regex else words_of(subject_of(query.text))
    stops = query.language.stop_words
    subject = query.language.stem([one for one in words if one not in stops or one in patterns])
    # A pair of characters with a stop word in it straddles two words.
    subject = [stem for stem in subject if not is_unspaced(stem) or stops.isdisjoint(stem)]
    rarities = dict(zip(subject, request.statistics.idf(hash_words(subject)).tolist(), strict=True))
    subject += [symbol for symbol in patterns if symbol not in subject]
    rarities |= dict.fromkeys(patterns, max(rarities.values(), default=1.0))
    total = sum(rarities.values())
    shares = {term: rarity / total for term, rarity in rarities.items()}
    wants = dict(zip(KINDS, kinds.tolist(), strict=True))
    forms = WordForms(request.snapshot, query, patterns)
    operators = frozenset(patterns if query.mentions_operator else ())
    return Question(
        query.text, kinds, wants, tuple(subject), shares, forms, operators, query.english
    )


def _patterns(request: Request) -> dict[str, Any]:
    """What a query asks for that no stem stands for, each with the pattern that finds it."""
    query = request.query
    if request.options.regex:
        return {query.text: regular_expression(query.text)}
    quoted = symbols_of(query.text) if query.phrases else ()
    symbols = (*quoted, *(query.lookup.symbols if query.lookup else ()))
    pattern = mention_pattern if query.mentions_operator else symbol_pattern
    return {symbol: pattern(symbol) for symbol in symbols}


def has_phrase(text: str, phrase: str) -> bool:
    """Whether a text has a phrase's very words in a row. Nothing has a phrase without words."""
    words, wanted = (" ".join(words_of(each)) for each in (text, phrase))
    return bool(wanted) and f" {wanted} " in f" {words} "


def asks_why(question: Question) -> bool:
    """Whether a question wants a reason."""
    return question.english and bool(_WHY.search(question.text.lower()))


def compared(question: Question) -> tuple[str, ...]:
    """The words for each of the two things that a question compares, if it does."""
    asked = question.text[:LONGEST_COMPARISON] if question.english else ""
    found = next(filter(None, (one.search(asked) for one in _COMPARISONS)), None)
    return found.groups() if found else ()


def sides_of(question: Question) -> list[Side]:
    """Those of the things compared that have terms of their own."""
    if not (names := compared(question)):
        return []
    spellings = ([*ENGLISH.stem(words_of(one)), *one.strip(" ?.").split()] for one in names)
    first, second = (question.shares.keys() & each for each in spellings)
    own = filter(None, (first - second, second - first))
    return [{term: question.shares[term] for term in terms} for terms in own]
