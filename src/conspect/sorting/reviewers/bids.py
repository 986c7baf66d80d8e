"""Tables with a row for each pair of a reviewer and a paper: bids, conflicts and fixed pairs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from conspect.errors import InputError
from conspect.indexing.sources import listed
from conspect.reading.values import KnownIds, as_number
from conspect.records import Source
from conspect.sorting.conference.papers import Paper
from conspect.sorting.reviewers.committee import (
    EMAIL,
    MEMBER,
    NAME,
    PROFILE,
    Committee,
    table_or_list,
)
from conspect.sorting.reviewers.results import Assignment

Pair = tuple[int, int]
"""A paper's row and a reviewer's column."""

CONFLICT = -math.inf
HOTCRP_STRONG = 10  # a preference that counts as a whole bid; its reviewers use about -20 to 20
HOTCRP_CONFLICT = -100

_REVIEWER = (*EMAIL, *PROFILE, "tail", MEMBER[0], *NAME)
_PAPER = ("document", "paper", "paper id", "submission #", "submission", "pid", "head")
_BID = ("bid", "preference", "pref", "label")
_EASYCHAIR = {2: ("member #", "paper"), 3: ("member #", "paper", "bid")}
_BIDS = {
    1.0: ("yes", "eager", "very high"),
    0.5: ("maybe", "willing", "high"),
    0.0: ("", "neutral", "not entered", "in a pinch"),
    -0.5: ("low",),
    -1.0: ("no", "not willing", "very low"),
    CONFLICT: ("conflict", "x"),
}
_WORDS = {word: value for value, words in _BIDS.items() for word in words}


class PairReader:
    """Reads pairs. Rows about a withdrawn paper or a former reviewer are counted in `notes`."""

    def __init__(self, papers: Sequence[Paper], committee: Committee) -> None:
        self._committee = committee
        self._rows = {
            name: row for row, each in enumerate(papers) for name in (each.forum, each.id)
        }
        self._rows.pop("", None)
        self._known = KnownIds(self._rows)
        self._columns = {member: at for at, member in enumerate(committee.members)}
        self.notes: list[str] = []

    def read(self, sources: Sequence[Source], *, bids: bool = False) -> dict[Pair, float]:
        """Each pair in some tables, with its bid from -1 to 1 if those are to be read."""
        with listed(sources) as listings:
            paths = [file.path for listing in listings for file in listing.files]
            return dict(pair for path in paths for pair in self._pairs(path, bids))

    def of(self, assignment: Assignment | None) -> list[Pair]:
        """An assignment's pairs whose paper and reviewer are still there."""
        matches = assignment.matches if assignment else ()
        return [at for it in matches if (at := self._pair(it.document, it.email, it.reviewer))]

    def _pair(self, paper: str, *reviewer: str) -> Pair | None:
        row = self._rows.get(self._known.meant_by(paper.removeprefix("#")))
        member = self._committee.find(*reviewer)
        return None if row is None or member is None else (row, self._columns[member])

    def _pairs(self, path: Path, bids: bool) -> Iterator[tuple[Pair, float]]:
        table = table_or_list(path, (*_REVIEWER, *_PAPER, *_BID), _EASYCHAIR)
        paper, bid = table.require(*_PAPER), table.require(*_BID) if bids else None
        table.require("reviewer", *_REVIEWER)
        people = [at for name in _REVIEWER if (at := table.find(name)) is not None]
        unknown = []
        for line, cells in zip(table.lines, table.rows, strict=True):
            if pair := self._pair(cells[paper], *(cells[at] for at in people)):
                yield pair, 0 if bid is None else _bid(cells[bid], f"{path.name}, line {line}")
            else:
                unknown.append(line)
        if unknown and len(unknown) == len(table.rows):
            raise InputError(
                f"no row of {path.name} names a known paper and reviewer. Name papers by their "
                "numbers, and reviewers as the table of reviewers does."
            )
        if unknown:
            self.notes.append(
                f"{len(unknown):,} of the rows of {path.name} name an unknown paper or reviewer, "
                f"and were left out. The first is line {unknown[0]}."
            )


def _bid(cell: str, where: str) -> float:
    """CMT numbers its words, as in `5 - Eager`. HotCRP may add a letter, as in `5Y`."""
    word = re.sub(r"^\d\s*-\s*", "", cell.lower()).replace("_", " ")
    if word in _WORDS:
        return _WORDS[word]
    if (preference := as_number(word.rstrip("xyz"))) is not None and preference % 1 == 0:
        return (
            CONFLICT
            if preference <= HOTCRP_CONFLICT
            else max(-1, min(preference / HOTCRP_STRONG, 1))
        )
    raise InputError(f"{where} has the bid {cell!r}. Use yes, maybe, no, conflict or a number.")
