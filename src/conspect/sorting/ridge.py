"""The default categorizer: ridge regression, taught also by the documents that have no label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conspect.algebra.neighbours import neighbour_graph, random_walk, symmetric_walk
from conspect.algebra.rows import Rows
from conspect.numeric import TINY, Dense, shares, softmax, unit
from conspect.sorting.features import Features
from conspect.sorting.views import Blend, Projection

Parameters = dict[str, NDArray[Any]]

STYLE_WEIGHT = 0.35  # it tells genres apart, and more of it blurs subjects
MEANING_SHARE = 0.35  # of the embeddings' vote, against the words'
PENALTY = 0.5
UNLABELLED_WEIGHT = 0.25  # of a guessed label, against a given one
STEPS = 12  # of conjugate gradients; the ranking settles long before the weights do
NAME_WORTH = 3.0  # examples: corrections are odd cases, and must not pull a category off its name

FEW_EXAMPLES = 30  # a category, past which names and guessed labels add nothing
FEWEST_UNLABELLED = 15  # a category: with fewer, neighbours are often of other categories
DIRECT_SHARE = 0.6  # the vote of the examples alone, which guards a lopsided collection
SPREAD_SHARE = 0.6  # the vote of label propagation, beside one for the smoothed regression
NEIGHBOURS = 15
VIEW = Blend(96, 1.2, 0.5)
REACH = 0.9  # the share of a label that survives each step through the graph
GUESS_SHARPNESS = 2.0  # of guessed labels, in standard deviations of the scores

# Log odds for each unit of score. Each varied little over four collections.
NAME_SHARPNESS, DIRECT_SHARPNESS, GRAPH_SHARPNESS = 36.0, 22.0, 6.8


def fit(features: Features, targets: Dense, graph: Neighbourhood | None = None) -> Parameters:
    """Weights from the rows that have a target, and through the graph from the others too."""
    labelled = targets.sum(axis=1) > 0
    direct = _regress(features.take(labelled), targets[labelled], np.ones(labelled.sum()))
    direct["sharpness"] = np.array(DIRECT_SHARPNESS)
    named = _led_by_names(features.is_name, targets)
    if named or labelled.sum() <= 2 * targets.shape[1]:  # so few examples serve best as names do
        anchored = features if named else features._replace(is_name=labelled[:, None])
        direct |= _shifted_names(anchored, targets) | {"sharpness": np.array(NAME_SHARPNESS)}
    if graph is None:
        return direct
    weights = np.where(labelled, 1, UNLABELLED_WEIGHT)

    def learn_from(scores: Dense) -> Parameters:
        guesses = softmax(GUESS_SHARPNESS * _standard(scores))
        return _regress(features, np.where(labelled[:, None], targets, guesses), weights)

    votes = _standard(score(features, direct) * ~labelled[:, None])
    scores = score(features, learn_from(graph.spread(targets) + DIRECT_SHARE * votes))
    return learn_from(scores + graph.walk @ scores) | {"sharpness": np.array(GRAPH_SHARPNESS)}


def score(features: Features, parameters: Parameters) -> Dense:
    """About how much more each document belongs to each category than to the average one."""
    words = features.named @ parameters["named"] + features.style @ parameters["style"]
    if not features.meaning.shape[1]:
        return np.asarray(words)
    meaning = unit(features.meaning - parameters["origin"]) @ parameters["meaning"]
    share = parameters["share"] * features.meaning.any(axis=1, keepdims=True)
    return np.asarray((1 - share) * words + share * meaning, np.float32)


def _regress(features: Features, targets: Dense, weights: NDArray[Any]) -> Parameters:
    """Words and embeddings are fitted apart, so that either serves where the other is lacking."""
    centred, penalties = _centred(targets), PENALTY / weights
    named, style = solve([features.named, STYLE_WEIGHT * features.style], centred, penalties)
    parameters = {"named": named, "style": STYLE_WEIGHT * style}
    if len(rows := features.embedded):
        origin = features.meaning[rows].mean(axis=0)
        (meaning,) = solve(
            [unit(features.meaning[rows] - origin)], centred[rows], 2 * penalties[rows]
        )
        parameters |= {"origin": origin, "meaning": meaning, "share": np.array(MEANING_SHARE)}
    return parameters


def _led_by_names(is_name: NDArray[np.bool_], targets: Dense) -> bool:
    return bool((targets * is_name).any(axis=0).mean() > 0.5 and _are_few(targets))


def _are_few(targets: Dense) -> bool:
    return bool(np.median(targets.sum(axis=0)) < FEW_EXAMPLES)


def _shifted_names(features: Features, targets: Dense) -> Parameters:
    """Each name's embedding, moved by how its examples differ from the other documents.

    Documents resemble each other more than they resemble any name, so in a regression on both,
    the first category to get an example would draw them all.
    """
    meaning, is_name = features.meaning, features.is_name
    is_document = meaning.any(axis=1, keepdims=True) & ~is_name
    usual = (meaning * is_document).sum(axis=0) / (is_document.sum() + 1)
    examples = targets * is_document
    shifts = examples.T @ (meaning - usual) / (examples.sum(axis=0)[:, None] + NAME_WORTH)
    names = unit((targets * is_name).T @ meaning)
    names[~names.any(axis=1)] = meaning[is_name[:, 0]].mean(axis=0)
    weights = _centred((names + shifts).T.astype(np.float32))
    return {
        "origin": np.zeros(len(weights), np.float32),
        "meaning": weights,
        "share": np.array(0.5),
    }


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
        self._is_name = features.is_name
        self.walk = random_walk(self._graph)
        near = self.walk @ view
        self._smooth = unit(view + near + self.walk @ near)

    @classmethod
    def if_useful(cls, features: Features, targets: Dense) -> Neighbourhood | None:
        unlabelled = (~targets.any(axis=1)).sum() / targets.shape[1]
        useful = _are_few(targets) and unlabelled >= FEWEST_UNLABELLED
        return cls(features, targets.shape[1]) if useful else None

    def spread(self, targets: Dense) -> Dense:
        """Scores for every row: a regression on smoothed rows, plus label propagation."""
        seeds = targets * np.where(self._is_name, NAME_WORTH, 1).astype(np.float32)
        if _led_by_names(self._is_name, targets):
            rows, given = unit(seeds.T @ self._smooth), np.eye(targets.shape[1], dtype=np.float32)
        else:
            rows, given = self._smooth[targets.any(axis=1)], targets[targets.any(axis=1)]
        balance = np.sqrt(given.sum(axis=0).mean() / np.maximum(given.sum(axis=0), 1))
        (weights,) = solve([rows], balance * _centred(given), np.full(len(given), 6 * PENALTY))
        return _standard(self._smooth @ weights) + SPREAD_SHARE * _standard(self._propagated(seeds))

    def _propagated(self, seeds: Dense) -> Dense:
        """The log of each category's share of what reaches each row, all spreading equally far."""
        walk, reached = symmetric_walk(self._graph), seeds
        for _ in range(20):
            reached = REACH * (walk @ reached) + seeds
        return np.log(shares(shares(reached, axis=0)) + 0.01)


def _centred(scores: Dense) -> Dense:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _standard(scores: Dense) -> Dense:
    centred = _centred(scores)
    return np.asarray(centred / max(centred.std(), TINY))
