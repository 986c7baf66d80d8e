"""What is borrowed from pretrained language models: word vectors, and states to imitate."""

import torch
from corpus import Example
from torch import Tensor
from torch.nn.functional import layer_norm
from transformers import AutoModel, AutoTokenizer

from conspect.language.word_features import plain_spelling

VECTOR_MODEL = "google-bert/bert-base-uncased"
VECTOR_WIDTH = 384  # Principal components kept; more of them slow training down.
CONTEXT_MODEL = "FacebookAI/roberta-base"
CONTEXT_LAYERS = 8  # Syntax is strongest in the middle layers, and the rest cost time.
CONTEXT_WIDTH = 768
SENTENCES_AT_ONCE = 48


def word_vectors() -> tuple[list[str], Tensor]:
    """The whole words of the model's vocabulary, after an entry for unknown words."""
    rows = AutoTokenizer.from_pretrained(VECTOR_MODEL).get_vocab()
    words = sorted(w for w in rows if w.isascii() and (len(w) == 1 or w[0] not in "#["))
    table = AutoModel.from_pretrained(VECTOR_MODEL).get_input_embeddings().weight.detach()
    vectors = table[[rows[word] for word in ["[UNK]", *words]]]
    mean, axes = _principal_axes(vectors, VECTOR_WIDTH)
    return ["", *words], layer_norm((vectors - mean) @ axes, [VECTOR_WIDTH])


def hints(contexts: list[Tensor], width: int) -> list[Tensor]:
    """The principal components of each sentence's states, scaled to unit variance in all."""
    sample = torch.cat(contexts[::10]).float()
    mean, axes = _principal_axes(sample, width)
    axes = axes / ((sample - mean) @ axes).std()
    return [((context.float() - mean) @ axes).bfloat16() for context in contexts]


def _principal_axes(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    centred = rows - rows.mean(0)
    return rows.mean(0), torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -count:]


class ContextReader:
    """A frozen language model that gives each word the mean state of its pieces."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(CONTEXT_MODEL, add_prefix_space=True)
        self.model = AutoModel.from_pretrained(
            CONTEXT_MODEL, num_hidden_layers=CONTEXT_LAYERS, dtype=torch.bfloat16
        )

    @torch.no_grad()
    def read(self, examples: list[Example]) -> list[Tensor]:
        sentences = [[plain_spelling(word) for word in example.words] for example in examples]
        pieces = self.tokenizer(sentences, is_split_into_words=True)
        order = sorted(range(len(sentences)), key=lambda row: len(pieces["input_ids"][row]))
        contexts = {}
        for first in range(0, len(order), SENTENCES_AT_ONCE):
            rows = order[first : first + SENTENCES_AT_ONCE]
            ids = {"input_ids": [pieces["input_ids"][row][:512] for row in rows]}
            batch = self.tokenizer.pad(ids, return_tensors="pt")
            layers = self.model(**batch, output_hidden_states=True).hidden_states
            states = sum(layer.float() for layer in layers[CONTEXT_LAYERS // 2 :: 2])
            for row, own in zip(rows, states, strict=True):
                contexts[row] = _by_word(own, pieces.word_ids(row)[1:-1][:510], len(sentences[row]))
        return [contexts[row] for row in range(len(sentences))]


def _by_word(states: Tensor, owners: list[int], words: int) -> Tensor:
    pieces = states[1 : 1 + len(owners)]
    sums = torch.zeros(words, CONTEXT_WIDTH).index_add_(0, torch.tensor(owners), pieces)
    # A few of the model's units are huge for every word, and would drown the others.
    return layer_norm(layer_norm(sums, [CONTEXT_WIDTH]).clamp(-2, 2), [CONTEXT_WIDTH]).bfloat16()
