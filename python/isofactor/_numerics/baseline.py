"""Where each column's values lie, in a few figures that gaps and wild cells do not move."""

from dataclasses import dataclass

import numpy as np

from .._util.types import Floats, Ints
from .matrix import SampleMatrix

_LEVELS = np.array([0.005, 0.25, 0.5, 0.75, 0.995])
_FEWEST_ROWS, _MOST_ROWS = 200, 2000
_QUICK_VALUES = 100_000
FIGURES = len(_LEVELS) + 3


@dataclass(frozen=True)
class Baseline:
    figures: Floats  # The quantiles; the mean and deviation within the outer two; the count.

    @classmethod
    def of(cls, rows: Floats) -> "Baseline":
        """NaN is a gap. A column of nothing else gets zeros."""
        ascending = np.sort(rows.T.astype(np.float64, order="C"), axis=1).T
        known = ~np.isnan(ascending)
        counts = known.sum(axis=0)
        places = np.rint(np.outer(_LEVELS, np.maximum(counts - 1, 0))).astype(int)
        quantiles = np.nan_to_num(np.take_along_axis(ascending, places, axis=0))
        clipped, n = ascending.clip(quantiles[0], quantiles[-1]), np.maximum(counts, 1)
        mean = clipped.sum(axis=0, where=known) / n
        deviation = np.sqrt(((clipped - mean) ** 2).sum(axis=0, where=known) / n)
        return cls(np.vstack([quantiles, mean, deviation * (quantiles[-1] > quantiles[0]), counts]))

    @property
    def low(self) -> Floats:
        return self.figures[0]

    @property
    def median(self) -> Floats:
        return self.figures[2]

    @property
    def high(self) -> Floats:
        return self.figures[4]

    @property
    def spread(self) -> Floats:
        """Between the quartiles."""
        return self.figures[3] - self.figures[1]

    @property
    def mean(self) -> Floats:
        return self.figures[5]

    @property
    def deviation(self) -> Floats:
        return self.figures[6]

    @property
    def count(self) -> Floats:
        return self.figures[7]


def quick_baseline(samples: SampleMatrix) -> Baseline | None:
    """Only of a table so narrow that it adds no time to a fit."""
    if len(samples.sample_shape) > 1 or samples.width * _FEWEST_ROWS > _QUICK_VALUES:
        return None
    rows = rows_to_summarise(len(samples), samples.width, _QUICK_VALUES)
    return Baseline.of(samples.dense_copy(rows))


def rows_to_summarise(n: int, width: int, values: int) -> Ints:
    """Ascending and random, since even steps could fall in time with a cycle."""
    count = int(np.clip(values // width, _FEWEST_ROWS, _MOST_ROWS))
    return np.sort(np.random.default_rng(0).choice(n, min(n, count), replace=False))
