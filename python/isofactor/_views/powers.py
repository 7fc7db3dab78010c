"""The square root and the logarithm, for noise that grows with the value. Zeros stay zeros."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.types import Floats
from .columns import sorted_columns
from .entries import by_column, entries_of, non_negative_copy
from .view import FittedView, Shape

# Among a column's positive values, the quantile that is added to all if some are zero. For small
# counts that is 1. With no zeros, this share of the least value is added, which changes little.
_LOW_QUANTILE, _SHARE_OF_LEAST = 0.1, 0.01


@dataclass(frozen=True, eq=False)
class SquareRoot(FittedView):
    name = "sqrt"
    description = "square roots"
    can_undo = True

    is_named: bool = True

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        viewed = non_negative_copy(X, self.name, self.is_named, beside)
        np.sqrt(entries_of(viewed), out=entries_of(viewed))
        return viewed

    def undo(self, rows: Floats) -> Floats:
        return np.maximum(rows, 0) ** 2


@dataclass(frozen=True, eq=False)
class Logarithm(FittedView):
    """log(1 + x / offset), which is log(x + offset) but for a shift."""

    name = "log"
    description = "logarithms"
    can_undo = True

    offsets: Annotated[Floats, "float64 w"]
    is_named: bool = True

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Logarithm":
        return cls(np.hstack([_offsets(group) for group in sorted_columns(X, beside.seed)]))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        viewed = non_negative_copy(X, self.name, self.is_named, beside)
        entries = entries_of(viewed)
        entries /= by_column(X, self.offsets)
        np.log1p(entries, out=entries)
        return viewed

    def undo(self, rows: Floats) -> Floats:
        return np.expm1(np.maximum(rows, 0)) * self.offsets

    def is_sound(self, shape: Shape) -> bool:
        return bool(self.offsets.min() > 0)


def _offsets(ascending: Floats) -> Floats:
    n, zeros = len(ascending), (ascending <= 0).sum(axis=0)
    place = np.minimum(zeros + (_LOW_QUANTILE * (n - zeros)).astype(int), n - 1)
    low = np.take_along_axis(ascending, place[None], axis=0)[0]
    offsets = np.where(zeros > 0, low, _SHARE_OF_LEAST * ascending[0])
    # The floor keeps x / offset within the range of float32.
    return np.where(offsets > 0, np.maximum(offsets, 1e-30 * ascending[-1]), 1)
