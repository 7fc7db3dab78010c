"""The score that candidates are chosen by. It sees only ranks, so monotonic warps cost nothing."""

import numpy as np
from scipy.special import digamma

from ..._mapping.kinds import Kinds
from ..._util import _core
from ..._util.types import Floats, Ints
from .. import settings
from .independence import dependence
from .ranks import untied


def _close_neighbors(indices: Ints) -> int:
    """How many of each list the steps go to: fewer where points are few."""
    fitting = max(len(indices) // settings.POINTS_PER_SCORE_NEIGHBOR, 2)
    return int(min(fitting, settings.SCORE_NEIGHBORS, indices.shape[1]))


def gradient_products(values: Floats, indices: Ints) -> Floats:
    """Of each pair of open columns, summed over the steps to close neighbours."""
    periods = np.zeros(values.shape[1])
    return _core.Steps(values, periods, indices, _close_neighbors(indices)).products()


def total_correlation(R: Floats, kinds: Kinds) -> float:
    """Minus the ranks' joint entropy (Kozachenko and Leonenko), in nats: 0 if independent."""
    n, d = R.shape
    if d == 1:
        return 0.0
    R, periodic = untied(R), kinds.periodic
    rank = min(settings.ENTROPY_NEIGHBORS, n - 1)
    stride = -(-n // settings.ENTROPY_QUERIES)
    queries, reach = R[::stride], _core.box_reaches(R, kinds.periods(1.0), stride, rank)[:, None]
    cut_at_edges = np.minimum(queries + reach, 1) - np.maximum(queries - reach, 0)
    sides = np.where(periodic, np.minimum(2 * reach, 1), cut_at_edges)
    return float(digamma(rank) - digamma(n) - np.log(sides).sum(axis=1).mean())


def score(R: Floats, kinds: Kinds, indices: Ints) -> float:
    """Low where every factor changes little between neighbours and the factors are independent.

    The typical step is a squared mean of roots, so that a few torn edges cannot outweigh a fold.
    Bending a thin sheet gains in smoothness just what it loses in total correlation, so a second,
    coarser measure of dependence settles that tie.
    """
    uniform, k = untied(R), _close_neighbors(indices)
    roots = _core.Steps(uniform, kinds.periods(1.0), indices, k).summed_roots()
    roughness = float(2 * np.log(np.ones(len(R)) @ roots / (len(R) * k)).sum())
    coarse = settings.DEPENDENCE_WEIGHT * dependence(R, kinds) ** 2
    return roughness + total_correlation(uniform, kinds) + coarse
