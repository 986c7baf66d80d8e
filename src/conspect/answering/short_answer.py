"""The short answer: up to three verbatim excerpts, each with the place where it lies."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from conspect.answering.answer_span import answering_segments, completed
from conspect.answering.question import Question, Side, sides_of
from conspect.answering.results import Excerpt, Hit
from conspect.answering.segments import Segment, without_markup
from conspect.answering.sentence import FULL_SENTENCE, Candidates, says_nothing
from conspect.language.languages import ENGLISH
from conspect.records import Passage, byline, context_of, display_name, is_scanned, location
from conspect.store.snapshot import Snapshot

MOST_EXCERPTS = 3
RIVAL_SUBJECT = 0.25  # of the question's subject, which a further excerpt must have
SAME_WORDS = 0.5  # the share of an excerpt's terms above which it only repeats an earlier one
FULL_COMPARISON = 3  # segments; a mark so long says something of each side that it names
SIDE_SHARE = 0.6  # of a side's terms, for a sentence to be about that side
SIDE_OPENING = 40  # characters; a sentence that names a side so early has it as its subject
OPENING_LIFT = 3.0  # what that adds to the sentence's score, in log-odds
RANK_COST = 0.5  # what each place further down the hits takes from it
LINE = "line"
SNIPPET = 420  # characters around a mark: context, against hits that fit on a screen

_CONTRAST = re.compile(r"\b(?:while|whereas|but|unlike|than|except|instead)\b|;", re.IGNORECASE)


class Place(NamedTuple):
    """Where an offset lies: its page, that page or line as it is cited, and the whole citation."""

    page: int | None
    location: str
    citation: str


class _Quoted(NamedTuple):
    candidates: Candidates
    places: range

    def terms(self) -> set[str]:
        return set().union(*(self.candidates.terms[at] for at in self.places))

    def stems(self) -> set[str]:
        segments = self.candidates.segments
        return set(ENGLISH.content_stems(" ".join(segments[at].text for at in self.places)))


def short_answer(
    snapshot: Snapshot, question: Question, best: Sequence[Candidates]
) -> tuple[Excerpt, ...]:
    """The first hit's mark, and then a comparison's other side or what another hit adds."""
    if not best or not (marked := answering_segments(best[0], question)):
        return ()
    first, sides = _Quoted(best[0], marked), sides_of(question)
    quoted = _with_sides(first, sides, best) if sides else _with_rivals(first, question, best)
    return tuple(_excerpt(snapshot, one) for one in quoted)


def _with_rivals(first: _Quoted, question: Question, best: Sequence[Candidates]) -> list[_Quoted]:
    """Add the next hits' marks that the cross-encoder prefers, if they say something new."""
    quoted, least = [first], first.candidates.evidence.get("sentence", math.inf)
    for rival in best[1:MOST_EXCERPTS]:
        if rival.evidence.get("sentence", -math.inf) >= least:
            other = _Quoted(rival, answering_segments(rival, question))
            stems = other.stems() - question.shares.keys()
            new = all(len(stems & one.stems()) < SAME_WORDS * len(stems) for one in quoted)
            if new and question.coverage(other.terms()) >= RIVAL_SUBJECT:
                quoted.append(other)
    return quoted


def _with_sides(first: _Quoted, sides: list[Side], best: Sequence[Candidates]) -> list[_Quoted]:
    """Add a statement about each side of a comparison that has none yet."""
    quoted = [first]
    for side in sides:
        if len(first.places) >= FULL_COMPARISON and first.terms() >= side.keys():
            continue
        if any(_states(side, sides, one.candidates, at) for one in quoted for at in one.places):
            continue
        options = [
            (_merit(side, own, at) - RANK_COST * rank, rank, at)
            for rank, own in enumerate(best)
            for at in range(len(own.segments))
            if _states(side, sides, own, at)
        ]
        if options:
            _, rank, at = max(options)
            _add(quoted, _Quoted(best[rank], completed(best[rank].segments, at, at)))
    return quoted


