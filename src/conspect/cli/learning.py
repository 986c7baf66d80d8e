"""`learn dictionary|entities|relations`, and `evaluate model|curve`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from conspect.api.extraction import NAMES
from conspect.cli.evaluation import evaluate_app
from conspect.cli.extraction import UsingOption, model_named
from conspect.cli.options import (
    FastOption,
    NamedColumns,
    Output,
    TableOutput,
    Working,
)
from conspect.cli.printing import Printer, note, say
from conspect.cli.root import learn_app
from conspect.extraction.results import CurvePoint, LabelScore, Learned, ModelKind

Examples = Annotated[
    Path | None, typer.Argument(help="A file or folder. Default: the library's annotations.")
]
Marked = Annotated[Path, typer.Argument(help="Annotations, in any format that `learn` reads.")]
ModelOption = Annotated[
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
    library: Working,
    out: Output,
    columns: NamedColumns,
    examples: Examples = None,
    output: ModelOption = None,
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
) -> None:
    """Learn a readable dictionary of extraction patterns.

    The examples are a table with a `text` or `document` column and a column for each role, or
    JSON Lines such as {"text": "...", "roles": {"Place": ["the warehouse"]}}, or marked spans.
    Learning into the same file again keeps the decisions of `conspect review`.
    """
    learned = library.learn_dictionary(
        examples,
        output,
        irrelevant=irrelevant,
        seeds=seeds,
        evidence=evidence,
        documents=documents or (),
        roles=roles or (),
        columns=columns,
    )
    _report(learned, out)


@learn_app.command()
def entities(
    library: Working,
    out: Output,
    columns: NamedColumns,
    examples: Examples = None,
    output: ModelOption = None,
    words: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A list of known names, one a line, or a table of lists."
        ),
    ] = None,
    fast: FastOption = False,
    documents: Documents = None,
    roles: Roles = None,
) -> None:
    """Learn to find names of your own types.

    The examples are a BIO file, a brat folder, a table with a column for each type, or JSON Lines
    such as {"text": "...", "spans": [{"start": 0, "end": 4, "label": "DRUG"}]}.
    """
    learned = library.learn_entities(
        examples,
        output,
        word_lists=words or (),
        fast=fast,
        documents=documents or (),
        roles=roles or (),
        columns=columns,
    )
    _report(learned, out)


@learn_app.command()
def relations(
    library: Working,
    out: Output,
    columns: NamedColumns,
    examples: Examples = None,
    output: ModelOption = None,
    fast: FastOption = False,
    documents: Documents = None,
) -> None:
    """Learn relations between spans, with tree kernels.

    The examples are a table with the columns text, head, tail and label, a brat folder, or JSON
    Lines such as {"text": "...", "head": [0, 4], "tail": [12, 16], "label": "causes"}.
    """
    learned = library.learn_relations(
        examples, output, fast=fast, documents=documents or (), columns=columns
    )
    _report(learned, out)


def _report(learned: Learned, out: Printer) -> None:
    for message in learned.notes:
        note(f"note: {message}")
    out.emit([learned], render=_print)


def _print(learned: Learned) -> None:
    labels = f" ({', '.join(learned.labels)})" if learned.labels else ""
    counts = f"{learned.size:,} {_UNITS[learned.kind]} from {learned.documents:,} examples"
    say(f"Wrote {learned.model}: {counts}{labels}.")


@evaluate_app.command()
def model(
    library: Working,
    out: TableOutput,
    columns: NamedColumns,
    examples: Marked,
    using: UsingOption = None,
    documents: Documents = None,
) -> None:
    """Score a dictionary, or a model of entities or relations, against annotations."""
    scores = library.evaluate_model(
        examples,
        using=[model_named(name) for name in using or ()] or NAMES,
        documents=documents or (),
        columns=columns,
    )
    out.emit(scores, LabelScore)


@evaluate_app.command()
def curve(
    library: Working,
    out: TableOutput,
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
) -> None:
    """Show whether marking more documents would still help."""
    points = library.learning_curve(
        kind,
        examples,
        test=test,
        sizes=size or (),
        plot=plot,
        fast=fast,
        documents=documents or (),
    )
    out.emit(points, CurvePoint)
