"""The phrases of a document that did most to put it in its category."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from unicodedata import normalize

from scipy.sparse import csr_array

from conspect.algebra.rows import per_cell, with_values
from conspect.language.stopwords import STOP_WORDS
from conspect.numeric import Dense, Indices, best
from conspect.sorting.features import Space
from conspect.sorting.tokens import Tokens

PHRASES = 4
CONSIDERED = 10  # of a document's strongest terms and pairs
LONGEST = 3  # words
MOST_PLACES = 6  # of a term at which a phrase is looked for


def evidence(
    space: Space, tokens: Tokens, texts: list[str], contributions: csr_array
) -> Iterator[list[str]]:
    """For each text, its strongest terms, joined into phrases where it has them side by side."""
    for row, (start, end) in enumerate(pairwise(contributions.indptr.tolist())):
        strongest = best(contributions.data[start:end], CONSIDERED)
        names = (space.name(contributions.indices[start + at]) for at in strongest)
        strong = [term for name in names for term in name.split() if term not in STOP_WORDS]
        numbers = tokens.numbers[tokens.bounds[row] : tokens.bounds[row + 1]].tolist()
        yield _phrases(
            list(dict.fromkeys(strong)), numbers, tokens, normalize("NFKC", texts[row]).lower()
        )


def contributions(named: csr_array, weights: Dense, chosen: Indices) -> csr_array:
    """How much each cell favours its row's chosen category over the average one."""
    categories = per_cell(named, chosen)
    leads = weights[named.indices, categories] - weights.mean(axis=1)[named.indices]
    return with_values(named, named.data * leads)


def _phrases(strong: list[str], numbers: list[int], tokens: Tokens, text: str) -> list[str]:
    """For each strong term in turn, the longest run of unused strong terms around it."""
    wanted = set(strong)
    stems = {
        at: term for at, number in enumerate(numbers) if (term := tokens.stems[number]) in wanted
    }
    phrases: list[str] = []
    for term in strong:
        places = [at for at, own in stems.items() if own == term][:MOST_PLACES]
        runs = (
            range(start, start + size)
            for size in range(LONGEST, 0, -1)
            for at in places
            for start in range(at - size + 1, at + 1)
        )
        for run in runs:
            held = {stems.get(at, "") for at in run}
            if len(held) == len(run) and held <= wanted:
                words = [tokens.words[numbers[at]] for at in run]
                written = [each for joint in " -" if (each := joint.join(words)) in text]
                if written or len(run) == 1:
                    phrases.append((written or words)[0])
                    wanted -= held
                    break
        if len(phrases) == PHRASES:
            break
    return phrases
