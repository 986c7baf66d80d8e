"""The layers of a BERT encoder, with 8-bit matrix products, on the tokens of several texts at once.

onnxruntime multiplies and attends, and kernels do the rest. Each token's state is quantized by
itself, so a text's result does not depend on which others share its call. This is quicker than one
graph, as in `bert.py`, but takes the interpreter's lock at each step. So it suits bulk work, and
not a question that must be answered while other threads run Python.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.language.runtime import attention, integer_product
from conspect.native import native_floats

Floats = NDArray[np.float32]
Weights = Callable[[str], NDArray[Any]]
"""A model's tensors by name. A dense layer has an int8 `weight`, a `scale` and a `bias`."""

EPSILON = np.float32(1e-12)  # BERT's, added to a variance

_REACH = np.float32(4)  # beyond it, the normal distribution function is as good as 0 or 1
# Within it, that function is 1/2 plus this odd polynomial, which gives GELU to within 0.0002.
_ODD_TERMS = np.array(
    [
        2.2588364e-8,
        -1.588835e-6,
        4.7764041e-5,
        -8.1218894e-4,
        8.7636979e-3,
        -0.064554427,
        0.39787028,
    ],
    np.float32,
)


class Tokens(NamedTuple):
    """Several texts' tokens: a row of `states` for each, and which rows are each text's.

    A row may stand for several tokens. `log_counts` is the logarithm of how many.
    """

    states: Floats
    texts: list[slice]
    log_counts: Floats

    @classmethod
    def of(cls, states: Floats, lengths: NDArray[np.int64]) -> Tokens:
        """Texts of these lengths, with one row for each token."""
        texts = [slice(*ends) for ends in pairwise([0, *lengths.cumsum().tolist()])]
        return cls(states, texts, np.zeros(len(states), np.float32))


class Layer:
    """Attention and a feed-forward network. It may be shared between threads."""

    def __init__(self, weights: Weights, name: str, heads: int) -> None:
        self._attention = attention(heads)
        self._queries, self._keys, self._values = (
            _Dense(weights, f"{name}.attention.self.{part}") for part in ("query", "key", "value")
        )
        self._mix = _Dense(weights, f"{name}.attention.output.dense")
        self._mix_norm = Norm(weights, f"{name}.attention.output")
        self._inner = _Dense(weights, f"{name}.intermediate.dense")
        self._output = _Dense(weights, f"{name}.output.dense")
        self._output_norm = Norm(weights, f"{name}.output")

    def __call__(self, tokens: Tokens, context: Tokens) -> Tokens:
        """The tokens' next states, when each attends to its own text's tokens in `context`."""
        mixed = self._queries(tokens.states)
        keys, values = self._keys(context.states), self._values(context.states)
        for own, seen in zip(tokens.texts, context.texts, strict=True):
            biases = context.log_counts[None, None, None, seen].repeat(own.stop - own.start, axis=2)
            given = mixed[None, own], keys[None, seen], values[None, seen]
            mixed[own] = self._attention(*given, biases)
        states = self._mix_norm(self._mix(mixed), tokens.states)
        states = self._output_norm(self._output(self._inner(states, gelu=True)), states)
        return tokens._replace(states=states)


class Norm:
    """Layer normalization."""

    def __init__(self, weights: Weights, name: str) -> None:
        self._gain = weights(f"{name}.LayerNorm.weight")
        self._shift = weights(f"{name}.LayerNorm.bias")

    def __call__(self, states: Floats, residual: Floats) -> Floats:
        """The normalized sum of the two, written over `states`."""
        _normalize(states, residual, self._gain, self._shift)
        return states


class _Dense:
    def __init__(self, weights: Weights, name: str) -> None:
        matrix, scales, bias = (weights(f"{name}.{part}") for part in ("weight", "scale", "bias"))
        self._columns = np.array([matrix.sum(axis=0, dtype=np.int32), scales, bias], np.float32)
        self._product = integer_product(matrix)

    def __call__(self, states: Floats, *, gelu: bool = False) -> Floats:
        levels, grids = np.empty(states.shape, np.uint8), np.empty((len(states), 2), np.float32)
        _quantize(states, levels, grids)
        sums = self._product(levels)
        _dequantize(sums, grids, self._columns, gelu)
        return sums.view(np.float32)


@native_floats
def _quantize(states: Floats, levels: NDArray[np.uint8], grids: Floats) -> None:
    """Round each row to a grid of its own: a step, and the level that stands for zero."""
    for row in range(len(states)):
        # Only integers' maxima are vectorized. Unsigned, a negative float's bits are the greater.
        lowest, highest = np.uint32(1 << 31), np.int32(0)
        for at in range(states.shape[1]):
            x = np.float32(states[row, at])
            lowest, highest = max(lowest, x.view(np.uint32)), max(highest, x.view(np.int32))
        low, high = np.uint32(lowest).view(np.float32), np.int32(highest).view(np.float32)
        step = np.float32((high - low) / 254 + 1e-20)
        zero = np.float32(int(1 - low / step))
        for at in range(states.shape[1]):
            levels[row, at] = np.int32(states[row, at] / step + (zero + np.float32(0.5)))
        grids[row, 0], grids[row, 1] = step, zero


@native_floats
def _dequantize(sums: NDArray[np.int32], grids: Floats, columns: Floats, gelu: bool) -> None:
    """Overwrite a product with floats, given each column's sum of weights, scale and bias."""
    for row in range(len(sums)):
        step, zero = grids[row, 0], grids[row, 1]
        for at in range(sums.shape[1]):
            x = np.float32(sums[row, at]) - zero * columns[0, at]
            x = x * step * columns[1, at] + columns[2, at]
            if gelu:
                x = max(x, -_REACH)
                near, odd = min(x, _REACH), np.float32(0)
                for term in _ODD_TERMS:
                    odd = odd * (near * near) + term
                x *= np.float32(0.5) + near * odd
            sums[row, at] = np.float32(x).view(np.int32)


@native_floats
def _normalize(states: Floats, residual: Floats, gain: Floats, shift: Floats) -> None:
    width = np.float32(states.shape[1])
    for row in range(len(states)):
        total = squares = np.float32(0)
        for at in range(states.shape[1]):
            x = states[row, at] + residual[row, at]
            total, squares = total + x, squares + x * x
        mean = total / width
        deviation = np.sqrt(abs(squares / width - mean * mean) + EPSILON)
        for at in range(states.shape[1]):
            x = states[row, at] + residual[row, at]
            states[row, at] = (x - mean) / deviation * gain[at] + shift[at]
