"""Adapt the cross-encoder to judge statements and definitions, and write `concepts/adapter.npz`.

    pip install torch
    python training/concept_adapter.py WORK [--hold-out]

WORK is that of `concept_weights.py`, which runs first. With `--hold-out`, a quarter of the
collections is only tested on, and nothing is written. It takes 15 minutes on one core.
Afterwards, raise `VERSION` in `concepts/verification.py`.
"""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from adapters import Adapted
from torch.nn import functional

from conspect.concepts.verification import ADAPTER, definition_pair, revised, statement_pair
from conspect.language.cross_encoder import FILES, MODEL
from conspect.language.hub import fetch
from conspect.language.runtime import open_tokenizer

WRITTEN = Path(__file__).parent / "concepts" / "written.tsv"  # a grade, a term if any, and a text
WRITTEN_REPEATS = 2  # a language model wrote them, on subjects and faults that the manuals lack
EPOCHS = 4
BATCH = 24
LEARNING_RATE = 2e-3
WARM_UP = 30  # steps
DROPOUT = 0.1  # of the embeddings
HEAD_SCALE = 0.15  # the published log-odds reach 11, which is far too sure a start
MOST_TOKENS = 80  # of a text: few are longer, and those would slow their batches
TASKS = ("statements", "definitions")


class Example(NamedTuple):
    """A pair's tokens, the first `asked` of them its question, and the classifier's probability."""

    task: str
    collection: str
    tokens: list[int]
    asked: int
    sound: float
    first: float


def read_examples(work: Path) -> list[Example]:
    """What `concept_weights.py` found, and the written examples, tokenized."""
    rows = [
        (task, *row) for task in TASKS for row in json.loads((work / f"{task}.json").read_text())
    ]
    for sound, term, text in (line.split("\t") for line in WRITTEN.read_text().splitlines()):
        pair = definition_pair(term, text) if term else statement_pair(text)
        rows += [(TASKS[bool(term)], "", *pair, float(sound), 0.5)] * WRITTEN_REPEATS
    tokenizer, examples = open_tokenizer(fetch(MODEL, FILES)[0], MOST_TOKENS), []
    for task, name, question, text, sound, first in rows:
        asked, told = tokenizer.encode(question).ids, tokenizer.encode(text).ids[1:]
        examples.append(Example(task, name, [*asked, *told], len(asked), sound, first))
    return examples


def batches(examples: Sequence[Example]) -> list[list[Example]]:
    """Batches of about one length each, in random order."""
    ordered = sorted(examples, key=lambda one: len(one.tokens) + 6 * random.random())
    found = [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]
    return random.sample(found, len(found))


def train(model: Adapted, examples: Sequence[Example]) -> None:
    """Minimize cross-entropy, at a rate that falls to zero."""
    steps = [batch for _ in range(EPOCHS) for batch in batches(examples)]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    for step, batch in enumerate(steps):
        share = min((step + 1) / WARM_UP, 1) * (1 - step / len(steps))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * share
        sound = torch.tensor([one.sound for one in batch])
        functional.binary_cross_entropy_with_logits(model(batch)[0], sound).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()


@torch.no_grad()
def report(model: Adapted, examples: Sequence[Example]) -> None:
    """Print the junk among the surest examples, by the linear classifier alone and by both."""
    model.eval()
    for task in TASKS:
        some = batches([one for one in examples if one.task == task])
        junk, first = np.array([(one.sound == 0, one.first) for batch in some for one in batch]).T
        second = torch.cat([model(batch)[0] for batch in some]).numpy()
        print(f"{task}: {len(junk)} examples, junk {junk.mean():.3f}")
        for name, sure in (("linear", first), ("both", revised(first, second))):
            ordered = junk[np.argsort(-sure)]
            shares = (ordered[: int(part * (1 - junk).sum())].mean() for part in (0.25, 0.5, 0.75))
            print(f"  {name}: junk", *(f"{one:.3f}" for one in shares))
    print(
        "in lists as long as a quarter, a half and three quarters of the examples that are no junk"
    )


def main() -> None:
    """Train, and report or write."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("--hold-out", action="store_true")
    given = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    model, examples = Adapted(head_scale=HEAD_SCALE, dropout=DROPOUT), read_examples(given.work)
    held = sorted({one.collection for one in examples} - {""})[::4] if given.hold_out else []
    train(model, [one for one in examples if one.collection not in held])
    if held:
        report(model, [one for one in examples if one.collection in held])
    else:
        np.savez_compressed(ADAPTER, **model.adapter())


if __name__ == "__main__":
    main()
