"""Rescales each factor, monotonically, so that equal steps are equal distances in the data."""

from math import gamma

import numpy as np

from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.kinds import Kinds
from ..._util import _core
from ..._util.angles import wrap
from ..._util.types import Floats
from .. import settings


def by_arc_length(factors: Floats, kinds: Kinds, graph: NeighborGraph) -> tuple[Floats, Floats]:
    """The rescaled factors, and the data's length per unit of each.

    Neighbours lie in every direction alike, so the mean of |step| / distance over them is
    proportional to the length of a factor's gradient. Its reciprocal is integrated.
    """
    n, d = factors.shape
    k = int(
        np.clip(n // settings.POINTS_PER_SLOPE_NEIGHBOR, 2, min(settings.SLOPE_NEIGHBORS, graph.k))
    )
    sizes = _core.Steps(factors, kinds.periods(), graph.indices, k).summed_sizes()
    slopes = sizes / np.maximum(graph.distances[:, :k].sum(axis=1, keepdims=True), 1e-300)
    mean_cosine = gamma(d / 2) / gamma((d + 1) / 2) / np.sqrt(np.pi)
    result, units = np.empty_like(factors), np.empty(d)
    fewest, most = settings.BINS
    count = int(np.clip(n // settings.POINTS_PER_BIN, min(n, fewest), most))
    for j, kind in enumerate(kinds):
        bins = np.array_split(np.argsort(factors[:, j]), count)
        knots = np.array([factors[part[0], j] for part in bins] + [factors[:, j].max()])
        if kind.is_periodic:
            knots[-1] = knots[0] + 2 * np.pi
        slope = np.array([slopes[part, j].mean() for part in bins])
        lengths = np.r_[
            0,
            np.cumsum(
                np.diff(knots)
                * mean_cosine
                / np.maximum(slope, settings.LEAST_SLOPE * slope.mean() + 1e-300)
            ),
        ]
        result[:, j], units[j] = np.interp(factors[:, j], knots, lengths), 1
        if kind.is_periodic:
            units[j] = lengths[-1] / (2 * np.pi)
            result[:, j] = wrap(result[:, j] / units[j])
    return result, units
