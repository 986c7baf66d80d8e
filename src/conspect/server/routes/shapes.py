"""The parameters and replies that routes have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import orjson
from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field

from conspect.output.tables import write_table
from conspect.server.jobs import JobStatus
from conspect.server.limits import MOST_ITEMS, MOST_QUERY_CHARACTERS

Text = Annotated[str, Field(min_length=1, max_length=MOST_QUERY_CHARACTERS)]
Label = Annotated[str, Field(min_length=1, max_length=100)]
Count = Annotated[int, Field(ge=1, le=MOST_ITEMS)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
Id = Annotated[str, Field(description="A document's whole id.")]
Scope = Annotated[
    list[str],
    Query(default_factory=list, description="Ids or folders of the library. Default: all of it."),
]
TableFormat = Literal["csv", "xlsx"]

_TABLE_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

AS_JOB: dict[int | str, dict[str, Any]] = {
    202: {"model": JobStatus, "description": "The job, if `Prefer: respond-async` was sent."}
}
AS_TABLE: dict[int | str, dict[str, Any]] = {
    200: {"content": {kind: {} for kind in _TABLE_TYPES.values()}}
}


class Body(BaseModel):
    """A request's JSON. A misspelt field is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def to_json(value: Any) -> bytes:
    """A result, as the command line's `--json` prints it."""
    return orjson.dumps(value, default=list, option=orjson.OPT_SERIALIZE_NUMPY)


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """A result that skips FastAPI's validation, for routes where every millisecond shows."""
    return Response(to_json(value), status, headers, "application/json")


def download(content: bytes | str, name: str, media_type: str) -> Response:
    """A file to be saved. `name` is never a user's text."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)


def table_download(rows: Iterable[Any], name: str, format: TableFormat) -> Response:
    """Results as a table to be saved, in which no text becomes a formula."""
    with TemporaryDirectory() as scratch:
        write_table(path := Path(scratch, f"{name}.{format}"), rows)
        return download(path.read_bytes(), path.name, _TABLE_TYPES[format])
