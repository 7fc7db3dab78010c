"""A factor against time, reduced to what a picture of bounded size can show."""

from dataclasses import dataclass

import numpy as np

from .._explain.factors import Column
from .._explain.rows import Described
from .._util.beside import Batches
from .._util.times import GAP
from .._util.types import Bools, Floats, Ints
from ._columns import time_column

_MOST_SPELLS = 5
_COLUMNS, _ROWS_PER_COLUMN = 900, 2  # With more rows than that, each column shows their range.
_MOST_CELLS, _MOST_DOTS = 5000, 4000
_MARGIN = 0.01


@dataclass(frozen=True)
class Trace:
    """One factor in one recording. A line passes the `means`, and begins anew at the `starts`."""

    recording: int
    times: Floats
    means: Floats
    starts: Bools
    ranges: Floats | None = None  # The least and the greatest, if each mean is of many rows.

    @property
    def alone(self) -> Bools:
        """The points that no line reaches."""
        return self.starts & np.r_[self.starts[1:], True]


@dataclass(frozen=True)
class _Run:
    """A recording's rows in order of time, in cells that each become a point."""

    recording: int
    rows: Ints
    times: Floats
    after_gap: Bools
    cells: Ints  # Where each begins among the rows.

    def trace(self, factor: Column, most_dots: int) -> Trace:
        values, is_dense = factor.values[self.rows], len(self.cells) < len(self.rows)
        if is_dense and (factor.periodic or factor.levels):  # They have no mean and no range.
            dots = np.random.default_rng(0).permutation(len(values))[:most_dots]
            return Trace(self.recording, self.times[dots], values[dots], np.ones(len(dots), bool))
        if not is_dense:
            longest = 0 if factor.levels else np.pi if factor.periodic else np.inf
            jumps = np.abs(np.diff(values, prepend=values[0])) > longest
            return Trace(self.recording, self.times, values, self.after_gap | jumps)
        sizes = np.diff(self.cells, append=len(values))
        times, means = (np.add.reduceat(own, self.cells) / sizes for own in (self.times, values))
        ranges = np.array([end.reduceat(values, self.cells) for end in (np.minimum, np.maximum)])
        return Trace(self.recording, times, means, self.after_gap[self.cells], ranges)


@dataclass(frozen=True)
class Spell:
    """A stretch of time with an axis of its own."""

    low: float
    high: float
    runs: list[_Run]

    def traces(self, factor: Column, n_spells: int) -> list[Trace]:
        per_row = _MOST_DOTS / n_spells / max(1, sum(len(run.rows) for run in self.runs))
        return [run.trace(factor, int(per_row * len(run.rows)) + 1) for run in self.runs]


@dataclass(frozen=True)
class TimeAxis:
    time: Column
    recordings: Batches

    @classmethod
    def of(cls, described: Described) -> "TimeAxis | None":
        if (recorded := described.recorded) is None:
            return None
        time = time_column(recorded)
        parts = recorded.batches or Batches(np.zeros(described.n_given, np.int32), ("",))
        if described.rows is not None:
            time, parts = time.take(described.rows), parts.take(described.rows)
        if (count := int(described.piece.max()) + 1) == 1 or described.model._map.is_aligned:
            return cls(time, parts)
        # No line may join pieces whose factors are their own.
        both = [f"{own}, piece {k}".removeprefix(", ") for own in parts.names for k in range(count)]
        return cls(time, Batches(parts.codes.astype(np.int64) * count + described.piece, (*both,)))

    def spells(self, shown: Bools) -> tuple[list[Spell], str]:
        """Of the rows to be shown; and a remark, if there is no room for all recordings."""
        rows = np.flatnonzero(shown)
        rows = rows[np.argsort(self.time.values[rows], kind="stable")]
        parts = np.split(rows, _long_pauses(self.time.values[rows]))
        spells = [self._spell(part, _COLUMNS // len(parts)) for part in parts]
        sizes, cells = np.zeros((2, len(self.recordings.names)))
        for run in (run for spell in spells for run in spell.runs):
            sizes[run.recording] += len(run.rows)
            cells[run.recording] += len(run.cells)
        largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        kept = set(largest[: max(1, np.sum(np.cumsum(cells[largest]) <= _MOST_CELLS))].tolist())
        remark = f"{len(kept):,} of the {len(largest):,} recordings are drawn, the longest first."
        spells = [Spell(s.low, s.high, [r for r in s.runs if r.recording in kept]) for s in spells]
        return spells, remark * (len(kept) < len(largest))

    def _spell(self, rows: Ints, columns: int) -> Spell:
        first, last = self.time.values[rows[[0, -1]]]
        margin, runs = _MARGIN * (last - first) or 0.5, []
        width, codes = (last - first) / columns or 1.0, self.recordings.codes[rows]
        order = np.argsort(codes, kind="stable")
        for own in np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1):
            times = self.time.values[own]
            steps = np.diff(times)
            is_dense = len(own) > _ROWS_PER_COLUMN * max(1, (times[-1] - times[0]) / width)
            # Among dense rows, a gap that is narrower than a column could not be seen.
            after_gap = np.r_[True, steps > max(GAP * _usual(steps), width * is_dense)]
            moves_on = np.diff((times - first) // width, prepend=-1) > 0
            cells = np.flatnonzero(after_gap | moves_on | (not is_dense))
            runs.append(_Run(int(self.recordings.codes[own[0]]), own, times, after_gap, cells))
        return Spell(float(first - margin), float(last + margin), runs)


def _usual(steps: Floats) -> float:
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def _long_pauses(ascending: Floats) -> Ints:
    """Where to cut the axis: at a few gaps, each longer than all the time that was recorded."""
    steps = np.diff(ascending)
    recorded = steps[steps <= GAP * _usual(steps)].sum()
    cuts = np.flatnonzero(steps > max(recorded, GAP * _usual(steps))) + 1
    return cuts if len(cuts) < _MOST_SPELLS else cuts[:0]
