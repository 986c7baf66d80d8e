"""Weighting and smoothing, as Turney and Pantel describe them for any matrix."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from conspect.algebra.axes import principal_axes
from conspect.numeric import TINY, Dense, unit

CONTEXT_SMOOTHING = 0.75  # below 1, a rare context surprises less, and so counts less
SINGULAR_POWER = 0.5  # lower gives the minor dimensions, which hold finer meaning, more say
POWER_STEPS = 8  # of the SVD: those minor dimensions are the last to settle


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


def reduced(matrix: csr_array, dimensions: int) -> Dense:
    """Unit rows of a truncated singular value decomposition."""
    if not matrix.nnz:
        return np.zeros((matrix.shape[0], 1), np.float32)
    axes = principal_axes(matrix, dimensions, centred=False, steps=POWER_STEPS)
    singular = np.maximum(np.linalg.norm(axes, axis=0), TINY)
    return unit(axes * singular ** (SINGULAR_POWER - 1))
