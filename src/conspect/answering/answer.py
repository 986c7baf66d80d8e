"""Turns a ranking into the answer that a user reads."""

from __future__ import annotations

from dataclasses import asdict

from conspect.answering.results import Hit, SearchResult
from conspect.search.query import matching_spans
from conspect.search.request import Request
from conspect.search.retrieval import explanations, retrieve


def answer(request: Request, n: int, *, id: str | None, explain: bool) -> SearchResult:
    """The best `n` passages for a request."""
    top = retrieve(request, n)
    passages = request.snapshot.passages(top.rows)
    reasons = explanations(request.snapshot, top) if explain else None
    spans = matching_spans([passage.text for passage in passages], request.query.terms)
    hits = tuple(
        Hit(
            **asdict(passage),
            kind="factual",
            score=float(top.scores[place]),
            highlights=tuple((passage.start + a, passage.start + b) for a, b in spans[place]),
            explanation=reasons[place] if reasons else None,
        )
        for place, passage in enumerate(passages)
    )
    return SearchResult(id, request.query.text, None, None, bool(hits), (), hits)
