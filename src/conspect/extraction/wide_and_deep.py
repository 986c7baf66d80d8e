"""The learner that tagging, evidence and relations share: a wide and deep network.

Named features (words, patterns, shapes) go through the linear, wide part, which memorizes. Vectors
and states go through one hidden layer, which generalizes. The caller supplies the loss.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from conspect.extraction.calibration import sigmoid
from conspect.kernels import kernel
from conspect.language.lexicon import Floats

Ints = NDArray[np.int64]
Hashes = NDArray[np.uint32]
Loss = Callable[[Floats, Ints, Ints], Floats]
"""Given a batch's scores, rows and the bounds of its groups, the gradient of the scores."""

ABSENT = -1


class Inputs(NamedTuple):
    """Row i has a dense vector, and the hashed names `features[bounds[i]:bounds[i + 1]]`."""

    bounds: Ints
    features: Hashes
    dense: NDArray[Any]

    @classmethod
    def named(cls, rows: Sequence[Sequence[str]], dense: Floats) -> Inputs:
        """Rows with the given names and vectors."""
        return cls(bounds_of(map(len, rows)), hashed(chain.from_iterable(rows)), dense)

    @classmethod
    def joined(cls, parts: Iterable[Inputs]) -> Inputs:
        """The parts' rows, one after another. Parts that come one by one are never held twice."""
        sizes, features, dense, rows = [np.zeros(1, np.int64)], [], bytearray(), np.empty((0, 0))
        for bounds, own, rows in parts:
            sizes.append(np.diff(bounds))
            features.append(own)
            dense += rows.tobytes()
        vectors = np.frombuffer(dense, rows.dtype).reshape(-1, rows.shape[1])
        return cls(np.concatenate(sizes).cumsum(), np.concatenate(features), vectors)

    def take(self, rows: Ints) -> Inputs:
        """Some of the rows."""
        places, bounds = _runs(self.bounds[rows], self.bounds[rows + 1])
        return Inputs(bounds, self.features[places], self.dense[rows])

    def with_names(self, other: Inputs) -> Inputs:
        """The same rows, each with the names of the other's row too."""
        starts = np.column_stack([self.bounds[:-1], other.bounds[:-1] + self.bounds[-1]])
        ends = np.column_stack([self.bounds[1:], other.bounds[1:] + self.bounds[-1]])
        places, _ = _runs(starts.ravel(), ends.ravel())
        features = np.concatenate([self.features, other.features])[places]
        return Inputs(self.bounds + other.bounds, features, self.dense)

    def halved(self) -> Inputs:
        """The same rows in half the memory, for keeping until training."""
        return self._replace(dense=self.dense.astype(np.float16))


def single_precision(dense: NDArray[Any], rows: Ints) -> Floats:
    """A copy of some rows, which may have been kept in half precision."""
    if dense.dtype == np.float16:
        return _widened(dense.view(np.uint16), rows)
    return dense[rows].astype(np.float32, copy=False)


def hashed(names: Iterable[str]) -> Hashes:
    """A number for each name, which is the same in every process and release."""
    return np.fromiter(map(crc32, map(str.encode, names)), np.uint32)


def bounds_of(sizes: Iterable[int]) -> Ints:
    """Where runs of the given sizes begin, and where the last one ends."""
    return np.cumsum([0, *sizes], dtype=np.int64)


@dataclass(frozen=True, slots=True)
class Schedule:
    """How long and how cautiously to train."""

    epochs: int
    hidden: int = 128
    batch: int = 512  # rows
    least_steps: int = 150  # a few examples are gone through more often
    dense_rate: float = 2e-3
    named_rate: float = 0.1
    dense_dropout: float = 0.3
    named_dropout: float = 0.3
    decay: float = 0.05
    least_count: int = 1  # rarer named features are left out


