"""A BERT encoder from its published safetensors, quantized and made an ONNX graph as it loads."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conspect.language.runtime import OPSETS, TYPES, field, initializer, open_session

LARGEST_WEIGHT = 63  # seven bits: with eight, processors without VNNI overflow their 16-bit sums
KEPT_WORDS = 16_384  # rows: memory against reading a common one again

_FIRST_POSITIONS = {"bert": 0, "roberta": 2, "xlm-roberta": 2}  # by the config's model type

Floats = NDArray[np.float32]


class Bert:
    """It may be shared between threads.

    With `first_only`, its last layer computes only the first token's state, as a classifier needs.
    An `adapter` changes a tensor by the product of its matrices "NAME up" and "NAME down".
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        path: Path,
        *,
        first_only: bool = False,
        adapter: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        from safetensors import safe_open

        if config["hidden_act"] != "gelu":
            raise ValueError("only GELU is implemented")
        file: Any = safe_open(path, "numpy")
        self._file, self._adapter = file, adapter or {}
        names = file.keys()
        self._names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in names}
        # The table of words is most of a model, so only the rows that a text needs are read.
        words = file.get_slice(self._names["embeddings.word_embeddings.weight"])
        self._word = lru_cache(KEPT_WORDS)(lambda id: words[id : id + 1])
        first = _FIRST_POSITIONS[config["model_type"]]
        self._positions = self.weight("embeddings.position_embeddings.weight")[first:]
        self._segments = self.weight("embeddings.token_type_embeddings.weight")
        self._session = open_session(_Graph(self, config).model(first_only=first_only))

    def weight(self, name: str) -> Floats:
        """One of the published tensors, with the adapter's change."""
        tensor = np.asarray(self._file.get_tensor(self._names[name]), np.float32)
        if f"{name} up" not in self._adapter:
            return tensor
        up, down = (self._adapter[f"{name} {part}"].astype(np.float32) for part in ("up", "down"))
        return np.asarray(tensor + (up @ down).reshape(tensor.shape))

    def states(self, first: Sequence[int], second: Sequence[int] = ()) -> tuple[Floats, Floats]:
        """The tokens' states in the last layer and in the one below, for one text or a pair."""
        words = np.concatenate(list(map(self._word, (*first, *second))), dtype="f4")
        segments = self._segments[[0] * len(first) + [1] * len(second)]
        given = {"words": words[None], "places": (self._positions[: len(words)] + segments)[None]}
        last, below = self._session.run(None, given)
        return last[0], below[0]


class _Graph:
    def __init__(self, bert: Bert, config: Mapping[str, Any]) -> None:
        self._weight, self._config = bert.weight, config
        self._parts: list[bytes] = []

    def model(self, *, first_only: bool) -> bytes:
        layers = self._config["num_hidden_layers"]
        states = [self._normalized("words", "places", "embeddings.LayerNorm")]
        for at in range(layers):
            cut = first_only and at == layers - 1
            states.append(self._layer(states[-1], f"encoder.layer.{at}", cut))
        sizes = field(1, 1), field(2, "tokens"), field(1, self._config["hidden_size"])
        shape = field(2, b"".join(field(1, size) for size in sizes))
        floats = field(1, TYPES["float32"])
        ends = [
            field(11, field(1, name) + field(2, field(1, floats + shape)))
            for name in ("words", "places")
        ]
        ends += [field(12, field(1, name) + field(2, field(1, floats))) for name in states[:-3:-1]]
        return field(1, 8) + OPSETS + field(7, b"".join([field(2, "bert"), *self._parts, *ends]))

    def _layer(self, states: str, name: str, first_only: bool) -> str:
        keys = self._dense(states, f"{name}.attention.self.key")
        values = self._dense(states, f"{name}.attention.self.value")
        if first_only:
            zero, one = (self._tensor(np.array([value], np.int64)) for value in (0, 1))
            states = self._node("Slice", states, zero, one, one, domain="")
        queries = self._dense(states, f"{name}.attention.self.query")
        heads = self._config["num_attention_heads"]
        mixed = self._node("MultiHeadAttention", queries, keys, values, num_heads=heads)
        mixed = self._dense(mixed, f"{name}.attention.output.dense")
        states = self._normalized(mixed, states, f"{name}.attention.output.LayerNorm")
        inner = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        inner = self._dense(inner, f"{name}.output.dense")
        return self._normalized(inner, states, f"{name}.output.LayerNorm")

    def _dense(self, states: str, name: str) -> str:
        matrix = self._weight(f"{name}.weight")
        scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / LARGEST_WEIGHT
        rounded = np.rint(matrix / scale[:, None]).astype(np.int8).T
        weights, scales, bias = map(self._tensor, (rounded, scale, self._weight(f"{name}.bias")))
        return self._node("DynamicQuantizeMatMul", states, weights, scales, "", bias)

    def _normalized(self, states: str, residual: str, name: str) -> str:
        gain, shift = (self._tensor(self._weight(f"{name}.{part}")) for part in ("weight", "bias"))
        # With Add, the runtime would fuse these two into an operator that is six times slower.
        total = self._node("Sum", states, residual, domain="")
        epsilon = float(self._config["layer_norm_eps"])
        return self._node("LayerNormalization", total, gain, shift, domain="", epsilon=epsilon)

    def _tensor(self, values: NDArray[Any]) -> str:
        name = f"tensor{len(self._parts)}"
        self._parts.append(initializer(name, values))
        return name

    def _node(
        self, operator: str, *inputs: str, domain: str = "com.microsoft", **numbers: float
    ) -> str:
        output = f"node{len(self._parts)}"
        parts = [
            *(field(1, name) for name in inputs),
            field(2, output),
            field(4, operator),
            field(7, domain),
        ]
        for name, number in numbers.items():
            whole = isinstance(number, int)
            value = field(3, int(number)) if whole else b"\x15" + struct.pack("<f", number)
            parts.append(field(5, field(1, name) + value + field(20, 1 + whole)))
        self._parts.append(field(1, b"".join(parts)))
        return output
