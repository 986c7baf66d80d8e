"""The key phrases of a document or a collection, with the sentences that show or define them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.corpus import Corpus
from conspect.concepts.definitions import SURE, SURE_OF_ONE_USE
from conspect.concepts.generic import GENERIC_NOUNS, names_nothing
from conspect.concepts.phrases import CORE, LINKS, NESTED, defining, wording
from conspect.concepts.prominence import prominence
from conspect.concepts.quotes import quote, spelled, standalone_score
from conspect.concepts.results import Concept, Quote, Scheme
from conspect.concepts.sections import RUNNING
from conspect.concepts.terminology import GENERIC_PENALTY, Terms, terms_of
from conspect.concepts.verification import definition_pair, verified
from conspect.errors import ModelError
from conspect.numeric import best, idf, ranks_within

# One document's phrases are scored by the product of what follows.
EXTENT_WEIGHTS = np.array([0.05, 1.0, 0.3])  # of a use: nested, whole, with "of…" or a participle
REPEAT_POWER = 0.7  # below 1, each use adds less than the last
OPENING = 500  # characters, or a 60th of a longer text: a first use after this counts less and less
IDF_POWER = 0.25  # higher favours what the rest of the library lacks over what it is all about
IN_TITLE = 1.3
SINGLE_WORD = 0.3  # against a phrase of several, which says more and is used less
GENERIC_HEAD = 0.6  # for "explicit assumption" and "sample size"
NAME = 0.6  # for people and places, which are more often the setting than the subject
SIMILARITY_WEIGHT = 2.0  # in the exponent, for the cosine of its embedding with the opening's
EMBEDDED = 40  # of the leading phrases: each costs a millisecond
OVERLAP = 0.7  # for each chosen phrase that holds it or lies in it

QUOTES = 2  # sentences of evidence for each concept
EVIDENCE_CHARACTERS = 130  # the best length for one: shorter ones say little, longer ones wander
DEFINITION_WORTH = 40.0  # of a sentence that surely defines a term, against one that mentions it
READ = 12  # of the likeliest sentences, to find those that stand alone
VERIFIED = 4  # of a term's likeliest definitions, for a second opinion: each takes some 5 ms
CAUTION = 12  # the power of a definition's probability, against its document's uses of the term


def key_concepts(corpus: Corpus, n: int) -> list[Concept]:
    """The noun phrases that the documents are most about, best first."""
    terms = terms_of(corpus)
    ranked = ranked_terms(corpus, terms, n)
    uses = {term: _uses(terms, term) for term in ranked}
    return [
        Concept(
            terms.spellings[term],
            round(score / max(ranked.values()), 4),
            len(uses[term]),
            len(np.unique(terms.mentions["document"][uses[term]])),
            tuple(evidence_for(corpus, terms, term)),
        )
        for term, score in ranked.items()
    ]


def ranked_terms(corpus: Corpus, terms: Terms, n: int) -> dict[int, float]:
    """The n leading phrases with their scores. In a lone document, one use may be enough."""
    if len(corpus.ids) != 1:
        scores = prominence(terms, term_scores(corpus, terms))
        return {term: float(scores[term]) for term in best(scores, n)}
    scores = _document_scores(corpus, terms)
    leading = best(scores, max(EMBEDDED, 4 * n))
    similarities = np.zeros(len(leading))
    similarities[:EMBEDDED] = _similarities(
        corpus, [terms.spellings[at] for at in leading[:EMBEDDED]]
    )
    left = scores[leading] * np.exp(SIMILARITY_WEIGHT * similarities)
    keys, ranked = [f" {terms.keys[term]} " for term in leading], {}
    for _ in range(min(n, len(leading))):
        at = int(left.argmax())
        ranked[leading[at]], left[at] = float(left[at]), -np.inf
        left[[key in keys[at] or keys[at] in key for key in keys]] *= OVERLAP
    return ranked


def _document_scores(corpus: Corpus, terms: Terms) -> NDArray[np.float64]:
    """Each phrase's score in one document, by its uses, its first place, the title and its form."""
    mentions, document = terms.mentions, corpus.document(corpus.ids[0])
    opening_line = document.text.partition("\n")[0] if "\n" in document.text[:200] else ""
    titling = (mentions["end"] <= len(opening_line)) & (terms.weights > 0)
    weights = EXTENT_WEIGHTS[mentions["extent"]] * np.where(
        titling, 1, np.minimum(terms.weights, 1)
    )
    weights *= 1 + 2 * defining(mentions)
    scores = np.bincount(terms.term, weights, len(terms.keys)) ** REPEAT_POWER
    scores *= np.bincount(terms.term, mentions["extent"] != NESTED, len(scores)) > 0
    scores *= _idfs(corpus, terms, scores > 0) ** IDF_POWER
    first = np.full(len(scores), len(document.text))
    np.minimum.at(first, terms.term[weights > 0], mentions["start"][weights > 0])
    title = f" {wording(document.title or opening_line)} "
    for term in np.flatnonzero(scores).tolist():
        key, spelling = terms.keys[term], terms.spellings[term]
        if f" {wording(key)} " in title:
            first[term], scores[term] = 0, scores[term] * IN_TITLE
        elif spelling.istitle() and first[term] > OPENING:
            scores[term] *= NAME
        if names_nothing(key, spelling):
            scores[term] *= GENERIC_PENALTY
        elif LINKS.isdisjoint(key.split()) and key.split()[-1] in GENERIC_NOUNS:
            scores[term] *= GENERIC_HEAD
        scores[term] *= 1 if " " in key else SINGLE_WORD
    return np.asarray(scores / np.sqrt(1 + first / max(OPENING, len(document.text) / 60)))


