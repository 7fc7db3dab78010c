"""The distances among each sample's points, which ignore rigid motion."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.messages import Setting
from .._util.runtime import require_memory
from .._util.types import Ints
from .view import FittedView, Shape

# Where there would be more pairs, each point gets this many random partners, or more if they fit.
_MOST_PAIRS, _FEWEST_PARTNERS = 5000, 8
_ENTRIES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class PointDistances(FittedView):
    name = "points"

    first: Annotated[Ints, "int64 p"]
    second: Annotated[Ints, "int64 p"]

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "PointDistances":
        if not _holds_points(X.sample_shape):
            raise InputError(
                Setting("view", cls.name),
                " needs an array of the shape (n, points, 2 or 3), with two points or more, but X "
                f"has the shape {(len(X), *X.sample_shape)}. Rows of x, y, z, x, y, z, ... take "
                "X.reshape(len(X), -1, 3).",
            )
        count = X.sample_shape[0]
        if count * (count - 1) // 2 <= _MOST_PAIRS:
            return cls(*np.triu_indices(count, 1))
        first = np.arange(count).repeat(max(_MOST_PAIRS // count, _FEWEST_PARTNERS))
        shifts = np.random.default_rng(beside.seed).integers(1, count, len(first))
        return cls(first, (first + shifts) % count)

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        n, pairs = len(X), len(self.first)
        require_memory(8.0 * n * pairs, f"{pairs:,} distances for each sample", "Use fewer rows.")
        points = X.dense("Distances between points").reshape(-1, *X.sample_shape)
        distances, step = np.empty((n, pairs), points.dtype), _ENTRIES_AT_ONCE // pairs + 1
        for start in range(0, n, step):
            some = points[start : start + step].astype(np.float64)
            steps = some[:, self.first] - some[:, self.second]
            distances[start : start + step] = np.linalg.norm(steps, axis=2)
        return SampleMatrix.flat(distances)

    def describe(self) -> str:
        return f"{len(self.first):,} distances between points"

    def output_shape(self, shape: Shape) -> Shape:
        return self.first.shape

    def is_sound(self, shape: Shape) -> bool:
        ends = np.r_[self.first, self.second]
        return _holds_points(shape) and bool(0 <= ends.min() <= ends.max() < shape[0])


def _holds_points(shape: Shape) -> bool:
    return len(shape) == 2 and shape[0] >= 2 and shape[1] in (2, 3)
