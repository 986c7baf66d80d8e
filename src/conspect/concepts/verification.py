"""A second opinion on the leading facts and definitions, from the cross-encoder.

Low-rank changes to its weights (LoRA; Hu et al., 2021) make it tell whether a text holds alone, or
defines a term. `training/concept_adapter.py` fits them, and writes `adapter.npz`.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import orjson
from numpy.typing import NDArray

from conspect.concepts.corpus import Corpus
from conspect.errors import ModelError
from conspect.store.arrays import Arrays

if TYPE_CHECKING:
    from conspect.language.cross_encoder import CrossEncoder

ADAPTER = Path(__file__).with_name("adapter.npz")
VERSION = 3  # raise it with new weights
SHARE = 0.5  # of the log-odds that are the cross-encoder's, against the linear classifier's
WORTH_KEEPING = 32  # texts: fewer are read again sooner than they would fill the disk with files

Pair = tuple[str, str]


def statement_pair(statement: str) -> Pair:
    """What the cross-encoder reads to judge a statement."""
    return "fact", statement


def definition_pair(term: str, sentence: str) -> Pair:
    """And a definition."""
    return f"what is {term}", sentence


def verified(
    corpus: Corpus, pairs: Sequence[Pair], probabilities: NDArray[np.floating]
) -> NDArray[np.float64]:
    """A linear classifier's probabilities, revised by reading each one's text.

    In a library without the default model, or while that cannot be fetched, they stay as they are.
    """
    from conspect.language.embeddings import DEFAULT_MODEL

    def read() -> Arrays:
        model = _adapted()
        found = model.encode([model.pair(question, [text]) for question, text in pairs])
        return {"log odds": np.array([one.log_odds for one in found], np.float32)}

    first = np.asarray(probabilities, np.float64)
    if pairs and corpus.snapshot.chosen_model == DEFAULT_MODEL:
        name = f"verified {VERSION} {sha256(orjson.dumps(pairs)).hexdigest()}"
        kept = corpus.whole and len(pairs) >= WORTH_KEEPING
        with suppress(ModelError):
            second = corpus.snapshot.cached(name, read) if kept else read()
            return revised(first, second["log odds"])
    return first


def revised(first: NDArray[np.float64], second: NDArray[np.float32]) -> NDArray[np.float64]:
    """Probabilities whose log-odds are a weighted mean of the first ones' and the second."""
    odds = (first / np.maximum(1 - first, 1e-3)) ** (1 - SHARE) * np.exp(SHARE * second)
    return np.asarray(odds / (1 + odds))


@cache
def _adapted() -> CrossEncoder:
    from conspect.language.cross_encoder import CrossEncoder

    return CrossEncoder(ADAPTER)
