"""An angle that was set to a few values, as on a grid. Its rows are clumps, and not a curve."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import depth_first_order
from scipy.spatial.distance import pdist, squareform

from ..._numerics.clustering import group_means
from ..._util.types import Floats
from .. import settings


def angles_of_levels(points: Floats) -> Floats | None:
    """At equal steps. None unless the points are tight clumps that go all the way round."""
    merges = linkage(points, "single")
    heights, counts = merges[:, 2], np.arange(len(points) - 1, 1, -1)
    is_cut = (heights[1:] > settings.LEVEL_CONTRAST * heights[:-1]) & (
        (counts >= settings.LEVELS_OF_A_LOOP) & (counts * settings.ROWS_PER_LEVEL <= len(points))
    )
    if not is_cut.any():
        return None
    level = fcluster(merges, heights[np.flatnonzero(is_cut)[-1]], "distance") - 1
    distances = squareform(pdist(group_means(points, level)))
    # On a loop, each level is among the two nearest of its own two nearest. At an end it is not.
    is_beside = np.isin(distances.argsort(axis=1).argsort(axis=1), (1, 2))
    order = depth_first_order(is_beside, 0, return_predecessors=False)
    if len(order) < len(distances) or (is_beside != is_beside.T).any():
        return None
    return (2 * np.pi * np.argsort(order) / len(order) - np.pi)[level, None]
