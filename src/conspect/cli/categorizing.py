"""The commands for categories: sorting into them, correcting, learning and scoring."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated, cast, get_args

import typer

from conspect.api.categorizing import FOLDS, PATTERNS
from conspect.cli.commands import Commands
from conspect.cli.evaluation import evaluate_app
from conspect.cli.options import Opened, Output, TableOutput, Working
from conspect.cli.printing import note
from conspect.cli.root import learn_app
from conspect.cli.sorting_options import (
    FoldersOption,
    HowToRead,
    LabelColumnOption,
    SourcesArgument,
    TableOption,
    note_written,
    print_titled,
    table_target,
)
from conspect.library import Library
from conspect.output.tables import as_row
from conspect.output.terminal import shortened
from conspect.sorting.results import Categorized, CategoryMethod, CategoryWeighting, Pattern

app = Commands()

TITLE_WIDTH = 32  # characters on a terminal, so that an answer takes one line

_EXAMPLES = "A folder for each category, or records with a label."
_SCORES = (
    "method",
    "documents",
    "accuracy",
    "macro_f1",
    "unsure",
    "sure_accuracy",
    "calibration_error",
)

NamesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A `name: description` on each line, or such a table."),
]
MethodOption = Annotated[CategoryMethod, typer.Option(help="auto is the best measured.")]
WeightingOption = Annotated[CategoryWeighting, typer.Option(help="For the methods auto and knn.")]


@app.command()
def categorize(
    library: Working,
    out: TableOutput,
    reading: HowToRead,
    sources: SourcesArgument = None,
    examples: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help=_EXAMPLES)] = None,
    names: NamesOption = None,
    using: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="From `conspect learn categories`.")
    ] = None,
    method: MethodOption = "auto",
    weighting: WeightingOption = "auto",
    multiple: Annotated[
        bool, typer.Option("--multiple", help="Allow several categories each.")
    ] = False,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An earlier --output, with `correction` filled in."),
    ] = None,
    unsure: Annotated[
        bool, typer.Option("--unsure", help="Print only the unsure answers.")
    ] = False,
    sure: Annotated[
        float | None, typer.Option(help="Flag answers below this confidence (about 0.8).")
    ] = None,
    output: TableOption = None,
    folders: FoldersOption = None,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Keep the model.")] = None,
    label_column: LabelColumnOption = None,
) -> None:
    """Put each document in one of your categories, from examples, names or a model."""
    if unsure and out.csv:
        raise typer.BadParameter("--csv has every row. Filter its `unsure` column instead.")
    answers = library.categorize(
        *sources or (),
        examples=examples or (),
        names=names,
        using=using,
        method=method,
        weighting=weighting,
        multiple=multiple,
        sure=sure,
        label_column=label_column,
        corrections=corrections,
        output=table_target(output, out),
        folders=folders,
        save=save,
        **reading,
    )
    pile = sorted((each for each in answers if each.unsure), key=lambda each: each.confidence)
    if out.json:
        out.emit(pile if unsure else answers)
    elif not out.csv:
        if unsure or not (output or folders):
            print_titled(_row(answer, unsure) for answer in (pile if unsure else answers))
        _print_totals(answers)
        note(f"{len(answers):,} sorted, {len(pile):,} of them unsure.")
    note_written(output, folders, save)


def _row(answer: Categorized, doubted: bool) -> dict[str, object]:
    """One line. Where only the unsure are listed, the runner-up takes the evidence's place."""
    last = {"runner_up": answer.runner_up} if doubted else {"evidence": answer.evidence[:1]}
    return {
        "document": answer.document,
        "title": shortened(answer.title, TITLE_WIDTH),
        "category": answer.categories,
        "confidence": answer.confidence,
        "unsure": answer.reason.replace("_", " "),
        **last,
    }


def _print_totals(answers: list[Categorized]) -> None:
    counts = Counter(category for answer in answers for category in answer.categories)
    note(", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items())))


@app.command()
def correct(
    library: Opened,
    out: TableOutput,
    document: Annotated[str | None, typer.Argument(help="Its id or path. Default: list.")] = None,
    category: Annotated[str | None, typer.Argument(help="The category that it is in.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take its correction back.")] = False,
) -> None:
    """Say which category a document is in. The next `categorize` learns from it."""
    if (document is not None) != (undo or category is not None) or (undo and category is not None):
        raise typer.BadParameter("give DOCUMENT with either CATEGORY or --undo.")
    id = None if document is None else library.correct(document, category)
    kept = library.corrections()
    rows = [{"document": each, "category": kept[each]} for each in kept if id in (None, each)]
    out.emit(
        rows,
        ("document", "category"),
        empty=f"{id} has no correction now." if id else "No corrections.",
    )


@app.command()
def patterns(
    out: TableOutput,
    model: Annotated[Path, typer.Argument(help="From `learn categories --method patterns`.")],
    category: Annotated[str | None, typer.Option(help="Only this category's.")] = None,
    n: Annotated[int, typer.Option("-n", min=1, help="Patterns for each category.")] = PATTERNS,
) -> None:
    """List the closed sequential patterns that mark each category of a model."""
    out.emit(Library().patterns(model, n, category=category), Pattern)


@learn_app.command("categories")
def learn_categories(
    library: Working,
    out: Output,
    reading: HowToRead,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")
    ],
    examples: Annotated[list[str] | None, typer.Argument(help=_EXAMPLES)] = None,
    names: NamesOption = None,
    method: MethodOption = "auto",
    weighting: WeightingOption = "auto",
    label_column: LabelColumnOption = None,
) -> None:
    """Learn categories from examples or names, for `categorize --using`."""
    learned = library.learn_categories(
        *examples or (),
        output=output,
        names=names,
        method=method,
        weighting=weighting,
        label_column=label_column,
        **reading,
    )
    out.emit([learned])


@evaluate_app.command("categories")
def evaluate_categories(
    library: Working,
    out: TableOutput,
    reading: HowToRead,
    examples: Annotated[list[str], typer.Argument(help=_EXAMPLES)],
    names: NamesOption = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"Repeat to compare: {', '.join(get_args(CategoryMethod))}."
        ),
    ] = None,
    weighting: WeightingOption = "auto",
    folds: Annotated[int, typer.Option(min=2, help="Parts to hold out in turn.")] = FOLDS,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the confusions (.png, .svg or .pdf).")
    ] = None,
    label_column: LabelColumnOption = None,
) -> None:
    """Cross-validate categorizing on labelled examples."""
    scores = library.evaluate_categories(
        *examples,
        names=names,
        methods=cast("list[CategoryMethod]", method or ["auto"]),
        weighting=weighting,
        folds=folds,
        label_column=label_column,
        plot=plot,
        **reading,
    )
    rows = [{name: as_row(each)[name] for name in _SCORES} for each in scores]
    out.emit(map(as_row, scores) if out.json else rows)
