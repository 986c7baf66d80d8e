"""The student's vocabulary and first word vectors, taken from a pretrained language model."""

import torch
from torch import Tensor
from torch.nn.functional import layer_norm
from transformers import AutoModel, AutoTokenizer

MODEL = "google-bert/bert-base-uncased"
WIDTH = 384  # Principal components kept; more of them slow training down.
LEVELS = 24  # Steps to a standard deviation, so that a component fits in a byte.


def word_vectors() -> tuple[list[str], Tensor]:
    """The model's whole words after an entry for unknown ones, and their vectors in `LEVELS`."""
    rows = AutoTokenizer.from_pretrained(MODEL).get_vocab()
    words = sorted(w for w in rows if w.isascii() and (len(w) == 1 or w[0] not in "#["))
    table = AutoModel.from_pretrained(MODEL).get_input_embeddings().weight.detach()
    vectors = table[[rows[word] for word in ["[UNK]", *words]]]
    mean, axes = principal_axes(vectors, WIDTH)
    vectors = LEVELS * layer_norm((vectors - mean) @ axes, [WIDTH])
    return ["", *words], vectors.round().clamp(-127, 127).to(torch.int8)


def principal_axes(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The rows' mean, and as columns the directions in which they vary most."""
    centred = rows - rows.mean(0)
    return rows.mean(0), torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -count:]
