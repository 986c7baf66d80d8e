"""Sentences as padded tensors."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from corpus import Example, Labels
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from conspect.language.decoding import FIRST_ROLE, INSIDE, OUTSIDE
from conspect.language.word_features import word_features

IGNORED = -100
BATCH_WORDS = 1000  # Larger batches outgrow the processor's cache.
FRAME_STEP = 16  # Padding frames to a multiple of this saves compiling a kernel for each count.
LOWER_CASED, UPPER_CASED = 0.1, 0.02  # Shares of sentences that train reading without case.


@dataclass
class Item:
    """A sentence in numbers. `targets` holds each word's tag, head, relation and frame flag."""

    example: Example
    hints: Tensor | None
    targets: np.ndarray
    frames: dict[int, np.ndarray]


@dataclass
class Batch:
    """Items of nearly equal length. `sentences`, `verbs` and `roles` have a row for each frame."""

    items: list[Item]
    features: Tensor
    hints: Tensor | None
    lengths: np.ndarray
    targets: Tensor
    sentences: np.ndarray
    verbs: np.ndarray
    roles: Tensor


class Batcher:
    def __init__(self, vocabulary: list[str], labels: Labels) -> None:
        self.labels = labels
        self.features = cache(partial(word_features, vocabulary=_numbered(vocabulary)))
        self.tags, self.deprels = _numbered(labels.tags), _numbered(labels.deprels)
        self.roles = _numbered(labels.roles)

    def items(self, examples: list[Example], hints: list[Tensor] | None = None) -> list[Item]:
        pairs = zip(examples, hints or [None] * len(examples), strict=True)
        return [self._item(example, own) for example, own in pairs]

    def batches(self, items: list[Item], chance: random.Random | None = None) -> Iterator[Batch]:
        """With `chance`, in random order and with some sentences' case changed."""
        if chance:
            items = chance.sample(items, len(items))
        groups: list[list[Item]] = [[]]
        for item in sorted(items, key=lambda item: len(item.targets)):
            if len(groups[-1]) * len(item.targets) > BATCH_WORDS:
                groups.append([])
            groups[-1].append(item)
        if chance:
            chance.shuffle(groups)
        return (self._batch(group, chance) for group in groups)

    def _item(self, example: Example, hints: Tensor | None) -> Item:
        targets = np.full((len(example.words), 4), IGNORED)
        if example.tags:
            targets[:, 0] = [self.tags.get(tag, IGNORED) for tag in example.tags]
            targets[:, 1] = [word if head < 0 else head for word, head in enumerate(example.heads)]
            targets[:, 2] = [self.deprels.get(deprel, IGNORED) for deprel in example.deprels]
        if example.frames is not None:
            targets[:, 3] = [word in example.frames for word in range(len(targets))]
        frames = {verb: np.full(len(targets), OUTSIDE) for verb in example.frames or {}}
        for verb, labels in frames.items():
            for role, start, end in example.frames[verb]:
                if role in self.roles:
                    labels[start:end] = INSIDE
                    labels[start] = FIRST_ROLE + self.roles[role]
        return Item(example, hints, targets, frames)

    def _batch(self, items: list[Item], chance: random.Random | None) -> Batch:
        lengths = np.array([len(item.targets) for item in items], np.int32)
        frames = [(row, *frame) for row, item in enumerate(items) for frame in item.frames.items()]
        frames += [(0, 0, [])] * (-len(frames) % FRAME_STEP)
        features = np.zeros((len(items), lengths.max(), 5), int)
        targets = np.full((len(items), lengths.max(), 4), IGNORED)
        roles = np.full((len(frames), lengths.max()), IGNORED)
        for row, item in enumerate(items):
            words = map(_casing(chance), item.example.words)
            features[row, : lengths[row]] = [self.features(word) for word in words]
            targets[row, : lengths[row]] = item.targets
        for row, (_, _, labels) in enumerate(frames):
            roles[row, : len(labels)] = labels
        hints = [item.hints for item in items if item.hints is not None]
        return Batch(
            items=items,
            features=torch.from_numpy(features),
            hints=pad_sequence(hints, batch_first=True) if hints else None,
            lengths=lengths,
            targets=torch.from_numpy(targets),
            sentences=np.array([frame[0] for frame in frames], np.int32),
            verbs=np.array([frame[1] for frame in frames], np.int32),
            roles=torch.from_numpy(roles),
        )


def _casing(chance: random.Random | None) -> Callable[[str], str]:
    draw = chance.random() if chance else 0.5
    return str.lower if draw < LOWER_CASED else str.upper if draw > 1 - UPPER_CASED else str


def _numbered(names: list[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}
