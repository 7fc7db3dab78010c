"""The rows that stand for all in the caller. Which they are does not depend on the blocks."""

from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from .._numerics.matrix import as_matrix
from .._numerics.projection import Projection, find_projection
from .._util.beside import Beside
from .._util.checks import check_integer
from .._util.timeline import Timeline
from .._util.types import Bools, Floats, Ints
from .blocks import Blocks

SAMPLE_SIZE, SMALLEST_SAMPLE, _LARGEST_SAMPLE = 20_000, 100, 100_000_000
# For the rows that the caller holds whole. A larger sample gets more in proportion.
_WHOLE_BYTES = 1 << 28
_FEWEST_WHOLE_ROWS = 200
# A recording is sampled in so many stretches, since its rows need their neighbours in time.
_STRETCHES = 40


@dataclass(frozen=True)
class Sample:
    rows: Ints
    values: Any  # If there is a projection: the rows' scores, and how far they lie off its axes.
    projection: Projection | None = None
    off_axes: Floats | None = None
    gave_axes: Bools | None = None  # For each row, whether the axes were found from it.


def check_sample_size(size: Any) -> int:
    return check_integer("sample_size", size, SMALLEST_SAMPLE, _LARGEST_SAMPLE)


def draw_sample(blocks: Blocks, size: int, d: int, seed: int, threads: int) -> Sample:
    """Rows too wide to be gathered are projected by the workers, on the axes of a few."""
    rows, whole = _chosen_rows(blocks, size, seed)
    if len(whole) == len(rows):
        return Sample(rows, blocks.take(rows))
    few = as_matrix(blocks.take(whole), threads)
    projection = find_projection(few, np.arange(len(few), dtype=np.int32), d, seed, threads)
    del few
    if projection is None:  # The rows are narrow, so all of the sample is needed as it is.
        return Sample(rows, blocks.take(rows))
    projected = blocks.take(rows, partial(_project, projection))
    scores, off_axes = projected[:, :-1].copy(), projected[:, -1].copy()
    return Sample(rows, scores, projection, off_axes, np.isin(rows, whole))


def holding_sample(X: Any, size: int, seed: int, has_gaps: bool) -> Any:
    """Blocks, with as much of the sample at hand as the caller may hold whole; or the array X."""
    if not isinstance(X, Blocks) or X.held is not None:
        return X
    X, rows = replace(X, has_gaps=has_gaps), _chosen_rows(X, size, seed)[1]
    return replace(X, held=(rows, X.take(rows)))


def _chosen_rows(blocks: Blocks, size: int, seed: int) -> tuple[Ints, Ints]:
    """The sample, and the part of it that is gathered whole."""
    n = blocks.shape[0]
    if n < 2 or prod(blocks.sample_shape) == 0:
        as_matrix(np.empty(blocks.shape), 1, fewest_rows=2)  # It words the refusal.
    if blocks.times is None:
        drawn: Ints = np.random.default_rng(seed).choice(n, min(size, n), replace=False)
    else:
        line = Timeline.of(blocks.beside(range(n)))
        drawn = line.rows[line.stretches(size // _STRETCHES + 1, size, seed)]
    row_bytes = prod(blocks.sample_shape) * (4 if np.can_cast(blocks.dtype, np.float32) else 8)
    fitting = int(_WHOLE_BYTES * max(size / SAMPLE_SIZE, 1) / row_bytes)
    whole = drawn if blocks.is_sparse else drawn[: max(fitting, _FEWEST_WHOLE_ROWS)]
    return np.sort(drawn), np.sort(whole)


def _project(projection: Projection, values: Any, beside: Beside) -> Floats:
    scores, off_axes = projection.apply(as_matrix(values, 1), 1)
    return np.column_stack([scores.values, off_axes])
