"""Routes that find passages and documents."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from fastapi.datastructures import QueryParams
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from conspect.answering.results import SearchResult
from conspect.errors import InputError
from conspect.evaluation.retrieval_results import Comparison
from conspect.library import Library
from conspect.records import Kind
from conspect.search.options import RANKERS, Expansion, Smoothing
from conspect.search.results import Similar
from conspect.server.limits import MOST_BATCH
from conspect.server.names import known_id
from conspect.server.routes.shapes import AS_JOB, Body, Count, Id, Text, json_response
from conspect.server.visit import Editor, Reader

router = APIRouter(tags=["Search"])

Ranker = Literal[RANKERS]  # type: ignore[valid-type]
_MOST_CONDITIONS = 20
_LISTS = ("where", "weight", "parameter")


class Ranking(Body):
    """How to rank."""

    n: Count = 10
    ranker: Ranker = "auto"
    expand: Expansion | None = None
    smoothing: Smoothing | None = None
    where: list[Text] = Field([], max_length=_MOST_CONDITIONS, description="Such as year>=2020.")
    weight: list[Text] = Field([], max_length=_MOST_CONDITIONS, description="Such as title=2.")
    parameter: list[Text] = Field([], max_length=_MOST_CONDITIONS, description="Such as k1=1.2.")

    def choices(self) -> dict[str, Any]:
        """As the Python API's keyword arguments."""
        return {
            "n": self.n,
            "ranker": self.ranker,
            "expand": self.expand,
            "smoothing": self.smoothing,
            "where": self.where,
            "weights": _numbers(self.weight),
            "parameters": _numbers(self.parameter),
        }


class Search(Ranking):
    """One query."""

    q: Text = Field(description="A question, or some words.")
    id: Text = Field("1", description="Handed back in the result.")
    kind: Kind | None = Field(None, description="Only passages of this kind.")
    rerank: bool = Field(True, description="Let the cross-encoder read the best, unless busy.")
    peers: bool = Field(False, description="Ask the registered libraries too.")
    explain: bool = False


class Batch(Ranking):
    """Several queries."""

    queries: list[Text] = Field(min_length=1, max_length=MOST_BATCH)


class Judged(Body):
    """Queries by id, and for each query's id, the grades of documents."""

    queries: dict[str, Text]
    judgements: dict[str, dict[str, Annotated[int, Field(ge=-100, le=100)]]]


class Trial(Judged):
    """The rankers to compare on some judged queries."""

    rankers: list[Ranker] | None = Field(None, min_length=1, max_length=len(RANKERS))
    expand: Expansion | None = None


@dataclass(frozen=True, slots=True)
class Ranked:
    """A document's id and score."""

    document: str
    score: float


def _parameters() -> list[dict[str, Any]]:
    """`Search` as OpenAPI's query parameters."""
    schema = Search.model_json_schema()
    return [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": shape}
        | {"description": shape.get("description", "")}
        for name, shape in schema["properties"].items()
    ]


def _read(given: QueryParams) -> Search:
    """FastAPI would inspect each field's type anew, which doubles what a request costs."""
    try:
        return Search.model_validate(dict(given) | {name: given.getlist(name) for name in _LISTS})
    except ValidationError as error:
        found = [each | {"loc": ("query", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(found) from error


@router.get("/search", response_model=SearchResult, openapi_extra={"parameters": _parameters()})
async def search(visit: Reader) -> Response:
    """The passages that best answer a query: the object that `search --json` prints."""
    asked = _read(visit.request.query_params)
    options = asked.model_dump(include={"id", "kind", "rerank", "peers", "explain"})
    work = partial(visit.search, asked.q, **options, **asked.choices())
    return json_response(await visit.searching(work, remote=asked.peers))


@router.post("/rank", responses=AS_JOB)
async def rank(visit: Reader, batch: Batch) -> list[list[Ranked]]:
    """For each query, its best documents."""

    def work(library: Library) -> list[list[Ranked]]:
        rankings = library.rank(batch.queries, **batch.choices())
        return [[Ranked(*pair) for pair in ranking] for ranking in rankings]

    return await visit.job("Ranking", work)


@router.get("/similar")
def similar(visit: Reader, document: Id, n: Count = 10, ranker: Ranker = "hybrid") -> list[Similar]:
    """The documents most like one."""
    return visit.library.similar(known_id(visit.library, document), n, ranker=ranker)


@router.post("/evaluate", responses=AS_JOB)
async def evaluate(visit: Editor, trial: Trial) -> Comparison:
    """Score rankers on your own queries and judgements."""
    return await visit.job("Evaluating", lambda it: it.evaluate(**trial.model_dump()))


def _numbers(pairs: list[str]) -> dict[str, float]:
    try:
        return {name: float(value) for name, _, value in (pair.partition("=") for pair in pairs)}
    except ValueError:
        raise InputError("write each weight and parameter as NAME=NUMBER.") from None
