"""Values as a sum of one smooth function of each factor."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.types import Floats
from .kinds import Kinds

_ROWS_AT_ONCE = 1 << 13
_NUDGE = 1e-4  # For finite differences, as a share of an interval.


@dataclass(frozen=True)
class Additive:
    """Cubic splines of an open factor, and as many harmonics of an angle."""

    knots: Floats  # A column for each factor.
    kinds: Kinds
    weights: Floats
    steps: int = 0  # That `remainder` takes towards the model's nearest point.

    @classmethod
    def fit(
        cls, factors: Floats, kinds: Kinds, values: Floats, intervals: int
    ) -> tuple["Additive", Floats]:
        """Also returns what is left of the values."""
        # Halfway between quantiles and equal steps, so that the bulk and the tails both fit.
        ascending, even = np.sort(factors, axis=0), np.linspace(0, 1, len(factors))
        spread = (ascending - ascending[0]) / (np.ptp(ascending, axis=0) + 1e-300)
        levels, places = np.linspace(0, 1, intervals + 1), (even[:, None] + spread) / 2
        knots = [np.interp(levels, *pair) for pair in zip(places.T, ascending.T, strict=True)]
        model = cls(np.column_stack(knots), kinds, np.empty(0))
        basis = model.basis(factors)
        weights = np.linalg.solve(basis.T @ basis + 1e-6 * np.eye(basis.shape[1]), basis.T @ values)
        return replace(model, weights=weights), values - basis @ weights

    def __call__(self, factors: Floats) -> Floats:
        parts = np.array_split(factors, len(factors) // _ROWS_AT_ONCE + 1)
        return np.vstack([self.basis(part) @ self.weights for part in parts])

    def basis(self, factors: Floats) -> Floats:
        return np.hstack(self._bases(factors))

    def remainder(self, values: Floats, factors: Floats) -> Floats:
        """What is left of the values at `factors`, or at a nearer point of the model."""
        parts = np.array_split(np.arange(len(values)), len(values) // _ROWS_AT_ONCE + 1)
        left = np.empty_like(values)
        for rows in parts:
            nearest = factors[rows]
            for _ in range(self.steps):
                nearest = self.improved(nearest, values[rows])
            left[rows] = values[rows] - self(nearest)
        return left

    def improved(self, factors: Floats, values: Floats) -> Floats:
        """A step of Gauss and Newton, of at most one interval between knots."""
        interval = np.ptp(self.knots, axis=0) / (len(self.knots) - 1) + 1e-300
        here, ahead = self._terms(factors), self._terms(factors + _NUDGE * interval)
        slopes = (ahead - here) / _NUDGE
        normal = slopes @ slopes.swapaxes(1, 2)
        ridge = 1e-6 * normal.trace(axis1=1, axis2=2) + 1e-300
        pull = slopes @ (values - here.sum(axis=1))[..., None]
        steps = np.linalg.solve(normal + ridge[:, None, None] * np.eye(len(interval)), pull)[..., 0]
        return self.kinds.canonical(factors + np.clip(steps, -1, 1) * interval)

    def _terms(self, factors: Floats) -> Floats:
        """Rows by factors by values."""
        bases = self._bases(factors)
        weights = np.split(self.weights, np.cumsum([basis.shape[1] for basis in bases])[:-1])
        return np.stack([basis @ own for basis, own in zip(bases, weights, strict=True)], axis=1)

    def _bases(self, factors: Floats) -> list[Floats]:
        each = zip(factors.T, self.knots.T, self.kinds, strict=True)
        return [(_harmonics if kind.is_periodic else _splines)(f, at) for f, at, kind in each]


def _harmonics(angles: Floats, knots: Floats) -> Floats:
    phases = np.outer(angles, np.arange(1, len(knots) // 2 + 1))
    return np.column_stack([np.ones(len(angles)), np.cos(phases), np.sin(phases)])


def _splines(factor: Floats, knots: Floats) -> Floats:
    """They go on for one interval beyond the knots, and are then constant."""
    from scipy.interpolate import BSpline  # Slow to import, and most fits never need it.

    if knots[0] == knots[-1]:
        return np.ones((len(factor), 1))
    padded = np.r_[[knots[0]] * 3, knots, [knots[-1]] * 3]
    within = np.clip(factor, 2 * knots[0] - knots[1], 2 * knots[-1] - knots[-2])
    return BSpline.design_matrix(within, padded, 3, extrapolate=True).toarray()
