"""Adapt the cross-encoder to learners' questions, and write `answering/models/adapter.npz`.

    pip install torch
    python training/answer_adapter.py ANSWER_EXAMPLES [--work FOLDER]

The published model prefers a passage that repeats a question's words to one that explains. This
teaches it on the collections that `answer_examples.py` sets aside, so that `answer_weights.py`,
which must run next, sees it on questions that it has not met. On the encyclopedia it only learns to
keep the published scores. It takes about half an hour on one core.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from adapters import Adapted
from answer_examples import ENCYCLOPEDIA, collections
from answer_searches import Search, fitted_features, searched, written
from torch.nn import functional

import conspect
from conspect.answering.close_reading import passage_pair, sentence_pair
from conspect.answering.fitted import ADAPTER
from conspect.answering.rerank import SENTENCES_READ
from conspect.answering.sentence import candidates_in
from conspect.language.cross_encoder import CONFIG, CrossEncoder, Pair

FIXED_LAYERS = 1
EPOCHS = 2
STEP = 4  # questions
WARM_UP = 20  # steps
LEARNING_RATE, HEAD_RATE = 8e-4, 3e-3
JUDGED = 6  # of the best passages; one further down may answer without a label
RIVALS = 3  # passages that are read beside an answer, drawn afresh in each epoch
KEPT_EVERY = 2  # of the encyclopedia's questions, one is used
KEPT = 2  # of such a question's passages, and of each one's segments
# How the fitted stages weigh the earlier score and the log-odds, roughly. With the first in the
# loss, the model learns what the features miss.
EARLIER, LOG_ODDS = 2.5, 0.35
FEATURE_SCALE = 5.0  # so that the few features' weights grow as fast as the many states'
CALIBRATION = 0.5  # the loss on each passage's own probability, against that on their order
# The loss on squared changes of the log-odds. Those of a sentence are otherwise trained only for
# their order, though coverage needs their level.
KEEPING, SENTENCE_KEEPING, ENCYCLOPEDIA_KEEPING = 0.004, 0.02, 0.1
# The share of the learned change that is shipped. Halfway to the published weights, the model keeps
# more of what it knew of other text (Wortsman and others, 2022).
STRENGTH = 0.5


class Scored(NamedTuple):
    """A pair, and the published model's log-odds for it."""

    pair: Pair
    published: float


class Reading(NamedTuple):
    """A passage as the model is shown it, and for each segment shown, what bears on marking it."""

    whole: Scored
    earlier: float
    credit: float
    alone: list[Scored]
    features: torch.Tensor
    credits: torch.Tensor


class Ranker(torch.nn.Module):
    """The adapted model, with heads that stand in for the stages which are fitted after it."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.encoder = Adapted(fixed=FIXED_LAYERS)
        self.probe = torch.nn.Parameter(torch.zeros(CONFIG["hidden_size"] + features))
        self.bias = torch.nn.Parameter(torch.zeros(1))

    def loss(self, readings: Sequence[Reading], *, labelled: bool) -> torch.Tensor:
        """Passages are read one by one, since padding costs more than a batch saves."""
        read = [self.encoder([one.whole.pair]) for one in readings]
        odds = torch.cat([own for own, _ in read])
        changed = change(odds, [one.whole for one in readings])
        if not labelled:
            some = [each for one in readings for each in one.alone]
            return ENCYCLOPEDIA_KEEPING * (changed + change(self._odds(some), some))
        earlier, credit = torch.tensor([(one.earlier, one.credit) for one in readings]).T
        total = KEEPING * changed
        total += CALIBRATION * functional.binary_cross_entropy_with_logits(
            LOG_ODDS * odds + self.bias, credit
        )
        total += listwise(EARLIER * earlier + LOG_ODDS * odds, credit)
        for one, (_, states) in zip(readings, read, strict=True):
            if one.credits.any():
                total += one.credit * self._marking(one, states[0], again=one is readings[0])
        return total

    def _marking(self, one: Reading, states: torch.Tensor, *, again: bool) -> torch.Tensor:
        """The loss on a passage's segments, and `again` on the best few as they are read alone."""
        spans = one.whole.pair.spans[1:]
        means = torch.stack([states[span].mean(0).nan_to_num() for span in spans])
        scores = torch.cat([means, FEATURE_SCALE * one.features], 1) @ self.probe
        if not again:
            return listwise(scores, one.credits)
        best = scores.argsort(descending=True)[: SENTENCES_READ[0]]
        odds = self._odds(some := [one.alone[at] for at in best])
        together = scores[best].detach() / 2 + LOG_ODDS * odds
        total = listwise(scores, one.credits) + listwise(together, one.credits[best]) / 2
        return total + SENTENCE_KEEPING * change(odds, some)

    def _odds(self, sentences: Sequence[Scored]) -> torch.Tensor:
        return self.encoder([one.pair for one in sentences])[0]


