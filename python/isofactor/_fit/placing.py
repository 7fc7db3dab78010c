"""Gives rows their factors on the workers, each task on one thread."""

import warnings
from functools import partial
from math import isnan, prod
from typing import Any

import dask.array as da
import numpy as np

from .._blocks.blocks import Blocks
from .._blocks.chunks import Chunks
from .._blocks.running import task_graph
from .._blocks.tasks import Rows, Step, Work, perform, renumbered
from .._mapping.fitted_map import FittedMap, Placement
from .._numerics.matrix import as_matrix
from .._util.types import Floats

# A block is placed in slices, which bounds the copies and neighbour lists of a large one.
_VALUES_AT_ONCE, _ROWS_AT_ONCE = 1 << 24, 1 << 15


def place_all(blocks: Blocks, fitted_map: FittedMap, threads: int) -> Placement:
    n, d = blocks.shape[0], fitted_map.interpolators[0].coordinates.shape[1]
    if n == 0:
        as_matrix(np.empty(blocks.shape), 1)  # It words the refusal.
    whole = _unfilled(n, d)
    for rows, placed in blocks.map(
        partial(_place, fitted_map.for_workers(threads), True), "Placing"
    ):
        _fill(whole, rows, placed)
    return whole


def place_lazily(blocks: Blocks, fitted_map: FittedMap, threads: int) -> Any:
    """A Dask array of factors, whose rows are chunked as the input's are."""
    d = fitted_map.interpolators[0].coordinates.shape[1]
    work = Work(blocks.steps, partial(_place, fitted_map.for_workers(threads), False))
    graph, name = task_graph(partial(_factors, d), blocks.parts(), work, blocks.source.array)
    factors = da.Array(graph, name, (blocks.source.heights, (d,)), meta=np.empty((0, 0)))
    if isinstance(blocks.source, Chunks) and not isnan(factors.shape[0]):
        return factors.rechunk({0: blocks.source.given_heights}, method="tasks")
    return factors


def _factors(d: int, rows: Rows | None, read: Step, work: Work, chunks: Any) -> Floats:
    notices: list[str] = []
    values = read(chunks, notices)
    if values.shape[0] == 0:
        return np.empty((0, d))
    outcome = perform(rows, lambda *_: values, work, None)
    if outcome.fault is not None:
        # The blocks run in any order, so an earlier one may hold a fault too.
        raise ValueError(outcome.fault.replace(", first at row ", " at row "))
    for notice in [*notices, *outcome.notices]:
        warnings.warn(str(notice), stacklevel=1)
    return outcome.value.coordinates


def _place(fitted_map: FittedMap, judge: bool, values: Any) -> Placement:
    n = values.shape[0]
    step = int(np.clip(_VALUES_AT_ONCE // prod(values.shape[1:]), 1, _ROWS_AT_ONCE))
    whole = _unfilled(n, fitted_map.interpolators[0].coordinates.shape[1])
    for start in range(0, n, step):
        rows = range(start, min(start + step, n))
        with renumbered(rows):
            samples = as_matrix(values[rows.start : rows.stop], 1)
        _fill(whole, rows, fitted_map.place(samples, 1, judge=judge))
    return whole


def _unfilled(n: int, d: int) -> Placement:
    return Placement(np.empty((n, d)), np.empty(n, int), np.empty(n, bool))


def _fill(whole: Placement, rows: range, placed: Placement) -> None:
    for array, part in zip(whole, placed, strict=True):
        array[rows.start : rows.stop] = part
