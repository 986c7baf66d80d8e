"""What is known of a word before any example: its vector and its clusters."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

VERSION = "1"
"""Changes with the vectors: models that were learned on the old ones go stale."""

UNKNOWN = -1

Floats = NDArray[np.float32]


class Lexicon:
    """Some 73,000 English words, in lower case and in order of frequency."""

    def __init__(self) -> None:
        with np.load(Path(__file__).with_suffix(".npz")) as stored:
            words = stored["words"].tobytes().decode().split("\n")
            codes, centres, clusters = stored["codes"], stored["centres"], stored["clusters"]
        self.rows = {word: row for row, word in enumerate(words)}
        parts, self._choices, width = centres.shape
        self.dimensions: int = parts * width
        # A last row, reached by UNKNOWN, has no cluster and a vector of zeros.
        self._centres = np.vstack([centres.reshape(-1, width), np.zeros((1, width), np.float32)])
        offsets = np.arange(parts, dtype=np.int16) * self._choices
        self._codes = np.vstack([codes + offsets, np.full((1, parts), UNKNOWN, np.int16)])
        self._clusters = np.vstack([clusters, np.full_like(clusters[:1], UNKNOWN)])

    def find(self, words: Iterable[str]) -> NDArray[np.int64]:
        """Each lower-case word's row, which is its rank by frequency, or UNKNOWN."""
        row = self.rows.get
        return np.array([row(word, UNKNOWN) for word in words], np.int64)

    def vectors(self, rows: NDArray[np.int64]) -> Floats:
        """A vector of about unit length for each row."""
        parts: Floats = self._centres.take(self._codes[rows], axis=0)
        return parts.reshape(len(rows), self.dimensions)

    def centre(self, words: Iterable[str]) -> Floats:
        """The unit vector amid some lower-case words, or zeros if none of them is known."""
        total: Floats = self.vectors(self.find(words)).sum(axis=0)
        return total / max(float(np.linalg.norm(total)), 1e-6)

    def clusters(self, word: str) -> list[int]:
        """A lower-case word's coarse, middling and fine cluster."""
        found: list[int] = self._clusters[self.rows.get(word, UNKNOWN)].tolist()
        return found


@cache
def lexicon() -> Lexicon:
    """The process's one copy of the shipped lexicon."""
    return Lexicon()
