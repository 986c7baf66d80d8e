"""A linear-chain conditional random field: marginals for learning, and the best path.

`transitions[a, b]` scores tag b after tag a; its last row scores a sentence's first tag.
"""

from __future__ import annotations

import numpy as np

from conspect.extraction.network import Ints
from conspect.kernels import kernel
from conspect.language.lexicon import Floats

FORBIDDEN = -1e4


def bio_transitions(types: int) -> Floats:
    """Zero where BIO allows a step. Tag 0 is outside, 2t+1 begins type t, and 2t+2 goes on."""
    transitions = np.zeros((2 * types + 2, 2 * types + 1), np.float32)
    for inside in range(2, 2 * types + 1, 2):
        transitions[:, inside] = FORBIDDEN
        transitions[inside - 1 : inside + 1, inside] = 0
    return transitions


@kernel
def marginals(scores: Floats, transitions: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """Each token's probability of each tag, and the expected count of each transition."""
    tags = scores.shape[1]
    steps = np.exp(transitions.astype(np.float64))
    emitted, forward = np.empty(scores.shape), np.zeros(scores.shape)
    backward, scales = np.ones(scores.shape), np.empty(len(scores))
    counts = np.zeros(transitions.shape)
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        for at in range(first, end):
            highest = scores[at].max()
            for tag in range(tags):
                emitted[at, tag] = np.exp(max(np.float64(scores[at, tag] - highest), -200.0))
                if at == first:
                    forward[at, tag] = steps[tags, tag]
                else:
                    for last in range(tags):
                        forward[at, tag] += forward[at - 1, last] * steps[last, tag]
                forward[at, tag] *= emitted[at, tag]
            scales[at] = forward[at].sum()
            forward[at] /= scales[at]
        for at in range(end - 1, first, -1):
            for last in range(tags):
                backward[at - 1, last] = 0
                for tag in range(tags):
                    ahead = steps[last, tag] * emitted[at, tag] * backward[at, tag] / scales[at]
                    backward[at - 1, last] += ahead
                    counts[last, tag] += forward[at - 1, last] * ahead
        counts[tags] += forward[first] * backward[first]
    return (forward * backward).astype(np.float32), counts.astype(np.float32)


@kernel
def best_tags(scores: Floats, transitions: Floats, bounds: Ints) -> Ints:
    """The most probable tags of each sentence (Viterbi)."""
    tags = scores.shape[1]
    best, came_from = np.full(scores.shape, -np.inf), np.zeros(scores.shape, np.int64)
    chosen = np.zeros(len(scores), np.int64)
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        best[first] = transitions[tags] + scores[first]
        for at in range(first + 1, end):
            for tag in range(tags):
                for last in range(tags):
                    score = best[at - 1, last] + transitions[last, tag] + scores[at, tag]
                    if score > best[at, tag]:
                        best[at, tag], came_from[at, tag] = score, last
        chosen[end - 1] = best[end - 1].argmax()
        for at in range(end - 1, first, -1):
            chosen[at - 1] = came_from[at, chosen[at]]
    return chosen


def transition_counts(tags: Ints, bounds: Ints, shape: tuple[int, ...]) -> Floats:
    """How often each transition occurs in the given tags."""
    before = np.roll(tags, 1)
    before[bounds[:-1]] = shape[0] - 1
    counts = np.zeros(shape, np.float32)
    np.add.at(counts, (before, tags), 1)
    return counts
