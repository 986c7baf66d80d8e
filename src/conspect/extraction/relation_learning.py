"""Learning relations from marked pairs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from conspect.errors import InputError, LimitError
from conspect.extraction.examples import Example, Link, in_batches
from conspect.extraction.likeness import Described, Description, describe, likeness
from conspect.extraction.network import (
    Inputs,
    Network,
    Schedule,
    logistic_loss,
    runs_of,
    train,
)
from conspect.extraction.pairs import Pair, pair_between, proposed_pairs
from conspect.extraction.phrases import Tree, trees_of
from conspect.extraction.relations import (
    Labelling,
    Outcome,
    RelationModel,
    name_ends,
    proposer_inputs,
)
from conspect.extraction.results import NO_RELATION
from conspect.indexing.workers import Workers
from conspect.language.analysis import analyze_many
from conspect.language.lexicon import Floats

Item = TypeVar("Item")

MOST_PAIRS = 20_000  # the classifier compares every two: 1.6 GB at this many
UNMARKED = 4  # pairs taken as unrelated, for each marked one and one more, in a document
RIDGE = 0.1  # higher trusts single examples less
BLOCK = 256  # rows of the kernel matrix computed at a time
PROPOSER = Schedule(epochs=5, hidden=32, batch=256)

_UNRELATED = Outcome(NO_RELATION)


class _Pairs(NamedTuple):
    """Some documents' pairs: those for the classifier, and all of them for the proposer."""

    marked: list[tuple[Description, Outcome]]
    unmarked: list[Description]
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
    parts = list(workers.map(task, in_batches(examples), "reading examples", len(examples)))
    marked = [pair for part in parts for pair in part.marked]
    related = sorted({outcome for _, outcome in marked} - {_UNRELATED})
    if not related:
        raise InputError("the examples mark no relation in an English text. Mark some pairs.")
    unmarked = [(pair, _UNRELATED) for part in parts for pair in part.unmarked]
    descriptions, outcomes = zip(*marked, *_spread(unmarked, MOST_PAIRS - len(marked)), strict=True)
    labelling = Labelling(
        [_UNRELATED, *related],
        suffixed=any(link != link.plain() for link in links),
        closed=not has_other and all(example.asked for example in examples),
        types=_types(examples),
    )
    described = Described.of(descriptions)
    wanted = np.array([[own == other for other in labelling.outcomes] for own in outcomes])
    weights = _ridge(described, wanted.astype(np.float32), workers)
    return RelationModel(labelling, described, weights, _proposer(parts), contextual)


def _read_pairs(contextual: bool, has_other: bool, examples: list[Example]) -> _Pairs:
    marked: list[tuple[Pair, Outcome]] = []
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
        [(describe(pair, contextual), outcome) for pair, outcome in marked],
        [describe(pair, contextual) for pair in sampled],
        proposer_inputs([*(pair for pair, _ in marked), *others]).halved(),
        [outcome != _UNRELATED for _, outcome in marked] + [False] * len(others),
    )


def _marked(trees: Sequence[Tree], link: Link) -> tuple[Pair, Outcome]:
    outcome = Outcome(link.label, link.head <= link.tail) if link.related else _UNRELATED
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


def _ridge(pairs: Described, wanted: Floats, workers: Workers) -> Floats:
    """Each example's weight for each outcome. Only one triangle of the matrix is computed."""
    from scipy.linalg import cho_factor, cho_solve

    count = len(wanted)
    gram = np.zeros((count, count), np.float32)
    for first in range(0, count, BLOCK):
        end = min(first + BLOCK, count)
        gram[first:end, :end] = likeness(pairs[first:end], pairs[0:end])
        workers.report("comparing pairs", end, count)
    gram.flat[:: count + 1] += RIDGE
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, wanted, check_finite=False), np.float32)


def _proposer(parts: Sequence[_Pairs]) -> Network:
    related = np.array([[own] for part in parts for own in part.related])
    loss = logistic_loss(related, np.zeros(related.shape, np.float32))
    rows = runs_of(np.arange(len(related) + 1))
    return train(Inputs.joined([part.proposals for part in parts]), rows, 1, loss, PROPOSER)