def _similarities(corpus: Corpus, phrases: list[str]) -> NDArray[np.float32]:
    """The cosine of each phrase with the document's opening, or zeros if there is no model."""
    if not corpus.snapshot.model or not phrases:
        return np.zeros(len(phrases), np.float32)
    from conspect.language.embeddings import embedder

    document = corpus.document(corpus.ids[0])
    try:
        model = embedder(corpus.snapshot.model)
    except ModelError:  # the other evidence ranks nearly as well
        return np.zeros(len(phrases), np.float32)
    vectors = model.embed([f"{document.title} {document.text}", *phrases])
    return np.asarray(np.maximum(vectors[1:] @ vectors[0], 0))


def term_scores(corpus: Corpus, terms: Terms) -> NDArray[np.float64]:
    """Each term's score. Part of a library is told by what is rare in the rest of it."""
    return np.asarray(terms.scores * np.sqrt(_idfs(corpus, terms, terms.counts > 0)))


def _idfs(corpus: Corpus, terms: Terms, wanted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The mean inverse document frequency of each wanted phrase's words, in part of a library."""
    if corpus.whole:
        return np.ones(len(wanted))
    from conspect.concepts.occurrences import stems_of
    from conspect.language.scanner import hash_words

    used = np.flatnonzero(wanted)
    stems = [[one for word in terms.keys[term].split() for one in stems_of(word)] for term in used]
    passages = corpus.snapshot.frequencies(hash_words([one for some in stems for one in some]))[0]
    owners = np.repeat(used, list(map(len, stems)))
    sums = np.bincount(owners, idf(passages, corpus.snapshot.size), len(wanted))
    return np.asarray(sums / np.maximum(np.bincount(owners, minlength=len(wanted)), 1))


def evidence_for(corpus: Corpus, terms: Terms, term: int) -> list[Quote]:
    """Sentences that show a term: first those that define it, where it is most discussed."""
    return _best_sentences(corpus, terms, _uses(terms, term))[:QUOTES]


def definitions_of(corpus: Corpus, terms: Terms, wanted: Sequence[int]) -> dict[int, Quote]:
    """The sentence that best defines each of these terms, for those that have one."""
    mentions = terms.mentions
    likely = mentions["definition"] * (terms.weights > 0)
    rows = np.flatnonzero((likely > 0) & np.isin(terms.term, wanted))
    rows = rows[terms.chosen[rows] | (terms.counts[terms.term[rows]] == 0)]
    rows = rows[ranks_within(terms.term[rows], likely[rows]) < VERIFIED]
    quotes = [corpus.quote(mentions, row) for row in rows.tolist()]
    pairs = [
        definition_pair(mentions.string("spelling", row), spelled(one.line, 0, len(one.line)))
        for row, one in zip(rows.tolist(), quotes, strict=True)
    ]
    sure, owners = verified(corpus, pairs, likely[rows]), terms.term[rows]
    sure = np.where(likely[rows] == 1, 1, sure)  # a glossary's entry
    sure *= sure >= np.where(terms.counts[owners] > 1, SURE, SURE_OF_ONE_USE)
    documents = mentions["document"]
    spans = np.searchsorted(documents, documents[rows, None] + np.arange(2))
    discussion = [
        np.count_nonzero(terms.term[slice(*span)] == term)
        for span, term in zip(spans, owners, strict=True)
    ]
    worth = sure**CAUTION * np.sqrt(discussion)
    return {int(owners[at]): quotes[at] for at in reversed(best(worth, len(worth)))}


def _uses(terms: Terms, term: int) -> NDArray[np.intp]:
    """The mentions that count as a term's, or all those of a phrase that is no term."""
    own = terms.term == term
    return np.flatnonzero(own & terms.chosen if terms.counts[term] else own)


def _best_sentences(corpus: Corpus, terms: Terms, rows: NDArray[np.intp]) -> list[Quote]:
    mentions = terms.mentions
    documents, form = mentions["document"][rows], mentions["form"][rows]
    length = mentions["sentence_end"][rows] - mentions["sentence"][rows]
    worth = np.where(form == RUNNING, 1 + 2 * (mentions["role"][rows] == CORE), 0.1)
    worth = (worth + DEFINITION_WORTH * mentions["definition"][rows] ** 3) * (
        terms.weights[rows] > 0
    )
    discussing = mentions["document"][np.isin(terms.term, terms.term[rows[:1]])]
    worth = (worth + 0.01) * np.sqrt(np.bincount(discussing)[documents])
    worth *= np.sqrt(np.minimum(length / EVIDENCE_CHARACTERS, EVIDENCE_CHARACTERS / length))
    worth /= 1 + (mentions["start"][rows] - mentions["sentence"][rows]) / EVIDENCE_CHARACTERS
    quotes: dict[Quote, float] = {}
    for at in best(worth, READ):
        sentence = corpus.quote(mentions, rows[at])
        quotes.setdefault(sentence, worth[at] * standalone_score(sentence.text) ** 0.5)
    return sorted(quotes, key=lambda sentence: -quotes[sentence])


def weighted_concepts(corpus: Corpus, n: int, scheme: Scheme) -> list[Concept]:
    """The paper's concepts (verbs, arguments and their words) by their summed weight.

    Each is spelled as in the sentence where it has the highest conceptual term frequency.
    """
    from conspect.concepts.occurrences import OCCURRENCES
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
