"""Joins each row with its neighbours in time, so that a state such as velocity shows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._numerics.projection import signal_rank
from ..._util.beside import Beside
from ..._util.errors import InputError
from ..._util.messages import Setting
from ..._util.timeline import Timeline
from ..._util.types import Floats
from ..view import Shape
from .directions import Directions, chance
from .filter import TimeFilter

MOST_LAGS = 1000
# A longer window is read at this many times on either side.
_MOST_TAPS = 50
# The components of a row that are joined, and the range of those of a window that are kept.
_ROW_AXES, _WINDOW_AXES = 10, (4, 20)
# The automatic window ends where the autocorrelation is back at its lowest, or has fallen to this.
_FORGOTTEN = np.exp(-1)
# And takes at most one lag for so many rows of a usual run.
_ROWS_PER_LAG = 8
_LEAST_NOISE = 1e-3
_OFFSET = 100  # The size that a batch's offset is taken to have, over the signal's.


@dataclass(frozen=True)
class Lags:
    count: int | None  # On either side. None chooses.

    def fit(self, X: SampleMatrix, beside: Beside) -> "Lagged | None":
        """The principal components of the windows: singular spectrum analysis."""
        found = Directions.of(X, Timeline.of(beside), beside)
        line, scores = found.line, np.ascontiguousarray(found.scores[:, :_ROW_AXES])
        count = self.count or _half_period(scores, found, beside.threads)
        if count == 0:
            beside.notices.append(
                "No lags were used: rows are no more alike for being close in time."
            )
            return None
        taps = min(count, _MOST_TAPS)
        shifts = np.linspace(-count, count, 2 * taps + 1) * line.step
        windows = np.hstack([line.shifted(scores, shift, beside.threads) for shift in shifts])
        windows = windows[~np.isnan(windows).any(axis=1)]
        if len(windows) < _WINDOW_AXES[1]:
            why = f" needs runs of well over {2 * count + 1} rows with no gap in time."
            raise InputError(Setting("lags", count), why, " Ask for fewer.")
        variances, axes = (
            own[..., ::-1] for own in np.linalg.eigh(windows.T @ windows / len(windows))
        )
        variances = np.maximum(variances, 1e-12 * variances[0] or 1)
        rank = signal_rank(variances, variances.sum(), *windows.shape)
        kept = min(int(np.clip(rank, *_WINDOW_AXES)), len(variances))
        noise = max(variances[min(kept, len(variances) - 1)], _LEAST_NOISE * variances[0])
        variances, axes = variances[:kept], axes[:, :kept]
        if beside.batches is not None:
            variances, axes = _with_offsets(variances, axes, len(shifts))
        return Lagged(
            line.step,
            found.centre,
            found.radius,
            np.ascontiguousarray(found.axes[:, :_ROW_AXES]),
            count,
            axes.reshape(len(shifts), -1, len(variances)).copy(),
            noise / variances,
        )


@dataclass(frozen=True, eq=False)
class Lagged(TimeFilter):
    name = "lagged"

    axes: Annotated[Floats, "float64 wk"]
    count: int
    # The windows' principal axes: by lag, by score of a row, and by number.
    patterns: Annotated[Floats, "float64 tkr"]
    ridge: Annotated[Floats, "float64 r"]  # The noise's variance over each one's.

    @property
    def reach(self) -> float:
        return self.count * self.step

    def filtered(self, values: Floats, line: Timeline, threads: int) -> Floats:
        """Near the end of a run, the scores that best explain what there is of the window."""
        taps = len(self.patterns) // 2
        scores, lost = np.zeros((len(values), len(self.ridge))), np.zeros((len(values), 2), int)
        for tap, pattern in enumerate(self.patterns):
            there = line.shifted(values, (tap - taps) / taps * self.reach, threads)
            is_lost = np.isnan(there[:, 0])
            there[is_lost] = 0
            lost[:, int(tap > taps)] += is_lost
            scores += there @ pattern
        cut = np.flatnonzero(lost.any(axis=1))
        ends, which = np.unique(lost[cut], axis=0, return_inverse=True)
        for number, (before, after) in enumerate(ends):
            seen = self.patterns[before : len(self.patterns) - after].reshape(-1, len(self.ridge))
            own = cut[which.ravel() == number]
            normal = seen.T @ seen + np.diag(self.ridge)
            scores[own] = np.linalg.solve(normal, scores[own].T).T * (1 + self.ridge)
        return scores

    def describe(self) -> str:
        return f"each row joined with {self.count} before and after it"

    def output_shape(self, shape: Shape) -> Shape:
        return self.ridge.shape

    def is_sound(self, shape: Shape) -> bool:
        taps = len(self.patterns)
        is_window = taps > 2 and taps % 2 == 1 and self.patterns.size > 0
        return super().is_sound(shape) and is_window and bool((self.ridge > 0).all())


def _with_offsets(variances: Floats, axes: Floats, length: int) -> tuple[Floats, Floats]:
    """Batches are levelled only afterwards, so a window may hold a large constant as well."""
    constants = np.tile(np.eye(len(axes) // length), (length, 1)) * _OFFSET * variances[0] ** 0.5
    roots = np.hstack([axes * np.sqrt(variances), constants])
    axes, spreads, _ = np.linalg.svd(roots, full_matrices=False)
    return np.maximum(spreads**2, variances[-1]), axes


def _half_period(scores: Floats, found: Directions, threads: int) -> int:
    """A window of one period shows a phase as a circle. What does not swing gets its memory."""
    line = found.line
    most = int(np.clip(np.median(np.bincount(line.runs)[line.runs]) // _ROWS_PER_LAG, 1, MOST_LAGS))
    lags = np.unique(np.geomspace(1, most, 100).round())
    shifted = (line.shifted(scores[:, :1], lag * line.step, threads) for lag in lags)
    products = (own[~np.isnan(own)] for own in (scores[:, :1] * there for there in shifted))
    likeness = np.array([own.sum() / max(len(own), 1) for own in products])
    likeness /= max(scores[:, 0].var(), 1e-300)
    level, least = np.abs(likeness[:3]).max(), chance(len(line))
    if found.n_slow == 0 and level < least:
        return 0
    if len(below := np.flatnonzero(likeness < -max(least, _FORGOTTEN * level / 2))):
        trough = likeness[below[0] :]
        back = np.argmax(np.r_[trough > 0, True])
        return int(lags[below[0] + trough[:back].argmin()])
    return int(lags[np.argmax(np.r_[likeness[:-1] < _FORGOTTEN * level, True])])
