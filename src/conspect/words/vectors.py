"""Learning a vector for each word from the word-context matrix."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conspect.algebra.rows import count_matrix, unit_rows
from conspect.concepts.generic import is_telling
from conspect.numeric import best
from conspect.store.arrays import Arrays
from conspect.words.vocabulary import Vocabulary
from conspect.words.weighting import ppmi, reduced

WINDOW = 4  # content words on each side: narrower finds words alike, wider finds words on one topic
DIMENSIONS = 100
BOUND_USE = 0.15  # the weight of a use inside a longer term, which makes "cigarette" like "tax"
MOST_WORDS = 50_000  # given a vector: it bounds time and memory, and the rest are rare
FEWEST_USES = 3  # for a word to get a vector at all
BURST = 0.5  # a power below 1: uses in one document show less than as many in several
DOUBT = 5.0  # a neighbour used this many times counts half: chance puts rare words near anything


def learn_vectors(vocabulary: Vocabulary) -> Arrays:
    """The arrays of a `Space`."""
    counts = vocabulary.counts
    words = np.sort(np.array(best(counts * (counts >= FEWEST_USES), MOST_WORDS), np.intp))
    dimensions = min(DIMENSIONS, max(2, len(words) // 4))
    vectors = reduced(unit_rows(ppmi(_context_counts(vocabulary, words))), dimensions)
    uses, tokens = vocabulary.uses, vocabulary.tokens
    documents = tokens["document"][uses.first[uses.free]]
    alone = count_matrix(uses.word[uses.free], documents, (len(counts), len(tokens.ids)))
    free = alone.power(BURST).sum(axis=1)
    telling = np.array(list(map(is_telling, vocabulary.keys, vocabulary.spellings)), bool)
    return {"words": words, "vectors": vectors, "trust": telling * free / (free + DOUBT)}


def _context_counts(vocabulary: Vocabulary, words: NDArray[np.intp]) -> csr_array:
    """Counts of these words by the words near them, where nearer ones count more."""
    uses = vocabulary.uses.only(np.isin(vocabulary.uses.word, words))
    rows = np.searchsorted(words, uses.word)
    weights = np.where(uses.free, 1, BOUND_USE).astype(np.float32)
    shape = (len(words), len(vocabulary.keys))
    counts: csr_array = sum(
        csr_array((weights[found], (rows[found], vocabulary.token_words[tokens])), shape)
        * (1 - (distance - 1) / WINDOW)
        for found, tokens, distance in vocabulary.near(uses, WINDOW)
    )
    return counts[:, words]
