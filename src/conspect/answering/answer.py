"""From a question as typed to the answer that a user reads."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from conspect.answering import rerank
from conspect.answering.answer_span import answering_segments
from conspect.answering.coverage import COVERED, confidence_in
from conspect.answering.feedback.rocchio import Verdicts, rocchio
from conspect.answering.feedback.verdicts import verdicts_for
from conspect.answering.fitted import Floats
from conspect.answering.kinds.prediction import Kinds, by_name, kinds_of, likeliest
from conspect.answering.question import Question, about_subject, question_of
from conspect.answering.quotable import is_quotable
from conspect.answering.results import Hit, SearchResult
from conspect.answering.senses import senses
from conspect.answering.sentence import Candidates, candidates_in
from conspect.answering.short_answer import around, place_of, short_answer, span_of
from conspect.answering.spelling.correction import Correction, repair
from conspect.answering.suggestions import follow_ups
from conspect.language.languages import ENGLISH
from conspect.language.scanner import words_of
from conspect.records import Kind
from conspect.search.lookups import named_documents
from conspect.search.options import MOST_HITS, require_count
from conspect.search.request import Request, Scored
from conspect.search.retrieval import explanations, retrieve
from conspect.store.entries import Entries
from conspect.store.snapshot import Snapshot

DEEPENING = 8  # how many times further down a search looks when too few hits were of the kind


@dataclass(frozen=True, slots=True)
class Asking:
    """A question as typed, who asks it, and what they want back."""

    query: str
    n: int = 10
    id: str | None = None
    kind: Kind | None = None
    author: str | None = None
    rerank: bool = True
    explain: bool = False


def corrected(request: Request) -> tuple[Request, Correction]:
    """The request as it was meant. Only English is repaired, and only for the default ranker."""
    typed = request.query.text
    repaired = request.options.traits.answers and request.query.english
    if not repaired or len(named_documents(request.snapshot, typed)[0]):
        return request, Correction(typed, None)
    correction = repair(request.snapshot, typed, _known_otherwise(request))
    if correction.text != typed:
        request = request.asking(correction.text, ENGLISH)
    return request, correction


class _Outcome(NamedTuple):
    """A search's order, its best passages' candidate sentences, and the confidence in them."""

    question: Question
    ranked: rerank.Ranked
    best: list[Candidates]
    confidence: float


def answer(
    request: Request, correction: Correction, asking: Asking, entries: Entries
) -> SearchResult:
    """The short answer and the best passages, for a request that has been corrected."""
    require_count(asking.n)
    snapshot, kinds, verdicts = request.snapshot, kinds_of(request.snapshot, entries), Verdicts()
    if request.options.traits.answers:
        request = about_subject(request, correction.text)
        verdicts = verdicts_for(request, entries, asking.author)
    question, ranked, best, in_hits = outcome = _search(request, kinds, verdicts, asking)
    confidence, notes = in_hits, ranked.notes
    if in_hits < COVERED and (asking.kind or kinds.taught):
        # A chosen kind and a teacher's lessons change what leads, and not what the library holds.
        plain = _search(request, kinds_of(snapshot, None), verdicts, replace(asking, kind=None))
        confidence = max(in_hits, plain.confidence)
        if asking.kind and confidence >= COVERED:
            kind = asking.kind.replace("_", " ")
            notes += (f"The library covers this, but no {kind} passage answers it.",)
    meanings = senses(request, question) if in_hits >= COVERED else []
    further = follow_ups(request, question, ranked.top.rows) if in_hits >= COVERED else []
    suggestions = dict.fromkeys(filter(None, [correction.did_you_mean, *meanings, *further]))
    quotable = best[: rerank.CROSS_ENCODED] if is_quotable(question, best, in_hits) else []
    return SearchResult(
        id=asking.id,
        query=asking.query,
        corrected=None if correction.text == asking.query else correction.text,
        kind=likeliest(question.kinds),
        covered=confidence >= COVERED,
        suggestions=tuple(suggestions),
        hits=_hits(snapshot, outcome, kinds, asking),
        confidence=round(confidence, 4),
        answer=short_answer(snapshot, question, quotable),
        kinds=by_name(question.kinds),
        did_you_mean=correction.did_you_mean,
        senses=tuple(meanings),
        marks=verdicts.marks,
        reranked=bool(ranked.read),
        notes=notes,
    )


def leading_candidates(
    request: Request, question: Question, ranked: rerank.Ranked, n: int
) -> list[Candidates]:
    """The candidate sentences of the best `n` passages, by words where they were not read."""
    rows = ranked.top.rows[:n].tolist()
    return [
        ranked.read.get(row) or candidates_in(passage, question)
        for row, passage in zip(rows, request.snapshot.passages(rows), strict=True)
    ]


def _known_otherwise(request: Request) -> frozenset[str]:
    """The query's words that a peer has, or that this library has with accents: `lodz`."""
    words = words_of(request.query.text)
    terms, snapshot = ENGLISH.terms(words), request.snapshot
    accented = [form.term for form in snapshot.forms(terms) if not form.word.isascii()]
    known = request.statistics.frequencies(terms)[0] > snapshot.frequencies(terms)[0]
    return frozenset(
        word
        for word, term, kept in zip(words, terms.tolist(), known, strict=True)
        if kept or term in accented
    )


