"""A word in its company: a concordance, and its collocates."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.corpus import quote
from conspect.concepts.key import best
from conspect.words.results import Context, Line, Neighbour
from conspect.words.space import ENOUGH_USES, near_tokens
from conspect.words.vocabulary import Vocabulary

SIDE = 60  # characters of a concordance line on each side of the word
WINDOW = 3  # content words on each side that count as near
COLLOCATES = 12


def word_context(vocabulary: Vocabulary, typed: str, n: int) -> Context:
    """The word's collocates, and n of its uses, spread evenly over the library in reading order."""
    word = vocabulary.require(typed)
    uses = np.flatnonzero(vocabulary.uses.word == word)
    shown = uses[np.linspace(0, len(uses) - 1, min(n, len(uses))).astype(int)]
    spelling = vocabulary.spellings[word]
    few = f"{spelling!r} has only {len(uses)} of the {ENOUGH_USES} uses that collocates need"
    return Context(
        spelling,
        len(uses),
        _collocates(vocabulary, word, uses),
        tuple(_line(vocabulary, use) for use in shown),
        few if len(uses) < ENOUGH_USES else None,
    )


def log_likelihood(
    together: NDArray[np.integer], near: int, counts: NDArray[np.integer], total: int
) -> NDArray[np.float64]:
    """Dunning's G² of words that fill `together` of `near` places, and `counts` of `total`.

    It is negative for a word that is rarer there than elsewhere.
    """
    observed = np.array(
        [together, near - together, counts - together, total - near - counts + together]
    )
    expected = (
        np.array(
            [
                counts * near,
                (total - counts) * near,
                counts * (total - near),
                (total - counts) * (total - near),
            ]
        )
        / total
    )
    terms = observed * np.log(np.maximum(observed, 1e-9) / np.maximum(expected, 1e-9))
    return np.asarray(2 * terms.sum(axis=0) * np.sign(together - expected[0]))


def _collocates(vocabulary: Vocabulary, word: int, uses: NDArray[np.intp]) -> tuple[Neighbour, ...]:
    near = np.unique(np.concatenate([at for _, at, _ in near_tokens(vocabulary, uses, WINDOW)]))
    size, words = len(vocabulary.keys), vocabulary.token_words
    together = np.bincount(words[near], minlength=size)
    counts = np.bincount(words[words >= 0], minlength=size)
    scores = log_likelihood(together, len(near), counts, int(counts.sum())) * (together > 1)
    scores[word] = 0
    return tuple(
        Neighbour(vocabulary.spellings[other], round(float(scores[other]), 1), int(together[other]))
        for other in best(scores, COLLOCATES)
    )


def _line(vocabulary: Vocabulary, use: int) -> Line:
    tokens, first, last = vocabulary.tokens, vocabulary.uses.first[use], vocabulary.uses.last[use]
    document = vocabulary.corpus.document(tokens.ids[tokens["document"][first]])
    found = quote(document, int(tokens["start"][first]), int(tokens["end"][last]))
    left = document.text[max(0, found.start - SIDE) : found.start]
    right = document.text[found.end : found.end + SIDE]
    left, word, right = (re.sub(r"\s+", " ", part) for part in (left, found.text, right))
    return Line(left, word, right, found.document, found.page, found.start, found.end)
