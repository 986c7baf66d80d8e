"""One file of derived arrays, seen without the passages that are removed or hidden."""

from __future__ import annotations

from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.store.arrays import Arrays, ranges, unpack_strings

Rows = NDArray[np.int64]
Hashes = NDArray[np.uint64]


class Cells(NamedTuple):
    """The words of some passages: which of those passages, which word, and how often."""

    owners: Rows
    words: NDArray[np.int32]
    counts: NDArray[np.uint8]
    context_counts: NDArray[np.uint8]


class Segment:
    """Passages in key order. Its rows count from 0 here, and from `first` in a snapshot."""

    def __init__(self, arrays: Arrays, first: int, absent: Rows) -> None:
        self.arrays = arrays
        self.first = first
        self.size = len(arrays["keys"])
        self.document_starts: Rows = np.append(np.flatnonzero(arrays["opens"]), self.size)
        documents = find(arrays["keys"][self.document_starts[:-1]], absent)
        documents = documents[documents >= 0]
        self.dead = ranges(self.document_starts[documents], self.document_starts[documents + 1])

    def cells(self, rows: Rows) -> Cells:
        """The words of these passages."""
        starts, ends = self.arrays["starts"][rows], self.arrays["starts"][rows + 1]
        places = ranges(starts, ends)
        return Cells(
            np.repeat(np.arange(len(rows)), ends - starts),
            *(self.arrays[name][places] for name in ("words", "counts", "context_counts")),
        )

    def find_terms(self, terms: Hashes) -> Rows:
        """Each term's number in this segment, or -1."""
        return find(self.arrays["terms"], terms)

    def frequencies(self, terms: Hashes) -> NDArray[np.int64]:
        """For each term, the live passages that hold it and its occurrences in them."""
        numbers, starts = self.find_terms(terms), self.arrays["posting_starts"]
        held = np.flatnonzero(numbers >= 0)
        numbers = numbers[held]
        found = np.zeros((2, len(terms)), np.int64)
        found[0, held] = starts[numbers + 1] - starts[numbers]
        found[1, held] = self.arrays["term_counts"][numbers]
        if len(self.dead):
            found[:, held] -= self._dead_frequencies[:, numbers]
        return found

    def spell(self, words: NDArray[np.integer[Any]]) -> list[str]:
        """The words with these numbers."""
        return unpack_strings(self.arrays["spellings"], self.arrays["spelling_starts"], words)

    def vocabulary(self) -> dict[str, int]:
        """Every word of the live passages, and how many hold it."""
        lines = np.insert(self.arrays["spellings"], self.arrays["spelling_starts"][1:], ord("\n"))
        passages = self.word_passages.tolist()
        words = zip(lines.tobytes().decode().split("\n"), passages, strict=False)
        counts = dict(pairs := list(compress(words, passages)))
        if len(counts) < len(pairs):  # several languages have one spelling
            counts = dict.fromkeys(counts, 0)
            for word, count in pairs:
                counts[word] += count
        return counts

    def words_of(self, terms: Rows) -> NDArray[np.int32]:
        """The numbers of the words that stem to these terms."""
        starts = self.arrays["term_word_starts"]
        return self.arrays["term_words"][ranges(starts[terms], starts[terms + 1])]

    def ids(self, documents: Rows) -> list[str]:
        """The ids of the documents with these numbers."""
        return unpack_strings(self.arrays["ids"], self.arrays["id_starts"], documents)

    def vectors(self, rows: Rows) -> NDArray[np.float32]:
        """These passages' embeddings, as unit vectors."""
        return np.asarray(self.arrays["vectors"][rows] * self.arrays["scales"][rows, None])

    @cached_property
    def word_passages(self) -> NDArray[np.int64]:
        """For each word, the live passages that hold it."""
        passages = self.arrays["word_passages"]
        return np.asarray(
            passages - np.bincount(self.cells(self.dead).words, minlength=len(passages))
        )

    @cached_property
    def _dead_frequencies(self) -> NDArray[np.int64]:
        cells, size = self.cells(self.dead), len(self.arrays["terms"])
        terms = self.arrays["term_of"][cells.words]
        passages = np.bincount(np.unique(cells.owners * size + terms) % size, minlength=size)
        return np.array([passages, np.bincount(terms, cells.counts, size)], np.int64)


def find(ordered: NDArray[Any], wanted: NDArray[Any]) -> Rows:
    """The place of each wanted value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)
