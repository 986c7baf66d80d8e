"""Commands for a teacher: kinds, the outline of a course, and the questions that it misses."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from conspect.answering.results import Classified, Grouping, Lesson, Method, Topic, Unanswered
from conspect.cli.commands import Commands
from conspect.cli.feedback import place_of
from conspect.cli.options import (
    Opened,
    Output,
    TableOutput,
)
from conspect.cli.printing import note, say
from conspect.records import KINDS

app = Commands()
kinds_app = Commands(help="See and correct the kinds of passages.", no_args_is_help=True)
app.add_typer(kinds_app, name="kinds")

DocumentsArgument = Annotated[
    list[str] | None, typer.Argument(help="Documents or folders of the library. Else all.")
]
KindArgument = Annotated[str, typer.Argument(help=f"{', '.join(KINDS)}.")]
MethodOption = Annotated[Method, typer.Option(help="naive-bayes is the paper's.")]

SHOWN_CHARACTERS = 50  # of a corrected passage, in a table


@app.command()
def outline(
    library: Opened,
    out: TableOutput,
    documents: DocumentsArgument = None,
    by: Annotated[Grouping, typer.Option(help="What counts as a topic.")] = "document",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a heat map (.png, .svg or .pdf).")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a file for each topic and kind.")
    ] = None,
    method: MethodOption = "auto",
) -> None:
    """Count each topic's passages by kind, to show what a course lacks."""
    topics = library.outline(documents or (), by=by, method=method, plot=plot, export=export)
    fields = ("topic", *KINDS, "lacks")
    out.emit(topics, Topic, fields=fields, empty="The library has no text.")
    for written in filter(None, (plot, export)):
        note(f"Wrote {written}.")


@app.command()
def unanswered(
    library: Opened,
    out: TableOutput,
    recheck: Annotated[
        bool, typer.Option("--recheck", help="First drop those that are now covered.")
    ] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Empty the list afterwards.")] = False,
) -> None:
    """List the questions that the library could not answer."""
    questions = library.unanswered(recheck=recheck, clear=clear)
    out.emit(questions, Unanswered, empty="No question has gone unanswered.")


@kinds_app.command()
def show(
    library: Opened,
    out: TableOutput,
    documents: DocumentsArgument = None,
    method: MethodOption = "auto",
) -> None:
    """List passages with their probability for each kind."""
    passages = library.kinds(documents or (), method=method)
    if not out.for_people:
        out.emit(passages, Classified)
        return
    out.emit(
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
    library: Opened,
    out: Output,
    question: Annotated[str, typer.Argument(help="A learner's question.")],
    method: MethodOption = "auto",
) -> None:
    """Tell which kind of answer a question wants."""
    out.emit([library.kind_of(question, method=method)], fields=("text", "kind", *KINDS))


@kinds_app.command()
def correct(
    library: Opened,
    out: Output,
    document: Annotated[str, typer.Argument(help="An id, the end of one, or a path on disk.")],
    passage: Annotated[str, typer.Argument(help="Its start, or words that only it has.")],
    kind: KindArgument,
) -> None:
    """Set a passage's kind. Passages like it follow."""
    lesson = library.correct_kind(document, place_of(passage), kind)
    out.emit([lesson], render=_print_lesson)


@kinds_app.command()
def cue(
    library: Opened,
    out: Output,
    words: Annotated[str, typer.Argument(help="A word or phrase.")],
    kind: KindArgument,
) -> None:
    """Make a word or phrase count toward a kind."""
    out.emit([library.add_cue(words, kind)], render=_print_lesson)


@kinds_app.command()
def lessons(library: Opened, out: TableOutput) -> None:
    """List the corrections and cue words."""
    found = library.lessons()
    shown = [replace(one, text=_opening(one)) for one in found] if out.for_people else found
    out.emit(shown, Lesson, empty="There are no corrections or cue words yet.")


@kinds_app.command()
def forget(
    library: Opened, id: Annotated[str, typer.Argument(help="As `kinds lessons` lists it.")]
) -> None:
    """Remove a correction or a cue word."""
    library.forget_lesson(id)


def _opening(lesson: Lesson) -> str:
    return " ".join((lesson.text or "").lstrip("# ").split())[:SHOWN_CHARACTERS]


def _print_lesson(lesson: Lesson) -> None:
    what = f'"{lesson.cue}" counts toward' if lesson.cue else f'"{_opening(lesson)}…" is'
    say(f"Lesson {lesson.id}: {what} {lesson.kind}.")
