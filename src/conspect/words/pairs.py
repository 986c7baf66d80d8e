"""The pair-pattern matrix: which pairs of nouns the text joins, and by what words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conspect.algebra.rows import count_matrix, holders, tf_idf_rows
from conspect.concepts.clauses import CLAUSES
from conspect.concepts.corpus import Corpus
from conspect.concepts.tables import Names
from conspect.concepts.terms import terms_of
from conspect.numeric import idf
from conspect.store.arrays import Arrays
from conspect.words.results import Pair
from conspect.words.space import Space, space_of
from conspect.words.vocabulary import LINK, NOUN, STOP, TOKENS, VERB, VERSION, Vocabulary

LONGEST_PATTERN = 5  # tokens between two nouns; farther ones are seldom related
SHOWN_PATTERNS = 3
_LINKING_WORDS = frozenset({"such", "other", "rather", "especially", "not", "versus"})


@dataclass(frozen=True)
class Pairs:
    """Ordered pairs of words by patterns. Each pair and pattern is there in both directions."""

    space: Space
    first: NDArray[np.int64]
    second: NDArray[np.int64]
    patterns: Names
    counts: csr_array

    @cached_property
    def weights(self) -> csr_array:
        """Unit tf-idf rows, where a pattern that joins many pairs weighs little."""
        return tf_idf_rows(self.counts, idf(holders(self.counts), len(self.first)))

    @cached_property
    def totals(self) -> NDArray[np.float32]:
        """How often each pair is joined."""
        return np.asarray(self.counts.sum(axis=1))

    def row(self, first: int, second: int) -> int | None:
        """The row of a pair, if the text ever joins it."""
        rows = np.flatnonzero((self.first == first) & (self.second == second))
        return int(rows[0]) if len(rows) else None

    def pair(self, first: int, second: int, score: float) -> Pair:
        """A pair as a result, with its most telling patterns."""
        spellings, row = self.space.vocabulary.spellings, self.row(first, second)
        count, patterns = 0, []
        if row is not None:
            cells = self.weights[[row]]
            strongest = cells.indices[np.argsort(-cells.data, kind="stable")[:SHOWN_PATTERNS]]
            count, patterns = int(self.totals[row]), [self.patterns[at] for at in strongest]
        return Pair(spellings[first], spellings[second], round(score, 3), count, tuple(patterns))


def pairs_of(corpus: Corpus) -> Pairs:
    """The pair-pattern matrix of a corpus."""
    space = space_of(corpus)
    arrays = corpus.cached(f"pairs {VERSION} {CLAUSES.version}", TOKENS, lambda: _build(space))
    patterns = Names.stored(arrays, "patterns")
    cells = (arrays["counts"], arrays["columns"], arrays["starts"])
    counts = csr_array(cells, shape=(len(arrays["first"]), len(patterns)))
    return Pairs(space, arrays["first"], arrays["second"], patterns, counts)


def _build(space: Space) -> Arrays:
    vocabulary = space.vocabulary
    found = [*_linked_by_words(vocabulary), *_linked_by_verbs(vocabulary)]
    found = [(x, words, y) for x, words, y in found if x != y and space.trust[x] and space.trust[y]]
    named = [f"X {words} Y" for _, words, _ in found] + [f"Y {words} X" for _, words, _ in found]
    patterns = sorted(set(named))
    numbers = {pattern: number for number, pattern in enumerate(patterns)}
    left, right = np.array([(x, y) for x, _, y in found], np.int64).reshape(-1, 2).T
    size = max(len(vocabulary.keys), 1)
    pairs, rows = np.unique([*(left * size + right), *(right * size + left)], return_inverse=True)
    columns = np.array([numbers[pattern] for pattern in named], np.int64)
    counts = count_matrix(rows, columns, (len(pairs), len(patterns)))
    return {
        "first": pairs.astype(np.int64) // size,
        "second": pairs.astype(np.int64) % size,
        "counts": counts.data,
        "columns": counts.indices,
        "starts": counts.indptr,
        **Names.of(patterns).arrays("patterns"),
    }


def _linked_by_words(vocabulary: Vocabulary) -> Iterator[tuple[int, str, int]]:
    """Neighbouring nouns with only prepositions or conjunctions between: "X such as Y"."""
    uses, tokens, sentences = vocabulary.uses, vocabulary.tokens, vocabulary.sentences()
    nouns = np.flatnonzero(
        uses.free & ((tokens["kind"][uses.last] == NOUN) | (uses.last > uses.first))
    )
    left, right = nouns[:-1], nouns[1:]
    starts, stops = uses.last[left] + 1, uses.first[right]
    close = (stops > starts) & (stops - starts <= LONGEST_PATTERN)
    close &= sentences[uses.last[left]] == sentences[stops]
    names, kinds, words = list(tokens.names("word")), tokens["kind"], tokens["word"]
    for x, y, start, stop in np.column_stack([uses.word[left], uses.word[right], starts, stops])[
        close
    ].tolist():
        between = [
            (names[word], kind)
            for word, kind in zip(words[start:stop], kinds[start:stop], strict=True)
        ]
        if not any(kind in (VERB, STOP) and word != "," for word, kind in between):
            linking = [word for word, kind in between if kind == LINK or word in _LINKING_WORDS]
            fixed = not _LINKING_WORDS.isdisjoint(linking)
            if linking and (fixed or (len(linking) == 1 and (",", STOP) not in between)):
                yield x, " ".join(linking), y


def _linked_by_verbs(vocabulary: Vocabulary) -> Iterator[tuple[int, str, int]]:
    """A verb's agent and object, however far apart, and the same in the passive."""
    clauses, terms = vocabulary.corpus.table(CLAUSES), terms_of(vocabulary.corpus)
    word_of = np.full(len(terms.counts) + 1, -1)
    word_of[vocabulary.terms] = np.arange(len(vocabulary.terms))
    agents, objects = (terms.at(clauses.places(f"{role}_head")) for role in ("agent", "object"))
    actions = list(clauses.names("action"))
    for row in np.flatnonzero((agents >= 0) & (objects >= 0)).tolist():
        action = "not " * int(clauses["negated"][row]) + actions[clauses["action"][row]]
        yield int(word_of[agents[row]]), action, int(word_of[objects[row]])
