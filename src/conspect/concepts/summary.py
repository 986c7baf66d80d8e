"""Extractive summaries: what a document is for, and then the sentences that cover its key terms.

Sentences are chosen greedily, and each lowers the worth of its terms, as in SumBasic. Several
documents are first clustered into topics. Each sentence comes with its main relation.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.columns import TableSpec
from conspect.concepts.corpus import Corpus
from conspect.concepts.facts import fact_of
from conspect.concepts.keyphrases import ranked_terms, term_scores
from conspect.concepts.phrases import defining
from conspect.concepts.quotes import spelled, standalone_score
from conspect.concepts.results import KeyPoint, Segment, Summary, TopicSummary
from conspect.concepts.sections import HEADING, RUNNING, in_template, prose
from conspect.concepts.statements.clauses import CLAUSES
from conspect.concepts.syntax import SUBJECTS
from conspect.concepts.terminology import terms_of
from conspect.numeric import Indices, best, idf
from conspect.records import Analysis, Document, Sentence
from conspect.store.arrays import ranges

Floats = NDArray[np.float64]

SENTENCES = 7  # of one document's summary; that of several has twice as many
CONCEPTS = 10  # named above a summary
LABEL_CONCEPTS = 3  # that name a topic or a segment
TOPIC_POINTS = 2  # sentences for a topic, on average: it sets the number of topics
REPEATED = 0.5  # what is left of a term's worth once a chosen sentence has used it
SAME_DOCUMENT = 0.5  # what is left of a sentence's worth for each one chosen from its document
SECTION_WEIGHTS = np.array([1.0, 5.0, 2.0, 1.0, 0.0, 0.0])  # for each kind in `sections`
OPENING = 2.0  # extra worth of a document's first sentences, which tend to announce its subject
OPENING_SHARE = 0.1  # of its sentences, after which half of that is left
PURPOSE = 2.0  # extra worth of a sentence that says what its document is for
DEFINITION = 2.0  # and of a term in the sentence that defines it
FRONT = 5_000  # characters after which "this chapter" is one of several in the document
ANAPHORIC = 0.1  # what is left of a sentence whose subject is "it" or "they"
REJECTED = 0.01  # and of one near the words that reject a view
BEST_CHARACTERS = 110  # of a sentence: a shorter one says little, and a longer one costs more

_ITSELF = (
    r"(?:this|the present|our) (?:paper|article|document|proposal|pep|rfc|report|chapter|guide"
    r"|tutorial|howto|lesson|lecture|work|study|thesis|note|manual|book|page|file|specification)"
)
_DOES = (
    r"(?:propos|present|introduc|describ|explain|investigat|examin|address|develop|defin|cover"
    r"|discuss|stud[yi]|explor|specifi|document|provid|outlin|report|consider|focus|aim|add|show)"
)
_PURPOSE = re.compile(
    rf"(?i)\b{_ITSELF}\b(?:,? we)?(?: \w+){{0,3}} {_DOES}|\b(?:purpose|goal|aim)s? of {_ITSELF}\b"
    r"|^(?:\w+,? )?we (?:\w+ )?(?:propose|present|introduce)d?\b"
)
_OF_A_PART = re.compile(r"(?i)\b(?:this|other) (?:chapter|lesson|lecture|section|page)s?\b")
_DIRECTIONS = re.compile(  # to other parts of the text, or to another
    r"(?i)^\W*(?:see|cf|refer to|please)\b|\b(?:see|in|and) (?:the )?(?:appendix|annex)\b"
    r"|\b(?:appendix|section|chapter|figure|fig\.|table|equation)s?\s+(?:\d|(?-i:[A-Z]+\b))"
    r"|\b(?:organi[sz]ed|structured) as follows|\b(?:rest|remainder) of (?:the|this) \w+"
    r"|\b(?:earlier|later) in th|\b(?:next|previous|last) (?:few |two )?(?:section|chapter)"
)
_REJECTING = re.compile(  # which marks its whole paragraph as a view that the text does not take
    r"(?i)\b(?:(?:was|were|is|been|we) (?:\w+ )?rejected|(?:might|may|could) (?:object|argue)"
    r"|objection|critics|opponents)\b"
)


class Candidate(NamedTuple):
    """A sentence, how well it stands alone, and whether it says what its document is for."""

    sentence: int
    sentence_end: int
    standalone: float
    purpose: int
    form: int
    section: int
    digest: int


def candidates(document: Document, analysis: Analysis) -> Iterator[Candidate]:
    """The sentences that a summary may quote."""
    text = document.text
    for sentence, form, section, digest in prose(document, analysis):
        written = spelled(text, sentence.start, sentence.end)
        if form == HEADING or written.endswith((":", "?")) or _DIRECTIONS.search(written):
            continue
        if form == RUNNING and _is_noun_phrase(sentence):
            continue
        before = text[max(sentence.start - 300, 0) : sentence.start].rpartition("\n\n")[2]
        after = text[sentence.end : sentence.end + 300].partition("\n\n")[0]
        purpose = form == RUNNING and bool(_PURPOSE.search(written))
        if sentence.start > FRONT and _OF_A_PART.search(written):
            continue
        worth = 1.0 if purpose else standalone_score(written)
        worth *= ANAPHORIC if _opens_with_pronoun(sentence) else 1
        worth *= REJECTED if _REJECTING.search(before + written + after) and not purpose else 1
        yield Candidate(sentence.start, sentence.end, worth, purpose, form, section, digest)


def _opens_with_pronoun(sentence: Sentence) -> bool:
    """Whether the first subject stands for something in an earlier sentence."""
    subjects = (token for token in sentence.tokens if token.deprel in SUBJECTS)
    first = next(subjects, sentence.tokens[0])
    return first.deprel != "expl" and first.lemma.lower() in ("it", "they", "he", "she", "this")


def _is_noun_phrase(sentence: Sentence) -> bool:
    """Whether it has no main verb, as when it explains a glossary's term on the line above."""
    root = next(at for at, token in enumerate(sentence.tokens) if token.head < 0)
    linked = any(token.head == root and token.deprel == "cop" for token in sentence.tokens)
    return sentence.tokens[root].upos == "NOUN" and not linked and sentence.tokens[0].upos == "DET"


