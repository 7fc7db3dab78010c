"""Rows in the order of time, in runs that no gap or change of trial or batch interrupts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from . import _core
from .beside import Beside
from .errors import InputError
from .messages import Cell, Setting
from .subsets import random_subset
from .times import GAP, Times
from .types import Bools, Floats, Ints


@dataclass(frozen=True)
class Timeline:
    """A place is a position in this order."""

    rows: Ints  # At each place.
    times: Floats
    runs: Ints
    step: float  # The usual one.

    @classmethod
    def of(cls, beside: Beside, step: float | None = None) -> "Timeline":
        """Without a `step` it is the median of these rows'."""
        assert beside.times is not None
        times, parts = beside.times.offsets, beside.times.recordings
        if parts is None:
            parts = np.zeros(len(times), int) if beside.batches is None else beside.batches.codes
        rows = np.lexsort((times, parts))
        times, is_inner = times[rows], np.diff(parts[rows]) == 0
        steps = np.diff(times)
        if len(repeats := np.flatnonzero(is_inner & (steps == 0))):
            raise InputError(
                Setting("time"),
                " repeats that of an earlier row",
                Cell(int(rows[repeats + 1].min()), is_first=True),
                ". If there are several trials or recordings, label them with ",
                Setting("trial"),
                "; if the clocks went back, give the times with their zone; and else drop or "
                "average the repeats.",
            )
        if step is None:
            step = float(np.median(steps[is_inner])) if is_inner.any() else 1.0
        return cls(rows, times, _runs(~is_inner | (steps > GAP * step)), step)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def places(self) -> Ints:
        """Of each row, if the timeline holds them all."""
        places = np.empty_like(self.rows)
        places[self.rows] = np.arange(len(self))
        return places

    def moved(self, places: Ints, count: int) -> Ints:
        """So many places later, or -1 where that leaves the run."""
        there = np.clip(places + count, 0, len(self) - 1)
        return np.where(
            (there == places + count) & (self.runs[there] == self.runs[places]), there, -1
        )

    def stretches(self, length: int, total: int, seed: int) -> Ints:
        """The places of random stretches, one stretch after another, up to `total` in all."""
        count = -(-len(self) // length)
        chosen = random_subset(count, total // length + 2, seed).astype(np.int64)
        places = (chosen[:, None] * length + np.arange(length)).ravel()
        return places[places < len(self)][:total]

    def excerpt(self, length: int, total: int, seed: int) -> "Timeline":
        if len(self) <= total:
            return self
        places = np.sort(self.stretches(length, total, seed))
        runs = _runs((np.diff(places) > 1) | (np.diff(self.runs[places]) > 0))
        return replace(self, rows=self.rows[places], times=self.times[places], runs=runs)

    def around(self, rows: Ints, reach: float) -> Ints:
        """The other rows, ascending, that a filter of this reach may read for these."""
        clock, margin = self._clock, reach + GAP * self.step
        own = np.sort(self.places[rows])
        ends = np.searchsorted(clock, clock[own] + margin, "right")
        starts = np.maximum(np.searchsorted(clock, clock[own] - margin), np.r_[0, ends[:-1]])
        sizes = ends - starts
        near = np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
        return np.setdiff1d(self.rows[near], rows)

    def as_one_recording(self) -> Times:
        """Times for the rows that keep the runs apart without their labels."""
        return Times((self._clock + self.runs * self.step)[self.places])

    def smoothed(self, values: Floats, width: float, threads: int, *, own: bool = True) -> Floats:
        """`values` are in this order. Without `own`, each row is predicted from the others."""
        values = np.ascontiguousarray(values, np.float64)
        return _core.smoothed_in_time(values, self.times, self.runs, width, own, threads)

    def shifted(self, values: Floats, shift: float, threads: int) -> Floats:
        """The same, at each time plus `shift`; NaN beyond the run."""
        values = np.ascontiguousarray(values, np.float64)
        return _core.shifted_in_time(values, self.times, self.runs, shift, threads)

    @cached_property
    def _clock(self) -> Floats:
        """It ascends through all runs, and passes a gap's worth between two."""
        steps = np.where(np.diff(self.runs) > 0, GAP * self.step, np.diff(self.times))
        return np.r_[0, np.cumsum(steps)]


def _runs(breaks: Bools) -> Ints:
    return np.r_[0, np.cumsum(breaks)].astype(np.int32)
