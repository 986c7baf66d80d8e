"""The default categorizer: ridge regression, taught also by the documents that have no label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conspect.sorting.features import Features
from conspect.sorting.geometry import (
    TINY,
    Dense,
    Rows,
    neighbour_graph,
    random_walk,
    softmax,
    symmetric_walk,
    unit,
)
from conspect.sorting.views import Blend, Projection

Parameters = dict[str, NDArray[Any]]

STYLE_WEIGHT = 0.35  # it tells genres apart, and more of it blurs subjects
MEANING_SHARE = 0.35  # of the embeddings' vote, against the words'
PENALTY = 0.5
UNLABELLED_WEIGHT = 0.25  # of a guessed label, against a given one
STEPS = 12  # of conjugate gradients; the ranking settles long before the weights do

FEW_EXAMPLES = 30  # a category, past which guessed labels add nothing
FEWEST_UNLABELLED = 15  # a category: with fewer, neighbours are often of other categories
DIRECT_SHARE = 0.6  # the vote of the examples alone, which guards a lopsided collection
NEIGHBOURS = 15
VIEW = Blend(96, 1.2, 0.5)
REACH = 0.9  # the share of a label that survives each step through the graph
GUESS_SHARPNESS = 2.0  # of guessed labels, in standard deviations of the scores

# Log odds for each unit of score. Each varied little over four collections.
NAME_SHARPNESS, DIRECT_SHARPNESS, GRAPH_SHARPNESS = 36.0, 22.0, 6.3


def fit(features: Features, targets: Dense, graph: Neighbourhood | None = None) -> Parameters:
    """Weights from the rows that have a target, and through the graph from the others too."""
    labelled = targets.sum(axis=1) > 0
    direct = _regress(features.take(labelled), targets[labelled], np.ones(labelled.sum()))
    if graph is None:
        alone = _too_few(int(labelled.sum()), targets)
        return direct | {"sharpness": np.array(NAME_SHARPNESS if alone else DIRECT_SHARPNESS)}
    weights = np.where(labelled, 1, UNLABELLED_WEIGHT)

    def learn_from(scores: Dense) -> Parameters:
        guesses = np.where(labelled[:, None], targets, softmax(GUESS_SHARPNESS * _standard(scores)))
        return _regress(features, guesses, weights)

    votes = _standard(score(features, direct) * ~labelled[:, None])
    scores = score(features, learn_from(graph.spread(targets) + DIRECT_SHARE * votes))
    return learn_from(scores + graph.walk @ scores) | {"sharpness": np.array(GRAPH_SHARPNESS)}


def score(features: Features, parameters: Parameters) -> Dense:
    """About how much more each document belongs to each category than to the average one."""
    words = features.named @ parameters["named"] + features.style @ parameters["style"]
    if not features.meaning.shape[1] or "meaning" not in parameters:
        return np.asarray(words)
    meaning = unit(features.meaning - parameters["origin"]) @ parameters["meaning"]
    share = parameters["share"] * features.meaning.any(axis=1, keepdims=True)
    return np.asarray((1 - share) * words + share * meaning, np.float32)


def _too_few(examples: int, targets: Dense) -> bool:
    """Whether there are too few examples to tell what they all have in common."""
    return bool(examples <= 2 * targets.shape[1])


def _regress(features: Features, targets: Dense, weights: NDArray[Any]) -> Parameters:
    """Words and embeddings are fitted apart, so that either serves where the other is lacking."""
    centred = targets - targets.mean(axis=1, keepdims=True)
    named, style = solve(
        [features.named, STYLE_WEIGHT * features.style], centred, PENALTY / weights
    )
    parameters = {"named": named, "style": STYLE_WEIGHT * style}
    rows = features.embedded
    if len(rows) and _too_few(len(rows), targets):
        centres = unit(targets[rows].T @ features.meaning[rows])
        meaning, origin = (centres - centres.mean(axis=0)).T, np.zeros(centres.shape[1], np.float32)
        parameters |= {"origin": origin, "meaning": meaning, "share": np.array(0.5)}
    elif len(rows):
        origin = features.meaning[rows].mean(axis=0)
        (meaning,) = solve(
            [unit(features.meaning[rows] - origin)], centred[rows], 2 * PENALTY / weights[rows]
        )
        parameters |= {"origin": origin, "meaning": meaning, "share": np.array(MEANING_SHARE)}
    return parameters


def solve(blocks: Sequence[Rows], targets: Dense, penalties: NDArray[Any]) -> list[Dense]:
    """Ridge weights for each block of columns, by conjugate gradients on the dual problem."""
    damping = penalties.astype(np.float32)[:, None]
    dual, residual = np.zeros_like(targets), targets.copy()
    direction, error = residual.copy(), (residual**2).sum(axis=0)
    for _ in range(STEPS):
        image = sum((block @ (block.T @ direction) for block in blocks), damping * direction)
        step = error / np.maximum((direction * image).sum(axis=0), TINY)
        dual += step * direction
        residual -= step * image
        before, error = error, (residual**2).sum(axis=0)
        direction = residual + error / np.maximum(before, TINY) * direction
    return [block.T @ dual for block in blocks]


class Neighbourhood:
    """Examples and unlabelled documents in one graph, along which labels spread."""

    def __init__(self, features: Features, categories: int) -> None:
        blocks = (features.terms, features.meaning, features.style)
        view = Projection.fit(*blocks).axes(*blocks).view(VIEW)
        neighbours = np.clip(len(view) // (3 * categories), 2, NEIGHBOURS)
        self._graph: csr_array = neighbour_graph(view, int(neighbours))
        self.walk = random_walk(self._graph)
        near = self.walk @ view
        self._smooth = unit(view + near + self.walk @ near)

    @classmethod
    def if_useful(cls, features: Features, targets: Dense) -> Neighbourhood | None:
        few = np.median(targets.sum(axis=0)) < FEW_EXAMPLES
        unlabelled = (~targets.any(axis=1)).sum() / targets.shape[1]
        return cls(features, targets.shape[1]) if few and unlabelled >= FEWEST_UNLABELLED else None

    def spread(self, targets: Dense) -> Dense:
        """Scores for every row: a regression on smoothed rows, plus label propagation."""
        labelled = targets.any(axis=1)
        given = targets[labelled]
        balance = np.sqrt(given.sum(axis=0).mean() / np.maximum(given.sum(axis=0), 1))
        centred = balance * (given - given.mean(axis=1, keepdims=True))
        (weights,) = solve([self._smooth[labelled]], centred, np.full(len(given), 3.0))
        walk, reached = symmetric_walk(self._graph), targets
        for _ in range(20):
            reached = REACH * (walk @ reached) + targets
        reached = reached / np.maximum(reached.sum(axis=0), TINY)
        shares = reached / np.maximum(reached.sum(axis=1, keepdims=True), TINY)
        return _standard(self._smooth @ weights) + 0.6 * _standard(np.log(shares + 0.01))


def _standard(scores: Dense) -> Dense:
    centred = scores - scores.mean(axis=1, keepdims=True)
    return np.asarray(centred / max(centred.std(), TINY))
