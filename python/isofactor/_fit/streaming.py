"""Wraps the pipeline for very many rows: a sample is fitted, and the rest pass through its map."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._blocks import SAMPLE_SIZE
from .._graph.neighbor_graph import NeighborGraph
from .._mapping.draft import LazyMap
from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._numerics.projection import project_all
from .._util import _core
from .._util.beside import Beside
from .._util.errors import among_rows, within
from .._util.notices import Tally, added_up
from .._util.timeline import Timeline
from .._util.types import Ints
from .._verdict.judging import with_coverage
from .._views.precomputed import ClassicalScaling
from .frame import SLACK
from .options import FitOptions
from .pipeline import fit
from .placing import ROWS_OF_EACH_BATCH, place_in_slices, some_of_each_batch, standardised
from .prepare import DisconnectedError
from .result import FitResult

# The rows that are fitted, and how many of a recording's follow each other.
_SAMPLE, _STRETCH = 50_000, 500
# A sample that is in pieces, or is mostly repeats, is drawn again so much larger.
_GROWTH = 16
# Where the tenth neighbour among so many rows is this share of the typical distance away, no search
# can prune, and more rows bring no neighbour nearer. A smaller sample then does as well.
_PROBED, _STRANGERS, _SAMPLE_OF_STRANGERS = 2000, 0.6, 10_000


def fit_in_memory(
    samples: SampleMatrix,
    options: FitOptions,
    beside: Beside,
    backend: Backend,
    neighbors: Any = None,
) -> FitResult:
    """As `fit`. A named method with a fixed k is exact, and so is always fitted to all rows."""
    n = len(samples)
    if options.chooses and neighbors is None and ClassicalScaling not in options.views:
        size = _sample_size(samples, options, beside, backend)
        if n > SLACK * size:
            rows = _drawn(n, size, beside)
            if not _are_mostly_repeats(samples.take(rows), backend.threads):
                with suppress(DisconnectedError):  # More rows may show a narrow bridge.
                    return _streamed(samples, rows, options, beside, backend)
            if n > SLACK * (size := size * _GROWTH):
                return _streamed(samples, _drawn(n, size, beside), options, beside, backend)
    return fit(samples, options, beside, backend, neighbors)


def _sample_size(
    samples: SampleMatrix, options: FitOptions, beside: Beside, backend: Backend
) -> int:
    if options.sample_size > SAMPLE_SIZE:
        return max(options.sample_size, _SAMPLE)
    is_plain = not options.views and beside.batches is None and beside.times is None
    if is_plain and len(samples) > SLACK * _SAMPLE_OF_STRANGERS:
        probed = samples.take(_drawn(len(samples), _PROBED, beside))
        if _are_strangers(probed, options.seed, backend.threads):
            return _SAMPLE_OF_STRANGERS
    return _SAMPLE


def _are_strangers(probed: SampleMatrix, seed: int, threads: int) -> bool:
    ids = np.arange(len(probed), dtype=np.int32)
    projected = project_all(probed, None, ids, 1, seed, threads)
    if projected is None:
        return False
    return NeighborGraph.of(projected[1], 10, Backend(threads)).spacing() > _STRANGERS


def _are_mostly_repeats(drawn: SampleMatrix, threads: int) -> bool:
    if drawn.values.dtype.kind != "f":  # Images that a view takes as they are.
        return False
    is_first = _core.first_equal_rows(drawn.rows(), threads) == np.arange(len(drawn))
    return bool(is_first.sum() * _GROWTH**0.5 < len(drawn))


def _drawn(n: int, size: int, beside: Beside) -> Ints:
    """Ascending rows. Those of a recording need their neighbours in time."""
    rows: Ints
    if beside.times is None:
        rows = np.random.default_rng(beside.seed).choice(n, size, replace=False)
    else:
        line = Timeline.of(beside)
        rows = line.rows[line.stretches(_STRETCH, size, beside.seed)]
    if beside.batches is None:
        return np.sort(rows)
    held = beside.batches.take(rows).members()
    seen = {name for name, own in held.items() if len(own) >= ROWS_OF_EACH_BATCH}
    return np.union1d(rows, some_of_each_batch(beside.batches, ROWS_OF_EACH_BATCH, seen))


def _streamed(
    samples: SampleMatrix, rows: Ints, options: FitOptions, beside: Beside, backend: Backend
) -> FitResult:
    n, threads, held = len(samples), backend.threads, beside.take(rows).silent()
    with among_rows(rows), within(sample=(len(rows), n)):
        unscored = replace(options, scores_rows=False)
        result = fit(samples.take(rows), unscored, held, backend)
    fitted_map, of_all = LazyMap.of(result.map, threads).get(threads), beside.silent()
    placement = place_in_slices(
        samples, result.views, fitted_map, of_all, score=options.scores_rows
    )
    # The rows that a notice is about are counted among all of them.
    of_sample = [notice for notice in held.notices if not isinstance(notice, Tally)]
    beside.notices.extend(added_up([*of_sample, *of_all.notices]))

    diagnostics = result.diagnostics
    if beside.times is not None:  # Stretches can miss a whole state, as random rows cannot.
        assert diagnostics is not None
        usual = placement.outliers[rows].mean()
        uncovered = max(round(placement.outliers.sum() - usual * n), 0)
        diagnostics = with_coverage(diagnostics, n - len(rows), uncovered)
    fitted_map = standardised(placement, fitted_map)
    if rivals := result.rivals:
        result = replace(result, rivals=rivals._replace(ids=rows[rivals.ids].astype(np.int32)))
    return replace(result, placement=placement, map=fitted_map, diagnostics=diagnostics)
