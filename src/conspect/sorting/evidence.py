"""The phrases of a document that did most to put it in its category."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from conspect.language.stopwords import STOP_WORDS
from conspect.sorting.features import Space
from conspect.sorting.geometry import Dense, Indices
from conspect.sorting.lexicon import Tokens

PHRASES = 4
CONSIDERED = 10  # of a document's strongest terms and pairs
LONGEST = 3  # words


def evidence(
    space: Space, tokens: Tokens, texts: list[str], contributions: csr_array
) -> Iterator[list[str]]:
    """For each text, its strongest terms, joined into phrases where it has them side by side."""
    for row, (start, end) in enumerate(pairwise(contributions.indptr.tolist())):
        values = contributions.data[start:end]
        best = [at for at in np.argsort(-values, kind="stable")[:CONSIDERED] if values[at] > 0]
        names = (space.name(contributions.indices[start + at]) for at in best)
        strong = [term for name in names for term in name.split() if term not in STOP_WORDS]
        numbers = tokens.numbers[tokens.bounds[row] : tokens.bounds[row + 1]].tolist()
        yield _phrases(list(dict.fromkeys(strong)), numbers, tokens, texts[row].lower())


def contributions(named: csr_array, weights: Dense, chosen: Indices) -> csr_array:
    """How much each cell favours its row's chosen category over the average one."""
    categories = np.repeat(chosen, np.diff(named.indptr))
    leads = weights[named.indices, categories] - weights.mean(axis=1)[named.indices]
    return csr_array((named.data * leads, named.indices, named.indptr), shape=named.shape)


def _phrases(strong: list[str], numbers: list[int], tokens: Tokens, text: str) -> list[str]:
    wanted = set(strong)
    runs: list[list[int]] = []
    last = -2
    for place in (at for at, number in enumerate(numbers) if tokens.stems[number] in wanted):
        if place > last + 1 or len(runs[-1]) == LONGEST:
            runs.append([])
        runs[-1].append(numbers[place])
        last = place
    runs.sort(key=len, reverse=True)
    phrases: list[str] = []
    for term in strong:
        run = next((run for run in runs if any(tokens.stems[each] == term for each in run)), None)
        if run is None or term not in wanted:
            continue
        words = [tokens.words[number] for number in run]
        written = (phrase for phrase in (" ".join(words), "-".join(words)) if phrase in text)
        alone = next(tokens.words[number] for number in run if tokens.stems[number] == term)
        phrases.append(phrase := next(written, alone))
        wanted -= {term} if phrase == alone else {tokens.stems[number] for number in run}
    return phrases[:PHRASES]
