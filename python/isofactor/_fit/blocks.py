"""Wraps the pipeline for rows in blocks: a sample is fitted here, and Dask's workers place all."""

from contextlib import nullcontext
from dataclasses import replace
from math import prod

import numpy as np

from .._auto.verdict import with_coverage
from .._blocks import Blocks, holding_sample, rows_at_hand
from .._blocks.sampling import Sample, draw_sample
from .._mapping.draft import Draft
from .._mapping.fitted_map import FittedMap, Placement
from .._mapping.interpolator import place_on_nearest
from .._mapping.inverse_map import Basis, InverseMap
from .._mapping.kinds import Kinds
from .._mapping.standardising import standardise
from .._numerics.backend import Backend
from .._numerics.matrix import as_matrix
from .._util.beside import Beside
from .._util.errors import among_rows, within
from .._util.progress import Progress
from .._views.chain import ViewChain, read_for
from .options import FitOptions
from .pipeline import fit
from .placing import place_blocks
from .result import FitResult

_ROWS_AT_ONCE = 1 << 16


def fit_blocks(
    blocks: Blocks, options: FitOptions, beside: Beside, backend: Backend, progress: Progress
) -> FitResult:
    n, threads = blocks.shape[0], backend.threads
    options.fewest_factors(max(prod(blocks.sample_shape), 1))  # Before anything is read.
    views, viewed = _fit_views(blocks, options, beside)
    d = options.fewest_factors(prod(views.output_shape))
    sample = draw_sample(viewed, options.sample_size, d, options.seed, threads)
    with within(sample=(len(sample.rows), n)) if len(sample.rows) < n else nullcontext():
        samples, rest = as_matrix(sample.values, threads), replace(options, views=())
        result = fit(samples, rest, beside, backend, progress, off_axes=sample.off_axes)
    assert isinstance(result.map, Draft)
    assert result.findings.diagnostics is not None
    fitted_map = _map_of(result.map, sample, threads)

    placement = place_blocks(blocks, views, fitted_map, threads)
    uncovered = int(placement.outliers.sum() - placement.outliers[sample.rows].sum())
    diagnostics = with_coverage(result.findings.diagnostics, n - len(sample.rows), uncovered)
    findings = replace(result.findings, diagnostics=diagnostics)
    return FitResult(views, placement, _standardised(placement, fitted_map), findings)


def _fit_views(blocks: Blocks, options: FitOptions, beside: Beside) -> tuple[ViewChain, Blocks]:
    """The views as learned on the rows at hand, and the blocks as they will be seen."""
    views = ViewChain(blocks.sample_shape)
    if not options.views:
        return views, blocks
    blocks = holding_sample(blocks, options.sample_size, options.seed)
    rows, values = rows_at_hand(blocks)
    with among_rows(rows):
        samples = read_for(options.views, values, beside.threads, fewest_rows=2)
        # The workers give the notices, for all rows.
        views = views.extended(options.views, samples, replace(beside, notices=[]))[0]
    return views, blocks.then(views.step, [])


def _map_of(draft: Draft, sample: Sample, threads: int) -> FittedMap:
    """The map for rows as they are in the input, even if the fit saw only their scores."""
    fitted_map, projection = draft.finish(threads), sample.projection
    if projection is None or sample.off_axes is None:
        return fitted_map
    assert fitted_map.projection is None  # Scores are too narrow to be projected again.
    inverses = []
    for interpolator in fitted_map.interpolators:
        scores = interpolator.samples.values
        unit = float(np.abs(scores).max())
        basis = Basis(projection.centre, projection.axes, unit)
        inverses.append(InverseMap((scores / unit).astype(np.float32), basis))
    residual = max(
        float(sample.off_axes[interpolator.ids].max()) for interpolator in draft.interpolators
    )
    left_out = fitted_map.left_out
    if left_out is not None and draft.left_out is not None and sample.gave_axes is not None:
        # The axes hold some noise of the rows that they were found from, which moves those rows
        # off the manifold and towards the axes. Only the two distances together tell an outlier.
        ids = draft.left_out.interpolator.ids
        gaps = place_on_nearest(fitted_map.interpolators, left_out.interpolator.rows, threads)[2]
        usual = np.hypot(residual, fitted_map.measure_reaches(threads)[left_out.piece])
        is_usual = sample.gave_axes[ids] & (np.hypot(gaps, sample.off_axes[ids]) <= usual)
        left_out = replace(left_out, outliers=left_out.outliers & ~is_usual)
    return FittedMap(projection, residual, fitted_map.interpolators, inverses, left_out)


def _standardised(placement: Placement, fitted_map: FittedMap) -> FittedMap:
    """Brings the factors of all rows to the published form, in place; and the map to match."""
    factors, pieces = placement.coordinates, fitted_map.interpolators
    centres, scales = np.empty((2, len(pieces), factors.shape[1]))
    for number, piece in enumerate(pieces):
        # A column and a slice at a time, so that nothing else has a value for each row.
        for j, kind in enumerate(piece.kinds):
            own = slice(j, j + 1)
            centres[number, own], scales[number, own] = standardise(
                factors[:, own], placement.piece, number, Kinds([kind]), np.ones(1), _ROWS_AT_ONCE
            )
    return fitted_map.rescaled(centres, scales)