def change(odds: torch.Tensor, pairs: Sequence[Scored]) -> torch.Tensor:
    """The mean square of the log-odds' distance from the published ones."""
    return functional.mse_loss(odds, torch.tensor([one.published for one in pairs]))


def listwise(scores: torch.Tensor, credit: torch.Tensor) -> torch.Tensor:
    """As in `answer_weights.py`: half asks that some answer lead, and half that all rank well."""
    if not credit.any():
        return torch.zeros(())
    logs = scores.log_softmax(0)
    return -((logs.exp() @ credit + 1e-9).log() + logs @ credit / credit.sum()) / 2


def readings_of(search: Search, published: CrossEncoder, *, labelled: bool) -> Iterator[Reading]:
    """The best passages by their features, and any answer among those a little lower.

    Each segment of a labelled answer is also read alone, as are an unlabelled passage's likeliest.
    """
    search.rank_by_features()
    top, question, count = search.ranked.top, search.question, JUDGED if labelled else KEPT
    for at, credit in enumerate(search.passage_credit(2 * count)):
        if at < count or credit:
            own = candidates_in(search.request.snapshot.passages([top.rows[at]])[0], question)
            pair, shown = passage_pair(question, own) if own.segments else (None, [])
            if shown:
                features = np.column_stack(list(fitted_features(own).values()))[shown]
                places = shown * bool(credit) if labelled else np.argsort(-own.scores)[:KEPT]
                pairs = [pair, *(sentence_pair(question, own, place) for place in places)]
                odds = (one.log_odds for one in published.encode(pairs))
                whole, *alone = map(Scored, pairs, odds)
                yield Reading(
                    whole,
                    float(top.scores[at]),
                    float(credit),
                    alone,
                    torch.tensor(features).float(),
                    torch.tensor(search.segment_credit(own)[shown]).float(),
                )


def read_questions(encyclopedia: Path, work: Path) -> list[tuple[list[Reading], bool]]:
    """Each question's passages, and whether their labels are to be learned."""
    published, found = CrossEncoder(), []
    for name, texts, examples in collections(encyclopedia, for_adapter=True):
        labelled = name != ENCYCLOPEDIA
        used = examples if labelled else examples[::KEPT_EVERY]
        with conspect.Library(work / name / "library") as library:
            library.index(written(texts, work / name / "docs"))
            for search in searched(library, library.snapshot(), used):
                own = list(readings_of(search, published, labelled=labelled))
                found += [(own, labelled)] * bool(own)
    return found


def drawn(readings: list[Reading]) -> list[Reading]:
    """One of the best answers, and some other passages."""
    first, *others = sorted(random.sample(readings, len(readings)), key=lambda one: -one.credit)
    return [first, *random.sample(others, min(RIVALS, len(others)))]


def train(model: Ranker, questions: list[tuple[list[Reading], bool]]) -> None:
    """At a rate that falls to zero."""
    order = [one for _ in range(EPOCHS) for one in random.sample(questions, len(questions))]
    steps = [order[at : at + STEP] for at in range(0, len(order), STEP)]
    groups = [
        {"params": model.encoder.parameters(), "lr": LEARNING_RATE},
        {"params": [model.probe, model.bias], "lr": HEAD_RATE},
    ]
    optimizer = torch.optim.AdamW(groups)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP, 1) * (1 - step / len(steps))
    )
    for step in steps:
        for readings, labelled in step:
            model.loss(drawn(readings), labelled=labelled).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), STEP)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def main() -> None:
    parser = argparse.ArgumentParser(description="Adapt the cross-encoder to learners' questions.")
    parser.add_argument("examples", type=Path, help="the folder of SelQA's documents and questions")
    parser.add_argument("--work", type=Path, help="a folder that keeps the libraries between runs")
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        questions = read_questions(arguments.examples, arguments.work or Path(folder))
    model = Ranker(questions[0][0][0].features.shape[1])
    train(model, questions)
    np.savez_compressed(ADAPTER, **model.encoder.adapter(STRENGTH))


if __name__ == "__main__":
    main()
