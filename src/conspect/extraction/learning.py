"""From examples to a model's file, for each kind of model and each kind of example."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from heapq import nsmallest
from itertools import chain
from pathlib import Path
from zlib import crc32

import numpy as np

from conspect.errors import InputError, LimitError
from conspect.extraction import models
from conspect.extraction.dictionaries.basilisk import from_seeds
from conspect.extraction.dictionaries.candidates import MarkedDocument, candidates_of, mark
from conspect.extraction.dictionaries.case_frames import learn_case_frame
from conspect.extraction.dictionaries.concept_nodes import from_answers, from_relevance
from conspect.extraction.dictionaries.cross_validation import (
    LEAST_DOCUMENTS,
    MANY_DOCUMENTS,
    MOST_UNMARKED_DOCUMENTS,
    TrainingDocument,
    fit_evidence,
)
from conspect.extraction.dictionaries.dictionary_file import Dictionary, rewrite
from conspect.extraction.entities.tagger import (
    FeatureSources,
    Gazetteer,
    WordLists,
    bio_tags,
    fit_entities,
    token_inputs,
)
from conspect.extraction.examples.example import Example, in_batches, in_one_sentence, occurrences
from conspect.extraction.relations.fitting import fit_relations
from conspect.extraction.results import UNNAMED, Learned, Unreached, check_role
from conspect.extraction.syntax import Tree, trees_of
from conspect.extraction.wide_and_deep import Inputs, Ints, bounds_of
from conspect.garbage import collecting_later
from conspect.indexing.frames import analyze_all
from conspect.indexing.workers import Workers
from conspect.language.analysis import analyze_many_with_states
from conspect.language.lexicon import Floats
from conspect.output.files import replacing
from conspect.records import Analysis, Document

MOST_CHARACTERS = 12_000_000  # of marked text, which is held in memory: about 2 million words
MOST_LABELS = 100
MOST_UNMARKED_CHARACTERS = 4_000  # of each unmarked document: more costs time, and teaches little


def dictionary(
    examples: Sequence[Example],
    output: Path,
    workers: Workers,
    evidence: bool = True,
    pool: Iterable[Document] = (),
) -> Learned:
    """Propose entries for the wanted strings and marked spans, and learn evidence to weigh them.

    The documents of the `pool` that are not among the examples serve for self-training.
    """
    if not any(example.spans or example.fillers for example in examples):
        return _dictionary_from_relevance(examples, output, workers)
    roles = _labels(examples, (f.role for example in examples for f in example.all_fillers()))
    for role in roles:
        check_role(role)
    notes: list[str] = []
    unreached: list[Unreached] = []
    marked, training = [], []
    with collecting_later():
        for example, document, states in _marked(examples, workers, notes):
            marked.append(document)
            unreached += _unreached(example, document)
            if evidence and document.candidates:
                training.append(TrainingDocument.of(document, states, roles))
    proposed = Dictionary(tuple(from_answers(marked)), frame=learn_case_frame(marked))
    if not proposed.entries:
        raise InputError(
            "no wanted string is a noun phrase of its text. Copy the strings from the documents."
        )
    if sum(document.wanted.any() for document in training) < LEAST_DOCUMENTS:
        if evidence:
            notes.append(
                f"the patterns stand alone: evidence needs {LEAST_DOCUMENTS} marked documents."
            )
        return replace(_written(proposed, output, len(marked), notes), unreached=tuple(unreached))
    others = _unmarked(pool, examples, roles, workers) if len(training) < MANY_DOCUMENTS else []
    fitted = fit_evidence(training, others, roles, proposed.frame, workers.jobs)
    if fitted.self_trained:
        notes.append(f"also learned from {len(others)} unmarked documents.")
    beside = output.with_name(f"{output.name}.evidence")
    proposed = replace(proposed, threshold=fitted.threshold, evidence=beside.name)
    with replacing(beside) as draft:  # if the dictionary cannot be written, its old evidence stays
        models.save(draft, fitted.evidence)
        learned = _written(proposed, output, len(marked), notes)
    return replace(learned, estimates=tuple(fitted.estimates), unreached=tuple(unreached))


def _marked(
    examples: Sequence[Example], workers: Workers, notes: list[str]
) -> Iterator[tuple[Example, MarkedDocument, Floats]]:
    """The English examples, with the sentence model's states. The others end up in the notes."""
    # Marking takes longer than parsing, and so would getting the states from other processes.
    read = chain.from_iterable(workers.map_on_threads(_with_states, in_batches(examples)))
    foreign = 0
    for done, (example, (analysis, states)) in enumerate(zip(examples, read, strict=True), 1):
        workers.report("reading examples", done, len(examples))
        foreign += not analysis.english
        if analysis.english:
            yield example, mark(example, trees_of(example.document, analysis)), states
    notes += _not_english(foreign)


