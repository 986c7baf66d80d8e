"""Fit the classifiers of statements and definitions, and write `concepts/weights.json`.

    python training/concept_weights.py TEXTS

TEXTS has a folder or a JSON Lines file for each collection below, under that name. More of the same
text does no harm: an example is found by the digest of its words, and `concepts/labels.json` holds
only digests. A language model labelled the examples by the rubric in `docs/figures.md`. The script
also prints how each collection fares under weights fitted without it. It takes about five minutes.
Afterwards, raise the versions of the tables `CLAUSES` and `MENTIONS`, which keep the probabilities.

    apache    Debian's apache2-doc 2.4: manual/en
    arxiv     Titles and abstracts of arXiv's papers in computer science, 2025 and 2026
    django    python-django-doc 3.2: html/topics, html/ref and html/howto
    micro     Principles of Microeconomics 3e (OpenStax), a Markdown file for each section
    ms        Sections of Microsoft's C++ and Azure documentation
    postgres  postgresql-doc-15: html
    python    python3.11-doc: html/_sources, with the files named .rst
    rust      rust-doc 1.63: html/book and html/reference
    sklearn   python-sklearn-doc 1.2: html/modules
    sqlite    sqlite3-doc 3.40
"""

from __future__ import annotations

import argparse
import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import conspect
from conspect.concepts.classifiers import WEIGHTS, Classifier, Features, Task
from conspect.concepts.context import Outline
from conspect.concepts.definitions import definitions_with_features
from conspect.concepts.quotes import joined, spelled
from conspect.concepts.sections import prose
from conspect.concepts.statements.clauses import clauses_with_features, spans_of
from conspect.language.analysis import analyze
from conspect.language.lexicon import lexicon
from conspect.records import Document

LABELS = Path(__file__).parent / "concepts" / "labels.json"
FEWEST_EXAMPLES = 3  # of a feature, for it to get a weight of its own
PENALTY = {"statements": 20.0, "definitions": 8.0}  # L2, toward the prior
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
}


class Example(NamedTuple):
    """A statement or a definition, and whether it is sound."""

    collection: str
    features: Features
    sound: bool


def digest(words: str) -> str:
    """The name of an example among the labels."""
    return hashlib.blake2b(words.lower().encode(), digest_size=5).hexdigest()


def candidates(document: Document) -> Iterator[tuple[Task, str, Features]]:
    """Everything in a document that a classifier is asked about, with its digest."""
    text, analysis, outline = document.text, analyze(document), Outline(document)
    for clause, features in clauses_with_features(document, analysis):
        if features:
            yield "statements", digest(joined(text, spans_of(clause.statement))), features
    for found in prose(document, analysis):
        tokens, whole = found.sentence.tokens, (found.sentence.start, found.sentence.end)
        for (first, last), features in definitions_with_features(text, found, outline):
            term = spelled(text, tokens[first].start, tokens[last].end)
            yield "definitions", digest(f"{term} :: {spelled(text, *whole)}"), features


def read_examples(texts: Path) -> dict[Task, list[Example]]:
    """The labelled candidates of every collection. Two clauses may share a statement's label."""
    labels = json.loads(LABELS.read_text())
    sound = {
        task: {one: label == "sound" for label, some in lists.items() for one in some}
        for task, lists in labels.items()
    }
    examples: dict[Task, list[Example]] = {task: [] for task in labels}
    for source in sorted(texts.iterdir()):
        with tempfile.TemporaryDirectory() as folder, conspect.Library(folder) as library:
            library.index(source, fast=True)
            for document in library.snapshot().documents(library.snapshot().ids):
                for task, name, features in candidates(document):
                    if name in sound[task]:
                        examples[task].append(Example(source.stem, features, sound[task].pop(name)))
    return examples


def fit(task: Task, examples: Sequence[Example]) -> dict[str, Any]:
    """A `Classifier`'s arguments, by logistic regression."""
    counts = Counter(name for example in examples for name in example.features.names)
    common = {name for name, count in counts.items() if count >= FEWEST_EXAMPLES}
    names = ["bias", *sorted(common | PRIOR[task].keys())]
    slots = sorted({slot for example in examples for slot in example.features.words})
    rows = np.array([_row(example.features, names, slots) for example in examples])
    sound = np.array([example.sound for example in examples], float)
    prior = np.zeros(rows.shape[1])
    prior[: len(names)] = [PRIOR[task].get(name, 0.0) for name in names]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, away = rows @ weights, np.append(0, (weights - prior)[1:])  # the bias is free
        value = (np.logaddexp(0, scores) - sound * scores).sum() + PENALTY[task] * away @ away / 2
        return value, rows.T @ (expit(scores) - sound) + PENALTY[task] * away

    weights = minimize(loss, prior, jac=True, method="L-BFGS-B").x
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
    """Each example's probability under the weights fitted on the other collections."""
    classifiers = {
        name: Classifier(**fit(task, [one for one in examples if one.collection != name]))
        for name in {example.collection for example in examples}
    }
    return np.array([classifiers[one.collection].probability(one.features) for one in examples])


def report(task: Task, examples: Sequence[Example]) -> None:
    """Print the share of junk above some probabilities, and the share of the sound that is kept."""
    probabilities, sound = held_out(task, examples), np.array([one.sound for one in examples])
    print(f"{task}: {len(examples)} examples")
    for least in (0.0, 0.5, 0.7, 0.8, 0.85, 0.9):
        kept = probabilities >= least
        print(
            f"  from {least:.2f}: junk {1 - sound[kept].mean():.3f}, kept {kept[sound].mean():.3f}"
        )


def main() -> None:
    """Read, report, fit and write."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", type=Path)
    examples = read_examples(parser.parse_args().texts)
    for task, some in examples.items():
        report(task, some)
    fitted = {task: fit(task, some) for task, some in examples.items()}
    WEIGHTS.write_text(json.dumps(fitted, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
