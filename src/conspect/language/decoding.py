"""From the network's scores to well-formed trees and argument spans.

Arrays are padded to the longest sentence of a batch. A root is scored as its own head.
"""

import numpy as np
from numpy.typing import NDArray

from conspect.kernels import kernel

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]

PLACES = 5 * 4 * 2 * 2 * 2  # Steps up, steps down, side, opens a branch, closes a branch.
REACH = 12  # Distances from the verb beyond this look alike.

OUTSIDE, INSIDE, FIRST_ROLE = range(3)
NUMBERED_ROLES = 5  # ARG0 to ARG4, which sort before the other roles.

_COMPLETE, _OPEN = 0, 1


@kernel
def best_trees(scores: Floats, lengths: Integers) -> Integers:
    """The best projective, single-rooted tree for each `scores[sentence, dependent, head]`."""
    heads = np.full(scores.shape[:2], -1, np.int32)
    for sentence, length in enumerate(lengths):
        arcs, tree = scores[sentence, :length, :length], heads[sentence, :length]
        for word in range(length):
            head = arcs[word].argmax()
            tree[word] = -1 if head == word else head
        if not _is_projective_tree(tree):
            _eisner(arcs, tree)
    return heads


@kernel
def _is_projective_tree(heads: Integers) -> bool:
    """Whether attaching finished neighbours, left to right, leaves only a root."""
    waiting = np.zeros(len(heads), np.int32)
    for head in heads:
        if head >= 0:
            waiting[head] += 1
    stack, size = np.empty(len(heads), np.int32), 0
    for word in range(len(heads)):
        stack[size] = word
        size += 1
        while size > 1:
            left, right = stack[size - 2], stack[size - 1]
            if heads[left] == right and waiting[left] == 0:
                stack[size - 2] = right
            elif heads[right] != left or waiting[right] != 0:
                break
            waiting[stack[size - 2]] -= 1
            size -= 1
    return bool(size == 1 and heads[stack[0]] == -1)


@kernel
def _eisner(arcs: Floats, heads: Integers) -> None:
    """Eisner's algorithm. Charts are indexed by a span's head and then its far end."""
    length = len(heads)
    chart = np.zeros((2, length, length), np.float32)
    splits = np.zeros((2, length, length), np.int32)
    for width in range(1, length):
        for left in range(length - width):
            right = left + width
            best, split = -np.inf, left
            for middle in range(left, right):
                score = chart[_COMPLETE, left, middle] + chart[_COMPLETE, right, middle + 1]
                if score > best:
                    best, split = score, middle
            for head, end in ((left, right), (right, left)):
                chart[_OPEN, head, end] = best + arcs[end, head]
                splits[_OPEN, head, end] = split
            for head, end, first in ((left, right, left + 1), (right, left, left)):
                best, split = -np.inf, first
                for middle in range(first, first + width):
                    score = chart[_OPEN, head, middle] + chart[_COMPLETE, middle, end]
                    if score > best:
                        best, split = score, middle
                chart[_COMPLETE, head, end] = best
                splits[_COMPLETE, head, end] = split
    best, root = -np.inf, 0
    for word in range(length):
        score = chart[_COMPLETE, word, 0] + chart[_COMPLETE, word, length - 1] + arcs[word, word]
        if score > best:
            best, root = score, word
    _follow_splits(splits, root, heads)


@kernel
def _follow_splits(splits: Integers, root: int, heads: Integers) -> None:
    heads[root] = -1
    spans = [(root, 0), (root, len(heads) - 1)]
    while spans:
        head, end = spans.pop()
        if head != end:
            dependent = int(splits[_COMPLETE, head, end])
            middle = int(splits[_OPEN, head, dependent])
            heads[dependent] = head
            spans.append((dependent, end))
            spans.append((min(head, dependent), middle))
            spans.append((max(head, dependent), middle + 1))


