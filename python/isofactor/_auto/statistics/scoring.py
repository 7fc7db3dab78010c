"""The score that candidates are chosen by. It sees only ranks, so monotonic warps cost nothing."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from ..._util.types import Bools, Floats, Ints
from .independence import dependence
from .ranks import shortest_way

_NEIGHBORS = 10
_ENTROPY_RANK = 5
_MOST_QUERIES = 2000


def close_steps(values: Floats, indices: Ints, periods: Floats | float = 0.0) -> Floats:
    """From each point to its nearest neighbours, one step a row; fewer where points are few."""
    lists = indices[:, : np.clip(len(indices) // 30, 2, _NEIGHBORS)]
    return shortest_way(values[lists] - values[:, None], periods).reshape(-1, values.shape[1])


def total_correlation(R: Floats, periodic: Bools) -> float:
    """Minus the ranks' joint entropy (Kozachenko and Leonenko), in nats: 0 if independent."""
    n, d = R.shape
    if d == 1:
        return 0.0
    rank = min(_ENTROPY_RANK, n - 1)
    queries = R[:: -(-n // _MOST_QUERIES)]
    tree = KDTree(
        R, boxsize=periodic.astype(float) if periodic.any() else None, balanced_tree=False
    )
    reach = tree.query(queries, [rank + 1], p=np.inf)[0]
    cut_at_edges = np.minimum(queries + reach, 1) - np.maximum(queries - reach, 0)
    sides = np.where(periodic, np.minimum(2 * reach, 1), cut_at_edges)
    return float(digamma(rank) - digamma(n) - np.log(sides).sum(axis=1).mean())


def score(R: Floats, periodic: Bools, indices: Ints) -> float:
    """Low where every factor changes little between neighbours and the factors are independent.

    The typical step is a squared mean of roots, so that a few torn edges cannot outweigh a fold.
    Bending a thin sheet gains in smoothness just what it loses in total correlation, so a second,
    coarser measure of dependence settles that tie.
    """
    roots = np.sqrt(np.abs(close_steps(R, indices, 1.0 * periodic)))
    roughness = float(2 * np.log(roots.mean(axis=0)).sum())
    return roughness + total_correlation(R, periodic) + dependence(R, periodic) ** 2 / 2
