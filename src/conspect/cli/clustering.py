"""The commands that group documents: `cluster`, `duplicates` and `evaluate clusters`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from conspect.api.clustering import ALIKE, RESULTS
from conspect.cli.commands import Commands
from conspect.cli.evaluation import evaluate_app
from conspect.cli.options import NamedColumns, TableOutput, Working
from conspect.cli.printing import note, note_skipped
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
from conspect.output.tables import as_row
from conspect.sorting.results import Cluster, ClusterMethod, Duplicates, Weighting

app = Commands()

CountOption = Annotated[int | None, typer.Option("-k", min=1, help="The number of clusters.")]


@app.command()
def cluster(
    library: Working,
    out: TableOutput,
    reading: HowToRead,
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
) -> None:
    """Group documents by subject, and name the groups."""
    clusters = library.cluster(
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
        output=table_target(output, out),
        folders=folders,
        map=map or (),
        dendrogram=dendrogram,
        save=save,
        **reading,
    )
    if not clusters:
        note("The search found nothing to cluster.")
        out.emit([], ("document", "cluster", "label"))
    elif k and len(clusters) < k:
        note(f"The documents make {len(clusters):,} of the {k:,} clusters asked for.")
    if out.json:
        out.emit(clusters)
    elif not out.csv:
        print_titled(_rows(clusters))
    if clusters:
        note_written(output, folders, *map or (), dendrogram, save)


def _rows(clusters: Sequence[Cluster], above: str = "") -> Iterator[dict[str, Any]]:
    for each in clusters:
        number = f"{above}{each.cluster}"
        label = "  " * above.count(".") + each.label
        yield {
            "cluster": number,
            "size": len(each.documents),
            "label": label,
            "typical": each.representatives[0] if each.titles[0] else each.representatives,
            "title": each.titles[0],
        }
        yield from _rows(each.subclusters, f"{number}.")


@app.command()
def place(
    library: Working,
    out: TableOutput,
    columns: NamedColumns,
    using: Annotated[Path, typer.Option(metavar="MODEL", help="From `conspect cluster --save`.")],
    sources: SourcesArgument = None,
    output: TableOption = None,
    folders: FoldersOption = None,
) -> None:
    """Put new documents into saved clusters."""
    placed = library.place(
        *sources or (),
        using=using,
        output=table_target(output, out),
        folders=folders,
        columns=columns,
        on_skip=note_skipped,
    )
    if out.json:
        out.emit(placed)
    elif not out.csv:
        print_titled(map(as_row, placed))
    note_written(output, folders)


@app.command()
def duplicates(
    library: Working,
    out: TableOutput,
    columns: NamedColumns,
    sources: SourcesArgument = None,
    threshold: Annotated[
        float, typer.Option(help="The share of three-word runs that two versions have in common.")
    ] = ALIKE,
) -> None:
    """Find resubmitted and lightly edited documents."""
    groups = library.duplicates(
        *sources or (), threshold=threshold, fast=True, columns=columns, on_skip=note_skipped
    )
    if groups and out.for_people:
        print_titled(_versions(groups))
    else:
        out.emit(groups, Duplicates, empty="No duplicates.")


def _versions(groups: Sequence[Duplicates]) -> Iterator[dict[str, Any]]:
    for number, group in enumerate(groups, 1):
        for id, title in zip(group.documents, group.titles, strict=True):
            yield {"group": number, "similarity": group.similarity, "document": id, "title": title}


@evaluate_app.command("clusters")
def evaluate_clusters(
    library: Working,
    out: TableOutput,
    reading: HowToRead,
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
) -> None:
    """Score clusterings against labels: F-measure, entropy, NMI and ARI."""
    scores = library.evaluate_clusters(
        *sources or (),
        methods=cast("list[ClusterMethod]", method or []),
        weightings=cast("list[Weighting]", weighting or []),
        grid=grid,
        k=k,
        free_k=free_k,
        label_column=label_column,
        **reading,
    )
    out.emit(scores)
