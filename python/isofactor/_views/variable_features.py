"""The features that vary most."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .._numerics.matrix import SampleMatrix, as_matrix
from .._numerics.moments import column_moments
from .._util.beside import Beside
from .._util.checks import check_integer
from .._util.types import Floats, Ints
from .view import FittedView, Shape

_MOST_FEATURES = 1_000_000
_GENES_PER_BIN, _MOST_BINS = 50, 20


@dataclass(frozen=True)
class MostVariable:
    count: int

    def fit(self, X: SampleMatrix, beside: Beside) -> "Selection | None":
        if check_integer("n_genes", self.count, 1, _MOST_FEATURES) >= X.width:
            return None
        return Selection(_most_variable(X, self.count), X.width)


@dataclass(frozen=True, eq=False)
class Selection(FittedView):
    """Undone, the other features are 0."""

    name = "selection"
    can_undo = True

    kept: Annotated[Ints, "int64 k"]
    width: int

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        return as_matrix(X.values[:, self.kept], 1)

    def undo(self, rows: Floats) -> Floats:
        whole = np.zeros((len(rows), self.width))
        whole[:, self.kept] = rows
        return whole

    def describe(self) -> str:
        return f"the {len(self.kept):,} most variable features"

    def output_shape(self, shape: Shape) -> Shape:
        return (len(self.kept),)

    def is_sound(self, shape: Shape) -> bool:
        return bool(0 <= self.kept.min() <= self.kept.max() < self.width == np.prod(shape))


def _most_variable(rows: SampleMatrix, count: int) -> Ints:
    """The features whose variance stands highest above that of others with a like mean."""
    means, variances = column_moments(rows)
    varying = np.flatnonzero(variances > 0)
    excess = np.full(rows.width, -np.inf)
    n_bins = np.clip(len(varying) // _GENES_PER_BIN, 1, _MOST_BINS)
    for members in np.array_split(varying[np.argsort(means[varying], kind="stable")], n_bins):
        # Within a bin, the variance of counts still grows with their mean.
        dispersion = variances[members] / (means[members] if means.min() >= 0 else 1)
        excess[members] = dispersion / np.median(dispersion) if len(members) else 0
    return np.sort(np.argsort(-excess, kind="stable")[:count])
