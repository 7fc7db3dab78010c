"""Sorts rows into connected pieces, leaving out duplicates and stragglers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._backend import Backend
from ._checks import check_neighbors
from ._cloud import Cloud
from ._samples import Samples
from ._types import Bools, Floats, Ints

# A separate group is stragglers if it holds no more than the first share of the points, and all
# stragglers together no more than the second.
_SMALL_PIECE = 0.05
_MOST_STRAGGLERS = 0.10
# Gaps between two points, in units of the distance to the tenth neighbour. One pair within the
# first can ruin Hessian eigenmaps; it takes many pairs within the others.
_TWIN_GAP = 3e-4
_SUSPECT_GAPS = (3e-3, 1e-2, 0.05, 0.1)


@dataclass(frozen=True)
class Distinct:
    first_equal: Ints  # For each row, the first row with its values.
    ids: Ints  # The rows that are their own first.

    @classmethod
    def among(cls, samples: Samples, threads: int) -> "Distinct":
        first_equal = _core.first_equal_rows(samples.rows(), threads)
        ids = np.flatnonzero(first_equal == np.arange(len(samples))).astype(np.int32)
        if len(ids) == 1:
            raise ValueError(
                f"All {len(samples)} rows of X are equal, so there is no factor to find."
            )
        return cls(first_equal, ids)


def given_cloud(
    samples: Samples, distinct: Distinct, neighbors: Any, k: int, backend: Backend
) -> Cloud:
    """The cloud of distinct rows, from lists that the user computed."""
    distances, indices = check_neighbors(neighbors, len(samples))
    if indices.shape[1] < k:
        raise ValueError(
            f"The given neighbours have {indices.shape[1]} columns, and the fit needs {k}."
        )
    if (np.diff(distances, axis=1) < 0).any():
        raise ValueError("The given neighbours must be sorted by distance, nearest first.")
    if np.median(distances[distinct.ids, -1]) == 0 and len(distinct.ids) == len(samples):
        raise ValueError("The given neighbour distances are zero, but no two rows of X are equal.")
    cloud = Cloud(samples, np.arange(len(samples), dtype=np.int32), distances, indices, backend)
    return cloud.nearest(k).subset(distinct.ids)


def split(
    cloud: Cloud, off_axes: Floats | None = None, *, method: str = "auto"
) -> tuple[list[Cloud], Ints]:
    """The pieces, largest first, and the rows that are stragglers.

    If the samples are a projection, `off_axes` says how much of each row it left out.
    """
    total = len(cloud)
    far = _far_points(cloud)
    if off_axes is not None:
        off = off_axes[cloud.ids]
        high = np.quantile(off, 1 - _MOST_STRAGGLERS)
        far |= off > max(2 * high, high + 2 * np.median(cloud.distances[:, min(cloud.k, 10) - 1]))
    stragglers = cloud.ids[far]
    cloud = _without(cloud, far | _crowded_points(cloud))
    if method == "hlle":  # Afterwards, because a crowd may leave twins behind.
        cloud = _without(cloud, _twin_points(cloud))

    labels = cloud.pieces()
    sizes = np.bincount(labels)
    small = sizes <= _SMALL_PIECE * total
    if len(stragglers) + sizes[small].sum() > _MOST_STRAGGLERS * total:
        small[:] = False
    stragglers = np.concatenate([stragglers, cloud.ids[small[labels]]])
    order = _core.breadth_first_order(cloud.indices)
    members = np.split(order[np.argsort(labels[order], kind="stable")], np.cumsum(sizes)[:-1])
    largest_first = np.argsort(-sizes, kind="stable")
    return [cloud.subset(members[piece]) for piece in largest_first if not small[piece]], stragglers


def describe_pieces(pieces: list[Cloud], distinct: Distinct) -> str:
    copies = np.bincount(distinct.first_equal)
    sizes = [str(copies[piece.ids].sum()) for piece in pieces[:8]]
    listed = ", ".join(sizes[:-1]) + (f" and {sizes[-1]}" if len(pieces) <= 8 else ", ...")
    return (
        f"The data fall into {len(pieces)} disconnected pieces, of {listed} rows, "
        f"at {pieces[0].k} neighbours."
    )


def _without(cloud: Cloud, dropped: Bools) -> Cloud:
    return cloud.subset(np.flatnonzero(~dropped)) if dropped.any() else cloud


def _far_points(cloud: Cloud) -> Bools:
    """Points that lie far from the rest, alone or in a clump of fewer than k."""
    far = np.zeros(len(cloud), bool)
    near = min(cloud.k, 10) - 1
    if cloud.k < 3:  # Distances to so few neighbours vary too much to judge by.
        return far
    for column in {near, cloud.k - 1}:
        # A fence on the log of the radius. Its floor spares corners, where the radius doubles.
        radius = cloud.distances[:, column]
        middle, high = np.quantile(radius, [0.5, 1 - _MOST_STRAGGLERS])
        if middle > 0:
            far |= radius > high * max(2.2, (high / middle) ** 2.5)
    # In high dimension distances bunch together, and a smaller excess already stands out.
    radius = cloud.distances[:, near]
    lonely = np.flatnonzero(cloud.distances[:, 0] > 1.5 * np.median(radius))
    around = np.median(radius[cloud.indices[lonely]], axis=1)
    far[lonely[cloud.distances[lonely, 0] > 1.5 * around]] = True
    return far if far.mean() <= 2 * _MOST_STRAGGLERS else np.zeros_like(far)


def _crowded_points(cloud: Cloud) -> Bools:
    """Near-duplicates that fill each other's lists. The first of each clump stands for it."""
    half = (cloud.k + 1) // 2
    radius = cloud.distances[:, half - 1]
    crowded = radius < 1e-3 * np.median(radius)
    points = np.flatnonzero(crowded)
    crowded[points] = cloud.indices[points, :half].min(axis=1) < points
    return crowded


def _twin_points(cloud: Cloud) -> Bools:
    """The later of two nearly equal points, such as a row and its rounded copy.

    Twins share their patches, so a function that only tells them apart has no Hessian.
    """
    near = min(cloud.k, 10)
    radius = cloud.distances[:, near - 1]
    points = np.flatnonzero(cloud.distances[:, 0] < _SUSPECT_GAPS[-1] * radius)
    gaps = cloud.distances[points, 0] / radius[points]
    widest = _TWIN_GAP
    for gap in _SUSPECT_GAPS:
        by_chance = len(cloud) * near * gap**2  # On a sheet; fewer in more dimensions.
        if (gaps < gap).sum() > 3 * by_chance + 8:
            widest = gap
    points = points[gaps < widest]
    is_close = cloud.distances[points] < widest * radius[points, None]
    twins = np.zeros(len(cloud), bool)
    twins[points] = (is_close & (cloud.indices[points] < points[:, None])).any(axis=1)
    return twins
