"""The options that many commands take, alone and in groups."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conspect.cli.commands import Group
from conspect.cli.printing import Printer
from conspect.cli.progress import BARS
from conspect.records import Columns

if TYPE_CHECKING:
    from conspect.library import Library
else:  # it imports every area's verbs, which the commands of `documents` can do without
    Library = object

LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Else CONSPECT_LIBRARY, else the nearest .conspect.",
    ),
]
JobsOption = Annotated[
    int | None,
    typer.Option("--jobs", metavar="N", min=1, help="Worker processes. Default: one a core."),
]
FastOption = Annotated[bool, typer.Option("--fast", help="Use no downloaded model.")]
TextColumnOption = Annotated[
    str | None,
    typer.Option("--text-column", metavar="NAME", help="The column that holds each row's text."),
]
IdColumnOption = Annotated[
    str | None,
    typer.Option("--id-column", metavar="NAME", help="The column that identifies each row."),
]
_JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
_CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


def _opened(library: LibraryOption = None) -> Library:
    return _working(library=library)


def _working(jobs: JobsOption = None, library: LibraryOption = None) -> Library:
    from conspect.library import Library

    return Library(library, jobs=jobs, progress=BARS.report)


def _columns(text_column: TextColumnOption = None, id_column: IdColumnOption = None) -> Columns:
    return Columns(text_column, id_column)


def _output(json: _JsonOption = False) -> Printer:
    return Printer(json)


def _table_output(json: _JsonOption = False, csv: _CsvOption = False) -> Printer:
    if json and csv:
        raise typer.BadParameter("give --json or --csv, not both.")
    return Printer(json, csv)


Opened = Annotated[Library, Group(_opened)]
"""--library. The library need not exist yet."""
Working = Annotated[Library, Group(_working)]
"""--jobs and --library."""
NamedColumns = Annotated[Columns, Group(_columns)]
"""--text-column and --id-column."""
Output = Annotated[Printer, Group(_output)]
"""--json."""
TableOutput = Annotated[Printer, Group(_table_output)]
"""--json and --csv."""
