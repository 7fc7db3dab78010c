"""Gives rows their factors: through the views and the fitted map, here or on Dask's workers."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from .._blocks import Blocks
from .._blocks.overlap import with_overlap
from .._mapping.draft import RowMap
from .._mapping.fitted_map import FittedMap, Placement
from .._mapping.kinds import Kinds
from .._mapping.standardising import scaled_together, standardise
from .._numerics.matrix import SampleMatrix, as_matrix
from .._util.beside import Batches, Beside
from .._util.blas import serial_blas
from .._util.errors import among_rows
from .._util.subsets import random_subset
from .._util.tasks import in_order
from .._util.timeline import Timeline
from .._util.types import Floats, Ints
from .._views.batches import Levels
from .._views.chain import ViewChain, read_for, takes_gaps
from .doubts import with_doubts

# A block is placed in slices, which bounds the copies and neighbour lists of a large one.
_VALUES_AT_ONCE, _ROWS_AT_ONCE = 1 << 24, 1 << 15
# Each slice builds the search's index anew. A worker's share of memory is less than the caller's.
_ROWS_AT_ONCE_HERE, _SLICES_AT_ONCE = 1 << 17, 4
_ROWS_OF_A_NEW_BATCH = 2000
# What even the smallest batch gives to a sample.
ROWS_OF_EACH_BATCH = 200


def place_blocks(
    blocks: Blocks, views: ViewChain, fitted_map: RowMap, threads: int, *, score: bool = False
) -> Placement:
    if blocks.shape[0] == 0:
        as_matrix(np.empty(blocks.shape), 1)  # It words the refusal.
    blocks, views = filtered_in_time(blocks, views)
    whole, views = _unfilled(blocks.shape[0], fitted_map, score), _adapted(views, blocks, threads)
    finish = partial(_place, views, fitted_map.for_workers(), judge=True, score=score)
    for rows, placed in blocks.map(finish, "Placing"):
        _fill(whole, rows, placed)
    return whole


def place_lazily(
    blocks: Blocks, views: ViewChain, fitted_map: RowMap, threads: int, *, score: bool = False
) -> Any:
    """A Dask array of factors, or of scores."""
    from .._blocks.lazy import LazyResult, map_lazily

    blocks, views = filtered_in_time(blocks, views)
    parts = _adapted(views, blocks, threads), fitted_map.for_workers()
    if score:
        return LazyResult.of(map_lazily(blocks, partial(_scores, *parts), 1)[:, 0])
    return LazyResult.of(map_lazily(blocks, partial(_factors, *parts), len(fitted_map.kinds[0])))


def place_rows(
    samples: SampleMatrix,
    views: ViewChain,
    fitted_map: RowMap,
    beside: Beside,
    *,
    judge: bool,
    score: bool,
) -> Placement:
    viewed = views.apply(samples, beside)
    placed = fitted_map.place(viewed, beside.threads, judge=judge)
    if score:
        placed = placed._replace(scores=fitted_map.score(viewed, beside.threads))
    return with_doubts(placed, samples, views, fitted_map, beside) if judge or score else placed


def filtered_in_time(blocks: Blocks, views: ViewChain) -> tuple[Blocks, ViewChain]:
    """The blocks after any view that needs an overlap, and the views that are left."""
    if (view := views.time_filter) is None:
        return blocks, views
    before, rest = views.cut(views.views.index(view))
    own, after = rest.cut(1)
    line = Timeline.of(blocks.beside(range(blocks.shape[0])), view.step)
    blocks = replace(blocks, held=None, steps=(*blocks.steps, before.step))
    return with_overlap(blocks, line, view.reach, own.step, *own.output_shape), after


def place_in_slices(
    samples: SampleMatrix, views: ViewChain, fitted_map: RowMap, beside: Beside, *, score: bool
) -> Placement:
    """All the rows of a fit, with no copy of them unless they are filtered in time."""
    if (view := views.time_filter) is not None:
        first, rest = views.cut(views.views.index(view) + 1)
        placed = place_in_slices(
            first.apply(samples, beside), rest, fitted_map, beside, score=score
        )
        return with_doubts(placed, samples, views, fitted_map, beside)
    n, threads = len(samples), beside.threads
    step = int(np.clip(2 * _VALUES_AT_ONCE // samples.width, 1, _ROWS_AT_ONCE_HERE))
    whole, fitted_map = _unfilled(n, fitted_map, score), fitted_map.for_workers()
    # Only the core's part of a slice uses threads. A view may be unfit for several callers.
    at_once = 1 if views.views else min(threads, _SLICES_AT_ONCE, -(-n // step))

    def place(start: int) -> int:
        rows = range(start, min(start + step, n))
        some = samples.take(slice(start, rows.stop))
        own = replace(beside.take(rows), threads=threads // at_once)
        with among_rows(rows):
            _fill(whole, rows, place_rows(some, views, fitted_map, own, judge=True, score=score))
        return rows.stop

    for done in in_order([partial(place, start) for start in range(0, n, step)], at_once):
        beside.progress(f"placing all rows, {done / n:.0%}")
    return whole


def standardised(placement: Placement, fitted_map: RowMap) -> RowMap:
    """Brings the factors of all rows to the published form, in place; and the map to match."""
    factors, pieces = placement.coordinates, fitted_map.kinds
    centres, scales = np.empty((2, len(pieces), factors.shape[1]))
    are_aligned = isinstance(fitted_map, FittedMap) and fitted_map.is_aligned
    for numbers in scaled_together(len(pieces), are_aligned):
        # A column and a slice at a time, so that nothing else has a value for each row.
        for j, kind in enumerate(Kinds.common(pieces[number] for number in numbers)):
            own = slice(j, j + 1)
            centres[numbers, own], scales[numbers, own] = standardise(
                factors[:, own], placement.piece, numbers, Kinds([kind]), np.ones(1), _ROWS_AT_ONCE
            )
    return fitted_map.rescaled(centres, scales)


def some_of_each_batch(batches: Batches, most: int, known: Collection[str] = ()) -> Ints:
    """Ascending rows: up to `most` of every batch that is not `known`."""
    groups = [rows for name, rows in batches.members().items() if name not in known]
    chosen = [rows[random_subset(len(rows), most, 0)] for rows in groups]
    return np.sort(np.concatenate([np.empty(0, int), *chosen]))


def _adapted(views: ViewChain, blocks: Blocks, threads: int) -> ViewChain:
    """A new batch must have one level in all blocks, so some of its rows are read first."""
    levels = views.find(Levels)
    if levels is None or blocks.batches is None:
        return views
    rows = some_of_each_batch(blocks.batches, _ROWS_OF_A_NEW_BATCH, levels.names)
    if len(rows) == 0:
        return views
    values = replace(blocks, has_gaps=takes_gaps(views.views)).take(rows)
    notices = [] if blocks.notices is None else blocks.notices
    beside = replace(blocks.beside(rows), threads=threads, notices=notices)
    with among_rows(rows), serial_blas():
        return views.adapted(read_for(views.views, values, threads), beside)


def _factors(views: ViewChain, fitted_map: RowMap, values: Any, beside: Beside) -> Floats:
    return _place(views, fitted_map, values, beside).coordinates


def _scores(views: ViewChain, fitted_map: RowMap, values: Any, beside: Beside) -> Floats:
    return np.asarray(_place(views, fitted_map, values, beside, score=True).scores)[:, None]


def _place(
    views: ViewChain,
    fitted_map: RowMap,
    values: Any,
    beside: Beside,
    *,
    judge: bool = False,
    score: bool = False,
) -> Placement:
    n = values.shape[0]
    step = int(np.clip(_VALUES_AT_ONCE // prod(values.shape[1:]), 1, _ROWS_AT_ONCE))
    whole = _unfilled(n, fitted_map, score)
    for start in range(0, n, step):
        rows = range(start, min(start + step, n))
        with among_rows(rows):
            some, own = read_for(views.views, values[start : rows.stop], 1), beside.take(rows)
            _fill(whole, rows, place_rows(some, views, fitted_map, own, judge=judge, score=score))
    return whole


def _unfilled(n: int, fitted_map: RowMap, score: bool) -> Placement:
    factors, scores = np.empty((n, len(fitted_map.kinds[0]))), np.empty(n) if score else None
    return Placement(factors, np.empty(n, int), np.empty(n, bool), scores)


def _fill(whole: Placement, rows: range, placed: Placement) -> None:
    array: Any
    for array, part in zip(whole, placed, strict=True):
        if array is not None:
            array[rows.start : rows.stop] = part
