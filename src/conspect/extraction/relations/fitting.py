"""Fitting a model of relations, and calibrating its confidence on held-out examples."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from conspect.errors import InputError, LimitError
from conspect.extraction.calibration import fit_platt
from conspect.extraction.examples.example import Example, Link, in_batches
from conspect.extraction.relations.composite_kernel import (
    PairBatch,
    PairFeatures,
    composite_kernel,
    pair_features,
)
from conspect.extraction.relations.kernel_ridge import (
    USUAL_CALIBRATION,
    DirectedLabel,
    LabelScheme,
    RelationModel,
    name_ends,
    proposer_inputs,
)
from conspect.extraction.relations.pairs import (
    Pair,
    pair_between,
    proposed_pairs,
)
from conspect.extraction.results import NO_RELATION
from conspect.extraction.syntax import Tree, trees_of
from conspect.extraction.wide_and_deep import (
    Inputs,
    Schedule,
    WideAndDeep,
    logistic_loss,
    runs_of,
    train,
)
from conspect.indexing.workers import Workers
from conspect.language.analysis import analyze_many
from conspect.language.lexicon import Floats
from conspect.numeric import spread_sample

Item = TypeVar("Item")

MOST_PAIRS = 20_000  # the classifier compares every two: 1.6 GB at this many
UNMARKED = 4  # pairs taken as unrelated, for each marked one and one more, in a document
RIDGE = 0.1  # higher trusts single examples less
HELD_OUT = 5  # one example in so many sets the confidence, by a model that has not seen it
LEAST_HELD_OUT, MOST_HELD_OUT = 8, 1000
BATCH_CHARACTERS = 15_000  # pairs take several times as long to describe as sentences to parse
BLOCK = 256  # rows of the kernel matrix computed at a time
PROPOSER = Schedule(epochs=5, hidden=32, batch=256)

_UNRELATED = DirectedLabel(NO_RELATION)


class _Pairs(NamedTuple):
    """Some documents' pairs: those for the classifier, and all of them for the proposer."""

    marked: list[tuple[PairFeatures, DirectedLabel]]
    unmarked: list[PairFeatures]
    proposals: Inputs
    related: list[bool]


