"""All that a fitted model keeps of its training rows, to map samples to coordinates and back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._chart import Chart, place_on_nearest
from ._gallery import WIDEST_KEPT_WHOLE, Gallery
from ._principal import Centred
from ._reduction import Reduction
from ._runtime import serial_blas
from ._samples import Samples
from ._types import Floats, Ints

_FEWEST_AXES = 32
_AXES_PER_FACTOR = 12
_ROWS_FOR_AXES = 4000
# A row this much nearer to a stray than to any chart is that stray, but for rounding.
_SAME_ROW = 1e-3
_LARGEST_COPY_BYTES = 1 << 28


@dataclass(frozen=True)
class Atlas:
    """It owns its arrays, which are dense and hold each chart's points in the chart's order."""

    reduction: Reduction | None  # If set, the charts hold projected rows.
    charts: list[Chart]
    galleries: list[Gallery]
    # Rows left out of the fit. They get their own coordinates back, and pull on no other row.
    strays: Chart | None

    def place(self, samples: Samples, threads: int) -> Floats:
        if self.reduction is not None:
            samples = self.reduction.apply(samples, threads)[0]
        return np.vstack([self._place(part.rows(), threads) for part in samples.dense_parts()])

    def lift(self, coordinates: Floats, piece: int, threads: int) -> Floats:
        return self.galleries[piece].mix(*self.charts[piece].surround(coordinates, threads))

    def _place(self, queries: _core.Rows, threads: int) -> Floats:
        placed, _, gaps = place_on_nearest(self.charts, queries, threads)
        if self.strays is not None:
            known, distances = self.strays.place(queries, threads)
            same = distances < _SAME_ROW * gaps
            placed[same] = known[same]
        return placed


@dataclass(frozen=True)
class Draft:
    """A fit's results, which still point into the rows that the user gave."""

    samples: Samples
    reduction: Reduction | None  # If set, the charts point into projected rows.
    charts: list[Chart]
    strays: Chart | None

    @serial_blas()
    def finish(self, threads: int) -> Atlas:
        reduction = self.reduction or self._find_reduction(threads)

        def owned(chart: Chart) -> Chart:
            if reduction is self.reduction:
                points = chart.samples.dense_copy(chart.ids)
            else:
                assert reduction is not None
                points = reduction.apply(self.samples, threads, chart.ids)[0].values
            return Chart.over(points, chart.coordinates, chart.periodic, chart.k)

        charts = [owned(chart) for chart in self.charts]
        if reduction is None:
            galleries = [Gallery(chart.samples.values) for chart in charts]
        else:
            galleries = [Gallery.of(self.samples, chart, threads) for chart in self.charts]
        return Atlas(reduction, charts, galleries, self.strays and owned(self.strays))

    def _find_reduction(self, threads: int) -> Reduction | None:
        count = max(_FEWEST_AXES, _AXES_PER_FACTOR * len(self.charts[0].periodic))
        if self.samples.width <= max(WIDEST_KEPT_WHOLE, count):
            return None
        fitted: Ints = np.concatenate([chart.ids for chart in self.charts])
        ids = np.random.default_rng(0).permutation(fitted)[:_ROWS_FOR_AXES]
        centred = Centred(self.samples, ids, threads)
        # Each piece spends an axis on where it lies.
        axes = centred.principal_axes(count + len(self.charts) - 1, seed=0, iterations=2)
        return Reduction(centred.mean, np.ascontiguousarray(axes))


class LazyAtlas:
    """An atlas, or a private copy of the rows that becomes one when it is first needed.

    Projecting wide rows can take longer than embedding them, and many fits are only wanted for
    their `embedding_`.
    """

    def __init__(self, content: Atlas | Draft) -> None:
        self._content = content

    @classmethod
    def later(cls, draft: Draft, threads: int) -> "LazyAtlas":
        """Puts the work off where a copy is cheap and a projection is not."""
        samples = draft.samples
        if samples.width <= WIDEST_KEPT_WHOLE or samples.nbytes > _LARGEST_COPY_BYTES:
            return cls(draft.finish(threads))
        assert draft.reduction is None
        own = samples.copy(threads)
        charts = [replace(chart, samples=own) for chart in draft.charts]
        return cls(Draft(own, None, charts, draft.strays and replace(draft.strays, samples=own)))

    def get(self, threads: int) -> Atlas:
        # No lock: threads that race here compute the same atlas.
        content = self._content
        if isinstance(content, Draft):
            content = self._content = content.finish(threads)
        return content

    def __reduce__(self) -> Any:
        return LazyAtlas, (self.get(1),)
