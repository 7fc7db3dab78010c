"""The score that candidates are chosen by. It sees only ranks, so monotonic warps cost nothing."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from ..._mapping.kinds import Kinds
from ..._util.types import Floats, Ints
from .. import settings
from .independence import dependence
from .ranks import untied


def close_steps(values: Floats, indices: Ints, kinds: Kinds, turn: float = 1.0) -> Floats:
    """From each point to its nearest neighbours, one step a row; fewer where points are few."""
    k = np.clip(len(indices) // settings.POINTS_PER_SCORE_NEIGHBOR, 2, settings.SCORE_NEIGHBORS)
    return kinds.steps(values, indices[:, :k], turn).reshape(-1, values.shape[1])


def total_correlation(R: Floats, kinds: Kinds) -> float:
    """Minus the ranks' joint entropy (Kozachenko and Leonenko), in nats: 0 if independent."""
    n, d = R.shape
    if d == 1:
        return 0.0
    R, periodic = untied(R), kinds.periodic
    rank = min(settings.ENTROPY_NEIGHBORS, n - 1)
    queries = R[:: -(-n // settings.ENTROPY_QUERIES)]
    tree = KDTree(
        R, boxsize=periodic.astype(float) if periodic.any() else None, balanced_tree=False
    )
    reach = tree.query(queries, [rank + 1], p=np.inf)[0]
    cut_at_edges = np.minimum(queries + reach, 1) - np.maximum(queries - reach, 0)
    sides = np.where(periodic, np.minimum(2 * reach, 1), cut_at_edges)
    return float(digamma(rank) - digamma(n) - np.log(sides).sum(axis=1).mean())


def score(R: Floats, kinds: Kinds, indices: Ints) -> float:
    """Low where every factor changes little between neighbours and the factors are independent.

    The typical step is a squared mean of roots, so that a few torn edges cannot outweigh a fold.
    Bending a thin sheet gains in smoothness just what it loses in total correlation, so a second,
    coarser measure of dependence settles that tie.
    """
    roots = np.sqrt(np.abs(close_steps(untied(R), indices, kinds)))
    roughness = float(2 * np.log(roots.mean(axis=0)).sum())
    coarse = settings.DEPENDENCE_WEIGHT * dependence(R, kinds) ** 2
    return roughness + total_correlation(R, kinds) + coarse
