"""How much of every view's leading components is a smooth function of some factors.

Smoothness cannot be compared between views, but this can: all candidates face the same targets. A
nuisance such as brightness explains one component, and the true factors explain many.
"""

from itertools import combinations

import numpy as np
from scipy.special import ndtri

from ..._mapping.kinds import Kinds
from ..._util.types import Floats
from .. import settings
from .ranks import ranks


def targets_of(scores: Floats) -> Floats:
    """Leading components, each made normal so that no few rows own it, and then whitened."""
    count = int(np.clip(len(scores) // settings.ROWS_PER_TARGET, 1, settings.TARGETS))
    return orthonormal(ndtri(ranks(scores[:, :count])))


def merit(factors: Floats, kinds: Kinds, targets: list[Floats]) -> float:
    """How many of a view's targets the factors explain, beyond chance, in the mean over views."""
    basis = _smooth_functions(factors, kinds)
    chance = basis.shape[1] / len(basis)
    explained = [((basis.T @ own) ** 2).sum() - chance * own.shape[1] for own in targets]
    return max(float(np.mean(explained) / (1 - chance)), 1e-6)


def orthonormal(columns: Floats) -> Floats:
    return np.linalg.qr(columns - columns.mean(axis=0))[0]


def waves(turns: Floats, is_angle: bool, count: int) -> Floats:
    """Sinusoids of a column that runs from 0 to 1, slowest first."""
    order = np.arange(count)
    if is_angle:
        return np.cos(2 * np.pi * np.outer(turns, order // 2 + 1) - np.pi / 2 * (order % 2))
    return np.cos(np.pi * np.outer(turns, order + 1))


def _smooth_functions(factors: Floats, kinds: Kinds) -> Floats:
    """Waves of each factor's ranks, and products of two with a bounded total degree."""
    n, d = factors.shape
    degree = settings.MERIT_DEGREE_OF_A_CURVE if d == 1 else settings.MERIT_DEGREE
    most = n / settings.ROWS_PER_FUNCTION
    while degree > 2 and d * degree + (d > 1) * degree * (degree - 1) / 2 > most:
        degree -= 1
    joint = degree if d == 2 else max(degree + 1 - d, 2)
    each = [
        waves(R, kind.is_periodic, degree) for R, kind in zip(ranks(factors).T, kinds, strict=True)
    ]
    pairs = combinations(each, 2)
    products = [a[:, [i]] * b[:, : joint - 1 - i] for a, b in pairs for i in range(joint - 1)]
    return orthonormal(np.hstack(each + products)[:, : max(n // 2, 1)])