@dataclass(frozen=True)
class WideAndDeep:
    """The weights of the linear part (a row of `named` for each key) and of the hidden layer."""

    keys: Hashes
    named: Floats
    inner: Floats
    inner_bias: Floats
    outer: Floats
    bias: Floats

    def scores(self, inputs: Inputs) -> Floats:
        """One score for each row and output."""
        scores: Floats = np.maximum(inputs.dense @ self.inner + self.inner_bias, 0) @ self.outer
        scores += self.bias
        _add_named(scores, self.named, inputs.bounds, self.places(inputs.features))
        return scores

    def places(self, features: Hashes) -> NDArray[np.int32]:
        """Each feature's place among the keys, or ABSENT."""
        return _places(self.keys, self._buckets, features)

    @cached_property
    def _buckets(self) -> Ints:
        """Where the sorted keys with each value of the upper 16 bits begin."""
        return bounds_of(np.bincount(self.keys >> 16, minlength=1 << 16).tolist())

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The weights as a model file holds them."""
        weights = {f.name: getattr(self, f.name).astype(np.float16) for f in fields(self)[1:]}
        return {prefix + name: array for name, array in {"keys": self.keys, **weights}.items()}

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> WideAndDeep:
        """The inverse of `arrays`."""
        weights = (arrays[prefix + f.name].astype(np.float32) for f in fields(cls)[1:])
        network = cls(arrays[prefix + "keys"], *weights)
        if network.named.shape != (len(network.keys), network.outer.shape[1]):
            raise ValueError("the network's arrays do not fit together")
        return network


def logistic_loss(wanted: NDArray[Any], given: Floats) -> Loss:
    """The loss of independent yes-or-no outputs, whose scores are added to the `given` ones."""
    targets = wanted.astype(np.float32)
    return lambda scores, rows, _: sigmoid(scores + given[rows]) - targets[rows]


def averaged(networks: Sequence[WideAndDeep]) -> WideAndDeep:
    """One network whose scores are the mean of several that were trained on the same inputs."""
    return WideAndDeep(
        networks[0].keys,
        np.stack([network.named for network in networks]).mean(axis=0),
        np.hstack([network.inner for network in networks]),
        np.hstack([network.inner_bias for network in networks]),
        np.vstack([network.outer for network in networks]) / np.float32(len(networks)),
        np.stack([network.bias for network in networks]).mean(axis=0),
    )


class Adam:
    """AdamW, updating the given arrays in place."""

    def __init__(self, weights: Sequence[Floats], decay: float = 0.0) -> None:
        self._weights, self._decay, self._steps = weights, decay, 0
        self._moments = [np.zeros((2, weight.size), np.float32) for weight in weights]

    def step(self, gradients: Sequence[Floats], rate: float) -> None:
        """Move each array against its gradient."""
        self._steps += 1
        corrected = rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for weight, gradient, moments in zip(self._weights, gradients, self._moments, strict=True):
            _adam(weight.ravel(), gradient.ravel(), moments, corrected, 1 - rate * self._decay)


def train(
    inputs: Inputs, groups: Ints, outputs: int, loss: Loss, schedule: Schedule
) -> WideAndDeep:
    """Fit a network. The same inputs give the same weights.

    `groups` holds the start and end of each run of rows to learn from; a run is never split.
    """
    random = np.random.default_rng(len(groups))
    keys, counts = np.unique(inputs.features, return_counts=True)
    network = _untrained(keys[counts >= schedule.least_count], inputs, outputs, schedule.hidden)
    numbers = network.places(inputs.features)
    adam = Adam([network.inner, network.inner_bias, network.outer, network.bias], schedule.decay)
    squares = np.full_like(network.named, 0.1)
    batches = list(_batches(groups, schedule, random))
    dropout = _Dropout(schedule.dense_dropout, random)
    for step, batch in enumerate(batches):
        rows, bounds = _runs(batch[:, 0], batch[:, 1])
        places, limits = _runs(inputs.bounds[rows], inputs.bounds[rows + 1])
        features = numbers[places]
        features[random.random(len(features), np.float32) < schedule.named_dropout] = ABSENT
        dense = dropout(single_precision(inputs.dense, rows))
        hidden = np.maximum(dense @ network.inner + network.inner_bias, 0)
        scores = hidden @ network.outer + network.bias
        _add_named(scores, network.named, limits, features)
        errors = loss(scores, rows, bounds)
        errors[abs(errors) < 1e-6] = 0  # subnormal numbers would slow the products down
        behind = (errors @ network.outer.T) * (hidden > 0)
        gradients = [dense.T @ behind, behind.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]
        adam.step(gradients, schedule.dense_rate * min(1.0, 2 * (1 - step / len(batches))))
        _adagrad(network.named, squares, limits, features, errors, schedule.named_rate)
    network.named[:] *= 1 - schedule.named_dropout
    return network


def runs_of(bounds: Ints) -> Ints:
    """The start and end of each run that is not empty, as `train` takes them."""
    runs = np.column_stack([bounds[:-1], bounds[1:]])
    filled: Ints = runs[runs[:, 1] > runs[:, 0]]
    return filled


def _untrained(keys: Hashes, inputs: Inputs, outputs: int, hidden: int) -> WideAndDeep:
    width = inputs.dense.shape[1]
    return WideAndDeep(
        keys,
        np.zeros((len(keys), outputs), np.float32),
        np.random.default_rng(1).standard_normal((width, hidden), np.float32) / width**0.5,
        np.zeros(hidden, np.float32),
        np.zeros((hidden, outputs), np.float32),
        np.zeros(outputs, np.float32),
    )


class _Dropout:
    """Zeroes a share of the values. Slices of one long mask cost far less than fresh draws."""

    def __init__(self, share: float, random: np.random.Generator) -> None:
        self._share, self._random = share, random
        self._mask = np.empty(0, np.float32)

    def __call__(self, values: Floats) -> Floats:
        if len(self._mask) <= 2 * values.size:
            kept = self._random.random(3 * values.size + 1, np.float32) >= self._share
            self._mask = kept.astype(np.float32) / (1 - self._share)
        start = self._random.integers(len(self._mask) - values.size)
        values *= self._mask[start : start + values.size].reshape(values.shape)
        return values


def _batches(groups: Ints, schedule: Schedule, random: np.random.Generator) -> Iterator[Ints]:
    rows = int((groups[:, 1] - groups[:, 0]).sum())
    per_epoch = min(len(groups), -(-rows // schedule.batch))
    for _ in range(max(schedule.epochs, schedule.least_steps // per_epoch)):
        yield from np.array_split(random.permutation(groups), per_epoch)


def _runs(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The numbers in all the given ranges, and the bounds of each range among them."""
    bounds = np.concatenate([[0], np.cumsum(ends - starts)])
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], ends - starts), bounds


