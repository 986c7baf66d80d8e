"""The commands `concepts`, `facts`, `graph` and `summarize`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from conspect.api.concepts import sentence_graph
from conspect.api.outputs import check_outputs
from conspect.cli.commands import Commands
from conspect.cli.options import Output, TableOutput, Working
from conspect.cli.printing import Printer, console, note, note_skipped
from conspect.concepts.drawing import Graph
from conspect.concepts.results import DETAILS, Concept, Fact, KeyPoint, Quote, Summary, TopicSummary
from conspect.errors import NotFoundError
from conspect.library import Library
from conspect.output.tables import as_row, names_of
from conspect.output.terminal import counted, safe, shortened, some_of

app = Commands()

ROLE_WIDTH = 60  # characters of an agent or object on a terminal; the sentence below has the rest
SHOWN_QUOTES = 2


@app.verb(Library.concepts)
def concepts(library: Working, out: TableOutput, documents: list[str], **options: Any) -> None:
    """List the key concepts of a document, a folder or the library."""
    with _reading(library, documents) as (opened, names):
        found = opened.concepts(names, **options)
    _emit(out, found, Concept, _print_concept, "no concepts found")


@app.verb(Library.facts)
def facts(library: Working, out: TableOutput, documents: list[str], **options: Any) -> None:
    """Find who does what to whom, with each sentence that says so."""
    with _reading(library, documents) as (opened, names):
        found = opened.facts(names, **options)
    _emit(out, found, Fact, _print_fact, "no fact matches")
    if 0 < len(found) < found.total:
        first = options["offset"] + 1
        note(f"Facts {first:,} to {first + len(found) - 1:,} of {found.total:,}. See --offset.")


@app.verb(Library.graph)
def graph(
    library: Working,
    out: Output,
    concept: str | None,
    documents: list[str],
    sentence: Annotated[str | None, typer.Option(help="Draw this sentence instead.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .svg, .graphml or .json file.")
    ] = None,
    **options: Any,
) -> None:
    """Draw the relations around a concept, or the conceptual graph of a sentence."""
    if sentence is not None and concept is not None:
        raise typer.BadParameter("give a concept or --sentence, not both.")
    check_outputs(library, [output])
    if sentence is not None:
        drawn = sentence_graph(sentence)
    else:
        with _reading(library, documents) as (opened, names):
            drawn = opened.graph(concept, names, **options)
        note_shown(concept or drawn.title, drawn.title)
    if output:
        drawn.save(output)
        note(f"Wrote {output}.")
    if out.json or not output:
        out.emit([drawn], render=_print_graph)


@app.verb(Library.summarize)
def summarize(
    library: Working,
    out: Output,
    documents: list[str],
    relations: Annotated[
        bool, typer.Option("--relations", help="List each sentence with its relation and source.")
    ] = False,
    **options: Any,
) -> None:
    """Summarize a document in its own sentences, or a folder by topic."""
    with _reading(library, documents) as (opened, names):
        summary = opened.summarize(names, **options)
    if not summary.points:
        note("no sentence states a relation")
    out.emit([summary], render=partial(_print_summary, relations=relations))


def note_not_english(library: Library, documents: list[str]) -> None:
    """Say which documents a command has passed over."""
    if skipped := library.not_english(documents):
        note(f"skipped (not English): {some_of(skipped, 3)}")


def note_shown(typed: str, shown: str) -> None:
    """Say so if a result is about another word than the typed one."""
    if typed.casefold().split() != shown.casefold().split():
        note(f"Showing {shown!r} for {typed!r}.")


def show(text: str, indent: int = 0, style: str = "") -> None:
    """Print users' text as one wrapped, indented paragraph."""
    out, margin = console(), " " * indent
    lines = textwrap.wrap(safe(" ".join(text.split())), max(out.width - indent, 20))
    out.print("\n".join(margin + line for line in lines), style=style, soft_wrap=True)


def show_quote(quote: Quote, indent: int, said: str = "") -> None:
    """Print a sentence, unless it has just been `said`, and under it its source."""
    if quote.line.rstrip(".") != said:
        show(quote.line, indent)
    show(quote.document + (f", page {quote.page}" if quote.page else ""), indent, "dim")


