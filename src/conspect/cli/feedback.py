"""Commands that record what answered a question, and show what that does."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from conspect.answering.results import Round
from conspect.api.feedback import ROUNDS, THRESHOLD
from conspect.cli.common import (
    CsvOption,
    JsonOption,
    LibraryOption,
    console,
    emit,
    note,
    open_library,
    safe,
)
from conspect.cli.searching import AuthorOption, RankerOption

app = typer.Typer(help="Mark results, so that similar questions do better.", no_args_is_help=True)

FIELDS = ("id", "query", "document", "start", "relevant", "suggestion", "author")


def place_of(passage: str) -> int | str:
    """A passage as a user names it: by an offset, or by some of its words."""
    return int(passage) if passage.isdecimal() else passage


@app.command()
def add(
    query: Annotated[str, typer.Argument(help="The question that was asked.")],
    document: Annotated[str, typer.Argument(help="An id, the end of one, or a path on disk.")],
    passage: Annotated[
        str | None, typer.Argument(help="Its start, or words that only it has. Else the document.")
    ] = None,
    relevant: Annotated[
        bool, typer.Option("--relevant/--not-relevant", help="Whether it answers the question.")
    ] = True,
    author: AuthorOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Mark a passage or a document as an answer to a question, or as none."""
    place = None if passage is None else place_of(passage)
    with open_library(library) as opened:
        mark = opened.feedback(
            query, document, place, relevant=relevant, author=author, shared=author is None
        )
    verdict = "relevant" if mark.relevant else "not relevant"
    emit(
        [mark],
        json=json,
        render=lambda _: print(safe(f"Mark {mark.id}: {mark.document} is {verdict}.")),
    )


@app.command("import")
def import_(
    judgements: Annotated[Path, typer.Argument(help="TREC, BEIR, SMART, JSON Lines or a table.")],
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The texts of queries that it names by id.")
    ] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="The expert's name.")] = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Keep an expert's judgements, for everyone's searches."""
    with open_library(library) as opened:
        marks, notes = opened.import_feedback(judgements, queries, author=author)
    for remark in notes:
        note(remark)
    if json:
        emit(marks, json=True)
    else:
        print(f"{len(marks):,} judgements of {len({mark.query for mark in marks}):,} queries")


@app.command("list")
def list_(
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Only this author's.")] = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """List the marks, oldest first."""
    with open_library(library) as opened:
        marks = opened.judgements(author=author)
    if not marks:
        note("There is no feedback yet.")
    emit(marks, json=json, csv=csv, fields=FIELDS)


@app.command()
def undo(
    ids: Annotated[list[str] | None, typer.Argument(help="Else your last mark or import.")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Whose marks.")] = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Remove marks, and print them."""
    with open_library(library) as opened:
        emit(opened.undo_feedback(ids or (), author=author), json=json, fields=FIELDS)


@app.command()
def loop(
    query: Annotated[str | None, typer.Argument(help="A judged query. Else every one.")] = None,
    threshold: Annotated[float, typer.Option(help="The agreement at which to stop.")] = THRESHOLD,
    rounds: Annotated[int, typer.Option(min=0, help="The most expansions to try.")] = ROUNDS,
    n: Annotated[int, typer.Option("-n", min=1, help="Documents that are compared.")] = 10,
    ranker: RankerOption = "auto",
    author: AuthorOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Expand a query and search again until the results agree with the marks."""
    with open_library(library) as opened:
        found = opened.reformulate(
            query, threshold=threshold, rounds=rounds, n=n, ranker=ranker, author=author
        )
    emit(found, json=json, csv=csv, render=_print_round)


def _print_round(one: Round) -> None:
    if one.round == 0:
        console().print(safe(one.query), style="bold")
    console().print(f"  round {one.round}: {one.agreement:.0%} agreement{', enough' * one.reached}")
    if one.added:
        console().print(safe(f"    added: {', '.join(one.added)}"), style="magenta")
    console().print(safe(f"    found: {', '.join(one.documents)}"), style="cyan")
