"""Three stacked networks that judge fillers: the part of the evidence that needs many examples.

One judges each phrase in its sentence, and one the document as a whole. A third reads both, and
judges each filler by all its mentions.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.algebra.threads import in_threads
from conspect.extraction.calibration import sigmoid
from conspect.extraction.dictionaries.candidates import Candidate, MarkedDocument, Thing
from conspect.extraction.dictionaries.network_features import document_features, phrase_inputs
from conspect.extraction.syntax import Tree
from conspect.extraction.wide_and_deep import (
    Inputs,
    Ints,
    Schedule,
    WideAndDeep,
    averaged,
    logistic_loss,
    runs_of,
    train,
)
from conspect.language.lexicon import Floats

FOLDS = 4
PHRASES = Schedule(epochs=3, hidden=48, least_count=2, named_rate=0.09, dense_rate=1e-3)
DOCUMENTS = Schedule(epochs=10, hidden=32, batch=16, least_count=2, named_rate=0.03)
FILLERS = Schedule(epochs=10, hidden=32, batch=64, least_count=2, dense_dropout=0, named_rate=0.02)
LEAST_PROBABILITY = 0.01  # a filler whose best mention is less probable is not judged further

Flags = NDArray[np.bool_]


class _DocumentInputs(NamedTuple):
    """A document as the networks read it. The arrays number each phrase's own."""

    phrases: Inputs
    whole: Inputs
    words: list[str]
    fillers: Ints
    sentences: Ints
    lists: Ints


def _document_inputs(trees: Sequence[Tree], candidates: Sequence[Candidate]) -> _DocumentInputs:
    """Describe a document that has at least one candidate."""
    things: dict[Thing, tuple[int, str]] = {}
    fillers = [things.setdefault(c.thing, (len(things), c.last_word))[0] for c in candidates]
    words = [word for _, word in things.values()]
    numbers = {id(tree): number for number, tree in enumerate(trees)}
    sentences = np.array([numbers[id(candidate.tree)] for candidate in candidates])
    lists = np.unique([c.list_start for c in candidates], return_inverse=True)[1]
    phrases = phrase_inputs(trees, candidates, sentences)
    return _DocumentInputs(
        phrases, document_features(trees), words, np.array(fillers), sentences, lists
    )


class _FillerInputs(NamedTuple):
    """The likely fillers of a document, each with a role, a first score, and what is known."""

    fillers: Ints
    roles: Ints
    scores: Floats
    inputs: Inputs


