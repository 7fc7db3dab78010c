"""Whether data that fall into pieces are still one manifold, thinly or unevenly sampled."""

from enum import Enum, auto

import numpy as np

from .._graph.bridges import bridges
from .._graph.cleaning import split
from .._graph.neighbor_graph import NeighborGraph
from .._numerics.clustering import group_means
from .._numerics.matrix import SampleMatrix
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from . import settings


class Separation(Enum):
    NARROW = auto()  # Gaps that are small beside the whole, and beside the pieces.
    CLUMPS = auto()  # Many small ones, as repeated readings make.
    STRIPS = auto()  # Straight and parallel, as one factor is at a few levels of another.
    LEVELS = auto()  # Too wide to bridge, but perhaps those of a factor with a few levels.
    WIDE = auto()


def separation(graph: NeighborGraph) -> Separation:
    """Of a sample's dense points, with wide lists."""
    radius = np.sqrt(graph.samples.values.var(axis=0).sum())
    points, clumps, gap = _pieces(graph.nearest(settings.NARROW_NEIGHBORS))
    if clumps.max() + 1 >= settings.MANY_CLUMPS:
        if gap > settings.CLUMP_GAP * radius:
            return Separation.WIDE
        return Separation.NARROW if _are_close(points, clumps, gap) else Separation.CLUMPS
    # The narrow lists show the pieces, which the wide ones of a small sample may already join.
    is_close = _are_close(points, clumps, gap)
    points, labels, wide_gap = _pieces(graph)
    gap = max(gap, wide_gap)
    if is_close and gap <= settings.NARROW_GAP * radius:
        return Separation.NARROW
    if _are_strips(points, labels, gap):
        return Separation.STRIPS
    are_levels = labels.max() + 1 >= settings.FEWEST_LEVELS and gap <= settings.LEVEL_GAP * radius
    return Separation.LEVELS if is_close and are_levels else Separation.WIDE


def has_repeats(pieces: list[NeighborGraph], seed: int) -> bool:
    """Repeated readings are each other's only neighbours, and narrow methods fit their clumps."""
    ids = np.concatenate([piece.ids for piece in pieces])
    ids = np.sort(ids[random_subset(len(ids), settings.REPEAT_ROWS, seed)])
    k = min(settings.REPEAT_NEIGHBORS, len(ids) - 1)
    graph = NeighborGraph.search(pieces[0].samples, ids, k, pieces[0].backend)
    return bool(graph.pieces().max() + 1 >= settings.MANY_CLUMPS)


def _pieces(graph: NeighborGraph) -> tuple[Floats, Ints, float]:
    """The points without outliers, the piece of each, and the widest gap between pieces."""
    pieces = split(graph)[0]
    points = graph.samples.values[np.concatenate([piece.ids for piece in pieces])]
    labels = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
    return points, labels, bridges(SampleMatrix.flat(points).rows(), labels, 1, graph.threads)[1]


def _are_close(points: Floats, labels: Ints, gap: float) -> bool:
    within = points - group_means(points, labels)[labels]
    return bool(gap <= settings.GAP_IN_PIECE_RADII * np.sqrt(within.var(axis=0).sum()))


def _are_strips(points: Floats, labels: Ints, gap: float) -> bool:
    within = points - group_means(points, labels)[labels]
    axis = np.linalg.eigh(within.T @ within)[1][:, -1:]
    along = group_means((within @ axis) ** 2, labels)[:, 0]
    total = group_means(within**2, labels).sum(axis=1)
    are_parallel = (along > settings.STRIP_SHARE * total).all()
    return bool(are_parallel and gap < settings.STRIP_GAP * np.sqrt(along.max()))
