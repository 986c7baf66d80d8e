"""BM25's kernels: postings scored for every passage, every document, or the best few."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import float32, uint32, uint64
from numpy.typing import NDArray

from conspect.native import native
from conspect.search.request import Mask
from conspect.store.segment import Hashes, Rows

LOOK_UP_COST = 32  # postings that can be scanned in the time of one binary search
FIRST_WINDOW = 2048  # rows; a score to beat is found cheaply in them
WIDEST_WINDOW = 32768  # rows whose totals stay in the processor's cache
_LEAST_SCORE = float32(1e-30)

Floats = NDArray[np.float32]
Places = NDArray[np.uint32]


class Curve(NamedTuple):
    """A passage's half-way count is `base + slope * length`. Context terms count `1 + extra`."""

    base: float32
    slope: float32
    extra: float32


class Postings(NamedTuple):
    """A segment's arrays of these names."""

    starts: Rows
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]
    lengths: Floats


class Eligible(NamedTuple):
    """A segment's rows as candidates. Those of one group yield one hit between them."""

    allowed: Mask
    ties: Hashes
    groups: NDArray[np.int32]


def gain(count: float, in_context: float, length: float, context: float, curve: Curve) -> float:
    """The share of a term's weight that a passage earns: below 1, and less when it is long."""
    weighted = float32(count) + curve.extra * float32(in_context)
    half_way = curve.base + curve.slope * (length + curve.extra * context)
    return weighted / (weighted + half_way)  # type: ignore[return-value]


_gain = native(gain)


@native
def _gain_at(postings: Postings, place: int, curve: Curve) -> float:
    at = uint64(place)  # an unsigned index spares the check for a negative one
    row = uint32(postings.rows[at])
    counts, lengths = postings.counts, postings.lengths
    if not curve.extra:
        return _gain(counts[at, 0], 0, lengths[row, 0], float32(0), curve)  # type: ignore[arg-type]
    return _gain(counts[at, 0], counts[at, 1], lengths[row, 0], lengths[row, 1], curve)


@native
def add(scores: Floats, postings: Postings, terms: Rows, weights: Floats, curve: Curve) -> None:
    """Add each term's worth to every passage that has it."""
    for number in range(len(terms)):
        if terms[number] >= 0:
            for at in range(postings.starts[terms[number]], postings.starts[terms[number] + 1]):
                row = uint32(postings.rows[uint64(at)])
                scores[row] += weights[number] * _gain_at(postings, at, curve)


@native
def add_by_document(
    scores: Floats,
    postings: Postings,
    owners: NDArray[np.int32],
    asked: tuple[Rows, Floats],
    curve: Curve,
) -> None:
    """The same for documents, whose lengths the postings must give."""
    for number in range(len(asked[0])):
        term, weight = asked[0][number], asked[1][number]
        if term < 0:
            continue
        at, end = postings.starts[term], postings.starts[term + 1]
        while at < end:
            owner, count, in_context = owners[postings.rows[at]], 0, 0
            while at < end and owners[postings.rows[at]] == owner:
                count += postings.counts[at, 0]
                in_context += postings.counts[at, 1]
                at += 1
            length, context = postings.lengths[owner, 0], postings.lengths[owner, 1]
            scores[owner] += weight * _gain(count, in_context, length, context, curve)


def best(
    postings: Postings,
    curve: Curve,
    eligible: Eligible,
    asked: tuple[Rows, Rows, Floats],
    out: tuple[Rows, Floats],
) -> None:
    """Each query's best rows. `asked` has the queries' bounds, and their terms heaviest first."""
    window = np.zeros(WIDEST_WINDOW, float32), np.empty(WIDEST_WINDOW + 1, uint32)
    terms = asked[0][-1] - asked[0][0]
    query = np.empty((terms, 2), np.int64), np.empty(terms, float32)
    _best(postings, curve, eligible, asked, (window, query), out)


@native
def _best(
    postings: Postings,
    curve: Curve,
    eligible: Eligible,
    asked: tuple[Rows, Rows, Floats],
    room: tuple[tuple[Floats, Places], tuple[Rows, Floats]],
    out: tuple[Rows, Floats],
) -> None:
    (bounds, terms, weights), (window, (spans, own)) = asked, room
    for query in range(len(bounds) - 1):
        held = 0
        for at in range(bounds[query], bounds[query + 1]):
            if terms[at] >= 0:
                start, end = postings.starts[terms[at]], postings.starts[terms[at] + 1]
                spans[held, 0], spans[held, 1], own[held] = start, end, weights[at]
                held += 1
        top = (out[0][query], out[1][query])
        _max_score(postings, curve, eligible, (spans[:held], own[:held]), window, top)


@native
def gains(postings: Postings, curve: Curve, found: Floats) -> None:
    """Write every posting's gain."""
    for at in range(len(found)):
        found[at] = _gain_at(postings, at, curve)


