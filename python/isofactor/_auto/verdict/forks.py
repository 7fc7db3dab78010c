"""Side arms of a curve, found by path lengths, which noise does not hide."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from ..._util import _core
from ..._util.types import Floats

_NEIGHBORS, _TIP = 10, 0.97


def side_arm(points: Floats, factor: Floats) -> float:
    """How far some rows lie off the path between the factor's ends, over that path's length.

    In a tree, x lies (d(a, x) + d(x, b) - d(a, b)) / 2 off the path from a to b: a Gromov product.
    """
    n, rows = len(points), _core.Rows.dense(np.ascontiguousarray(points))
    lengths, lists = _core.nearest_neighbors(rows, rows, _NEIGHBORS + 1, 1)
    starts = np.arange(0, lists.size + 1, lists.shape[1], dtype=np.int32)
    graph = csr_array((lengths.ravel(), lists.ravel(), starts), (n, n))
    pieces = connected_components(graph, directed=False)[1]
    largest = np.flatnonzero(pieces == np.bincount(pieces).argmax())
    a, b = largest[np.argsort(factor[largest])[[0, -1]]]
    from_ends = dijkstra(graph, directed=False, indices=[a, b])
    # Noise adds a like amount to every row, which the median removes.
    usual, far = np.quantile(from_ends[:, largest].sum(axis=0) / 2, [0.5, _TIP])
    return float((far - usual) / (from_ends[0, b] or 1))
