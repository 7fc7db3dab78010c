"""Rescales each factor, monotonically, so that equal steps are equal distances in the data."""

from math import gamma

import numpy as np

from .._graph.neighbor_graph import NeighborGraph
from .._mapping.kinds import Kinds
from .._numerics.clustering import group_means
from .._util import _core
from .._util.angles import wrap
from .._util.types import Floats
from .neighbors import close_count

# No bin's slope counts as less than this share of the mean, or a gap would get endless length.
_LEAST_SLOPE = 0.05


def by_arc_length(factors: Floats, kinds: Kinds, graph: NeighborGraph) -> tuple[Floats, Floats]:
    """The rescaled factors, and each one's standard deviation in the data's units.

    Neighbours lie in every direction alike, so the mean of |step| / distance over them is
    proportional to the length of a factor's gradient. Its reciprocal is integrated, over as many
    bins as suit a histogram.
    """
    n, d = factors.shape
    k = min(close_count(n), graph.k)
    sizes = _core.Steps(factors, kinds.periods(), graph.indices, k).summed_sizes()
    slopes = sizes / np.maximum(graph.distances[:, :k].sum(axis=1, keepdims=True), 1e-300)
    mean_cosine = gamma(d / 2) / gamma((d + 1) / 2) / np.sqrt(np.pi)
    result, extents = np.empty_like(factors), np.empty(d)
    for j, kind in enumerate(kinds):
        if kind.is_categorical:
            centres = group_means(graph.samples.values, labels := factors[:, j].astype(int))
            result[:, j], extents[j] = labels, np.sqrt(centres[labels].var(axis=0).sum())
            continue
        bins = np.array_split(np.argsort(factors[:, j]), round(n ** (1 / 3)))
        knots = np.array([factors[part[0], j] for part in bins] + [factors[:, j].max()])
        if kind.is_periodic:
            knots[-1] = knots[0] + 2 * np.pi
        slope = np.array([slopes[part, j].mean() for part in bins])
        slope = np.maximum(slope, _LEAST_SLOPE * slope.mean() or 1)
        lengths = np.r_[0, np.cumsum(np.diff(knots) * mean_cosine / slope)]
        result[:, j] = np.interp(factors[:, j], knots, lengths)
        extents[j] = lengths[-1] / 12**0.5 if kind.is_periodic else result[:, j].std()
        if kind.is_periodic:
            result[:, j] = wrap(2 * np.pi * result[:, j] / lengths[-1])
    return result, np.maximum(extents, 1e-300)
