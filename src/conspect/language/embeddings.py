"""Sentence embeddings from a transformer, fetched once and run on this machine."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from conspect.errors import ModelError
from conspect.language.bert import Bert
from conspect.language.hub import Reference, fetch, pinned
from conspect.language.runtime import open_session, open_tokenizer
from conspect.numeric import unit

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
SAFETENSORS = ("tokenizer.json", "config.json", "model.safetensors")  # for a model without those
MOST_TOKENS = 256  # the length that the default model is published for; cost grows faster than it
MOST_CHARACTERS = MOST_TOKENS * 16  # more text than this cannot fit, so it is not tokenized
PACK = 8  # passages a matrix product: more share the reading of its weights, but outgrow the cache

States = Callable[[Sequence[int]], NDArray[np.float32]]
"""From a text's tokens to their last states."""


def files_of(model: str) -> list[Path]:
    """An embedding model's vocabulary and weights."""
    return fetch(model, FILES, SAFETENSORS)


def pin(model: str) -> str:
    """The reference to an embedding model's files as they are now, once they are seen to load."""
    reference = pinned(model, FILES, SAFETENSORS)
    embedder(reference.shortest)
    return str(reference)


def inputs_of(ids: Sequence[int]) -> dict[str, NDArray[np.int64]]:
    """What a BERT graph takes for one text."""
    tokens = np.array([ids], np.int64)
    return {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


class Embedder:
    """A mean-pooled transformer. It may be shared between threads."""

    def __init__(self, model: str) -> None:
        vocabulary, *weights = files_of(model)
        try:
            self.tokenizer = open_tokenizer(vocabulary, MOST_TOKENS)
            self._run = _from_graph(*weights) if len(weights) == 1 else _from_safetensors(*weights)
            self.dimensions: int = self._run(self.tokenizer.encode("").ids).shape[1]
        except Exception as error:  # neither library's errors have a narrower base
            raise ModelError(
                f"{Reference.of(model).name} is damaged, or is no BERT or RoBERTa model. "
                f"Replace its files in {vocabulary.parent}, or name another."
            ) from error

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text, from its first `MOST_TOKENS` tokens."""
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        # One text a call: dynamic quantization would make a vector depend on its batch.
        for row, text in enumerate(texts):
            vectors[row] = self._run(self.tokenizer.encode(text[:MOST_CHARACTERS]).ids).mean(axis=0)
        return unit(vectors)


def _from_graph(path: Path) -> States:
    session = open_session(path)
    names = [given.name for given in session.get_inputs()]

    def states(ids: Sequence[int]) -> NDArray[np.float32]:
        given = inputs_of(ids)
        return np.asarray(session.run(None, {name: given[name] for name in names})[0][0])

    return states


def _from_safetensors(config: Path, tensors: Path) -> States:
    bert = Bert(json.loads(config.read_bytes()), tensors)
    return lambda ids: bert.states(ids)[0]


class MergingEmbedder:
    """The default model, made quicker for passages by `token_merging`."""

    def __init__(self) -> None:
        from conspect.language.token_merging import MergingEncoder  # no search needs it

        vocabulary, weights = files_of(DEFAULT_MODEL)
        self._tokenizer = open_tokenizer(vocabulary, MOST_TOKENS)
        self._encoder = MergingEncoder(weights)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each of one or more texts."""
        tokens = [self._tokenizer.encode(text[:MOST_CHARACTERS]).ids for text in texts]
        packs = (tokens[at : at + PACK] for at in range(0, len(tokens), PACK))
        return unit(np.concatenate(list(map(self._encoder.pooled, packs))))


def passage_embedder(name: str) -> Embedder | MergingEmbedder:
    """What embeds passages for a model. Questions always get the model itself."""
    with _loading:
        return _merging() if name == DEFAULT_MODEL else _loaded(name)


def embedder(name: str = DEFAULT_MODEL) -> Embedder:
    """The process's one copy of a model, named as on huggingface.co or by its folder."""
    with _loading:
        return _loaded(name)


_loading, _loaded, _merging = threading.Lock(), cache(Embedder), cache(MergingEmbedder)
