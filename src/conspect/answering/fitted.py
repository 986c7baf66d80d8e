"""The shipped models, and the weights that `training/answer_weights.py` fits."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conspect.language.cross_encoder import CrossEncoder

Floats = NDArray[np.float64]

MODELS = Path(__file__).parent / "models"
ADAPTER = MODELS / "adapter.npz"


@cache
def weights() -> dict[str, Any]:
    """For each linear model, its weight for each named feature."""
    return dict(json.loads((MODELS / "weights.json").read_bytes()))


@cache
def cross_encoder() -> CrossEncoder:
    """The process's one re-ranker. A `ModelError` if it cannot be had yet."""
    return CrossEncoder(ADAPTER)


def linear(model: str, features: Mapping[str, Floats] | Mapping[str, float]) -> Floats:
    """A model's weighted sum of the features that it has weights for."""
    own = weights()[model]
    return np.asarray(np.fromiter(own.values(), float) @ np.array([features[name] for name in own]))


def probability(model: str, features: Mapping[str, float], shift: float = 0.0) -> float:
    """A logistic regression's verdict, with `shift` added to its log-odds."""
    return 1 / (1 + math.exp(-linear(model, features) - shift))
