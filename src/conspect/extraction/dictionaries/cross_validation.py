"""Fitting the evidence, with self-training on unmarked documents, and estimating how good it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conspect.algebra.threads import in_threads, unthreaded_products
from conspect.extraction.calibration import fit_platt, sigmoid
from conspect.extraction.dictionaries.candidates import MarkedDocument
from conspect.extraction.dictionaries.case_frames import CaseFrame
from conspect.extraction.dictionaries.events import chosen_fillers
from conspect.extraction.dictionaries.evidence import (
    Evidence,
    LinearEvidence,
    combined_scores,
    confidences_of,
    list_numbers,
)
from conspect.extraction.dictionaries.matching import Proposal
from conspect.extraction.dictionaries.networks import FOLDS, Flags, fit_networks, greatest
from conspect.extraction.dictionaries.relevance import MarkedTopics, Topics, fit_relevance
from conspect.extraction.dictionaries.role_classifier import (
    FILLER_WEIGHT,
    PooledInputs,
    RoleClassifier,
    Scales,
    Things,
    example_weights,
    fit_classifier,
    mention_inputs,
)
from conspect.extraction.results import LabelScore
from conspect.extraction.wide_and_deep import Ints
from conspect.language.lexicon import Floats
from conspect.language.network import LATEST

LEAST_DOCUMENTS = 4  # that hold fillers: with fewer, a fold has none, and the patterns stand alone
MANY_DOCUMENTS = 100  # from here on the networks help, and unmarked documents no longer do
MOST_UNMARKED_DOCUMENTS = 200
SCALES = (Scales(0.35, 5), Scales(0.9, 3.3))  # for text of varied wording, and for formulaic text
PSEUDO_SHARE = 0.3  # of the fillers expected in unmarked documents, the surest, taken as marked
LEAST_PSEUDO = 0.05  # probability of such a filler, since the documents may hold none at all
PSEUDO_WEIGHT = 0.2  # of an unmarked document's things against a marked one's
LEAST_PROBABILITY = 0.006  # things that both models find less probable are not calibrated on
FIRMNESS = 40.0  # with which the combination's weights keep to their usual values
# A finding does more good than harm above half the best F1. Somewhat less allows for new documents,
# which are less like the examples than those are like each other.
THRESHOLD_SHARE = 0.45
LEAST_THRESHOLD = 0.1


class TrainingDocument(NamedTuple):
    """A document as the classifier reads it, and which roles each of its things fills."""

    marked: MarkedDocument
    inputs: PooledInputs
    things: Ints
    topics: MarkedTopics
    wanted: Flags

    @classmethod
    def of(cls, marked: MarkedDocument, states: Floats, roles: Sequence[str]) -> TrainingDocument:
        """From a document with at least one candidate."""
        things = Things.of(marked.candidates)
        inputs = PooledInputs.of(mention_inputs(marked.trees, marked.candidates, states), things)
        filled = np.array([[role in own for role in roles] for own in marked.roles], np.float32)
        wanted = greatest(filled, things.numbers) > 0
        holding = {
            id(c.tree) for c, own in zip(marked.candidates, marked.roles, strict=True) if own
        }
        topics = Topics.of(marked.trees), np.array([id(tree) in holding for tree in marked.trees])
        return cls(marked, inputs, things.numbers, topics, wanted)


class FittedEvidence(NamedTuple):
    """The evidence, the confidence at which to extract, and each role's cross-validated scores."""

    evidence: Evidence
    threshold: float
    estimates: list[LabelScore]
    self_trained: bool


class _Trial(NamedTuple):
    """A classifier, and each thing's probabilities by one like it that never saw its document."""

    classifier: RoleClassifier
    scale: Scales
    held_out: Floats
    average_precision: float


@unthreaded_products()
def fit_evidence(
    documents: Sequence[TrainingDocument],
    unmarked: Sequence[TrainingDocument],
    roles: Sequence[str],
    frame: CaseFrame,
    jobs: int | None,
) -> FittedEvidence:
    """Held-out documents choose the classifier's scale, and whether the unmarked ones help."""
    documents = sorted(documents, key=lambda d: not d.wanted.any())  # so that folds are alike
    many = len(documents) >= MANY_DOCUMENTS
    trials = [_cross_fit(documents, (), scale, jobs) for scale in SCALES[: 1 if many else None]]
    best = max(trials, key=lambda trial: trial.average_precision)
    if unmarked:
        trials = [best, _cross_fit(documents, unmarked, best.scale, jobs)]
        best = max(trials, key=lambda trial: trial.average_precision)
    classifier, held = best.classifier, best.held_out
    classified = np.split(held, np.cumsum([len(document.wanted) for document in documents])[:-1])
    networks = None
    networked: Sequence[Floats | None] = [None] * len(documents)
    if many:
        networks, by_mention = fit_networks([d.marked for d in documents], roles, jobs)
        networked = [greatest(own, d.things) for own, d in zip(by_mention, documents, strict=True)]
    relevance, relevant = fit_relevance([document.topics for document in documents], FOLDS)
    lists = (list_numbers(document.marked.candidates, document.things) for document in documents)
    scores = list(map(combined_scores, classified, networked, lists, relevant))
    weights = _fit_weights(scores, [document.wanted for document in documents], many)
    confidences = [confidences_of(own, weights) for own in scores]
    best_f1 = max(
        _estimates(documents, confidences, roles, frame, least)[-1].f1 for least in (0.15, 0.3)
    )
    threshold = round(max(THRESHOLD_SHARE * best_f1, LEAST_THRESHOLD), 3)
    evidence = Evidence(
        tuple(roles), LinearEvidence(classifier, relevance, weights), networks, LATEST
    )
    estimates = _estimates(documents, confidences, roles, frame, threshold)
    return FittedEvidence(evidence, threshold, estimates, bool(unmarked) and best is trials[1])


