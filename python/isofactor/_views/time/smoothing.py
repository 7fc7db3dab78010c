"""Averages noise out over neighbouring times, by the width that best predicts a row left out."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy

from ..._util import _core
from ..._util.timeline import Timeline
from ..._util.types import Floats
from ..view import Shape
from .directions import Directions
from .filter import TimeFilter

# In steps. The first stands for no smoothing: it predicts a row from the two beside it.
_WIDTHS = 2 ** np.arange(-1, 5.1, 0.5)
# The share by which a width must beat that, which it does only where there is white noise.
_LEAST_GAIN = 0.02
# A component that is predictable by this share must keep the second share of it.
_CLEAR, _KEPT = 0.3, 0.5
# White directions are dropped if they hold this share of the variance. Wider rows stay as scores.
_LOUD, _WIDEST_KEPT = 0.5, 300
# What is white is a fast factor if it has this many times the correlation that chance gives among
# columns; if its quantiles are this far from a Gaussian's; or if its tails are this light.
_SHARED, _NON_GAUSSIAN, _LIGHT_TAILS = 2.0, 0.005, 2.4
_WIDEST_CORRELATED, _FAST_AXES = 2000, 8


@dataclass(frozen=True, eq=False)
class Smoothed(TimeFilter):
    name = "smoothed"

    # Back from the scores to the columns, unless those are too many.
    loadings: Annotated[Floats, "float64 KV"]
    width: float
    n_fast: int  # The leading axes that are left as they are.

    @classmethod
    def of(
        cls, found: Directions, fewest: int, are_counts: bool, threads: int
    ) -> "Smoothed | None":
        """None if there is no white noise to remove. It leaves at least `fewest` columns."""
        fast, onto_slow = _fast_axes(found, are_counts), found.parts()[0]
        slow = np.linalg.svd(onto_slow)[2][: found.n_slow].T
        # The fast axes first, and then what the slow ones add to their span.
        basis = np.linalg.qr(np.hstack([fast, slow]))[0]
        kept = (onto_slow + (np.eye(len(slow)) - onto_slow) @ fast @ fast.T) @ basis
        left = 1 - ((found.scores @ kept) ** 2).sum() / (found.scores**2).sum()
        is_loud = left > _LOUD and basis.shape[1] >= fewest
        if not is_loud:
            basis = kept = np.linalg.qr(fast, "complete")[0] if fast.shape[1] else np.eye(len(slow))
        width = _best_width(found.scores @ kept[:, fast.shape[1] :], found, threads)
        if width == _WIDTHS[0] and not is_loud:
            return None
        axes, loadings = found.axes @ kept, (found.axes @ basis).T.copy()
        if len(axes) > _WIDEST_KEPT:
            loadings = loadings[:, :0]
        elif not (is_loud or fast.shape[1]):
            axes, loadings = axes[:, :0], loadings[:0]
        step, n_fast = found.line.step, fast.shape[1]
        return cls(step, found.centre, found.radius, axes, loadings, float(width * step), n_fast)

    @property
    def keeps_columns(self) -> bool:
        """Then other views can follow it."""
        return self.loadings.shape[1] > 0

    @property
    def reach(self) -> float:
        return _core.KERNEL_REACH * self.width

    def filtered(self, values: Floats, line: Timeline, threads: int) -> Floats:
        smooth = line.smoothed(values, self.width, threads)
        smooth[:, : self.n_fast] = values[:, : self.n_fast]
        return smooth @ self.loadings + self.centre if self.loadings.size else smooth

    def describe(self) -> str:
        steps = max(round(2 * self.width / self.step), 2)
        return f"noise averaged out over about {steps} time steps"

    def output_shape(self, shape: Shape) -> Shape:
        return (self.loadings.shape[1] or self.axes.shape[1],)

    def is_sound(self, shape: Shape) -> bool:
        is_sized = self.loadings.shape[1] == len(self.centre) or (
            self.axes.size > 0 and not self.keeps_columns
        )
        return super().is_sound(shape) and is_sized and 0 <= self.n_fast <= self.axes.shape[1]


def _best_width(values: Floats, found: Directions, threads: int) -> float:
    """By the error over all, but never so wide that a clear component is lost."""
    if values.shape[1] == 0:
        return float(_WIDTHS[0])
    line, errors, kept = found.line, list[Floats](), []
    both = np.hstack([values, found.scores @ found.unmixing[:, : found.n_slow]])
    for width in _WIDTHS:
        predicted = line.smoothed(both, width * line.step, threads, own=False)
        if not errors:  # The same rows must count for every width.
            counted = ~np.isnan(predicted[:, 0])
        squared = ((both - predicted)[counted] ** 2).sum(axis=0) / max(counted.sum(), 1)
        kept.append(1 - squared[values.shape[1] :])
        best = np.max(kept, axis=0)
        error = squared[: values.shape[1]].sum()
        if errors and (error > errors[-1] or ((best > _CLEAR) & (kept[-1] < _KEPT * best)).any()):
            break
        errors.append(error)
    return float(_WIDTHS[len(errors) - 1 if errors[-1] < (1 - _LEAST_GAIN) * errors[0] else 0])


def _fast_axes(found: Directions, are_counts: bool) -> Floats:
    """Orthonormal axes, among the scores, along which what is white is too orderly for noise."""
    white = found.scores @ found.parts()[1]
    n, width = white.shape
    count = min(_FAST_AXES, width - found.n_slow)
    variances, axes = (own[..., : -count - 1 : -1] for own in np.linalg.eigh(white.T @ white / n))
    varies = variances > 1e-9 * found.scores.var(axis=0).max()
    variances, axes = variances[varies], axes[:, varies]
    sources = white @ axes / np.sqrt(variances)

    # Noise belongs to one column. A factor moves many together, in whatever units they are.
    columns = found.axes[:: len(found.axes) // _WIDEST_CORRELATED + 1]
    spreads = np.maximum(((columns @ (white.T @ white / n)) * columns).sum(axis=1), 1e-300)
    shared = ((columns @ axes) ** 2 * variances / spreads[:, None]).sum(axis=0)
    noise = len(columns) / max(width - found.n_slow, 1)
    is_shared = shared > _SHARED * noise * (1 + (width / n) ** 0.5) ** 2
    normal = scipy.special.ndtri((np.arange(n) + 0.5) / n)
    is_orderly = 1 - normal @ np.sort(sources, axis=0) / n / normal.std() > _NON_GAUSSIAN + 5 / n
    # Rare counts have light tails too.
    has_edges = ((sources**4).mean(axis=0) < _LIGHT_TAILS) & (not are_counts)
    return axes[:, (is_shared & is_orderly) | has_edges]
