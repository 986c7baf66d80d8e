"""`learn dictionary|entities|relations`, and `evaluate model|curve`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from conspect.api.extraction import NAMES
from conspect.cli.common import (
    CsvOption,
    FastOption,
    IdColumnOption,
    JobsOption,
    JsonOption,
    LibraryOption,
    TextColumnOption,
    emit,
    learn_app,
    note,
    open_library,
    safe,
)
from conspect.cli.evaluation import evaluate_app
from conspect.cli.extraction import UsingOption, model_named
from conspect.extraction.results import Learned, ModelKind
from conspect.records import Columns

Examples = Annotated[
    Path | None, typer.Argument(help="A file or folder. Default: the library's annotations.")
]
Marked = Annotated[Path, typer.Argument(help="Annotations, in any format that `learn` reads.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="MODEL", help="The file to write. Default: the library."
    ),
]
Documents = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="SOURCE", help="The documents that examples name. Default: the library's."
    ),
]
Roles = Annotated[
    list[str] | None, typer.Option("--role", help="Learn only this role, type or column.")
]

_UNITS = {"dictionary": "entries", "entities": "names", "relations": "pairs"}


@learn_app.command()
def dictionary(
    examples: Examples = None,
    output: Output = None,
    irrelevant: Annotated[
        Path | None,
        typer.Option(
            metavar="SOURCE", help="Irrelevant documents. The examples are relevant ones."
        ),
    ] = None,
    seeds: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A few words for each class. The examples are any texts."
        ),
    ] = None,
    evidence: Annotated[
        bool, typer.Option(help="Also learn evidence on fillers and sentences, in a second file.")
    ] = True,
    documents: Documents = None,
    roles: Roles = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Learn a readable dictionary of extraction patterns.

    The examples are a table with a `text` or `document` column and a column for each role, or
    JSON Lines such as {"text": "...", "roles": {"Place": ["the warehouse"]}}, or marked spans.
    Learning into the same file again keeps the decisions of `conspect review`.
    """
    with open_library(library, jobs) as opened:
        learned = opened.learn_dictionary(
            examples,
            output,
            irrelevant=irrelevant,
            seeds=seeds,
            evidence=evidence,
            documents=documents or (),
            roles=roles or (),
            columns=Columns(text_column, id_column),
        )
    _report(learned, json)


@learn_app.command()
def entities(
    examples: Examples = None,
    output: Output = None,
    words: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A list of known names, one a line, or a table of lists."
        ),
    ] = None,
    fast: FastOption = False,
    documents: Documents = None,
    roles: Roles = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Learn to find names of your own types.

    The examples are a BIO file, a brat folder, a table with a column for each type, or JSON Lines
    such as {"text": "...", "spans": [{"start": 0, "end": 4, "label": "DRUG"}]}.
    """
    with open_library(library, jobs) as opened:
        learned = opened.learn_entities(
            examples,
            output,
            word_lists=words or (),
            fast=fast,
            documents=documents or (),
            roles=roles or (),
            columns=Columns(text_column, id_column),
        )
    _report(learned, json)


@learn_app.command()
def relations(
    examples: Examples = None,
    output: Output = None,
    fast: FastOption = False,
    documents: Documents = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Learn relations between spans, with tree kernels.

    The examples are a table with the columns text, head, tail and label, a brat folder, or JSON
    Lines such as {"text": "...", "head": [0, 4], "tail": [12, 16], "label": "causes"}.
    """
    with open_library(library, jobs) as opened:
        columns = Columns(text_column, id_column)
        learned = opened.learn_relations(
            examples, output, fast=fast, documents=documents or (), columns=columns
        )
    _report(learned, json)


def _report(learned: Learned, json: bool) -> None:
    for message in learned.notes:
        note(f"note: {message}")
    emit([learned], json=json, render=_print)


def _print(learned: Learned) -> None:
    labels = f" ({', '.join(learned.labels)})" if learned.labels else ""
    counts = f"{learned.size:,} {_UNITS[learned.kind]} from {learned.documents:,} examples"
    print(safe(f"Wrote {learned.model}: {counts}{labels}."))


@evaluate_app.command()
def model(
    examples: Marked,
    using: UsingOption = None,
    documents: Documents = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Score a dictionary, or a model of entities or relations, against annotations."""
    with open_library(library, jobs) as opened:
        scores = opened.evaluate_model(
            examples,
            using=[model_named(name) for name in using or ()] or NAMES,
            documents=documents or (),
            columns=Columns(text_column, id_column),
        )
    emit(scores, json=json, csv=csv)


@evaluate_app.command()
def curve(
    kind: Annotated[ModelKind, typer.Argument(help="The kind of model to learn.")],
    examples: Marked,
    test: Annotated[
        Path | None, typer.Option(help="Annotations to score. Default: a fifth of the examples.")
    ] = None,
    size: Annotated[
        list[int] | None, typer.Option(min=1, help="A number of documents. Default: 10, 20, 50...")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw it into a .png, .svg or .pdf.")] = None,
    fast: FastOption = False,
    documents: Documents = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Show whether marking more documents would still help."""
    with open_library(library, jobs) as opened:
        points = opened.learning_curve(
            kind,
            examples,
            test=test,
            sizes=size or (),
            plot=plot,
            fast=fast,
            documents=documents or (),
        )
    emit(points, json=json, csv=csv)
