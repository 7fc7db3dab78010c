"""Sorts rows into connected pieces, leaving out duplicates and outliers."""

from dataclasses import dataclass

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.errors import InputError
from .._util.types import Bools, Floats, Ints
from .neighbor_graph import NeighborGraph

# A separate group is outliers if it holds no more than the first share of the points, and all
# outliers together no more than the second.
SMALL_PIECE = 0.05
_MOST_OUTLIERS = 0.10
# Gaps between two points, in units of the distance to the tenth neighbour. One pair within the
# first can ruin Hessian eigenmaps; it takes many pairs within the others.
_TWIN_GAP = 3e-4
_SUSPECT_GAPS = (3e-3, 1e-2, 0.05, 0.1)
# Readings of one point end at a jump of this size in the distances. Fewer may be a faint factor's
# levels, and do little harm.
_JUMP, _FEWEST_READINGS, _SURVEYED = 3, 4, 300


@dataclass(frozen=True)
class Distinct:
    first_equal: Ints  # For each row, the first row with its values.
    ids: Ints  # The rows that are their own first.

    @classmethod
    def among(cls, samples: SampleMatrix, threads: int) -> "Distinct":
        first_equal = _core.first_equal_rows(samples.rows(), threads)
        ids = np.flatnonzero(first_equal == np.arange(len(samples))).astype(np.int32)
        if len(ids) == 1:
            raise InputError(
                f"All {len(samples)} rows of X are equal, so there is no factor to find."
            )
        return cls(first_equal, ids)


def split(
    graph: NeighborGraph, off_axes: Floats | None = None, *, drop_twins: bool = False
) -> tuple[list[NeighborGraph], Ints]:
    """The pieces, largest first, and the rows that are outliers.

    If the samples are a projection, `off_axes` says how much of each row it left out.
    """
    graph = without_repeats(graph, fewest=graph.k)
    far = _outlying_points(graph)
    if off_axes is not None:
        off = off_axes[graph.ids]
        high = np.quantile(off, 1 - _MOST_OUTLIERS)
        far |= off > max(2 * high, high + 2 * np.median(graph.distances[:, min(graph.k, 10) - 1]))
    outliers = graph.ids[far]
    graph = _without(graph, far | _crowded_points(graph))
    if drop_twins:  # Afterwards, because a crowd may leave twins behind.
        graph = _without(graph, _twin_points(graph))

    labels, total = graph.pieces(), len(graph) + len(outliers)
    sizes = np.bincount(labels)
    small = sizes <= SMALL_PIECE * total
    if len(outliers) + sizes[small].sum() > _MOST_OUTLIERS * total:
        small[:] = False
    outliers = np.concatenate([outliers, graph.ids[small[labels]]])
    order = _core.breadth_first_order(graph.indices)
    members = np.split(order[np.argsort(labels[order], kind="stable")], np.cumsum(sizes)[:-1])
    largest_first = np.argsort(-sizes, kind="stable")
    return [graph.subset(members[piece]) for piece in largest_first if not small[piece]], outliers


def describe_pieces(pieces: list[NeighborGraph], distinct: Distinct) -> str:
    copies = np.bincount(distinct.first_equal)
    sizes = [str(copies[piece.ids].sum()) for piece in pieces[:8]]
    listed = ", ".join(sizes[:-1]) + (f" and {sizes[-1]}" if len(pieces) <= 8 else ", ...")
    return (
        f"The data fall into {len(pieces)} disconnected pieces, of {listed} rows, "
        f"at {pieces[0].k} neighbours."
    )


def _without(graph: NeighborGraph, dropped: Bools) -> NeighborGraph:
    return graph.subset(np.flatnonzero(~dropped)) if dropped.any() else graph


def _outlying_points(graph: NeighborGraph) -> Bools:
    """Points that lie far from the rest, alone or in a clump of fewer than k."""
    far = np.zeros(len(graph), bool)
    near = min(graph.k, 10) - 1
    if graph.k < 3:  # Distances to so few neighbours vary too much to judge by.
        return far
    for column in {near, graph.k - 1}:
        # A fence on the log of the radius. Its floor spares corners, where the radius doubles.
        radius = graph.distances[:, column]
        middle, high = np.quantile(radius, [0.5, 1 - _MOST_OUTLIERS])
        if middle > 0:
            far |= radius > high * max(2.2, (high / middle) ** 2.5)
    # In high dimension distances bunch together, and a smaller excess already stands out.
    radius = graph.distances[:, near]
    lonely = np.flatnonzero(graph.distances[:, 0] > 1.5 * np.median(radius))
    around = np.median(radius[graph.indices[lonely]], axis=1)
    far[lonely[graph.distances[lonely, 0] > 1.5 * around]] = True
    return far if far.mean() <= 2 * _MOST_OUTLIERS else np.zeros_like(far)


def _crowded_points(graph: NeighborGraph) -> Bools:
    """Near-duplicates that fill each other's lists. The first of each clump stands for it."""
    half = (graph.k + 1) // 2
    radius = graph.distances[:, half - 1]
    crowded = radius < 1e-3 * np.median(radius)
    points = np.flatnonzero(crowded)
    crowded[points] = graph.indices[points, :half].min(axis=1) < points
    return crowded


def without_repeats(graph: NeighborGraph, fewest: int) -> NeighborGraph:
    """Where most points were read several times, their first readings, if more than `fewest`.

    The others would pass for independent evidence. Noise leaves them about equally far from each
    other, which a faint factor does not, and then the distances jump.
    """
    logs = np.log(graph.distances[:_SURVEYED] + 1e-30)
    beyond_spread = (np.diff(logs) - (logs[:, :-1] - logs[:, :1]))[:, _FEWEST_READINGS - 2 :]
    if np.median(beyond_spread.max(axis=1, initial=0)) < np.log(_JUMP):
        return graph
    counts = np.diff(np.log(graph.distances + 1e-30)).argmax(axis=1) + 1
    is_earlier = graph.indices < np.arange(len(graph))[:, None]
    repeated = (is_earlier & (np.arange(graph.k) < counts[:, None])).any(axis=1)
    return _without(graph, repeated) if (~repeated).sum() > fewest else graph


def _twin_points(graph: NeighborGraph) -> Bools:
    """The later of two nearly equal points, such as a row and its rounded copy.

    Twins share their patches, so a function that only tells them apart has no Hessian.
    """
    near = min(graph.k, 10)
    radius = graph.distances[:, near - 1]
    points = np.flatnonzero(graph.distances[:, 0] < _SUSPECT_GAPS[-1] * radius)
    gaps = graph.distances[points, 0] / radius[points]
    widest = _TWIN_GAP
    for gap in _SUSPECT_GAPS:
        by_chance = len(graph) * near * gap**2  # On a sheet; fewer in more dimensions.
        if (gaps < gap).sum() > 3 * by_chance + 8:
            widest = gap
    points = points[gaps < widest]
    is_close = graph.distances[points] < widest * radius[points, None]
    twins = np.zeros(len(graph), bool)
    twins[points] = (is_close & (graph.indices[points] < points[:, None])).any(axis=1)
    return twins
