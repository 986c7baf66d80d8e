"""Platt scaling: a few scores, combined into a probability that held-out examples bear out."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from conspect.algebra.lbfgs import minimize
from conspect.language.lexicon import Floats

MOST_ITERATIONS = 200


def sigmoid(scores: NDArray[Any]) -> Floats:
    """Log-odds as probabilities."""
    return np.asarray((np.tanh(scores / 2) + 1) / 2, np.float32)


def logit(probabilities: NDArray[Any], least: float = 1e-4) -> Floats:
    """Probabilities as log-odds, none of them nearer to 0 or 1 than `least`."""
    clipped = np.clip(probabilities, least, 1 - least)
    return np.asarray(np.log(clipped / (1 - clipped)), np.float32)


def fit_platt(scores: Floats, right: NDArray[Any], usual: Floats, firmness: Floats) -> Floats:
    """The weight of each column in a logistic regression.

    Each is drawn toward its `usual` value, as firmly as given, so that few examples do no harm.
    """

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        total, apart = scores @ weights, weights - usual
        value = np.logaddexp(0, total).sum() - total @ right + firmness @ apart**2 / 2
        return float(value), scores.T @ (sigmoid(total).astype(float) - right) + firmness * apart

    return minimize(loss, usual.astype(float), MOST_ITERATIONS).astype(np.float32)
