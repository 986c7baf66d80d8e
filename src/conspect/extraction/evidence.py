"""Learned evidence on whether a phrase fills a role, which weighs what the entries propose.

One network judges each phrase in its sentence, and one the document as a whole. A third reads
both, and judges each filler by all its mentions: the phrases that end with the same word.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.extraction.candidates import Candidate, Marked
from conspect.extraction.cues import document_inputs, phrase_inputs
from conspect.extraction.network import (
    Inputs,
    Ints,
    Network,
    Schedule,
    averaged,
    logistic_loss,
    runs_of,
    sigmoid,
    train,
)
from conspect.extraction.patterns import stand_ins
from conspect.extraction.phrases import Tree
from conspect.language.lexicon import Floats

LEAST_DOCUMENTS = 8  # with fewer, nothing can be held out, and the patterns stand alone
FOLDS = 4
PHRASES = Schedule(epochs=3, hidden=48, least_count=2, named_rate=0.09, dense_rate=1e-3)
DOCUMENTS = Schedule(epochs=10, hidden=32, batch=16, least_count=2, named_rate=0.03)
FILLERS = Schedule(epochs=10, hidden=32, batch=64, least_count=2, dense_dropout=0, named_rate=0.02)
LEAST_CHANCE = 0.01  # a filler whose best mention is less probable is not judged further

# A finding does more good than harm above half the precision that equals recall. Somewhat less
# allows for new documents, which are less like the examples than those are like each other.
THRESHOLD_SHARE = 0.4
LEAST_THRESHOLD = 0.1

Flags = NDArray[np.bool_]


class Seen(NamedTuple):
    """A document as the networks read it. The arrays number each phrase's own."""

    phrases: Inputs
    whole: Inputs
    words: list[str]
    fillers: Ints
    sentences: Ints
    lists: Ints


def see(trees: Sequence[Tree], candidates: Sequence[Candidate]) -> Seen:
    """Describe a document that has at least one candidate."""
    words: dict[str, int] = {}
    fillers = [words.setdefault(candidate.last_word, len(words)) for candidate in candidates]
    numbers = {id(tree): number for number, tree in enumerate(trees)}
    sentences = np.array([numbers[id(candidate.tree)] for candidate in candidates])
    firsts = [c.tree.tokens[[*stand_ins(c.tree, c.phrase.head)][-1]].start for c in candidates]
    lists = np.unique(firsts, return_inverse=True)[1]
    phrases = phrase_inputs(trees, candidates, sentences)
    return Seen(phrases, document_inputs(trees), list(words), np.array(fillers), sentences, lists)


class _Verdicts(NamedTuple):
    """The likely fillers of a document, each with a role, a first score, and what is known."""

    fillers: Ints
    roles: Ints
    scores: Floats
    inputs: Inputs


@dataclass(frozen=True, slots=True)
class Evidence:
    """The three networks, and the roles that they know."""

    roles: tuple[str, ...]
    phrases: Network
    documents: Network
    fillers: Network

    def weigh(self, seen: Seen) -> tuple[Floats, Floats]:
        """For each phrase and role, the mention's own probability, and that of its filler."""
        scores = self.phrases.scores(seen.phrases)
        verdicts = _verdicts(seen, scores, self.documents.scores(seen.whole)[0])
        chances = np.zeros((len(seen.words), len(self.roles)), np.float32)
        final = verdicts.scores + self.fillers.scores(verdicts.inputs)[:, 0]
        chances[verdicts.fillers, verdicts.roles] = sigmoid(final)
        return sigmoid(scores), chances[seen.fillers]

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The settings and arrays of its file."""
        arrays = self.phrases.arrays("phrases.") | self.documents.arrays("documents.")
        return {"roles": self.roles}, arrays | self.fillers.arrays("fillers.")

    @classmethod
    def of(cls, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Evidence:
        """The inverse of `stored`."""
        networks = (Network.of(arrays, f"{n}.") for n in ("phrases", "documents", "fillers"))
        return cls(tuple(settings["roles"]), *networks)


class Lesson(NamedTuple):
    """A marked document as the networks read it, and which roles each of its phrases fills."""

    seen: Seen
    wanted: Flags
    expected: int


def lesson_of(marked: Marked, roles: Sequence[str], expected: int) -> Lesson:
    """`expected` counts the document's wanted fillers, whether or not a phrase reaches them."""
    seen = see(marked.trees, marked.candidates)
    wanted = np.array([[role in own for role in roles] for own in marked.roles])
    return Lesson(seen._replace(phrases=seen.phrases.halved()), wanted, expected)


