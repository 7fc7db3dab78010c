"""Each value's rank in its column, which no monotonic change of units alters."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.types import Floats
from .columns import sorted_columns
from .view import FittedView, Shape

# Quantiles that are kept of each column: as many as the budget for all columns allows.
_FEWEST, _MOST, _BUDGET = 101, 1001, 1 << 18


@dataclass(frozen=True, eq=False)
class Quantiles(FittedView):
    """Ranks are interpolated among the training rows' quantiles, and counted from that of 0."""

    name = "rank"
    layout: ClassVar = {"quantiles": "float64 wq"}

    quantiles: Floats

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Quantiles":
        count, kept = int(np.clip(_BUDGET // X.width, _FEWEST, _MOST)), []
        for group in sorted_columns(X, beside.seed):
            kept.append(group[np.linspace(0, len(group) - 1, count).round().astype(int)].T)
        return cls(np.vstack(kept))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        if X.is_sparse:
            by_column = X.values.tocsc()
            columns = np.split(by_column.data, by_column.indptr[1:-1])
        else:
            columns = by_column = X.values.T.copy()
        for column, quantiles in zip(columns, self.quantiles, strict=True):
            # Equal quantiles share the middle of their levels, so that ties stay ties.
            starts = np.flatnonzero(np.diff(quantiles, prepend=-np.inf))
            knots = quantiles[starts]
            levels = (starts + np.diff(starts, append=len(quantiles)) / 2) / len(quantiles)
            column[:] = np.interp(column, knots, levels) - np.interp(0, knots, levels)
        return replace(X, values=by_column.tocsr() if X.is_sparse else by_column.T.copy())

    def describe(self) -> str:
        return "ranks within each column"

    def is_sound(self, shape: Shape) -> bool:
        return bool((np.diff(self.quantiles, axis=1) >= 0).all())
