"""Each value's rank in its column, which no monotonic change of units alters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.beside import Beside
from .._util.types import Floats
from .columns import sorted_columns
from .entries import by_column, entries_of, with_entries
from .view import FittedView, Shape

# Quantiles that are kept of each column: as many as the budget for all columns allows.
_FEWEST, _MOST, _BUDGET = 101, 1001, 1 << 18
# A value is wild at this many spans from the median, and further out if the tails are heavy.
_WILD_SPANS, _LEVELS = 4, (0.005, 0.02, 0.5, 0.98, 0.995)


@dataclass(frozen=True, eq=False)
class Quantiles(FittedView):
    """Ranks are interpolated among the training rows' quantiles, and counted from that of 0."""

    name = "rank"
    description = "ranks within each column"
    hides = True

    quantiles: Annotated[Floats, "float64 wq"]

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Quantiles":
        count, kept = int(np.clip(_BUDGET // X.width, _FEWEST, _MOST)), []
        for group in sorted_columns(X, beside.seed):
            kept.append(group[np.linspace(0, len(group) - 1, count).round().astype(int)].T)
        return cls(np.vstack(kept))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        return with_entries(X, _core.interpolated_ranks(X.rows(), self.quantiles, beside.threads))

    def readings(self, X: SampleMatrix, beside: Beside) -> Iterator[SampleMatrix]:
        """A wild value gets a rank beyond all others."""
        median, limits = self._ordinary
        ratios = np.abs(entries_of(X) - by_column(X, median)) / by_column(X, limits)
        if (ratios > 1).any():
            excess = np.where(ratios > 1, np.minimum(ratios - 1, 1e6), 0)
            yield with_entries(X, entries_of(self.apply(X, beside)) + excess.astype(X.values.dtype))

    @cached_property
    def _ordinary(self) -> tuple[Floats, Floats]:
        """Each column's median, and the distance from it at which a value is wild."""
        least, low, median, high, most = np.quantile(self.quantiles, _LEVELS, axis=1)
        heaviness = (most - least) / np.where(high > low, high - low, np.nan)
        return median, _WILD_SPANS * (most - least) * heaviness**2

    def is_sound(self, shape: Shape) -> bool:
        return bool((np.diff(self.quantiles, axis=1) >= 0).all())
