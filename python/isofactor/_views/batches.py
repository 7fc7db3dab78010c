"""Takes out the differences between batches."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.types import Floats
from .view import FittedView


@dataclass(frozen=True, eq=False)
class Levels(FittedView):
    """Undone, rows stay at the common level."""

    name = "levels"
    layout: ClassVar = {"names": "texts b", "offsets": "float64 bw", "centre": "float64 w"}
    can_undo = True

    names: tuple[str, ...]
    offsets: Floats
    centre: Floats

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Levels":
        empty = cls((), np.empty((0, X.width)), X.values.mean(axis=0, dtype=np.float64))
        return empty.adapted(X, beside)

    def adapted(self, X: SampleMatrix, beside: Beside) -> "Levels":
        """With levels for the batches among these rows that it has not seen."""
        assert beside.batches is not None
        new = {n: rows for n, rows in beside.batches.members().items() if n not in self.names}
        offsets = [self.centre - X.values[rows].mean(axis=0) for rows in new.values()]
        return replace(self, names=(*self.names, *new), offsets=np.vstack([self.offsets, *offsets]))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        assert beside.batches is not None
        levels, values = self.adapted(X, beside), X.values.copy()
        for name, rows in beside.batches.members().items():
            values[rows] += levels.offsets[levels.names.index(name)]
        return replace(X, values=values)

    def undo(self, rows: Floats) -> Floats:
        return rows

    def describe(self) -> str:
        return f"{len(self.names):,} batches levelled"