def _states(side: Side, sides: list[Side], candidates: Candidates, at: int) -> bool:
    """Whether a segment says something of one side, and does not merely name both."""
    segment, terms = candidates.segments[at], candidates.terms[at]
    named = [
        one
        for one in sides
        if sum(one[term] for term in terms & one.keys()) >= SIDE_SHARE * sum(one.values())
    ]
    whole = segment.form not in ("heading", "code") and len(segment.text) >= FULL_SENTENCE
    if side not in named or not whole or says_nothing(segment):
        return False
    return len(named) == 1 or bool(_CONTRAST.search(segment.text))


def _merit(side: Side, candidates: Candidates, at: int) -> float:
    opening = ENGLISH.content_stems(candidates.segments[at].text[:SIDE_OPENING])
    lift = OPENING_LIFT * (not side.keys().isdisjoint(opening))
    return float(candidates.scores[at] - candidates.scores.max() + lift)


def _add(quoted: list[_Quoted], new: _Quoted) -> None:
    """An excerpt that touches an earlier one becomes part of it."""
    for at, (candidates, places) in enumerate(quoted):
        start, stop = min(places.start, new.places.start), max(places.stop, new.places.stop)
        if candidates is new.candidates and stop - start <= len(places) + len(new.places):
            quoted[at] = _Quoted(candidates, range(start, stop))
            return
    quoted.append(new)


def _excerpt(snapshot: Snapshot, quoted: _Quoted) -> Excerpt:
    passage, (start, end) = quoted.candidates.passage, span_of(*quoted)
    place = place_of(snapshot, passage, start)
    return Excerpt(
        passage.document,
        passage.title,
        passage.heading,
        place.page,
        place.location,
        start,
        end,
        passage.text[start - passage.start : end - passage.start],
        readable(passage, place.location, start, end),
        place.citation,
    )


def readable(passage: Passage | Hit, where: str, start: int, end: int) -> str:
    """Part of a passage without markup. A file that is cited by its lines is shown as written."""
    first, last = start - passage.start, end - passage.start
    if where.startswith(LINE):
        return passage.text[first:last]
    return without_markup(passage.text, passage.heading, first, last)


def span_of(candidates: Candidates, places: range) -> tuple[int, int]:
    """The offsets in its document of some of a passage's segments."""
    start, segments = candidates.passage.start, candidates.segments
    return start + segments[places[0]].start, start + segments[places[-1]].end


def around(segments: Sequence[Segment], marked: range) -> range:
    """The marked segments, and as many neighbours in their section as a snippet holds."""
    first, last = marked[0], marked[-1]

    def fits(start: int, end: int) -> bool:
        inside = start >= 0 and end < len(segments)
        if not inside or "heading" in (segments[start].form, segments[end].form):
            return False
        return segments[end].end - segments[start].start <= SNIPPET

    while (later := fits(first, last + 1)) | (earlier := fits(first - 1, last + later)):
        first, last = first - earlier, last + later
    return range(first, last + 1)


def place_of(snapshot: Snapshot, passage: Passage, offset: int) -> Place:
    """Where an offset within a passage lies. A passage may run over several pages or slides."""
    key = snapshot.key_of(passage.document)
    metadata, pages = snapshot.catalogue.description(key)
    page = max(bisect_right(pages, offset), 1) if pages else passage.page
    where = location(metadata, page)
    if metadata.get("format") == "lines":
        lines = snapshot.memo(f"first lines of {key}", lambda: snapshot.catalogue.first_lines(key))
        within = passage.text.count("\n", 0, offset - passage.start)
        where = f"{LINE} {lines[passage.start] + within}"
    above = " > ".join(dict.fromkeys(context_of(passage.title, passage.heading).split(" > ")))
    if not above and (name := display_name(passage.document, "", passage.text)) != passage.document:
        above = name
    scanned = "read by OCR" if is_scanned(metadata, page) else ""
    source = ", ".join(filter(None, [byline(metadata), passage.document, where, scanned]))
    return Place(page, where, f"{above} ({source})" if above else source)
