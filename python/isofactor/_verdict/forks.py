"""Side arms of a curve, found by path lengths, which noise does not hide."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from .._graph.neighbor_graph import NeighborGraph
from .._numerics.spectrum import to_scipy
from .._statistics.neighbors import close_count
from .._util.types import Floats

_TIP = 0.97


def side_arm(graph: NeighborGraph, factor: Floats) -> float:
    """How far some rows lie off the path between the factor's ends, over that path's length.

    In a tree, x lies (d(a, x) + d(x, b) - d(a, b)) / 2 off the path from a to b: a Gromov product.
    """
    near = graph.nearest(close_count(len(graph)))
    edges, pieces = to_scipy(near.adjacency()), near.pieces()
    largest = np.flatnonzero(pieces == np.bincount(pieces).argmax())
    a, b = largest[np.argsort(factor[largest])[[0, -1]]]
    from_ends = dijkstra(edges, directed=False, indices=[a, b])
    # Noise adds a like amount to every row, which the median removes.
    usual, far = np.quantile(from_ends[:, largest].sum(axis=0) / 2, [0.5, _TIP])
    return float((far - usual) / (from_ends[0, b] or 1))