@kernel
def tree_positions(
    heads: Integers, lengths: Integers, sentences: Integers, verbs: Integers
) -> Integers:
    """Where each word stands with respect to each verb, as `[3, verb, word]`.

    The three planes hold the word's branch, its place and its distance. A branch is the top of
    the largest subtree that holds the word and not the verb: arguments are mostly whole branches.
    """
    positions = np.zeros((3, len(verbs), heads.shape[1]), np.int32)
    steps_up, steps_down = np.empty((2, heads.shape[1]), np.int32)
    for row, verb in enumerate(verbs):
        tree, length = heads[sentences[row]], lengths[sentences[row]]
        branches = positions[0, row]
        steps_up[:] = -1
        ancestor, steps = verb, 0
        while ancestor >= 0:
            steps_up[ancestor] = steps
            ancestor, steps = tree[ancestor], steps + 1
        for word in range(length):
            branch, ancestor, steps = word, word, 0
            while steps_up[ancestor] < 0:
                branch, ancestor, steps = ancestor, tree[ancestor], steps + 1
            branches[word], steps_down[word] = branch, steps
        for word in range(length):
            branch = branches[word]
            fork = tree[branch] if steps_down[word] else word
            opens = word == 0 or branches[word - 1] != branch
            closes = word == length - 1 or branches[word + 1] != branch
            path = min(steps_up[fork], 4) * 4 + min(steps_down[word], 3)
            positions[1, row, word] = path * 8 + (word > verb) * 4 + opens * 2 + closes
            positions[2, row, word] = REACH + max(-REACH, min(REACH, word - verb))
    return positions


@kernel
def best_spans(chances: Floats, lengths: Integers, verbs: Integers, floor: float) -> Integers:
    """Each verb's arguments as rows of (verb's row, role, first word, word after the last).

    `chances[verb, word]` holds the probabilities that the word is outside every argument, that it
    continues one, and that it begins one of each role. Spans less probable than `floor` are
    dropped, and a verb has each numbered role once.
    """
    spans, count = np.empty((lengths.sum(), 4), np.int32), 0
    for row, length in enumerate(lengths):
        words = chances[row, :length]
        bounds = _best_bounds(words, verbs[row])
        roles = np.empty((len(bounds), words.shape[1] - FIRST_ROLE), np.float32)
        for span, (start, end) in enumerate(bounds):
            certainty = 1 - words[end, INSIDE] if end < length else 1.0
            for word in range(start + 1, end):
                certainty = min(certainty, words[word, INSIDE])
            roles[span] = words[start, FIRST_ROLE:] * certainty
        for span, role in enumerate(_best_roles(roles, floor)):
            if role >= 0:
                spans[count] = (row, role, bounds[span][0], bounds[span][1])
                count += 1
    return spans[:count]


@kernel
def _best_bounds(chances: Floats, verb: int) -> list[tuple[int, int]]:
    """The likeliest spans that do not overlap and leave the verb out (Viterbi's algorithm)."""
    starts = np.empty(len(chances), np.int64)
    in_span = np.empty(len(chances), np.bool_)
    covered, start = 0.0, 0
    for word in range(len(chances)):
        outside, inside = chances[word, OUTSIDE], chances[word, INSIDE]
        opened = max(1 - outside - inside, 0)
        if opened >= covered * inside:
            start = word
        covered = 0.0 if word == verb else max(opened, covered * inside)
        uncovered = max(outside, 1e-9)
        starts[word], in_span[word] = start, covered > uncovered
        covered /= max(covered, uncovered)  # Only ratios matter, and these cannot underflow.
    bounds, end = [], len(chances)
    while end:
        if in_span[end - 1]:
            bounds.append((starts[end - 1], end))
        end = starts[end - 1] if in_span[end - 1] else end - 1
    return bounds[::-1]


@kernel
def _best_roles(chances: Floats, floor: float) -> NDArray[np.int64]:
    """Give out roles, the likeliest pair of span and role first. Spans left over get -1."""
    roles = np.full(len(chances), -1)
    for _ in range(len(chances)):
        span, role = divmod(chances.argmax(), chances.shape[1])
        if chances[span, role] <= floor:
            break
        roles[span] = role
        chances[span] = 0
        if role < NUMBERED_ROLES:
            chances[:, role] = 0
    return roles
