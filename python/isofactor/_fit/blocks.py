"""Carries a fit of the sample over to all rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._blocks.sampling import Sample
from .._mapping.fitted_map import Draft, FittedMap, Placement
from .._mapping.interpolator import place_on_nearest
from .._mapping.inverse_map import Basis, InverseMap
from .._util.types import Bools, Floats, Ints

_ROWS_AT_ONCE = 1 << 16


def map_of(draft: Draft, sample: Sample, threads: int) -> FittedMap:
    """The atlas for rows as they are in the input, even if the fit saw only their scores."""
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
        # off the chart and towards the axes. Only the two distances together tell an outlier.
        ids = draft.left_out.interpolator.ids
        gaps = place_on_nearest(fitted_map.interpolators, left_out.interpolator.rows, threads)[2]
        usual = np.hypot(residual, fitted_map.measure_reaches(threads)[left_out.piece])
        is_usual = sample.gave_axes[ids] & (np.hypot(gaps, sample.off_axes[ids]) <= usual)
        left_out = replace(left_out, outliers=left_out.outliers & ~is_usual)
    return FittedMap(projection, residual, fitted_map.interpolators, inverses, left_out)


def standardise(placement: Placement, fitted_map: FittedMap) -> FittedMap:
    """Brings each piece's open factors to zero mean and unit variance in place; and the atlas."""
    interpolators, left_out = [], fitted_map.left_out
    for number, interpolator in enumerate(fitted_map.interpolators):
        centre, scale = np.zeros(len(interpolator.periodic)), np.ones(len(interpolator.periodic))
        for j in np.flatnonzero(~interpolator.periodic):
            centre[j], scale[j] = _standardise(placement.coordinates[:, j], placement.piece, number)
        interpolators.append(interpolator.rescaled(centre, scale))
        if left_out is not None:
            own = (left_out.piece == number)[:, None]
            moved = left_out.interpolator.rescaled(
                np.where(own, centre, 0), np.where(own, scale, 1)
            )
            left_out = replace(left_out, interpolator=moved)
    return replace(fitted_map, interpolators=interpolators, left_out=left_out)


def _standardise(factor: Floats, pieces: Ints, number: int) -> tuple[float, float]:
    """The centre and the scale. It works in slices, so that nothing else has a value a row."""

    def slices() -> Iterator[tuple[Floats, Bools]]:
        for start in range(0, len(factor), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            yield factor[rows], pieces[rows] == number

    count = sum(own.sum() for _, own in slices())
    centre = sum(values[own].sum() for values, own in slices()) / count
    variance = sum(np.square(values[own] - centre).sum() for values, own in slices()) / count
    scale = 1 / max(variance**0.5, 1e-300)
    for values, own in slices():
        values[own] = (values[own] - centre) * scale
    return centre, scale
