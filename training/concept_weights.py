"""Fit the classifiers of statements, definitions and concepts, and write `concepts/weights.json`.

    python training/concept_weights.py TEXTS WORK
    python training/concept_adapter.py WORK

First raise the versions of the tables `CLAUSES` and `MENTIONS`, which keep the probabilities. WORK
keeps the libraries, and the examples for the second script. This one also prints how collections
fare under weights fitted without them. It takes about twenty minutes of one core.

TEXTS has a folder for each collection below, with the HTML of that Debian 12 package. More of the
same text does no harm: an example is found by the digest of its words, and `concepts/labels.json`
holds only digests. A language model labelled the examples by the rubric in `docs/figures.md`: 1 if
sound, 0.55 if doubtful and 0 if junk. Those at 0.9 were only found not to be junk.

    apache       apache2-doc: manual/en
    astropy      python-astropy-doc, without api
    biopython    python-biopython-doc: Tutorial.html
    cmake        cmake-doc: manual, guide and command
    django       python-django-doc: topics, ref and howto
    erlang       erlang-doc: doc
    ghc          ghc-doc: users_guide/exts
    kerberos     krb5-doc: admin, basic and user
    llvm         llvm-14-doc, without its folders
    neutron      neutron-doc: admin
    nibabel      python-nibabel-doc, without reference
    node         nodejs-doc: api
    nova         nova-doc: admin and user
    ntpsec       ntpsec-doc
    opencv       opencv-doc: the pages named tutorial_*
    openvswitch  openvswitch-doc: topics, faq, intro and internals
    pandas       python-pandas-doc: user_guide
    postgres     postgresql-doc-15
    python       python3.11-doc: _sources, with the files named .rst
    qutip        python-qutip-doc: guide
    racket       racket-doc: guide, reference, gui, draw and drracket
    rust         rust-doc: book and reference
    scipy        python-scipy-doc: tutorial
    sklearn      python-sklearn-doc: modules, without generated
    sphinx       sphinx-doc: usage
    sqlalchemy   python-sqlalchemy-doc: tutorial, orm and core
    sqlite       sqlite3-doc
    sympy        python-sympy-doc: explanation, tutorials, guides and modules
    twisted      twisted-doc: core/howto and web/howto
    xlib         libx11-doc: libX11.html and xkblib.html
    zsh          zsh-doc
"""

from __future__ import annotations

import argparse
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

import conspect
from conspect.api.concepts import corpus_of
from conspect.concepts.classifiers import WEIGHTS, Classifier, Features, Task, classifier
from conspect.concepts.context import Outline
from conspect.concepts.corpus import Corpus
from conspect.concepts.definitions import definitions_with_features
from conspect.concepts.prominence import CLASSIFIED, term_features
from conspect.concepts.quotes import joined, spelled
from conspect.concepts.sections import prose
from conspect.concepts.statements.clauses import clauses_with_features, spans_of
from conspect.concepts.terminology import terms_of
from conspect.concepts.verification import Pair, definition_pair, statement_pair
from conspect.indexing.frames import FRAMES
from conspect.indexing.stages import stage_results
from conspect.language.analysis import unpack
from conspect.language.lexicon import lexicon
from conspect.numeric import best

LABELS = Path(__file__).parent / "concepts" / "labels.json"
FOLDS = 4  # of the collections, for the report
FEWEST_EXAMPLES = 3  # of a feature, for it to get a weight of its own
PENALTY = {"statements": 20.0, "definitions": 6.0, "concepts": 2.0}  # L2, toward the prior
VECTOR_SCALE = 2.0  # higher lets word vectors count for more against the named features
# What is known beforehand. Most of these faults are too rare among the examples to be learned.
PRIOR = {
    "statements": dict.fromkeys(["supposed", "fragment", "open quotation", "capital verb"], -1.0)
    | dict.fromkeys(["compares with nothing", "announces", "embedded", "hypothetical"], -1.0)
    | {"under a label": -1.0, "past, of no name": -1.0, "other things": -0.5}
    | dict.fromkeys(["in lower case", "cut a clause or an item", "cut inside"], -0.5)
    | dict.fromkeys(["vague", "fronted phrase", "in an example", "has a symbol"], -0.4),
    "definitions": dict.fromkeys(["unfinished", "supposed", "classified, gives a reason"], -2.0)
    | dict.fromkeys(["judges", "nothing restricts"], -1.0)
    | dict.fromkeys(
        ["points elsewhere", "term: bare count noun", "classified, in lower case"], -0.7
    )
    | {"glossed, in a glossary": 2.0},
    "concepts": dict.fromkeys(["word 0 in sentences", "phrase 0 in sentences"], -3.0),
}
# Added after the fit: in textbooks and abstracts, these forms define less or more often than here.
SHIFT = dict.fromkeys(["described", "called", "equated"], -1.5) | {"stated": 1.0, "occurring": 0.5}


class Example(NamedTuple):
    """What the classifier reads, what the cross-encoder reads, and how sound it is."""

    collection: str
    features: Features
    pair: Pair
    sound: float


Candidates = Iterator[tuple[Task, str, Features, Pair]]


def digest(words: str) -> str:
    """The name of an example among the labels."""
    return hashlib.blake2b(words.lower().encode(), digest_size=5).hexdigest()


