"""Sentences, and the right answers for them, as padded tensors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from corpus import Example, Labels
from torch import Tensor
from torch.nn.functional import one_hot

from conspect.language.decoding import FIRST_ROLE, INSIDE, OUTSIDE, Integers

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
UNLABELLED = -1


class Batch(NamedTuple):
    """`words[sentence, word]` holds each word's number, where `real` says that it is no padding."""

    words: Tensor
    real: Tensor
    lengths: Integers


class Choices(NamedTuple):
    """Scores or probabilities `[sentence, word, choice]`, but `[frame, word, choice]` for roles.

    Probabilities are all zero where there is nothing to learn.
    """

    tags: Tensor
    arcs: Tensor
    deprels: Tensor
    framed: Tensor
    names: Tensor
    roles: Tensor


class Answers(NamedTuple):
    """`deprels` are those to `heads`. `frames` has a column of sentence and verb for each frame."""

    choices: Choices
    heads: Tensor
    frames: Integers
    hints: Tensor | None


Lesson = tuple[Batch, Answers]


def grouped(examples: Iterable[Example], words: int) -> Iterator[list[Example]]:
    """Runs of examples that hold at most so many words, padding included."""
    group, longest = [], 0
    for example in examples:
        longest = max(longest, len(example.words))
        if (len(group) + 1) * longest > words:
            yield group
            group, longest = [], len(example.words)
        group.append(example)
    yield group


def by_length(examples: Iterable[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: len(example.words))


class Batcher:
    """Numbers the labels, and every word of the examples that it will be given."""

    def __init__(self, examples: Iterable[Example], labels: Labels) -> None:
        self.labels = labels
        self.words = sorted({word for example in examples for word in example.words})
        self._numbers = {word: number for number, word in enumerate(self.words)}

    def batch(self, examples: list[Example]) -> Batch:
        words = _padded([[self._numbers[word] for word in e.words] for e in examples])
        lengths = np.array([len(example.words) for example in examples], np.int32)
        return Batch(words.clamp(min=0), words != UNLABELLED, lengths)

    def lesson(self, examples: list[Example]) -> Lesson:
        """A batch with the answers that people gave."""
        batch, labels = self.batch(examples), self.labels
        width = batch.words.shape[1]
        heads = [[at if head < 0 else head for at, head in enumerate(e.heads)] for e in examples]
        framed = [
            [] if e.frames is None else [at in e.frames for at in range(len(e.words))]
            for e in examples
        ]
        frames = [(row, verb) for row, e in enumerate(examples) for verb in e.frames or ()]
        roles = [self._roles(examples[row], verb) for row, verb in frames]
        choices = Choices(
            tags=_named([e.tags for e in examples], width, labels.tags),
            arcs=_certain(heads, width, width),
            deprels=_named([e.deprels for e in examples], width, labels.deprels),
            framed=_certain(framed, width, 2),
            names=_named([e.names or [] for e in examples], width, labels.names),
            roles=_certain(roles, width, FIRST_ROLE + len(labels.roles)),
        )
        columns = np.array(frames, np.int32).reshape(-1, 2).T.copy()
        return batch, Answers(choices, _padded(heads).clamp(min=0), columns, None)

    def _roles(self, example: Example, verb: int) -> list[int]:
        found = [OUTSIDE] * len(example.words)
        for role, start, end in example.frames[verb]:
            if role in self.labels.roles:
                found[start:end] = [INSIDE] * (end - start)
                found[start] = FIRST_ROLE + self.labels.roles.index(role)
        return found


def _padded(rows: list[list[int]], width: int = 0) -> Tensor:
    table = np.full((len(rows), width or max(map(len, rows))), UNLABELLED)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table).to(DEVICE)


def _certain(rows: list[list[int]], width: int, choices: int) -> Tensor:
    return one_hot(_padded(rows, width) - UNLABELLED, choices + 1)[..., 1:].half()


def _named(rows: list[list[str]], width: int, names: list[str]) -> Tensor:
    numbers = {name: number for number, name in enumerate(names)}
    numbered = [[numbers.get(name, UNLABELLED) for name in row] for row in rows]
    return _certain(numbered, width, len(names))
