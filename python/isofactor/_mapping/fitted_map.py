"""All that a fitted model keeps of its training rows, to map samples to coordinates and back."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._numerics.projection import Projection
from .._util import _core
from .._util.types import Bools, Floats, Ints
from .interpolator import RIVAL_POINTS, Interpolator, place_on_nearest, place_on_sheets, rows_near
from .inverse_map import InverseMap, RowMixer
from .kinds import Kinds

# A row this much nearer to a left-out row than to any fitted one is that row, but for rounding.
_SAME_ROW = 1e-3
OUTLIER_MARGIN = 1.5


class Placement(NamedTuple):
    coordinates: Floats
    piece: Ints
    outliers: Bools
    scores: Floats | None = None  # They cost a further search, so only the command asks for them.


@dataclass(frozen=True)
class LeftOut:
    """Rows left out of the fit. They get their own results back, and pull on no other row."""

    interpolator: Interpolator
    piece: Ints
    outliers: Bools


@dataclass(frozen=True)
class FittedMap:
    """It owns its arrays, which are dense and hold each piece's points in order."""

    projection: Projection | None  # If set, the interpolators hold projected rows.
    largest_residual: float  # The most that the projection leaves out of a fitted row.
    interpolators: list[Interpolator]
    inverses: list[InverseMap]
    left_out: LeftOut | None
    is_aligned: bool = False  # Whether the pieces have one set of factors.

    @property
    def kinds(self) -> list[Kinds]:
        """Of each piece."""
        return [interpolator.kinds for interpolator in self.interpolators]

    @property
    def reaches(self) -> Floats:
        return np.array([interpolator.reach for interpolator in self.interpolators])

    def for_workers(self) -> "FittedMap":
        """Only what `place` needs."""
        _ = self.reaches  # The pieces keep them, so that no worker measures them again.
        return replace(self, inverses=[])

    def place(self, samples: SampleMatrix, threads: int, *, judge: bool = False) -> Placement:
        """New rows are marked as outliers only with `judge`, which costs a further search."""
        samples, residuals = self._projected(samples, threads)
        if self.is_aligned:
            coordinates, piece, gaps = place_on_sheets(self.interpolators, samples, threads)
        else:
            coordinates, piece, gaps = place_on_nearest(self.interpolators, samples.rows(), threads)
        outliers = np.zeros(len(samples), bool)
        if judge:
            reach = self.reaches[piece]
            outliers |= gaps > OUTLIER_MARGIN * reach
            outliers |= residuals > OUTLIER_MARGIN * self.largest_residual + reach
        if self.left_out is not None:
            known = self.left_out.interpolator
            distances, nearest = _core.nearest_neighbors(known.rows, samples.rows(), 1, threads)
            same = distances[:, 0] < _SAME_ROW * gaps
            twin = nearest[same, 0]
            coordinates[same] = known.coordinates[twin]
            piece[same], outliers[same] = self.left_out.piece[twin], self.left_out.outliers[twin]
        return Placement(coordinates, piece, outliers)

    def score(self, samples: SampleMatrix, threads: int) -> Floats:
        """Minus each row's distance from the closest piece, in units of that piece's spacing."""
        samples, residuals = self._projected(samples, threads)
        least = np.full(len(samples), np.inf)
        for number, rows in rows_near(self.interpolators, samples.rows(), RIVAL_POINTS, threads):
            own = self.interpolators[number]
            distances = np.hypot(own.remoteness(samples.rows(rows), threads), residuals[rows])
            unit = np.hypot(own.reach, self.largest_residual)
            least[rows] = np.minimum(least[rows], distances / unit)
        return -least

    def rescaled(self, centres: Floats, scales: Floats) -> "FittedMap":
        """With a centre and a scale for each factor of each piece."""
        pieces = list(map(Interpolator.rescaled, self.interpolators, centres, scales))
        left_out = self.left_out
        if left_out is not None:
            moved = left_out.interpolator.rescaled(centres[left_out.piece], scales[left_out.piece])
            left_out = replace(left_out, interpolator=moved)
        return replace(self, interpolators=pieces, left_out=left_out)

    def lift(self, coordinates: Floats, piece: int, threads: int) -> Floats:
        return RowMixer(self.interpolators[piece], self.inverses[piece]).lift(coordinates, threads)

    def _projected(self, samples: SampleMatrix, threads: int) -> tuple[SampleMatrix, Floats]:
        """Dense rows as the interpolators hold them, and how far each lay off the axes."""
        if self.projection is not None:
            return self.projection.apply(samples, threads)
        if samples.is_sparse:  # They are narrow, or there would be a projection.
            samples = SampleMatrix(samples.values.toarray(), samples.sample_shape)
        return samples, np.zeros(len(samples))
