"""`extract`: documents in, findings out."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from conspect.api.extraction import NAMES
from conspect.cli.common import (
    CsvOption,
    IdColumnOption,
    JobsOption,
    JsonOption,
    LibraryOption,
    TextColumnOption,
    console,
    emit,
    note,
    note_skipped,
    open_library,
    safe,
)
from conspect.extraction.results import Extracted, Rows
from conspect.extraction.tables import table
from conspect.records import Columns, Source

app = typer.Typer()

UsingOption = Annotated[
    list[str] | None,
    typer.Option(
        "--using",
        metavar="MODEL",
        help="A model's file, a model learned into the library, or `names` (the default) for "
        "people, organizations and places. Repeat it to use several.",
    ),
]


def model_named(name: str) -> Source:
    """A file in the working folder comes before a library's model of the same name."""
    return Path(name) if Path(name).is_file() else name


@app.command()
def extract(
    sources: Annotated[
        list[str] | None, typer.Argument(help="Files, folders, or -. Default: the library.")
    ] = None,
    using: UsingOption = None,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="Write a .csv or .xlsx table, or an .html page."),
    ] = None,
    rows: Annotated[Rows, typer.Option(help="What each row of a table holds.")] = "document",
    document: Annotated[
        list[str] | None, typer.Option(help="Only this document or folder of the library.")
    ] = None,
    keep: Annotated[
        bool, typer.Option(help="Pass findings in the library on to `facts` and `graph`.")
    ] = True,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Find role fillers, names and relations, each with its sentence."""
    if not using:
        note("No --using: finding people, organizations and places.")
    with open_library(library, jobs) as opened:
        results = opened.extract(
            *sources or (),
            using=[model_named(name) for name in using or ()] or NAMES,
            documents=document,
            output=output or (),
            rows=rows,
            keep=keep,
            columns=Columns(text_column, id_column),
            on_skip=note_skipped,
        )
    if csv:
        emit(table(results, rows), json=json, csv=True)
    elif json or not output:
        emit(results, json=json, render=_print)
    if foreign := [result.document for result in results if not result.english]:
        note(f"Skipped as not English: {len(foreign)}, such as {foreign[0]}.")
    if output:
        files = ", ".join(map(str, output))
        count = sum(len(result.extractions) + len(result.relations) for result in results)
        note(f"Wrote {count:,} findings in {len(results):,} documents to {files}.")


def _print(result: Extracted) -> None:
    lines = [(e.role, e.text, e.confidence, e.fired) for e in result.extractions]
    lines += [
        (r.label, f"{r.head_text} → {r.tail_text}", r.confidence, "") for r in result.relations
    ]
    console().print(safe(result.document) + ("" if lines else ": nothing found"), style="bold")
    cells = [[safe(" ".join(str(cell).split())) for cell in line] for line in lines]
    label, text = (min(max((len(row[at]) for row in cells), default=0), 40) for at in (0, 1))
    for row, (_, _, confidence, _) in zip(cells, lines, strict=True):
        print(f"  {row[0]:{label}}  {row[1]:{text}}  {confidence:.2f}  {row[3]}".rstrip())
