"""A query as weighted terms. Any text is a query: there is no syntax to get wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.language.languages import ENGLISH, Language
from conspect.language.scanner import Scan, scan, words_of
from conspect.native import native
from conspect.store.segment import Hashes, Rows

COMPOUND_WEIGHT = 0.5  # its parts count already; this only prefers the same spelling
LITERAL_WEIGHT = 4.0  # but a compound that is the whole query is wanted as it is spelled

QUOTED = re.compile(r'["“„]([^"“”]+)["”“]')
_LITERAL = re.compile(r"\s*+[^\W_]++(?:(?:[-_.][^\W_]++)++|\+\+|#)\??\s*")
_IDENTIFIER = re.compile(r"\s*+(?=\S*?(?:\d|[a-z][A-Z]))[\w,]++\??\s*")  # `12,500`, `parseTotal`


class Lookup(NamedTuple):
    """What a query names exactly, in one snapshot."""

    symbols: tuple[str, ...]
    matches: NDArray[np.float32] | None  # how often each row has the symbols, if there are any
    documents: Rows  # by their numbers
    is_name: bool  # the query is those documents' name, and no more
    is_symbols: bool  # the query is its symbols, and no more
    mentioned: bool  # it asks what its operators are, and `matches` are where they are spoken of


@dataclass(frozen=True, slots=True)
class Query:
    """Terms with their weights. Hits must hold the `phrases`. A `vector` replaces the text's.

    `variants` are those terms that only respell others, each with the terms that it stands for.
    """

    text: str
    terms: Hashes
    weights: NDArray[np.float64]
    phrases: tuple[str, ...] = ()
    vector: NDArray[np.float32] | None = None
    language: Language = ENGLISH
    english: bool = True  # and so are the documents that it is about
    variants: Mapping[int, Sequence[int]] = field(default_factory=dict)
    lookup: Lookup | None = None

    @property
    def mentions_operator(self) -> bool:
        """Whether it asks what an operator is, and some passage speaks of that operator."""
        return bool(self.lookup and self.lookup.mentioned)

    @property
    def exact(self) -> bool:
        """Whether it asks for a phrase, a symbol or a document, so that any hit answers it."""
        return bool(
            self.phrases or (self.lookup and (self.lookup.is_name or self.lookup.is_symbols))
        )

    @property
    def literal(self) -> bool:
        """Whether it is one identifier such as `max_len` or `C++`, a symbol, or a name."""
        named = self.lookup and (self.lookup.is_name or self.lookup.is_symbols)
        return bool(named or _LITERAL.fullmatch(self.text) or _IDENTIFIER.fullmatch(self.text))

    def mixed(self, terms: Hashes, weights: NDArray[np.float64], share: float) -> Query:
        """This query with other terms making up a share of its weight, which stays the same."""
        if not weights.sum():
            return self
        total = self.weights.sum() or 1.0
        both = np.concatenate([(1 - share) * self.weights, share * total * weights / weights.sum()])
        merged, places = np.unique(np.concatenate([self.terms, terms]), return_inverse=True)
        return replace(self, terms=merged, weights=np.bincount(places, both).astype(np.float64))


@dataclass(frozen=True, slots=True)
class Queries:
    """Many queries' terms and weights in one run: query `i` has those within its `bounds`."""

    texts: Sequence[str]
    bounds: Rows
    terms: Hashes
    weights: NDArray[np.float64]
    phrases: Mapping[int, tuple[str, ...]]  # of the few queries that have some
    languages: Sequence[Language] = ()  # none means that all are English, as is their library
    english: Sequence[bool] = ()
    variants: Hashes | None = None  # rows of a query's number, a variant, and the term it respells

    @classmethod
    def of(cls, query: Query) -> Queries:
        """A batch of one."""
        bounds = np.array([0, len(query.terms)])
        return cls([query.text], bounds, query.terms, query.weights, {0: query.phrases})

    def __getitem__(self, number: int) -> Query:
        text, own = self.texts[number], slice(*self.bounds[number : number + 2])
        query = Query(text, self.terms[own], self.weights[own], self.phrases.get(number, ()))
        if self.variants is None:
            return query
        rows = self.variants[self.variants[:, 0] == number].tolist()
        variants = {variant: [term] for _, variant, term in rows}
        language, english = self.languages[number], self.english[number]
        return replace(query, language=language, english=english, variants=variants)

    def __iter__(self) -> Iterator[Query]:
        return map(self.__getitem__, range(len(self.texts)))


