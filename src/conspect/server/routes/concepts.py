"""Routes that tell what documents are about."""

from __future__ import annotations

from typing import Literal

from fastapi import APIRouter, Response

from conspect.api.concepts import sentence_graph as graph_of_sentence
from conspect.concepts.results import Concept, Fact, Graph, Scheme, Summary
from conspect.server.routes.shapes import AS_JOB, Count, Scope, Text, download
from conspect.server.visit import Reader, known_ids

router = APIRouter(tags=["Concepts"], responses=AS_JOB)

_DRAWINGS = {"svg": "image/svg+xml", "graphml": "application/graphml+xml"}


@router.get("/concepts")
async def concepts(
    visit: Reader, documents: Scope, n: Count = 30, weighting: Scheme | None = None
) -> list[Concept]:
    """The key concepts, best first, each with sentences that show it."""
    return await visit.job(
        "Finding concepts",
        lambda it: it.concepts(known_ids(it, documents), n=n, weighting=weighting),
    )


@router.get("/facts")
async def facts(
    visit: Reader,
    documents: Scope,
    agent: Text | None = None,
    action: Text | None = None,
    object: Text | None = None,
    about: Text | None = None,
    n: Count = 20,
) -> list[Fact]:
    """Who does what to whom. `about` may be in any role."""
    return await visit.job(
        "Finding facts",
        lambda it: it.facts(
            known_ids(it, documents), agent=agent, action=action, object=object, about=about, n=n
        ),
    )


@router.get("/graph")
async def graph(
    visit: Reader, documents: Scope, concept: Text | None = None, n: Count = 16
) -> Graph:
    """The strongest relations around a concept, or else around the leading one."""
    return await visit.job("Drawing", lambda it: it.graph(concept, known_ids(it, documents), n=n))


@router.get(
    "/graph/file",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in _DRAWINGS.values()}}},
)
async def graph_file(
    visit: Reader,
    documents: Scope,
    concept: Text | None = None,
    n: Count = 16,
    format: Literal["svg", "graphml"] = "svg",
) -> Response:
    """The same graph, as a file."""
    from conspect.concepts.exports import to_graphml

    found = await visit.job(
        "Drawing", lambda it: it.graph(concept, known_ids(it, documents), n=n), patient=True
    )
    content = found.svg() if format == "svg" else to_graphml(found)
    return download(content, f"graph.{format}", _DRAWINGS[format])


@router.get("/graph/sentence")
async def sentence_graph(visit: Reader, text: Text) -> Graph:
    """The conceptual graph of a sentence."""
    return await visit.job("Drawing", lambda _: graph_of_sentence(text))


@router.get("/summarize")
async def summarize(
    visit: Reader, documents: Scope, n: Count = 7, segments: bool = False
) -> Summary:
    """The sentences that carry the strongest relations, verbatim and in reading order."""
    return await visit.job(
        "Summarizing", lambda it: it.summarize(known_ids(it, documents), n=n, segments=segments)
    )
