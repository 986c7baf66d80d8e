"""The default model's embedding of a passage, at lower cost, by merging repeated tokens.

All occurrences of a token become one, which the first layer lets attend to the whole passage. In
later layers and in the mean, it weighs as much as they did (the proportional attention of Bolya
et al., "Token Merging", 2023). The vectors lie in the same space as the unmerged model's.
"""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conspect.language.bert_layers import Floats, Layer, Norm, Tokens, Weights
from conspect.native import native_floats

TABLE = Path(__file__).with_name("weights") / "passages.json"
LAYERS, HEADS = 6, 12

SHORT_TEXT = 64  # tokens; merging saves little on a shorter text, which is left exact
OPENING = 16  # tokens that are never merged, since the model makes the most of them
MINOR_UNTIL = 128  # function words and punctuation past this token are left out
FIRST_SHARE = 0.3  # of a merged token: its first occurrence, against the mean of them all


class MergingEncoder:
    """It may be shared between threads."""

    def __init__(self, file: Path) -> None:
        table = json.loads(TABLE.read_bytes())
        weights = partial(_tensor, np.memmap(file, np.uint8, "r"), table["weights"])
        self._words, positions, segments = (
            _Table(weights, name) for name in ("word", "position", "token_type")
        )
        self._places = positions[:] + segments[0]
        self._is_minor = np.zeros(len(self._words.rows), np.bool_)
        self._is_minor[table["minor tokens"]] = True
        self._norm = Norm(weights, "embeddings")
        self._layers = [Layer(weights, f"encoder.layer.{at}", HEADS) for at in range(LAYERS)]

    def pooled(self, texts: Sequence[Sequence[int]]) -> Floats:
        """For each text's tokens, the sum of their last states."""
        lengths = np.array([len(text) for text in texts])
        owners = np.repeat(np.arange(len(texts)), lengths)
        ids, places = np.concatenate(texts), np.concatenate(list(map(np.arange, lengths)))
        kept = (places < MINOR_UNTIL) | ~self._is_minor[ids]
        owners, ids, places = owners[kept], ids[kept], places[kept]
        states = self._norm(self._words[ids], self._places[places])
        context = Tokens.of(states, np.bincount(owners))

        # A key names a text, and in it either a place or a token, whose numbers follow the places'.
        apart = (places < OPENING) | (lengths[owners] <= SHORT_TEXT)
        keys = owners << 32 | np.where(apart, places, SHORT_TEXT + ids)
        _, firsts, groups, counts = np.unique(keys, True, True, True)
        shares = (1 - FIRST_SHARE) / counts[groups]
        shares[firsts] += FIRST_SHARE
        owners = owners[firsts]
        tokens = Tokens.of(_summed(states, shares, groups), np.bincount(owners))
        tokens = tokens._replace(log_counts=np.log(counts, dtype=np.float32))

        for layer in self._layers:
            tokens = context = layer(tokens, context)
        return _summed(tokens.states, counts, owners)


def _summed(states: Floats, weights: NDArray[Any], groups: NDArray[np.int64]) -> Floats:
    """The weighted sum of each group's rows."""
    sums = np.zeros((groups.max() + 1, states.shape[1]), np.float32)
    _add_rows(states, weights.astype(np.float32), groups, sums)
    return sums


@native_floats
def _add_rows(states: Floats, weights: Floats, groups: NDArray[np.int64], sums: Floats) -> None:
    for row in range(len(states)):
        group, weight = groups[row], weights[row]
        for at in range(states.shape[1]):
            sums[group, at] += weight * states[row, at]


def _tensor(file: NDArray[np.uint8], table: Mapping[str, Any], name: str) -> NDArray[Any]:
    """A tensor of the model's ONNX file, whose type, shape and offset are in a table."""
    kind, shape, offset = table[name]
    return np.frombuffer(file, kind, math.prod(shape), offset).reshape(shape).copy()


class _Table:
    """A quantized table of input embeddings."""

    def __init__(self, weights: Weights, name: str) -> None:
        self.rows, self._zero, self._scale = (
            weights(f"embeddings.{name}_embeddings.weight_{part}")
            for part in ("quantized", "zero_point", "scale")
        )

    def __getitem__(self, rows: Any) -> Floats:
        values: Floats = np.subtract(self.rows[rows], self._zero, dtype=np.float32)
        values *= self._scale
        return values
