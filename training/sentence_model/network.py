"""The network: a BiLSTM encoder, bilinear arcs, and a small BiLSTM that reads once per verb."""

from dataclasses import dataclass

import torch
from corpus import Labels
from torch import Tensor, nn
from torch.nn.functional import embedding

from conspect.language.decoding import FIRST_ROLE, PLACES, REACH
from conspect.language.word_features import ENDING_ROWS, MAX_TOKENS, SHAPE_ROWS

TABLE_DROPOUT = 0.35  # Hiding learned rows makes the network rely on the pretrained vectors.


@dataclass(frozen=True)
class Size:
    """Layer widths. Export adds two units to `state`, `pair` and `role_state`."""

    state: int = 126
    layers: int = 3
    arc: int = 96
    relation: int = 96
    pair: int = 94
    role_state: int = 46
    hint: int = 256
    dropout: float = 0.22


class Network(nn.Module):
    """`hint` serves training only: it imitates the states of a far larger language model."""

    def __init__(self, size: Size, labels: Labels, word_vectors: Tensor) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("word_vectors", word_vectors, persistent=False)
        self.from_vector = nn.Linear(word_vectors.shape[1], size.state)
        self.words = _table(len(word_vectors), size.state, 0)
        self.spellings = _table(ENDING_ROWS + SHAPE_ROWS, size.state, 0)
        inputs = [size.state] + [2 * size.state] * (size.layers - 1)
        self.encoder = nn.ModuleList(_bilstm(width, size.state) for width in inputs)
        self.hint = nn.Linear(3 * size.state, size.hint)
        self.tag = nn.Linear(3 * size.state, len(labels.tags))
        self.has_frame = nn.Linear(3 * size.state, 1)
        self.arc_dependent = nn.Linear(3 * size.state, size.arc)
        self.arc_head = nn.Linear(3 * size.state, size.arc)
        self.arc_distances = _table(2 * REACH + 1, 1, 0)
        self.relation_dependent = nn.Linear(3 * size.state, size.relation)
        self.relation_head = nn.Linear(3 * size.state, size.relation)
        self.relation = nn.Linear(size.relation, len(labels.deprels))
        self.pair_verb = nn.Linear(3 * size.state, size.pair)
        self.pair_word = nn.Linear(3 * size.state, size.pair)
        self.pair_branch = nn.Linear(3 * size.state, size.pair)
        self.places = _table(PLACES, size.pair, 0.1)
        self.distances = _table(2 * REACH + 1, size.pair, 0.1)
        self.role_reader = _bilstm(size.pair, size.role_state)
        self.role = nn.Linear(2 * size.role_state, FIRST_ROLE + len(labels.roles))
        self.role_shortcut = nn.Linear(size.pair, FIRST_ROLE + len(labels.roles))

    def encode(self, features: Tensor) -> Tensor:
        """States `[sentence, word, unit]`: both directions of the top layer, then its word."""
        entries = features[..., 0]
        kept = nn.functional.dropout(torch.ones(features.shape), TABLE_DROPOUT, self.training)
        kept[..., -1] = 1  # A shape is never new, so it is never hidden.
        learned = self.words(entries) * kept[..., :1]
        learned = learned + (self.spellings(features[..., 1:]) * kept[..., 1:, None]).sum(-2)
        states = words = (self.from_vector(self.word_vectors[entries]) + learned).tanh()
        for layer in self.encoder:
            states, _ = layer(self._drop(states))
        return self._drop(torch.cat([states, words.to(states.dtype)], dim=-1))

    def arc_scores(self, states: Tensor) -> Tensor:
        """Scores `[sentence, dependent, head]`."""
        length = states.shape[1]
        scores = self.arc_dependent(states) @ self.arc_head(states).mT
        return scores.float() + self.distance_scores()[:length, :length]

    def distance_scores(self) -> Tensor:
        places = torch.arange(MAX_TOKENS)
        return self.arc_distances((places - places[:, None]).clamp(-REACH, REACH) + REACH)[..., 0]

    def relation_scores(self, states: Tensor, heads: Tensor) -> Tensor:
        """Scores of each word's relation to its head. The root is its own head."""
        governors = _pick(self.relation_head(states), torch.arange(len(states))[:, None], heads)
        return self.relation((self.relation_dependent(states) + governors).relu())

    def role_scores(
        self, states: Tensor, sentences: Tensor, verbs: Tensor, positions: Tensor
    ) -> Tensor:
        """Scores `[verb, word, label]`, given `tree_positions`."""
        branches, places, distances = positions
        pairs = (
            self.pair_verb(states[sentences, verbs])[:, None]
            + self.pair_word(states).index_select(0, sentences)
            + _pick(self.pair_branch(states), sentences[:, None], branches)
            + self.places(places)
            + self.distances(distances)
        )
        pairs = pairs.tanh()
        return self.role(self.role_reader(pairs)[0]) + self.role_shortcut(pairs)

    def _drop(self, states: Tensor) -> Tensor:
        """Dropout of the same units along a whole sentence."""
        mask = states.new_ones(len(states), 1, states.shape[2])
        return states * nn.functional.dropout(mask, self.size.dropout, self.training)


def _pick(states: Tensor, sentences: Tensor, words: Tensor) -> Tensor:
    return embedding(sentences * states.shape[1] + words, states.flatten(0, 1).float())


def _table(rows: int, width: int, spread: float) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.randn(rows, width) * spread, freeze=False)


def _bilstm(inputs: int, state: int) -> nn.LSTM:
    return nn.LSTM(inputs, state, batch_first=True, bidirectional=True)
