"""Sums over the rows or the columns of dense or sparse samples, in bounded memory."""

from typing import Any

import numpy as np

from .._util.types import Floats
from .matrix import SampleMatrix

_PART_ENTRIES = 1 << 22


def row_totals(values: Any) -> Floats:
    return np.asarray(values.sum(axis=1, dtype=np.float64)).ravel()


def column_moments(rows: SampleMatrix) -> tuple[Floats, Floats]:
    """Each column's mean and variance, which is exactly 0 for a constant column."""
    n, first = len(rows), next(rows.blocks(np.zeros(1, int)))[0]
    if rows.is_sparse:
        # In parts, because the sums need float64 copies of the entries.
        parts = [
            (
                rows.values.indices[at : at + _PART_ENTRIES],
                rows.values.data[at : at + _PART_ENTRIES],
            )
            for at in range(0, rows.values.nnz + 1, _PART_ENTRIES)
        ]
        means: Any = sum(np.bincount(j, x, rows.width) for j, x in parts) / n
        n_zeros = n - sum(np.bincount(j, minlength=rows.width) for j, _ in parts)
        squares = sum(np.bincount(j, (x - means[j]) ** 2, rows.width) for j, x in parts)
        variances = (squares + n_zeros * means**2) / n
    else:
        means = rows.values.mean(axis=0, dtype=np.float64)
        variances = sum(((block - means) ** 2).sum(axis=0) for block in rows.blocks()) / n
    # The mean of equal values can be off in its last digits.
    return means, np.where(variances > (1e-12 * first) ** 2, variances, 0)
