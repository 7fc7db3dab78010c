"""Wraps the pipeline for rows in blocks: a sample is fitted here, and Dask's workers place all."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from math import prod

import numpy as np

from .._blocks import Blocks, holding_sample, rows_at_hand
from .._blocks.sampling import Sample, draw_sample
from .._mapping.draft import Draft, LazyMap
from .._mapping.fitted_map import FittedMap
from .._mapping.interpolator import Interpolator, place_on_nearest
from .._mapping.inverse_map import InverseMap
from .._mapping.subspace_map import SubspaceMap
from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix, as_matrix
from .._util.beside import Beside
from .._util.errors import InputError, among_rows, within
from .._util.messages import Setting
from .._util.notices import Tally
from .._util.timeline import Timeline
from .._util.types import Floats
from .._verdict.judging import with_coverage
from .._views.chain import ViewChain, read_for, takes_gaps
from .._views.levelling import levelling
from .._views.precomputed import ClassicalScaling
from .candidate import INTERPOLATED
from .options import FitOptions
from .pipeline import fit
from .placing import (
    ROWS_OF_EACH_BATCH,
    filtered_in_time,
    place_blocks,
    some_of_each_batch,
    standardised,
)
from .prepare import DisconnectedError
from .result import FitResult, ViewChoice


def fit_blocks(blocks: Blocks, options: FitOptions, beside: Beside, backend: Backend) -> FitResult:
    n, threads = blocks.shape[0], backend.threads
    if ClassicalScaling in options.views:
        why = " needs the whole matrix at once, and cannot be fitted block by block. Load it first."
        raise InputError(Setting("view", "precomputed"), why)
    if not options.views and options.lags == 0:
        options.fewest_factors(max(prod(blocks.sample_shape), 1))  # Before anything is read.
    blocks, score = _holding(blocks, options), options.scores_rows
    options = replace(options, scores_rows=False)  # The workers score them all.
    fit_sample = partial(_fit_sample, n=n, backend=backend)
    rows, values = rows_at_hand(blocks)
    assert rows is not None
    of_rows = blocks.beside(rows)
    held = replace(beside, batches=of_rows.batches, times=of_rows.times, notices=[])
    with among_rows(rows):
        samples = read_for(options.views, values, threads, fewest_rows=2)
        if is_whole := len(rows) >= min(options.sample_size, n):
            result = fit_sample(samples, options, held)
            views, choice = result.views, result.choice
        else:
            views, choice = _learn_views(samples, options, held, fit_sample)
    # The workers count the rows that a notice is about, among all of them.
    beside.notices.extend(notice for notice in held.notices if not isinstance(notice, Tally))

    if is_whole:
        fitted_map = LazyMap.of(result.map, threads).get(threads)
    else:
        sample = _draw(blocks, views, options, threads)
        rest = replace(options, views=(), chooses_view=False, lags=0, filters=False)
        rows = sample.rows
        if blocks.times is not None:  # Batches are levelled by now, but they still part recordings.
            beside = replace(beside, times=Timeline.of(blocks.beside(rows)).as_one_recording())
        result = fit_sample(
            as_matrix(sample.values, threads), rest, beside, off_axes=sample.off_axes
        )
        mixed = sample if views.can_undo else _draw(blocks, views.undoable, options, threads)
        if isinstance(result.map, Draft):
            fitted_map = _map_of(result.map, sample, mixed, threads)
        else:
            assert isinstance(result.map, SubspaceMap)
            fitted_map = _subspaces_of(result.map, sample, mixed, threads)

    placement = place_blocks(blocks, views, fitted_map, threads, score=score)
    uncovered = int(placement.outliers.sum() - placement.outliers[rows].sum())
    if takes_gaps(views.views):  # Rows that gaps made odd are as common within the sample.
        seen = int(placement.outliers[rows].sum())
        uncovered = max(round(uncovered - (seen + 3 * seen**0.5) * (n / len(rows) - 1)), 0)
    assert result.diagnostics is not None
    diagnostics = with_coverage(result.diagnostics, n - len(rows), uncovered)
    fitted_map = standardised(placement, fitted_map)
    return FitResult(views, placement, fitted_map, result.attributes, choice, diagnostics)


def _holding(blocks: Blocks, options: FitOptions) -> Blocks:
    """With as much of the sample at hand as fits, and with some rows of even the smallest batch."""
    if blocks.times is not None:  # Rows that are at hand were drawn without regard to it.
        blocks = replace(blocks, held=None)
    blocks = holding_sample(blocks, options.sample_size, options.seed, takes_gaps(options.views))
    if blocks.batches is None or blocks.held is None:
        return blocks
    held = blocks.batches.take(blocks.held[0]).members()
    seen = [name for name, rows in held.items() if len(rows) >= ROWS_OF_EACH_BATCH]
    most = int(np.clip(len(blocks.held[0]) // len(blocks.batches.names), 1, ROWS_OF_EACH_BATCH))
    rows = np.union1d(blocks.held[0], some_of_each_batch(blocks.batches, most, seen))
    return replace(blocks, held=(rows, blocks.take(rows)))


def _fit_sample(
    samples: SampleMatrix,
    options: FitOptions,
    beside: Beside,
    *,
    n: int,
    backend: Backend,
    off_axes: Floats | None = None,
) -> FitResult:
    with within(sample=(len(samples), n)) if len(samples) < n else nullcontext():
        return fit(samples, options, beside, backend, off_axes=off_axes)


def _learn_views(
    samples: SampleMatrix, options: FitOptions, beside: Beside, fit_sample: Callable[..., FitResult]
) -> tuple[ViewChain, ViewChoice]:
    """On the few rows of a wide sample that could be gathered."""
    choice = ViewChoice()
    if options.chooses_view or beside.times is not None:
        try:
            result = fit_sample(samples, options, beside)
            return result.views, result.choice
        except DisconnectedError:  # The whole sample is denser, and may hold together.
            choice = ViewChoice("raw", "The rows that views are compared on were in pieces.")
    views, viewed = ViewChain(samples.sample_shape).extended(options.views, samples, beside)
    return views.extended(levelling(viewed, beside), viewed, beside)[0], choice


def _draw(blocks: Blocks, views: ViewChain, options: FitOptions, threads: int) -> Sample:
    blocks, rest = filtered_in_time(blocks, views)
    viewed = blocks.then(rest.step, []) if rest.views else blocks
    d = options.fewest_factors(prod(views.output_shape))
    return draw_sample(viewed, options.sample_size, d, options.seed, threads)


def _map_of(draft: Draft, sample: Sample, mixed: Sample, threads: int) -> FittedMap:
    """The map for whole rows, even if the fit saw only their scores. Its inverse gives `mixed`."""
    if mixed is not sample and mixed.projection is None:
        draft = replace(draft, originals=as_matrix(mixed.values, threads))
    fitted_map, projection = draft.finish(threads), sample.projection
    if mixed.projection is not None:
        inverses = [
            InverseMap.of_scores(mixed.values[each.ids], mixed.projection)
            for each in draft.interpolators
        ]
        fitted_map = replace(fitted_map, inverses=inverses)
    if projection is None or sample.off_axes is None:
        return fitted_map
    assert fitted_map.projection is None  # Scores are too narrow to be projected again.
    residual = max(
        float(sample.off_axes[interpolator.ids].max()) for interpolator in draft.interpolators
    )
    left_out = fitted_map.left_out
    if left_out is not None and draft.left_out is not None and sample.gave_axes is not None:
        # The axes hold some noise of the rows that they were found from, which moves those rows
        # off the manifold and towards the axes. Only the two distances together tell an outlier.
        ids = draft.left_out.interpolator.ids
        gaps = place_on_nearest(fitted_map.interpolators, left_out.interpolator.rows, threads)[2]
        usual = np.hypot(residual, fitted_map.reaches[left_out.piece])
        is_usual = sample.gave_axes[ids] & (np.hypot(gaps, sample.off_axes[ids]) <= usual)
        left_out = replace(left_out, outliers=left_out.outliers & ~is_usual)
    return replace(fitted_map, projection=projection, largest_residual=residual, left_out=left_out)


def _subspaces_of(found: SubspaceMap, sample: Sample, mixed: Sample, threads: int) -> SubspaceMap:
    """The same for a map by subspaces, whose two ends are linear."""
    if mixed is not sample:
        viewed = as_matrix(sample.values, threads)
        factors = found.place(viewed, threads).coordinates
        known = Interpolator.over(factors, factors, found.kinds[0], INTERPOLATED)
        found = found.giving(as_matrix(mixed.values, threads), viewed, known, threads)
    if mixed.projection is not None:  # So far the inverse gives scores.
        inverse = InverseMap.of_scores(mixed.values, mixed.projection)
        mixer = found.mixer and replace(found.mixer, inverse=inverse)
        found = replace(found, output=mixed.projection.then(found.output), mixer=mixer)
    if sample.projection is None or sample.off_axes is None:
        return found
    usual = np.quantile(sample.off_axes, 0.99)  # Outliers must not set the reach.
    reaches = np.r_[np.hypot(found.reaches[0], usual), found.reaches[1:]]
    return replace(found, projection=sample.projection.then(found.projection), reaches=reaches)
