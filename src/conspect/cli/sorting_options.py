"""The options and the printing that the commands for clusters and categories share."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TextIO

import typer

from conspect.api.shelving import Reading
from conspect.cli.commands import Group
from conspect.cli.options import FastOption, IdColumnOption, TextColumnOption
from conspect.cli.printing import Printer, note, note_skipped, print_table
from conspect.output.tables import Row
from conspect.records import Columns

SourcesArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SOURCE]...", help="Files, folders or -. Default: the library."),
]
TableOption = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write a .csv or .xlsx with your columns kept."
    ),
]
FoldersOption = Annotated[
    Path | None,
    typer.Option("--folders", metavar="DIR", help="Copy the documents into sorted folders here."),
]
LabelColumnOption = Annotated[
    str | None,
    typer.Option("--label-column", help="The column of labels. Default: label, category or track."),
]


def _reading(
    fast: FastOption = False, text_column: TextColumnOption = None, id_column: IdColumnOption = None
) -> Reading:
    return Reading(fast=fast, columns=Columns(text_column, id_column), on_skip=note_skipped)


HowToRead = Annotated[Reading, Group(_reading)]
"""--fast, --text-column and --id-column."""


def table_target(output: Path | None, out: Printer) -> Path | TextIO | None:
    """Where the table with the user's own columns goes."""
    if out.csv and output:
        raise typer.BadParameter("give --csv or --output, not both.")
    return sys.stdout if out.csv else output


def print_titled(rows: Iterable[Row]) -> None:
    """Print a table, without its `title` column if no document has a title."""
    if listed := list(rows):
        titled = any(row["title"] for row in listed)
        print_table(listed, [name for name in listed[0] if titled or name != "title"])


def note_written(*paths: Path | None) -> None:
    """Say which files and folders a command has left."""
    if any(paths):
        note(f"Wrote {', '.join(str(path) for path in paths if path)}.")
