"""Multinomial logistic regression from all the mentions of a thing to its role, or to none.

It is the part of the evidence that learns from few examples: its features are semantic roles,
word vectors and the sentence model's states, which unlike wordings share.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.algebra.lbfgs import minimize
from conspect.extraction.dictionaries.candidates import Candidate
from conspect.extraction.dictionaries.network_features import (
    phrase_names,
    verb_above,
)
from conspect.extraction.dictionaries.relevance import Topics
from conspect.extraction.dictionaries.semantic_roles import SemanticRoles
from conspect.extraction.syntax import Tree, centres
from conspect.extraction.wide_and_deep import Hashes, Inputs, Ints, bounds_of, single_precision
from conspect.language.lexicon import Floats, lexicon

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Weights are held near zero, so a feature's scale says how readily it is believed.
PREDICATE_COUNT = 3  # times that a predicate with its role is listed: it is what says most
VECTOR_SCALES = (1.5, 1.5, 1.5, 1.0, 2.5)  # its words; its predicates by role; its sentence
POOLING = 0.5  # a thing is the sum of its mentions over their number to this power
FILLER_WEIGHT = 3.0  # of a marked thing against an unmarked one, which may have been overlooked
CROWDING = 0.7  # at 1, a long list of fillers in one document counts as one example
SHARING = 1.0  # how far what is learned of one role carries over to the others
START = -4.0  # the log-odds of a role before anything is learned
MOST_UNMARKED = 20_000  # things that fill no role, of which an even sample is learned from
ITERATIONS = 40
BIAS_SCALE = 5.0  # as that of a feature which every thing has

_BLOCKS = {"ARG0": 1, "ARG1": 2}


def mention_inputs(
    trees: Sequence[Tree], candidates: Sequence[Candidate], states: Floats
) -> Inputs:
    """A row for each candidate. `states` has the sentence model's, for each token of the trees."""
    numbers = {id(tree): number for number, tree in enumerate(trees)}
    sentences = np.array([numbers[id(candidate.tree)] for candidate in candidates])
    roles = [SemanticRoles(tree) for tree in trees]
    verbs = [[t.lemmas[at] for at in range(len(t.words)) if t.is_verb(at)] for t in trees]
    names: list[list[str]] = []
    bags: list[list[str]] = []
    for candidate, sentence in zip(candidates, sentences.tolist(), strict=True):
        tree, phrase, kind = candidate.tree, candidate.phrase, _kind(candidate)
        words = [*tree.words[phrase.first : phrase.last + 1], tree.words[phrase.head]]
        bag: list[list[str]] = [words * (candidate.form != "anaphor"), [], [], []]
        own = phrase_names(candidate, verb_above(tree, phrase.head))
        # A name that is listed twice counts double.
        own += 3 * [f"kind {kind}", f"form {candidate.form} {phrase.long}"]
        own += [f"amid {verb} {kind}" for verb in verbs[sentence][:4]]
        for verb, role, preposition, nested in set(roles[sentence].of(phrase.head)):
            bag[_BLOCKS.get(role, 3)].append(verb)
            own += PREDICATE_COUNT * [f"{role} of {verb}", f"{role} of {verb} {nested} {kind}"]
            own += f"{role} {nested} {kind}", f"{role} {preposition} {nested} {kind}"
            own += [
                f"{role} in {n} {cluster}" for n, cluster in enumerate(lexicon().clusters(verb))
            ]
            own += [f"{preposition} {kind}", f"{verb} {preposition}"] * bool(preposition)
        names.append(sorted(own))
        bags += map(sorted, bag)
    heads = bounds_of(len(tree.words) for tree in trees)[sentences]
    heads += [candidate.phrase.head for candidate in candidates]
    vectors = np.hstack(
        [centres(bags).reshape(len(names), -1), Topics.of(trees).vectors[sentences]]
    )
    vectors *= np.repeat(np.array(VECTOR_SCALES, np.float32), lexicon().dimensions)
    return Inputs.named(names, np.hstack([vectors, states[heads]], dtype=np.float32))


def _kind(candidate: Candidate) -> str:
    quantity = candidate.quantity
    return quantity.kind + " rate" * (" " in (quantity.unit or "")) if quantity else candidate.kind


