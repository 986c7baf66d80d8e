"""The layers that teacher and student share, and the student's own encoder."""

from dataclasses import dataclass

import torch
from batches import Batch
from corpus import Labels
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding

from conspect.language.decoding import FIRST_ROLE, PLACES, REACH
from conspect.language.word_features import ENDING_ROWS, MAX_TOKENS, SHAPE_ROWS, word_features

HINT_WIDTH = 256  # Principal components of the teacher's states that the student imitates.
TABLE_DROPOUT = 0.1  # Hiding learned rows makes the student rely on the pretrained vectors.
LOWER_CASED, UPPER_CASED = 0.1, 0.02  # Shares of sentences that train reading without case.


@dataclass(frozen=True)
class Size:
    """Layer widths. Export adds two units to `state`, `pair` and `role_state`."""

    state: int = 126
    layers: int = 3
    arc: int = 96
    relation: int = 96
    pair: int = 94
    role_state: int = 46


class Network(nn.Module):
    """Reads states: tags, bilinear arcs, names, and a small BiLSTM that reads once per verb."""

    def __init__(self, width: int, size: Size, labels: Labels) -> None:
        super().__init__()
        self.size = size
        self.tag = nn.Linear(width, len(labels.tags))
        self.name = nn.Linear(width, len(labels.names))
        self.has_frame = nn.Linear(width, 1)
        self.arc_dependent = nn.Linear(width, size.arc)
        self.arc_head = nn.Linear(width, size.arc)
        self.arc_distances = _table(2 * REACH + 1, 1, 0)
        self.relation_dependent = nn.Linear(width, size.relation)
        self.relation_head = nn.Linear(width, size.relation)
        self.relation = nn.Linear(size.relation, len(labels.deprels))
        self.pair_verb = nn.Linear(width, size.pair)
        self.pair_word = nn.Linear(width, size.pair)
        self.pair_branch = nn.Linear(width, size.pair)
        self.places = _table(PLACES, size.pair, 0.1)
        self.distances = _table(2 * REACH + 1, size.pair, 0.1)
        self.role_reader = _bilstm(size.pair, size.role_state)
        self.role = nn.Linear(2 * size.role_state, FIRST_ROLE + len(labels.roles))
        self.role_shortcut = nn.Linear(size.pair, FIRST_ROLE + len(labels.roles))

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """States and hints, both as `[sentence, word, unit]`."""
        raise NotImplementedError

    def optimizers(self) -> list[torch.optim.Optimizer]:
        raise NotImplementedError

    def arc_scores(self, states: Tensor) -> Tensor:
        """Scores `[sentence, dependent, head]`."""
        length = states.shape[1]
        scores = self.arc_dependent(states) @ self.arc_head(states).mT
        return scores + self.distance_scores()[:length, :length]

    def distance_scores(self) -> Tensor:
        places = torch.arange(MAX_TOKENS, device=self.places.weight.device)
        return self.arc_distances((places - places[:, None]).clamp(-REACH, REACH) + REACH)[..., 0]

    def relation_scores(self, states: Tensor, heads: Tensor) -> Tensor:
        """Scores of each word's relation to its head. The root is its own head."""
        sentences = torch.arange(len(states), device=states.device)[:, None]
        governors = _pick(self.relation_head(states), sentences, heads)
        return self.relation((self.relation_dependent(states) + governors).relu())

    def role_scores(
        self, states: Tensor, real: Tensor, frames: Tensor, positions: Tensor
    ) -> Tensor:
        """Scores `[frame, word, label]`, given each frame's sentence, verb and `tree_positions`."""
        (sentences, verbs), (branches, places, distances) = frames, positions
        pairs = (
            self.pair_verb(_pick(states, sentences, verbs))[:, None]
            + self.pair_word(states).index_select(0, sentences)
            + _pick(self.pair_branch(states), sentences[:, None], branches)
            + self.places(places)
            + self.distances(distances)
        )
        pairs = pairs.tanh() * real[sentences, :, None]
        return self.role(self.role_reader(pairs)[0]) + self.role_shortcut(pairs)


class Student(Network):
    """The network that ships. `hint` and `name` serve training only: they enrich its states."""

    def __init__(
        self, labels: Labels, vocabulary: list[str], word_vectors: Tensor, words: list[str]
    ) -> None:
        size = Size()
        super().__init__(3 * size.state, size, labels)
        rows = {word: row for row, word in enumerate(vocabulary) if word}
        cases = (str, str.lower, str.upper)
        features = [[word_features(case(word), rows) for word in words] for case in cases]
        self.register_buffer("features", torch.tensor(features), persistent=False)
        self.register_buffer("word_vectors", word_vectors, persistent=False)
        self.from_vector = nn.Linear(word_vectors.shape[1], size.state)
        self.words = _table(len(word_vectors), size.state, 0)
        self.spellings = _table(ENDING_ROWS + SHAPE_ROWS, size.state, 0)
        inputs = [size.state] + [2 * size.state] * (size.layers - 1)
        self.encoder = nn.ModuleList(_bilstm(width, size.state) for width in inputs)
        self.hint = nn.Linear(3 * size.state, HINT_WIDTH)

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """A state holds both directions of the top layer, then the word."""
        draws = torch.rand_like(batch.words[:, :1], dtype=torch.float)
        cases = ((draws < LOWER_CASED) + 2 * (draws > 1 - UPPER_CASED)) * self.training
        features = self.features[cases, batch.words]
        entries = features[..., 0]
        kept = dropout(torch.ones_like(features, dtype=torch.float), TABLE_DROPOUT, self.training)
        kept[..., -1] = 1  # A shape is never new, so it is never hidden.
        learned = self.words(entries) * kept[..., :1]
        learned = learned + (self.spellings(features[..., 1:]) * kept[..., 1:, None]).sum(-2)
        words = (self.from_vector(self.word_vectors[entries]) + learned).tanh()
        states = words = words * batch.real[..., None]
        for layer in self.encoder:
            states, _ = layer(states)
        states = torch.cat([states, words], dim=-1)
        return states, self.hint(states)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        """Muon for the weight matrices, AdamW for tables and biases."""
        layers = [m for m in self.modules() if isinstance(m, nn.Linear | nn.LSTM)]
        matrices = [p for layer in layers for p in layer.parameters() if p.ndim == 2 and len(p) > 1]
        others = [p for p in self.parameters() if all(p is not matrix for matrix in matrices)]
        return [
            torch.optim.Muon(matrices, 3e-3, weight_decay=0.04, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, 3e-3, (0.9, 0.98), weight_decay=0.08, fused=True),
        ]


def _pick(states: Tensor, sentences: Tensor, words: Tensor) -> Tensor:
    return embedding(sentences * states.shape[1] + words, states.flatten(0, 1))


def _table(rows: int, width: int, spread: float) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.randn(rows, width) * spread, freeze=False)


def _bilstm(inputs: int, state: int) -> nn.LSTM:
    return nn.LSTM(inputs, state, batch_first=True, bidirectional=True)
