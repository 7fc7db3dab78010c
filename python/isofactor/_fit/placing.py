"""Gives rows their factors: through the views and the fitted map, here or on Dask's workers."""

from functools import partial
from math import prod
from typing import Any

import numpy as np

from .._blocks import Blocks
from .._mapping.fitted_map import FittedMap, Placement
from .._numerics.matrix import as_matrix
from .._util.beside import Beside
from .._util.errors import among_rows
from .._util.types import Floats
from .._views.chain import ViewChain, read_for

# A block is placed in slices, which bounds the copies and neighbour lists of a large one.
_VALUES_AT_ONCE, _ROWS_AT_ONCE = 1 << 24, 1 << 15


def place_blocks(
    blocks: Blocks, views: ViewChain, fitted_map: FittedMap, threads: int
) -> Placement:
    if blocks.shape[0] == 0:
        as_matrix(np.empty(blocks.shape), 1)  # It words the refusal.
    whole = _unfilled(blocks.shape[0], fitted_map)
    finish = partial(_place, views, fitted_map.for_workers(threads), True)
    for rows, placed in blocks.map(finish, "Placing"):
        _fill(whole, rows, placed)
    return whole


def place_lazily(blocks: Blocks, views: ViewChain, fitted_map: FittedMap, threads: int) -> Any:
    """A Dask array of factors."""
    from .._blocks.lazy import map_lazily

    finish = partial(_factors, views, fitted_map.for_workers(threads))
    return map_lazily(blocks, finish, fitted_map.n_factors)


def _factors(views: ViewChain, fitted_map: FittedMap, values: Any, beside: Beside) -> Floats:
    return _place(views, fitted_map, False, values, beside).coordinates


def _place(
    views: ViewChain, fitted_map: FittedMap, judge: bool, values: Any, beside: Beside
) -> Placement:
    n = values.shape[0]
    step = int(np.clip(_VALUES_AT_ONCE // prod(values.shape[1:]), 1, _ROWS_AT_ONCE))
    whole = _unfilled(n, fitted_map)
    for start in range(0, n, step):
        rows = range(start, min(start + step, n))
        with among_rows(rows):
            viewed = views.apply(read_for(views.views, values[start : rows.stop], 1), beside)
        _fill(whole, rows, fitted_map.place(viewed, 1, judge=judge))
    return whole


def _unfilled(n: int, fitted_map: FittedMap) -> Placement:
    return Placement(np.empty((n, fitted_map.n_factors)), np.empty(n, int), np.empty(n, bool))


def _fill(whole: Placement, rows: range, placed: Placement) -> None:
    for array, part in zip(whole, placed, strict=True):
        array[rows.start : rows.stop] = part
