"""All that a fitted model keeps of its training rows, to map samples to coordinates and back."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._chart import Chart, place_on_nearest
from ._gallery import WIDEST_KEPT_WHOLE, Gallery
from ._packing import Packed
from ._principal import Centred, require_axes_memory
from ._reduction import Reduction
from ._runtime import serial_blas
from ._samples import Samples
from ._types import Bools, Floats, Ints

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
class Strays:
    """Rows left out of the fit. They get their own results back, and pull on no other row."""

    chart: Chart
    piece: Ints
    outliers: Bools


@dataclass(frozen=True)
class Atlas:
    """It owns its arrays, which are dense and hold each chart's points in the chart's order."""

    reduction: Reduction | None  # If set, the charts hold projected rows.
    largest_residual: float  # The most that the projection leaves out of a fitted row.
    charts: list[Chart]
    galleries: list[Gallery]
    strays: Strays | None
    reaches: Floats | None = None  # The charts', if they have been measured already.

    def for_workers(self, threads: int) -> "Atlas":
        """Only what `place` needs, with what every call would measure again."""
        return replace(self, galleries=[], reaches=self.measure_reaches(threads))

    def place(self, samples: Samples, threads: int, *, judge: bool = False) -> Placement:
        """New rows are marked as outliers only with `judge`, which costs a further search."""
        residuals: Floats = np.zeros(len(samples))
        if self.reduction is not None:
            samples, residuals = self.reduction.apply(samples, threads)
        elif samples.is_sparse:  # They are narrow, or there would be a projection.
            samples = Samples(samples.values.toarray(), samples.sample_shape)
        coordinates, piece, gaps = place_on_nearest(self.charts, samples.rows(), threads)
        outliers = np.zeros(len(samples), bool)
        if judge:
            reach = self.measure_reaches(threads)[piece]
            outliers |= gaps > _OUTLIER_MARGIN * reach
            outliers |= residuals > _OUTLIER_MARGIN * self.largest_residual + reach
        if self.strays is not None:
            known = self.strays.chart
            distances, nearest = _core.nearest_neighbors(known.rows, samples.rows(), 1, threads)
            same = distances[:, 0] < _SAME_ROW * gaps
            stray = nearest[same, 0]
            coordinates[same] = known.coordinates[stray]
            piece[same], outliers[same] = self.strays.piece[stray], self.strays.outliers[stray]
        return Placement(coordinates, piece, outliers)

    def lift(self, coordinates: Floats, piece: int, threads: int) -> Floats:
        return self.galleries[piece].mix(*self.charts[piece].surround(coordinates, threads))

    def measure_reaches(self, threads: int) -> Floats:
        if self.reaches is not None:
            return self.reaches
        return np.array([chart.reach(threads) for chart in self.charts])


@dataclass(frozen=True)
class Draft:
    """A fit's results. Its charts' ids are rows of `samples`, which the user may still hold."""

    samples: Samples
    reduction: Reduction | None  # The one that the fit worked in, if any.
    charts: list[Chart]
    strays: Strays | None

    def over(self, samples: Samples) -> "Draft":
        """The same, with no reference left to the old samples."""
        charts = [replace(chart, samples=samples) for chart in self.charts]
        strays = self.strays
        if strays is not None:
            strays = replace(strays, chart=replace(strays.chart, samples=samples))
        return Draft(samples, self.reduction, charts, strays)

    @serial_blas()
    def finish(self, threads: int) -> Atlas:
        reduction = self.reduction or self._find_reduction(threads)

        def owned(chart: Chart) -> tuple[Chart, float]:
            if reduction is None:
                points, residual = self.samples.dense_copy(chart.ids), 0.0
            else:
                projected, residuals = reduction.apply(self.samples, threads, chart.ids)
                points, residual = projected.values, float(residuals.max())
            return Chart.over(points, chart.coordinates, chart.periodic, chart.k), residual

        charts, residuals = zip(*map(owned, self.charts), strict=True)
        if reduction is None:
            galleries = [Gallery(chart.samples.values) for chart in charts]
        else:
            galleries = [Gallery.of(self.samples, chart, threads) for chart in self.charts]
        strays = self.strays and replace(self.strays, chart=owned(self.strays.chart)[0])
        return Atlas(reduction, max(residuals), list(charts), galleries, strays)

    def _find_reduction(self, threads: int) -> Reduction | None:
        count = max(_FEWEST_AXES, _AXES_PER_FACTOR * len(self.charts[0].periodic))
        if self.samples.width <= max(WIDEST_KEPT_WHOLE, count):
            return None
        fitted: Ints = np.concatenate([chart.ids for chart in self.charts])
        ids = np.random.default_rng(0).permutation(fitted)[:_ROWS_FOR_AXES]
        centred = Centred(self.samples, ids, threads)
        # Each piece spends an axis on where it lies.
        axes = centred.principal_axes(count + len(self.charts) - 1, seed=0, iterations=2)
        return Reduction.onto(centred.mean, axes)


class LazyAtlas:
    """An atlas, or a private copy of the rows that becomes one when it is first needed.

    Projecting wide rows can take longer than embedding them, and many fits are only wanted for
    their `embedding_`.
    """

    def __init__(self, content: Atlas | tuple[Draft, Packed]) -> None:
        self._content = content

    @classmethod
    def of(cls, draft: Draft, packed: Packed | None, threads: int) -> "LazyAtlas":
        """`packed` is what `pack_if_cheap` gave for the draft's rows."""
        return cls(
            draft.finish(threads) if packed is None else (draft.over(packed.samples), packed)
        )

    def get(self, threads: int) -> Atlas:
        # No lock: threads that race here compute the same atlas.
        content = self._content
        if not isinstance(content, Atlas):
            draft, packed = content
            content = self._content = draft.over(packed.unpacked()).finish(threads)
        return content

    def __reduce__(self) -> Any:
        return LazyAtlas, (self.get(1),)


def pack_if_cheap(samples: Samples, threads: int) -> Packed | None:
    """The copy that lets a model put off its projection, unless the projection is the cheaper."""
    if samples.width <= WIDEST_KEPT_WHOLE or samples.nbytes > _LARGEST_COPY_BYTES:
        return None
    require_axes_memory(samples.width, min(_FEWEST_AXES, len(samples)))
    return Packed.of(samples, threads)