def fit_relations(examples: Sequence[Example], contextual: bool, workers: Workers) -> RelationModel:
    """Learn from the examples' links. Unmarked pairs stand in for `Other` where that is lacking."""
    links = [link for example in examples for link in example.links]
    if len(links) > MOST_PAIRS:
        raise LimitError(
            f"{len(links):,} marked pairs are more than the {MOST_PAIRS:,} that a kernel "
            "classifier takes. Learn from a sample of them."
        )
    has_other = not all(link.related for link in links)
    task = partial(_read_pairs, contextual, has_other)
    chosen = set(
        spread_sample(len(examples), min(len(examples) // HELD_OUT, MOST_HELD_OUT)).tolist()
    )
    held = [example for at, example in enumerate(examples) if at in chosen]
    rest = [example for at, example in enumerate(examples) if at not in chosen]
    first, second = (
        list(
            workers.map(
                task,
                in_batches(some, BATCH_CHARACTERS),
                "reading examples",
                len(some),
                threaded=True,
            )
        )
        for some in (rest, held)
    )
    model = _fit([*first, *second], examples, contextual, workers)
    if len(held) < LEAST_HELD_OUT or not any(any(part.related) for part in first):
        return model
    trial = _fit(first, rest, contextual, workers)
    return replace(model, calibration=_calibration(trial, held))


def _calibration(model: RelationModel, examples: list[Example]) -> Floats:
    """How often the model is right on the examples' raw text. What is unmarked counts as wrong."""
    scores, right = [], []
    for example, analysis in zip(
        examples, analyze_many([e.document for e in examples]), strict=True
    ):
        if trees := trees_of(example.document, analysis):
            marked = (_marked(trees, link.plain()) for link in example.links)
            wanted = {(_heads(pair), outcome) for pair, outcome in marked}
            for guess in model.guesses(trees, None):
                scores.append(guess.scores)
                right.append((_heads(guess.pair), guess.outcome) in wanted)
    columns = np.array(scores, np.float32).reshape(-1, len(USUAL_CALIBRATION))
    return fit_platt(columns, np.array(right), USUAL_CALIBRATION, np.array([5, 5, 0.2, 0.2]))


def _heads(pair: Pair) -> tuple[int, int, int]:
    return pair.tree.sentence.start, pair.left.head, pair.right.head


def _fit(
    parts: Sequence[_Pairs], examples: Sequence[Example], contextual: bool, workers: Workers
) -> RelationModel:
    links = [link for example in examples for link in example.links]
    marked = [pair for part in parts for pair in part.marked]
    related = sorted({outcome for _, outcome in marked} - {_UNRELATED})
    if not related:
        raise InputError("the examples mark no relation in an English text. Mark some pairs.")
    unmarked = [(pair, _UNRELATED) for part in parts for pair in part.unmarked]
    descriptions, outcomes = zip(*marked, *_spread(unmarked, MOST_PAIRS - len(marked)), strict=True)
    scheme = LabelScheme(
        [_UNRELATED, *related],
        suffixed=any(link != link.plain() for link in links),
        closed=all(link.related for link in links) and all(example.asked for example in examples),
        types=_types(examples),
    )
    described = PairBatch.of(descriptions)
    wanted = np.array([[own == other for other in scheme.outcomes] for own in outcomes])
    weights = _ridge(described, wanted.astype(np.float32), workers)
    return RelationModel(
        scheme, described, weights, _proposer(parts), contextual, USUAL_CALIBRATION
    )


def _read_pairs(contextual: bool, has_other: bool, examples: list[Example]) -> _Pairs:
    marked: list[tuple[Pair, DirectedLabel]] = []
    others: list[Pair] = []
    sampled: list[Pair] = []
    analyses = analyze_many([example.document for example in examples])
    for example, analysis in zip(examples, analyses, strict=True):
        if trees := trees_of(example.document, analysis):
            own = [_marked(trees, link.plain()) for link in example.links]
            rest = _unmarked(trees, example, [pair for pair, _ in own])
            marked += own
            others += rest
            if not (example.asked and has_other):
                sampled += _spread(rest, UNMARKED * (len(own) + 1))
    return _Pairs(
        [(pair_features(pair, contextual), outcome) for pair, outcome in marked],
        [pair_features(pair, contextual) for pair in sampled],
        proposer_inputs([*(pair for pair, _ in marked), *others]).halved(),
        [outcome != _UNRELATED for _, outcome in marked] + [False] * len(others),
    )


def _marked(trees: Sequence[Tree], link: Link) -> tuple[Pair, DirectedLabel]:
    outcome = DirectedLabel(link.label, link.head <= link.tail) if link.related else _UNRELATED
    return pair_between(trees, link.head, link.tail), outcome


def _unmarked(trees: Sequence[Tree], example: Example, marked: Iterable[Pair]) -> list[Pair]:
    """The pairs that would be proposed, less those that a marked pair overlaps at both ends."""
    taken = [(pair.left.span, pair.right.span) for pair in marked]
    spans = sorted(example.spans, key=lambda span: span.start)
    found: dict[tuple[int, int, int], Pair] = {}
    for tree in trees:
        near = [ends for ends in taken if tree.sentence.start <= ends[0][0] < tree.sentence.end]
        named = proposed_pairs(tree, name_ends(tree, spans))
        for pair in (*named, *proposed_pairs(tree, None)):
            (a, b), (c, d) = pair.left.span, pair.right.span
            if not any(a < q and p < b and c < s and r < d for (p, q), (r, s) in near):
                found.setdefault((tree.sentence.start, pair.left.head, pair.right.head), pair)
    return list(found.values())


def _spread(items: list[Item], most: int) -> list[Item]:
    """At most so many of the items, evenly spaced."""
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]


def _types(examples: Iterable[Example]) -> dict[str, list[str]]:
    seen: dict[str, set[str]] = {}
    for example in examples:
        types = {(span.start, span.end): span.label for span in example.spans}
        for label, head, tail in (link.plain() for link in example.links if link.related):
            if head in types and tail in types:
                seen.setdefault(label, set()).add(f"{types[head]}\t{types[tail]}")
    return {label: sorted(seen[label]) for label in sorted(seen)}


def _ridge(pairs: PairBatch, wanted: Floats, workers: Workers) -> Floats:
    """Each example's weight for each outcome. Only one triangle of the matrix is computed."""
    from scipy.linalg import cho_factor, cho_solve

    count = len(wanted)
    gram = np.zeros((count, count), np.float32)
    for first in range(0, count, BLOCK):
        end = min(first + BLOCK, count)
        gram[first:end, :end] = composite_kernel(pairs[first:end], pairs[0:end])
        workers.report("comparing pairs", end, count)
    gram.flat[:: count + 1] += RIDGE
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, wanted, check_finite=False), np.float32)


def _proposer(parts: Sequence[_Pairs]) -> WideAndDeep:
    related = np.array([[own] for part in parts for own in part.related])
    loss = logistic_loss(related, np.zeros(related.shape, np.float32))
    rows = runs_of(np.arange(len(related) + 1))
    return train(Inputs.joined([part.proposals for part in parts]), rows, 1, loss, PROPOSER)
