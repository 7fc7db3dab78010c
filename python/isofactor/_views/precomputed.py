"""Coordinates that keep given distances: landmark MDS (de Silva and Tenenbaum 2004)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.messages import Cell, Part, Setting
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from .entries import check_non_negative
from .view import FittedView, Shape

_LANDMARKS, _MOST_AXES = 1000, 128
# Shares of the largest distance that rounding may leave on the diagonal or between the two halves.
_ROUNDING = 1e-3
_VIEW = Setting("view", "precomputed")


@dataclass(frozen=True, eq=False)
class ClassicalScaling(FittedView):
    """A row holds the distances to all training rows, of which those to the landmarks are used."""

    name = "precomputed"

    landmarks: Annotated[Ints, "int64 m"]
    # Of the squared distances from each landmark to the others.
    means: Annotated[Floats, "float64 m"]
    weights: Annotated[Floats, "float64 mk"]

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "ClassicalScaling":
        _check_distances(X)
        landmarks = np.sort(random_subset(len(X), _LANDMARKS, beside.seed)).astype(np.int64)
        squared = X.values[np.ix_(landmarks, landmarks)].astype(np.float64) ** 2
        means = squared.mean(axis=0)
        values, vectors = np.linalg.eigh(-0.5 * (squared - means - means[:, None] + means.mean()))
        # Rounding, and distances that are not Euclidean, give as much above zero as below it.
        kept = np.flatnonzero(values > max(-values[0] / 2, 1e-12 * values[-1]))[::-1][:_MOST_AXES]
        if not len(kept):
            raise InputError(_VIEW, " found no coordinates: the distances are all zero, or noise.")
        return cls(landmarks, means, -0.5 * vectors[:, kept] / np.sqrt(values[kept]))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        _check_entries(X)
        squared = X.values[:, self.landmarks].astype(np.float64) ** 2
        return SampleMatrix.flat((squared - self.means) @ self.weights)

    def describe(self) -> str:
        return f"{self.weights.shape[1]} coordinates that keep the distances"

    def output_shape(self, shape: Shape) -> Shape:
        return self.weights.shape[1:]

    def is_sound(self, shape: Shape) -> bool:
        return bool(0 <= self.landmarks.min() <= self.landmarks.max() < np.prod(shape))


def _check_entries(X: SampleMatrix) -> None:
    if X.is_sparse:
        advice = " needs every distance, and X is sparse. Give a neighbour graph as "
        raise InputError(_VIEW, advice, Setting("neighbors"), ", beside the samples.")
    check_non_negative(X, _VIEW, " needs distances, which are", advice="")


def _check_distances(X: SampleMatrix) -> None:
    needs: tuple[Part, ...] = (_VIEW, " needs a square, symmetric matrix of distances, but X ")
    if X.sample_shape != (len(X),):
        raise InputError(*needs, f"has the shape {(len(X), *X.sample_shape)}.")
    _check_entries(X)
    D = X.values
    slack = _ROUNDING * D.max()
    if D.diagonal().max() > slack:
        row = int(np.argmax(D.diagonal() > slack))
        advice = ", where a distance is 0. Turn similarities into distances first."
        raise InputError(*needs, f"holds {D[row, row]:g}", Cell(row, row), advice)
    for start in range(0, len(D), _LANDMARKS):
        rows = slice(start, start + _LANDMARKS)
        for row, column in np.argwhere(np.abs(D[rows] - D[:, rows].T) > slack)[:1].tolist():
            raise InputError(*needs, "differs from its transpose", Cell(start + row, column), ".")