@native
def best_from_gains(
    postings: Postings,
    ahead: Floats,
    eligible: Eligible,
    asked: tuple[Rows, Rows, Floats],
    totals: Floats,
    out: tuple[Rows, Floats],
) -> None:
    """As `best`, by adding up all the postings' `gains`. In a small segment that beats pruning."""
    (bounds, terms, weights), starts, rows = asked, postings.starts, postings.rows
    allowed = eligible.allowed
    for query in range(len(bounds) - 1):
        top = (out[0][query], out[1][query])
        floor, left = _LEAST_SCORE, float32(0)
        for place in range(bounds[query], bounds[query + 1]):
            term, weight = terms[place], weights[place]
            if term >= 0:
                left += float32(1.0001) * weight  # above any rounding
                for at in range(starts[term], starts[term + 1]):
                    totals[uint32(rows[uint64(at)])] += weight * ahead[uint64(at)]
        for place in range(bounds[query], bounds[query + 1]):
            term = terms[place]
            if term >= 0 and left >= floor:  # else its other rows stand no chance
                left -= weights[place]
                for at in range(starts[term], starts[term + 1]):
                    row = uint32(rows[uint64(at)])
                    total = totals[row]
                    totals[row] = 0
                    if total >= floor and allowed[row]:
                        _keep(int(np.int64(row)), total, eligible, top)
                        floor = max(floor, top[1][-1])
        totals[:] = 0


@native
def _max_score(
    postings: Postings,
    curve: Curve,
    eligible: Eligible,
    query: tuple[Rows, Floats],
    room: tuple[Floats, Places],
    top: tuple[Rows, Floats],
) -> None:
    """MaxScore, a window of rows at a time. Terms too light to lift a new row into the best are
    only looked up, for the rows that still stand a chance."""
    (spans, weights), (totals, touched) = query, room
    whole = floor = float32(0)
    for weight in weights:
        whole += float32(1.0001) * weight  # above any rounding
    zero = int(np.int64(0))  # a literal would have callees compiled twice
    first, width = zero, FIRST_WINDOW
    while first < len(eligible.allowed):
        count, left, window = zero, whole, (first, first + width)
        for term, weight in enumerate(weights):
            if left >= floor:
                count = _enter(postings, curve, (spans[term], weight), window, room, count)
            else:
                count = _prune(touched[:count], totals, floor - left)
                if not count:
                    break
                _look_up(postings, curve, (spans[term], weight), window, (totals, touched[:count]))
            left -= weight
        for place in touched[:count]:
            if totals[place] >= floor and eligible.allowed[first + place]:
                _keep(first + place, totals[place], eligible, top)
                floor = top[1][-1]
            totals[place] = 0
        first, width = first + width, min(2 * width, WIDEST_WINDOW)


@native
def _enter(
    postings: Postings,
    curve: Curve,
    term: tuple[Rows, float32],
    window: tuple[int, int],
    room: tuple[Floats, Places],
    count: int,
) -> int:
    """Add a term to the window's rows that have it, list those that are new, and count all."""
    (span, weight), (totals, touched) = term, room
    end = _first_from(postings.rows, span[0], min(span[1], span[0] + len(totals)), window[1])
    for at in range(span[0], end):
        place = uint32(postings.rows[uint64(at)] - window[0])
        touched[uint64(count)] = place
        count += totals[place] == 0
        totals[place] += weight * _gain_at(postings, at, curve)
    span[0] = end
    return count


@native
def _look_up(
    postings: Postings,
    curve: Curve,
    term: tuple[Rows, float32],
    window: tuple[int, int],
    candidates: tuple[Floats, Places],
) -> None:
    """Add a term to those of the candidates that have it."""
    (span, weight), (totals, places), rows = term, candidates, postings.rows
    start = _first_from(rows, span[0], span[1], window[0])
    span[0] = end = _first_from(rows, start, min(span[1], start + len(totals)), window[1])
    if LOOK_UP_COST * len(places) < end - start:
        for place in places:
            at = _first_from(rows, start, end - 1, window[0] + place)
            if rows[at] == window[0] + place:
                totals[place] += weight * _gain_at(postings, at, curve)
    else:
        for at in range(start, end):
            place = uint32(rows[uint64(at)] - window[0])
            if totals[place]:
                totals[place] += weight * _gain_at(postings, at, curve)


@native
def _first_from(rows: NDArray[np.int32], start: int, end: int, row: int) -> int:
    """The first place with this row or a later one, else `end`. No branch is mispredicted."""
    size = end - start
    while size > 1:
        half = size >> 1
        start += half * (rows[uint64(start + half - 1)] < row)
        size -= half
    return start + (size > 0 and rows[uint64(start)] < row)


@native
def _prune(candidates: Places, totals: Floats, floor: float32) -> int:
    """Move the candidates that reach the floor to the front, count them, and clear the others."""
    count = 0
    for place in candidates:
        kept = totals[place] >= floor
        candidates[uint64(count)] = place
        totals[place] *= kept
        count += kept
    return count


@native
def _keep(row: int, score: float32, eligible: Eligible, top: tuple[Rows, Floats]) -> None:
    """Put a row in its place among the best, if it has one."""
    rows, scores = top
    at = len(rows) - 1
    for place in range(at if len(eligible.groups) else 0):
        if not scores[place] or eligible.groups[rows[place]] == eligible.groups[row]:
            at = place
            break
    end = at + 1
    while at >= 0 and (
        score > scores[at] or (score == scores[at] and eligible.ties[row] < eligible.ties[rows[at]])
    ):
        if at + 1 < end:
            rows[at + 1], scores[at + 1] = rows[at], scores[at]
        at -= 1
    if at + 1 < end:
        rows[at + 1], scores[at + 1] = row, score