class Scales(NamedTuple):
    """How readily named features and the sentence model's states are believed.

    Names lean on the examples' exact words. States tell kinds of filler apart, and roles less well.
    """

    names: float
    states: float


class Things(NamedTuple):
    """Mentions in groups: each one's thing and weight in it, and where each thing stands."""

    numbers: Ints
    weights: Floats
    places: Inputs

    @classmethod
    def of(cls, candidates: Sequence[Candidate], by_sentence: bool = False) -> Things:
        """`by_sentence` takes each sentence as if it were a whole document."""
        sentences: dict[int, int] = {}
        firsts: dict[Hashable, tuple[int, int]] = {}
        ranks: Counter[Hashable] = Counter()
        places, numbers, distances = [], [], []
        for candidate in candidates:
            sentence = sentences.setdefault(id(candidate.tree), len(sentences))
            scope = sentence * by_sentence
            if (scope, candidate.thing) not in firsts:
                firsts[scope, candidate.thing] = len(firsts), sentence
                places.append((kind := _kind(candidate), sentence - scope, ranks[scope, kind]))
                ranks[scope, kind] += 1
            number, first = firsts[scope, candidate.thing]
            numbers.append(number)
            distances.append(sentence - first)
        names = [
            [
                f"first in {min(first, 3)}",
                f"first in {min(first, 2)} {kind}",
                f"rank {min(rank, 3)} {kind}",
                f"mentions {min(count.bit_length(), 4)}",
                f"mentions {min(count.bit_length(), 3)} {kind}",
            ]
            for (kind, first, rank), count in zip(
                places, np.bincount(numbers).tolist(), strict=True
            )
        ]
        weights = 1 / np.sqrt(1 + np.array(distances))  # a thing's part is told when it is new
        weights /= np.bincount(numbers, weights)[numbers] ** POOLING
        empty = np.empty((len(names), 0), np.float32)
        return cls(np.array(numbers), weights.astype(np.float32), Inputs.named(names, empty))

    def pooled(self, rows: NDArray[Any]) -> Floats:
        """For each thing, the weighted sum of its mentions' rows."""
        order = np.argsort(self.numbers, kind="stable")
        starts = bounds_of(np.bincount(self.numbers).tolist())[:-1]
        return np.asarray(np.add.reduceat((rows * self.weights[:, None])[order], starts))


class PooledInputs(NamedTuple):
    """A row for each thing. `named` has a column for every possible hash."""

    named: csr_array
    dense: NDArray[Any]

    @classmethod
    def of(cls, mentions: Inputs, things: Things) -> PooledInputs:
        """A document's things, in half precision."""
        from scipy.sparse import csr_array

        sizes, places = np.diff(mentions.bounds), things.places
        count = len(places.dense)
        rows = np.repeat(things.numbers, sizes), np.repeat(np.arange(count), np.diff(places.bounds))
        values = np.repeat(things.weights, sizes), np.ones(len(places.features), np.float32)
        columns = np.concatenate([mentions.features, places.features]).astype(np.int64)
        named = csr_array((np.concatenate(values), (np.concatenate(rows), columns)), (count, 2**32))
        return cls(named, things.pooled(mentions.dense).astype(np.float16))

    @classmethod
    def joined(cls, parts: Sequence[PooledInputs]) -> PooledInputs:
        """The parts' rows, one after another."""
        from scipy.sparse import vstack

        named = vstack([part.named for part in parts], format="csr")
        return cls(named, np.vstack([part.dense for part in parts]))

    def take(self, rows: Ints) -> PooledInputs:
        """Some of the rows."""
        return PooledInputs(self.named[rows], self.dense[rows])


