"""The dependence of every pair among many columns, some of which may have only a few levels."""

import numpy as np

from ..._mapping.kinds import Kinds
from ..._util import _core
from ..._util.subsets import random_subset
from ..._util.types import Bools, Floats, Ints
from .. import settings
from .ranks import ranks


def stacked_modes(columns: Floats, kinds: Kinds | None = None, stream: int = 1) -> Floats:
    """Rows by columns by modes. Two sets that are compared need different streams of dither."""
    kinds = kinds or Kinds.all_open(columns.shape[1])
    R = ranks(dithered(columns, ~kinds.periodic, stream))
    each = [kind.modes(own, settings.MODE_DEGREE) for kind, own in zip(kinds, R.T, strict=True)]
    return np.stack(each, axis=1, dtype=np.float32)


def ties(a: Floats, b: Floats) -> Floats:
    """For each pair of columns, the summed squared correlations of their modes, less chance."""
    n, _, degree = a.shape
    products = (a.reshape(n, -1).T @ b.reshape(n, -1) / n).astype(np.float64)
    squared = (products**2).reshape(-1, degree, b.shape[1], degree).sum(axis=(1, 3))
    return np.maximum(squared - degree**2 / n, 0)


def least_tie(n: int) -> float:
    """By chance, n times a tie is chi-squared, with a degree of freedom for each pair of modes."""
    return float(settings.TIE + settings.TIE_ERRORS * np.sqrt(2) * settings.MODE_DEGREE / n)


def triple_ties(white: Floats) -> Floats:
    """Four levels unmix into two bits and their product, of which any two are independent."""
    bounded = np.clip(white, -settings.TRIPLE_CLIP, settings.TRIPLE_CLIP)
    squared = np.array([(bounded.T * third) @ bounded / len(bounded) for third in bounded.T]) ** 2
    own = np.arange(len(squared))
    squared[own, own] = squared[own, :, own] = 0
    strongest = squared.max(axis=0)
    return np.where(strongest > settings.TRIPLE_TIE, strongest, 0)


def joint_dependence(factors: Floats, kinds: Kinds, owners: Ints, threads: int) -> float:
    """The total correlation between groups of factors, from how much nearer neighbours are than
    they would be with each group's rows shuffled."""
    n, d = factors.shape
    R, random = (
        ranks(dithered(factors, has_levels(factors) & ~kinds.periodic, 1)),
        np.random.default_rng(0),
    )
    shuffled = R.copy()
    for owner in np.unique(owners):
        shuffled[:, owners == owner] = random.permutation(R[:, owners == owner])

    def log_reach(places: Floats) -> float:
        rows = _core.Rows.dense(kinds.euclidean(2 * np.pi * places))
        some = rows.select(random_subset(n, settings.JOINT_QUERIES, 0))
        reach = _core.nearest_neighbors(rows, some, settings.JOINT_NEIGHBORS + 1, threads)[0][:, -1]
        return float(np.log(reach + 1e-12).mean())

    return d * (log_reach(shuffled) - log_reach(R))


def dithered(columns: Floats, chosen: Bools, stream: int) -> Floats:
    dither = np.random.default_rng(stream).standard_normal(columns.shape)
    return columns + settings.DITHER * dither * columns.std(axis=0) * chosen


def has_levels(factors: Floats) -> Bools:
    """Whether a few gaps make up much of each factor's range, tails apart."""
    tail = int(settings.TAIL_OF_LEVELS * len(factors))
    gaps = np.sort(np.diff(np.sort(factors, axis=0)[tail : len(factors) - tail], axis=0), axis=0)
    return gaps[-settings.KNOTS :].sum(axis=0) > settings.GAPS_OF_LEVELS * gaps.sum(axis=0)
