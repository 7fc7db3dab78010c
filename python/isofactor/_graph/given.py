"""Neighbour lists that the user computed."""

from typing import Any

import numpy as np

from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.checks import MOST_NEIGHBORS
from .._util.types import Floats, Ints
from .cleaning import Distinct
from .neighbor_graph import NeighborGraph


def check_indices(indices: Any, n: int | None = None) -> Ints:
    """Neighbour lists as the core takes them: one row of distinct other rows for each row."""
    array = np.asarray(indices)
    if array.ndim != 2 or array.size == 0 or n not in (None, len(array)):
        raise ValueError(
            f"The neighbour indices must have shape ({n or 'n'}, k), not {array.shape}."
        )
    if array.dtype.kind not in "iu":
        raise ValueError(f"The neighbour indices must be integers, not {array.dtype}.")
    if array.shape[1] > MOST_NEIGHBORS:
        raise ValueError(
            f"At most {MOST_NEIGHBORS} neighbours a row are allowed, not {array.shape[1]}."
        )
    if array.min() < 0 or array.max() >= len(array):
        row, column = np.argwhere((array < 0) | (array >= len(array)))[0]
        raise ValueError(
            f"The neighbour indices must be from 0 to {len(array) - 1}, "
            f"but row {row} lists {array[row, column]}."
        )
    lists = np.ascontiguousarray(array, np.int32)
    row = _core.first_improper_list(lists)
    if row >= 0:
        raise ValueError(
            f"Row {row} lists itself or the same neighbour twice. "
            "Each row must list distinct other rows, as knn_graph's do."
        )
    return lists


def check_neighbors(neighbors: Any, n: int | None = None) -> tuple[Floats, Ints]:
    try:
        distances, indices = neighbors
    except (TypeError, ValueError):
        raise ValueError(
            "neighbors must be the pair (distances, indices) that knn_graph returns."
        ) from None
    lists = check_indices(indices, n)
    lengths = np.ascontiguousarray(distances, np.float64)
    if lengths.shape != lists.shape:
        raise ValueError(
            f"The neighbour distances have shape {lengths.shape}, but the indices {lists.shape}."
        )
    if not (lengths.min() >= 0 and lengths.max() < np.inf):
        raise ValueError("The neighbour distances must be finite and not negative.")
    return lengths, lists


def given_graph(
    samples: SampleMatrix, distinct: Distinct, neighbors: Any, k: int, backend: Backend
) -> NeighborGraph:
    """The graph of distinct rows, from lists that the user computed."""
    distances, indices = check_neighbors(neighbors, len(samples))
    if indices.shape[1] < k:
        raise ValueError(
            f"The given neighbours have {indices.shape[1]} columns, and the fit needs {k}."
        )
    if (np.diff(distances, axis=1) < 0).any():
        raise ValueError("The given neighbours must be sorted by distance, nearest first.")
    if np.median(distances[distinct.ids, -1]) == 0 and len(distinct.ids) == len(samples):
        raise ValueError("The given neighbour distances are zero, but no two rows of X are equal.")
    graph = NeighborGraph(
        samples, np.arange(len(samples), dtype=np.int32), distances, indices, backend
    )
    return graph.nearest(k).subset(distinct.ids)