def _search(request: Request, kinds: Kinds, verdicts: Verdicts, asking: Asking) -> _Outcome:
    question, options = question_of(request, kinds.of_question(request.query.text)), request.options
    steered = rocchio(request, verdicts)
    top = _retrieved(steered, kinds, asking.kind, max(asking.n, rerank.RERANKED))
    if not request.snapshot.written_in(request.query.language)[top.rows[:1]].all():
        question = replace(question, english=False, cross_lingual=True)
    ranked = rerank.Ranked(top)
    # An identifier asks for its own spelling, and whoever weighs attributes has said how to rank.
    if options.traits.answers and len(top.rows) and not (request.query.literal or options.weights):
        ranked = rerank.reranked(steered, question, kinds, top, rerank=asking.rerank)
    ranked = rerank.marked(ranked, verdicts)
    depth = max(asking.n, rerank.CROSS_ENCODED)  # so that the answer does not depend on `n`
    best = leading_candidates(request, question, ranked, depth)
    return _Outcome(question, ranked, best, confidence_in(request, question, ranked, best))


def _retrieved(request: Request, kinds: Kinds, kind: Kind | None, n: int) -> Scored:
    """The best `n`, of one kind if that is given. Only as many are classified as that takes."""
    depth = n
    while True:
        top = retrieve(request, depth)
        if kind is None:
            return top
        kept = kinds.first_of(kind, top.rows, n)
        if len(kept) == n or len(top.rows) < depth or depth == MOST_HITS:
            return Scored(top.rows[kept], top.scores[kept], top.parts)
        depth = min(depth * DEEPENING, MOST_HITS)


def _hits(snapshot: Snapshot, outcome: _Outcome, kinds: Kinds, asking: Asking) -> tuple[Hit, ...]:
    every = outcome.ranked.top
    top = Scored(every.rows[: asking.n], every.scores[: asking.n], every.parts)
    shown = zip(outcome.best, kinds.of_rows(top.rows), top.scores.tolist(), strict=False)
    hits = [_hit(snapshot, outcome.question, *one) for one in shown]
    if asking.explain:
        reasons = explanations(snapshot, top)
        hits = [replace(hit, explanation=why) for hit, why in zip(hits, reasons, strict=True)]
    return tuple(hits)


def _hit(
    snapshot: Snapshot, question: Question, candidates: Candidates, kinds: Floats, score: float
) -> Hit:
    passage, marked = candidates.passage, answering_segments(candidates, question)
    start, mark = passage.start, span_of(candidates, marked) if marked else None
    snippet = span_of(candidates, around(candidates.segments, marked)) if marked else (start, start)
    spans = [(start + one.start, start + one.end) for one in question.forms.mentions(passage.text)]
    place = place_of(snapshot, passage, mark[0] if mark else start)
    return Hit(
        passage.document,
        passage.title,
        passage.heading,
        place.page,
        start,
        passage.end,
        passage.text,
        kind=likeliest(kinds),
        score=score,
        kinds=by_name(kinds),
        answer_start=mark[0] if mark else None,
        answer_end=mark[1] if mark else None,
        snippet_start=snippet[0],
        snippet_end=snippet[1],
        location=place.location,
        citation=place.citation,
        highlights=tuple(dict.fromkeys(spans)),
    )