def sentences(name: str, corpus: Corpus) -> Candidates:
    """Every statement and definition that a classifier is asked about, with its words."""
    for document, packed in stage_results(corpus.snapshot, FRAMES, corpus.workers):
        text, analysis, outline = document.text, unpack(document.id, packed), Outline(document)
        for clause, features in clauses_with_features(document, analysis):
            if features:
                statement = joined(text, spans_of(clause.statement))
                yield "statements", statement, features, statement_pair(statement)
        for found in prose(document, analysis):
            tokens, start, end = found.sentence.tokens, found.sentence.start, found.sentence.end
            for (first, last), features in definitions_with_features(text, found, outline):
                term = spelled(text, tokens[first].start, tokens[last].end)
                said = spelled(text, start, end)
                yield "definitions", f"{term} :: {said}", features, definition_pair(term, said)


def concepts(name: str, corpus: Corpus) -> Candidates:
    """The leading terms."""
    terms = terms_of(corpus)
    leading = best(terms.scores, CLASSIFIED)
    for term, features in zip(leading, term_features(terms, leading), strict=True):
        yield "concepts", f"{name} :: {terms.spellings[term]}", features, ("", "")


def read_examples(
    texts: Path, work: Path, candidates: Callable[[str, Corpus], Candidates]
) -> dict[Task, list[Example]]:
    """The labelled candidates of every collection, each once."""
    grades = json.loads(LABELS.read_text())
    labels = {one: float(grade) for grade, some in grades.items() for one in some.split()}
    examples: dict[Task, list[Example]] = {}
    for source in sorted(texts.iterdir()):
        with conspect.Library(work / source.name) as library:
            library.index(source, fast=True)
            for task, words, features, pair in candidates(source.name, corpus_of(library)):
                if (sound := labels.pop(digest(words), None)) is not None:
                    example = Example(source.name, features, pair, sound)
                    examples.setdefault(task, []).append(example)
    return examples


def fit(task: Task, examples: Sequence[Example]) -> dict[str, Any]:
    """A `Classifier`'s arguments, by logistic regression."""
    counts = Counter(name for example in examples for name in example.features.names)
    common = {name for name, count in counts.items() if count >= FEWEST_EXAMPLES}
    names = ["bias", *sorted(common | PRIOR[task].keys())]
    slots = sorted({slot for example in examples for slot in example.features.words})
    rows = sparse.csr_array([_row(example.features, names, slots) for example in examples])
    sound = np.array([example.sound for example in examples])
    prior = np.zeros(rows.shape[1])
    prior[: len(names)] = [PRIOR[task].get(name, 0.0) for name in names]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, away = rows @ weights, np.append(0, (weights - prior)[1:])  # the bias is free
        value = (np.logaddexp(0, scores) - sound * scores).sum() + PENALTY[task] * away @ away / 2
        return value, rows.T @ (expit(scores) - sound) + PENALTY[task] * away

    weights = minimize(loss, prior, jac=True, method="L-BFGS-B").x
    weights[: len(names)] += [SHIFT.get(name, 0.0) for name in names]
    vectors = (VECTOR_SCALE * weights[len(names) :]).reshape(len(slots), -1)
    return {
        "weights": dict(zip(names, weights[: len(names)].round(3).tolist(), strict=True)),
        "slots": dict(zip(slots, vectors.round(3).tolist(), strict=True)),
    }


def _row(features: Features, names: list[str], slots: list[str]) -> np.ndarray:
    words = (lexicon().find(features.words.get(slot) or [""]) for slot in slots)
    vectors = (VECTOR_SCALE * lexicon().vectors(rows).mean(axis=0) for rows in words)
    return np.concatenate([[1.0], [name in features.names for name in names[1:]], *vectors])


def held_out(task: Task, examples: Sequence[Example]) -> np.ndarray:
    """Each example's probability under weights that were fitted on other collections."""
    names = sorted({example.collection for example in examples})
    classifiers = {}
    for fold in (names[first::FOLDS] for first in range(FOLDS)):
        others = [one for one in examples if one.collection not in fold]
        classifiers |= dict.fromkeys(fold, Classifier(**fit(task, others)))
    return np.array([classifiers[one.collection].probability(one.features) for one in examples])


def report(task: Task, examples: Sequence[Example], probabilities: np.ndarray) -> None:
    """Print the share of junk above some probabilities, and the share of the rest that is kept."""
    sound = np.array([one.sound > 0 for one in examples])
    print(f"{task}: {len(examples)} examples")
    for least in (0.0, 0.5, 0.7, 0.8, 0.85, 0.9):
        kept = probabilities >= least
        print(
            f"  from {least:.2f}: junk {1 - sound[kept].mean():.3f}, kept {kept[sound].mean():.3f}"
        )


def refit(found: dict[Task, list[Example]], work: Path) -> None:
    """Report, and write these tasks' weights, and their examples for the cross-encoder."""
    weights = json.loads(WEIGHTS.read_text())
    for task, examples in found.items():
        probabilities = held_out(task, examples)
        report(task, examples, probabilities)
        weights[task] = fit(task, examples)
        rows = [
            (one.collection, *one.pair, one.sound, first)
            for one, first in zip(examples, probabilities.tolist(), strict=True)
        ]
        (work / f"{task}.json").write_text(json.dumps(rows))
    WEIGHTS.write_text(json.dumps(weights, separators=(",", ":")) + "\n")
    classifier.cache_clear()


def main() -> None:
    """Fit the classifiers of sentences first, since a term's features depend on its definitions."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", type=Path)
    parser.add_argument("work", type=Path)
    given = parser.parse_args()
    for candidates in (sentences, concepts):
        refit(read_examples(given.texts, given.work, candidates), given.work)


if __name__ == "__main__":
    main()