@dataclass(frozen=True, slots=True)
class Networks:
    """The three networks."""

    phrases: WideAndDeep
    documents: WideAndDeep
    fillers: WideAndDeep

    def weigh(
        self, trees: Sequence[Tree], candidates: Sequence[Candidate]
    ) -> tuple[Floats, Floats]:
        """For each phrase and role, the mention's own probability, and that of its filler."""
        seen = _document_inputs(trees, candidates)
        scores = self.phrases.scores(seen.phrases)
        judged = _filler_inputs(seen, scores, self.documents.scores(seen.whole)[0])
        final = judged.scores + self.fillers.scores(judged.inputs)[:, 0]
        return sigmoid(scores), _by_mention(seen, judged, final, scores.shape[1])

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The weights as a model file holds them."""
        arrays = self.phrases.arrays("phrases.") | self.documents.arrays("documents.")
        return arrays | self.fillers.arrays("fillers.")

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]]) -> Networks:
        """The inverse of `arrays`."""
        return cls(*(WideAndDeep.of(arrays, f"{n}.") for n in ("phrases", "documents", "fillers")))


def _by_mention(seen: _DocumentInputs, judged: _FillerInputs, final: Floats, roles: int) -> Floats:
    probabilities = np.zeros((len(seen.words), roles), np.float32)
    probabilities[judged.fillers, judged.roles] = sigmoid(final)
    return probabilities[seen.fillers]


def fit_networks(
    marked: Sequence[MarkedDocument], roles: Sequence[str], jobs: int | None
) -> tuple[Networks, list[Floats]]:
    """The networks, and for each document's mentions, their fillers' held-out probabilities."""
    read = (_document_inputs(document.trees, document.candidates) for document in marked)
    seen = [own._replace(phrases=own.phrases.halved()) for own in read]
    wanted = [np.array([[role in own for role in roles] for own in d.roles]) for d in marked]
    phrases, scores = _cross_fit([own.phrases for own in seen], wanted, PHRASES, jobs)
    present = [np.append(own.any(axis=0), own.any())[None] for own in wanted]
    documents, overall = _cross_fit([own.whole for own in seen], present, DOCUMENTS, jobs)
    judged = list(map(_filler_inputs, seen, scores, np.vstack(overall)))
    first = np.concatenate([own.scores for own in judged])[:, None]
    right = list(map(_right, seen, wanted, judged))
    fillers, final = _cross_fit([own.inputs for own in judged], right, FILLERS, jobs, first)
    held = [
        _by_mention(own, likely, score[:, 0], len(roles))
        for own, likely, score in zip(seen, judged, final, strict=True)
    ]
    return Networks(phrases, documents, fillers), held


def _cross_fit(
    parts: Sequence[Inputs],
    flags: Sequence[Flags],
    schedule: Schedule,
    jobs: int | None,
    given: Floats | None = None,
) -> tuple[WideAndDeep, list[Floats]]:
    """The mean of a network for each fold, and each document's scores by one that never saw it.

    The networks correct the `given` scores, or else start from each output's overall odds.
    """
    inputs, wanted, sizes = Inputs.joined(parts), np.vstack(flags), list(map(len, flags))
    odds = np.log((wanted.sum(axis=0) + 1) / ((~wanted).sum(axis=0) + 1)).astype(np.float32)
    start = np.broadcast_to(odds, wanted.shape) if given is None else given
    folds = np.repeat(np.arange(len(parts)) % FOLDS, sizes)
    scores, rows = start.copy(), runs_of(np.arange(len(wanted) + 1))
    loss = logistic_loss(wanted, start)

    def fit(fold: int) -> WideAndDeep:
        network = train(inputs, rows[folds != fold], len(odds), loss, schedule)
        held = np.flatnonzero(folds == fold)
        scores[held] += network.scores(inputs.take(held))
        return network

    network = averaged(list(in_threads(fit, range(FOLDS), jobs)))
    if given is None:
        network.bias[:] += odds
    return network, np.split(scores, np.cumsum(sizes)[:-1])


def _right(seen: _DocumentInputs, wanted: Flags, judged: _FillerInputs) -> Flags:
    """Whether any mention of each judged filler was wanted, as a column."""
    filled = greatest(wanted.astype(np.float32), seen.fillers)
    right: Flags = filled[judged.fillers, judged.roles, None] > 0
    return right


def _filler_inputs(seen: _DocumentInputs, scores: Floats, overall: Floats) -> _FillerInputs:
    """Gather what the phrases and the document say about each likely filler."""
    probabilities = sigmoid(scores)
    best, total = greatest(scores, seen.fillers), _total(probabilities, seen.fillers)
    listed = greatest(greatest(probabilities, seen.lists)[seen.lists], seen.fillers)
    likely = np.maximum(sigmoid(best), listed / 10) >= LEAST_PROBABILITY
    likely.flat[best.argmax()] = True
    fillers, roles = likely.nonzero()
    own = best[fillers, roles]
    mentions = np.bincount(seen.fillers)[fillers]
    in_sentence = greatest(probabilities, seen.sentences)[seen.sentences]
    company = (in_sentence.sum(axis=1, keepdims=True) - in_sentence) * (
        probabilities / probabilities.max()
    ) ** 0.2
    strongest = sigmoid(best).max(axis=0)
    columns = [
        own / 3,
        np.log(total[fillers, roles] / mentions + 1e-4) / 3,
        np.log1p(total[fillers, roles]),
        np.log(mentions),
        sigmoid(best).sum(axis=1)[fillers] - sigmoid(own),
        greatest(company, seen.fillers)[fillers, roles],
        3 * (listed[fillers, roles] - sigmoid(own)),
        2 * (greatest(in_sentence, seen.fillers)[fillers, roles] - sigmoid(own)),
        (best.max(axis=0)[roles] - own) / 2,
        strongest[roles],
        strongest.sum() - strongest[roles],
        np.log1p(sigmoid(best).sum(axis=0))[roles],
        overall[roles] / 2,
        np.full(len(own), overall[-1] / 2),
        np.log1p(-greatest(-seen.sentences[:, None].astype(np.float32), seen.fillers)[fillers, 0])
        / 2,
        np.full(len(own), np.log(len(scores)) / 2 - 2),
        np.eye(scores.shape[1])[roles],
    ]
    names = [[f"{role} {seen.words[filler]}"] for filler, role in zip(fillers, roles, strict=True)]
    inputs = Inputs.named(names, np.column_stack(columns).astype(np.float32))
    return _FillerInputs(fillers, roles, own, inputs)


def greatest(values: Floats, groups: Ints) -> Floats:
    """The greatest of each column within each group of rows."""
    best = np.full((groups.max() + 1, values.shape[1]), -np.inf, np.float32)
    np.maximum.at(best, groups, values)
    return best


def _total(values: Floats, groups: Ints) -> Floats:
    total = np.zeros((groups.max() + 1, values.shape[1]), np.float32)
    np.add.at(total, groups, values)
    return total
