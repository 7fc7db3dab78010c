"""How far factors are from independent, and how firmly that fixes their rotation."""

from itertools import combinations

import numpy as np

from ..._mapping.kinds import OPEN, Kind, Kinds
from ..._util.types import Floats
from .. import settings
from .ranks import has_ties, ranks


def modes(column: Floats, kind: Kind = OPEN, degree: int = settings.MODE_DEGREE) -> Floats:
    """Orthonormal smooth functions of a column of ranks, without the constant."""
    basis = kind.modes(column, degree)
    if not has_ties(column):
        return basis
    # Shared ranks are not uniform, and a factor with m levels has only m - 1 such functions.
    basis = basis - basis.mean(axis=0)
    Q, R = np.linalg.qr(basis / np.sqrt(len(basis)))
    return Q[:, np.abs(R.diagonal()) > 1e-8] * np.sqrt(len(basis))


def _association(a: Floats, b: Floats) -> float:
    """The root sum of squared correlations between two sets of modes, less what chance gives."""
    n = len(a)
    return float(np.sqrt(max(((a.T @ b / n) ** 2).sum() - a.shape[1] * b.shape[1] / n, 0)))


def dependence(R: Floats, kinds: Kinds) -> float:
    """The strongest association between two factors, or between one and a product of two."""
    each = [modes(column, kind) for column, kind in zip(R.T, kinds, strict=True)]
    found = [_association(a, b) for a, b in combinations(each, 2)]
    for a, b, c in combinations((m[:, :2] for m in each), 3):
        found.append(
            _association((a[:, :, None] * b[:, None]).reshape(len(R), a.shape[1] * b.shape[1]), c)
        )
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
        (max(turned(pair, angle) for angle in np.radians(settings.TRIAL_TURNS)) for pair in pairs),
        default=None,
    )
