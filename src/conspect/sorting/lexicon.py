"""Texts as weighted terms, word pairs and style, in columns that a model can keep."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conspect.language.scanner import scan
from conspect.language.stopwords import STOP_WORDS
from conspect.language.terms import stem
from conspect.output.archives import Archive
from conspect.records import Document
from conspect.sorting.geometry import Dense, Indices, unit, with_values

MOST_CHARACTERS = 50_000  # read of each document: a paper's subject is plain well before this
HEADLINE_CHARACTERS = 200  # a longer first line is a paragraph
HEADLINE_REPEATS = 2  # extra counts for the words of a title
MANY_TEXTS = 100  # from here on, a term that only one text has is noise rather than evidence
MOST_PAIRS = 200_000  # the commonest are kept: a model's size against its accuracy
MARKS = b'.,;:?!"()-'

_NOT_MARKS = bytes(byte for byte in range(256) if byte not in MARKS)
_ARRAYS = ("pairs", "term_idf", "pair_idf", "usual_style")


def opening(document: Document) -> str:
    """The title and text that sorting reads."""
    text = document.text[:MOST_CHARACTERS]
    return (
        text if document.title in text[: 2 * len(document.title)] else f"{document.title}\n\n{text}"
    )


def _stressed(text: str) -> str:
    headline, _, rest = text.lstrip().partition("\n")
    if not rest or len(headline) > HEADLINE_CHARACTERS:
        return text
    return f"{headline}\n" * HEADLINE_REPEATS + text


class Tokens(NamedTuple):
    """Scanned texts: text `i` is `numbers[bounds[i] : bounds[i + 1]]`, which index `words`."""

    numbers: NDArray[np.int32]
    bounds: Indices
    words: list[str]
    stems: list[str]
    marks: Dense

    @property
    def owners(self) -> Indices:
        """The text that each token lies in."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def between(self, first: int, stop: int) -> Tokens:
        """Some consecutive texts."""
        bounds = self.bounds[first : stop + 1]
        numbers = self.numbers[bounds[0] : bounds[-1]]
        return Tokens(numbers, bounds - bounds[0], self.words, self.stems, self.marks[first:stop])

    def spellings(self) -> dict[str, str]:
        """Each stem's commonest word."""
        counts = np.bincount(self.numbers, minlength=len(self.words))
        return {self.stems[at]: self.words[at] for at in np.argsort(counts, kind="stable").tolist()}


def tokenize(texts: Sequence[str], *, stress_titles: bool = True) -> Tokens:
    found = scan([_stressed(text) for text in texts] if stress_titles else texts, compounds=False)
    punctuation = (text.encode(errors="replace").translate(None, _NOT_MARKS) for text in texts)
    marks = np.array([list(map(each.count, MARKS)) for each in punctuation], np.float32)
    stems = stem(found.words)
    return Tokens(found.tokens, found.bounds, found.words, stems, marks.reshape(-1, len(MARKS)))