@kernel
def _widened(halves: NDArray[np.uint16], rows: Ints) -> Floats:
    """Exact for finite numbers, and several times as quick as NumPy's conversion."""
    singles = np.empty((len(rows), halves.shape[1]), np.float32)
    for at, row in enumerate(rows):
        for column in range(halves.shape[1]):
            half = halves[row, column]
            bits = np.uint32((half & 0x8000) << 16 | (half & 0x7FFF) << 13)  # the sign, the rest
            singles[at, column] = bits.view(np.float32) * np.float32(
                2.0**112
            )  # the exponent's bias
    return singles


@kernel
def _places(keys: Hashes, buckets: Ints, features: Hashes) -> NDArray[np.int32]:
    places = np.full(len(features), ABSENT, np.int32)
    for at, feature in enumerate(features):
        for place in range(buckets[feature >> 16], buckets[(feature >> 16) + 1]):
            if keys[place] == feature:
                places[at] = place
    return places


@kernel
def _add_named(scores: Floats, named: Floats, bounds: Ints, features: NDArray[np.int32]) -> None:
    for row in range(len(scores)):
        for feature in features[bounds[row] : bounds[row + 1]]:
            if feature != ABSENT:
                for output in range(scores.shape[1]):
                    scores[row, output] += named[feature, output]


@kernel
def _adagrad(
    named: Floats,
    squares: Floats,
    bounds: Ints,
    features: NDArray[np.int32],
    errors: Floats,
    rate: float,
) -> None:
    for row in range(len(errors)):
        for output in range(errors.shape[1]):
            error = errors[row, output]
            if abs(error) < 1e-3:
                continue
            for feature in features[bounds[row] : bounds[row + 1]]:
                if feature != ABSENT:
                    squares[feature, output] += error * error
                    named[feature, output] -= rate * error / np.sqrt(squares[feature, output])


@kernel
def _adam(weights: Floats, gradients: Floats, moments: Floats, rate: float, kept: float) -> None:
    first, second = moments[0], moments[1]
    step, share = np.float32(rate), np.float32(kept)
    for at in range(len(weights)):
        gradient = gradients[at] + np.float32(1e-12)  # keeps the moments from going subnormal
        first[at] += np.float32(0.1) * (gradient - first[at])
        second[at] += np.float32(0.001) * (gradient * gradient - second[at])
        weights[at] = share * weights[at] - step * first[at] / (
            np.sqrt(second[at]) + np.float32(1e-6)
        )
