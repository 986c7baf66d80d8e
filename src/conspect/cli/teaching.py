"""Commands for a teacher: kinds, the outline of a course, and the questions that it misses."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from conspect.answering.results import Grouping, Lesson, Method
from conspect.cli.common import CsvOption, JsonOption, LibraryOption, emit, note, open_library, safe
from conspect.cli.feedback import place_of
from conspect.output.tables import as_row
from conspect.records import KINDS

app = typer.Typer()
kinds_app = typer.Typer(help="See and correct the kinds of passages.", no_args_is_help=True)
app.add_typer(kinds_app, name="kinds")

DocumentsArgument = Annotated[
    list[str] | None, typer.Argument(help="Documents or folders of the library. Else all.")
]
KindArgument = Annotated[str, typer.Argument(help=f"{', '.join(KINDS)}.")]
MethodOption = Annotated[Method, typer.Option(help="naive-bayes is the paper's.")]

SHOWN_CHARACTERS = 50  # of a corrected passage, in a table


@app.command()
def outline(
    documents: DocumentsArgument = None,
    by: Annotated[Grouping, typer.Option(help="What counts as a topic.")] = "document",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a heat map (.png, .svg or .pdf).")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a file for each topic and kind.")
    ] = None,
    method: MethodOption = "auto",
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Count each topic's passages by kind, to show what a course lacks."""
    with open_library(library) as opened:
        topics = opened.outline(documents or (), by=by, method=method, plot=plot, export=export)
    fields = ("topic", *KINDS, "lacks")
    emit(topics, json=json, csv=csv, fields=fields, empty="The library has no text.")
    for written in filter(None, (plot, export)):
        note(f"Wrote {written}.")


@app.command()
def unanswered(
    recheck: Annotated[
        bool, typer.Option("--recheck", help="First drop those that are now covered.")
    ] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Empty the list afterwards.")] = False,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """List the questions that the library could not answer."""
    with open_library(library) as opened:
        questions = opened.unanswered(recheck=recheck, clear=clear)
    if not questions:
        note("No question has gone unanswered.")
    emit(questions, json=json, csv=csv)


@kinds_app.command()
def show(
    documents: DocumentsArgument = None,
    method: MethodOption = "auto",
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """List passages with their probability for each kind."""
    with open_library(library) as opened:
        passages = opened.kinds(documents or (), method=method)
    if json or csv:
        emit(passages, json=json, csv=csv)
        return
    emit(
        {
            "document": one.document,
            "start": one.start,
            "heading": one.heading.rpartition(" > ")[2],
            "kind": one.kind,
            "probability": "corrected" if one.corrected else f"{getattr(one, one.kind):.2f}",
        }
        for one in passages
    )


@kinds_app.command()
def ask(
    question: Annotated[str, typer.Argument(help="A learner's question.")],
    method: MethodOption = "auto",
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Tell which kind of answer a question wants."""
    with open_library(library) as opened:
        emit([opened.kind_of(question, method=method)], json=json, fields=("text", "kind", *KINDS))


@kinds_app.command()
def correct(
    document: Annotated[str, typer.Argument(help="An id, the end of one, or a path on disk.")],
    passage: Annotated[str, typer.Argument(help="Its start, or words that only it has.")],
    kind: KindArgument,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Set a passage's kind. Passages like it follow."""
    with open_library(library) as opened:
        lesson = opened.correct_kind(document, place_of(passage), kind)
    emit([lesson], json=json, render=_print_lesson)


@kinds_app.command()
def cue(
    words: Annotated[str, typer.Argument(help="A word or phrase.")],
    kind: KindArgument,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Make a word or phrase count toward a kind."""
    with open_library(library) as opened:
        emit([opened.add_cue(words, kind)], json=json, render=_print_lesson)


@kinds_app.command()
def lessons(
    library: LibraryOption = None, json: JsonOption = False, csv: CsvOption = False
) -> None:
    """List the corrections and cue words."""
    with open_library(library) as opened:
        found = opened.lessons()
    if not found:
        note("There are no corrections or cue words yet.")
    rows = (as_row(one) if json or csv else {**as_row(one), "text": _opening(one)} for one in found)
    emit(rows, json=json, csv=csv)


@kinds_app.command()
def forget(
    id: Annotated[str, typer.Argument(help="As `kinds lessons` lists it.")],
    library: LibraryOption = None,
) -> None:
    """Remove a correction or a cue word."""
    with open_library(library) as opened:
        opened.forget_lesson(id)


def _opening(lesson: Lesson) -> str:
    return " ".join((lesson.text or "").lstrip("# ").split())[:SHOWN_CHARACTERS]


def _print_lesson(lesson: Lesson) -> None:
    what = f'"{lesson.cue}" counts toward' if lesson.cue else f'"{_opening(lesson)}…" is'
    print(safe(f"Lesson {lesson.id}: {what} {lesson.kind}."))
