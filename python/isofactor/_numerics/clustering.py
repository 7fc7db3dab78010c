"""Cluster centres, and the means of groups of rows."""

import numpy as np
from scipy import sparse

from .._util import _core
from .._util.types import Floats, Ints


def group_means(values: Floats, labels: Ints) -> Floats:
    """Labels count from 0 with no gap."""
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return members @ values / members.sum(axis=1)[:, None]


def cluster_centres(points: Floats, count: int, steps: int, seed: int, threads: int) -> Floats:
    """k-means++ (Arthur and Vassilvitskii 2007) and a few of Lloyd's steps, on centred points."""
    random, chosen = np.random.default_rng(seed), [0]
    norms, squared = (points**2).sum(axis=1), np.full(len(points), np.inf)
    for _ in range(count - 1):
        to_last = norms + norms[chosen[-1]] - 2 * points @ points[chosen[-1]]
        squared = np.minimum(squared, np.maximum(to_last, 0))
        total = np.cumsum(squared)
        chosen.append(int(np.searchsorted(total, random.random() * total[-1])))
    centres, rows = points[np.unique(chosen)], _core.Rows.dense(points)
    for _ in range(steps):
        nearest = _core.nearest_neighbors(_core.Rows.dense(centres), rows, 1, threads)[1][:, 0]
        centres = group_means(points, np.unique(nearest, return_inverse=True)[1])
    return centres
