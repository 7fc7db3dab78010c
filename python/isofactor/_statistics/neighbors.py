"""Steps between neighbours: in the factors for neighbours in the data, and the other way round."""

import numpy as np

from .._mapping.kinds import Kinds
from .._util import _core
from .._util.types import Floats, Ints

# Steps go to so many neighbours, or to one for so many rows if those are few.
_NEIGHBORS, _ROWS_PER_NEIGHBOR = 10, 30
# So many levels make a loop if they go all the way round.
LEVELS = 6


def close_count(n: int) -> int:
    return min(max(n // _ROWS_PER_NEIGHBOR, 2), _NEIGHBORS, n - 1)


def nearest(points: Floats, k: int) -> Ints:
    return _core.nearest_neighbors(_core.Rows.dense(np.ascontiguousarray(points)), None, k, 1)[1]


def even_places(R: Floats, kinds: Kinds) -> Floats:
    """Points for ranks, in which every factor has the length 1."""
    turns = np.where(kinds.periodic, 2 * np.pi, 1)
    return kinds.euclidean(R * turns, 1 / turns)


def roughness(code: Floats, lists: Ints) -> Floats:
    """Each factor's mean squared step to the listed rows: 2 if those are drawn at random."""
    parts = np.ascontiguousarray(code).view(np.float64)
    return _core.mean_squared_steps(parts, lists).reshape(-1, 2).sum(axis=1)


def has_a_gap(turns: Floats, lists: Ints) -> bool:
    """Whether an angle has a place that no neighbours reach across."""
    n, places = len(turns), turns.argsort().argsort()
    steps = (places[lists] - places[:, None] + n // 2) % n - n // 2
    starts, lengths = (places[:, None] + np.minimum(steps, 0)).ravel() % n, np.abs(steps).ravel()
    changes = np.bincount(starts, minlength=2 * n) - np.bincount(starts + lengths, minlength=2 * n)
    crossings = changes.cumsum().reshape(2, n).sum(axis=0)
    # Between the levels of a factor there are many such places.
    return bool(0 < (crossings == 0).sum() < LEVELS)


def gradient_products(values: Floats, lists: Ints) -> Floats:
    """Of each pair of open columns, summed over the steps to close neighbours."""
    k = min(close_count(len(lists)), lists.shape[1])
    return _core.Steps(values, np.zeros(values.shape[1]), lists, k).products()
