"""What `similar` returns. The results of `search` are in `answering.results`."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Similar:
    """A document like the one asked about. Scores compare only within one answer."""

    document: str
    title: str
    score: float
