"""Logistic regressions: whether a statement holds alone, a sentence defines, a term is a concept.

`training/concept_weights.py` fits them, and writes `weights.json`.
"""

from __future__ import annotations

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import orjson

from conspect.language.lexicon import lexicon

WEIGHTS = Path(__file__).with_name("weights.json")

Task = Literal["statements", "definitions", "concepts"]


class Features(NamedTuple):
    """The `names` of the binary features that hold, and the lower-case `words` in some slots.

    A slot's features are the mean of its words' vectors, so a weight learned from "a pivotal task"
    carries over to "a cornerstone capability".
    """

    names: set[str]
    words: dict[str, list[str]]


class Classifier:
    """A weight for each named feature, and a vector of weights for each slot of words."""

    def __init__(self, weights: dict[str, float], slots: dict[str, list[float]]) -> None:
        self._weights, self._slots = weights, {slot: np.array(slots[slot]) for slot in slots}
        self._score = lru_cache(maxsize=100_000)(self._word_score)

    def probability(self, features: Features) -> float:
        """How likely the example is to be sound."""
        total = math.fsum(self._weights.get(name, 0.0) for name in ("bias", *features.names))
        for slot, words in features.words.items():
            total += sum(self._score(slot, word) for word in words) / max(len(words), 1)
        return round(1 / (1 + math.exp(-total)), 3)

    def _word_score(self, slot: str, word: str) -> float:
        return float(lexicon().vectors(lexicon().find([word]))[0] @ self._slots[slot])


@cache
def classifier(task: Task) -> Classifier:
    """A shipped classifier, loaded once."""
    return Classifier(**orjson.loads(WEIGHTS.read_bytes())[task])
