"""Commands that fill a library, empty it, and tell what it holds."""

from __future__ import annotations

from functools import partial
from typing import Annotated, Any

import typer

from conspect.cli.common import (
    CsvOption,
    FastOption,
    IdColumnOption,
    JobsOption,
    JsonOption,
    LibraryOption,
    TextColumnOption,
    counted,
    emit,
    note,
    note_skipped,
    open_library,
    print_json,
    safe,
)
from conspect.errors import ConspectError, DamageError
from conspect.indexing.results import IndexReport, Status
from conspect.output.encoding import exported

app = typer.Typer()

DocumentsArgument = Annotated[
    list[str], typer.Argument(metavar="DOCUMENT...", help="Ids, folders, or paths on disk.")
]


@app.command()
def index(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Files, folders, or - for input.")
    ],
    fast: FastOption = False,
    model: Annotated[
        str | None, typer.Option(help="Another embedding model: its name, or its folder.")
    ] = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep following the sources.")] = False,
    frames: Annotated[
        bool | None,
        typer.Option(help="Analyse sentences now, not on first need. On with --scheduler."),
    ] = None,
    jobs: JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Read new and changed documents, and drop those that are gone."""
    show = partial(emit, json=json, render=print_report)
    with open_library(library, jobs, scheduler) as opened:
        report = opened.index(
            sources,
            fast=fast,
            model=model,
            text_column=text_column,
            id_column=id_column,
            frames=frames,
        )
        show([report])
        if watch:
            note("Watching for changes. Ctrl-C stops.")
            for event in opened.watch(sources, text_column=text_column, id_column=id_column):
                if isinstance(event, ConspectError):
                    note(f"error: {event}")
                else:
                    show([event])


@app.command()
def remove(
    documents: DocumentsArgument, library: LibraryOption = None, json: JsonOption = False
) -> None:
    """Drop documents from the library. Their files are not touched."""
    with open_library(library) as opened:
        _print_changed("removed", opened.remove(documents), json)


@app.command()
def hide(
    documents: DocumentsArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Let learners see them again.")] = False,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Keep documents, such as answer keys, from learners who use the server."""
    with open_library(library) as opened:
        ids = opened.unhide(documents) if undo else opened.hide(documents)
        _print_changed("shown" if undo else "hidden", ids, json)


@app.command()
def status(
    listing: Annotated[bool, typer.Option("--list", help="List the documents.")] = False,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Tell the library's size, and the files that it could not read."""
    with open_library(library) as opened:
        if listing:
            emit(opened.list_documents(), json=json, csv=csv, empty="The library is empty.")
        else:
            emit([opened.status()], json=json, csv=csv, render=_print_status)


@app.command()
def check(library: LibraryOption = None, json: JsonOption = False) -> None:
    """Read the whole library for damage, and exit 1 if there is any."""
    with open_library(library) as opened:
        health = opened.check()
    if json:
        print_json(health)
    if health.rebuilt:
        note("The derived arrays were damaged, and have been rebuilt. Nothing was lost.")
    if not health.ok:
        others = len(health.problems) - 1
        raise DamageError(health.problems[0] + (f" (--json lists {others} more.)" * bool(others)))
    if not json:
        print("The library is sound.")


@app.command()
def show(
    document: Annotated[str, typer.Argument(help="An id, the end of one, or a path on disk.")],
    passages: Annotated[bool, typer.Option("--passages", help="List its passages.")] = False,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Print a document as the library holds it."""
    with open_library(library) as opened:
        if passages:
            fields = ("start", "heading", "page", "text")
            emit(opened.passages(document), json=json, csv=csv, fields=fields)
        else:
            emit([exported(opened.show(document))], json=json, csv=csv, render=_print_document)


@app.command()
def export(library: LibraryOption = None, json: JsonOption = False, csv: CsvOption = False) -> None:
    """Print every document, as JSON Lines unless --csv is given."""
    with open_library(library) as opened:
        emit(map(exported, opened.export()), json=json or not csv, csv=csv)


def print_report(report: IndexReport) -> None:
    """Print one run's counts, after a note on each file that it skipped."""
    for skipped in report.skipped:
        note_skipped(skipped)
    print(
        f"{report.added} added, {report.updated} updated, {report.removed} removed, "
        f"{report.unchanged} unchanged, {len(report.skipped)} skipped",
        flush=True,
    )


def _print_changed(change: str, ids: list[str], json: bool) -> None:
    if json:
        print_json({change: len(ids), "documents": ids})
    else:
        print(safe("\n".join(f"{change} {id}" for id in ids)))


def _print_document(document: dict[str, Any]) -> None:
    about = {"id": document["id"], "title": document["title"]}
    for name, value in (*about.items(), *document["metadata"].items()):
        if value != "":
            print(safe(f"{name}: {value}"))
    print(f"\n{safe(document['text'])}")


def _print_status(status: Status) -> None:
    print(safe(f"{status.library} ({status.bytes / 1e6:.1f} MB)"))
    held = counted(status.documents, "document"), counted(status.passages, "passage")
    print(*held, f"{status.hidden:,} hidden", sep=", ")
    print(safe(f"embeddings: {status.model or 'none (made with --fast)'}"))
    for skipped in status.skipped:
        print(safe(str(skipped)))
