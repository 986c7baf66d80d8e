"""Each row's nearest rows, and the graph that they make."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from conspect.algebra.rows import links, scale_rows, with_values
from conspect.algebra.threads import in_threads
from conspect.native import native
from conspect.numeric import TINY, Dense, Indices

BLOCK = 512  # rows compared at once: memory against calls


def nearest(
    rows: Dense, count: int, among: Dense | None = None, jobs: int | None = 1
) -> tuple[Indices, Dense]:
    """Each row's closest rows of `among`, or else its closest other rows, with their products."""
    others = (rows if among is None else among).T
    count = min(count, others.shape[1] - (among is None))

    def block(start: int) -> tuple[Indices, Dense]:
        products = rows[start : start + BLOCK] @ others
        if among is None:
            np.fill_diagonal(products[:, start:], -np.inf)
        return largest(products, count)

    columns, products = zip(*in_threads(block, range(0, len(rows), BLOCK), jobs), strict=True)
    return np.vstack(columns), np.vstack(products)


def largest(values: Dense, count: int) -> tuple[Indices, Dense]:
    """The columns and values of each row's `count` largest cells. Earlier columns win ties."""
    columns = np.zeros((len(values), count), np.int64)
    best = np.full((len(values), count), -np.inf, np.float32)
    if count:
        _largest(np.ascontiguousarray(values), np.empty(count, np.float32), (columns, best))
    return columns, best


@native
def _largest(values: Dense, peaks: Dense, out: tuple[Indices, Dense]) -> None:
    (columns, best), count = out, len(peaks)
    for row in range(len(values)):
        cells, found, kept = values[row], columns[row], best[row]
        # Each of `count` stripes has a cell as large as the lowest peak, so no lower cell can win.
        peaks[:] = -np.inf
        for start in range(0, len(cells) - count + 1, count):
            stripe = cells[start : start + count]
            for at in range(count):
                peaks[at] = max(peaks[at], stripe[at])
        floor = peaks[0]
        for peak in peaks:
            floor = min(floor, peak)
        for column in range(len(cells)):
            value = cells[column]
            if value >= floor and value > kept[count - 1]:
                at = count - 1
                while at and kept[at - 1] < value:
                    kept[at], found[at] = kept[at - 1], found[at - 1]
                    at -= 1
                kept[at], found[at] = value, column


def neighbour_graph(rows: Dense, count: int, jobs: int | None = 1, power: int = 1) -> csr_array:
    """Each row linked to its nearest, by that power of their cosine. A mutual link counts twice."""
    columns, cosines = nearest(rows, count, jobs=jobs)
    graph = links(columns, np.maximum(cosines, 1e-2) ** power, rows.shape[0])
    return graph + graph.T


def random_walk(graph: csr_array) -> csr_array:
    """The graph with rows that sum to one, so that a product with it averages over neighbours."""
    return scale_rows(graph, 1 / np.maximum(graph.sum(axis=1), TINY))


def symmetric_walk(graph: csr_array) -> csr_array:
    """The graph with each link divided by the roots of its two ends' degrees."""
    factors = np.maximum(graph.sum(axis=1), TINY) ** -0.5
    return scale_rows(with_values(graph, graph.data * factors[graph.indices]), factors)
