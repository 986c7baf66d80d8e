"""A network's answers, and fitting them to those of people or of a teacher."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch
from batches import DEVICE, Answers, Batch, Choices, Lesson
from network import HINT_WIDTH, Network
from pretrained import principal_axes
from torch import Tensor
from torch.nn.functional import pad

from conspect.language.decoding import Integers, best_trees, tree_positions

WEIGHTS = Choices(tags=1, arcs=1, deprels=1, framed=1, names=3, roles=1.5)
HINT_WEIGHT = 3.0  # More of it makes states that serve new tasks, and leaves less room for these.
WARM_UP, COOL_DOWN = 0.04, 0.8  # Shares of the run in which the rate rises and falls.
REPORTS = 6

log = logging.getLogger(__name__)


def answer(network: Network, batch: Batch, given: Answers | None = None) -> Answers:
    """The network's scores, for the heads and frames that are given or else for its own.

    Roles are always read off its own trees, whose mistakes it will have to live with.
    """
    states, hints = network.encode(batch)
    arcs = network.arc_scores(states).masked_fill(~batch.real[:, None], -1e4)
    framed = pad(network.has_frame(states), (1, 0))
    trees = best_trees(arcs.detach().cpu().numpy(), batch.lengths)
    if given:
        heads, frames = given.heads, given.frames
    else:
        heads = _indices(np.where(trees < 0, np.arange(trees.shape[1]), trees))
        frames = ((framed[..., 1] > 0) & batch.real).nonzero().T.int().cpu().numpy().copy()
    if frames.size:
        positions = _indices(tree_positions(trees, batch.lengths, *frames))
        roles = network.role_scores(states, batch.real, _indices(frames), positions)
    else:
        roles = states.new_zeros(0, states.shape[1], network.role.out_features)
    deprels = network.relation_scores(states, heads)
    choices = Choices(network.tag(states), arcs, deprels, framed, network.name(states), roles)
    return Answers(choices, heads, frames, hints)


def _indices(array: Integers) -> Tensor:
    return torch.from_numpy(array).to(DEVICE, non_blocking=True).long()


@torch.no_grad()
def teach(teacher: Network, batches: list[Batch]) -> list[Lesson]:
    """The teacher's probabilities, and the principal components of its states as hints."""
    teacher.eval()
    sample = batches[:: len(batches) // 20 + 1]
    states = torch.cat([teacher.encode(batch)[1][batch.real] for batch in sample])
    mean, axes = principal_axes(states, HINT_WIDTH)
    axes = axes / ((states - mean) @ axes).std()
    lessons = []
    for batch in batches:
        scores, heads, frames, hints = answer(teacher, batch)
        real = [batch.real] * (len(scores) - 1) + [batch.real[_indices(frames[0])]]
        chances = [(s.softmax(-1) * r[..., None]).half() for s, r in zip(scores, real, strict=True)]
        hints = ((hints - mean) @ axes).half()
        lessons.append((batch, Answers(Choices(*chances), heads, frames, hints)))
    return lessons


def fit(
    network: Network, steps: Iterator[list[Lesson]], minutes: float, score: Callable[[], object]
) -> None:
    """Learn for so long, with the rate following the clock."""
    optimizers, progress = network.optimizers(), 0.0

    def rate(_step: int) -> float:
        return min(progress / WARM_UP, 1, (1 - progress) / COOL_DOWN)

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, rate) for optimizer in optimizers]
    started, losses = None, []
    for step, lessons in enumerate(steps, 1):
        network.train()
        for batch, right in lessons:
            loss = _loss(answer(network, batch, right), right, batch)
            loss.backward()
            losses.append(loss.detach())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        started = started or time.monotonic()  # The first step compiles code.
        before, progress = progress, min((time.monotonic() - started) / 60 / minutes, 1)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if int(before * REPORTS) < int(progress * REPORTS):
            log.info("step %d, loss %.3f, dev %s", step, torch.stack(losses).mean(), score())
            losses.clear()
        if progress == 1:
            return


def drawn(lessons: list[Lesson], at_once: int) -> Iterator[list[Lesson]]:
    """The lessons over and over, in random order and so many to a step."""
    chance = random.Random(0)
    while True:
        shuffled = iter(chance.sample(lessons, len(lessons)))
        while step := list(islice(shuffled, at_once)):
            yield step


def _loss(found: Answers, right: Answers, batch: Batch) -> Tensor:
    loss = -sum(
        weight * (scores.log_softmax(-1) * chances).sum()
        for weight, scores, chances in zip(WEIGHTS, found.choices, right.choices, strict=True)
    )
    if right.hints is not None:
        loss += HINT_WEIGHT * ((found.hints - right.hints).square().mean(-1) * batch.real).sum()
    return loss / int(batch.lengths.sum())
