"""Weighting, smoothing and clustering, as Turney and Pantel describe them for any matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from conspect.numeric import unit

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Vectors = NDArray[np.float32]

CONTEXT_SMOOTHING = 0.75  # below 1, a rare context surprises less, and so counts less
SINGULAR_POWER = 0.5  # lower gives the minor dimensions, which hold finer meaning, more say
RESTARTS = 4  # of k-means: more give tighter clusters, more slowly


def count_matrix(
    rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> csr_array:
    """How often each cell is named."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def ppmi(counts: csr_array) -> csr_array:
    """Positive pointwise mutual information, with Pantel and Lin's discount for rare events."""
    cells = counts.tocoo(copy=True)
    row_totals, column_totals = counts.sum(axis=1)[cells.row], counts.sum(axis=0)
    smoothed = column_totals**CONTEXT_SMOOTHING
    information = np.log(cells.data / row_totals * smoothed.sum() / smoothed[cells.col])
    rarer = np.minimum(row_totals, column_totals[cells.col])
    cells.data = np.maximum(information, 0) * cells.data / (cells.data + 1) * rarer / (rarer + 1)
    cells.eliminate_zeros()
    return cells.tocsr()


def unit_rows(matrix: csr_array) -> csr_array:
    """A sparse matrix with rows of length 1, or 0."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return matrix.multiply(1 / np.maximum(lengths, 1e-9)[:, None]).tocsr()


def reduced(matrix: csr_array, dimensions: int) -> Vectors:
    """Unit rows of a truncated singular value decomposition."""
    if not matrix.nnz:
        return np.zeros((matrix.shape[0], 1), np.float32)
    if min(matrix.shape) <= 2 * dimensions:  # too small for the sparse solver
        left, singular, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    else:
        from scipy.sparse.linalg import svds

        start = np.random.default_rng(0).standard_normal(min(matrix.shape))
        left, singular, _ = svds(matrix, dimensions, v0=start, tol=1e-3)
    filled = np.diff(matrix.indptr)[:, None] > 0  # rounding must not give an empty row a direction
    return unit(filled * left[:, :dimensions] * singular[:dimensions] ** SINGULAR_POWER)


def clusters(vectors: Vectors, k: int) -> tuple[NDArray[np.intp], Vectors]:
    """k-means over unit vectors: each one's cluster, largest first, and the unit centres."""
    import warnings

    from scipy.cluster.vq import kmeans2

    k = min(k, len(np.unique(vectors.round(4), axis=0)))
    with warnings.catch_warnings(action="ignore"):  # about an empty cluster, which is dropped below
        runs = [kmeans2(vectors, k, 15, minit="++", seed=seed) for seed in range(RESTARTS)]
    centres, groups = min(runs, key=lambda run: float(np.square(vectors - run[0][run[1]]).sum()))
    sizes = np.bincount(groups, minlength=k)
    order = np.argsort(-sizes, kind="stable")
    return np.argsort(order)[groups], unit(centres[order[sizes[order] > 0]])
