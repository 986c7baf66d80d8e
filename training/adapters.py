"""Low-rank adaptation of the cross-encoder (Hu and others, 2021), for the scripts that train it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional

from conspect.language.cross_encoder import CONFIG, FILES, MODEL
from conspect.language.hub import fetch

RANK = 8  # of each matrix's change: the file grows with it


class Pair(Protocol):
    """A question and a text as tokens, of which the first `asked` are the question."""

    tokens: list[int]
    asked: int


class Adapted(torch.nn.Module):
    """The cross-encoder, in which only the head and the matrices' low-rank changes learn.

    The `fixed` lowest layers stay as published, which saves time. The head starts at `head_scale`.
    """

    def __init__(self, *, fixed: int = 0, head_scale: float = 1.0, dropout: float = 0.0) -> None:
        super().__init__()
        _, path = fetch(MODEL, FILES)
        self.dropout = dropout  # of the embeddings
        self.published = {name.removeprefix("bert."): one for name, one in load_file(path).items()}
        layers = (f"encoder.layer.{at}." for at in range(fixed, CONFIG["num_hidden_layers"]))
        learning = (*layers, "pooler")
        shapes = {
            name: one.shape
            for name, one in self.published.items()
            if name.startswith(learning) and one.dim() == 2
        }
        self.places = {name: at for at, name in enumerate(shapes)}
        self.up = torch.nn.ParameterList(torch.zeros(rows, RANK) for rows, _ in shapes.values())
        self.down = torch.nn.ParameterList(
            torch.randn(RANK, columns) / columns**0.5 for _, columns in shapes.values()
        )
        self.weight = torch.nn.Parameter(head_scale * self.published["classifier.weight"])
        self.bias = torch.nn.Parameter(torch.zeros(1))

    def forward(self, batch: Sequence[Pair]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each pair's log-odds, and its tokens' states below the last layer."""
        length = max(len(one.tokens) for one in batch)
        tokens = torch.tensor([one.tokens + [0] * (length - len(one.tokens)) for one in batch])
        segments = torch.arange(length) >= torch.tensor([[one.asked] for one in batch])
        states = self.published["embeddings.word_embeddings.weight"][tokens]
        states += self.published["embeddings.position_embeddings.weight"][:length]
        states += self.published["embeddings.token_type_embeddings.weight"][segments.long()]
        states = self._normalized(states, "embeddings")
        states = functional.dropout(states, self.dropout, self.training)
        for at in range(last := CONFIG["num_hidden_layers"] - 1):
            states = self._layer(states, states, tokens > 0, f"encoder.layer.{at}")
        first = self._layer(states[:, :1], states, tokens > 0, f"encoder.layer.{last}")
        pooled = self._dense(first[:, 0], "pooler.dense").tanh()
        return functional.linear(pooled, self.weight, self.bias)[:, 0], states

    def adapter(self, strength: float = 1.0) -> dict[str, np.ndarray]:
        """What was learned, times `strength`, as `Bert` takes it."""
        changes = {name: (self.up[at], self.down[at]) for name, at in self.places.items()}
        for name, learned in (("classifier.weight", self.weight), ("classifier.bias", self.bias)):
            changes[name] = torch.ones(1, 1), learned - self.published[name]
        return {
            f"{name} {part}": matrix.detach().half().numpy()
            for name, (up, down) in changes.items()
            for part, matrix in (("up", strength * up), ("down", down))
        }

    def _layer(
        self, asking: torch.Tensor, states: torch.Tensor, real: torch.Tensor, name: str
    ) -> torch.Tensor:
        def heads(given: torch.Tensor, part: str) -> torch.Tensor:
            whole = self._dense(given, f"{name}.attention.self.{part}")
            return whole.unflatten(2, (CONFIG["num_attention_heads"], -1)).transpose(1, 2)

        parts = heads(asking, "query"), heads(states, "key"), heads(states, "value")
        mixed = functional.scaled_dot_product_attention(*parts, real[:, None, None])
        mixed = mixed.transpose(1, 2).flatten(2)
        mixed = self._dense(mixed, f"{name}.attention.output.dense")
        states = self._normalized(asking + mixed, f"{name}.attention.output")
        inner = functional.gelu(self._dense(states, f"{name}.intermediate.dense"))
        inner = self._dense(inner, f"{name}.output.dense")
        return self._normalized(states + inner, f"{name}.output")

    def _dense(self, states: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self.published[f"{name}.weight"], self.published[f"{name}.bias"]
        published = functional.linear(states, weight, bias)
        if (at := self.places.get(f"{name}.weight")) is None:
            return published
        return published + states @ self.down[at].T @ self.up[at].T

    def _normalized(self, states: torch.Tensor, name: str) -> torch.Tensor:
        gain, shift = (self.published[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, gain.shape, gain, shift, CONFIG["layer_norm_eps"])