def _cross_fit(
    documents: Sequence[TrainingDocument],
    unmarked: Sequence[TrainingDocument],
    scale: Scales,
    jobs: int | None,
) -> _Trial:
    inputs = PooledInputs.joined([document.inputs for document in (*documents, *unmarked)])
    wanted = np.vstack([document.wanted for document in documents])
    weights = np.concatenate([example_weights(document.wanted) for document in documents])
    folds = np.repeat(np.arange(len(documents)) % FOLDS, [len(d.wanted) for d in documents])
    penalty = max(len(documents) / 30, 1) ** 0.3
    others = inputs.take(np.arange(len(wanted), len(inputs.dense)))

    def fit(fold: int) -> RoleClassifier:
        own = weights * (folds != fold)
        classifier = fit_classifier(inputs, wanted, own, penalty, scale)
        if not unmarked:
            return classifier
        rates = np.mean([np.minimum(d.wanted.sum(axis=0), 3) for d in documents], axis=0)
        guessed, trust = _pseudo_labels(
            classifier.pooled_probabilities(others), rates * len(unmarked)
        )
        return fit_classifier(
            inputs, np.vstack([wanted, guessed]), np.append(own, trust), penalty, scale
        )

    *partial, whole = in_threads(fit, range(FOLDS + 1), jobs)  # the last one holds nothing out
    held = np.zeros(wanted.shape, np.float32)
    for fold, classifier in enumerate(partial):
        rows = np.flatnonzero(folds == fold)
        held[rows] = classifier.pooled_probabilities(inputs.take(rows))
    return _Trial(whole, scale, held, _average_precision(held, wanted))


def _pseudo_labels(probabilities: Floats, expected: Floats) -> tuple[Flags, Floats]:
    """The surest things count as marked, a quarter of the unlikely as unmarked, the rest not."""
    ranks = (-probabilities).argsort(axis=0, kind="stable").argsort(axis=0)
    guessed = (ranks < PSEUDO_SHARE * expected) & (probabilities >= LEAST_PSEUDO)
    unlikely = (ranks >= 3 * expected).all(axis=1) & (np.arange(len(ranks)) % 4 == 0)
    weights = np.where(guessed.any(axis=1), FILLER_WEIGHT, 4 * unlikely)
    return guessed, (PSEUDO_WEIGHT * weights).astype(np.float32)


def _average_precision(probabilities: Floats, wanted: Flags) -> float:
    right = wanted.ravel()[np.argsort(-probabilities, axis=None)]
    return float((right.cumsum() / np.arange(1, len(right) + 1))[right].mean())


def _fit_weights(scores: Sequence[Floats], wanted: Sequence[Flags], networked: bool) -> Floats:
    """The weights of the combined scores and of each role, fitted on the likelier things."""
    stacked, count = np.vstack(scores), wanted[0].shape[1]
    things, roles = (
        sigmoid(stacked[..., : 1 + networked].max(axis=2)) >= LEAST_PROBABILITY
    ).nonzero()
    empty = np.mean([not own.any() for own in wanted])
    usual_and_firmness = [
        (0.5 if networked else 0.9, FIRMNESS),  # the classifier
        (0.5 * networked, FIRMNESS),  # the networks
        (0.3, FIRMNESS),  # the share among rivals
        (4 * empty * (1 - empty), FIRMNESS),  # relevance, if some examples hold nothing
        (1.5, FIRMNESS),  # being off the subject
        (0, 0.5),  # the constant
        *[(0, FIRMNESS / 2)] * count,
    ]
    columns = np.hstack([stacked[things, roles], np.eye(count)[roles]])
    return fit_platt(columns, np.vstack(wanted)[things, roles], *np.array(usual_and_firmness).T)


def _estimates(
    documents: Sequence[TrainingDocument],
    confidences: Sequence[Floats],
    roles: Sequence[str],
    frame: CaseFrame,
    threshold: float,
) -> list[LabelScore]:
    """Each role's scores, then those over all roles. Each document is read as one event."""
    right, wrong, expected = Counter[str](), Counter[str](), Counter[str]()
    for document, own in zip(documents, confidences, strict=True):
        candidates, fillers = document.marked.candidates, document.marked.fillers
        firsts = np.unique(document.things, return_index=True)[1]
        proposals = [
            Proposal(float(own[thing, role]), 1, roles[role], candidates[firsts[thing]], [])
            for thing, role in np.argwhere(own >= threshold).tolist()
        ]
        found = {(p.role, p.mention.thing) for p in chosen_fillers(proposals, frame)}
        wanted = [{(f.role, candidates[at].thing) for at in some} for f, some in fillers]
        expected.update(filler.role for filler, _ in fillers)
        right.update(f.role for (f, _), some in zip(fillers, wanted, strict=True) if some & found)
        wrong.update(role for role, _ in found.difference(*wanted))
    rows = [(role, right[role], right[role] + wrong[role], expected[role]) for role in roles]
    total = ("all", right.total(), right.total() + wrong.total(), expected.total())
    return [LabelScore.of(*row) for row in (*rows, total)]
