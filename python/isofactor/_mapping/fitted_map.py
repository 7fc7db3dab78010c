"""All that a fitted model keeps of its training rows, to map samples to coordinates and back."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._numerics.matrix import SampleMatrix
from .._numerics.packing import Packed
from .._numerics.principal import Centred, require_axes_memory
from .._numerics.projection import Projection
from .._util.runtime import serial_blas
from .._util.types import Bools, Floats, Ints
from .interpolator import Interpolator, place_on_nearest
from .inverse_map import WIDEST_KEPT_WHOLE, InverseMap

_FEWEST_AXES = 32
_AXES_PER_FACTOR = 12
_ROWS_FOR_AXES = 4000
# A row this much nearer to a stray than to any chart is that stray, but for rounding.
_SAME_ROW = 1e-3
_OUTLIER_MARGIN = 1.5
_LARGEST_COPY_BYTES = 1 << 28


class Placement(NamedTuple):
    coordinates: Floats
    piece: Ints
    outliers: Bools


@dataclass(frozen=True)
class LeftOut:
    """Rows left out of the fit. They get their own results back, and pull on no other row."""

    interpolator: Interpolator
    piece: Ints
    outliers: Bools


@dataclass(frozen=True)
class FittedMap:
    """It owns its arrays, which are dense and hold each chart's points in the chart's order."""

    projection: Projection | None  # If set, the charts hold projected rows.
    largest_residual: float  # The most that the projection leaves out of a fitted row.
    interpolators: list[Interpolator]
    inverses: list[InverseMap]
    left_out: LeftOut | None
    reaches: Floats | None = None  # The charts', if they have been measured already.

    def for_workers(self, threads: int) -> "FittedMap":
        """Only what `place` needs, with what every call would measure again."""
        return replace(self, inverses=[], reaches=self.measure_reaches(threads))

    def place(self, samples: SampleMatrix, threads: int, *, judge: bool = False) -> Placement:
        """New rows are marked as outliers only with `judge`, which costs a further search."""
        residuals: Floats = np.zeros(len(samples))
        if self.projection is not None:
            samples, residuals = self.projection.apply(samples, threads)
        elif samples.is_sparse:  # They are narrow, or there would be a projection.
            samples = SampleMatrix(samples.values.toarray(), samples.sample_shape)
        coordinates, piece, gaps = place_on_nearest(self.interpolators, samples.rows(), threads)
        outliers = np.zeros(len(samples), bool)
        if judge:
            reach = self.measure_reaches(threads)[piece]
            outliers |= gaps > _OUTLIER_MARGIN * reach
            outliers |= residuals > _OUTLIER_MARGIN * self.largest_residual + reach
        if self.left_out is not None:
            known = self.left_out.interpolator
            distances, nearest = _core.nearest_neighbors(known.rows, samples.rows(), 1, threads)
            same = distances[:, 0] < _SAME_ROW * gaps
            stray = nearest[same, 0]
            coordinates[same] = known.coordinates[stray]
            piece[same], outliers[same] = self.left_out.piece[stray], self.left_out.outliers[stray]
        return Placement(coordinates, piece, outliers)

    def lift(self, coordinates: Floats, piece: int, threads: int) -> Floats:
        return self.inverses[piece].mix(*self.interpolators[piece].surround(coordinates, threads))

    def measure_reaches(self, threads: int) -> Floats:
        if self.reaches is not None:
            return self.reaches
        return np.array([interpolator.reach(threads) for interpolator in self.interpolators])


@dataclass(frozen=True)
class Draft:
    """A fit's results. Its charts' ids are rows of `samples`, which the user may still hold."""

    samples: SampleMatrix
    projection: Projection | None  # The one that the fit worked in, if any.
    interpolators: list[Interpolator]
    left_out: LeftOut | None

    def over(self, samples: SampleMatrix) -> "Draft":
        """The same, with no reference left to the old samples."""
        interpolators = [
            replace(interpolator, samples=samples) for interpolator in self.interpolators
        ]
        left_out = self.left_out
        if left_out is not None:
            left_out = replace(
                left_out, interpolator=replace(left_out.interpolator, samples=samples)
            )
        return Draft(samples, self.projection, interpolators, left_out)

    @serial_blas()
    def finish(self, threads: int) -> FittedMap:
        projection = self.projection or self._find_projection(threads)

        def owned(interpolator: Interpolator) -> tuple[Interpolator, float]:
            if projection is None:
                points, residual = self.samples.dense_copy(interpolator.ids), 0.0
            else:
                projected, residuals = projection.apply(self.samples, threads, interpolator.ids)
                points, residual = projected.values, float(residuals.max())
            return Interpolator.over(
                points, interpolator.coordinates, interpolator.periodic, interpolator.k
            ), residual

        interpolators, residuals = zip(*map(owned, self.interpolators), strict=True)
        if projection is None:
            inverses = [InverseMap(interpolator.samples.values) for interpolator in interpolators]
        else:
            inverses = [
                InverseMap.of(self.samples, interpolator, threads)
                for interpolator in self.interpolators
            ]
        left_out = self.left_out and replace(
            self.left_out, interpolator=owned(self.left_out.interpolator)[0]
        )
        return FittedMap(projection, max(residuals), list(interpolators), inverses, left_out)

    def _find_projection(self, threads: int) -> Projection | None:
        count = max(_FEWEST_AXES, _AXES_PER_FACTOR * len(self.interpolators[0].periodic))
        if self.samples.width <= max(WIDEST_KEPT_WHOLE, count):
            return None
        fitted: Ints = np.concatenate([interpolator.ids for interpolator in self.interpolators])
        ids = np.random.default_rng(0).permutation(fitted)[:_ROWS_FOR_AXES]
        centred = Centred(self.samples, ids, threads)
        # Each piece spends an axis on where it lies.
        axes = centred.principal_axes(count + len(self.interpolators) - 1, seed=0, iterations=2)
        return Projection.onto(centred.mean, axes)


class LazyMap:
    """An atlas, or a private copy of the rows that becomes one when it is first needed.

    Projecting wide rows can take longer than embedding them, and many fits are only wanted for
    their `embedding_`.
    """

    def __init__(self, content: FittedMap | tuple[Draft, Packed]) -> None:
        self._content = content

    @classmethod
    def of(cls, draft: Draft, packed: Packed | None, threads: int) -> "LazyMap":
        """`packed` is what `pack_if_cheap` gave for the draft's rows."""
        return cls(
            draft.finish(threads) if packed is None else (draft.over(packed.samples), packed)
        )

    def get(self, threads: int) -> FittedMap:
        # No lock: threads that race here compute the same atlas.
        content = self._content
        if not isinstance(content, FittedMap):
            draft, packed = content
            content = self._content = draft.over(packed.unpacked()).finish(threads)
        return content

    def __reduce__(self) -> Any:
        return LazyMap, (self.get(1),)


def pack_if_cheap(samples: SampleMatrix, threads: int) -> Packed | None:
    """The copy that lets a model put off its projection, unless the projection is the cheaper."""
    if samples.width <= WIDEST_KEPT_WHOLE or samples.nbytes > _LARGEST_COPY_BYTES:
        return None
    require_axes_memory(samples.width, min(_FEWEST_AXES, len(samples)))
    return Packed.of(samples, threads)
