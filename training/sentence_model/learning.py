"""Fitting a network to labelled sentences, and labelling sentences with it."""

import logging
import random
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import torch
from batches import IGNORED, Batch, Batcher, Item
from corpus import Example
from network import Network
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from conspect.language.decoding import best_spans, best_trees, tree_positions

BATCHES_PER_STEP = 3  # A batch has one sentence length, so a step mixes several.
MATRIX_RATE, TABLE_RATE = 3e-3, 4e-3
WEIGHT_DECAY = 0.1
HINT_WEIGHT = 3.0  # More of it regularizes more, and leaves less room for the real tasks.
ROLE_WEIGHT = 1.5  # Of a word's role label for one verb, against its tag, head and relation.
WARM_UP, COOL_DOWN = 0.01, 0.8  # Shares of the run in which the rate rises and falls.

log = logging.getLogger(__name__)


def fit(network: Network, batcher: Batcher, items: list[Item], steps: int) -> None:
    optimizers = _optimizers(network)
    rate = partial(_rate, steps=steps)
    schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, rate) for optimizer in optimizers]
    batches, losses = _endless(batcher, items), []
    network.train()
    for step in range(1, steps + 1):
        for batch in islice(batches, BATCHES_PER_STEP):
            with torch.autocast("cpu", torch.bfloat16):
                loss = _loss(network, batch)
            loss.backward()
            losses.append(loss.item())
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step % 100 == 0:
            recent = np.mean(losses[-100 * BATCHES_PER_STEP :])
            log.info("step %d of %d, loss %.3f, %d CPU s", step, steps, recent, time.process_time())


def _rate(step: int, steps: int) -> float:
    return min((step + 1) / steps / WARM_UP, 1, (1 - step / steps) / COOL_DOWN)


def _optimizers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the weight matrices, AdamW for tables and biases."""
    layers = [m for m in network.modules() if isinstance(m, torch.nn.Linear | torch.nn.LSTM)]
    matrices = [p for layer in layers for p in layer.parameters() if p.ndim == 2 and len(p) > 1]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    return [
        torch.optim.Muon(
            matrices, MATRIX_RATE, WEIGHT_DECAY, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, TABLE_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
    ]


def _endless(batcher: Batcher, items: list[Item]) -> Iterator[Batch]:
    chance = random.Random(0)
    while True:
        yield from batcher.batches(items, chance)


def _loss(network: Network, batch: Batch) -> Tensor:
    tags, heads, deprels, has_frame = batch.targets.unbind(-1)
    states = network.encode(batch.features)
    arcs = network.arc_scores(states)
    known = has_frame != IGNORED
    loss = (
        _surprise(network.tag(states), tags)
        + _surprise(arcs, heads)
        + _surprise(network.relation_scores(states, heads.clamp(min=0)), deprels)
        + binary_cross_entropy_with_logits(
            network.has_frame(states)[..., 0][known], has_frame[known].float(), reduction="sum"
        )
    )
    misses = (network.hint(states).float() - batch.hints).square().mean(-1)
    loss = loss + HINT_WEIGHT * misses[heads != IGNORED].sum()
    if len(batch.verbs):
        # Roles are learned on the network's own trees, whose mistakes it will have to live with.
        trees = best_trees(arcs.detach().numpy(), batch.lengths)
        scores = _role_scores(network, states, trees, batch.lengths, (batch.sentences, batch.verbs))
        loss = loss + ROLE_WEIGHT * _surprise(scores, batch.roles)
    return loss / batch.lengths.sum()


def _surprise(scores: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(scores.flatten(0, 1), targets.flatten(), reduction="sum")


def _role_scores(
    network: Network,
    states: Tensor,
    trees: np.ndarray,
    lengths: np.ndarray,
    frames: tuple[np.ndarray, np.ndarray],
) -> Tensor:
    arrays = (*frames, tree_positions(trees, lengths, *frames))
    return network.role_scores(states, *(torch.from_numpy(array).long() for array in arrays))


def label(network: Network, batcher: Batcher, items: list[Item]) -> list[Example]:
    """The network's reading of each item, in the order given."""
    network.eval()
    readings = {}
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        for batch in batcher.batches(items):
            examples = _label_batch(network, batcher, batch)
            readings.update(zip(map(id, batch.items), examples, strict=True))
    return [readings[id(item)] for item in items]


def _label_batch(network: Network, batcher: Batcher, batch: Batch) -> list[Example]:
    labels, lengths = batcher.labels, batch.lengths
    states = network.encode(batch.features)
    tags = network.tag(states).argmax(-1).numpy()
    trees = best_trees(network.arc_scores(states).numpy(), lengths)
    places = np.arange(trees.shape[1])
    heads = torch.from_numpy(np.where(trees < 0, places, trees))
    deprels = network.relation_scores(states, heads).argmax(-1).numpy()
    examples = [
        Example(
            words=item.example.words,
            tags=[labels.tags[tag] for tag in tags[row, :length]],
            heads=trees[row, :length].tolist(),
            deprels=[labels.deprels[deprel] for deprel in deprels[row, :length]],
            frames={},
        )
        for row, (item, length) in enumerate(zip(batch.items, lengths, strict=True))
    ]
    framed = (network.has_frame(states)[..., 0] > 0).numpy() & (places < lengths[:, None])
    sentences, verbs = (axis.astype(np.int32) for axis in framed.nonzero())
    if len(verbs):
        scores = _role_scores(network, states, trees, lengths, (sentences, verbs))
        spans = best_spans(scores.float().softmax(-1).numpy(), lengths[sentences], verbs, 0.0)
        for row, role, start, end in spans.tolist():
            frame = examples[sentences[row]].frames.setdefault(int(verbs[row]), [])
            frame.append((labels.roles[role], start, end))
    return examples


def scores(found: list[Example], expected: list[Example]) -> dict[str, float]:
    """F1 of tags, labelled arcs and roles, on the treebank's own words."""
    return {
        name: round(2 * len(ours & theirs) / max(1, len(ours) + len(theirs)), 4)
        for name, ours, theirs in zip(
            ("tags", "arcs", "roles"), _answers(found), _answers(expected), strict=True
        )
    }


def _answers(examples: list[Example]) -> tuple[set, set, set]:
    tags, arcs, roles = set(), set(), set()
    for row, example in enumerate(examples):
        for word, head in enumerate(example.heads):
            tags.add((row, word, example.tags[word].split()[0]))
            arcs.add((row, word, head, example.deprels[word].split(":")[0]))
        roles |= {(row, v, span) for v, spans in (example.frames or {}).items() for span in spans}
    return tags, arcs, roles
