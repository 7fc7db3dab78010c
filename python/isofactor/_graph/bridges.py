"""Edges that tie the pieces of a neighbour graph together."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._numerics.spectrum import from_scipy, to_scipy
from .._util import _core
from .._util.types import Ints
from .neighbor_graph import NeighborGraph


def bridges(rows: _core.Rows, labels: Ints, width: int, threads: int) -> tuple[Any, float]:
    """Borůvka's rounds, in which each piece is tied to the rest by its `width` shortest edges.

    Returns them as a symmetric sparse array, and the widest gap that had to be crossed.
    """
    n, widest = len(rows), 0.0
    edges, points = sparse.csr_array((n, n)), np.arange(n, dtype=np.int32)
    while (count := labels.max() + 1) > 1:
        found = []
        for piece in range(count):
            inside, outside = points[labels == piece], points[labels != piece]
            gaps, ends = _core.nearest_neighbors(
                rows.select(outside), rows.select(inside), 1, threads
            )
            shortest = np.argsort(gaps[:, 0], kind="stable")[:width]
            found.append((gaps[shortest, 0], inside[shortest], outside[ends[shortest, 0]]))
            widest = max(widest, float(gaps.min()))
        lengths, tails, heads = map(np.concatenate, zip(*found, strict=True))
        edges = edges + sparse.csr_array((lengths, (tails, heads)), (n, n))
        ties = sparse.csr_array(
            (np.ones(len(tails)), (labels[tails], labels[heads])), (count, count)
        )
        labels = connected_components(ties)[1][labels]
    return edges.maximum(edges.T), widest


def bridged_edges(graph: NeighborGraph) -> _core.Matrix:
    """The graph's own edges, and as many across each gap as a point has neighbours."""
    edges, labels = graph.adjacency(), graph.pieces()
    if labels.max() == 0:
        return edges
    across = bridges(graph.rows, labels, graph.k, graph.threads)[0]
    return from_scipy(to_scipy(edges).maximum(across))
