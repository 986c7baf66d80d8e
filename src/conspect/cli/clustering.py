"""The commands that group documents: `cluster`, `duplicates` and `evaluate clusters`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from conspect.api.clustering import ALIKE, RESULTS
from conspect.cli.common import (
    CsvOption,
    FastOption,
    IdColumnOption,
    JobsOption,
    JsonOption,
    LibraryOption,
    TextColumnOption,
    emit,
    note,
    open_library,
    print_table,
)
from conspect.cli.evaluation import evaluate_app
from conspect.cli.sorting_options import (
    FoldersOption,
    LabelColumnOption,
    SourcesArgument,
    TableOption,
    reading,
    table_target,
)
from conspect.sorting.results import Cluster, ClusterMethod, Weighting

app = typer.Typer()

CountOption = Annotated[int | None, typer.Option("-k", min=1, help="The number of clusters.")]


@app.command()
def cluster(
    sources: SourcesArgument = None,
    k: CountOption = None,
    method: Annotated[ClusterMethod, typer.Option(help="auto is the best measured.")] = "auto",
    weighting: Annotated[Weighting, typer.Option(help="What documents are compared by.")] = "auto",
    depth: Annotated[int, typer.Option(min=1, help="Levels of clusters and sub-clusters.")] = 1,
    max_size: Annotated[
        int | None, typer.Option(min=1, help="Make even groups of at most this size: sessions.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The similarity that single-pass and knn need to join.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="DOCUMENT", help="Only this document or folder.")
    ] = None,
    query: Annotated[str | None, typer.Option(help="Cluster the results of this search.")] = None,
    n: Annotated[int, typer.Option("-n", min=1, help="How many of those results.")] = RESULTS,
    output: TableOption = None,
    folders: FoldersOption = None,
    map: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Draw a map (.html, .png, .svg or .pdf). May repeat."),
    ] = None,
    dendrogram: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use hac, and draw its tree.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Keep the clusters for `conspect place`.")
    ] = None,
    fast: FastOption = False,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Group documents by subject, and name the groups."""
    with open_library(library, jobs) as opened:
        clusters = opened.cluster(
            *sources or (),
            k=k,
            method=method,
            weighting=weighting,
            depth=depth,
            max_size=max_size,
            threshold=threshold,
            documents=only,
            query=query,
            n=n,
            output=table_target(output, json=json, csv=csv),
            folders=folders,
            map=map or (),
            dendrogram=dendrogram,
            save=save,
            **reading(fast, text_column, id_column),
        )
    if not clusters:
        note("The search found nothing to cluster.")
    elif k and len(clusters) < k:
        note(f"The documents make {len(clusters):,} of the {k:,} clusters asked for.")
    if json:
        emit(clusters, json=True)
    elif not csv:
        print_table(_rows(clusters))


def _rows(clusters: Sequence[Cluster], above: str = "") -> Iterator[dict[str, Any]]:
    for each in clusters:
        number = f"{above}{each.cluster}"
        label = "  " * above.count(".") + each.label
        yield {
            "cluster": number,
            "size": len(each.documents),
            "label": label,
            "typical": each.representatives,
        }
        yield from _rows(each.subclusters, f"{number}.")


@app.command()
def place(
    using: Annotated[Path, typer.Option(metavar="MODEL", help="From `conspect cluster --save`.")],
    sources: SourcesArgument = None,
    output: TableOption = None,
    folders: FoldersOption = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Put new documents into saved clusters."""
    with open_library(library, jobs) as opened:
        placed = opened.place(
            *sources or (),
            using=using,
            output=table_target(output, json=json, csv=csv),
            folders=folders,
            **reading(False, text_column, id_column),
        )
    if not csv:
        emit(placed, json=json, fields=("document", "cluster", "label", "similarity"))


@app.command()
def duplicates(
    sources: SourcesArgument = None,
    threshold: Annotated[
        float, typer.Option(help="The share of three-word runs that two versions have in common.")
    ] = ALIKE,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Find resubmitted and lightly edited documents."""
    with open_library(library, jobs) as opened:
        groups = opened.duplicates(
            *sources or (), threshold=threshold, **reading(True, text_column, id_column)
        )
    emit(groups, json=json, csv=csv, fields=("similarity", "documents"))
    if not groups:
        note("No duplicates.")


@evaluate_app.command("clusters")
def evaluate_clusters(
    sources: SourcesArgument = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"Repeat to compare: {', '.join(get_args(ClusterMethod))}."
        ),
    ] = None,
    weighting: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Repeat to compare: {', '.join(get_args(Weighting))}."),
    ] = None,
    grid: Annotated[
        bool, typer.Option("--grid", help="The paper's methods and weightings.")
    ] = False,
    k: CountOption = None,
    free_k: Annotated[
        bool, typer.Option("--free-k", help="Do not tell the number of labels.")
    ] = False,
    label_column: LabelColumnOption = None,
    fast: FastOption = False,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    jobs: JobsOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
    csv: CsvOption = False,
) -> None:
    """Score clusterings against labels: F-measure, entropy, NMI and ARI."""
    with open_library(library, jobs) as opened:
        scores = opened.evaluate_clusters(
            *sources or (),
            methods=cast("list[ClusterMethod]", method or []),
            weightings=cast("list[Weighting]", weighting or []),
            grid=grid,
            k=k,
            free_k=free_k,
            label_column=label_column,
            **reading(fast, text_column, id_column),
        )
    emit(scores, json=json, csv=csv)