def fit_evidence(lessons: Sequence[Lesson], roles: Sequence[str]) -> tuple[Evidence, float]:
    """The evidence, and the confidence at which a filler is worth extracting."""
    wanted = [lesson.wanted for lesson in lessons]
    phrases, scores = _cross_fit([lesson.seen.phrases for lesson in lessons], wanted, PHRASES)
    present = [np.append(own.any(axis=0), own.any())[None] for own in wanted]
    documents, overall = _cross_fit([lesson.seen.whole for lesson in lessons], present, DOCUMENTS)
    verdicts = [
        _verdicts(lesson.seen, own, whole[0])
        for lesson, own, whole in zip(lessons, scores, overall, strict=True)
    ]
    right = [_right(lesson, own) for lesson, own in zip(lessons, verdicts, strict=True)]
    first = np.concatenate([own.scores for own in verdicts])[:, None]
    fillers, final = _cross_fit([own.inputs for own in verdicts], right, FILLERS, first)
    # Where as many are found as were wanted, precision equals recall.
    best = np.argsort(-np.vstack(final)[:, 0])[: sum(lesson.expected for lesson in lessons)]
    threshold = max(float(np.vstack(right)[best].mean()) * THRESHOLD_SHARE, LEAST_THRESHOLD)
    return Evidence(tuple(roles), phrases, documents, fillers), threshold


def _cross_fit(
    parts: Sequence[Inputs], flags: Sequence[Flags], schedule: Schedule, given: Floats | None = None
) -> tuple[Network, list[Floats]]:
    """The mean of a network for each fold, and each document's scores by one that never saw it.

    The networks correct the `given` scores, or else start from each output's overall odds.
    """
    inputs, wanted, sizes = Inputs.joined(parts), np.vstack(flags), list(map(len, flags))
    odds = np.log((wanted.sum(axis=0) + 1) / ((~wanted).sum(axis=0) + 1)).astype(np.float32)
    start = np.broadcast_to(odds, wanted.shape) if given is None else given
    folds = np.repeat(np.arange(len(parts)) % FOLDS, sizes)
    scores, rows, networks = start.copy(), runs_of(np.arange(len(wanted) + 1)), []
    loss = logistic_loss(wanted, start)
    for fold in range(FOLDS):
        networks.append(train(inputs, rows[folds != fold], len(odds), loss, schedule))
        held = np.flatnonzero(folds == fold)
        scores[held] += networks[-1].scores(inputs.take(held))
    network = averaged(networks)
    if given is None:
        network.bias[:] += odds
    return network, np.split(scores, np.cumsum(sizes)[:-1])


def _right(lesson: Lesson, verdicts: _Verdicts) -> Flags:
    """Whether any mention of each judged filler was wanted, as a column."""
    wanted = _best(lesson.wanted.astype(np.float32), lesson.seen.fillers)
    right: Flags = wanted[verdicts.fillers, verdicts.roles, None] > 0
    return right


def _verdicts(seen: Seen, scores: Floats, overall: Floats) -> _Verdicts:
    """Gather what the phrases and the document say about each likely filler."""
    chances = sigmoid(scores)
    best, total = _best(scores, seen.fillers), _total(chances, seen.fillers)
    listed = _best(_best(chances, seen.lists)[seen.lists], seen.fillers)
    likely = np.maximum(sigmoid(best), listed / 10) >= LEAST_CHANCE
    likely.flat[best.argmax()] = True
    fillers, roles = likely.nonzero()
    own = best[fillers, roles]
    mentions = np.bincount(seen.fillers)[fillers]
    in_sentence = _best(chances, seen.sentences)[seen.sentences]
    company = (in_sentence.sum(axis=1, keepdims=True) - in_sentence) * (
        chances / chances.max()
    ) ** 0.2
    strongest = sigmoid(best).max(axis=0)
    columns = [
        own / 3,
        np.log(total[fillers, roles] / mentions + 1e-4) / 3,
        np.log1p(total[fillers, roles]),
        np.log(mentions),
        sigmoid(best).sum(axis=1)[fillers] - sigmoid(own),
        _best(company, seen.fillers)[fillers, roles],
        3 * (listed[fillers, roles] - sigmoid(own)),
        2 * (_best(in_sentence, seen.fillers)[fillers, roles] - sigmoid(own)),
        (best.max(axis=0)[roles] - own) / 2,
        strongest[roles],
        strongest.sum() - strongest[roles],
        np.log1p(sigmoid(best).sum(axis=0))[roles],
        overall[roles] / 2,
        np.full(len(own), overall[-1] / 2),
        np.log1p(-_best(-seen.sentences[:, None].astype(np.float32), seen.fillers)[fillers, 0]) / 2,
        np.full(len(own), np.log(len(scores)) / 2 - 2),
        np.eye(scores.shape[1])[roles],
    ]
    names = [[f"{role} {seen.words[filler]}"] for filler, role in zip(fillers, roles, strict=True)]
    inputs = Inputs.named(names, np.column_stack(columns).astype(np.float32))
    return _Verdicts(fillers, roles, own, inputs)


def _best(values: Floats, groups: Ints) -> Floats:
    """The greatest of each column within each group of rows."""
    best = np.full((groups.max() + 1, values.shape[1]), -np.inf, np.float32)
    np.maximum.at(best, groups, values)
    return best


def _total(values: Floats, groups: Ints) -> Floats:
    total = np.zeros((groups.max() + 1, values.shape[1]), np.float32)
    np.add.at(total, groups, values)
    return total
