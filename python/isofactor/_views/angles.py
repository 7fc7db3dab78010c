"""Columns of angles as points on circles, on which 359 degrees lie beside 1."""

from dataclasses import dataclass
from math import prod
from typing import Annotated

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.subsets import random_subset
from .._util.types import Floats
from .view import FittedView, Shape

_RADIANS, _DEGREES = 2 * np.pi, 360.0
_ROUNDING = 1.002
# A column wraps if it has this share of its rows within this share of a turn from either end.
# The tails of a normal variable that happens to lie within ±π hold a quarter as many.
_SHARE_AT_END, _NEAR_END = 0.01, 0.05
_ROWS_SEEN = 2000


@dataclass(frozen=True, eq=False)
class Angles(FittedView):
    """A circle is one turn long, so small differences keep their size and their unit."""

    name = "angles"
    description = "angles placed on circles"
    can_undo = True

    # A full turn in each column's unit, or 0 for a column that is no angle.
    turns: Annotated[Floats, "float64 w"]
    starts: Annotated[Floats, "float64 w"]  # Where its turn begins: at 0, or half a turn before.

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Angles":
        """Every column is an angle, in radians unless the values are too large for that."""
        rows = _some_rows(X)
        turn = _RADIANS if np.quantile(abs(rows), 0.99) <= _ROUNDING * _RADIANS else _DEGREES
        return cls.of(rows, np.full(X.width, turn))

    @classmethod
    def of(cls, rows: Floats, turns: Floats) -> "Angles":
        return cls(turns, np.where(rows.min(axis=0) < 0, -turns / 2, 0))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        values, at = X.dense("Reading columns as angles"), np.flatnonzero(self.turns)
        radii = self.turns[at] / _RADIANS
        viewed = np.hstack([values, radii * np.sin(values[:, at] / radii)])
        viewed[:, at] = radii * np.cos(values[:, at] / radii)
        return SampleMatrix.flat(viewed)

    def undo(self, rows: Floats) -> Floats:
        values, at = rows[:, : len(self.turns)].copy(), np.flatnonzero(self.turns)
        angles = np.arctan2(rows[:, len(self.turns) :], values[:, at]) * self.turns[at] / _RADIANS
        values[:, at] = (angles - self.starts[at]) % self.turns[at] + self.starts[at]
        return values

    def output_shape(self, shape: Shape) -> Shape:
        return (prod(shape) + int(np.count_nonzero(self.turns)),)

    def is_sound(self, shape: Shape) -> bool:
        return bool(self.turns.min() >= 0)


class WrappingAngles:
    """For the automatic choice: only the columns that are seen to wrap."""

    @staticmethod
    def fit(X: SampleMatrix, beside: Beside) -> Angles:
        rows = _some_rows(X)
        return Angles.of(rows, _turns(rows))


def has_wrapping_angles(X: SampleMatrix) -> bool:
    """Whether some column of a table reaches both ends of a turn, and passes neither."""
    return not X.is_sparse and len(X.sample_shape) == 1 and bool(_turns(_some_rows(X)).any())


def _turns(rows: Floats) -> Floats:
    least, low, high, most = np.quantile(rows, [0, _SHARE_AT_END, 1 - _SHARE_AT_END, 1], axis=0)
    turns = np.zeros(rows.shape[1])
    for turn in (_RADIANS, _DEGREES):
        middle = np.where(least < 0, 0, turn / 2)
        is_within = np.maximum(middle - least, most - middle) <= _ROUNDING * turn / 2
        reaches_ends = np.minimum(middle - low, high - middle) > (0.5 - _NEAR_END) * turn
        turns[is_within & reaches_ends] = turn
    return turns


def _some_rows(X: SampleMatrix) -> Floats:
    return X.take(random_subset(len(X), _ROWS_SEEN, 0)).dense("Reading columns as angles")
