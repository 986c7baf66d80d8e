"""Documents as rows of a matrix: lengths, principal axes, neighbours and group sums."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csc_array, csr_array

from conspect.kernels import kernel

Dense = NDArray[np.float32]
Indices = NDArray[np.int64]
Rows = Any  # a dense array or a csr_array, with one row a document

TINY = 1e-9
POWER_STEPS = 3  # of the randomized SVD: more give truer minor axes, which grouping does not need
BLOCK = 512  # rows compared at once: memory against calls


def dense(rows: Rows) -> Dense:
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, np.float32)


def unit(rows: Rows) -> Rows:
    """The rows scaled to length one. A row of zeros stays so."""
    if not sparse.issparse(rows):
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return (rows / np.maximum(lengths, TINY)).astype(np.float32, copy=False)
    squares = csr_array((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
    return scale_rows(rows, 1 / np.maximum(np.sqrt(squares.sum(axis=1)), TINY))


def scale_rows(rows: csr_array, factors: NDArray[Any]) -> csr_array:
    return with_values(rows, rows.data * np.repeat(factors, np.diff(rows.indptr)))


def with_values(rows: csr_array, values: NDArray[Any]) -> csr_array:
    """A matrix with other values in the same cells."""
    return csr_array((values.astype(np.float32), rows.indices, rows.indptr), shape=rows.shape)


def membership(groups: Indices, count: int) -> csc_array:
    """A row for each group, with a one for each of its members."""
    cells = (np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1))
    return csc_array(cells, shape=(count, len(groups)))


def group_sums(rows: Rows, groups: Indices, count: int) -> Dense:
    members = membership(groups, count)
    return dense((members.tocsr() if sparse.issparse(rows) else members) @ rows)


def renumber(groups: Indices) -> Indices:
    """Number the groups from zero: the largest first, and equal ones by their first member."""
    _, first, inverse, sizes = np.unique(groups, True, True, True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse]


def principal_axes(rows: Rows, count: int) -> Dense:
    """The centred rows along their `count` main axes, the strongest first (LSA, for words)."""
    width = min(count + 16, *rows.shape)
    basis = np.random.default_rng(0).standard_normal((rows.shape[0], width), np.float32)
    for _ in range(POWER_STEPS):
        basis = rows @ (rows.T @ (basis - basis.mean(axis=0)))
        basis = orthonormal(basis - basis.mean(axis=0))
    image = rows.T @ basis
    variances, rotation = np.linalg.eigh(image.T @ image)
    scaled = rotation * np.sqrt(np.maximum(variances, 0))
    return np.asarray(basis @ scaled[:, ::-1][:, :count], np.float32)


def principal_directions(rows: Rows, count: int) -> Dense:
    """The matrix that takes any centred row to these rows' main axes, padded with zeros."""
    axes = principal_axes(rows, count)
    variances = (axes**2).sum(axis=0)
    directions = np.zeros((rows.shape[1], count), np.float32)
    directions[:, : axes.shape[1]] = rows.T @ (axes / np.maximum(variances, TINY))
    return directions


def orthonormal(basis: Dense) -> Dense:
    """Orthonormal columns with the same span, without the directions that are rounding noise."""
    wide = basis.astype(np.float64)
    variances, rotation = np.linalg.eigh(wide.T @ wide)
    real = variances > max(variances.max(initial=0) * 1e-10, 1e-8)
    return np.asarray(wide @ (rotation[:, real] / np.sqrt(variances[real])), np.float32)


def nearest(rows: Rows, count: int, among: Rows | None = None) -> tuple[Indices, Dense]:
    """Each row's closest rows of `among`, or else its closest other rows, with their products."""
    others = (rows if among is None else among).T
    count = min(count, others.shape[1] - (among is None))
    blocks = []
    for start in range(0, rows.shape[0], BLOCK):
        products = dense(rows[start : start + BLOCK] @ others)
        if among is None:
            np.fill_diagonal(products[:, start:], -np.inf)
        blocks.append(largest(products, count))
    return np.vstack([block[0] for block in blocks]), np.vstack([block[1] for block in blocks])


@kernel
def largest(values: Dense, count: int) -> tuple[Indices, Dense]:
    """The columns and values of each row's `count` largest cells. Earlier columns win ties."""
    columns = np.zeros((len(values), count), np.int64)
    best = np.full((len(values), count), -np.inf, np.float32)
    peaks = np.empty(count, np.float32)
    for row in range(len(values) if count else 0):
        cells, found, kept = values[row], columns[row], best[row]
        # Each of `count` stripes has a cell as large as the lowest peak, so no lower cell can win.
        peaks[:] = -np.inf
        for start in range(0, len(cells) - count + 1, count):
            stripe = cells[start : start + count]
            for at in range(count):
                peaks[at] = max(peaks[at], stripe[at])
        floor = peaks.min()
        for column in range(len(cells)):
            value = cells[column]
            if value >= floor and value > kept[count - 1]:
                at = count - 1
                while at and kept[at - 1] < value:
                    kept[at], found[at] = kept[at - 1], found[at - 1]
                    at -= 1
                kept[at], found[at] = value, column
    return columns, best


def links(columns: Indices, weights: Dense, width: int) -> csr_array:
    """A matrix with each row's weights in the given columns."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(columns), width))


def neighbour_graph(rows: Rows, count: int) -> csr_array:
    """Each row linked to its nearest, by cosine. A mutual link counts twice."""
    columns, cosines = nearest(rows, count)
    graph = links(columns, np.maximum(cosines, 1e-3), rows.shape[0])
    return graph + graph.T


def random_walk(graph: csr_array) -> csr_array:
    """The graph with rows that sum to one, so that a product with it averages over neighbours."""
    return scale_rows(graph, 1 / np.maximum(graph.sum(axis=1), TINY))


def symmetric_walk(graph: csr_array) -> csr_array:
    """The graph with each link divided by the roots of its two ends' degrees."""
    factors = np.maximum(graph.sum(axis=1), TINY) ** -0.5
    return scale_rows(with_values(graph, graph.data * factors[graph.indices]), factors)


def softmax(scores: NDArray[Any]) -> Dense:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


def spread_sample(count: int, most: int) -> Indices:
    """At most `most` of the first `count` numbers, in order, and the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
