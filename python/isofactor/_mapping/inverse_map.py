"""The samples that `inverse_transform` mixes: whole if they are narrow, else projected."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._numerics.projection import Projection
from .._util import _core
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from .interpolator import Interpolator

WIDEST_KEPT_WHOLE = 64
_MOST_AXES = 512
ROWS_FOR_AXES = 4000
_ROWS_AT_ONCE = 16_384
# Shares of the variance: no further block of axes is sought for the first, nor an axis kept for
# the second.
_TOLERABLE_LOSS = 1e-2
_NEGLIGIBLE_LOSS = 1e-4
_LEAST_SMOOTHNESS = 0.3


@dataclass(frozen=True)
class Basis:
    """A sample is `centre + unit * scores @ axes.T`. The unit keeps scores in float32's range."""

    centre: Floats
    axes: Floats
    unit: float


@dataclass(frozen=True)
class InverseMap:
    rows: Floats  # One for each fitted point: its sample, or its scores if there is a basis.
    basis: Basis | None = None

    @classmethod
    def of(
        cls,
        samples: SampleMatrix,
        interpolator: Interpolator,
        threads: int,
        first: tuple[Projection, Floats] | None = None,
    ) -> "InverseMap":
        """`first` has axes to start with, which a file then holds only once, and their scores."""
        if samples.width <= WIDEST_KEPT_WHOLE:
            return cls(samples.dense_copy(interpolator.ids))
        basis = _find_basis(samples, interpolator, threads, first[0] if first else None)
        rows, given = np.empty((len(interpolator.ids), basis.axes.shape[1]), np.float32), 0
        if first is not None:
            (projection, scores), given = first, first[1].shape[1]
            shift = (projection.centre - basis.centre) @ projection.axes
            rows[:, :given] = (scores + shift) / basis.unit
        axes = basis.axes[:, given:].astype(np.float64, order="C") / basis.unit
        for start in range(0, len(rows) if axes.size else 0, _ROWS_AT_ONCE):
            some = samples.rows(interpolator.ids[part := slice(start, start + _ROWS_AT_ONCE)])
            rows[part, given:] = _core.project(some, basis.centre, axes, threads)[0]
        return cls(rows, basis)

    @classmethod
    def of_scores(cls, scores: Floats, projection: Projection) -> "InverseMap":
        unit = float(np.abs(scores).max())
        return cls(
            (scores / unit).astype(np.float32), Basis(projection.centre, projection.axes, unit)
        )

    def mix(self, points: Ints, weights: Floats) -> Floats:
        """A flat sample for each row of points and their weights."""
        used, columns = np.unique(points, return_inverse=True)
        starts = np.arange(len(points) + 1) * points.shape[1]
        mixer = sparse.csr_array(
            (weights.ravel(), columns.ravel(), starts), (len(points), len(used))
        )
        mixed = mixer @ self.rows[used]
        if self.basis is not None:
            mixed = (mixed * self.basis.unit) @ self.basis.axes.T
            mixed += self.basis.centre
        return mixed


@dataclass(frozen=True)
class RowMixer:
    """Samples for factors, from the fitted rows whose factors are nearest."""

    interpolator: Interpolator  # Only its coordinates are used.
    inverse: InverseMap

    @classmethod
    def of(cls, samples: SampleMatrix, fitted: Interpolator, threads: int) -> "RowMixer":
        known = Interpolator.over(fitted.coordinates, fitted.coordinates, fitted.kinds, fitted.k)
        return cls(known, InverseMap.of(samples, fitted, threads))

    def lift(self, coordinates: Floats, threads: int) -> Floats:
        return self.inverse.mix(*self.interpolator.surround(coordinates, threads))


def _find_basis(
    samples: SampleMatrix, interpolator: Interpolator, threads: int, first: Projection | None
) -> Basis:
    """Adds principal axes until little variance is left, or what is left is noise."""
    points = random_subset(len(interpolator.ids), ROWS_FOR_AXES, 0)
    centred = Centred(samples, interpolator.ids[points], threads)
    places = _core.Rows.dense(interpolator.kinds.euclidean(interpolator.coordinates[points]))
    beside = _core.nearest_neighbors(places, None, 1, threads)[1][:, 0]
    kept, unit = list[Floats](), 0.0
    # An axis takes the room of four rows of bytes, and a model should be smaller than its images.
    most = int(np.clip(len(interpolator.ids) // 5, WIDEST_KEPT_WHOLE, _MOST_AXES))
    for axes, scores, lost in centred.blocks_of_axes(most, first.axes if first else None):
        is_given = first is not None and not kept
        count = None if is_given else 1 + int((lost > _NEGLIGIBLE_LOSS).sum())
        kept.append(axes[:, :count].astype(np.float32))
        unit = max(unit, float(np.abs(scores).max()))
        # Scores that differ between neighbours in the factors would only average out in a mix.
        weakest = scores[:, scores.shape[1] // 2 :]
        is_noise = (weakest * weakest[beside]).sum() < _LEAST_SMOOTHNESS * (weakest**2).sum()
        is_short = is_given and axes.shape[1] < WIDEST_KEPT_WHOLE
        if lost[-1] < (_NEGLIGIBLE_LOSS if is_short else _TOLERABLE_LOSS) or is_noise:
            break
    return Basis(centred.mean, np.hstack(kept), unit or 1.0)
