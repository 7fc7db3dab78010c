"""Scores on the leading principal components."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._numerics.projection import ordinary_rows
from .._util import _core
from .._util.beside import Beside
from .._util.checks import check_integer
from .._util.types import Floats
from .view import FittedView, Shape

_MOST_COMPONENTS = 1000
# Axes that stand above the noise have settled by then, and each pass reads every value twice.
_ITERATIONS = 4


@dataclass(frozen=True)
class LeadingComponents:
    count: int

    def fit(self, X: SampleMatrix, beside: Beside) -> "Scores":
        count = min(check_integer("n_pcs", self.count, 1, _MOST_COMPONENTS), X.width, len(X) - 1)
        ids = ordinary_rows(X, np.arange(len(X)), beside.threads)
        centred = Centred(X, ids, beside.threads)
        axes = centred.principal_axes(min(count, len(ids)), beside.seed, _ITERATIONS)
        return Scores(centred.mean, np.ascontiguousarray(axes))


@dataclass(frozen=True, eq=False)
class Scores(FittedView):
    name = "components"
    can_undo = True

    centre: Annotated[Floats, "float64 w"]
    axes: Annotated[Floats, "float64 wk"]

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        return SampleMatrix.flat(_core.project(X.rows(), self.centre, self.axes, beside.threads)[0])

    def undo(self, rows: Floats) -> Floats:
        return rows @ self.axes.T + self.centre

    def describe(self) -> str:
        return f"{self.axes.shape[1]} principal components"

    def output_shape(self, shape: Shape) -> Shape:
        return self.axes.shape[1:]