@contextmanager
def _reading(library: Library, names: list[str]) -> Iterator[tuple[Library, list[str]]]:
    """The library and the names in it, or a scratch library for files that it does not hold."""
    try:
        note_not_english(library, names)
    except NotFoundError:
        if not names or not all(name == "-" or Path(name).exists() for name in names):
            raise
    else:
        yield library, names
        return
    with Library.temporary(library.workers) as scratch:
        for skipped in scratch.index(names, fast=True).skipped:
            note_skipped(skipped)
        note_not_english(scratch, [])
        yield scratch, []


def _emit(out: Printer, found: list[Any], kind: type, render: Any, nothing: str) -> None:
    header = [name for name in (*names_of(kind), *names_of(Quote)) if name != "evidence"]
    out.emit(map(_flat, found) if out.csv else found, header, render=render, empty=nothing)


def _flat(item: Concept | Fact) -> dict[str, Any]:
    """A row for a spreadsheet, with the first sentence of evidence in columns of its own."""
    row = {name: value for name, value in as_row(item).items() if name != "evidence"}
    if isinstance(item, Fact):
        row["details"] = [f"{role}: {text}" for role, text in item.details.items()]
    return row | dict(as_row(item.evidence[0]))


def _print_concept(concept: Concept) -> None:
    documents = f" in {concept.documents:,} documents" if concept.documents > 1 else ""
    show(f"{concept.concept} ({concept.count:,}×{documents})", style="bold")
    show_quote(concept.evidence[0], 4)


def _relation(stated: Fact | KeyPoint) -> str:
    agent, patient = (shortened(role, ROLE_WIDTH) for role in (stated.agent, stated.object))
    return " → ".join(filter(None, [agent or "(unstated)", stated.action, patient]))


def _status(stated: Fact | KeyPoint) -> str:
    return " [qualified]" if stated.modality else " [denied]" if stated.negated else ""


def _print_fact(fact: Fact) -> None:
    times = f" ({fact.count:,}×)" if fact.count > 1 else ""
    found = f" [found by {fact.model}]" if fact.model else ""
    show(fact.statement + _status(fact) + times + found, style="bold")
    if shown := [f"{role}: {fact.details[role]}" for role in DETAILS if role in fact.details]:
        show("; ".join(shown), 4, "dim")
    for quote in list({quote.text: quote for quote in fact.evidence}.values())[:SHOWN_QUOTES]:
        show_quote(quote, 4, said=fact.statement)


def _print_graph(drawn: Graph) -> None:
    """One line for each relation, in the linear form of conceptual graphs."""
    nodes = {node.id: node for node in drawn.nodes}

    def boxed(name: str) -> str:
        label = shortened(nodes[name].label, ROLE_WIDTH)
        return f"[{label}: {nodes[name].level}]" if nodes[name].level else f"[{label}]"

    for node in drawn.nodes:
        if node.kind == "relation":
            sources = " ".join(boxed(edge.source) for edge in drawn.edges if edge.target == node.id)
            targets = " ".join(boxed(edge.target) for edge in drawn.edges if edge.source == node.id)
            show(f"{sources} → ({node.label}) → {targets}")
    if not drawn.edges:
        note(f"no sentence relates {drawn.title!r} to another concept")


def _print_summary(summary: Summary, relations: bool) -> None:
    if summary.concepts:
        show("About: " + ", ".join(summary.concepts), style="bold")
    parts: Sequence[Summary | TopicSummary] = summary.topics or [summary]
    for part in parts:
        print()
        if isinstance(part, TopicSummary):
            size = counted(len(part.documents), "document")
            show(f"{', '.join(part.concepts)} ({size})", style="bold")
        for point in part.points if relations else ():
            show(_relation(point) + _status(point), style="bold")
            show_quote(point.sentence, 4)
        if not relations:
            show(part.text)
            show(
                ", ".join(dict.fromkeys(one.sentence.document for one in part.points)), style="dim"
            )
    for number, segment in enumerate(summary.segments, 1):
        print()
        show(f"Segment {number}: {', '.join(segment.concepts)}", style="bold")
        for point in segment.points:
            show(point.sentence.text, 4)
        show(f"{segment.document}, characters {segment.start:,} to {segment.end:,}", 4, "dim")
