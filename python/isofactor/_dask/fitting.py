"""Carries a fit of the sample over to all rows."""

from dataclasses import replace

import numpy as np

from .._atlas import Atlas, Draft, Placement
from .._chart import place_on_nearest
from .._gallery import Basis, Gallery
from .sampling import Sample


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
        rows = placement.piece == number
        for j in np.flatnonzero(~chart.periodic):
            factor = placement.coordinates[:, j]
            centre[j] = factor.mean(where=rows)
            scale[j] = 1 / max(factor.std(where=rows), 1e-300)
            np.subtract(factor, centre[j], out=factor, where=rows)
            np.multiply(factor, scale[j], out=factor, where=rows)
        charts.append(chart.rescaled(centre, scale))
        if strays is not None:
            own = (strays.piece == number)[:, None]
            moved = strays.chart.rescaled(np.where(own, centre, 0), np.where(own, scale, 1))
            strays = replace(strays, chart=moved)
    return replace(atlas, charts=charts, strays=strays)