CANDIDATES = TableSpec("summary sentences", 5, Candidate, candidates)


def summarize(corpus: Corpus, n: int | None, *, segments: bool = False) -> Summary:
    """A paragraph of n sentences, or one for each topic, and the subtopics if asked for."""
    selector = _SentenceSelector(corpus)
    terms, english = selector.terms, int(selector.table["english"].sum())
    concepts = tuple(terms.spellings[term] for term in ranked_terms(corpus, terms, CONCEPTS))
    n = n or (SENTENCES if english < 2 else 2 * SENTENCES)
    topics = tuple(selector.topics(n)) if english > 1 else ()
    points = tuple(point for topic in topics for point in topic.points)
    if not topics:
        chosen = selector.choose(selector.rows, np.arange(len(terms.term)), n)
        points = tuple(map(selector.point, chosen))
    text = "\n\n".join(topic.text for topic in topics) or _paragraph(points)
    parts = tuple(selector.segments()) if segments else ()
    return Summary(english, concepts, points, parts, text, topics)


def _paragraph(points: tuple[KeyPoint, ...]) -> str:
    sentences = (spelled(one.sentence.text, 0, len(one.sentence.text)) for one in points)
    return " ".join(one + "." * one[-1:].isalnum() for one in sentences)


class _SentenceSelector:
    """The candidates that state something, with their worth before their terms are counted."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.terms = corpus, terms_of(corpus)
        self.table, self.clauses = corpus.table(CANDIDATES), corpus.table(CLAUSES)
        self.scores = term_scores(corpus, self.terms)
        self.places, self.ends = self.table.places("sentence"), self.table.places("sentence_end")
        self.starts = self.terms.mentions.places("start")
        self.clause_places = self.clauses.places("sentence")
        self.early = self._earliness()
        self.prior = self._prior()
        self.rows = np.flatnonzero(self.prior)

    def _earliness(self) -> Floats:
        """From 1 for a document's first running sentence, toward 0 for its last."""
        documents, running = self.table["document"], self.table["form"] == RUNNING
        before = np.cumsum(running) - running
        rank = before - before[np.searchsorted(documents, documents)]
        return np.asarray(1 / (1 + rank / (2 + OPENING_SHARE * np.bincount(documents)[documents])))

    def _prior(self) -> Floats:
        table, length = self.table, self.ends - self.places
        prior = np.sqrt(table["standalone"]) * SECTION_WEIGHTS[table["section"]]
        prior *= 1 + OPENING * self.early**2
        if len(self.corpus.ids) == 1:  # one document's purpose is not that of its topic
            prior *= 1 + PURPOSE * table["purpose"]
        prior *= np.minimum(length / BEST_CHARACTERS, np.sqrt(BEST_CHARACTERS / length))
        states = np.isin(self.places, self.clause_places)
        return np.asarray(prior * states * ~in_template(self.corpus.snapshot, table))

    def choose(self, rows: Indices, mentions: Indices, n: int) -> list[int]:
        """Choose among these sentences, for the terms of these mentions. A purpose comes first."""
        table, terms = self.table, self.terms
        held, worth = self._worth(mentions)
        first, stop = np.searchsorted(self.starts, [self.places[rows], self.ends[rows]])
        inside, owners = ranges(first, stop), np.repeat(np.arange(len(rows)), stop - first)
        size = len(held) + 1
        cells, once = np.unique(
            owners * size + np.searchsorted(held, terms.term[inside]), return_index=True
        )
        owners, used = np.divmod(cells, size)
        weights = 1 + DEFINITION * defining(terms.mentions)[inside[once]]
        prior, documents = self.prior[rows], table["document"][rows]
        leads = table["purpose"][rows] * self.early[rows] * (len(set(documents.tolist())) == 1)
        chosen: list[int] = []
        while len(chosen) < n and prior.any():
            values = prior * (0.01 + np.bincount(owners, weights * worth[used], len(rows)))
            at = int((values * leads if not chosen and leads.any() else values).argmax())
            chosen.append(at)
            worth[used[owners == at]] *= REPEATED
            prior[documents == documents[at]] *= SAME_DOCUMENT
            prior[table["digest"][rows] == table["digest"][rows[at]]] = 0
        lead = int(leads.any())
        return [int(rows[at]) for at in chosen[:lead] + sorted(chosen[lead:])]

    def topics(self, n: int) -> Iterator[TopicSummary]:
        """Clusters of the documents, the largest first, which share the n sentences."""
        groups = self._clusters(math.ceil(n / TOPIC_POINTS))
        owners = self.terms.mentions["document"]
        count = groups.max(initial=-1) + 1
        said: list[int] = []
        for group in range(count):
            rows = self.rows[groups[self.table["document"][self.rows]] == group]
            mentions = np.flatnonzero(groups[owners] == group)
            rows = rows[~np.isin(self.table["digest"][rows], said)]
            chosen = self.choose(rows, mentions, math.ceil(n / (count - group)))
            said += self.table["digest"][chosen].tolist()
            points = tuple(map(self.point, chosen))
            n -= len(points)
            if points:
                ids = tuple(self.corpus.ids[at] for at in np.flatnonzero(groups == group).tolist())
                yield TopicSummary(self._label(mentions), ids, _paragraph(points), points)

    def segments(self) -> Iterator[Segment]:
        """Each document's subtopics, named by the terms that gather in them."""
        from conspect.concepts.segmentation import segment
        from conspect.language.sentences import split_sentences

        places = self.places[self.rows]
        for number in np.flatnonzero(self.table["english"]).tolist():
            document = self.corpus.document(self.corpus.ids[number])
            for start, end in segment(document.text, split_sentences(document.text)):
                span = [(number << 32) + start, (number << 32) + end]
                mentions = np.arange(*np.searchsorted(self.starts, span))
                rows = self.rows[slice(*np.searchsorted(places, span))]
                points = tuple(map(self.point, self.choose(rows, mentions, 1)))
                yield Segment(document.id, start, end, self._label(mentions), points)

    def _worth(self, mentions: Indices) -> tuple[NDArray[np.int32], Floats]:
        """The phrases of these mentions, and how much each tells of them, from 0 to 1."""
        terms = self.terms
        held, at = np.unique(terms.term[mentions], return_inverse=True)
        own = np.bincount(at, terms.chosen[mentions] * (terms.weights[mentions] > 0), len(held))
        worth = np.sqrt(self.scores[held] * own**1.5 / np.maximum(terms.counts[held], 1) ** 1.5)
        return held, np.append(worth / max(worth.max(initial=0), 1e-9), 0)

    def _label(self, mentions: Indices) -> tuple[str, ...]:
        held, worth = self._worth(mentions)
        return tuple(self.terms.spellings[term] for term in held[best(worth, LABEL_CONCEPTS)])

    def _clusters(self, k: int) -> Indices:
        """Each document's topic, by k-means on the tf-idf of its terms, or -1 if it has none."""
        from conspect.algebra.kmeans import RESTARTS, kmeans
        from conspect.algebra.rows import count_matrix, tf_idf_rows

        terms, size = self.terms, len(self.corpus.ids)
        used = terms.chosen & (terms.weights > 0)
        counts = count_matrix(
            terms.mentions["document"][used], terms.term[used], (size, len(terms.keys))
        )
        vectors = tf_idf_rows(counts, idf(terms.documents, size) * self.scores**0.5)
        stating = np.unique(self.table["document"][self.rows])
        groups = np.full(size, -1)
        groups[stating] = np.arange(len(stating))
        if len(stating) > k:
            groups[stating] = kmeans(vectors[stating], k, restarts=RESTARTS)
        return groups

    def point(self, row: int) -> KeyPoint:
        """A sentence with its main clause, or else its first."""
        clauses = np.arange(*np.searchsorted(self.clause_places, self.places[row] + np.arange(2)))
        main = clauses[np.argmax(self.clauses["main"][clauses])]
        fact = fact_of(self.corpus, self.clauses, np.array([main]))
        return KeyPoint(
            fact.agent, fact.action, fact.object, fact.negated, fact.modality, fact.evidence[0]
        )
