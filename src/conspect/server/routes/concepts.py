"""Routes that tell what documents are about."""

from __future__ import annotations

from typing import Any, Literal

from fastapi import Response

from conspect.api import analysis
from conspect.api.concepts import sentence_graph as graph_of_sentence
from conspect.concepts.drawing import Graph
from conspect.concepts.results import Fact
from conspect.language.results import Analyzed
from conspect.library import Library
from conspect.server.context import Reader
from conspect.server.routes.router import Routes
from conspect.server.routes.shapes import AS_JOB, Id, as_file, json_response, written

router = Routes(tags=["Concepts"], responses=AS_JOB)


@router.verb("GET", "/analyze", Library.analyze, without=["documents"])
async def analyze(context: Reader, document: Id) -> Analyzed:
    """A document's sentences, with their tags, dependency trees and semantic roles."""
    return await context.job(
        "Analysing", lambda it: next(it.analyze(documents=it.show(document).id))
    )


@router.verb("GET", "/analyze/text", analysis.analyze_text)
async def analyze_text(context: Reader, text: str) -> Analyzed:
    """The same for a few sentences of your own."""
    return await context.job("Analysing", lambda _: analysis.analyze_text(text))


router.delegate("GET", "/concepts", Library.concepts, job="Finding concepts")
router.delegate("GET", "/summarize", Library.summarize, job="Summarizing")
router.delegate("GET", "/graph", Library.graph, job="Drawing")


@router.verb("GET", "/facts", Library.facts, response_model=list[Fact])
async def facts(context: Reader, **options: Any) -> Response:
    """Who does what to whom. The header `X-Total-Count` counts all the facts that match."""
    found = await context.job("Finding facts", lambda it: it.facts(**options))
    return json_response(found, headers={"X-Total-Count": str(found.total)})


@router.verb("GET", "/graph/file", Library.graph, **as_file("svg", "graphml"))
async def graph_file(
    context: Reader, format: Literal["svg", "graphml"] = "svg", **options: Any
) -> Response:
    """The graph around a concept, as a file."""
    return await context.job(
        "Drawing", lambda it: written(f"graph.{format}", it.graph(**options).save), patient=True
    )


@router.verb("GET", "/graph/sentence", graph_of_sentence, responses=AS_JOB)
async def sentence_graph(context: Reader, text: str) -> Graph:
    """The conceptual graph of a sentence."""
    return await context.job("Drawing", lambda _: graph_of_sentence(text))
