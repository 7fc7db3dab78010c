"""Checks of the arguments that several functions share."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .. import _core
from .types import Floats, Ints, Seed

MOST_COMPONENTS = 20
MOST_NEIGHBORS = 1000


def check_integer(
    name: str, value: Any, low: int, high: int, why: str = "", *, or_auto: bool = False
) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        shown = value if isinstance(value, Integral) else repr(value)
        kinds = '"auto" or an integer' if or_auto else "an integer"
        raise ValueError(f"{name} must be {kinds} from {low} to {high}{why}, not {shown}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.")
    return value


def check_sigma(sigma: Any) -> float:
    if not isinstance(sigma, Real) or not 0 < float(sigma) < np.inf:
        raise ValueError(f"sigma must be a positive, finite number, not {sigma!r}.")
    return float(sigma)


def check_components(
    value: Any, n_features: int, name: str = "n_components", *, or_auto: bool = False
) -> int:
    d = check_integer(name, value, 1, MOST_COMPONENTS, or_auto=or_auto)
    if d > n_features:
        raise ValueError(
            f"X has {n_features} feature(s), which is fewer than the {d} factors asked for. "
            f"Use {name}={n_features} or less."
        )
    return d


def check_enough_rows(n: int, d: int) -> None:
    """`n` counts the distinct rows of one piece, which span one dimension fewer."""
    if n <= d:
        raise ValueError(
            f"{n} distinct rows are too few for {d} factor(s), which need at least {d + 1}."
        )


def seed_from(random_state: Seed) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    return int(check_random_state(random_state).randint(2**31 - 1))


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
