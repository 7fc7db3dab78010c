"""Each column of some new rows, against the same column in the fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.baseline import Baseline
from .._util.types import Bools, Floats

ENOUGH_ROWS = 10  # To have a spread.
# Another unit takes the median this far out of the fit's range, as a share of that range...
_BEYOND, _BEYOND_FOR_FEW = 0.5, 3
# ... or widens the spread so much, and puts this share of the values out of the range...
_STRETCHED, _ESCAPED = 2.2, 0.2
# ... or narrows it so much. A column that is mostly one value has a less certain spread.
_SHRUNK, _STRETCHED_IF_TIED, _SHRUNK_IF_TIED = 1 / 8, 8, 1 / 50
_ALIKE = 1.4  # Ratios that differ by less are taken as the same.


@dataclass(frozen=True)
class Comparison:
    old: Baseline
    values: Floats  # The new rows. NaN is a gap.

    @cached_property
    def new(self) -> Baseline:
        return Baseline.of(self.values)

    @cached_property
    def unit(self) -> Floats:
        """The fit's standard deviation, unless that is 0."""
        old, new = self.old.deviation, self.new.deviation
        return np.where(old > 0, old, np.where(new > 0, new, 1))

    @cached_property
    def shifts(self) -> Floats:
        """Of the mean, in that unit."""
        return (self.new.mean - self.old.mean) / self.unit * self._are_known

    @cached_property
    def moved(self) -> Bools:
        """Whether the shift is more than chance."""
        old, new = np.maximum(self.old.count, 1), np.maximum(self.new.count, 1)
        error = np.sqrt(1 / old + np.maximum(1, self.new.deviation / self.unit) ** 2 / new)
        return np.abs(self.shifts) > self._luck * error

    @cached_property
    def escaped(self) -> Floats:
        """The share of the values that lie outside the fit's range."""
        outside = (self.values < self.old.low) | (self.values > self.old.high)
        return outside.sum(axis=0) / np.maximum(self.new.count, 1)

    @property
    def enlarged(self) -> Bools:
        """Whether the values went far beyond the fit's range, as no part of the fit's own would."""
        old, new, has_spread = self.old, self.new, self.new.count >= ENOUGH_ROWS
        margin = (old.high - old.low) * np.where(has_spread, _BEYOND, _BEYOND_FOR_FEW)
        is_beyond = (new.median < old.low - margin) | (new.median > old.high + margin)
        is_stretched = np.where(
            old.spread > 0,
            (self._stretch > _STRETCHED) & (self.escaped > _ESCAPED),
            (self._stretch > _STRETCHED_IF_TIED) & (self.escaped * new.count >= ENOUGH_ROWS),
        )
        return (is_beyond | (is_stretched & has_spread)) & self._are_known

    @property
    def collapsed(self) -> Bools:
        """Whether they are stuck, or shrank towards 0. A column at rest may do that too."""
        old, new, stretch = self.old, self.new, self._stretch
        is_narrow = (stretch > 0) & (stretch < np.where(old.spread > 0, _SHRUNK, _SHRUNK_IF_TIED))
        is_towards_zero = np.abs(new.median - stretch * old.median) < 2 * stretch * self.unit
        # New rows that cover another part of the range shrink by other shares in level and spread.
        level = np.minimum(np.sqrt(stretch), _SHRUNK) * (np.abs(old.median) + self.unit)
        is_towards_zero |= np.abs(new.median) < level
        is_stuck = (new.low == new.high) & (old.spread > 0)
        return ((is_narrow & is_towards_zero) | is_stuck) & (new.count >= ENOUGH_ROWS)

    def offsets(self, residuals: Baseline) -> Floats:
        """In the unit; 0 if it may be chance. Skewed noise moves a mean or a median, not both."""
        mean, median = residuals.mean, residuals.median
        lesser = np.where(np.abs(mean) < np.abs(median), mean, median) * (mean * median > 0)
        is_clear = np.abs(lesser) * np.sqrt(residuals.count) > self._luck * residuals.deviation
        return lesser * is_clear / self.unit

    def change(self, j: int) -> str:
        """In a few words."""
        old, new = self.old, self.new
        was, now, has_spread = old.median[j], new.median[j], new.count[j] >= ENOUGH_ROWS
        if has_spread and new.low[j] == new.high[j]:
            return f"always {now:.4g}, where the fit had {old.low[j]:.4g} to {old.high[j]:.4g}"
        stretch = self._stretch[j] if has_spread and self._stretch[j] > 0 else 1.0
        if 1 / _ALIKE < stretch < _ALIKE:
            return f"a median of {now:.4g}, where the fit had {was:.4g}"
        gain = now / was if abs(was) > self.unit[j] else stretch
        if 1 / _ALIKE < gain / stretch < _ALIKE and abs(now - gain * was) < gain * self.unit[j]:
            return f"about {_rounded(gain)} times as large as in the fit"
        wider = f"{_rounded(stretch)} times the spread"
        return f"a median of {now:.4g}, where the fit had {was:.4g}, and {wider}"

    @cached_property
    def _stretch(self) -> Floats:
        """Of the quartiles, or of the deviation where those are tied; 0 if that is 0 too."""
        old, new = (
            np.where(self.old.spread > 0, b.spread, b.deviation) for b in (self.old, self.new)
        )
        return new / np.where(old > 0, old, np.inf)

    @property
    def _are_known(self) -> Bools:
        return (self.new.count > 0) & (self.old.count > 0)

    @property
    def _luck(self) -> float:
        """In standard errors, what the largest of so many means seldom reaches."""
        return float(np.sqrt(2 * np.log(self.values.shape[1])) + 2.5)


def _rounded(ratio: float) -> str:
    """To two digits, or to a power of ten that is near, as most changes of unit are."""
    power = 10 ** np.round(np.log10(ratio))
    return f"{power if abs(ratio / power - 1) < 0.15 else float(f'{ratio:.2g}'):,.10g}"
