"""The functions of noisy rows that change most slowly (Wiskott and Sejnowski 2002)."""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import softmax

from ..._mapping.kinds import Kinds
from ..._numerics.clustering import cluster_centres
from ..._util.types import Floats
from .. import settings
from ..statistics.ranks import ranks


def slow_features(points: Floats, others: Floats, count: int, seed: int, threads: int) -> Floats:
    """Slowest first, among mixtures of bumps round cluster centres. `others` follow the points."""
    size = min(settings.SLOW_CENTRES, len(points) // settings.ROWS_PER_SLOW_CENTRE)
    centres = cluster_centres(points, max(size, count + 2), settings.LLOYD_STEPS, seed, threads)
    here, there = (cdist(own, centres, "sqeuclidean") for own in (points, others))
    reach = max(np.median(here.min(axis=1)), 1e-6 * here.mean())
    here, there = (softmax(-own / reach, axis=1) for own in (here, there))
    steps, bumps = there - here, here - here.mean(axis=0)
    change = steps.T @ steps
    # Without the ridge, an event that happened once would be the slowest feature of all.
    change += settings.SLOW_RIDGE * np.trace(change) / len(change) * np.eye(len(change))
    return bumps @ eigh(bumps.T @ bumps, change)[1][:, : -count - 1 : -1]


def unsteadiness(factors: Floats, later: Floats, kinds: Kinds) -> float:
    """One less the rank correlation of the factors with their later values, for the worst."""
    both = np.vstack([factors, later])
    turns = np.where(kinds.periodic, 2 * np.pi, 1)
    places = np.split(ranks(both) * turns, 2)
    steps = places[1] - places[0]
    return float(np.where(kinds.periodic, 1 - np.cos(steps), 6 * steps**2).mean(axis=0).max())
