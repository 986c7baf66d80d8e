"""Each word's state in the embedding model's fourth layer as well as its last."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from conspect.language.embeddings import DEFAULT_MODEL, Embedder, files_of, open_session
from conspect.language.lexicon import Floats

INNER_LAYER = "/encoder/layer.3/output/LayerNorm/Add_1_output_0"
SCALES = (2.0, 1.3)  # bring the last and the inner states to a like size


class LayeredEmbedder(Embedder):
    """The last layer is tuned for whole sentences. An inner one knows more of single words."""

    def __init__(self) -> None:
        super().__init__(DEFAULT_MODEL)
        # Protobuf merges what is appended: here a graph (7) with one more output (12) by name (1).
        output = _field(7, _field(12, _field(1, INNER_LAYER.encode())))
        self._session = open_session(files_of(DEFAULT_MODEL)[1].read_bytes() + output)

    def _run(self, ids: Sequence[int]) -> Floats:
        tokens = np.array([ids], np.int64)
        given = {"attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        layers = self._session.run(None, {"input_ids": tokens, **given})
        return np.hstack([scale * layer[0] for scale, layer in zip(SCALES, layers, strict=False)])


def _field(number: int, content: bytes) -> bytes:
    """A protobuf field of fewer than 128 bytes."""
    return bytes([number << 3 | 2, len(content)]) + content


@cache
def layered_embedder() -> LayeredEmbedder:
    """The process's one copy."""
    return LayeredEmbedder()
