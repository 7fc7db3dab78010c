"""How far factors are from independent, and how firmly that fixes their rotation."""

from itertools import combinations

import numpy as np
from numpy.polynomial.legendre import legvander

from ..._util.types import Bools, Floats
from .ranks import ranks

_DEGREE = 4
_TRIAL_ANGLES = np.radians([20, 45, 70])


def modes(column: Floats, periodic: bool = False, degree: int = _DEGREE) -> Floats:
    """Orthonormal smooth functions of a column of ranks, without the constant."""
    if periodic:
        phases = 2 * np.pi * np.outer(column, np.arange(1, degree // 2 + 1))
        return np.sqrt(2) * np.hstack([np.cos(phases), np.sin(phases)])
    return legvander(2 * column - 1, degree)[:, 1:] * np.sqrt(2 * np.arange(1, degree + 1) + 1)


def _association(a: Floats, b: Floats) -> float:
    """The root sum of squared correlations between two sets of modes, less what chance gives."""
    n = len(a)
    return float(np.sqrt(max(((a.T @ b / n) ** 2).sum() - a.shape[1] * b.shape[1] / n, 0)))


def dependence(R: Floats, periodic: Bools) -> float:
    """The strongest association between two factors, or between one and a product of two."""
    each = [modes(column, is_angle) for column, is_angle in zip(R.T, periodic, strict=True)]
    found = [_association(a, b) for a, b in combinations(each, 2)]
    for a, b, c in combinations((m[:, :2] for m in each), 3):
        found.append(_association((a[:, :, None] * b[:, None]).reshape(len(R), -1), c))
    return max(found, default=0.0)


def rotation_contrast(factors: Floats) -> float | None:
    """The dependence that turning a pair of factors brings about, for the pair where it is least.

    Gaussian factors stay independent at every angle.
    """
    white = (factors - factors.mean(axis=0)) / np.maximum(factors.std(axis=0), 1e-300)

    def turned(pair: Floats, angle: float) -> float:
        cosine, sine = np.cos(angle), np.sin(angle)
        a, b = ranks(pair @ np.array([[cosine, -sine], [sine, cosine]])).T
        return _association(modes(a), modes(b))

    pairs = (white[:, pair] for pair in combinations(range(white.shape[1]), 2))
    return min(
        (max(turned(pair, angle) for angle in _TRIAL_ANGLES) for pair in pairs), default=None
    )
