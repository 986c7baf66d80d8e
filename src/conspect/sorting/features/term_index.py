"""Texts as weighted terms, word pairs and style, in columns that a model can keep."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conspect.algebra.rows import document_frequencies, tf_idf_rows
from conspect.language.languages import ENGLISH
from conspect.native import native
from conspect.numeric import Dense, Indices, idf, unit
from conspect.output.model_files import Archive
from conspect.sorting.features.tokens import ScannedTexts

MANY_TEXTS = 100  # from here on, a term that only one text has is noise rather than evidence
MOST_PAIRS = 200_000  # the commonest are kept: a model's size against its accuracy

Columns = NDArray[np.int32]

_ARRAYS = ("pairs", "term_idf", "pair_idf", "usual_style")


@dataclass(frozen=True)
class TermIndex:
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
    def fit(
        cls, tokens: ScannedTexts, *, pairs: bool = False, keep: Iterable[str] = ()
    ) -> TermIndex:
        """The term index of some texts. The terms in `keep` stay however rare they are."""
        least = 2 if tokens.texts >= MANY_TEXTS else 1
        every, stems = tokens.numbered_stems()
        counts = _count(stems, tokens.bounds, len(every))
        held = document_frequencies(counts)
        common = sorted(ENGLISH.stop_words.intersection(every))
        wanted = {*compress(every, (held >= least).tolist()), *(every.keys() & keep)}
        terms = common + sorted(wanted - ENGLISH.stop_words)
        kept = np.array([every[term] for term in terms], np.int64)
        term_idf = idf(held[kept], tokens.texts).astype(np.float32)
        term_idf[: len(common)] = 0
        codes, pair_frequencies = (
            _common_pairs(tokens, terms) if pairs else np.zeros((2, 0), np.int64)
        )
        pair_idf = idf(pair_frequencies, tokens.texts).astype(np.float32)
        usual = _style(counts[:, kept[: len(common)]], tokens).mean(axis=0)
        return cls(terms, len(common), codes, term_idf, pair_idf, usual)

    @classmethod
    def restore(cls, archive: Archive) -> TermIndex:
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


class TermCounts:
    """Some texts in a term index's columns.

    `columns` has each token's, or -1. `counts` has each text's terms, function words aside.
    """

    def __init__(self, term_index: TermIndex, tokens: ScannedTexts) -> None:
        self._term_index, self._tokens = term_index, tokens
        self.columns = _columns(tokens, term_index.column_of)
        self.counts = _count(self.columns, tokens.bounds, len(term_index.terms))
        self._function_words = self.counts[:, : term_index.function_words]
        self.counts.data *= self.counts.indices >= term_index.function_words
        self.counts.eliminate_zeros()

    def terms(self) -> csr_array:
        """Unit tf-idf rows."""
        return tf_idf_rows(self.counts, self._term_index.term_idf)

    def pairs(self) -> csr_array:
        """Unit tf-idf rows of adjacent pairs."""
        pairs = self._term_index.pairs
        codes = _pair_codes(self._tokens, self.columns, len(self._term_index.terms))
        distinct, inverse = np.unique(codes, return_inverse=True)
        places = np.searchsorted(pairs, distinct).astype(np.int32)
        places[(np.append(pairs, -1)[places] != distinct) | (distinct < 0)] = -1
        counts = _count(places[inverse], self._tokens.bounds, len(pairs))
        return tf_idf_rows(counts, self._term_index.pair_idf)

    def style(self) -> Dense:
        """How each text departs from the usual rates of function words and punctuation."""
        rates = _style(self._function_words, self._tokens)
        return unit(np.round(rates - self._term_index.usual_style, 6))

    def known_shares(self) -> Dense:
        """The share of each text's words, function words aside, that the term index has."""
        tokens = self._tokens
        content = np.array([term not in ENGLISH.stop_words for term in tokens.stems], bool)[
            tokens.numbers
        ]
        words = np.bincount(tokens.owners, content, tokens.texts)
        return np.asarray(self.counts.sum(axis=1) / np.maximum(words, 1), np.float32)


def _numbered(terms: list[str]) -> dict[str, int]:
    return dict(zip(terms, range(len(terms)), strict=True))


def _columns(tokens: ScannedTexts, column_of: dict[str, int]) -> Columns:
    found = map(column_of.get, tokens.stems, repeat(-1))
    return np.fromiter(found, np.int32, len(tokens.stems)).take(tokens.numbers)


def _count(columns: Columns, bounds: Indices, width: int) -> csr_array:
    """Count the columns between each two bounds, leaving out -1."""
    counts, found = np.zeros(len(columns), np.float32), np.empty(len(columns), np.int32)
    starts, latest = np.zeros(len(bounds), np.int32), np.full(width, -1, np.int32)
    size = _cells(columns, bounds, latest, (counts, found, starts))
    cells = csr_array((counts[:size], found[:size], starts), shape=(len(bounds) - 1, width))
    return cells.tocsc().tocsr()  # which sorts each row in linear time


@native
def _cells(
    columns: Columns, bounds: Indices, latest: Columns, out: tuple[Dense, Columns, Columns]
) -> int:
    """Write a sparse matrix's arrays, and return its size. `latest` has each column's last cell."""
    counts, found, starts = out
    size = 0
    for text in range(len(bounds) - 1):
        for column in columns[bounds[text] : bounds[text + 1]]:
            if column >= 0:
                if latest[column] < starts[text]:
                    latest[column], found[size] = size, column
                    size += 1
                counts[latest[column]] += 1
        starts[text + 1] = size
    return size


def _pair_codes(tokens: ScannedTexts, columns: Columns, width: int) -> Indices:
    """For each token, the code of the pair that it ends, or -1."""
    owners, codes = tokens.owners, np.full(len(columns), -1)
    joined = (columns[:-1] >= 0) & (columns[1:] >= 0) & (owners[:-1] == owners[1:])
    codes[1:] = np.where(joined, columns[:-1].astype(np.int64) * width + columns[1:], -1)
    return codes


def _common_pairs(tokens: ScannedTexts, terms: list[str]) -> tuple[Indices, Indices]:
    """The codes of the pairs that several texts hold, and how many hold each."""
    codes = _pair_codes(tokens, _columns(tokens, _numbered(terms)), len(terms))
    cells = (codes * tokens.texts + tokens.owners)[codes >= 0]
    once_a_text = np.unique(cells, return_counts=True)[0]  # the counts make NumPy sort, not hash
    distinct, held = np.unique(once_a_text // tokens.texts, return_counts=True)
    ranked = np.argsort(-held, kind="stable")[:MOST_PAIRS]
    kept = np.sort(ranked[held[ranked] >= 2])
    return distinct[kept], held[kept]


def _style(function_words: csr_array, tokens: ScannedTexts) -> Dense:
    lengths = np.maximum(np.diff(tokens.bounds), 1)[:, None].astype(np.float32)
    return np.asarray(np.sqrt(np.hstack([function_words.toarray(), tokens.marks]) / lengths))
