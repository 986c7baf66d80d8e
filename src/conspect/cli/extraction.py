"""`extract`: documents in, findings out."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from conspect.api.extraction import NAMES
from conspect.cli.commands import Commands
from conspect.cli.options import (
    NamedColumns,
    TableOutput,
    Working,
)
from conspect.cli.printing import console, note, note_skipped
from conspect.extraction.results import Extracted, Rows
from conspect.extraction.tables import HEADERS, table
from conspect.output.terminal import safe
from conspect.records import Source

app = Commands()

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
    library: Working,
    out: TableOutput,
    columns: NamedColumns,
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
) -> None:
    """Find role fillers, names and relations, each with its sentence."""
    if not using:
        note("No --using: finding people, organizations and places.")
    results = library.extract(
        *sources or (),
        using=[model_named(name) for name in using or ()] or NAMES,
        documents=document,
        output=output or (),
        rows=rows,
        keep=keep,
        columns=columns,
        on_skip=note_skipped,
    )
    if out.csv:
        out.emit(table(results, rows), HEADERS[rows])
    elif out.json or not output:
        out.emit(results, render=_print)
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
