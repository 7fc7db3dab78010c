"""How many dimensions the data have, from the spectra of patches at several scales."""

import numpy as np

from .._graph.neighbor_graph import NeighborGraph
from .._util import _core
from .._util.checks import MOST_COMPONENTS
from .._util.types import Floats

# So many patches of so many points, and of a half, a quarter and an eighth as many.
_PATCHES = 120
# Added to every relative variance, or the gap between curvature and nothing would be the largest.
_FLOOR = 0.02
# The last column is a dimension only if it keeps this share of the first's variance.
_FILLED = 0.3
# The third neighbour is 1.4 times as far as the second on a curve, and 1.2 times on a sheet.
_SPACING_OF_A_CURVE = 1.3


def dimension_gaps(graph: NeighborGraph) -> Floats:
    """Entry d - 1 is the mean log drop after the d-th principal variance of a patch.

    The graph's points are in random order.
    """
    n, width = len(graph), graph.samples.width
    largest = min(_PATCHES, max(n // 3, min(n, 8)))
    sizes = np.unique(np.maximum(largest >> np.arange(4), min(n, 5)))
    centres = graph.rows.select(np.arange(min(n, _PATCHES), dtype=np.int32))
    members = _core.nearest_neighbors(graph.rows, centres, largest, graph.threads)[1]
    shares = np.zeros((len(sizes), MOST_COMPONENTS + 1))
    for own, size in zip(shares, sizes, strict=True):
        found = _core.patch_variances(graph.rows, members[:, :size].copy(), graph.threads)
        median = np.median(found / np.maximum(found[:, :1], 1e-300), axis=0)[: len(own)]
        own[: len(median)] = median
    drops = -np.diff(np.log(shares + _FLOOR), axis=1)
    # Noise fills every direction there is, so the drop after the last one says nothing, unless
    # that direction has a fair share at every scale. Nor does the drop at a patch's own rank.
    seen = np.arange(1, MOST_COMPONENTS + 1) < np.minimum(sizes - 1, width)[:, None]
    if width <= MOST_COMPONENTS:
        seen[-1, width - 1] = shares[len(sizes) // 4 :, width - 1].min() > _FILLED
    return (drops * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)


def local_dimension(graph: NeighborGraph) -> int:
    gaps = dimension_gaps(graph)
    # Even small patches of a sparse curve bend. But it has room for only two near neighbours.
    if graph.k > 2 and len(graph) < 2 * _PATCHES and gaps.max() < _SPACING_OF_A_CURVE:
        second, third = np.median(graph.distances[:, 1:3], axis=0)
        if third > _SPACING_OF_A_CURVE * second:
            return 1
    return int(gaps.argmax()) + 1
