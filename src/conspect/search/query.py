"""A query as weighted terms. Any text is a query: there is no syntax to get wrong."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from conspect.language.scanner import hash_words, scan, word_spans
from conspect.language.stopwords import STOP_WORDS
from conspect.language.terms import is_compound, stem, words_of
from conspect.store.segment import Hashes

COMPOUND_WEIGHT = 0.5  # its parts count already; this only prefers the same spelling
LITERAL_WEIGHT = 4.0  # but a compound that is the whole query is wanted as it is spelled

_QUOTED = re.compile(r'["“„]([^"“”]+)["”“]')
_LITERAL = re.compile(r"\s*+[^\W_]++(?:(?:[-_.][^\W_]++)++|\+\+|#)\??\s*")
_WIDE = re.compile(r"[^\W\x00-\x7f]|[\u0300-\u036f]")
_WORD = re.compile(r"[\w\u0300-\u036f]+")


@dataclass(frozen=True, slots=True)
class Query:
    """Terms with their weights. Hits must hold the `phrases`. A `vector` replaces the text's."""

    text: str
    terms: Hashes
    weights: NDArray[np.float64]
    phrases: tuple[str, ...] = ()
    vector: NDArray[np.float32] | None = None

    @property
    def literal(self) -> bool:
        """Whether the query is one compound, such as `max_len` or `C++`."""
        return bool(_LITERAL.fullmatch(self.text))

    def mixed(self, terms: Hashes, weights: NDArray[np.float64], share: float) -> Query:
        """This query with other terms making up a share of its weight, which stays the same."""
        if not weights.sum():
            return self
        total = self.weights.sum() or 1.0
        both = np.concatenate([(1 - share) * self.weights, share * total * weights / weights.sum()])
        merged, places = np.unique(np.concatenate([self.terms, terms]), return_inverse=True)
        return replace(self, terms=merged, weights=np.bincount(places, both).astype(np.float64))


def parse(text: str) -> Query:
    """One query."""
    return parse_all([text])[0]


def parse_all(texts: Sequence[str]) -> list[Query]:
    """Many queries at once. Stop words count only in a phrase, or where there is nothing else."""
    found = scan(texts)
    stems = stem(found.words)
    hashes = dict(zip(stems, hash_words(stems).tolist(), strict=True))
    worth = [
        0.0 if word in STOP_WORDS else COMPOUND_WEIGHT if is_compound(word) else 1.0
        for word in found.words
    ]
    tokens, bounds = found.tokens.tolist(), found.bounds.tolist()
    queries = []
    for number, text in enumerate(texts):
        own = tokens[bounds[number] : bounds[number + 1]]
        phrases = _phrases(text) if _QUOTED.search(text) else ()
        keep_stops = phrases or not any(worth[token] for token in own)
        weights: dict[int, float] = {}
        for token in own:
            if weight := worth[token] or (1.0 if keep_stops else 0.0):
                term = hashes[stems[token]]
                weights[term] = weights.get(term, 0.0) + weight
        if weights and _LITERAL.fullmatch(text):
            weights[hashes[stems[own[-1]]]] = LITERAL_WEIGHT
        terms = np.array(list(weights), np.uint64)
        queries.append(Query(text, terms, np.array(list(weights.values())), phrases))
    return queries


def terms_of(words: Sequence[str]) -> Hashes:
    """The term of each lower-case word."""
    return hash_words(stem(words))


def weighted_terms(texts: Mapping[str, float]) -> tuple[Hashes, NDArray[np.float64]]:
    """The terms of several words or phrases, each sharing out its own weight."""
    queries = parse_all(list(texts))
    weights = [
        query.weights * weight / (query.weights.sum() or 1)
        for query, weight in zip(queries, texts.values(), strict=True)
    ]
    terms = [np.empty(0, np.uint64), *(query.terms for query in queries)]
    return np.concatenate(terms), np.concatenate([np.empty(0), *weights])


def matching_spans(texts: Sequence[str], terms: Hashes) -> list[list[tuple[int, int]]]:
    """Where each text has words of these terms."""
    found = scan(texts, compounds=False)
    wanted = np.flatnonzero(np.isin(terms_of(found.words), terms))
    words = {found.words[number] for number in wanted.tolist()}
    return [_spans(text, words) for text in texts]


def _spans(text: str, words: set[str]) -> list[tuple[int, int]]:
    # One byte a character keeps the offsets, and shows the scanner each word that is all ASCII.
    spans = word_spans(text.replace("’", "'").encode("ascii", "replace"), hash_words(sorted(words)))
    if text.isascii() or not _WIDE.search(text):
        return spans
    wide = [found for found in _WORD.finditer(text) if not found[0].isascii()]
    spans = [s for s in spans if not any(w.start() <= s[0] < w.end() for w in wide)]
    return sorted(spans + [w.span() for w in wide if words.intersection(words_of(w[0]))])


def _phrases(text: str) -> tuple[str, ...]:
    """Quoted words are required where they are most of the query, not where it mentions them."""
    quoted = tuple(phrase for phrase in _QUOTED.findall(text) if words_of(phrase))
    inside = sum(len(phrase.split()) for phrase in quoted)
    return quoted if quoted and 2 * inside >= len(text.split()) else ()
