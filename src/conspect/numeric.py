"""The few array routines that several packages need."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Float = TypeVar("Float", bound=np.floating[Any])

TINY = 1e-9  # stands in for a divisor of zero


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    """A vector, or each row, scaled to length one. Zeros stay so."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, TINY), np.float32)


def softmax(scores: NDArray[Float]) -> NDArray[Float]:
    """Log-odds as probabilities that sum to one along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def best(scores: NDArray[Any], n: int) -> list[int]:
    """The places of the n highest scores above 0, with ties in their own order."""
    places = np.flatnonzero(scores > 0)
    return [int(place) for place in places[np.argsort(-scores[places], kind="stable")[:n]]]
