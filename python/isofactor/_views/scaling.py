"""Columns on one scale. A shift changes no distance, so the means stay, and sparse zeros too."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from scipy import sparse

from .._numerics.matrix import SampleMatrix
from .._numerics.moments import column_moments
from .._util.beside import Beside
from .._util.types import Floats
from .columns import fences, sorted_columns
from .entries import by_column, copied, entries_of
from .view import FittedView, Shape


@dataclass(frozen=True, eq=False)
class UnitVariance(FittedView):
    name = "unit variance"
    description = "columns scaled to equal spread"
    can_undo = True

    scale: Annotated[Floats, "float64 w"]

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "UnitVariance":
        """Wild cells have no say in a column's scale."""
        deviations = np.sqrt(column_moments(X)[1])
        low, high = np.hstack([fences(group) for group in sorted_columns(X, beside.seed)])
        least, greatest = (_dense(extreme(axis=0)) for extreme in (X.values.min, X.values.max))
        wild = np.flatnonzero((least < low) | (greatest > high))
        columns = X.values[:, wild].tocsc() if X.is_sparse else X.values[:, wild]
        for at, j in enumerate(wild):
            column = _dense(columns[:, [at]]).astype(np.float64)
            deviations[j] = column[(low[j] <= column) & (column <= high[j])].std()
        return cls(np.where(deviations > 0, deviations, 1))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        viewed = copied(X)
        entries = entries_of(viewed)
        entries /= by_column(X, self.scale)
        return viewed

    def undo(self, rows: Floats) -> Floats:
        return rows * self.scale

    def is_sound(self, shape: Shape) -> bool:
        return bool(self.scale.min() > 0)


def _dense(values: Any) -> Floats:
    return (values.toarray() if sparse.issparse(values) else values).ravel()
