"""Whether a term would be in a collection's index: "hot journal" would, and "default" not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.classifiers import Features, classifier
from conspect.concepts.context import nearest
from conspect.concepts.generic import GENERIC_NOUNS, LABELS
from conspect.concepts.phrases import CORE, LINKS, MINOR, WHOLE, defining
from conspect.concepts.sections import HEADING, RUNNING
from conspect.concepts.terminology import Terms
from conspect.language.lexicon import UNKNOWN, lexicon
from conspect.numeric import best

FEW_USES = 0.03  # times the root of all terms' uses: a term used so often has half its prominence
CLASSIFIED = 400  # of the leading terms; the others count as the least fit of them
SURE = 0.9  # the probability from which a term keeps its score: higher drops more everyday words
CAUTION = 4  # the power of a lower probability's share of that
LEAST_SHARE = 0.2  # of that probability that is kept in any case: lower lets labels pass rare words
VOUCHING = 50  # of the fittest terms, which speak for the words that they are made of
DEFINED_ODDS = 4  # the factor on a defined term's odds: higher admits a manual's "value"
COMMON_TO = 2  # of those, above which a word's odds grow in proportion: lower admits "file"


def prominence(terms: Terms, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """The terms' scores, lowered as each is less fit to stand for several documents.

    An everyday word is fit if the text defines it, or if many fit terms are made of it, as they are
    of "cost" in economics.
    """
    few = FEW_USES * terms.counts.sum() ** 0.5
    scores = scores * terms.counts / np.maximum(terms.counts + few, 1)
    leading = best(scores, CLASSIFIED)
    sure = np.array([classifier("concepts").probability(f) for f in term_features(terms, leading)])
    fittest = (leading[at] for at in best(scores[leading] * _fitness(sure), VOUCHING))
    parts = Counter(word for term in fittest for word in terms.keys[term].split())
    lift = np.maximum([parts[terms.keys[term]] / COMMON_TO for term in leading], 1)
    lift *= np.where(np.isin(leading, terms.term[defining(terms.mentions) > 0]), DEFINED_ODDS, 1)
    fitness = np.full(len(scores), _fitness(sure).min(initial=1))
    fitness[leading] = _fitness(lift * sure / (lift * sure + 1 - sure))
    return np.asarray(scores * fitness)


def _fitness(sure: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.clip((sure / SURE) ** CAUTION, LEAST_SHARE * sure, 1))


def term_features(terms: Terms, some: Sequence[int]) -> Iterator[Features]:
    """What the classifier reads of each of these terms: its words, and how the text uses it."""
    mentions, size = terms.mentions, len(terms.counts)
    kinds = {
        "in headings": mentions["form"] == HEADING,
        "in sentences": mentions["form"] == RUNNING,
        "subject or object": mentions["role"] == CORE,
        "minor": mentions["role"] == MINOR,
        "whole": mentions["extent"] == WHOLE,
        "in no longer term": terms.chosen,
    }
    uses = np.maximum(np.bincount(terms.term, minlength=size), 1)
    shares = {name: np.bincount(terms.term, kinds[name], size) / uses for name in kinds}
    defined = np.bincount(terms.term, defining(mentions) > 0, size)
    for term in some:
        words, spelling = terms.keys[term].split(), terms.spellings[term]
        head = words[min((at - 1 for at, word in enumerate(words) if word in LINKS), default=-1)]
        form = "word" if len(words) == 1 else "phrase"
        rank = lexicon().find([head])[0]
        names = {
            form,
            f"{form} of rank {'unknown' if rank == UNKNOWN else int(np.log2(rank + 1))}",
            f"{form} {int(nearest(head, GENERIC_NOUNS | LABELS) * 5)} fifths generic",
            f"{form} {_shape(spelling)}",
            f"{form} ends in {spelling[-2:]}",
            f"{form} of {min(len(spelling), 6)} letters",
            f"{form} defined {min(int(defined[term]), 2)} times",
            f"{form} of burstiness {int(np.log2(terms.counts[term] / terms.documents[term]))}",
            *(f"{form} {int(share[term] ** 0.5 * 6)} {name}" for name, share in shares.items()),
        }
        modifiers = [word for word in words if word != head]
        yield Features(names, {form: [head], "modifiers": modifiers})


def _shape(spelling: str) -> str:
    if not spelling.replace(" ", "").replace("-", "").isalpha():
        return "with marks"
    return "lower" if spelling.islower() else "upper" if spelling.isupper() else "mixed"