def _with_states(examples: list[Example]) -> list[tuple[Analysis, Floats]]:
    return analyze_many_with_states([example.document for example in examples])


def _unmarked(
    pool: Iterable[Document], marked: Sequence[Example], roles: Sequence[str], workers: Workers
) -> list[TrainingDocument]:
    """The openings of a sample that does not depend on the pool's order."""
    known = {example.document.text for example in marked}
    texts = (each.text[:MOST_UNMARKED_CHARACTERS] for each in pool if each.text not in known)
    sample = nsmallest(MOST_UNMARKED_DOCUMENTS, texts, key=lambda text: crc32(text.encode()))
    openings = [Example(Document(str(number), text)) for number, text in enumerate(sample)]
    read = _marked(openings, workers, [])
    return [TrainingDocument.of(own, states, roles) for _, own, states in read if own.candidates]


def _unreached(example: Example, marked: MarkedDocument) -> Iterator[Unreached]:
    for (role, strings), mentions in marked.fillers:
        if not mentions:
            present = any(occurrences(string, example.document.text) for string in strings)
            reason = "is no name, noun phrase, amount or date" if present else "is not in the text"
            yield Unreached(example.document.id, role, strings[0], reason)


def _dictionary_from_relevance(
    examples: Sequence[Example], output: Path, workers: Workers
) -> Learned:
    """Rank the patterns that mark out the relevant documents. A person then names their roles."""
    examples = [example for example in examples if example.relevant is not None]
    if {example.relevant for example in examples} != {True, False}:
        raise InputError(
            "the examples hold no wanted strings or spans, nor both relevant and irrelevant "
            "documents. Add those, or give `seeds`."
        )
    notes: list[str] = []
    parsed = _parsed(examples, workers, notes)
    entries = from_relevance((candidates_of(trees), bool(e.relevant)) for e, trees in parsed)
    if not entries:
        raise InputError("no pattern recurs in the relevant documents. Add more of them.")
    notes.append(
        f"an entry extracts once it has a role. Name roles with `conspect review {output}`."
    )
    return _written(Dictionary(tuple(entries)), output, len(examples), notes)


def dictionary_from_seeds(
    examples: Sequence[Example], seeds: Mapping[str, Sequence[str]], output: Path, workers: Workers
) -> Learned:
    """Grow each class's seed words into more words, and into the patterns that extract them."""
    seeds = {check_role(name): words for name, words in sorted(seeds.items())}
    notes: list[str] = []
    parsed = _parsed(examples, workers, notes)
    entries, absent = from_seeds((candidates_of(trees) for _, trees in parsed), seeds)
    if not any(entry.total for entry in entries):
        raise InputError("no seed ends a noun phrase of the documents. Choose words that they use.")
    if absent:
        notes.append(f"these seeds are in no document: {', '.join(absent)}.")
    return _written(Dictionary(tuple(entries)), output, len(examples), notes)


def _written(proposed: Dictionary, output: Path, documents: int, notes: list[str]) -> Learned:
    written = rewrite(output, proposed)
    entries, settings = (
        written.entries,
        sorted(written.edited & {"threshold", "frame"}, reverse=True),
    )
    if edited := len(written.edited) - len(settings):
        settings.append(f"conditions of {edited} {'entries' if edited > 1 else 'entry'}")
    if settings:
        notes.append(f"kept your edits: the {', the '.join(settings)}.")
    if decided := sum(entry.decided for entry in entries) - sum(
        e.decided for e in proposed.entries
    ):
        notes.append(f"kept {decided} earlier decision{'s' * (decided > 1)}.")
    roles = sorted({entry.role for entry in entries} - {UNNAMED})
    return Learned("dictionary", str(output), documents, tuple(roles), len(entries), tuple(notes))


