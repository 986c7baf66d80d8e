"""The classic retrieval formulas, each for one term. `count` and `length` may be arrays."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


def raw_rate(count: Values, length: Values) -> Values:
    """A term's share of a passage."""
    return count / np.maximum(length, 1)


def add_one(count: Values, length: Values, vocabulary: int) -> Values:
    """A term's probability when every term is counted once more (Laplace)."""
    return (count + 1) / (length + vocabulary)


def dirichlet(count: Values, length: Values, background: float, mu: float) -> Values:
    """A term's probability with `mu` terms of the collection added: also the Gamma rate."""
    return (count + mu * background) / (length + mu)


def interpolated(probability: Values, background: float, delta: float) -> Values:
    """A probability mixed with the collection's (Jelinek-Mercer)."""
    return (1 - delta) * probability + delta * background


def log_poisson(observed: float, mean: Values) -> Values:
    """The log-probability of seeing a term so often in the query, when `mean` is expected."""
    if not observed:
        return -mean
    with np.errstate(divide="ignore"):
        return observed * np.log(mean) - mean - math.lgamma(observed + 1)


def log_mixture(own: Values, background: Values, delta: float) -> Values:
    """The logarithm of two probabilities' mixture, from their logarithms."""
    return np.logaddexp(math.log1p(-delta) + own, math.log(delta) + background)


def presence(held: Values | float, share: Values | float, mu: float) -> Values:
    """The chance that a query has a term (Bernoulli), under a Beta prior of strength `mu`."""
    return np.asarray((held + mu * share) / (1 + mu))
