"""Clusters saved to a file, and new documents placed among them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from conspect.algebra.rows import group_centres, membership
from conspect.errors import ModelError
from conspect.output.archives import load_model, save_model
from conspect.records import Source
from conspect.sorting.boundaries import Boundaries
from conspect.sorting.clustering import Clustering
from conspect.sorting.collection import Collection
from conspect.sorting.lexicon import Lexicon
from conspect.sorting.model import check_embedding, usable
from conspect.sorting.results import Cluster, Placed
from conspect.sorting.tokens import tokenize
from conspect.sorting.views import Axes, Projection, blocks_of

KIND = "clusters"


def save_clusters(path: Source, clustering: Clustering, clusters: Sequence[Cluster]) -> None:
    """Keep the top level's labels and boundaries, and none of its documents."""
    found, view = clustering.grouping.survey, clustering.grouping.view
    groups = clustering.distinct_groups
    settings, arrays = found.lexicon.stored()
    settings["labels"] = [cluster.label for cluster in clusters]
    settings["embedding"] = clustering.collection.model
    arrays["centres"] = group_centres(view, groups)
    arrays |= Boundaries.fit(view, membership(groups))._asdict()
    for block, directions, origin in zip(
        Axes._fields, found.projection.directions, found.projection.origins, strict=True
    ):
        arrays |= {f"{block}_directions": directions, f"{block}_origin": origin}
    save_model(path, KIND, settings, arrays)


def place(path: Source, collection: Collection) -> Iterator[Placed]:
    """Each document in one of the saved clusters, whatever other documents come with it."""
    archive = load_model(path, KIND)
    arrays = archive.arrays
    with usable(path):
        lexicon, labels = Lexicon.restore(archive), archive.settings["labels"]
        projection = Projection(
            Axes(*(arrays[f"{block}_directions"] for block in Axes._fields)),
            Axes(*(arrays[f"{block}_origin"] for block in Axes._fields)),
        )
        boundaries, centres = Boundaries(arrays["weights"], arrays["offsets"]), arrays["centres"]
        embedding = archive.settings["embedding"]
    if embedding and collection.model is None:
        raise ModelError(
            f"{path} needs embeddings, which --fast rules out. "
            "Use a library that has them, or save clusters that were made with --fast."
        )
    check_embedding(embedding, collection)
    for batch in collection.embedded_by(embedding).batches():
        view = projection.axes(
            blocks_of(lexicon, tokenize(batch.openings()), batch.vectors())
        ).view()
        for document, row, group in zip(
            batch.documents(), view, boundaries.place(view), strict=True
        ):
            cosine = round(float(row @ centres[group]), 3)
            yield Placed(document.id, document.title, int(group) + 1, labels[group], cosine)
