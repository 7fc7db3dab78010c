"""Carries a fit of the sample over to all rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._atlas import Atlas, Draft, Placement
from .._chart import place_on_nearest
from .._gallery import Basis, Gallery
from .._types import Bools, Floats, Ints
from .sampling import Sample

_ROWS_AT_ONCE = 1 << 16


def atlas_of(draft: Draft, sample: Sample, threads: int) -> Atlas:
    """The atlas for rows as they are in the input, even if the fit saw only their scores."""
    atlas, reduction = draft.finish(threads), sample.reduction
    if reduction is None or sample.off_axes is None:
        return atlas
    assert atlas.reduction is None  # Scores are too narrow to be projected again.
    galleries = []
    for chart in atlas.charts:
        scores = chart.samples.values
        unit = float(np.abs(scores).max())
        basis = Basis(reduction.centre, reduction.axes, unit)
        galleries.append(Gallery((scores / unit).astype(np.float32), basis))
    residual = max(float(sample.off_axes[chart.ids].max()) for chart in draft.charts)
    strays = atlas.strays
    if strays is not None and draft.strays is not None and sample.gave_axes is not None:
        # The axes hold some noise of the rows that they were found from, which moves those rows
        # off the chart and towards the axes. Only the two distances together tell an outlier.
        ids = draft.strays.chart.ids
        gaps = place_on_nearest(atlas.charts, strays.chart.rows, threads)[2]
        usual = np.hypot(residual, atlas.measure_reaches(threads)[strays.piece])
        is_usual = sample.gave_axes[ids] & (np.hypot(gaps, sample.off_axes[ids]) <= usual)
        strays = replace(strays, outliers=strays.outliers & ~is_usual)
    return Atlas(reduction, residual, atlas.charts, galleries, strays)


def standardise(placement: Placement, atlas: Atlas) -> Atlas:
    """Brings each piece's open factors to zero mean and unit variance in place; and the atlas."""
    charts, strays = [], atlas.strays
    for number, chart in enumerate(atlas.charts):
        centre, scale = np.zeros(len(chart.periodic)), np.ones(len(chart.periodic))
        for j in np.flatnonzero(~chart.periodic):
            centre[j], scale[j] = _standardise(placement.coordinates[:, j], placement.piece, number)
        charts.append(chart.rescaled(centre, scale))
        if strays is not None:
            own = (strays.piece == number)[:, None]
            moved = strays.chart.rescaled(np.where(own, centre, 0), np.where(own, scale, 1))
            strays = replace(strays, chart=moved)
    return replace(atlas, charts=charts, strays=strays)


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
