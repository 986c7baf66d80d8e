"""Counts by passage, and their turning into counts by term: a counting sort in two passes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from conspect.language.languages import Words
from conspect.language.scanner import Bytes, Offsets
from conspect.native import native
from conspect.store.arrays import Arrays, starts_of, with_room
from conspect.store.vocabulary import Numbers

MOST_COUNT = 255  # counts take one byte; no passage needs more to say what it is about


class Counts(NamedTuple):
    """Each passage's number of distinct words, and then those words with their counts."""

    sizes: Numbers
    words: Numbers
    counts: Bytes
    context_counts: Bytes


def count_words(found: Words) -> tuple[Counts, NDArray[np.float32]]:
    """The counts and lengths of passages that were scanned as two texts each: context, and text."""
    tokens, bounds = found.scan.tokens, found.scan.bounds
    sizes, lengths = (
        np.empty(len(bounds) // 2, np.int32),
        np.empty((len(bounds) // 2, 2), np.float32),
    )
    words, counts = np.empty(len(tokens) + 1, np.int32), np.empty((2, len(tokens)), np.uint8)
    seen = np.zeros((len(found.stops), 2), np.int32)
    used = _count((tokens, bounds), ~found.stops, seen, Counts(sizes, words, *counts), lengths)
    return Counts(sizes, words[:used], *counts[:, :used]), lengths


class Tally:
    """The first pass: how many passages hold each word and each term."""

    def __init__(self) -> None:
        self._words = np.zeros(0, np.int32)
        self._terms = np.zeros(0, np.int32)
        self._last_rows, self._rows = np.zeros(0, np.int32), 0  # each term's last row, plus 1

    def add(self, counts: Counts, term_of: Numbers, terms: int) -> None:
        """Count more passages, whose words have grown the vocabulary to this."""
        self._words = with_room(self._words, len(term_of))
        self._terms = with_room(self._terms, terms)
        self._last_rows = with_room(self._last_rows, terms)
        _tally(self._rows, counts, term_of, (self._words, self._terms, self._last_rows))
        self._rows += len(counts.sizes)

    def postings(self, passages: Iterable[Counts], term_of: Numbers, order: Offsets) -> Arrays:
        """The second pass, over the same passages: postings, with the terms in the given order."""
        starts = starts_of(self._terms[order])
        state = np.zeros((len(order), 3), np.int64)
        state[order, 0] = starts[:-1]
        rows, pairs = np.empty(starts[-1], np.int32), np.empty((starts[-1], 2), np.uint8)
        first = 0
        for counts in passages:
            _post(first, counts, term_of, state, (rows, pairs))
            first += len(counts.sizes)
        return {
            "posting_starts": starts,
            "posting_rows": rows,
            "posting_counts": pairs,
            "term_counts": state[order, 2],
            "word_passages": self._words[: len(term_of)],
        }


@native
def _count(
    scanned: tuple[Numbers, Offsets],
    content: NDArray[np.bool_],
    seen: Numbers,
    out: Counts,
    lengths: NDArray[np.float32],
) -> int:
    """`seen` is room for each word's counts in one passage: in all, and in its context."""
    (tokens, bounds), (sizes, words, counts, context) = scanned, out
    used = 0
    for row in range(len(sizes)):
        first, length, above = used, 0, 0
        for at in range(bounds[2 * row], bounds[2 * row + 2]):
            word = uint32(tokens[uint64(at)])
            words[uint64(used)] = word
            used += seen[word, 0] == 0
            seen[word, 0] += 1
        for at in range(bounds[2 * row], bounds[2 * row + 1]):
            seen[uint32(tokens[uint64(at)]), 1] += 1
        for cell in range(first, used):
            word = uint32(words[uint64(cell)])
            count, in_context = min(seen[word, 0], MOST_COUNT), min(seen[word, 1], MOST_COUNT)
            counts[uint64(cell)], context[uint64(cell)] = count, in_context
            length, above = length + count * content[word], above + in_context * content[word]
            seen[word, 0] = seen[word, 1] = 0
        sizes[row], lengths[row, 0], lengths[row, 1] = used - first, length, above
    return used


@native
def _tally(
    first: int, counts: Counts, term_of: Numbers, tallies: tuple[Numbers, Numbers, Numbers]
) -> None:
    by_word, by_term, last_row = tallies
    words, start = counts.words, 0
    for row in range(first + 1, first + 1 + len(counts.sizes)):
        size = counts.sizes[row - first - 1]
        for cell in range(start, start + size):
            word = uint32(words[uint64(cell)])
            term = uint32(term_of[word])
            by_word[word] += 1
            by_term[term] += last_row[term] != row
            last_row[term] = row
        start += size


@native
def _post(
    first: int, passages: Counts, term_of: Numbers, state: Offsets, out: tuple[Numbers, Bytes]
) -> None:
    """Append to postings. A term's state is its next place, its last row plus 1, and its total."""
    sizes, words, counts, context = passages
    rows, pairs = out
    start = 0
    for row in range(first, first + len(sizes)):
        for cell in range(start, start + sizes[row - first]):
            term = uint32(term_of[uint32(words[uint64(cell)])])
            count, in_context = counts[uint64(cell)], context[uint64(cell)]
            state[term, 2] += count
            if state[term, 1] == row + 1:  # another spelling of a term already posted
                at = uint64(state[term, 0] - 1)
                pairs[at, 0] = min(MOST_COUNT, np.int64(pairs[at, 0]) + count)
                pairs[at, 1] = min(MOST_COUNT, np.int64(pairs[at, 1]) + in_context)
            else:
                at = uint64(state[term, 0])
                rows[at], pairs[at, 0], pairs[at, 1] = row, count, in_context
                state[term, 0], state[term, 1] = state[term, 0] + 1, row + 1
        start += sizes[row - first]
