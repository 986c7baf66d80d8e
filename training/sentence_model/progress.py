"""Scores of a network in training, on the treebank's own words. `score.py` has the real ones."""

from collections import defaultdict

import torch
from batches import Answers, Batch, Lesson
from learning import answer
from network import Network

from conspect.language.decoding import best_spans
from conspect.language.network import SPAN_FLOOR


@torch.no_grad()
def scores(network: Network, lessons: list[Lesson], no_name: int) -> dict[str, float]:
    """F1 of tags, labelled arcs, roles, and the words of names."""
    network.eval()
    common, total = defaultdict(int), defaultdict(int)
    for batch, right in lessons:
        found = answer(network, batch)
        found = found._replace(choices=found.choices._make(s.softmax(-1) for s in found.choices))
        named = right.choices.names.any(-1)
        ours, theirs = (_decided(side, batch, named, no_name) for side in (found, right))
        for kind in ours:
            common[kind] += len(ours[kind] & theirs[kind])
            total[kind] += len(ours[kind]) + len(theirs[kind])
    return {kind: round(2 * common[kind] / max(total[kind], 1), 4) for kind in total}


def _decided(answers: Answers, batch: Batch, named: torch.Tensor, no_name: int) -> dict[str, set]:
    choices, (sentences, verbs) = answers.choices, answers.frames
    names = choices.names.argmax(-1)
    roles = choices.roles.float().cpu().numpy()
    spans = best_spans(roles, batch.lengths[sentences], verbs, SPAN_FLOOR).tolist()
    return {
        "tags": _rows(batch.real, choices.tags.argmax(-1)),
        "arcs": _rows(batch.real, answers.heads, choices.deprels.argmax(-1)),
        "roles": {(sentences[frame], verbs[frame], *span) for frame, *span in spans},
        "names": _rows(named & (names != no_name), names),
    }


def _rows(wanted: torch.Tensor, *values: torch.Tensor) -> set[tuple[int, ...]]:
    columns = [*wanted.nonzero().T, *(value[wanted] for value in values)]
    return set(zip(*(column.tolist() for column in columns), strict=True))
