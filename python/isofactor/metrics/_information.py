"""The mutual information of found and true factors, from histograms."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr
from scipy.stats import rankdata

from .._util.types import Floats, Ints
from ._angles import aligned, angle_ranks, rank_readings
from ._columns import Paired


def information_shares(paired: Paired, bins: int) -> Floats:
    """True by found factors: the share of the true one's entropy that the found one tells."""
    found_bins = [_binned(column, bins) for column in paired.found.T]
    shares = np.empty((paired.true.shape[1], len(found_bins)))
    for row, true, is_angle in zip(shares, paired.true.T, paired.periodic, strict=True):
        values = angle_ranks(true) if is_angle else true
        z, classes = _true_bins(values, bins)
        for number, found in enumerate(paired.found.T):
            readings, cuts = [found], [found_bins[number]]
            if is_angle:
                # Bins that start at another zero would straddle the true ones.
                turned = [aligned(reading, values) for reading in rank_readings(found)]
                readings, cuts = readings + turned, [_binned(y, bins) for y in turned]
            if classes is not None:
                cuts.extend(_cut_like(readings, classes, z))
            row[number] = 1 - min(_entropy(y * bins + z) - _entropy(y) for y in cuts) / _entropy(z)
    return shares


def _true_bins(values: Floats, bins: int) -> tuple[Ints, Ints | None]:
    """Also the classes of a discrete factor, or its bins if classes have too few rows each."""
    z = _binned(values, bins)
    levels, classes = np.unique(values, return_inverse=True)
    if 2 * len(levels) > len(values):
        return z, None
    if len(levels) ** 2 > len(values):
        classes = np.unique(z, return_inverse=True)[1]
    return z, classes


def _cut_like(columns: list[Floats], classes: Ints, z: Ints) -> Iterator[Ints]:
    """Each column cut into runs of the classes' own sizes, as bins of equal count are not."""
    sizes = np.bincount(classes)
    bin_of_class = np.empty(len(sizes), np.int64)
    bin_of_class[classes] = z
    for column in columns:
        ranks = rankdata(column) - 0.5
        order = np.argsort(np.bincount(classes, ranks) / sizes)
        yield bin_of_class[order[np.searchsorted(np.cumsum(sizes[order]), ranks)]]


def _binned(column: Floats, bins: int) -> Ints:
    values, labels = np.unique(column, return_inverse=True)
    if len(values) <= bins:
        return labels
    return ((rankdata(column) - 0.5) * bins / len(column)).astype(np.int64)


def _entropy(labels: Ints) -> float:
    counts = np.unique(labels, return_counts=True)[1]
    return float(entr(counts / len(labels)).sum() + (len(counts) - 1) / (2 * len(labels)))