def parse(text: str) -> Query:
    """One English query. `Request.asking` reads one for the languages of a library."""
    return parse_all([text])[0]


def parse_all(texts: Sequence[str], language: Language = ENGLISH) -> Queries:
    """Many queries at once. Stop words count only in a phrase, or where there is nothing else."""
    found = scan(texts)
    terms = language.terms_of_lines(found.lines.tobytes())
    worth = worth_of(found) * ~language.are_stops(found.hashes)
    return summed(texts, found.tokens, found.bounds, terms, worth)


def worth_of(found: Scan) -> NDArray[np.float64]:
    """What each word adds to the weight of its term."""
    return np.where(found.are_compounds(), COMPOUND_WEIGHT, 1.0)


def summed(
    texts: Sequence[str],
    tokens: NDArray[np.int32],
    bounds: Rows,
    terms: Hashes,
    worth: NDArray[np.float64],
) -> Queries:
    """Queries from their words' numbers, and each word's term and worth. A stop word's is 0."""
    quoted = compress(enumerate(texts), map(QUOTED.search, texts))
    phrases = {at: held for at, text in quoted if (held := _phrases(text))}
    quoting = np.zeros(len(texts), np.bool_)
    quoting[list(phrases)] = True
    literal = np.fromiter(map(_LITERAL.fullmatch, texts), np.bool_, len(texts))
    distinct, term_of = np.unique(terms, return_inverse=True)
    ends, numbers, weights = (
        np.zeros_like(bounds),
        np.empty(len(tokens), np.int64),
        np.zeros(len(tokens)),
    )
    words = (term_of, worth, np.full(len(distinct), -1))
    size = _weigh((tokens, bounds), words, quoting, literal, (ends, numbers, weights))
    return Queries(texts, ends, distinct[numbers[:size]], weights[:size], phrases)


@native
def _weigh(
    scanned: tuple[NDArray[np.int32], Rows],
    words: tuple[Rows, NDArray[np.float64], Rows],
    quoting: NDArray[np.bool_],
    literal: NDArray[np.bool_],
    out: tuple[Rows, Rows, NDArray[np.float64]],
) -> int:
    """Sum each query's words by term, given each word's term and worth, and room for its place."""
    (tokens, ends), (term_of, worth, place), (bounds, terms, weights) = scanned, words, out
    for query in range(len(ends) - 1):
        own, size, has_content = tokens[ends[query] : ends[query + 1]], bounds[query], False
        for word in own:
            has_content |= worth[word] > 0
        for word in own:
            if weight := worth[word] or (1.0 if quoting[query] or not has_content else 0.0):
                if place[term_of[word]] < bounds[query]:
                    place[term_of[word]], terms[size] = size, term_of[word]
                    size += 1
                weights[place[term_of[word]]] += weight
        if literal[query] and len(own) and place[term_of[own[-1]]] >= bounds[query]:
            weights[place[term_of[own[-1]]]] = LITERAL_WEIGHT
        bounds[query + 1] = size
    return int(bounds[-1])


def weighted_terms(
    texts: Mapping[str, float], language: Language = ENGLISH
) -> tuple[Hashes, NDArray[np.float64]]:
    """The terms of several words or phrases, each sharing out its own weight."""
    queries = parse_all(list(texts), language)
    weights = [
        query.weights * weight / (query.weights.sum() or 1)
        for query, weight in zip(queries, texts.values(), strict=True)
    ]
    return queries.terms, np.concatenate([np.empty(0), *weights])


def _phrases(text: str) -> tuple[str, ...]:
    """Quoted words are required where they are most of the query, not where it mentions them."""
    quoted = tuple(
        phrase for phrase in QUOTED.findall(text) if len(phrase.split()) == 1 or words_of(phrase)
    )
    inside = sum(len(phrase.split()) for phrase in quoted)
    return quoted if quoted and 2 * inside >= len(text.split()) else ()