def entities(
    examples: Sequence[Example], output: Path, workers: Workers, lists: WordLists
) -> Learned:
    """Train a CRF on the marked spans, and on every occurrence of the wanted strings."""
    labels = _labels(examples, (f.role for example in examples for f in example.all_fillers()))
    sources, notes = FeatureSources(Gazetteer(lists)), _absent_strings(examples)
    task = partial(_tagged_tokens, labels, sources)
    batches = workers.map(
        task, in_batches(examples), "reading examples", len(examples), threaded=True
    )
    tagged: list[tuple[Ints, list[int]]] = []

    def rows() -> Iterator[Inputs]:
        for inputs, own_tags, lengths in chain.from_iterable(batches):
            tagged.append((own_tags, lengths))
            yield inputs
        if not any(own_tags.any() for own_tags, _ in tagged):
            raise InputError("the examples mark no name in an English text. Mark some spans.")

    inputs, tags = Inputs.joined(rows()), np.concatenate([own for own, _ in tagged])
    bounds = bounds_of(length for _, lengths in tagged for length in lengths)
    notes += _not_english(len(examples) - len(tagged))
    models.save(output, fit_entities(inputs, tags, bounds, labels, sources))
    names = int((tags % 2).sum())
    return Learned("entities", str(output), len(tagged), labels, names, tuple(notes))


def _tagged_tokens(
    labels: Sequence[str], sources: FeatureSources, examples: list[Example]
) -> list[tuple[Inputs, Ints, list[int]]]:
    """Each English example's tokens, their tags, and the lengths of its sentences."""
    read = analyze_many_with_states([example.document for example in examples])
    return [
        (
            token_inputs(trees, states, sources).halved(),
            bio_tags(trees, example.all_spans(), labels),
            [len(tree.words) for tree in trees],
        )
        for example, (analysis, states) in zip(examples, read, strict=True)
        if (trees := trees_of(example.document, analysis))
    ]


def relations(examples: Sequence[Example], output: Path, workers: Workers, fast: bool) -> Learned:
    """Train the kernel classifier and its proposer of pairs."""
    links = [link.plain() for example in examples for link in example.links]
    labels = _labels(examples, (link.label for link in links if link.related))
    models.save(output, fit_relations(examples, not fast, workers))
    apart = sum(
        not in_one_sentence(example.document.text, link[1:])
        for example in examples
        for link in (() if example.asked else example.links)
    )
    notes = [f"pairs across sentences: {apart}. Only pairs within one are found."] * bool(apart)
    return Learned("relations", str(output), len(examples), labels, len(links), tuple(notes))


def _labels(examples: Sequence[Example], labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct labels, once it is sure that there are some, and that the job is in bounds."""
    distinct = tuple(sorted(set(labels)))
    if not distinct:
        raise InputError("the examples mark nothing of this kind. Check the format of the file.")
    if len(distinct) > MOST_LABELS:
        raise LimitError(
            f"the examples have {len(distinct)} labels, and a model takes {MOST_LABELS}. "
            "Merge some, or learn several models."
        )
    if sum(len(example.document.text) for example in examples) > MOST_CHARACTERS:
        raise LimitError(
            f"the examples hold over {MOST_CHARACTERS:,} characters. Learn from a sample of them."
        )
    return distinct


def _parsed(
    examples: Sequence[Example], workers: Workers, notes: list[str]
) -> Iterator[tuple[Example, list[Tree]]]:
    """The English examples with their sentences. The others end up in the notes."""
    analysed = analyze_all((example.document for example in examples), workers)
    foreign = 0
    for example, (document, analysis) in zip(examples, analysed, strict=True):
        foreign += not analysis.english
        if analysis.english:
            yield example, trees_of(document, analysis)
    notes += _not_english(foreign)


def _not_english(count: int) -> list[str]:
    return [f"left out {count} of the examples as not English."] if count else []


def _absent_strings(examples: Iterable[Example]) -> list[str]:
    absent = [
        (filler.mentions[0], example.document.id)
        for example in examples
        for filler in example.fillers
        if not any(occurrences(mention, example.document.text) for mention in filler.mentions)
    ]
    if not absent:
        return []
    return [
        f"wanted strings that are not in their document: {len(absent)}, "
        f"such as {absent[0][0][:60]!r} in {absent[0][1]}."
    ]
