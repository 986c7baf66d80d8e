"""Places on a plane for documents, so that like ones lie together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from conspect.algebra.axes import principal_axes
from conspect.algebra.neighbours import nearest, neighbour_graph
from conspect.algebra.rows import group_centres
from conspect.kernels import kernel
from conspect.numeric import Dense, Indices, spread_sample, unit
from conspect.sorting.collection import Collection
from conspect.sorting.results import Cluster, Point

MOST_PULLED = 6000  # documents that shape the map; the others settle beside their nearest
NEIGHBOURS = 24  # fewer leave each handful of near copies as an island of its own
COHESION = 0.12  # the pull of a document's own cluster: more gives clean islands, and hides doubt
EPOCHS = 70
PUSHES = 6  # random documents pushed away for each link pulled: more gives looser islands


def lay_out(rows: Dense) -> Dense:
    """A point in the unit square for each unit row."""
    sample = spread_sample(len(rows), MOST_PULLED)
    random = np.random.default_rng(0)
    points = random.normal(0, 0.05, (len(sample), 2)).astype(np.float32)
    axes = principal_axes(rows[sample], 2)
    points[:, : axes.shape[1]] += 10 * axes
    graph = neighbour_graph(
        rows[sample], min(NEIGHBOURS, max(3, round(len(sample) ** 0.5 / 2)))
    ).tocoo()
    _relax(points, graph.row.astype(np.int64), graph.col.astype(np.int64))
    if len(sample) < len(rows):
        around = points[nearest(rows, 3, rows[sample])[0]]
        everywhere = np.median(around, axis=1) + random.normal(0, 0.05, (len(rows), 2))
        everywhere[sample] = points
        points = everywhere.astype(np.float32)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray((points - middle) / max(np.ptp(points, axis=0).max(), 1e-6) + 0.5, np.float32)


@kernel
def _relax(points: Dense, heads: Indices, tails: Indices) -> None:
    """Stochastic descent with a Cauchy kernel and negative sampling, as LargeVis and UMAP do it."""
    state = 1
    for epoch in range(EPOCHS):
        rate = 0.5 * (1 - epoch / EPOCHS)
        for link in range(len(heads)):
            head, other = heads[link], tails[link]
            for push in range(PUSHES + 1):
                x, y = points[head, 0] - points[other, 0], points[head, 1] - points[other, 1]
                squared = x * x + y * y
                force = 2 / ((0.1 + squared) * (1 + squared)) if push else -2 / (1 + squared)
                points[head, 0] += rate * force * x
                points[head, 1] += rate * force * y
                state = state * 48271 % 2147483647
                other = state % len(points)


def points_of(collection: Collection, view: Dense, clusters: Sequence[Cluster]) -> list[Point]:
    """Each clustered document's place, given the collection's rows."""
    cluster_of = {id: cluster.cluster for cluster in clusters for id in cluster.documents}
    groups = np.array([cluster_of[id] for id in collection.ids])
    places = lay_out(unit(view + COHESION * group_centres(view, groups)[groups]))
    return [
        Point(document.id, document.title, round(x, 4), round(y, 4), cluster_of[document.id])
        for document, (x, y) in zip(collection.documents(), places.tolist(), strict=True)
    ]