class RoleClassifier(NamedTuple):
    """The weights, with a column for each role. `named` has a row for each of the sorted keys."""

    keys: Hashes
    named: Floats
    dense: Floats
    bias: Floats

    def mention_scores(self, mentions: Inputs) -> Floats:
        """What each mention adds to its thing's scores."""
        dense: Floats = mentions.dense @ self.dense
        return self._named(mentions.bounds, mentions.features) + dense

    def probabilities(self, mention_scores: Floats, things: Things) -> Floats:
        """Each thing's probability of each role."""
        places = self._named(things.places.bounds, things.places.features)
        return _softmax(things.pooled(mention_scores) + places + self.bias)

    def pooled_probabilities(self, inputs: PooledInputs) -> Floats:
        """The same, from the form in which things are learned from."""
        named = self._named(inputs.named.indptr, inputs.named.indices, inputs.named.data[:, None])
        return _softmax(named + inputs.dense.astype(np.float32) @ self.dense + self.bias)

    def _named(self, bounds: Ints, features: NDArray[Any], values: Floats | int = 1) -> Floats:
        places = np.searchsorted(self.keys, features.astype(np.uint32)).clip(max=len(self.keys) - 1)
        known = (self.keys[places] == features)[:, None]
        return np.asarray(np.add.reduceat(self.named[places] * known * values, bounds[:-1]))


def _softmax(scores: Floats) -> Floats:
    """Having no role is one more outcome, with a score of zero."""
    odds = np.exp(scores.clip(-30, 30))
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)), np.float32)


def example_weights(wanted: NDArray[np.bool_]) -> Floats:
    """How much each thing of one document counts in learning."""
    shares = np.maximum(wanted.sum(axis=0), 1) ** -CROWDING
    weights = np.where(wanted.any(axis=1), FILLER_WEIGHT * (wanted * shares).max(axis=1), 1)
    return weights.astype(np.float32)


def fit_classifier(
    inputs: PooledInputs,
    wanted: NDArray[np.bool_],
    weights: Floats,
    penalty: float,
    scale: Scales,
) -> RoleClassifier:
    """Minimize the weighted log loss plus a ridge penalty. Things of no weight are left out."""
    from scipy.sparse import csr_array

    marked, unmarked = wanted.any(axis=1), np.flatnonzero(~wanted.any(axis=1) & (weights > 0))
    stride = max(-(-len(unmarked) // MOST_UNMARKED), 1)
    rows = np.concatenate([np.flatnonzero(marked & (weights > 0)), unmarked[::stride]])
    weights = np.where(marked, weights, stride * weights)[rows, None]
    targets = (wanted[rows] / np.maximum(wanted[rows].sum(axis=1), 1)[:, None]).astype(np.float32)
    named, dense = inputs.named[rows], single_precision(inputs.dense, rows)
    keys, columns = np.unique(named.indices, return_inverse=True)
    named = csr_array((scale.names * named.data, columns, named.indptr), (len(rows), len(keys)))
    mean, scales = dense.mean(axis=0), np.ones(dense.shape[1], np.float32)
    states = slice(len(VECTOR_SCALES) * lexicon().dimensions, None)
    scales[states] = (
        scale.states / (dense[:, states].std(axis=0) + 0.01) / len(scales[states]) ** 0.5
    )
    dense -= mean
    dense *= scales
    mixing = (np.eye(wanted.shape[1]) + SHARING / wanted.shape[1]).astype(np.float32)

    def loss(own: Floats) -> tuple[float, Floats]:
        mixed = own @ mixing
        scores = named @ mixed[: len(keys)] + dense @ mixed[len(keys) : -1]
        scores = (scores + BIAS_SCALE * mixed[-1] + START).clip(-30, 30)
        errors = (_softmax(scores) - targets) * weights
        losses = np.log1p(np.exp(scores).sum(axis=1)) - (targets * scores).sum(axis=1)
        parts = [named.T @ errors, (errors.T @ dense).T, BIAS_SCALE * errors.sum(axis=0)]
        total = float(losses.astype(float) @ weights[:, 0]) + penalty * float(np.vdot(own, own)) / 2
        return total, np.vstack(parts) @ mixing + penalty * own

    start = np.zeros((len(keys) + dense.shape[1] + 1, len(mixing)), np.float32)
    fitted = minimize(loss, start, ITERATIONS) @ mixing
    slopes = fitted[len(keys) : -1] * scales[:, None]
    bias = BIAS_SCALE * fitted[-1] + START - mean @ slopes
    return RoleClassifier(keys.astype(np.uint32), scale.names * fitted[: len(keys)], slopes, bias)
