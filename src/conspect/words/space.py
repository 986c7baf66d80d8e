"""The word-context matrix: words are similar when the same words surround them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.corpus import Corpus
from conspect.concepts.generic import LOOSE_MODIFIERS, SUPPORT_VERBS, names_nothing
from conspect.numeric import best
from conspect.store.arrays import Arrays
from conspect.words.algebra import Vectors, count_matrix, ppmi, reduced, unit_rows
from conspect.words.results import Listing, Neighbour
from conspect.words.vocabulary import TOKENS, VERSION, Uses, Vocabulary, vocabulary_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

WINDOW = 5  # content words on each side: narrower finds words alike, wider finds words on one topic
DIMENSIONS = 100
MOST_WORDS = 50_000  # given a vector: it bounds time and memory, and the rest are rare
FEWEST_USES = 3  # for a word to get a vector at all
ENOUGH_USES = 15  # below this, a word's neighbours are mostly those of a few sentences
ENOUGH_TOKENS = 30_000  # below this, so are every word's
BURST = 0.7  # a power below 1: uses in one document show less than as many in several
DOUBT = 4.0  # a neighbour used this many times counts half: chance puts rare words near anything


@dataclass(frozen=True, slots=True)
class Space:
    """A unit vector for each of `words`, the vocabulary's words that are used often enough.

    `trust` says, for every word of the vocabulary, how far it may be offered as an answer.
    """

    vocabulary: Vocabulary
    words: NDArray[np.intp]
    vectors: Vectors
    trust: NDArray[np.float64]

    @property
    def centre(self) -> Vectors:
        """The mean vector of the running text, which any sentence resembles."""
        counts = self.vocabulary.counts[self.words]
        return np.asarray(counts @ self.vectors / max(counts.sum(), 1), np.float32)

    def vectors_of(self, words: NDArray[np.integer] | list[int]) -> Vectors:
        """The vectors of these words: zeros for one that is too rare."""
        found = np.zeros((len(words), self.vectors.shape[1]), np.float32)
        known = np.isin(words, self.words)
        found[known] = self.vectors[np.searchsorted(self.words, np.asarray(words)[known])]
        return found

    def nearest(self, word: int, n: int) -> list[tuple[int, float]]:
        """The n words of the same kind that are most surely like this one, with their scores."""
        kinds = self.vocabulary.kinds
        scores = self.vectors @ self.vectors_of([word])[0] * self.trust[self.words]
        scores *= (kinds[self.words] == kinds[word]) & (self.words != word)
        return [(int(self.words[at]), float(scores[at])) for at in best(scores, n)]

    def neighbour(self, word: int, score: float) -> Neighbour:
        vocabulary = self.vocabulary
        return Neighbour(vocabulary.spellings[word], round(score, 3), int(vocabulary.counts[word]))

    def thin(self, *words: int) -> str | None:
        """Why the evidence about these words is too thin to trust, if it is."""
        vocabulary, size = self.vocabulary, len(self.vocabulary.token_words)
        for word in words:
            if few := too_few(vocabulary.spellings[word], vocabulary.counts[word]):
                return few
        if size < ENOUGH_TOKENS:
            return f"the library has {size:,} of the {ENOUGH_TOKENS:,} words of English needed"
        return None


def too_few(word: str, count: int) -> str | None:
    """Why a word's uses are too few to learn from, if they are."""
    return f"{word!r} has {count} of the {ENOUGH_USES} uses needed" if count < ENOUGH_USES else None


def space_of(corpus: Corpus) -> Space:
    """The word vectors of a corpus."""
    vocabulary = vocabulary_of(corpus)
    arrays = corpus.cached(f"space {VERSION}", TOKENS, lambda: _build(vocabulary))
    return Space(vocabulary, arrays["words"], arrays["vectors"], arrays["trust"])


def similar_words(space: Space, typed: str, n: int) -> Listing[Neighbour]:
    """The words used most like the one typed."""
    word = space.vocabulary.require(typed)
    found = tuple(space.neighbour(*near) for near in space.nearest(word, n))
    return Listing(space.vocabulary.spellings[word], found, space.thin(word))


def near_tokens(
    vocabulary: Vocabulary, uses: Uses, window: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], int]]:
    """For each distance and side: which of these uses have a content word there, and its token."""
    content = np.flatnonzero(vocabulary.token_words >= 0)
    sentences = vocabulary.sentences()
    first, last = uses.first, uses.last
    before, after = np.searchsorted(content, first), np.searchsorted(content, last, "right") - 1
    for distance in range(1, window + 1):
        for places in (before - distance, after + distance):
            found = np.flatnonzero((places >= 0) & (places < len(content)))
            found = found[sentences[content[places[found]]] == sentences[first[found]]]
            yield found, content[places[found]], distance


def _context_counts(vocabulary: Vocabulary, words: NDArray[np.intp]) -> csr_array:
    """Counts of these words by the words near them, where nearer ones count more."""
    uses = vocabulary.uses.only(np.isin(vocabulary.uses.word, words))
    rows = np.searchsorted(words, uses.word)
    shape = (len(words), len(vocabulary.keys))
    counts: csr_array = sum(
        count_matrix(rows[found], vocabulary.token_words[tokens], shape)
        * (1 - (distance - 1) / WINDOW)
        for found, tokens, distance in near_tokens(vocabulary, uses, WINDOW)
    )
    return counts[:, words]


def _build(vocabulary: Vocabulary) -> Arrays:
    counts = vocabulary.counts
    words = np.sort(np.array(best(counts * (counts >= FEWEST_USES), MOST_WORDS), np.intp))
    dimensions = min(DIMENSIONS, max(2, len(words) // 4))
    vectors = reduced(unit_rows(ppmi(_context_counts(vocabulary, words))), dimensions)
    uses, tokens = vocabulary.uses, vocabulary.tokens
    documents = tokens["document"][uses.first[uses.free]]
    alone = count_matrix(uses.word[uses.free], documents, (len(counts), len(tokens.ids)))
    free = alone.power(BURST).sum(axis=1)
    telling = np.array(list(map(_is_telling, vocabulary.keys, vocabulary.spellings)), bool)
    return {"words": words, "vectors": vectors, "trust": telling * free / (free + DOUBT)}


def _is_telling(key: str, spelling: str) -> bool:
    return not (names_nothing(key, spelling) or key in LOOSE_MODIFIERS or key in SUPPORT_VERBS)
