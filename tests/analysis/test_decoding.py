from itertools import product

import numpy as np
import pytest

from conspect.language.decoding import (
    FIRST_ROLE,
    INSIDE,
    OUTSIDE,
    best_spans,
    best_trees,
    tree_positions,
)


def ints(*values):
    return np.array(values, np.int32)


def ancestors(heads, word):
    found = []
    while word >= 0 and word not in found:
        found.append(word)
        word = heads[word]
    return found if word < 0 else None


def projective_trees(length):
    for heads in product(range(-1, length), repeat=length):
        lines = [ancestors(heads, word) for word in range(length)]
        if (
            heads.count(-1) == 1
            and all(lines)
            and all(
                head in lines[between]
                for word, head in enumerate(heads)
                if head >= 0
                for between in range(min(word, head), max(word, head))
            )
        ):
            yield heads


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5])
def test_the_tree_is_the_best_of_all_projective_trees(length):
    trees = np.array(list(projective_trees(length)))
    words = np.arange(length)
    scores = np.random.default_rng(length).normal(size=(200, 6, 6)).astype(np.float32)
    totals = scores[:, words, np.where(trees < 0, words, trees)].sum(-1)
    found = best_trees(scores, np.full(200, length, np.int32))
    assert found[:, :length].tolist() == trees[totals.argmax(1)].tolist()


def test_a_branch_is_the_largest_subtree_without_the_verb():
    # The dog tried to bite a man
    heads = ints([1, 2, -1, 4, 2, 6, 4])
    branches, _, _ = tree_positions(heads, ints(7), ints(0, 0), ints(2, 4))
    assert branches.tolist() == [[1, 1, 2, 4, 4, 4, 4], [1, 1, 2, 3, 4, 6, 6]]


def spans_of(words, verb, floor=0.0):
    chances = np.zeros((1, len(words), FIRST_ROLE + 8), np.float32)
    for number, word in enumerate(words):
        chances[0, number, list(word)] = list(word.values())
    return best_spans(chances, ints(len(words)), ints(verb), floor)[:, 1:].tolist()


def test_spans_leave_the_verb_out():
    words = [{FIRST_ROLE: 1}, {INSIDE: 1}, {INSIDE: 0.9, OUTSIDE: 0.1}, {FIRST_ROLE + 1: 1}]
    assert spans_of(words, verb=2) == [[0, 0, 2], [1, 3, 4]]


def test_a_numbered_role_is_given_once_and_a_modifier_as_often_as_needed():
    first, second = {FIRST_ROLE: 0.6, FIRST_ROLE + 1: 0.4}, {FIRST_ROLE: 0.9, OUTSIDE: 0.1}
    words = [first, {OUTSIDE: 1}, second, {FIRST_ROLE + 7: 1}, {FIRST_ROLE + 7: 1}]
    assert spans_of(words, verb=1) == [[1, 0, 1], [0, 2, 3], [7, 3, 4], [7, 4, 5]]
    assert spans_of(words, verb=1, floor=0.5) == [[0, 2, 3], [7, 3, 4], [7, 4, 5]]
