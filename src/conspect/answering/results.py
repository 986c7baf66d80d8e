"""What a search returns."""

from __future__ import annotations

from dataclasses import dataclass

from conspect.records import Kind


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage that answers. `text` is its document's text from `start` to `end`.

    `highlights` are the query's words, as offsets in the document too. `explanation`, if asked
    for, splits the score among terms and other evidence. `library` names a peer that holds it.
    """

    document: str
    title: str
    heading: str
    page: int | None
    start: int
    end: int
    text: str
    kind: Kind | None
    score: float
    highlights: tuple[tuple[int, int], ...] = ()
    explanation: dict[str, float] | None = None
    library: str | None = None


@dataclass(frozen=True, slots=True)
class SearchResult:
    """One query's answer. `corrected` is how the query was read, if not as typed."""

    id: str | None
    query: str
    corrected: str | None
    kind: Kind | None
    covered: bool
    suggestions: tuple[str, ...]
    hits: tuple[Hit, ...]