@dataclass(frozen=True)
class Lexicon:
    """Terms and adjacent pairs of terms, with the inverse document frequency of each.

    Function words come first among the terms. They have no weight alone, but count in pairs and
    in style. A pair's code is `first * len(terms) + second`.
    """

    terms: list[str]
    function_words: int
    pairs: Indices
    term_idf: Dense
    pair_idf: Dense
    usual_style: Dense

    @classmethod
    def fit(cls, tokens: Tokens, *, pairs: bool = False, keep: Iterable[str] = ()) -> Lexicon:
        """The lexicon of some texts. The terms in `keep` stay however rare they are."""
        size = len(tokens.bounds) - 1
        least = 2 if size >= MANY_TEXTS else 1
        common = sorted(STOP_WORDS.intersection(tokens.stems))
        every = _numbered(list(dict.fromkeys(tokens.stems)))
        texts = _texts_with(_count(_columns(tokens, every), tokens.owners, size, len(every)))
        wanted = {*compress(every, (texts >= least).tolist()), *(every.keys() & keep)}
        terms = common + sorted(wanted - STOP_WORDS)
        term_idf = _idf(texts[[every[term] for term in terms]], size)
        term_idf[: len(common)] = 0
        columns = _columns(tokens, _numbered(terms))
        codes, pair_texts = np.zeros((2, 0), np.int64)
        if pairs:
            codes, pair_texts = _common_pairs(*_pair_codes(tokens, columns, len(terms)), size)
        usual = _style(tokens, columns, len(common)).mean(axis=0)
        return cls(terms, len(common), codes, term_idf, _idf(pair_texts, size), usual)

    @classmethod
    def restore(cls, archive: Archive) -> Lexicon:
        arrays = (archive.arrays[name] for name in _ARRAYS)
        return cls(archive.settings["terms"], archive.settings["function_words"], *arrays)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The settings and arrays that `restore` reads from a model file."""
        settings = {"terms": self.terms, "function_words": self.function_words}
        return settings, {name: getattr(self, name) for name in _ARRAYS}

    @cached_property
    def column_of(self) -> dict[str, int]:
        return _numbered(self.terms)

    def name(self, column: int) -> str:
        """The term in a column, or the pair, where the pairs' columns follow the terms'."""
        if column < len(self.terms):
            return self.terms[column]
        first, second = divmod(int(self.pairs[column - len(self.terms)]), len(self.terms))
        return f"{self.terms[first]} {self.terms[second]}"

    def columns(self, tokens: Tokens) -> Indices:
        """Each token's column, or -1."""
        return _columns(tokens, self.column_of)

    def counts(self, tokens: Tokens) -> csr_array:
        """How often each text has each term, function words aside."""
        columns = self.columns(tokens)
        columns[columns < self.function_words] = -1
        return _count(columns, tokens.owners, len(tokens.bounds) - 1, len(self.terms))

    def term_vectors(self, tokens: Tokens) -> csr_array:
        """Unit tf-idf rows."""
        return _weigh(self.counts(tokens), self.term_idf)

    def known_shares(self, tokens: Tokens) -> Dense:
        """The share of each text's words, function words aside, that the lexicon has."""
        columns, owners, size = self.columns(tokens), tokens.owners, len(tokens.bounds) - 1
        content = np.array([term not in STOP_WORDS for term in tokens.stems], bool)[tokens.numbers]
        known = np.bincount(owners, columns >= self.function_words, size)
        return np.asarray(known / np.maximum(np.bincount(owners, content, size), 1), np.float32)

    def pair_vectors(self, tokens: Tokens) -> csr_array:
        codes, owners = _pair_codes(tokens, self.columns(tokens), len(self.terms))
        distinct, inverse = np.unique(codes, return_inverse=True)
        places = np.searchsorted(self.pairs, distinct)
        columns = np.where(np.append(self.pairs, -1)[places] == distinct, places, -1)[inverse]
        counts = _count(columns, owners, len(tokens.bounds) - 1, len(self.pairs))
        return _weigh(counts, self.pair_idf)

    def style_vectors(self, tokens: Tokens) -> Dense:
        """How each text departs from the usual rates of function words and punctuation."""
        rates = _style(tokens, self.columns(tokens), self.function_words)
        departure: Dense = unit(np.round(rates - self.usual_style, 6))
        return departure


def _numbered(terms: list[str]) -> dict[str, int]:
    return dict(zip(terms, range(len(terms)), strict=True))


def _columns(tokens: Tokens, column_of: dict[str, int]) -> Indices:
    found = map(column_of.get, tokens.stems, repeat(-1))
    return np.fromiter(found, np.int64, len(tokens.stems))[tokens.numbers]


def _count(columns: Indices, owners: Indices, height: int, width: int) -> csr_array:
    """Count the columns of each owner. The owners must be in order."""
    known = columns >= 0
    starts = np.searchsorted(owners[known], np.arange(height + 1)).astype(np.int32)
    cells = (np.ones(starts[-1], np.float32), columns[known].astype(np.int32), starts)
    by_column = csr_array(cells, shape=(height, width)).tocsc()  # which sorts in linear time
    by_column.sum_duplicates()
    return by_column.tocsr()


def _texts_with(counts: csr_array) -> Indices:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _idf(texts: NDArray[Any], size: int) -> Dense:
    return np.asarray(np.log((size + 1) / (texts + 0.5)), np.float32)


def _weigh(counts: csr_array, idf: Dense) -> csr_array:
    return unit(with_values(counts, (1 + np.log(counts.data)) * idf[counts.indices]))


def _pair_codes(tokens: Tokens, columns: Indices, width: int) -> tuple[Indices, Indices]:
    owners = tokens.owners
    joined = (columns[:-1] >= 0) & (columns[1:] >= 0) & (owners[:-1] == owners[1:])
    return (columns[:-1] * width + columns[1:])[joined], owners[1:][joined]


def _common_pairs(codes: Indices, owners: Indices, size: int) -> tuple[Indices, Indices]:
    once_a_text = np.unique(codes * size + owners, return_counts=True)[0] // size
    distinct, texts = np.unique(once_a_text, return_counts=True)
    ranked = np.argsort(-texts, kind="stable")[:MOST_PAIRS]
    kept = np.sort(ranked[texts[ranked] >= 2])
    return distinct[kept], texts[kept]


def _style(tokens: Tokens, columns: Indices, function_words: int) -> Dense:
    size = len(tokens.bounds) - 1
    counts = _count(
        np.where(columns < function_words, columns, -1), tokens.owners, size, function_words
    )
    lengths = np.maximum(np.diff(tokens.bounds), 1)[:, None]
    return np.asarray(np.sqrt(np.hstack([counts.toarray(), tokens.marks]) / lengths), np.float32)
