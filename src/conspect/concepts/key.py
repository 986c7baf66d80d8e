"""The key concepts of some documents, as readable phrases with their evidence."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.corpus import Corpus, quote
from conspect.concepts.phrases import CORE, DEFINED, HEADING, spelled
from conspect.concepts.results import Concept, Scheme
from conspect.concepts.terms import Terms, terms_of
from conspect.numeric import best, idf

QUOTES = 2  # sentences of evidence for each concept
EVIDENCE_CHARACTERS = 130  # the best length for one: shorter ones say little, longer ones wander
_EVIDENCE_WORTH = {HEADING: -2.0, CORE: 1.0, DEFINED: 3.0}


def key_concepts(corpus: Corpus, n: int) -> list[Concept]:
    """The noun phrases that the documents are most about, best first."""
    terms = terms_of(corpus)
    scores = term_scores(corpus, terms)
    return [
        Concept(
            terms.spellings[term],
            round(float(scores[term] / scores.max()), 4),
            int(terms.counts[term]),
            int(terms.documents[term]),
            tuple(corpus.quote(terms.mentions, row) for row in evidence_rows(terms, term)[:QUOTES]),
        )
        for term in best(scores, n)
    ]


def term_scores(corpus: Corpus, terms: Terms) -> NDArray[np.float64]:
    """Each term's score. Part of a library is told by what is rare in the rest of it."""
    if corpus.whole:
        return np.asarray(terms.scores)
    from conspect.concepts.counting import stems_of
    from conspect.language.scanner import hash_words

    used = np.flatnonzero(terms.counts)
    stems = [[one for word in terms.keys[term].split() for one in stems_of(word)] for term in used]
    passages = corpus.snapshot.frequencies(hash_words([one for some in stems for one in some]))[0]
    rarity = idf(passages, corpus.snapshot.size)
    owners = np.repeat(used, list(map(len, stems)))
    return np.asarray(terms.scores * np.sqrt(np.bincount(owners, rarity, len(terms.scores))))


def evidence_rows(terms: Terms, term: int) -> list[int]:
    """A term's mentions, one a sentence: first those that define it, where it is most discussed."""
    mentions = terms.mentions
    rows = np.flatnonzero((terms.term == term) & terms.chosen)
    documents = mentions["document"][rows]
    length = mentions["sentence_end"][rows] - mentions["sentence"][rows]
    worth = np.log(np.bincount(documents)[documents]) - np.abs(np.log(length / EVIDENCE_CHARACTERS))
    for standing, bonus in _EVIDENCE_WORTH.items():
        worth += bonus * (mentions["standing"][rows] == standing)
    rows = rows[np.argsort(-worth, kind="stable")]
    sentences = zip(
        mentions["document"][rows].tolist(), mentions["sentence"][rows].tolist(), strict=True
    )
    first: dict[tuple[int, int], int] = {}
    for sentence, row in zip(sentences, rows.tolist(), strict=True):
        first.setdefault(sentence, row)
    return list(first.values())


def weighted_concepts(corpus: Corpus, n: int, scheme: Scheme) -> list[Concept]:
    """The paper's concepts (verbs, arguments and their words) by their summed weight.

    Each is spelled as in the sentence where it has the highest conceptual term frequency.
    """
    from conspect.concepts.counting import OCCURRENCES
    from conspect.concepts.weights import concept_weights, document_counts

    table = Corpus(corpus.snapshot, corpus.workers).table(OCCURRENCES)  # df counts every document
    counts = document_counts(table)
    asked = np.isin(table.ids, corpus.ids)
    shown = asked[table["document"]] & (table["end"] > table["start"])  # not titles, nor skipped
    scores = concept_weights(counts, scheme)[np.flatnonzero(asked & table["english"])].sum(axis=0)
    scores *= np.bincount(table["concept"][shown], minlength=len(scores)) > 0
    concepts = []
    for concept in best(scores, n):
        rows = np.flatnonzero(shown & (table["concept"] == concept))
        row = rows[np.argmax(table["ctf"][rows])]
        document = corpus.document(table.ids[table["document"][row]])
        concepts.append(
            Concept(
                spelled(document.text, table["start"][row], table["end"][row]),
                round(float(scores[concept]), 4),
                len(rows),
                len(set(table["document"][rows].tolist())),
                (quote(document, int(table["sentence"][row]), int(table["sentence_end"][row])),),
            )
        )
    return concepts
