"""The cross-encoder reads a question and a passage together and says how well they fit."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from os import cpu_count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.language.bert import Bert
from conspect.language.hub import fetch
from conspect.language.runtime import open_tokenizer

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
FILES = ("tokenizer.json", "model.safetensors")
CONFIG = {  # of its pinned revision
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": 384,
    "num_hidden_layers": 6,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-12,
}
QUESTION_TOKENS = 64  # a longer question would crowd out the passage
PAIR_TOKENS = 288  # holds most passages whole; time grows a little faster than this
MOST_CHARACTERS = 16 * PAIR_TOKENS  # more text than this cannot fit, so it is not tokenized
REMEMBERED = 16_384  # sentences: memory against tokenizing a popular one again


class Pair(NamedTuple):
    """The tokens of a question, which are the first `asked`, and of a text in parts.

    `spans` are the places of the parts that fitted.
    """

    tokens: list[int]
    asked: int
    spans: list[slice]


class Encoding(NamedTuple):
    """The log-odds that a text answers, from about -11 to 11, and what led to them.

    `states` has the mean of the tokens' hidden states, below the last layer, for each of the text's
    parts that fitted.
    """

    log_odds: float
    states: NDArray[np.float32]


class CrossEncoder:
    """The published weights, fetched on first use and quantized as they load.

    An `adapter`, a file of the arrays that `Bert` takes, fits them to a task. It may be shared
    between threads.
    """

    def __init__(self, adapter: Path | None = None) -> None:
        vocabulary, tensors = fetch(MODEL, FILES)
        self._tokenizer = open_tokenizer(vocabulary, None)
        changes = dict(np.load(adapter)) if adapter else None
        self._bert = Bert(CONFIG, tensors, first_only=True, adapter=changes)
        weight = self._bert.weight
        self._pooler = weight("pooler.dense.weight"), weight("pooler.dense.bias")
        self._classifier = weight("classifier.weight")[0], weight("classifier.bias")[0]
        self.tokens = lru_cache(REMEMBERED)(self._tokens)
        self._opening, self._closing = self._tokenizer.encode("").ids

    def room(self, question: str) -> int:
        """How many tokens of a text fit beside a question."""
        return PAIR_TOKENS - min(len(self.tokens(question)), QUESTION_TOKENS) - 3

    def pair(self, question: str, parts: Sequence[str]) -> Pair:
        """A question and as much of a text as fits beside it."""
        asked = [self._opening, *self.tokens(question)[:QUESTION_TOKENS], self._closing]
        told = list(map(self.tokens, parts))
        tokens = [*chain(asked, *told)][: PAIR_TOKENS - 1]
        edges = pairwise(accumulate(map(len, told), initial=len(asked)))
        spans = [slice(start, end) for start, end in edges if start < len(tokens)]
        return Pair([*tokens, self._closing], len(asked), spans)

    def encode(self, pairs: Sequence[Pair]) -> list[Encoding]:
        """Read each pair."""
        # One pair a call: dynamic quantization would make a score depend on its batch.
        # The longest go first, so that no thread is left with one at the end.
        order = sorted(range(len(pairs)), key=lambda at: -len(pairs[at].tokens))
        with ThreadPoolExecutor(cpu_count()) as pool:
            found = pool.map(self._encode, [pairs[at] for at in order])
            by_place = dict(zip(order, found, strict=True))
        return [by_place[at] for at in range(len(pairs))]

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[:MOST_CHARACTERS], add_special_tokens=False).ids)

    def _encode(self, pair: Pair) -> Encoding:
        last, below = self._bert.states(pair.tokens[: pair.asked], pair.tokens[pair.asked :])
        pooled = np.tanh((self._pooler[0] * last[0]).sum(axis=1) + self._pooler[1])
        parts = [below[span] for span in pair.spans]
        states = np.array([part.sum(axis=0) / max(len(part), 1) for part in parts])
        return Encoding(float(self._classifier[0] @ pooled + self._classifier[1]), states)
