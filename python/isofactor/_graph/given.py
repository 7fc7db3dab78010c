"""Neighbour lists that the user computed."""

from typing import Any

import numpy as np
from scipy import sparse

from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.checks import MOST_NEIGHBORS
from .._util.errors import InputError
from .._util.messages import Setting
from .._util.types import Bools, Floats, Ints
from .cleaning import Distinct
from .neighbor_graph import NeighborGraph


def check_indices(indices: Any, n: int | None = None) -> Ints:
    """Neighbour lists as the core takes them: one row of distinct other rows for each row."""
    return _proper(_as_lists(indices, n))


def check_neighbors(neighbors: Any, n: int | None = None) -> tuple[Floats, Ints]:
    distances, indices = _as_pair(neighbors)
    array, lengths = _as_lists(indices, n), np.asarray(distances, np.float64)
    if lengths.shape != array.shape:
        raise InputError(
            f"The neighbour distances have shape {lengths.shape}, but the indices {array.shape}."
        )
    others = _others(array)
    lists = _proper(array[others].reshape(len(array), -1))
    lengths = lengths[others].reshape(lists.shape)
    if not (lengths.min() >= 0 and lengths.max() < np.inf):
        raise InputError("The neighbour distances must be finite and not negative.")
    return lengths, lists


def _as_pair(neighbors: Any) -> tuple[Any, Any]:
    """The distances and the indices."""
    if sparse.issparse(neighbors):
        graph = sparse.csr_array(neighbors)
        if np.ptp(np.diff(graph.indptr)) == 0 and (graph.data != 1).any():
            lengths, lists = (
                part.reshape(graph.shape[0], -1) for part in (graph.data, graph.indices)
            )
            order = np.argsort(lengths, axis=1, kind="stable")
            return np.take_along_axis(lengths, order, 1), np.take_along_axis(lists, order, 1)
    elif isinstance(neighbors, tuple | list) and len(neighbors) in (2, 3):
        first, second = map(np.asarray, neighbors[:2])
        if first.dtype.kind in "iu" and second.dtype.kind == "f":
            return second, first  # As umap has them, followed by its search index.
        if len(neighbors) == 2:
            return first, second
    raise InputError(
        Setting("neighbors"),
        " must be the pair (distances, indices) that knn_graph returns, as scikit-learn's "
        "kneighbors does; umap's nearest_neighbors; or a sparse matrix with equally many distances "
        "in each row.",
    )


def _others(lists: Ints) -> Bools:
    """Which entries to keep of lists that may start with the row itself.

    Among equal rows that entry can come later or be crowded out, and then the last one goes.
    """
    is_self = lists == np.arange(len(lists))[:, None]
    others, listed = np.ones(lists.shape, bool), is_self.any(axis=1)
    if listed.mean() > 0.5 and lists.shape[1] > 1:
        others[np.arange(len(lists)), np.where(listed, is_self.argmax(axis=1), -1)] = False
    return others


def _as_lists(indices: Any, n: int | None) -> Ints:
    array = np.asarray(indices)
    if array.ndim != 2 or array.size == 0 or n not in (None, len(array)):
        raise InputError(
            f"The neighbour indices must have shape ({n or 'n'}, k), not {array.shape}."
        )
    if array.dtype.kind not in "iu":
        raise InputError(f"The neighbour indices must be integers, not {array.dtype}.")
    return array


def _proper(array: Ints) -> Ints:
    if array.shape[1] > MOST_NEIGHBORS:
        raise InputError(
            f"At most {MOST_NEIGHBORS} neighbours a row are allowed, not {array.shape[1]}."
        )
    if array.min() < 0 or array.max() >= len(array):
        row, column = np.argwhere((array < 0) | (array >= len(array)))[0]
        raise InputError(
            f"The neighbour indices must be from 0 to {len(array) - 1}, "
            f"but row {row} lists {array[row, column]}."
        )
    lists = np.ascontiguousarray(array, np.int32)
    row = _core.first_improper_list(lists)
    if row >= 0:
        raise InputError(
            f"Row {row} lists itself or the same neighbour twice. "
            "Each row must list distinct other rows, as knn_graph's do."
        )
    return lists


def given_graph(
    samples: SampleMatrix, distinct: Distinct, neighbors: Any, k: int, backend: Backend
) -> NeighborGraph:
    """The graph of distinct rows, from lists that the user computed."""
    distances, indices = check_neighbors(neighbors, len(samples))
    if indices.shape[1] < k:
        raise InputError(
            f"The given neighbours have {indices.shape[1]} columns, and the fit needs {k}."
        )
    if (np.diff(distances, axis=1) < 0).any():
        raise InputError("The given neighbours must be sorted by distance, nearest first.")
    if np.median(distances[distinct.ids, -1]) == 0 and len(distinct.ids) == len(samples):
        raise InputError("The given neighbour distances are zero, but no two rows of X are equal.")
    graph = NeighborGraph(
        samples, np.arange(len(samples), dtype=np.int32), distances, indices, backend, is_given=True
    )
    return graph.nearest(k).subset(distinct.ids)
